"""Mistakes in the number of positions of a kernel, and in refusing one that does not fit.

Students refuse a kernel either by comparing lengths or because their own result is below 1.
A wrong formula gives different results in the two styles, hence the `_checked` twins.
"""

from math import ceil
from typing import Any

from grader import misconception


def require_positive_size(outputs: int) -> int:
    if outputs < 1:
        raise ValueError("no output")
    return outputs


def compute_max_offset(size: int, kernel: int, padding: int, dilation: int, **_: int) -> int:
    return size + 2 * padding - dilation * (kernel - 1) - 1


def compute_size_with_error(right: Any, layer: dict[str, int], cells: int) -> int:
    """Check the fit correctly, then return the size from a formula that is off by `cells`."""
    right(**layer)
    return (compute_max_offset(**layer) + cells) // layer["stride"] + 1


@misconception(of="positions")
def size_misses_first_position(right: Any, **rest: int) -> Any:
    """Your output size is too small by 1. You count how often the kernel moves, but its first
    position also gives an output."""
    return right(**rest) - 1


@misconception(of="positions")
def size_misses_first_position_checked(right: Any, **rest: int) -> Any:
    """Your output size is too small by 1. You count how often the kernel moves, but its first
    position also gives an output."""
    return require_positive_size(right(**rest) - 1)


@misconception(of="positions")
def size_adds_one_before_dividing(right: Any, room: int, stride: int) -> Any:
    """You add 1 before you divide by the stride. Divide first, then add 1 for the kernel's first
    position."""
    return (room + 1) // stride


