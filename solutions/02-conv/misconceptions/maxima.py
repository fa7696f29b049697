"""Finding a window's maximum, and sending the gradient back to it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grader import misconception


def find_argmax_indices(reference: Any, dout: Any, x: Any, size: Any, stride: Any) -> Iterator[Any]:
    """Yield each index of dout with the row-major index of the maximum in its window."""
    for n, c, i, j in np.ndindex(dout.shape):
        yield (n, c, i, j), int(reference.window(x, i, j, size, stride)[n, c].argmax())


def route_gradients(reference: Any, target: Any, dout: Any, x: Any, size: Any, stride: Any) -> Any:
    """Return dx if window (i, j) sends its gradient to `target(i, j, index of its maximum)`."""
    dx = np.zeros(x.shape)
    for (n, c, i, j), flat_index in find_argmax_indices(reference, dout, x, size, stride):
        dx[n, c][target(i, j, flat_index)] += dout[n, c, i, j]
    return dx


@misconception(of="largest")
def maximum_starts_at_zero(right: Any, cells: Any) -> Any:
    """You initialise the maximum with 0, which is wrong if all the window's values are negative.
    Initialise it with one of the window's values, or with minus infinity."""
    return cells.max(axis=(2, 3), initial=0)


@misconception(of="largest")
def maximum_starts_at_minus_one(right: Any, cells: Any) -> Any:
    """You initialise the maximum with a finite number, but all the window's values can be smaller.
    Initialise it with one of the window's values, or with minus infinity."""
    return cells.max(axis=(2, 3), initial=-1)


@misconception(of="largest")
def maximum_starts_at_minus_a_billion(right: Any, cells: Any) -> Any:
    """You initialise the maximum with a finite number, but all the window's values can be smaller.
    Initialise it with one of the window's values, or with minus infinity."""
    return cells.max(axis=(2, 3), initial=-1e9)


@misconception(of="largest")
def maximum_across_channels(right: Any, cells: Any) -> Any:
    """You take the maximum over the channels too. Pool each channel separately."""
    return right(cells=cells).max(axis=1, keepdims=True)


@misconception(of="largest")
def maximum_across_samples(right: Any, cells: Any) -> Any:
    """You take the maximum over the samples too. Pool each sample separately."""
    return right(cells=cells).max(axis=0, keepdims=True)


@misconception(of="largest")
def maximum_across_everything(right: Any, cells: Any) -> Any:
    """You take one maximum over all samples and channels. Reduce only the window's rows and
    columns."""
    return right(cells=cells).max(keepdims=True)


@misconception(of="largest")
def minimum_for_maximum(right: Any, cells: Any) -> Any:
    """You pick each window's smallest value. Max pooling picks the largest."""
    return cells.min(axis=(2, 3))


@misconception(of="max_pool2d_forward")
def maximum_of_magnitudes(right: Any, x: Any, **rest: Any) -> Any:
    """You take the maximum of the absolute values. Compare the signed values: -1 is larger than
    -5."""
    return right(x=np.abs(x), **rest)


@misconception(of="max_pool2d_forward")
def average_for_maximum(right: Any, reference: Any, **rest: Any) -> Any:
    """You take each window's mean. Max pooling keeps its largest value."""
    return reference.avg_pool2d_forward(**rest)


@misconception(of="max_pool2d_forward")
def position_for_maximum(right: Any, reference: Any, **rest: Any) -> Any:
    """You return the index of each window's maximum (argmax). Return its value."""
    return reference.pool(summary=lambda a: a.reshape(*a.shape[:2], -1).argmax(axis=2), **rest)


@misconception(of="winners")
def gradient_to_whole_window(right: Any, cells: Any) -> Any:
    """You give the gradient to every element of the window. Only the maximum affects the output, so
    only it gets a gradient."""
    return 1


@misconception(of="winners")
def gradient_shared_evenly(right: Any, cells: Any) -> Any:
    """You divide the gradient equally, as in average pooling. Only the maximum affects the output,
    so it gets the whole gradient."""
    return 1 / cells[0, 0].size


@misconception(of="winners")
def gradient_to_losers(right: Any, cells: Any) -> Any:
    """Your mask is inverted: every element except the maximum gets the gradient."""
    return ~right(cells=cells)


@misconception(of="winners")
def gradient_to_window_corner(right: Any, cells: Any) -> Any:
    """You give the gradient to the window's top left element. Give it to the element that is the
    maximum."""
    return np.arange(cells[0, 0].size).reshape(cells.shape[2:]) == 0


