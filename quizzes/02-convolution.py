"""Filters, feature maps, bias and channels."""

from typing import Any

import numpy as np
import sliding
from planes import PIXELS, SIGNED, WEIGHTS, convolve_image

from grader import Options, grid, question, statements

EDGES = [np.rot90([[1, 0, -1]] * 3, turns) for turns in range(4)]


@question(
    """A CNN layer slides $K$ over $I$ with stride 1 and no padding, and adds the bias {b}. What is
    its output at row {i}, column {j}, counting from 0?
    > I = {x}, K = {w}""",
    given=dict(x=grid(5, 5, PIXELS), w=grid(3, 3, WEIGHTS), b=SIGNED, i=range(3), j=range(3)),
    about="conv.conv2d_forward",
    mistakes="flipped-kernel transposed-kernel conv-bias-omitted bias-added-per-weight",
    figure=sliding.build_kernel_figure,
    frames=lambda m, x, w, b, i, j: list(
        sliding.build_convolution_frames(x, w, convolve_image(m, x, w, b), b=b)
    )[: 3 * i + j + 1],
)
def feature_map_cell(m: Any, x: Any, w: Any, b: int, i: int, j: int) -> Any:
    """Take the window whose top left element is at row {i}, column {j}. Multiply it element-wise by
    the kernel, sum, and add the bias once.
    > window = {x[i:i + 3, j:j + 3]}, K = {w}
    > {terms(x[i:i + 3, j:j + 3], w)} = {answer - b}
    > {answer - b} + {b} = {answer}"""
    return convolve_image(m, x, w, b)[i, j]


@question(
    """A CNN layer slides $K$ over $I$ with stride 1, no padding and no bias. What is the feature
    map?
    > I = {x}, K = {w}""",
    given=dict(x=grid(3, 3, PIXELS), w=grid(2, 2, WEIGHTS, distinct=True)),
    about="conv.conv2d_forward",
    mistakes="flipped-kernel transposed-kernel window-times-kernel-as-matrices last-product-only "
    "relu-inside-convolution",
    figure=sliding.build_kernel_figure,
    frames=sliding.build_convolution_frames,
)
def feature_map(m: Any, x: Any, w: Any) -> Any:
    """Each output is the sum of the element-wise product of $K$ and one window of $I$. The kernel
    is not flipped.
    > {planes.sums(x, w)}
    > O = {answer}"""
    return convolve_image(m, x, w)


@question(
    """The image $I$ has zero padding of 1 on every side. A CNN layer then slides $K$ over it with
    stride 2 and no bias. What is the feature map?
    > I = {x}, K = {w}""",
    given=dict(x=grid(3, 3, range(1, 7)), w=grid(2, 2, SIGNED), stride=[2], padding=[1]),
    about="conv.conv2d_forward",
    mistakes="flipped-kernel padded-with-edge-values padded-with-ones padding-all-after "
    "window-ignores-stride",
    figure=sliding.build_kernel_figure,
    frames=sliding.build_convolution_frames,
)
def padded_feature_map(m: Any, x: Any, w: Any, stride: int, padding: int) -> Any:
    """The windows start at rows and columns 0 and 2 of the padded input. Its last row and column
    are in no window.
    > padded = {np.pad(x, 1)}
    > {planes.sums(np.pad(x, 1), w, 2)}
    > O = {answer}"""
    return convolve_image(m, x, w, 0, stride, padding)


@question(
    """One filter of a CNN layer has a kernel for each of two input channels, and the bias {b}. It
    is applied to the windows $I_1$ and $I_2$. What is its output there?
    > I_1 = {x[0]}, K_1 = {w[0]}, I_2 = {x[1]}, K_2 = {w[1]}""",
    given=dict(
        x=lambda dice: [dice.grid(2, 2, PIXELS) for _ in range(2)],
        w=lambda dice: [dice.grid(2, 2, WEIGHTS) for _ in range(2)],
        b=SIGNED,
    ),
    about="conv.conv2d_forward",
    mistakes="first-channel-only one-kernel-for-all-channels bias-added-per-channel "
    "conv-bias-omitted",
)
def multi_channel_cell(m: Any, x: Any, w: Any, b: int) -> Any:
    """Sum the products over both channels, then add the bias once.
    > {terms(x[0], w[0])} = {(x[0] * w[0]).sum()}
    > {terms(x[1], w[1])} = {(x[1] * w[1]).sum()}
    > {(x[0] * w[0]).sum()} + {(x[1] * w[1]).sum()} + {b} = {answer}"""
    return convolve_image(m, x, w, b)[0, 0]


