"""The convolution's backward pass."""

from typing import Any

import numpy as np

from grader import misconception


def compute_remainder(x: Any, kernel: Any, stride: Any, padding: Any, **_: Any) -> Any:
    """Return the numbers of padded rows and columns after the last window."""
    return (np.add(x.shape[2:], padding) + padding - kernel) % stride


def scatter_gradients(reference: Any, piece: Any, dout: Any, x: Any, w: Any, **layer: Any) -> Any:
    """Return dx if `piece(accumulated, window of x, upstream)` is a window's new gradient."""
    stride, padding, kernel = layer["stride"], layer["padding"], w.shape[2:]
    padded = reference.pad(x, padding)
    dpadded = np.zeros(padded.shape)
    for i, j in np.ndindex(dout.shape[2:]):
        cells, dcells = (reference.window(a, i, j, kernel, stride) for a in (padded, dpadded))
        dcells[...] = piece(dcells, cells, dout[:, :, i, j, None, None])
    return reference.crop(dpadded, x.shape, padding)


def keep_last_window(dout: Any) -> Any:
    last = np.zeros(dout.shape)
    last[:, :, -1, -1] = dout[:, :, -1, -1]
    return last


@misconception(of="input_gradient")
def dx_overwritten(right: Any, reference: Any, w: Any, **rest: Any) -> Any:
    """You assign to dx, so each element keeps only the gradient from the last filter and window. An
    input element affects many outputs, so sum their gradients."""
    return scatter_gradients(reference, lambda _, cells, g: g[:, -1:] * w[-1], w=w, **rest)


@misconception(of="input_gradient")
def dx_from_last_filter(right: Any, dout: Any, w: Any, **rest: Any) -> Any:
    """Your dx contains only the gradient from the last filter. Every filter uses the input, so sum
    over the filters."""
    return right(dout=dout[:, -1:], w=w[-1:], **rest)


@misconception(of="input_gradient")
def dx_from_first_filter(right: Any, dout: Any, w: Any, **rest: Any) -> Any:
    """Your dx contains only the gradient from the first filter. Every filter uses the input, so sum
    over the filters."""
    return right(dout=dout[:, :1], w=w[:1], **rest)


@misconception(of="input_gradient")
def dx_kernel_flipped(right: Any, w: Any, **rest: Any) -> Any:
    """For dx, your kernel has one flip too many or too few. If you add a gradient to each window,
    do not flip the kernel. If you slide the kernel over a padded dout, flip it once."""
    return right(w=np.flip(w, (2, 3)), **rest)


@misconception(of="input_gradient")
def dx_kernel_rows_flipped(right: Any, w: Any, **rest: Any) -> Any:
    """For dx, your kernel is flipped on only one axis. If your method flips the kernel, reverse
    both its rows and its columns."""
    return right(w=np.flip(w, 2), **rest)


@misconception(of="input_gradient")
def dx_kernel_columns_flipped(right: Any, w: Any, **rest: Any) -> Any:
    """For dx, your kernel is flipped on only one axis. If your method flips the kernel, reverse
    both its rows and its columns."""
    return right(w=np.flip(w, 3), **rest)


@misconception(of="input_gradient")
def dx_filters_and_channels_flipped(right: Any, w: Any, **rest: Any) -> Any:
    """For dx, you also flip the filter axis or the channel axis. Flip only the kernel's rows and
    columns."""
    return right(w=np.flip(w, (0, 1)), **rest)


@misconception(of="input_gradient")
def dx_channels_flipped(right: Any, w: Any, **rest: Any) -> Any:
    """For dx, you also flip the filter axis or the channel axis. Flip only the kernel's rows and
    columns."""
    return right(w=np.flip(w, 1), **rest)


@misconception(of="input_gradient")
def dx_without_weights(right: Any, w: Any, **rest: Any) -> Any:
    """Your dx does not use the weights. The forward pass multiplies each input element by a weight,
    so its gradient is multiplied by that weight."""
    return right(w=np.ones(w.shape), **rest)


