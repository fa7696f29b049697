"""The order of the matrix's rows and columns, and adding them back into an image."""

from typing import Any

import numpy as np

from grader import misconception


def reshape_to_six_axes(reference: Any, cols: Any, shape: Any, **layer: Any) -> Any:
    """Return the columns as (N, C, KH, KW, OH, OW)."""
    return cols.reshape(*shape[:2], *layer["kernel"], *reference.patch_grid(shape, **layer))


@misconception(of="as_column")
def column_has_channels_last(right: Any, cells: Any) -> Any:
    """In your columns, the channels alternate. A column contains the whole patch of channel 0, then
    that of channel 1, like a flattened filter."""
    return right(cells=np.moveaxis(cells, 1, -1))


@misconception(of="as_patch")
def column_read_with_channels_last(right: Any, column: Any, kernel: Any) -> Any:
    """You read a column as if its channels alternated. It contains the whole patch of channel 0,
    then that of channel 1, like a flattened filter."""
    return np.moveaxis(column.reshape(len(column), *kernel, -1), -1, 1)


@misconception(of="as_column")
def patch_flattened_by_columns(right: Any, cells: Any) -> Any:
    """You order a patch's elements column by column. Use row-major order, like a flattened
    filter."""
    return right(cells=cells.swapaxes(2, 3))


@misconception(of="as_patch")
def patch_refilled_by_columns(right: Any, column: Any, kernel: Any) -> Any:
    """You order a patch's elements column by column. Use row-major order, like a flattened
    filter."""
    return right(column=column, kernel=kernel[::-1]).swapaxes(2, 3)


@misconception(of="as_column")
def patch_flattened_in_fortran_order(right: Any, cells: Any) -> Any:
    """You flatten a patch in Fortran order, where the first axis changes fastest. Use row-major (C)
    order, where the last axis changes fastest."""
    return right(cells=cells.swapaxes(1, 3))