@misconception(of="positions")
def size_adds_one_before_dividing_checked(right: Any, room: int, stride: int) -> Any:
    """You add 1 before you divide by the stride. Divide first, then add 1 for the kernel's first
    position."""
    return require_positive_size((room + 1) // stride)


@misconception(of="positions")
def size_adds_one_to_stride(right: Any, room: int, stride: int) -> Any:
    """You divide by stride + 1. The 1 is for the kernel's first position, so add it after the
    division."""
    return room // (stride + 1)


@misconception(of="positions")
def size_rounds_up(right: Any, room: int, stride: int) -> Any:
    """You round the output size up. A window that extends past the edge gives no output, so round
    down."""
    return ceil(room / stride) + 1


@misconception(of="positions")
def size_rounds_to_nearest(right: Any, room: int, stride: int) -> Any:
    """You round the output size to the nearest integer. Only complete windows give an output, so
    always round down."""
    return round(room / stride) + 1


@misconception(of="positions")
def size_rounds_sum_to_nearest(right: Any, room: int, stride: int) -> Any:
    """You round the output size to the nearest integer. Only complete windows give an output, so
    always round down."""
    return round(room / stride + 1)


@misconception(of="positions")
def size_true_division(right: Any, room: int, stride: int) -> Any:
    """You divide with `/`, so the output size is a float. It counts complete windows, so round it
    down to an integer."""
    return room / stride + 1


@misconception(of="positions")
def size_ignores_stride(right: Any, room: int, stride: int) -> Any:
    """Your output size ignores the stride. A larger stride gives fewer kernel positions."""
    return room + 1


@misconception(of="positions")
def size_refuses_leftovers(right: Any, room: int, stride: int) -> Any:
    """You raise an error if the stride does not divide the size exactly. That input is valid. The
    elements after the last complete window are ignored."""
    if room % stride:
        raise ValueError("uneven stride")
    return right(room, stride)


@misconception(of="positions")
def size_refuses_exact_fit(right: Any, room: int, stride: int) -> Any:
    """You raise an error if the kernel has the same size as the padded input. That input is valid,
    and gives one output."""
    return right(require_positive_size(room), stride)


@misconception(of="conv_output_size")
def size_pads_one_side(right: Any, **layer: int) -> Any:
    """You count the padding once. It is added on both sides of the axis."""
    return compute_size_with_error(right, layer, -layer["padding"])


@misconception(of="conv_output_size")
def size_pads_one_side_checked(right: Any, size: int, padding: int, **rest: int) -> Any:
    """You count the padding once. It is added on both sides of the axis."""
    return right(size=size + padding, **rest)


@misconception(of="conv_output_size")
def size_ignores_padding(right: Any, **layer: int) -> Any:
    """Your output size ignores the padding. The kernel slides over the added zeros too."""
    return compute_size_with_error(right, layer, -2 * layer["padding"])


@misconception(of="conv_output_size")
def size_ignores_padding_checked(right: Any, padding: int, **rest: int) -> Any:
    """Your output size ignores the padding. The kernel slides over the added zeros too."""
    return right(**rest)


@misconception(of="conv_output_size")
def size_subtracts_padding(right: Any, **layer: int) -> Any:
    """You subtract the padding. Padding makes the input larger, so add it."""
    return compute_size_with_error(right, layer, -4 * layer["padding"])


@misconception(of="conv_output_size")
def size_subtracts_padding_checked(right: Any, padding: int, **rest: int) -> Any:
    """You subtract the padding. Padding makes the input larger, so add it."""
    return right(padding=-padding, **rest)


@misconception(of="kernel_span")
def size_ignores_dilation(right: Any, kernel: int, dilation: int) -> Any:
    """You ignore the dilation. It puts gaps between the weights, so the kernel covers more input
    elements."""
    return kernel


@misconception(of="conv_output_size")
def size_dilates_only_to_test_fit(right: Any, **layer: int) -> Any:
    """You ignore the dilation. It puts gaps between the weights, so the kernel covers more input
    elements."""
    return compute_size_with_error(right, layer, (layer["dilation"] - 1) * (layer["kernel"] - 1))


@misconception(of="kernel_span")
def size_dilates_whole_kernel(right: Any, kernel: int, dilation: int) -> Any:
    """You multiply the kernel size by the dilation. Dilation adds gaps only between weights, and
    there is no gap after the last weight."""
    return kernel * dilation


@misconception(of="kernel_span")
def size_span_one_short(right: Any, **rest: int) -> Any:
    """Your effective kernel size is too small by 1. It is the distance from the first weight to the
    last, plus 1."""
    return right(**rest) - 1


@misconception(of="conv_output_size")
def size_formula_one_short(right: Any, **layer: int) -> Any:
    """Your effective kernel size is too small by 1. It is the distance from the first weight to the
    last, plus 1."""
    return compute_size_with_error(right, layer, 1)


@misconception(of="conv_output_size")
def size_never_refuses(right: Any, stride: int, **rest: int) -> Any:
    """You return a number when the kernel does not fit. There is no output in that case, so raise
    ValueError."""
    return compute_max_offset(**rest) // stride + 1


@misconception(of="conv_output_size")
def size_never_refuses_truncated(right: Any, stride: int, **rest: int) -> Any:
    """You return a number when the kernel does not fit. There is no output in that case, so raise
    ValueError."""
    return int(compute_max_offset(**rest) / stride) + 1


@misconception(of="conv_output_size")
def size_never_refuses_sum_truncated(right: Any, stride: int, **rest: int) -> Any:
    """You return a number when the kernel does not fit. There is no output in that case, so raise
    ValueError."""
    return int(compute_max_offset(**rest) / stride + 1)


@misconception(of="conv_output_size")
def size_zero_for_no_fit(right: Any, **layer: int) -> Any:
    """You return a number when the kernel does not fit. There is no output in that case, so raise
    ValueError."""
    return 0 if compute_max_offset(**layer) < 0 else right(**layer)


@misconception(of="conv_output_size")
def size_accepts_zero_outputs(right: Any, **layer: int) -> Any:
    """You raise ValueError only for a negative output size. A size of 0 also means that the kernel
    does not fit."""
    return 0 if -layer["stride"] <= compute_max_offset(**layer) < 0 else right(**layer)


@misconception(of="conv_output_size")
def size_truncates_towards_zero(right: Any, stride: int, **rest: int) -> Any:
    """For a kernel that is slightly too large, you return 1 instead of raising ValueError. `int()`
    rounds towards 0, so it rounds a negative number up."""
    return require_positive_size(int(compute_max_offset(**rest) / stride) + 1)


@misconception(of="conv_output_size")
def size_fit_ignores_padding(right: Any, **layer: int) -> Any:
    """You compare the kernel size with the input size without padding. The kernel only has to fit
    in the padded input."""
    right(**layer | {"padding": 0})
    return right(**layer)


@misconception(of="conv_output_size")
def size_fit_uses_bare_sizes(right: Any, stride: int, **rest: int) -> Any:
    """You compare the kernel size and the input size directly. Compare the dilated kernel with the
    padded input."""
    right(rest["size"], rest["kernel"])
    return compute_max_offset(**rest) // stride + 1


@misconception(of="conv_output_size")
def size_fit_ignores_dilation(right: Any, stride: int, **rest: int) -> Any:
    """You check that the kernel fits without its dilation. The dilated kernel must fit in the
    padded input."""
    right(**rest | {"dilation": 1})
    return compute_max_offset(**rest) // stride + 1


@misconception(of="conv_output_size")
def size_wrong_exception(right: Any, **layer: int) -> Any:
    """You use `assert` when the kernel does not fit, which raises AssertionError. Raise
    ValueError."""
    if compute_max_offset(**layer) < 0:
        raise AssertionError
    return right(**layer)
