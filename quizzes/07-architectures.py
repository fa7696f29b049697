"""Receptive fields, memory, residual blocks, normalisation and dropout."""

from math import exp, prod
from typing import Any

import numpy as np
from planes import SIGNED
from stacks import make_conv_layer

from grader import grid, question


def growth(m: Any, layers: list[tuple[int, int]]) -> list[list[object]]:
    rows: list[list[object]] = [["Layer", "Spacing", "Adds", "Field"]]
    for number, (kernel, _) in enumerate(layers, 1):
        spacing = prod(stride for _, stride in layers[: number - 1])
        added = f"({kernel} - 1) × {spacing}"
        rows.append([number, spacing, added, m.receptive_field(layers[:number])])
    return rows


def pixel(values: Any) -> Any:
    """An image of one pixel, with a channel for each value."""
    return np.reshape(values, (1, -1, 1, 1)).astype(float)


def sigmoid(a: float) -> float:
    return 1 / (1 + exp(-a))


def slopes(sums: list[float]) -> list[float]:
    return [sigmoid(a) * (1 - sigmoid(a)) for a in sums]


@question(
    "A network has {depth} convolutions of {k}×{k}, then one of {last}×{last}, all with stride 1. "
    "How many input pixels wide is the receptive field of one output?",
    given=dict(depth=range(2, 11), k=(3, 5, 7), last=(2, 3, 5, 7)),
    about="shapes.receptive_field",
    mistakes="field-sums-kernels field-multiplies-kernels field-starts-at-zero",
)
def stacked_receptive_field(m: Any, depth: int, k: int, last: int) -> Any:
    """Start from one pixel. At stride 1, each layer adds its kernel width minus 1.
    > 1 + {depth}*({k} - 1) + ({last} - 1) = {answer}"""
    return m.receptive_field([(k, 1)] * depth + [(last, 1)])


@question(
    """The input goes through these layers in order. How many input pixels wide is the receptive
    field of one output of the last layer?
    > {[["Layer", "Kernel", "Stride"], *([n, *layer] for n, layer in enumerate(layers, 1))]}""",
    given=dict(
        layers=lambda dice: dice.sample(((3, 1), (3, 2), (5, 1), (5, 2), (2, 2), (7, 3)), 3)
    ),
    where=lambda layers: layers[0][1] * layers[1][1] > 1,
    about="shapes.receptive_field",
    mistakes="field-ignores-strides field-applies-stride-early field-uses-previous-stride "
    "field-layers-reversed field-adds-whole-kernel",
)
def strided_receptive_field(m: Any, layers: list[tuple[int, int]]) -> Any:
    """Start from one pixel. The spacing between a layer's inputs, in pixels, is the product of the
    earlier strides.
    > {growth(m, layers)}"""
    return m.receptive_field(layers)


@question(
    "A stack of {depth} convolutions, each 3×3, has the same receptive field as one convolution "
    "of {2 * depth + 1}×{2 * depth + 1}. Every layer has {c} input channels, {c} filters and no "
    "biases. How many fewer weights does the stack have?",
    given=dict(depth=(2, 3, 4, 5), c=(*range(4, 21), 32, 64)),
    about="shapes.conv2d_param_count",
    mistakes="count-ignores-channels",
    slips={
        "You count one small layer. Each layer of the stack has its own weights.": (
            lambda depth, c: ((2 * depth + 1) ** 2 - 9) * c * c
        ),
        "That is the number of weights in the stack. Subtract it from the large layer's.": (
            lambda depth, c: 9 * depth * c * c
        ),
    },
)
def small_filters(m: Any, depth: int, c: int) -> Any:
    """This is why VGG stacks small filters, which also allows more ReLUs between layers.
    > {2 * depth + 1}^2*{c}^2 - {depth}*3^2*{c}^2
    > = {answer + 9 * depth * c * c} - {9 * depth * c * c} = {answer}"""
    large, small = (m.conv2d_param_count(c, c, (k, k), False) for k in (2 * depth + 1, 3))
    return large - depth * small


@question(
    "A layer of {f} filters, each 3×3 with stride 1 and padding 1, is applied to a batch of "
    "{samples} colour images of {n}×{n}. Each value takes 4 bytes. What is the size of its "
    "output in KiB (1024 bytes)?",
    given=dict(samples=(2, 4, 8, 10, 16), n=(16, 32, 48, 64), f=(8, 10, 16, 20, 32, 64)),
    about="shapes.network_summary",
    mistakes="summary-activations-of-one-sample summary-activations-of-input",
    slips={"You count values. Each of them takes 4 bytes.": lambda answer: answer / 4},
)
def activation_memory(m: Any, samples: int, n: int, f: int) -> Any:
    """The padding keeps the maps at {n}×{n}, and every image has {f} of them.
    > {samples}*{f}*{n}*{n} * 4 / 1024 = {answer}"""
    return m.network_summary((samples, 3, n, n), [make_conv_layer(f, 3, 1)])[2][0] * 4 / 1024