@misconception(of="im2col")
def row_number_uses_kernel_height(right: Any, kernel: Any, **rest: Any) -> Any:
    """For an element's flat index in its patch, you multiply the row by the kernel's height. The
    length of a row is the kernel's width."""
    cols, (height, width) = right(kernel=kernel, **rest), kernel
    wrong = np.zeros(cols.shape)
    for row, (c, u, v) in enumerate(np.ndindex(cols.shape[1] // (height * width), *kernel)):
        wrong[:, c * height * width + u * height + v] = cols[:, row]
    return wrong


@misconception(of="im2col")
def channels_share_rows(right: Any, x: Any, **rest: Any) -> Any:
    """You write every channel to the same rows, so only the last is kept. Each channel has its own
    block of rows."""
    last = np.zeros(x.shape)
    last[:, 0] = x[:, -1]
    return right(x=last, **rest)


@misconception(of="numbered_patches")
def patches_listed_by_columns(right: Any, grid: Any) -> Any:
    """You order the patches column by column. Use row-major order, so that each row of the product
    reshapes to a feature map."""
    return [(j * grid[0] + i, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_uses_grid_height(right: Any, grid: Any) -> Any:
    """For a patch's index, you multiply its row by the output's height. The number of patches in a
    row is the output's width."""
    return [(i * grid[0] + j, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_is_sum(right: Any, grid: Any) -> Any:
    """Your patch index is its row plus its column, so different patches get the same index. Count
    all the patches in the earlier rows."""
    return [(i + j, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_is_product(right: Any, grid: Any) -> Any:
    """Your patch index is its row times its column, so different patches get the same index. Count
    all the patches in the earlier rows, and those to its left."""
    return [(i * j, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_never_advances(right: Any, grid: Any) -> Any:
    """You use column 0 for every patch. Increment the column index after each patch."""
    return [(0, position) for _, position in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_advances_per_row(right: Any, grid: Any) -> Any:
    """You increment the column index once per row of patches. Increment it after every patch. Check
    the indentation."""
    return [(i, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="numbered_patches")
def patch_number_restarts_per_row(right: Any, grid: Any) -> Any:
    """You reset the column index for each row of patches. It must keep increasing over the whole
    image."""
    return [(j, (i, j)) for _, (i, j) in right(grid=grid)]


@misconception(of="im2col")
def patch_number_from_input_position(right: Any, reference: Any, x: Any, **layer: Any) -> Any:
    """You compute a patch's index from its position in the input. With a stride above 1, that skips
    indices. Use its row and column in the output."""
    cols, grid = right(x=x, **layer), reference.patch_grid(x.shape, **layer)
    wrong, (down, across) = np.zeros(cols.shape), layer["stride"]
    for number, (i, j) in reference.numbered_patches(grid):
        wrong[:, :, i * down * grid[1] + j * across] = cols[:, :, number]
    return wrong


@misconception(of="im2col")
def patches_as_rows(right: Any, **rest: Any) -> Any:
    """You put each patch in a row. Here each patch is a column, so that the filter matrix
    multiplies from the left."""
    return right(**rest).swapaxes(1, 2)


@misconception(of="im2col")
def patch_rows_reshaped_into_columns(right: Any, **rest: Any) -> Any:
    """You store the patches one after another and then reshape, which splits each patch over
    several columns. `reshape` does not reorder elements. Use a transpose to move an axis."""
    cols = right(**rest)
    return cols.swapaxes(1, 2).reshape(cols.shape)


@misconception(of="im2col")
def window_view_reshaped_into_columns(right: Any, reference: Any, x: Any, **layer: Any) -> Any:
    """You store the patches one after another and then reshape, which splits each patch over
    several columns. `reshape` does not reorder elements. Use a transpose to move an axis."""
    cols = right(x=x, **layer)
    view = reshape_to_six_axes(reference, cols, x.shape, **layer).transpose(0, 1, 4, 5, 2, 3)
    return view.reshape(cols.shape)


@misconception(of="im2col")
def samples_share_one_matrix(right: Any, **rest: Any) -> Any:
    """You put the patches of all samples in one matrix. Here each sample has its own matrix."""
    return np.hstack(right(**rest))


@misconception(of="im2col")
def samples_interleaved_in_one_matrix(right: Any, **rest: Any) -> Any:
    """You put the patches of all samples in one matrix. Here each sample has its own matrix."""
    cols = right(**rest)
    return np.moveaxis(cols, 0, -1).reshape(cols.shape[1], -1)


@misconception(of="col2im")
def columns_reshaped_into_patch_rows(right: Any, cols: Any, **rest: Any) -> Any:
    """You reshape cols as if the patches were stored one after another. The order of its axes is
    sample, channel, kernel row, kernel column, output row, output column."""
    return right(cols=cols.reshape(len(cols), -1, cols.shape[1]).swapaxes(1, 2), **rest)


@misconception(of="col2im")
def columns_reshaped_into_window_view(right: Any, cols: Any, input_shape: Any, **rest: Any) -> Any:
    """You reshape cols as if the patches were stored one after another. The order of its axes is
    sample, channel, kernel row, kernel column, output row, output column."""
    view = cols.reshape(*input_shape[:2], cols.shape[2], -1).swapaxes(2, 3)
    return right(cols=view.reshape(cols.shape), input_shape=input_shape, **rest)


@misconception(of="accumulate")
def col2im_overwrites(right: Any, cells: Any, values: Any) -> None:
    """You assign each patch, which overwrites the values of earlier patches. Where patches overlap,
    sum the values."""
    cells[...] = values


@misconception(of="col2im")
def col2im_keeps_one_entry(
    right: Any, reference: Any, cols: Any, input_shape: Any, **layer: Any
) -> Any:
    """Where patches overlap, you keep only one value. Sum them. Both `=` and `+=` with index arrays
    keep only one value for a repeated index. `np.add.at` sums them."""
    padded, (down, across) = reference.blank(input_shape, layer["padding"]), layer["stride"]
    entries = reshape_to_six_axes(reference, cols, input_shape, **layer)
    for u, v, i, j in np.ndindex(entries.shape[2:]):
        padded[:, :, i * down + u, j * across + v] = entries[:, :, u, v, i, j]
    return reference.crop(padded, input_shape, layer["padding"])


@misconception(of="col2im")
def col2im_averages(right: Any, cols: Any, **rest: Any) -> Any:
    """You average where patches overlap, which gives the inverse of im2col. col2im is the backward
    pass of im2col, so it sums the overlapping values."""
    return right(cols=cols, **rest) / np.maximum(right(cols=np.ones(cols.shape), **rest), 1)


@misconception(of="col2im")
def col2im_averages_uncovered_cells_too(right: Any, cols: Any, **rest: Any) -> Any:
    """You average where patches overlap, which gives the inverse of im2col. col2im is the backward
    pass of im2col, so it sums the overlapping values."""
    with np.errstate(invalid="ignore"):
        return right(cols=cols, **rest) / right(cols=np.ones(cols.shape), **rest)
