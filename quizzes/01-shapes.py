"""Output sizes, padding and parameter counts."""

from typing import Any

import sliding

from grader import question

SIDES = range(8, 65)
FILTERS = (4, 6, 8, 10, 12, 16, 20, 32, 64)


@question(
    "A {k}×{k} kernel slides over a {n}×{n} image, with stride 1 and no padding. How wide is the "
    "feature map?",
    given=dict(n=SIDES, k=range(2, 8)),
    about="shapes.conv_output_size",
    mistakes="size-misses-first-position size-span-one-short",
    slips={
        "You assume that the windows do not overlap. With stride 1, they do.": lambda n, k: n // k,
        "That is the input's width. Without padding, the output is smaller.": lambda n: n,
    },
    figure=sliding.build_row_figure,
)
def output_size(m: Any, n: int, k: int) -> Any:
    """The kernel can move {n - k} times, and its first position also gives an output.
    > W - F + 1 = {n} - {k} + 1 = {answer}"""
    return m.conv_output_size(n, k)


@question(
    "An image is {n} wide. A convolution has a kernel {k} wide, stride {stride} and zero padding "
    "{padding} on each side. How wide is its output?",
    given=dict(n=SIDES, k=range(2, 8), stride=(1, 2, 2, 3, 4), padding=(1, 2, 3)),
    where=lambda k, padding: padding < k,
    about="shapes.conv_output_size",
    mistakes="size-pads-one-side size-ignores-padding size-rounds-up size-ignores-stride "
    "size-subtracts-padding",
    figure=sliding.build_row_figure,
)
def strided_output_size(m: Any, n: int, k: int, stride: int, padding: int) -> Any:
    """Add the padding on both sides. Divide by the stride and round down, then add 1 for the first
    position.
    > floor((W + 2P - F) / S) + 1
    > = floor(({n} + 2*{padding} - {k}) / {stride}) + 1 = {answer - 1} + 1 = {answer}"""
    return m.conv_output_size(n, k, stride, padding)


@question(
    "An image is {h} high and {w} wide. The kernel is {kernel[0]} high and {kernel[1]} wide. "
    "The vertical stride is {stride[0]}, the horizontal stride is {stride[1]}, and there is no "
    "padding. What is the feature map's height × width?",
    given=dict(
        h=range(12, 41),
        w=range(12, 41),
        kernel=lambda dice: tuple(dice.sample(range(2, 8), 2)),
        stride=lambda dice: tuple(dice.sample((1, 2, 3), 2)),
    ),
    where=lambda h, w, answer: h != w and answer[0] != answer[1],
    about="shapes.conv2d_output_shape",
    mistakes="shape-width-before-height shape-one-stride shape-pairs-reversed shape-square-kernel "
    "size-misses-first-position",
)
def rectangular_output(m: Any, h: int, w: int, kernel: Any, stride: Any) -> Any:
    """Each axis has its own size, kernel and stride.
    > height = floor(({h} - {kernel[0]}) / {stride[0]}) + 1 = {answer[0]}
    > width = floor(({w} - {kernel[1]}) / {stride[1]}) + 1 = {answer[1]}"""
    return m.conv2d_output_shape((1, 1, h, w), 1, kernel, stride, (0, 0))[2:]


@question(
    "A {k}×{k} convolution with stride 1 must keep a {n}×{n} image the same size. How many zeros "
    "of padding does each side need?",
    given=dict(n=range(16, 65), k=(3, 5, 7, 9, 11)),
    about="shapes.same_padding",
    mistakes="same-total-on-each-side",
    slips={
        "You round half the kernel size up. The kernel's centre is inside the image, so round "
        "down.": lambda k: (k + 1) // 2
    },
)
def same_padding(m: Any, n: int, k: int) -> Any:
    """Without padding, the output would be {n - k + 1} wide. Split the {k - 1} missing columns
    between the two sides.
    > P = (F - 1) / 2 = ({k} - 1) / 2 = {answer}"""
    return m.same_padding(n, k)[0]