@misconception(of="input_gradient")
def dx_from_input_values(right: Any, reference: Any, **rest: Any) -> Any:
    """You compute dx from the input's windows. The gradient of one factor of a product uses the
    other factor. So dx uses the weights, and dw uses the input."""
    return scatter_gradients(
        reference, lambda so_far, cells, g: so_far + cells * g.sum(1)[:, None], **rest
    )


@misconception(of="input_gradient")
def dx_ignores_dout(right: Any, dout: Any, **rest: Any) -> Any:
    """Your dx does not use the values of dout. By the chain rule, multiply each window's term by
    its upstream gradient in dout."""
    return right(dout=np.ones(dout.shape), **rest)


@misconception(of="input_gradient")
def dx_starts_as_input(right: Any, x: Any, **rest: Any) -> Any:
    """You initialise dx as a copy of x. Initialise it with zeros."""
    return x + right(x=x, **rest)


@misconception(of="input_gradient")
def dx_carried_between_samples(right: Any, **rest: Any) -> Any:
    """Each sample's dx includes the gradients of the previous samples. Samples are independent, so
    reset the buffer to zeros for each sample."""
    return right(**rest).cumsum(axis=0)


@misconception(of="input_gradient")
def dx_for_last_sample_only(right: Any, **rest: Any) -> Any:
    """Only the last sample's dx is kept. Create dx before the loop over samples, and store each
    sample's gradient inside the loop."""
    dx = right(**rest)
    dx[:-1] = 0
    return dx


@misconception(of="input_gradient")
def dx_lacks_leftover(right: Any, x: Any, w: Any, **layer: Any) -> Any:
    """Your dx is too small when the last window ends before the edge. Do not compute its size from
    dout. dx has the shape of x, with zeros for elements that are in no window."""
    height, width = np.maximum(x.shape[2:] - compute_remainder(x, w.shape[2:], **layer), 0)
    return right(x=x, w=w, **layer)[:, :, :height, :width]


@misconception(of="input_gradient")
def dx_lacks_leftover_past_padding(right: Any, x: Any, w: Any, **layer: Any) -> Any:
    """Your dx is too small when the last window ends before the edge. Do not compute its size from
    dout. dx has the shape of x, with zeros for elements that are in no window."""
    height, width = np.maximum(
        x.shape[2:] - compute_remainder(x, w.shape[2:], **layer) + layer["padding"], 0
    )
    return right(x=x, w=w, **layer)[:, :, :height, :width]


@misconception(of="kernel_gradient")
def dw_includes_leftover(right: Any, x: Any, kernel: Any, dout: Any, **layer: Any) -> Any:
    """Your dw is too large when the last window ends before the edge, because dout slides over the
    unused rows or columns. dw has the shape of w."""
    return right(dout=dout, x=x, kernel=kernel + compute_remainder(x, kernel, **layer), **layer)


@misconception(of="kernel_gradient")
def dw_overwritten(right: Any, dout: Any, x: Any, **rest: Any) -> Any:
    """You assign to dw, so only the last window's gradient is kept. All windows of all samples
    share the filter, so sum their gradients."""
    return right(dout=keep_last_window(dout[-1:]), x=x[-1:], **rest)


@misconception(of="kernel_gradient")
def dw_from_last_window(right: Any, dout: Any, **rest: Any) -> Any:
    """You assign to dw, so only the last window's gradient is kept. All windows of all samples
    share the filter, so sum their gradients."""
    return right(dout=keep_last_window(dout), **rest)


@misconception(of="kernel_gradient")
def dw_from_last_sample(right: Any, dout: Any, x: Any, **rest: Any) -> Any:
    """You reset dw for each sample, so only the last sample's gradient is kept. All samples share
    the filters, so sum over the batch."""
    return right(dout=dout[-1:], x=x[-1:], **rest)


