"""The whole stack, softmax and cross-entropy."""

from itertools import pairwise
from math import exp, log2, log10
from typing import Any

import numpy as np
from stacks import POOL, Layers, build_stack_figure, build_stack_solution_frames, make_conv_layer

from grader import ordering, question, scenarios


def two_blocks(dice: Any) -> Layers:
    first = make_conv_layer(dice.pick((4, 6, 8)), dice.pick((3, 5)), dice.pick((0, 1)))
    return [first, POOL, make_conv_layer(dice.pick((10, 12, 16)), dice.pick((3, 5))), POOL]


def distribution(dice: Any) -> list[float]:
    cuts = [0, *sorted(dice.sample(range(1, 20), 3)), 20]
    return [(high - low) / 20 for low, high in pairwise(cuts)]


@question(
    """A {n}×{n} colour image (3 channels) goes through these layers, and is then flattened. How
    many values are there?
    > {stacks.listing(layers)}""",
    given=dict(n=(20, 24, 28, 32, 36), layers=two_blocks),
    about="shapes.network_summary",
    mistakes="size-misses-first-position size-rounds-up size-ignores-padding shape-keeps-channels",
    slips={
        "You count one feature map. Flattening keeps every channel.": (
            lambda answer, layers: answer // layers[2][1]
        )
    },
    figure=build_stack_figure,
    frames=build_stack_solution_frames,
)
def flattened_size(m: Any, n: int, layers: Layers) -> Any:
    """Each layer's input is the previous layer's output. Shapes are channels × height × width.
    > {[row[:3] for row in stacks.summary(m, 3, n, layers)]}"""
    return m.network_summary((1, 3, n, n), layers)[2][-1]


@question(
    """A {n}×{n} colour image (3 channels) goes through these layers. Every filter and unit has a
    bias. How many parameters does the network have?
    > {stacks.listing(layers)}""",
    given=dict(
        n=(8, 10, 12, 14, 16),
        layers=lambda dice: [
            make_conv_layer(dice.pick((2, 4, 5, 8)), dice.pick((3, 5))),
            POOL,
            ("dense", dice.pick((2, 5, 10))),
        ],
    ),
    about="shapes.network_summary",
    mistakes="count-omits-bias count-ignores-channels summary-dense-omits-bias "
    "summary-pool-has-parameters summary-dense-reads-channels-only",
    figure=build_stack_figure,
    frames=build_stack_solution_frames,
)
def network_parameters(m: Any, n: int, layers: Layers) -> Any:
    """A filter has {layers[0][2][0]}×{layers[0][2][0]}×3 weights and a bias. Pooling has no
    parameters. A dense unit has a weight for each pooled value, and a bias.
    > {stacks.summary(m, 3, n, layers)}
    > {join(m.network_summary((1, 3, n, n), layers)[1])} = {answer}"""
    return sum(m.network_summary((1, 3, n, n), layers)[1])


@question(
    "A network's logits for three classes are $z = {z}$. What probability does softmax give the "
    "class whose logit is {z[i]}?",
    given=dict(z=lambda dice: dice.sample((-1, -0.5, 0.5, 1, 1.5, 2, 2.5), 3), i=range(3)),
    where=lambda answer: answer > 0.08,
    about="cnn.softmax_cross_entropy",
    mistakes="sigmoid-for-softmax",
    slips={
        "You divide the raw logits by their sum. Exponentiate them first.": (
            lambda z, i: z[i] / sum(z)
        ),
        "You do not normalise the exponential. Divide by the sum over all the classes.": (
            lambda z, i: exp(z[i])
        ),
    },
    decimals=2,
)
def softmax(m: Any, z: list[float], i: int) -> float:
    """Exponentiate each logit, and divide by the sum.
    > p = exp({z[i]}) / (exp({z[0]}) + exp({z[1]}) + exp({z[2]}))
    > = {exp(z[i])} / ({join(map(exp, z))}) = {answer}"""
    return exp(m.log_softmax(np.array([z]))[0, i])


