"""What max and average pooling share, and the slips particular to the average."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="pool")
def pool_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="pool")
def pool_row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="pool")
def pool_stride_unused(right: Any, stride: Any, **rest: Any) -> Any:
    """You do not use the stride. It sets both the distance between windows and the output size."""
    return right(stride=(1, 1), **rest)


@misconception(of="pool")
def pool_sides_swapped(right: Any, size: Any, **rest: Any) -> Any:
    """You swap the window's height and width. The order is (height, width)."""
    return right(size=size[::-1], **rest)


@misconception(of="pool")
def pool_height_for_width(right: Any, size: Any, **rest: Any) -> Any:
    """You use the window's height as its width too. They can differ."""
    return right(size=(size[0], size[0]), **rest)


@misconception(of="pool")
def pool_size_from_stride(right: Any, size: Any, stride: Any, **rest: Any) -> Any:
    """You use the stride as the window size. The size sets how many elements are pooled. The stride
    is the distance between windows."""
    return right(size=stride, stride=stride, **rest)


@misconception(of="pool")
def pool_size_and_stride_swapped(right: Any, size: Any, stride: Any, **rest: Any) -> Any:
    """You swap the size and the stride. The size sets how many elements are pooled. The stride is
    the distance between windows."""
    return right(size=stride, stride=size, **rest)


@misconception(of="pool")
def pool_tiles_input(right: Any, size: Any, stride: Any, **rest: Any) -> Any:
    """You use the window size as the stride. The stride is a separate argument, so windows can
    overlap or leave gaps."""
    return right(size=size, stride=size, **rest)


@misconception(of="pool")
def pool_by_reshaping(right: Any, x: Any, size: Any, stride: Any, summary: Any) -> Any:
    """You use the window size as the stride. The stride is a separate argument, so windows can
    overlap or leave gaps."""
    if x.shape[2] % size[0] or x.shape[3] % size[1]:
        raise ValueError("cannot reshape the input into tiles")
    return right(x=x, size=size, stride=size, summary=summary)


@misconception(of="pool")
def pool_runs_of_cells(right: Any, x: Any, size: Any, stride: Any, summary: Any) -> Any:
    """Your reshape groups elements that are consecutive in memory. Those are not windows, because a
    window has elements from several rows."""
    shape = right(x=x, size=size, stride=stride, summary=summary).shape
    return summary(x.reshape(*shape, *size).reshape(-1, 1, *size)).reshape(shape)


@misconception(of="unpool")
def unpool_starts_as_input(right: Any, x: Any, **rest: Any) -> Any:
    """You initialise dx as a copy of x. Initialise it with zeros."""
    return x + right(x=x, **rest)


@misconception(of="unpool")
def unpool_starts_as_ones(right: Any, **rest: Any) -> Any:
    """You initialise dx with ones. Initialise it with zeros, then add each window's gradient."""
    return 1 + right(**rest)


@misconception(of="unpool")
def unpool_multiplies_into_ones(right: Any, dout: Any, shares: Any, **rest: Any) -> Any:
    """You initialise dx with ones and multiply it by each window's gradient. Gradients are summed,
    and an element that is in no window has a gradient of 0."""
    dx = np.ones(rest["x"].shape)
    for one_hot in np.eye(dout[0, 0].size).reshape(-1, 1, 1, *dout.shape[2:]):
        in_window = right(dout=one_hot, shares=lambda _: 1, **rest) > 0
        dx *= np.where(in_window, right(dout=dout * one_hot, shares=shares, **rest), 1)
    return dx


@misconception(of="unpool")
def unpool_ignores_dout(right: Any, dout: Any, **rest: Any) -> Any:
    """Your dx does not use the values of dout. By the chain rule, multiply each window's term by
    its upstream gradient in dout."""
    return right(dout=np.ones(dout.shape), **rest)


@misconception(of="unpool")
def unpool_scaled_by_input(right: Any, x: Any, **rest: Any) -> Any:
    """You multiply the gradient by the input's values. The derivative of pooling does not have x as
    a factor."""
    return x * right(x=x, **rest)


@misconception(of="area")
def average_not_divided(right: Any, size: Any) -> Any:
    """You treat the window as a sum. A mean divides by the number of elements, in both the forward
    and the backward pass."""
    return 1


@misconception(of="area")
def average_divided_by_height(right: Any, size: Any) -> Any:
    """You divide by only the height or the width of the window. A mean divides by the number of
    elements."""
    return size[0]


