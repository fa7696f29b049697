"""Mistakes in "same" padding."""

from math import ceil
from typing import Any

from grader import misconception


@misconception(of="split_padding")
def same_extra_zero_before(right: Any, total: int) -> Any:
    """When the total padding is odd, you put the extra zero before the input. Put it after the
    input."""
    return right(total)[::-1]


@misconception(of="split_padding")
def same_drops_odd_zero(right: Any, total: int) -> Any:
    """You round half of the total padding down on both sides, so one zero is missing when the total
    is odd. The extra zero goes after the input."""
    return total // 2, total // 2


@misconception(of="split_padding")
def same_rounds_both_sides_up(right: Any, total: int) -> Any:
    """You round half of the total padding up on both sides, so there is one zero too many when the
    total is odd. The two sides can differ."""
    return ceil(total / 2), ceil(total / 2)


@misconception(of="split_padding")
def same_total_on_each_side(right: Any, total: int) -> Any:
    """You put the total padding on each side. Split it between the two sides."""
    return total, total


@misconception(of="split_padding")
def same_total_after(right: Any, total: int) -> Any:
    """You put all the padding after the input. Split it between the two sides."""
    return 0, total


@misconception(of="split_padding")
def same_fractional_halves(right: Any, total: int) -> Any:
    """You halve the padding with `/`, which gives floats. Both sides are integers. If the total is
    odd, the extra zero goes after the input."""
    return total / 2, total / 2


@misconception(of="same_padding")
def same_ignores_stride(right: Any, size: int, kernel: int, stride: int) -> Any:
    """Your padding ignores the stride. With a larger stride, the last window can start earlier and
    need less padding. Compute where that window ends."""
    return right(size, kernel)


@misconception(of="same_padding")
def same_half_kernel(right: Any, kernel: int, **_: int) -> Any:
    """You pad each side by half the kernel size. That is correct for odd kernels with stride 1. In
    general, compute how far the last window extends past the input."""
    return kernel // 2, kernel // 2


@misconception(of="same_padding")
def same_half_kernel_less_one(right: Any, kernel: int, **_: int) -> Any:
    """You pad each side by half the kernel size. That is correct for odd kernels with stride 1. In
    general, compute how far the last window extends past the input."""
    return (kernel - 1) // 2, (kernel - 1) // 2


@misconception(of="padding_needed")
def same_negative_padding(right: Any, outputs: int, size: int, kernel: int, stride: int) -> Any:
    """Your padding is negative when the last window ends inside the input. The padding is 0 in that
    case."""
    return (outputs - 1) * stride + kernel - size


@misconception(of="padding_needed")
def same_absolute_padding(right: Any, outputs: int, size: int, kernel: int, stride: int) -> Any:
    """You add padding when the last window ends inside the input. A negative total means no
    padding, so do not take its absolute value."""
    return abs((outputs - 1) * stride + kernel - size)


@misconception(of="padding_needed")
def same_rounds_outputs_down(right: Any, outputs: int, size: int, stride: int, **rest: int) -> Any:
    """You round size / stride down, but the target output size is rounded up. `//` rounds down, so
    `ceil` has no effect on its result."""
    return right(outputs=size // stride, size=size, stride=stride, **rest)


@misconception(of="padding_needed")
def same_floor_plus_one(right: Any, outputs: int, size: int, stride: int, **rest: int) -> Any:
    """When the stride divides the size exactly, you pad for one output too many. Rounding down and
    adding 1 is not the same as rounding up. Check the case where the remainder is 0."""
    return right(outputs=size // stride + 1, size=size, stride=stride, **rest)


@misconception(of="padding_needed")
def same_keeps_full_size(right: Any, outputs: int, size: int, **rest: int) -> Any:
    """You pad until the output has the input's size, for any stride. With "same" padding, the
    output size is size / stride, rounded up."""
    return right(outputs=size, size=size, **rest)


@misconception(of="padding_needed")
def same_one_stride_too_far(right: Any, outputs: int, **rest: int) -> Any:
    """Your last window starts one stride too late. The first window starts at 0, so n outputs need
    n - 1 strides."""
    return right(outputs=outputs + 1, **rest)