@misconception(of="winners")
def gradient_to_corner_if_negative(right: Any, cells: Any) -> Any:
    """You initialise the maximum with 0, which is wrong if all the window's values are negative.
    Initialise it with one of the window's values, or with minus infinity."""
    cells = np.maximum(cells, 0)
    cells[:, :, 0, 0] += 1e-9  # the initial index is kept if no element is larger
    return right(cells=cells)


@misconception(of="winners")
def winners_from_first_sample(right: Any, cells: Any) -> Any:
    """You use the first sample's argmax positions for all samples. Find the maximum in each sample
    separately."""
    return right(cells=cells[:1])


@misconception(of="winners")
def winners_from_first_channel(right: Any, cells: Any) -> Any:
    """You use the first channel's argmax positions for all channels. Find the maximum in each
    channel separately."""
    return right(cells=cells[:, :1])


@misconception(of="max_pool2d_backward")
def winner_overwritten(right: Any, reference: Any, dout: Any, x: Any, **layer: Any) -> Any:
    """If an element is the maximum of several overlapping windows, you keep only one gradient. Sum
    them. Both `=` and `+=` with index arrays keep only one value for a repeated index."""
    dx = np.zeros(x.shape)
    for (n, c, i, j), flat_index in find_argmax_indices(reference, dout, x, **layer):
        cells = reference.window(dx, i, j, layer["size"], layer["stride"])
        cells[n, c].flat[flat_index] = dout[n, c, i, j]
    return dx


@misconception(of="max_pool2d_backward")
def winner_not_offset(right: Any, reference: Any, size: Any, **rest: Any) -> Any:
    """You use the maximum's index in its window as an index into the whole image. Add the window's
    start position."""
    return route_gradients(
        reference, lambda i, j, flat_index: divmod(flat_index, size[1]), size=size, **rest
    )


@misconception(of="max_pool2d_backward")
def winner_offset_ignores_stride(right: Any, reference: Any, size: Any, **rest: Any) -> Any:
    """You find the correct maximum, but store its gradient as if the stride were 1. A window starts
    at the same position in dx as in x."""

    def target(i: int, j: int, flat_index: int) -> Any:
        return i + flat_index // size[1], j + flat_index % size[1]

    return route_gradients(reference, target, size=size, **rest)


@misconception(of="max_pool2d_backward")
def winner_unravelled_by_height(right: Any, reference: Any, **rest: Any) -> Any:
    """You convert the maximum's flat index to a row and a column with the window's height. In
    row-major order, the length of a row is the window's width."""
    (height, _), (down, across) = rest["size"], rest["stride"]

    def target(i: int, j: int, flat_index: int) -> Any:
        return i * down + flat_index // height, j * across + flat_index % height

    return route_gradients(reference, target, **rest)


@misconception(of="max_pool2d_backward")
def winner_row_and_column_swapped(right: Any, reference: Any, **rest: Any) -> Any:
    """You swap the maximum's row and column within its window. Dividing a flat index by the width
    gives the row, and the remainder is the column."""
    (_, width), (down, across) = rest["size"], rest["stride"]

    def target(i: int, j: int, flat_index: int) -> Any:
        return i * down + flat_index % width, j * across + flat_index // width

    return route_gradients(reference, target, **rest)


@misconception(of="max_pool2d_backward")
def winner_sought_in_whole_map(right: Any, reference: Any, dout: Any, x: Any, **layer: Any) -> Any:
    """You give the gradient to every element of the feature map that equals the window's maximum.
    The same value can occur outside the window, so compare only inside it."""
    out = reference.max_pool2d_forward(x, **layer)
    return np.einsum("ncij,nchwij->nchw", dout, x[..., None, None] == out[:, :, None, None])


@misconception(of="max_pool2d_backward")
def winner_of_whole_map(right: Any, dout: Any, x: Any, **layer: Any) -> Any:
    """You compare with the maximum of the whole feature map. Each window has its own maximum."""
    return right(dout=dout, x=x, **layer) * (x == x.max(axis=(2, 3), keepdims=True))


@misconception(of="max_pool2d_backward")
def maximum_passed_back(right: Any, dout: Any, x: Any, **layer: Any) -> Any:
    """You use the maximum's value as the gradient. x only selects the element that gets the
    gradient. The gradient's value comes from dout."""
    return x * right(dout=np.ones(dout.shape), x=x, **layer)