@question(
    "Softmax gives classes 0 to 3 the probabilities ${p}$. The true class is {label}. What is the "
    "cross-entropy loss, with the natural logarithm?",
    given=dict(p=distribution, label=range(4)),
    where=lambda p, label: p[label] < max(p),
    about="cnn.softmax_cross_entropy cnn_loss",
    mistakes="loss-without-minus loss-of-likeliest-class",
    slips={
        "You use base 10. The natural logarithm is ln.": lambda p, label: -log10(p[label]),
        "You use base 2. The natural logarithm is ln.": lambda p, label: -log2(p[label]),
    },
    decimals=2,
)
def cross_entropy(m: Any, p: list[float], label: int) -> Any:
    """The loss depends only on the probability of the true class.
    > L = -ln p_{label} = -ln({p[label]}) = {answer}"""
    return m.cross_entropy(np.log([p]), [label])


@question(
    "Softmax gives one image of a batch of {samples} the probabilities ${p}$ for classes 0 to 3. "
    "Its true class is {label}. The loss is the mean cross-entropy of the batch. What is its "
    "gradient with respect to this image's logits?",
    given=dict(p=distribution, label=range(4), samples=(2, 5)),
    about="cnn.softmax_cross_entropy cnn_loss",
    mistakes="dlogits-not-averaged",
    slips={
        "You subtract $p$ from the one-hot label. Subtract the label from $p$.": (
            lambda answer: -answer
        ),
        "You do not subtract 1 for the true class.": lambda p, samples: np.divide(p, samples),
    },
    decimals=2,
    calculator=False,
)
def logit_gradient(m: Any, p: list[float], label: int, samples: int) -> Any:
    """Subtract 1 from the true class's probability. The mean divides by the batch size.
    > {answer * samples} / {samples} = {answer}"""
    return m.logit_gradient(np.array([p] * samples), np.full(samples, label))[0]


@question(
    "A ReLU received $x = {x}$. The gradient with respect to its output is $dout = {dout}$. What "
    "is the gradient with respect to $x$?",
    given=dict(
        x=lambda dice: dice.shuffled(dice.sample(range(-4, 0), 2) + dice.sample(range(2, 6), 2)),
        dout=lambda dice: dice.sample((-5, -3, -2, 2, 3, 4), 4),
    ),
    about="cnn.relu_backward",
    mistakes="relu-mask-from-gradient relu-output-for-slope relu-slope-alone",
)
def relu_gradient(m: Any, x: list[int], dout: list[int]) -> Any:
    """The derivative is 1 where $x$ is positive, and 0 elsewhere. It multiplies $dout$.
    > {dout} ⊙ {(np.array(x) > 0) * 1} = {answer}"""
    return m.relu_backward(np.array(dout, float), np.array(x, float))


layer_order = ordering(
    "A small CNN classifier is trained on one image. Put these steps in order, first to last.",
    steps={
        "Convolution": "The filters are applied to the input image.",
        "ReLU on the feature maps": "The activation follows the convolution.",
        "Pooling of the activated maps": "Pooling downsamples the activations.",
        "Flattening": ("Flattening comes after all the layers that need rows and columns."),
        "Dense layer": "It turns the flat vector of features into a logit for each class.",
        "Softmax": "It needs the logits, which it turns into probabilities.",
        "Cross-entropy": "The loss compares the probabilities with the label.",
        "Backpropagation": "The gradients are those of the loss, so the forward pass comes first.",
    },
    show=5,
)

layer_roles = scenarios(
    "Which part of a CNN is this?",
    options={
        "Convolution": (
            "A convolution slides learned filters over its input, to detect local patterns.",
            ["It detects a local pattern anywhere.", "Its weights are shared by all positions."],
        ),
        "ReLU": (
            "A ReLU turns negative values into 0, which makes the network non-linear.",
            ["It sets negative values to 0.", "It is element-wise and non-linear."],
        ),
        "Pooling": (
            "Pooling reduces each window to one value, so feature maps are smaller and small "
            "shifts matter less.",
            ["It downsamples, and has no parameters.", "It reduces each window to one statistic."],
        ),
        "Dense layer": (
            "A dense layer has a weight from every feature to each of its units.",
            ["Each unit has a weight for every feature.", "It turns the features into logits."],
        ),
        "Softmax": (
            "Softmax turns logits into probabilities that sum to 1.",
            ["Its outputs are positive and sum to 1.", "It turns scores into probabilities."],
        ),
    },
)