@misconception(of="area")
def average_divided_by_width(right: Any, size: Any) -> Any:
    """You divide by only the height or the width of the window. A mean divides by the number of
    elements."""
    return size[1]


@misconception(of="area")
def average_divided_by_sum_of_sides(right: Any, size: Any) -> Any:
    """You divide by the window's height plus its width. The number of elements is their product."""
    return size[0] + size[1]


@misconception(of="area")
def average_divided_by_height_squared(right: Any, size: Any) -> Any:
    """You divide by the square of the window's height or width. They can differ, so use both."""
    return size[0] ** 2


@misconception(of="area")
def average_divided_by_width_squared(right: Any, size: Any) -> Any:
    """You divide by the square of the window's height or width. They can differ, so use both."""
    return size[1] ** 2


@misconception(of="area")
def average_multiplied_by_width(right: Any, size: Any) -> Any:
    """You divide by the window's height and then multiply by its width. Python evaluates `/` and
    `*` from left to right, so put the product in parentheses."""
    return size[0] / size[1]


@misconception(of="area")
def average_divided_by_four(right: Any, size: Any) -> Any:
    """You always divide by 4, which is correct for a 2x2 window. Compute the number of elements
    from `size`."""
    return 4


@misconception(of="avg_pool2d_forward")
def average_divided_by_strides(right: Any, x: Any, size: Any, stride: Any) -> Any:
    """You divide by the product of the strides. Compute the number of elements from `size`."""
    return right(x=x * np.prod(size) / np.prod(stride), size=size, stride=stride)


@misconception(of="avg_pool2d_backward")
def average_gradient_divided_by_strides(right: Any, size: Any, stride: Any, **rest: Any) -> Any:
    """You divide by the product of the strides. Compute the number of elements from `size`."""
    return right(size=size, stride=stride, **rest) * np.prod(size) / np.prod(stride)


@misconception(of="avg_pool2d_backward")
def average_gradient_divided_by_outputs(right: Any, dout: Any, size: Any, **rest: Any) -> Any:
    """You divide by the number of windows. Divide by the number of elements in one window."""
    return right(dout=dout * np.prod(size) / dout[0, 0].size, size=size, **rest)


@misconception(of="avg_pool2d_backward")
def average_gradient_to_maximum(right: Any, reference: Any, **rest: Any) -> Any:
    """You give the gradient to the window's maximum, as in max pooling. In a mean, every element
    gets an equal part of the gradient."""
    return reference.max_pool2d_backward(**rest)


@misconception(of="average")
def average_across_channels(right: Any, cells: Any) -> Any:
    """You take the mean over the channels too. Pool each channel separately."""
    return right(cells=cells).mean(axis=1, keepdims=True)


@misconception(of="average")
def average_across_samples(right: Any, cells: Any) -> Any:
    """You take the mean over the samples too. Pool each sample separately."""
    return right(cells=cells).mean(axis=0, keepdims=True)


@misconception(of="average")
def average_across_everything(right: Any, cells: Any) -> Any:
    """You take one mean over all samples and channels. Reduce only the window's rows and
    columns."""
    return right(cells=cells).mean()


@misconception(of="average")
def average_floored(right: Any, cells: Any) -> Any:
    """You use floor division (`//`), which rounds the mean down. Use `/`."""
    return cells.sum(axis=(2, 3)) // cells[0, 0].size


@misconception(of="average")
def maximum_for_average(right: Any, cells: Any) -> Any:
    """You take each window's maximum. Average pooling takes its mean."""
    return cells.max(axis=(2, 3))


@misconception(of="pool")
def pool_first_sample_only(right: Any, **rest: Any) -> Any:
    """Only the first sample is processed. Check that `return` is not inside the loop over
    samples."""
    out = right(**rest)
    out[1:] = 0
    return out


@misconception(of="unpool")
def unpool_first_sample_only(right: Any, **rest: Any) -> Any:
    """Only the first sample is processed. Check that `return` is not inside the loop over
    samples."""
    dx = right(**rest)
    dx[1:] = 0
    return dx


@misconception(of="pool")
def pool_first_output_only(right: Any, **rest: Any) -> Any:
    """Only the first window is processed. Check that `return` is not inside the loops."""
    out = right(**rest)
    out.flat[1:] = 0
    return out


@misconception(of="unpool")
def unpool_first_output_only(right: Any, dout: Any, **rest: Any) -> Any:
    """Only the first window is processed. Check that `return` is not inside the loops."""
    first = np.zeros(dout.shape)
    first.flat[0] = dout.flat[0]
    return right(dout=first, **rest)
