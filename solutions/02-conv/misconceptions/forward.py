"""The convolution's forward pass."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="conv2d_forward")
def flipped_kernel(right: Any, w: Any, **rest: Any) -> Any:
    """You flip the kernel, as in a mathematical convolution. A CNN layer computes a
    cross-correlation: the top left weight multiplies the window's top left element."""
    return right(w=np.flip(w, (2, 3)), **rest)


@misconception(of="conv2d_forward")
def flipped_kernel_and_channels(right: Any, w: Any, **rest: Any) -> Any:
    """You flip the kernel, as in a mathematical convolution. A CNN layer computes a
    cross-correlation: the top left weight multiplies the window's top left element."""
    return right(w=np.flip(w, (1, 2, 3)), **rest)


@misconception(of="response")
def transposed_kernel(right: Any, w: Any, **rest: Any) -> Any:
    """You transpose the kernel. Element (u, v) of the kernel multiplies element (u, v) of the
    window."""
    return right(w=w.swapaxes(2, 3), **rest)


@misconception(of="response")
def window_times_kernel_as_matrices(right: Any, cells: Any, w: Any, b: Any) -> Any:
    """You compute a matrix product of the window and the kernel. Multiply them element-wise, then
    sum."""
    return (cells[:, None] @ w).sum(axis=(2, 3, 4)) + b


@misconception(of="response")
def last_channel_only(right: Any, cells: Any, w: Any, b: Any) -> Any:
    """Each input channel overwrites the previous one, so only the last is kept. Sum the products
    over all the input channels."""
    return right(cells=cells[:, -1:], w=w[:, -1:], b=b)


@misconception(of="response")
def first_channel_only(right: Any, cells: Any, w: Any, b: Any) -> Any:
    """You use only the first input channel. Sum the products over all the input channels."""
    return right(cells=cells[:, :1], w=w[:, :1], b=b)


@misconception(of="response")
def one_kernel_for_all_channels(right: Any, w: Any, **rest: Any) -> Any:
    """You apply a filter's first kernel to every input channel. A filter has a separate kernel for
    each channel."""
    return right(w=w[:, :1], **rest)


@misconception(of="response")
def last_product_only(right: Any, cells: Any, w: Any, b: Any) -> Any:
    """Each product of an input element and a weight overwrites the previous one. Sum the
    products."""
    return right(cells=cells[:, -1:, -1:, -1:], w=w[:, -1:, -1:, -1:], b=b)


@misconception(of="response")
def products_averaged(right: Any, w: Any, **rest: Any) -> Any:
    """You average the products of the window and the filter. A convolution sums them."""
    return right(w=w / w[0].size, **rest)


@misconception(of="response")
def samples_summed_together(right: Any, cells: Any, **rest: Any) -> Any:
    """You also sum over the samples, so they all get the same output. Sum only over channels, rows
    and columns."""
    return right(cells=cells.sum(axis=0, keepdims=True), **rest)


@misconception(of="response")
def filters_summed_together(right: Any, w: Any, **rest: Any) -> Any:
    """You sum over all the filters. Each filter produces its own feature map."""
    return right(w=w.sum(axis=0, keepdims=True), **rest)


@misconception(of="response")
def first_filter_for_all_maps(right: Any, w: Any, **rest: Any) -> Any:
    """You compute every feature map with the first filter. Each feature map has its own filter."""
    return right(w=w[:1], **rest)


@misconception(of="response")
def first_image_for_all_samples(right: Any, cells: Any, **rest: Any) -> Any:
    """You take every sample's windows from the first image. Compute each sample's output from its
    own input."""
    return right(cells=cells[:1], **rest)


@misconception(of="response")
def conv_bias_omitted(right: Any, b: Any, **rest: Any) -> Any:
    """You leave out the bias. Add each filter's bias to every element of its feature map."""
    return right(b=0, **rest)


@misconception(of="response")
def bias_added_per_weight(right: Any, w: Any, b: Any, **rest: Any) -> Any:
    """You add the bias inside the sum, so it is added once per weight. Add it once, after the
    sum."""
    return right(w=w, b=b * w[0].size, **rest)


