"""Where a window lies. These reach convolution and pooling alike."""

from typing import Any

from grader import misconception


def require_full_window(cells: Any, kernel: Any, error: type[Exception]) -> Any:
    """Slicing truncates a window at the edge. Scalar loops and matrix products raise there."""
    if cells.shape[2:] != tuple(kernel):
        raise error("the window runs over the edge")
    return cells


@misconception(of="window")
def window_ignores_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """Your windows move by 1 and ignore the stride. The window of output row i starts i strides
    from the top. The same applies to columns."""
    return right(stride=(1, 1), **rest)


@misconception(of="window")
def window_ignores_row_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """You use the horizontal stride, but your windows move down by only 1 row. Use the vertical
    stride too."""
    return right(stride=(1, stride[1]), **rest)


@misconception(of="window")
def window_ignores_column_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """You use the vertical stride, but your windows move right by only 1 column. Use the horizontal
    stride too."""
    return right(stride=(stride[0], 1), **rest)


@misconception(of="window")
def window_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="window")
def window_strides_swapped_in_loops(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return require_full_window(
        right(kernel=kernel, stride=stride[::-1], **rest), kernel, IndexError
    )


@misconception(of="window")
def window_strides_swapped_in_product(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return require_full_window(
        right(kernel=kernel, stride=stride[::-1], **rest), kernel, ValueError
    )


@misconception(of="window")
def row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="window")
def row_stride_for_columns_in_loops(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return require_full_window(
        right(kernel=kernel, stride=(stride[0], stride[0]), **rest), kernel, IndexError
    )


@misconception(of="window")
def row_stride_for_columns_in_product(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return require_full_window(
        right(kernel=kernel, stride=(stride[0], stride[0]), **rest), kernel, ValueError
    )


@misconception(of="window")
def column_stride_for_rows(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[1]` for both axes. The vertical stride is `stride[0]`."""
    return right(stride=(stride[1], stride[1]), **rest)


@misconception(of="window")
def row_counter_for_columns(right: Any, i: int, j: int, **rest: Any) -> Any:
    """You compute the window's left edge from the row index, so you use only the diagonal windows.
    Compute it from the output's column index."""
    return right(i=i, j=i, **rest)


@misconception(of="window")
def row_counter_for_columns_in_loops(right: Any, i: int, j: int, kernel: Any, **rest: Any) -> Any:
    """You compute the window's left edge from the row index, so you use only the diagonal windows.
    Compute it from the output's column index."""
    return require_full_window(right(i=i, j=i, kernel=kernel, **rest), kernel, IndexError)


@misconception(of="window")
def row_counter_for_columns_in_product(right: Any, i: int, j: int, kernel: Any, **rest: Any) -> Any:
    """You compute the window's left edge from the row index, so you use only the diagonal windows.
    Compute it from the output's column index."""
    return require_full_window(right(i=i, j=i, kernel=kernel, **rest), kernel, ValueError)


@misconception(of="window")
def top_edge_for_left_edge(right: Any, i: int, j: int, stride: Any, **rest: Any) -> Any:
    """You compute the window's left edge from the row index, so you use only the diagonal windows.
    Compute it from the output's column index."""
    return right(i=i, j=i, stride=(stride[0], stride[0]), **rest)


@misconception(of="window")
def column_counter_for_rows(right: Any, i: int, j: int, **rest: Any) -> Any:
    """You compute the window's top edge from the column index, so you use only the diagonal
    windows. Compute it from the output's row index."""
    return right(i=j, j=j, **rest)


@misconception(of="window")
def window_counters_swapped(right: Any, i: int, j: int, **rest: Any) -> Any:
    """You swap the row index and the column index of the window. In (N, C, H, W), rows are axis 2
    and columns are axis 3."""
    return right(i=j, j=i, **rest)


@misconception(of="window")
def window_ends_one_stride_on(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """Your window ends one stride after its start. The stride sets only where a window starts. Its
    length is the window size."""
    return right(kernel=stride, stride=stride, **rest)


@misconception(of="window")
def window_moves_by_its_size(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You use the window size as the stride. The stride is a separate argument, so windows can
    overlap or leave gaps."""
    return right(kernel=kernel, stride=kernel, **rest)


@misconception(of="window")
def window_end_ignores_stride(right: Any, x: Any, i: int, j: int, kernel: Any, stride: Any) -> Any:
    """You use the stride for the window's start but not for its end, so later windows are too
    small. Compute the end from the start."""
    return x[:, :, i * stride[0] : i + kernel[0], j * stride[1] : j + kernel[1]]


@misconception(of="window")
def stride_added_to_counter(right: Any, i: int, j: int, stride: Any, **rest: Any) -> Any:
    """You add the stride to the output index. Multiply them: the first window starts at 0, and each
    next window starts one stride later."""
    return right(i=i + stride[0], j=j + stride[1], stride=(1, 1), **rest)


@misconception(of="window")
def window_sides_swapped(right: Any, kernel: Any, **rest: Any) -> Any:
    """You swap the window's height and width. The order is (height, width)."""
    return right(kernel=kernel[::-1], **rest)


@misconception(of="window")
def window_height_for_width(right: Any, kernel: Any, **rest: Any) -> Any:
    """You use the window's height as its width too. They can differ."""
    return right(kernel=(kernel[0], kernel[0]), **rest)


@misconception(of="window")
def window_width_for_height(right: Any, kernel: Any, **rest: Any) -> Any:
    """You use the window's width as its height too. They can differ."""
    return right(kernel=(kernel[1], kernel[1]), **rest)


@misconception(of="window")
def window_always_two_by_two(right: Any, kernel: Any, **rest: Any) -> Any:
    """Your windows are always 2x2. Get their size from the arguments."""
    return right(kernel=(2, 2), **rest)


@misconception(of="window")
def window_always_three_by_three(right: Any, kernel: Any, **rest: Any) -> Any:
    """Your windows are always 3x3. Get their size from the arguments."""
    return right(kernel=(3, 3), **rest)


@misconception(of="window")
def window_one_cell_long(right: Any, kernel: Any, **rest: Any) -> Any:
    """Your windows have one row and one column too many. The length of a slice is its stop minus
    its start."""
    return right(kernel=(kernel[0] + 1, kernel[1] + 1), **rest)


@misconception(of="accumulate")
def overlap_overwritten(right: Any, cells: Any, gradient: Any) -> None:
    """You assign each window's gradient, which overwrites the gradients of earlier windows. Where
    windows overlap, sum the gradients."""
    cells[...] = gradient