@question(
    """A CNN layer slides $K$ over $I$ with stride 1 and no padding, and adds the bias {b}. A ReLU
    follows. What is the output?
    > I = {x}, K = {w}""",
    given=dict(x=grid(3, 3, range(-2, 4)), w=grid(2, 2, SIGNED), b=SIGNED),
    where=lambda answer: np.count_nonzero(answer) in (2, 3),
    about="conv.conv2d_forward",
    mistakes="flipped-kernel conv-bias-omitted",
    slips={
        "You take absolute values. A ReLU turns a negative value into 0.": (
            lambda m, x, w, b: abs(convolve_image(m, x, w, b))
        ),
        "You add the bias after the ReLU. The bias is part of the convolution, so add it first.": (
            lambda m, x, w, b: convolve_image(m, x, w).clip(0) + b
        ),
        "You apply the ReLU to the input. Apply it to the convolution's output.": (
            lambda m, x, w, b: convolve_image(m, x.clip(0), w, b)
        ),
    },
    figure=sliding.build_kernel_figure,
    frames=lambda m, x, w, b, answer: sliding.build_relu_frames(
        x, w, b, convolve_image(m, x, w, b), answer
    ),
)
def convolution_then_relu(m: Any, x: Any, w: Any, b: int) -> Any:
    """Convolve and add the bias, then replace each negative value by 0.
    > {planes.sums(x, w, b=b)}
    > ReLU(O) = {answer}"""
    return convolve_image(m, x, w, b).clip(0)


@question(
    """A CNN layer applies the kernel $K$ to each of four patches. Which gives the largest output?
    > K = {w}
    > P = {patches[0]}, Q = {patches[1]}, R = {patches[2]}, S = {patches[3]}""",
    given=dict(
        w=EDGES,
        patches=lambda dice: [
            dice.pick((3, 4, 5, 6)) + dice.pick((1, 2, 3)) * edge for edge in dice.shuffled(EDGES)
        ],
    ),
    about="conv.conv2d_forward",
)
def feature_detector(m: Any, w: Any, patches: Any) -> Options:
    """The weights sum to 0, so a constant patch gives 0. The kernel detects one kind of edge."""
    outputs = {f"patch {name}": convolve_image(m, x, w)[0, 0] for name, x in zip("PQRS", patches)}
    edges = {
        1: "matches the kernel's",
        0: "is perpendicular to the kernel's",
        -1: "has the opposite sign",
    }
    why = {
        name: f"The edge in {name} {edges[np.sign(output)]}: the output is {output:.0f}."
        for name, output in outputs.items()
    }
    return Options(why, max(outputs, key=outputs.__getitem__), shuffle=False)


why_not_an_mlp = statements(
    "Which of these give a CNN an advantage over a multilayer perceptron on images?",
    true={
        "It uses the same weights at every position.": (
            "Weight sharing reduces the number of parameters."
        ),
        "Each unit depends on only a small patch of neighbouring pixels.": (
            "Nearby pixels are related, and flattening an image loses this spatial structure."
        ),
        "A feature learned at one position is detected at others too.": (
            "The filter slides, so a shifted input gives a shifted feature map."
        ),
        "Its filters need no more weights when the image grows.": (
            "A filter's size is fixed, while a dense unit needs a weight for every pixel."
        ),
        "Later layers build on simple local features.": "Edges combine into parts, then objects.",
    },
    false={
        "Its filters are fixed edge detectors, so they need no training.": (
            "The filters are learned by backpropagation, like the perceptron's weights."
        ),
        "A feature learned at one angle is detected at others too.": (
            "Weight sharing handles translation only. A rotated edge needs another filter."
        ),
        "A convolution is non-linear, unlike a dense layer.": (
            "Both are linear. The non-linearity comes from the activation functions."
        ),
        "Each unit in its first layer sees the whole image at once.": (
            "That describes the multilayer perceptron. Each unit of a convolution depends on "
            "one patch."
        ),
        "A convolution can represent functions that a dense layer lacks.": (
            "A convolution is a dense layer with shared and zero weights, so it represents fewer."
        ),
    },
)

learned_or_chosen = statements(
    "Which of these does gradient descent learn in an ordinary CNN?",
    true={
        "The weights in a kernel": "They are initialised randomly, and then trained.",
        "Each filter's bias": "A bias is a parameter, with a gradient of its own.",
        "The weights of the dense layers": "They are trained together with the filters.",
        "The pattern that a filter detects": "It follows from the weights, which are learned.",
        "The biases of the output layer": "Each class has one, and it is trained.",
    },
    false={
        "The stride": "The stride is an integer hyperparameter. It has no gradient.",
        "The amount of zero padding": "It is a hyperparameter that sets the output's size.",
        "The size of a pooling window": "Pooling has no parameters: its size is a hyperparameter.",
        "The number of filters in each layer": "That is part of the architecture.",
        "A kernel's height and width": "Its values are learned, but its size is a hyperparameter.",
    },
    show=5,
)