@question(
    "A convolution with stride 1 and padding {padding} on each side turns a {n}×{n} image into a "
    "{out}×{out} feature map. How wide is its kernel?",
    given=dict(n=range(16, 65), padding=(1, 2), out=lambda dice, n: n - dice.pick(range(1, 8))),
    about="shapes.conv_output_size",
    mistakes="size-misses-first-position size-ignores-padding",
)
def missing_kernel(m: Any, n: int, padding: int, out: int) -> Any:
    """Solve $W + 2P - F + 1 = {out}$ for the kernel's width.
    > F = {n} + 2*{padding} + 1 - {out} = {answer}"""
    return next(k for k in range(1, n) if m.conv_output_size(n, k, 1, padding) == out)


@question(
    "A layer of {f} filters, each {k}×{k} with stride {stride} and padding {padding} on each "
    "side, is applied to a {n}×{n} input with {c} channels. What is the output's channels × "
    "height × width?",
    given=dict(n=SIDES, c=(3, 5, 7), f=FILTERS, k=(3, 5, 7), stride=(1, 2), padding=(0, 1, 2)),
    where=lambda f, answer: f != answer[1],
    about="shapes.conv2d_output_shape",
    mistakes="shape-keeps-channels shape-map-per-channel size-pads-one-side size-ignores-stride",
)
def output_volume(m: Any, n: int, c: int, f: int, k: int, stride: int, padding: int) -> Any:
    """Each filter sums over all {c} channels and produces one feature map, so the output has {f}
    channels.
    > side = floor(({n} + 2*{padding} - {k}) / {stride}) + 1 = {answer[1]}"""
    return m.conv2d_output_shape((1, c, n, n), f, (k, k), (stride,) * 2, (padding,) * 2)[1:]


@question(
    "A layer of {f} filters, each {k}×{k} with one bias, is applied to a {n}×{n} input with {c} "
    "channels. How many parameters does it learn?",
    given=dict(n=(28, 32, 64), c=(2, 3, 5, 8, 16), f=FILTERS, k=(3, 5, 7)),
    where=lambda c, f: c != f,
    about="shapes.conv2d_param_count",
    mistakes="count-omits-bias count-ignores-channels count-single-bias count-one-filter "
    "count-bias-per-channel count-bias-per-filter-and-channel",
)
def conv_parameters(m: Any, c: int, f: int, k: int) -> Any:
    """Each filter has a kernel for every input channel. All positions share the filter, so the
    image size does not matter.
    > {f} * ({k}*{k}*{c} + 1) = {f} * {k * k * c + 1} = {answer}"""
    return m.conv2d_param_count(c, f, (k, k))


@question(
    "A {n}×{n} input with {c} channels is flattened and fed to a dense layer of {units} units, "
    "each with a bias. How many parameters does the layer learn?",
    given=dict(n=range(4, 13), c=(2, 3, 8, 16), units=(5, 10, 20, 50, 100)),
    about="shapes.network_summary",
    mistakes="summary-dense-omits-bias summary-dense-single-bias summary-dense-reads-channels-only",
    slips={
        "You leave out the channels. Flattening keeps every value of every channel.": (
            lambda n, units: (n * n + 1) * units
        )
    },
)
def dense_parameters(m: Any, n: int, c: int, units: int) -> Any:
    """Each unit has a weight for every input value, and one bias.
    > ({n}*{n}*{c} + 1) * {units} = {n * n * c + 1} * {units} = {answer}"""
    return m.network_summary((1, c, n, n), [("dense", units)])[1][0]


@question(
    "One {k}×{k} filter (stride 1, no padding) is applied to a one-channel {n}×{n} image. A "
    "dense layer has the same input and the same number of outputs. Without biases, how many "
    "more weights does the dense layer have?",
    given=dict(n=range(6, 29), k=(2, 3, 4, 5)),
    about="shapes.conv2d_param_count",
    slips={
        "You count the filter again at every position. All the positions share its weights.": (
            lambda n, k: (n * n - k * k) * (n - k + 1) ** 2
        ),
        "You give the dense layer one weight per pixel. It has one weight per pixel for each "
        "output.": (lambda n, k: n * n - k * k),
    },
)
def weight_sharing(m: Any, n: int, k: int) -> Any:
    """The feature map is {n - k + 1}×{n - k + 1}. A dense layer connects every pixel to every
    output, while the convolution uses the same {k * k} weights everywhere.
    > {n}^2 * {n - k + 1}^2 - {k}^2 = {answer + k * k} - {k * k} = {answer}"""
    return (n * m.conv_output_size(n, k)) ** 2 - m.conv2d_param_count(1, 1, (k, k), bias=False)