@misconception(of="kernel_gradient")
def dw_from_first_sample(right: Any, dout: Any, x: Any, **rest: Any) -> Any:
    """Your dw contains only the first sample's gradient. All samples share the filters, so sum over
    the batch."""
    return right(dout=dout[:1], x=x[:1], **rest)


@misconception(of="kernel_gradient")
def dw_averaged_over_batch(right: Any, dout: Any, **rest: Any) -> Any:
    """You average dw over the batch. Sum it instead. If the loss is a mean, dout already includes
    the factor 1/N."""
    return right(dout=dout / len(dout), **rest)


@misconception(of="kernel_gradient")
def dw_rescaled_for_each_sample(right: Any, dout: Any, **rest: Any) -> Any:
    """You divide dw by the batch size after every sample. Sum the samples' gradients, without
    dividing."""
    divisions = np.arange(len(dout), 0, -1).reshape(-1, 1, 1, 1)
    return right(dout=dout / len(dout) ** divisions, **rest)


@misconception(of="kernel_gradient")
def dw_averaged_over_windows(right: Any, dout: Any, **rest: Any) -> Any:
    """You average dw over the windows. Each use of a weight adds a term to its gradient, so sum
    over the windows."""
    return right(dout=dout / dout[0, 0].size, **rest)


@misconception(of="kernel_gradient")
def dw_flipped(right: Any, **rest: Any) -> Any:
    """Your dw is flipped. A weight's gradient uses the input elements that the weight multiplied,
    so dw needs no flip."""
    return np.flip(right(**rest), (2, 3))


@misconception(of="kernel_gradient")
def dw_from_flipped_dout(right: Any, dout: Any, **rest: Any) -> Any:
    """You flip dout to compute dw. Multiply each window by the gradient of its own output, without
    a flip."""
    return right(dout=np.flip(dout, (2, 3)), **rest)


@misconception(of="kernel_gradient")
def dw_ignores_dout(right: Any, dout: Any, **rest: Any) -> Any:
    """Your dw does not use the values of dout. By the chain rule, multiply each window by its
    upstream gradient in dout."""
    return right(dout=np.ones(dout.shape), **rest)


@misconception(of="kernel_gradient")
def dw_from_unpadded_input(right: Any, reference: Any, dout: Any, x: Any, **layer: Any) -> Any:
    """You compute dw from the input without its padding. The forward pass used the padded input, so
    use it here too."""
    dw = np.zeros((dout.shape[1], x.shape[1], *layer["kernel"]))
    for i, j in np.ndindex(dout.shape[2:]):
        cells = reference.window(x, i, j, layer["kernel"], layer["stride"])
        dw += np.tensordot(dout[:, :, i, j], cells, (0, 0))
    return dw


@misconception(of="conv2d_backward")
def dw_from_weights(right: Any, dout: Any, w: Any, **rest: Any) -> Any:
    """You compute dw from the weights. The gradient of one factor of a product uses the other
    factor. So dw uses the input, and dx uses the weights."""
    dx, _, db = right(dout=dout, w=w, **rest)
    return dx, w * db[:, None, None, None], db


@misconception(of="conv2d_backward")
def dw_starts_as_weights(right: Any, w: Any, **rest: Any) -> Any:
    """You initialise dw as a copy of w. Initialise it with zeros."""
    dx, dw, db = right(w=w, **rest)
    return dx, w + dw, db


@misconception(of="kernel_gradient")
def dw_from_first_image(right: Any, dout: Any, x: Any, **rest: Any) -> Any:
    """For dw, you take every sample's windows from the first image. Multiply each sample's dout by
    that sample's own input."""
    return right(dout=dout.sum(axis=0, keepdims=True), x=x[:1], **rest)


@misconception(of="input_gradient")
def dx_for_first_sample_only(right: Any, **rest: Any) -> Any:
    """Only the first sample is processed. Check that `return` is not inside the loop over
    samples."""
    dx = right(**rest)
    dx[1:] = 0
    return dx
