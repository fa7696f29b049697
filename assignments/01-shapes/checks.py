"""The cases on which shapes.py is checked."""

from math import ceil
from typing import Any

from grader import Draw, Limits, exercise
from grader.declarations import Exercise

limits = Limits(packages=("numpy",))


def omit_defaults(draw: Draw, arguments: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    """Half of the time, leave out the arguments that have their default value."""
    if draw.choice(False, True):
        return arguments
    return {name: value for name, value in arguments.items() if value != defaults.get(name)}


def draw_window(draw: Draw, size: int, max_padding: int) -> tuple[int, int, int]:
    """Draw a kernel, stride and padding that fit an axis of length `size`."""
    padding = draw.integer(0, max_padding)
    return draw.integer(1, min(5, size + 2 * padding)), draw.integer(1, 3), padding


def draw_windows(draw: Draw, shape: tuple[int, ...], max_padding: int) -> list[tuple[int, ...]]:
    """Draw the (height, width) pairs of a kernel, stride and padding that fit `shape`."""
    return list(zip(*(draw_window(draw, size, max_padding) for size in shape[2:])))


def draw_batch_shape(draw: Draw) -> tuple[int, ...]:
    N, C, H = draw.integer(1, 4), draw.integer(1, 4), draw.integer(1, 32)
    return N, C, H, draw.integer(1, 32) if draw.choice(False, True, True, True) else H


def compute_max_offset(size: int, kernel: int, padding: int, dilation: int, **_: Any) -> int:
    """Return the number of padded elements after the kernel's last weight, at offset 0."""
    positions, weights = range(-padding, size + padding), range(0, kernel * dilation, dilation)
    return len(positions) - 1 - weights[-1]


def add_asymmetry_condition(target: Exercise, name: str) -> None:
    target.condition(f"the {name} differs between the axes", lambda **a: len(set(a[name])) > 1)


@exercise(points=25, returns=("size",), raises=(ValueError,))
def conv_output_size(draw: Draw, reference: Any) -> dict[str, Any]:
    fit = draw.choice("loose", "loose", "loose", "tight", "none", "none")
    kernel = draw.integer(2 if fit == "none" else 1, 7)
    stride, dilation = draw.integer(1, 4), draw.choice(1, 1, 2, 3)
    span = reference.kernel_span(kernel, dilation)
    if fit == "none":
        padded = span - draw.integer(1, min(span - 1, draw.choice(2, 9)))
    else:
        padded = span + draw.integer(0, 1 if fit == "tight" else draw.choice(12, 40, 230))
    padding = draw.integer(0, min(3, (padded - 1) // 2))
    layer = {"kernel": kernel, "stride": stride, "padding": padding, "dilation": dilation}
    arguments = {"size": padded - 2 * padding, **layer}
    return omit_defaults(draw, arguments, stride=1, padding=0, dilation=1)


conv_output_size.example(size=28, kernel=5)
conv_output_size.example(size=28, kernel=5, padding=2)
# Boundary cases of the kernel fitting, which random cases reach too seldom to be relied on.
conv_output_size.example(size=3, kernel=3)
conv_output_size.example(size=1, kernel=3, padding=1)
conv_output_size.example(size=3, kernel=3, stride=2, padding=1, dilation=2)
conv_output_size.example(size=2, kernel=3)
conv_output_size.example(size=2, kernel=3, stride=2)
conv_output_size.example(size=4, kernel=3, dilation=2)
conv_output_size.example(size=2, kernel=3, stride=3, padding=1, dilation=2)
conv_output_size.condition("the kernel does not fit", lambda **a: compute_max_offset(**a) < 0)
conv_output_size.condition("the kernel fits", lambda **a: compute_max_offset(**a) >= 0)
conv_output_size.condition("the kernel fits exactly", lambda **a: compute_max_offset(**a) == 0)
conv_output_size.condition("the stride is more than 1", lambda stride, **_: stride > 1)
conv_output_size.condition("the padding is 0", lambda padding, **_: padding == 0)
conv_output_size.condition("there is padding", lambda padding, **_: padding > 0)
conv_output_size.condition("the dilation is more than 1", lambda dilation, **_: dilation > 1)
conv_output_size.condition(
    "the last window ends before the end of the padded input",
    lambda **a: compute_max_offset(**a) > 0 and compute_max_offset(**a) % a["stride"] > 0,
)
conv_output_size.condition(
    "the kernel is longer than the unpadded input", lambda size, kernel, **_: kernel > size
)


@exercise(points=15, returns=("padding",))
def same_padding(draw: Draw, reference: Any) -> dict[str, Any]:
    size, kernel = draw.integer(1, draw.choice(8, 32)), draw.integer(1, draw.choice(3, 7))
    return omit_defaults(
        draw, {"size": size, "kernel": kernel, "stride": draw.integer(1, 4)}, stride=1
    )


same_padding.example(size=28, kernel=5)
same_padding.condition("the stride is more than 1", lambda stride, **_: stride > 1)
same_padding.condition("the kernel's size is even", lambda kernel, **_: kernel % 2 == 0)
same_padding.condition("the kernel's size is odd", lambda kernel, **_: kernel % 2 == 1)
same_padding.condition(
    "the stride does not divide the size", lambda size, stride, **_: size % stride > 0
)
same_padding.condition("the stride divides the size", lambda size, stride, **_: size % stride == 0)
same_padding.condition(
    "the stride is larger than the kernel size", lambda kernel, stride, **_: stride > kernel
)
same_padding.condition(
    "the kernel is longer than the input", lambda size, kernel, **_: kernel > size
)


@same_padding.law
def check_minimal_padding(m: Any, size: int, kernel: int, stride: int = 1) -> bool:
    """The result is the smallest padding for which your conv_output_size returns ceil(size /
    stride)."""
    total, expected = sum(m.same_padding(size, kernel, stride)), ceil(size / stride)
    if total < 0 or m.conv_output_size(size + total, kernel, stride) != expected:
        return False
    smaller_size = size + total - 1
    return (
        total == 0
        or smaller_size < kernel
        or m.conv_output_size(smaller_size, kernel, stride) < expected
    )


@exercise(points=15, returns=("shape",))
def conv2d_output_shape(draw: Draw, reference: Any) -> dict[str, Any]:
    input_shape = draw_batch_shape(draw)
    kernel, stride, padding = draw_windows(draw, input_shape, max_padding=2)
    layer = {"kernel": kernel, "stride": stride, "padding": padding}
    return {"input_shape": input_shape, "filters": draw.integer(1, 8), **layer}


conv2d_output_shape.example(
    input_shape=(1, 1, 28, 28), filters=6, kernel=(5, 5), stride=(1, 1), padding=(0, 0)
)
add_asymmetry_condition(conv2d_output_shape, "kernel")
add_asymmetry_condition(conv2d_output_shape, "stride")
add_asymmetry_condition(conv2d_output_shape, "padding")
conv2d_output_shape.condition("the stride is more than 1", lambda stride, **_: max(stride) > 1)
conv2d_output_shape.condition("there is padding", lambda padding, **_: any(padding))
conv2d_output_shape.condition("the padding is 0", lambda padding, **_: 0 in padding)
conv2d_output_shape.condition(
    "the input is not square", lambda input_shape, **_: input_shape[2] != input_shape[3]
)
conv2d_output_shape.condition(
    "the batch has more than one sample", lambda input_shape, **_: input_shape[0] > 1
)
conv2d_output_shape.condition(
    "the input has more than one channel", lambda input_shape, **_: input_shape[1] > 1
)


@conv2d_output_shape.law
def check_each_axis(m: Any, input_shape: Any, filters: int, **layer: Any) -> bool:
    """The output's height and width equal your conv_output_size for each axis."""
    axes = zip(input_shape[2:], layer["kernel"], layer["stride"], layer["padding"])
    shape = m.conv2d_output_shape(input_shape, filters, **layer)
    return list(shape) == [input_shape[0], filters, *(m.conv_output_size(*a) for a in axes)]


@exercise(points=10, returns=("count",))
def conv2d_param_count(draw: Draw, reference: Any) -> dict[str, Any]:
    maximum = draw.choice(3, 8, 64)
    arguments = {
        "in_channels": draw.integer(1, maximum),
        "filters": draw.integer(1, maximum),
        "kernel": (draw.integer(1, 5), draw.integer(1, 5)),
        "bias": draw.choice(True, False),
    }
    return omit_defaults(draw, arguments, bias=True)


conv2d_param_count.example(in_channels=1, filters=6, kernel=(5, 5))
add_asymmetry_condition(conv2d_param_count, "kernel")
conv2d_param_count.condition("bias is true", lambda bias, **_: bias)
conv2d_param_count.condition("bias is false", lambda bias, **_: not bias)
conv2d_param_count.condition("there is more than one filter", lambda filters, **_: filters > 1)
conv2d_param_count.condition(
    "the input has more than one channel", lambda in_channels, **_: in_channels > 1
)


@exercise(points=15, returns=("field",))
def receptive_field(draw: Draw, reference: Any) -> dict[str, Any]:
    depth = draw.integer(1, draw.choice(3, 6))
    return {"layers": [(draw.integer(1, 5), draw.choice(1, 1, 2, 3)) for _ in range(depth)]}


receptive_field.example(layers=[(5, 1), (2, 2), (5, 1)])
receptive_field.condition("there is only one layer", lambda layers: len(layers) == 1)
receptive_field.condition("there is more than one layer", lambda layers: len(layers) > 1)
receptive_field.condition("there are more than two layers", lambda layers: len(layers) > 2)
receptive_field.condition("a stride is more than 1", lambda layers: any(s > 1 for _, s in layers))
receptive_field.condition("the last stride is more than 1", lambda layers: layers[-1][1] > 1)
receptive_field.condition(
    "a layer before the last has a stride of more than 1",
    lambda layers: any(s > 1 for _, s in layers[:-1]),
)
receptive_field.condition(
    "a stride is larger than its kernel size", lambda layers: any(s > k for k, s in layers)
)


@exercise(points=20, returns=("shapes", "parameters", "activations"))
def network_summary(draw: Draw, reference: Any) -> dict[str, Any]:
    shape = input_shape = draw_batch_shape(draw)
    layers: list[tuple[Any, ...]] = []
    for _ in range(draw.integer(1, 4)):
        kind = draw.choice("conv", "conv", "pool", "pool", "dense") if len(shape) > 2 else "dense"
        if kind == "conv":
            layers.append((kind, draw.integer(1, 8), *draw_windows(draw, shape, max_padding=2)))
        elif kind == "pool":
            layers.append((kind, *draw_windows(draw, shape, max_padding=0)[:2]))
        else:
            layers.append((kind, draw.integer(1, 10)))
        shape = reference.layer_shape(shape, layers[-1])
    return {"input_shape": input_shape, "layers": layers}


def count_layers(kind: str, layers: list[tuple[Any, ...]]) -> int:
    return sum(layer[0] == kind for layer in layers)


network_summary.example(
    input_shape=(1, 1, 28, 28),
    layers=[("conv", 6, (5, 5), (1, 1), (0, 0)), ("pool", (2, 2), (2, 2)), ("dense", 10)],
)
network_summary.condition(
    "there is a conv layer", lambda layers, **_: count_layers("conv", layers) > 0
)
network_summary.condition(
    "there is a pool layer", lambda layers, **_: count_layers("pool", layers) > 0
)
network_summary.condition(
    "there is a dense layer", lambda layers, **_: count_layers("dense", layers) > 0
)
network_summary.condition("there is more than one layer", lambda layers, **_: len(layers) > 1)
network_summary.condition(
    "there is more than one conv layer", lambda layers, **_: count_layers("conv", layers) > 1
)
network_summary.condition(
    "a dense layer follows a dense layer", lambda layers, **_: count_layers("dense", layers) > 1
)
network_summary.condition(
    "the batch has more than one sample", lambda input_shape, **_: input_shape[0] > 1
)
