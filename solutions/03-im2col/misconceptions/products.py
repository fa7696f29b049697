"""The convolution as a matrix product, forward and backward."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="filter_matrix")
def filter_rows_have_channels_last(right: Any, w: Any) -> Any:
    """You flatten the filters and the patches in different orders, so weights multiply the wrong
    elements. Flatten both in the order channel, row, column."""
    return right(w=np.moveaxis(w, 1, -1))


@misconception(of="filter_matrix")
def filter_rows_flattened_by_columns(right: Any, w: Any) -> Any:
    """You flatten the filters and the patches in different orders, so weights multiply the wrong
    elements. Flatten both in the order channel, row, column."""
    return right(w=w.swapaxes(2, 3))


@misconception(of="filter_matrix")
def filter_rows_in_fortran_order(right: Any, w: Any) -> Any:
    """You flatten the filters and the patches in different orders, so weights multiply the wrong
    elements. Flatten both in the order channel, row, column."""
    return right(w=w.swapaxes(1, 3))


@misconception(of="filter_matrix")
def filters_reshaped_into_columns(right: Any, w: Any) -> Any:
    """You reshape the weights directly to one column per filter, which mixes the filters. Reshape
    to one row per filter, then transpose if you need columns."""
    return w.reshape(-1, len(w)).T


@misconception(of="filter_matrix")
def filter_rows_flipped(right: Any, w: Any) -> Any:
    """You flip the kernels. With im2col, neither the forward nor the backward pass needs a flip.
    Each weight matches one row of the im2col matrix."""
    return right(w=np.flip(w, (2, 3)))


@misconception(of="affine")
def product_lacks_bias(right: Any, b: Any, **rest: Any) -> Any:
    """You leave out the bias. Add each filter's bias to its whole row of the product."""
    return right(b=0 * b, **rest)


@misconception(of="affine")
def product_has_first_bias_only(right: Any, b: Any, **rest: Any) -> Any:
    """You add the first bias to every feature map. Each filter has its own."""
    return right(b=b[:1], **rest)


@misconception(of="affine")
def bias_added_to_filter_matrix(right: Any, matrix: Any, cols: Any, b: Any) -> Any:
    """You add the bias to the weights. Add it to the matrix product."""
    return (matrix + b[:, None]) @ cols


@misconception(of="affine")
def bias_added_along_patches(right: Any, matrix: Any, cols: Any, b: Any) -> Any:
    """Your bias is added along the output's last axis, because broadcasting aligns a vector with
    that axis. Align it with the filter axis."""
    return matrix @ cols + b


@misconception(of="conv2d_forward_im2col")
def bias_added_along_map_columns(right: Any, b: Any, **rest: Any) -> Any:
    """Your bias is added along the output's last axis, because broadcasting aligns a vector with
    that axis. Align it with the filter axis."""
    return right(b=0 * b, **rest) + b


@misconception(of="as_maps")
def product_reshaped_with_filters_last(right: Any, rows: Any, grid: Any) -> Any:
    """You reshape a product whose filter axis is not axis 1, which mixes the feature maps.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    return right(rows=rows.swapaxes(1, 2).reshape(rows.shape), grid=grid)


@misconception(of="as_maps")
def product_reshaped_with_filters_first(right: Any, rows: Any, grid: Any) -> Any:
    """You reshape a product whose filter axis is not axis 1, which mixes the feature maps.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    return right(rows=rows.swapaxes(0, 1).reshape(rows.shape), grid=grid)


@misconception(of="as_maps")
def product_read_with_filters_last(right: Any, rows: Any, grid: Any) -> Any:
    """You reshape the product as if its filter axis came last. It has one row for each filter, and
    each row is already a whole feature map."""
    return np.moveaxis(rows.reshape(len(rows), *grid, -1), -1, 1)


@misconception(of="as_maps")
def product_left_flat(right: Any, rows: Any, grid: Any) -> Any:
    """You return the matrix product without reshaping it. Reshape each of its rows to a feature
    map."""
    return rows


@misconception(of="as_maps")
def product_folded_to_swapped_sides(right: Any, rows: Any, grid: Any) -> Any:
    """You swap the output's height and width when you reshape. The height comes first."""
    return right(rows=rows, grid=grid[::-1])


@misconception(of="as_maps")
def product_folded_by_columns(right: Any, rows: Any, grid: Any) -> Any:
    """You fill each feature map column by column. The patches are in row-major order."""
    return right(rows=rows, grid=grid[::-1]).swapaxes(2, 3)


@misconception(of="as_maps")
def product_folded_to_square(right: Any, rows: Any, grid: Any) -> Any:
    """You assume that the feature maps are square. Compute their height and width separately."""
    side = int(rows.shape[2] ** 0.5)
    return right(rows=rows, grid=(side, side))


@misconception(of="as_rows")
def dout_flattened_with_filters_last(right: Any, maps: Any) -> Any:
    """You reshape dout as if its filter axis were not axis 1, which mixes the filters' gradients.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    return maps.reshape(len(maps), -1, maps.shape[1]).swapaxes(1, 2)


@misconception(of="as_rows")
def dout_flattened_with_filters_first(right: Any, maps: Any) -> Any:
    """You reshape dout as if its filter axis were not axis 1, which mixes the filters' gradients.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    return maps.reshape(maps.shape[1], len(maps), -1).swapaxes(0, 1)


