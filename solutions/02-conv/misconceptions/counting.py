"""How many windows there are. These reach convolution and pooling alike."""

from typing import Any

from grader import misconception


@misconception(of="positions")
def first_window_only(right: Any, **rest: Any) -> Any:
    """Only the first window is processed. Check that `return` is not inside the loops."""
    return [(0, 0)]


@misconception(of="positions")
def first_row_of_windows_only(right: Any, **rest: Any) -> Any:
    """Only the first row of windows is processed. Check that `return` is not inside the loop over
    rows, and that you reset the column index for each row."""
    return [(i, j) for i, j in right(**rest) if i == 0]


@misconception(of="positions")
def last_column_of_windows_only(right: Any, **rest: Any) -> Any:
    """Only the last window of each row is stored. Check the indentation: store the result inside
    the loop over columns."""
    return list(dict(right(**rest)).items())


@misconception(of="positions")
def last_windows_skipped(right: Any, **rest: Any) -> Any:
    """You omit the last window on each axis. A window that can move m times has m + 1 positions,
    including the first."""
    *earlier, last = right(**rest)
    return [(i, j) for i, j in earlier if i < last[0] and j < last[1]]


@misconception(of="output_size")
def map_size_lacks_first_window(right: Any, **rest: Any) -> Any:
    """You omit the last window on each axis. A window that can move m times has m + 1 positions,
    including the first."""
    return right(**rest) - 1


@misconception(of="output_size")
def map_size_adds_one_too_early(right: Any, size: int, **rest: Any) -> Any:
    """For the output size, you add 1 before you divide by the stride. Divide first, then add 1 for
    the first position."""
    return right(size=size + 1, **rest) - 1


@misconception(of="positions")
def flush_window_skipped(right: Any, shape: Any, **rest: Any) -> Any:
    """You omit the window that ends exactly at the edge. `range` excludes its stop value, so that
    value must be greater than the last window's start."""
    return right(shape=(*shape[:2], shape[2] - 1, shape[3] - 1), **rest)


@misconception(of="output_size")
def map_size_rounded_up(right: Any, size: int, stride: int, **rest: Any) -> Any:
    """You round the output size up, so the last window extends past the edge. Round down. Rows and
    columns after the last complete window are ignored."""
    return right(size=size + stride - 1, stride=stride, **rest)


@misconception(of="output_size")
def map_size_rounded(right: Any, size: int, kernel: int, stride: int, padding: int) -> Any:
    """You round the output size to the nearest integer. Only complete windows give an output, so
    always round down."""
    return round((size + 2 * padding - kernel) / stride) + 1


@misconception(of="output_size")
def map_size_rounded_after_adding_one(right: Any, size: int, stride: int, **rest: Any) -> Any:
    """You round the output size to the nearest integer. Only complete windows give an output, so
    always round down."""
    return round((right(size=size, stride=1, **rest) - 1) / stride + 1)


@misconception(of="output_size")
def map_size_ignores_stride(right: Any, stride: int, **rest: Any) -> Any:
    """You compute the output size as if the stride were 1. A larger stride gives fewer windows."""
    return right(stride=1, **rest)


@misconception(of="output_size")
def map_size_is_input_over_stride(right: Any, size: int, stride: int, **rest: Any) -> Any:
    """Your output size is the input size divided by the stride. It also depends on the window size,
    because the last window must fit completely."""
    return size // stride


@misconception(of="output_size")
def map_size_is_input_over_window(right: Any, size: int, kernel: int, **rest: Any) -> Any:
    """Your output size is the input size divided by the window size. That assumes that the stride
    equals the window size. Use the stride too."""
    return size // kernel


@misconception(of="output_size")
def windows_start_up_to_edge(right: Any, size: int, stride: int, padding: int, **rest: Any) -> Any:
    """You start windows up to the edge of the input, so the last ones are incomplete. Stop at the
    last position where a complete window fits."""
    return len(range(0, size + 2 * padding, stride))


@misconception(of="output_shape")
def map_sides_swapped(right: Any, **rest: Any) -> Any:
    """You swap the output's height and width. The number of rows comes from the input's height, and
    the number of columns from its width."""
    return right(**rest)[::-1]


@misconception(of="output_shape")
def map_taken_as_square(right: Any, **rest: Any) -> Any:
    """You use the output's height as its width too. Compute the output size separately for each
    axis."""
    return (right(**rest)[0],) * 2


@misconception(of="output_shape")
def image_taken_as_square(right: Any, shape: Any, **rest: Any) -> Any:
    """You compute the output's width from the input's height. The input's height and width can
    differ."""
    return right(shape=(*shape[:3], shape[2]), **rest)


@misconception(of="output_shape")
def map_width_from_row_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """You compute the output's width with `stride[0]`. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="output_shape")
def map_width_from_window_height(right: Any, kernel: Any, **rest: Any) -> Any:
    """You compute the output's width from the window's height. The window's height and width can
    differ."""
    return right(kernel=(kernel[0], kernel[0]), **rest)


@misconception(of="output_shape")
def image_sides_swapped(right: Any, shape: Any, **rest: Any) -> Any:
    """You swap the input's height and width. Its shape is (N, C, H, W)."""
    return right(shape=(*shape[:2], shape[3], shape[2]), **rest)


@misconception(of="output_size")
def leftover_refused(right: Any, size: int, kernel: int, stride: int, padding: int) -> Any:
    """You assert that the windows fit the input exactly. That is not required. Rows and columns
    after the last complete window are ignored."""
    if (size + 2 * padding - kernel) % stride:
        raise AssertionError("the windows do not fit exactly")
    return right(size=size, kernel=kernel, stride=stride, padding=padding)