@question(
    """A classifier ranked the classes for {len(ranks)} images. The table gives the rank of the true
    class, where 1 is the highest score. What is the top-5 error, as a fraction from 0 to 1?
    > {[["Image", *range(1, len(ranks) + 1)], ["Rank", *ranks]]}""",
    given=dict(ranks=lambda dice: dice.picks((1, 1, 1, 2, 3, 5, 6, 8, 12), dice.pick((8, 10)))),
    slips={
        "That is the top-1 error. For top-5, ranks 1 to 5 are all correct.": (
            lambda ranks: np.mean(np.array(ranks) > 1)
        ),
        "That is the accuracy. The error is the fraction of wrong predictions.": lambda answer: (
            1 - answer
        ),
        "You count rank 5 as an error. It is in the top five.": (
            lambda ranks: np.mean(np.array(ranks) >= 5)
        ),
    },
    decimals=2,
    calculator=False,
)
def top_five_error(ranks: list[int]) -> float:
    """An image counts as an error if the rank of its true class is greater than 5.
    > {answer * len(ranks)} / {len(ranks)} = {answer}"""
    return sum(rank > 5 for rank in ranks) / len(ranks)


@question(
    "A gradient of {g} is backpropagated through two consecutive sigmoids, connected by a "
    "weight of 1 and a bias. Their pre-activations were {a[0]} and {a[1]}. What is the "
    "resulting gradient?",
    given=dict(g=(2, 4, 5, 8), a=lambda dice: dice.sample((0.2, 0.5, 0.8, 1, 1.5, 2), 2)),
    slips={
        "You multiply by each sigmoid's output $σ$. Its derivative is $σ(1 - σ)$.": (
            lambda g, a: g * prod(map(sigmoid, a))
        ),
        "You add the derivatives. The chain rule multiplies them.": lambda g, a: g * sum(slopes(a)),
        "That is what ReLUs would pass back. A sigmoid's derivative is at most 0.25.": lambda g: g,
    },
    decimals=2,
)
def sigmoid_gradient(g: int, a: list[float]) -> float:
    """Each sigmoid multiplies the gradient by $σ(1 - σ)$, where $σ({a[0]}) = {sigmoid(a[0])}$ and
    $σ({a[1]}) = {sigmoid(a[1])}$.
    > {g} * {join(slopes(a), " * ")} = {answer}
    ReLUs with these positive pre-activations would leave the gradient at {g}, which is why AlexNet
    trained faster."""
    return g * prod(slopes(a))


@question(
    """A residual block computes $F(x) = W ReLU(x)$, and has no activation after its skip connection
    is added. What is its output for $x = {x}$?
    > W = {w}""",
    given=dict(
        x=lambda dice: dice.shuffled([-dice.pick((1, 2, 3)), *dice.sample(range(1, 5), 2)]),
        w=grid(3, 3, (*SIGNED, 0, 0)),
    ),
    about="cnn.residual_forward",
    mistakes="residual-without-shortcut residual-without-inner-relu residual-relu-before-sum",
    slips={
        "You add $ReLU(x)$. The skip connection adds $x$ unchanged.": (
            lambda x, w: w @ np.maximum(x, 0) + np.maximum(x, 0)
        ),
    },
)
def residual_forward(m: Any, x: list[int], w: Any) -> Any:
    """The block adds its input to what its layers compute.
    > ReLU(x) = {np.maximum(x, 0)}
    > F(x) + x = {answer - x} + {x} = {answer}"""
    identity, zeros = np.eye(3)[:, :, None, None], np.zeros(3)
    _, total = m.residual_sums(pixel(x), identity, zeros, w[:, :, None, None], zeros)
    return total.ravel().astype(int)


@question(
    "A number goes through {len(d)} residual blocks, each computing $y = x + F(x)$. The "
    "derivatives of their $F$ are ${d}$. What is the derivative of the last output with respect "
    "to the first input?",
    given=dict(d=lambda dice: dice.sample((-0.5, -0.2, -0.1, 0.1, 0.2, 0.4, 0.5), 3)),
    about="cnn.residual_backward",
    mistakes="residual-dx-without-shortcut",
    slips={
        "You add a single 1. Every block has its own skip connection.": lambda d: 1 + prod(d),
        "You add the blocks' derivatives. The chain rule multiplies them.": lambda d: (
            len(d) + sum(d)
        ),
    },
    decimals=2,
    calculator=False,
)
def residual_gradient(m: Any, d: list[float]) -> Any:
    """Each block's derivative is 1 plus the derivative of $F$. So the gradient does not vanish when
    the derivatives of $F$ are small.
    > {join([1 + slope for slope in d], " * ")} = {answer}"""
    one, zero = pixel(1), np.zeros(1)  # an input of 1 keeps both ReLUs open
    return prod(m.residual_backward(one, one, one, zero, pixel(s), zero)[0].item() for s in d)