@misconception(of="as_rows")
def dout_transposed_before_flattening(right: Any, maps: Any) -> Any:
    """You move the filter axis of dout to the end, and then reshape as if it were still axis 1.
    dout is already in the order of the forward product."""
    return np.moveaxis(maps, 1, -1).reshape(*maps.shape[:2], -1)


@misconception(of="as_rows")
def dout_flattened_by_columns(right: Any, maps: Any) -> Any:
    """You flatten each map of dout column by column. The patches are in row-major order."""
    return right(maps=maps.swapaxes(2, 3))


@misconception(of="filter_gradient")
def filter_gradient_averaged(right: Any, drows: Any, **rest: Any) -> Any:
    """You average dw over the batch. Sum it instead. If the loss is a mean, dout already includes
    the factor 1/N."""
    return right(drows=drows / len(drows), **rest)


@misconception(of="filter_gradient")
def filter_gradient_of_last_sample(right: Any, drows: Any, cols: Any, shape: Any) -> Any:
    """You reset dw for each sample, so only the last sample's gradient is kept. All samples share
    the filters, so sum over the batch."""
    return right(drows=drows[-1:], cols=cols[-1:], shape=shape)


@misconception(of="filter_gradient")
def filter_gradient_of_first_sample(right: Any, drows: Any, cols: Any, shape: Any) -> Any:
    """Your dw contains only the first sample's gradient. All samples share the filters, so sum over
    the batch."""
    return right(drows=drows[:1], cols=cols[:1], shape=shape)


@misconception(of="filter_gradient")
def filter_gradient_mixes_samples(right: Any, drows: Any, cols: Any, shape: Any) -> Any:
    """You sum over the batch before you multiply, so one sample's gradient multiplies another
    sample's patches. Multiply for each sample first, then sum."""
    return right(drows=drows.sum(axis=0, keepdims=True), cols=cols, shape=shape)


@misconception(of="filter_gradient")
def filter_gradient_left_flat(right: Any, shape: Any, **rest: Any) -> Any:
    """Your dw is still a matrix with one row per filter. dw must have the shape of w."""
    return right(shape=(shape[0], -1), **rest)


@misconception(of="filter_gradient")
def filter_gradient_transposed(right: Any, shape: Any, **rest: Any) -> Any:
    """You reshape dw from a matrix with one column per filter, which mixes the filters. It needs
    one row per filter, like the flattened weights."""
    return right(shape=(shape[0], -1), **rest).T.reshape(shape)


@misconception(of="filter_gradient")
def columns_reshaped_for_transpose(right: Any, cols: Any, **rest: Any) -> Any:
    """For dw, you reshape the columns instead of transposing them. `reshape` does not reorder
    elements, so it mixes the patches."""
    return right(cols=cols.reshape(len(cols), -1, cols.shape[1]).swapaxes(1, 2), **rest)


@misconception(of="filter_gradient")
def columns_merged_without_transpose(right: Any, cols: Any, **rest: Any) -> Any:
    """For dw, you reshape the columns instead of transposing them. `reshape` does not reorder
    elements, so it mixes the patches."""
    return right(cols=cols.reshape(cols.shape[1], len(cols), -1).swapaxes(0, 1), **rest)


@misconception(of="filter_gradient")
def batch_merged_without_transpose(right: Any, drows: Any, cols: Any, shape: Any) -> Any:
    """You merge the sample axis and the patch axis with only a reshape. `reshape` can merge only
    adjacent axes, so transpose first."""
    return (drows.reshape(shape[0], -1) @ cols.reshape(cols.shape[1], -1).T).reshape(shape)


@misconception(of="bias_gradient")
def bias_gradient_averaged_over_batch(right: Any, dout: Any) -> Any:
    """You compute db as a mean of dout. A bias is added to every output of its filter in every
    sample, so sum those gradients."""
    return right(dout=dout) / len(dout)


@misconception(of="bias_gradient")
def bias_gradient_averaged(right: Any, dout: Any) -> Any:
    """You compute db as a mean of dout. A bias is added to every output of its filter in every
    sample, so sum those gradients."""
    return dout.mean(axis=(0, 2, 3))


@misconception(of="bias_gradient")
def bias_gradient_of_last_sample(right: Any, dout: Any) -> Any:
    """Your db contains only the last sample's gradient. All samples share the biases, so sum over
    the batch."""
    return right(dout=dout[-1:])


@misconception(of="bias_gradient")
def bias_gradient_per_sample(right: Any, dout: Any) -> Any:
    """Your db has a row for each sample. All samples share the biases, so also sum over the
    batch."""
    return dout.sum(axis=(2, 3))


@misconception(of="bias_gradient")
def bias_gradient_per_patch(right: Any, dout: Any) -> Any:
    """You sum db over the wrong axes. Keep the filter axis, and sum over samples and patches."""
    return dout.sum(axis=(0, 1)).ravel()


@misconception(of="bias_gradient")
def bias_gradient_keeps_patches(right: Any, dout: Any) -> Any:
    """You sum db over the wrong axes. Keep the filter axis, and sum over samples and patches."""
    return dout.sum(axis=0).reshape(dout.shape[1], -1)


@misconception(of="bias_gradient")
def bias_gradient_of_all_filters(right: Any, dout: Any) -> Any:
    """You sum db over the wrong axes. Keep the filter axis, and sum over samples and patches."""
    return dout.sum()


@misconception(of="bias_gradient")
def bias_gradient_with_filters_first(right: Any, dout: Any) -> Any:
    """You reshape dout as if its filter axis were not axis 1, which mixes the filters' gradients.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    return dout.reshape(dout.shape[1], -1).sum(axis=1)