@misconception(of="response")
def bias_added_per_channel(right: Any, w: Any, b: Any, **rest: Any) -> Any:
    """You add the bias once for every input channel. Add it once, after the channels are summed."""
    return right(w=w, b=b * w.shape[1], **rest)


@misconception(of="response")
def bias_added_per_kernel_cell(right: Any, w: Any, b: Any, **rest: Any) -> Any:
    """You add the bias once for every position in the kernel. Add it once, after those loops."""
    return right(w=w, b=b * w[0, 0].size, **rest)


@misconception(of="response")
def bias_added_per_sample(right: Any, cells: Any, b: Any, **rest: Any) -> Any:
    """You add the bias to the whole batch once for every sample. Each output gets it once."""
    return right(cells=cells, b=b * len(cells), **rest)


@misconception(of="response")
def conv_bias_subtracted(right: Any, b: Any, **rest: Any) -> Any:
    """You subtract the bias. Add it."""
    return right(b=-b, **rest)


@misconception(of="response")
def conv_bias_multiplied(right: Any, b: Any, **rest: Any) -> Any:
    """You multiply by the bias. Add it."""
    return right(b=0, **rest) * b


@misconception(of="response")
def first_bias_for_all_filters(right: Any, b: Any, **rest: Any) -> Any:
    """You add the first bias to every feature map. Each filter has its own."""
    return right(b=b[0], **rest)


@misconception(of="response")
def all_biases_added(right: Any, b: Any, **rest: Any) -> Any:
    """You add all the biases to every feature map. Add only the bias of that map's filter."""
    return right(b=b.sum(), **rest)


@misconception(of="response")
def bias_indexed_by_sample(right: Any, cells: Any, b: Any, **rest: Any) -> Any:
    """You index the bias by the sample. Index it by the filter. All samples share the biases."""
    return right(cells=cells, b=b[np.arange(len(cells)), None], **rest)


@misconception(of="conv2d_forward")
def bias_added_along_columns(right: Any, b: Any, **rest: Any) -> Any:
    """Your bias is added along the output's columns, because broadcasting aligns a vector with the
    last axis. Align it with the filter axis."""
    return right(b=0 * b, **rest) + b


@misconception(of="conv2d_forward")
def bias_added_along_columns_in_place(right: Any, b: Any, **rest: Any) -> Any:
    """Your bias is added along the output's columns, because broadcasting aligns a vector with the
    last axis. Align it with the filter axis."""
    out = right(b=0 * b, **rest)
    out += b
    return out


@misconception(of="conv2d_forward")
def relu_inside_convolution(right: Any, **rest: Any) -> Any:
    """You apply a ReLU. The activation is a separate layer, so keep the negative outputs."""
    return np.maximum(right(**rest), 0)


@misconception(of="conv2d_forward")
def filter_axis_last(right: Any, **rest: Any) -> Any:
    """Your output has the filter axis last. It must be axis 1: (N, F, OH, OW)."""
    return np.moveaxis(right(**rest), 1, -1)


@misconception(of="conv2d_forward")
def filter_axis_reshaped_into_place(right: Any, **rest: Any) -> Any:
    """You compute with the filter axis last and then reshape, which mixes the feature maps.
    `reshape` does not reorder elements. Use a transpose to move an axis."""
    out = right(**rest)
    return np.moveaxis(out, 1, -1).reshape(out.shape)


@misconception(of="conv2d_forward")
def conv_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="conv2d_forward")
def conv_row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="conv2d_forward")
def conv_stride_unused(right: Any, stride: Any, **rest: Any) -> Any:
    """You do not use the stride. It sets both the distance between windows and the output size."""
    return right(stride=(1, 1), **rest)


@misconception(of="conv2d_forward")
def conv_first_sample_only(right: Any, **rest: Any) -> Any:
    """Only the first sample is processed. Check that `return` is not inside the loop over
    samples."""
    out = right(**rest)
    out[1:] = 0
    return out


@misconception(of="conv2d_forward")
def conv_first_output_only(right: Any, **rest: Any) -> Any:
    """Only the first window is processed. Check that `return` is not inside the loops."""
    out = right(**rest)
    out.flat[1:] = 0
    return out