@question(
    "Over a training batch, one channel takes the values ${x}$. Batch normalisation has the scale "
    "{scale} and the shift {shift}, and its epsilon is negligible. What does the first value "
    "become?",
    given=dict(x=lambda dice: dice.sample(range(10), 4), scale=(0.5, 1.5, 2), shift=(-1, 1, 2)),
    where=lambda x: abs(x[0] - np.mean(x)) > 1,
    about="cnn.batchnorm_train batchnorm_eval",
    mistakes="batchnorm-divides-by-variance batchnorm-unbiased-output batchnorm-not-scaled",
    decimals=2,
)
def batch_norm(m: Any, x: list[int], scale: float, shift: int) -> Any:
    """The mean is {np.mean(x)}, the variance is {np.var(x)}, and the standard deviation is
    {np.std(x)}.
    > {scale} * ({x[0]} - {np.mean(x)}) / {np.std(x)} + {shift} = {answer}"""
    layer = np.array([[scale], [shift], [0], [1]])
    return m.batchnorm_train(pixel(x).swapaxes(0, 1), *layer, eps=0)[0].flat[0]


@question(
    "Over a training batch, one channel takes the values ${x}$. Its running variance is {running}. "
    "As in PyTorch, batch normalisation has the momentum {momentum}, and updates the running "
    "variance with the unbiased estimate. What is the new running variance?",
    given=dict(
        x=lambda dice: dice.sample(range(0, 19, 3), 3), running=(1, 2, 4), momentum=(0.1, 0.2)
    ),
    about="cnn.batchnorm_train",
    mistakes="batchnorm-momentum-swapped batchnorm-running-variance-biased "
    "batchnorm-running-unbiased-std",
    decimals=1,
    calculator=False,
)
def running_variance(m: Any, x: list[int], running: int, momentum: float) -> Any:
    """The mean is {np.mean(x)}. The squared deviations sum to {3 * np.var(x)}, which the unbiased
    estimate divides by $3 - 1$. The momentum is the weight of the new value.
    > {1 - momentum}*{running} + {momentum}*{np.var(x, ddof=1)} = {answer}"""
    layer = np.array([[1], [0], [0], [running]])
    return m.batchnorm_train(pixel(x).swapaxes(0, 1), *layer, momentum=momentum)[2][0]


@question(
    "Inverted dropout drops each value with probability {p}. In training, it keeps the values of "
    "$x = {x}$ where the mask ${mask}$ has a 1. What is its output?",
    given=dict(
        p=(0.2, 0.6, 0.75, 0.8),
        x=lambda dice: dice.sample(range(1, 10), 4),
        mask=lambda dice: dice.shuffled([0, 1, 1, dice.pick((0, 1))]),
    ),
    about="cnn.dropout_forward dropout_backward",
    mistakes="dropout-not-rescaled dropout-divides-by-p dropout-scales-down dropout-mask-inverted",
    decimals=2,
    calculator=False,
)
def dropout(m: Any, p: float, x: list[int], mask: list[int]) -> Any:
    """Dividing by the keep probability leaves the expected value unchanged.
    > {np.multiply(x, mask)} / (1 - {p}) = {answer}"""
    return m.dropout_forward(np.array(x), np.array(mask, bool), p)


@question(
    "At one pixel, five channels have the values ${x}$. Local response normalisation divides each "
    "by $(2 + {alpha} s)^(0.5)$, where $s$ is the sum of the squares of that channel and its two "
    "neighbours. What does the value {x[i]} become?",
    given=dict(x=lambda dice: dice.sample(range(1, 8), 5), i=(1, 2, 3), alpha=(0.1, 0.2, 0.5)),
    about="cnn.local_response_norm",
    mistakes="lrn-alpha-over-size",
    slips={
        "You leave out the channel's own square. The window is centred on it.": (
            lambda x, i, alpha: x[i] / (2 + alpha * (x[i - 1] ** 2 + x[i + 1] ** 2)) ** 0.5
        ),
        "You sum the values. Square each of them first.": (
            lambda x, i, alpha: x[i] / (2 + alpha * sum(x[i - 1 : i + 2])) ** 0.5
        ),
    },
    decimals=2,
)
def response_norm(m: Any, x: list[int], i: int, alpha: float) -> Any:
    """A value is reduced more if its neighbouring channels are large.
    > {x[i]} / (2 + {alpha}*({x[i - 1]}^2 + {x[i]}^2 + {x[i + 1]}^2))^(0.5) = {answer}"""
    return m.local_response_norm(pixel(x), 3, alpha, 0.5, 2).flat[i]
