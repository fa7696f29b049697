"""The gradient of the convolution's bias."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="bias_gradient")
def db_averaged_over_batch(right: Any, dout: Any) -> Any:
    """You average db over the batch. Sum it instead. If the loss is a mean, dout already includes
    the factor 1/N."""
    return right(dout=dout) / len(dout)


@misconception(of="bias_gradient")
def db_averaged(right: Any, dout: Any) -> Any:
    """You compute db as a mean of dout. A bias is added to every element of its feature map, so its
    gradient is the sum of their gradients."""
    return dout.mean(axis=(0, 2, 3))


@misconception(of="bias_gradient")
def db_averaged_over_windows(right: Any, dout: Any) -> Any:
    """You compute db as a mean of dout. A bias is added to every element of its feature map, so its
    gradient is the sum of their gradients."""
    return right(dout=dout) / dout[0, 0].size


@misconception(of="bias_gradient")
def db_overwritten(right: Any, dout: Any) -> Any:
    """You assign to db, so only the last output's gradient is kept. All windows of all samples
    share the bias, so sum their gradients."""
    return dout[-1, :, -1, -1]


@misconception(of="bias_gradient")
def db_from_last_window(right: Any, dout: Any) -> Any:
    """You assign to db, so only the last output's gradient is kept. All windows of all samples
    share the bias, so sum their gradients."""
    return right(dout=dout[:, :, -1:, -1:])


@misconception(of="bias_gradient")
def db_from_last_sample(right: Any, dout: Any) -> Any:
    """You reset db for each sample, so only the last sample's gradient is kept. All samples share
    the biases, so sum over the batch."""
    return right(dout=dout[-1:])


@misconception(of="bias_gradient")
def db_from_first_sample(right: Any, dout: Any) -> Any:
    """Your db contains only the first sample's gradient. All samples share the biases, so sum over
    the batch."""
    return right(dout=dout[:1])


@misconception(of="bias_gradient")
def db_summed_over_filters(right: Any, dout: Any) -> Any:
    """You sum all of dout for db. Each bias affects only its own filter's feature map, so do not
    sum over the filter axis."""
    return dout.sum()


@misconception(of="bias_gradient")
def db_summed_over_filters_for_each(right: Any, dout: Any) -> Any:
    """You sum all of dout for db. Each bias affects only its own filter's feature map, so do not
    sum over the filter axis."""
    return np.full(dout.shape[1], dout.sum())


@misconception(of="bias_gradient")
def db_keeps_sample_axis(right: Any, dout: Any) -> Any:
    """Your db has a row for each sample. All samples share the biases, so also sum over the
    batch."""
    return dout.sum(axis=(2, 3))


@misconception(of="bias_gradient")
def db_keeps_positions(right: Any, dout: Any) -> Any:
    """You sum db over the samples only. One bias is added to a whole feature map, so also sum over
    its rows and columns."""
    return dout.sum(axis=0)


@misconception(of="bias_gradient")
def db_for_each_column(right: Any, dout: Any) -> Any:
    """You sum db over the wrong axes. Keep only the filter axis, which is axis 1 of dout."""
    return dout.sum(axis=(0, 1, 2))


@misconception(of="bias_gradient")
def db_for_each_sample(right: Any, dout: Any) -> Any:
    """You sum db over the wrong axes. Keep only the filter axis, which is axis 1 of dout."""
    return dout.sum(axis=(1, 2, 3))


@misconception(of="bias_gradient")
def db_added_per_window(right: Any, dout: Any) -> Any:
    """You add a whole feature map's gradient to db once per window. Add each element of dout only
    once."""
    return right(dout=dout) * dout[0, 0].size


@misconception(of="bias_gradient")
def db_counts_outputs(right: Any, dout: Any) -> Any:
    """You add 1 to db for each output. That is only the local derivative. By the chain rule,
    multiply it by dout."""
    return right(dout=np.ones(dout.shape))


@misconception(of="conv2d_backward")
def db_added_per_channel(right: Any, w: Any, **rest: Any) -> Any:
    """You add to db once per input channel. The bias is added once to each output, so add each
    element of dout only once."""
    dx, dw, db = right(w=w, **rest)
    return dx, dw, db * w.shape[1]


@misconception(of="conv2d_backward")
def db_added_per_weight(right: Any, w: Any, **rest: Any) -> Any:
    """You add to db inside the loops over the kernel. The bias is added once to each output, so add
    each element of dout only once."""
    dx, dw, db = right(w=w, **rest)
    return dx, dw, db * w[0].size


@misconception(of="conv2d_backward")
def db_added_per_kernel_cell(right: Any, w: Any, **rest: Any) -> Any:
    """You add to db inside the loops over the kernel. The bias is added once to each output, so add
    each element of dout only once."""
    dx, dw, db = right(w=w, **rest)
    return dx, dw, db * w[0, 0].size
