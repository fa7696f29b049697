"""Adding the padding on the way forward, and taking it off on the way back."""

from typing import Any

import numpy as np

from grader import misconception

UNPADDED = (0, 0), (0, 0)  # the sample and channel axes, as np.pad wants them


def get_symmetric_pad_widths(padding: Any) -> Any:
    return (*UNPADDED, *zip(padding, padding))


@misconception(of="output_size")
def map_size_counts_padding_once(right: Any, size: int, padding: int, **rest: Any) -> Any:
    """You count the padding once on each axis. It is added on both sides, so count it twice."""
    return right(size=size + padding, padding=0, **rest)


@misconception(of="output_size")
def map_size_ignores_padding(right: Any, padding: int, **rest: Any) -> Any:
    """You compute the output size without the padding. The windows also cover the padding."""
    return right(padding=0, **rest)


@misconception(of="output_size")
def map_size_counts_padding_again(right: Any, padding: int, **rest: Any) -> Any:
    """For the output size, you add the padding to a size that already includes it."""
    return right(padding=2 * padding, **rest)


@misconception(of="conv2d_forward")
def input_never_padded(right: Any, padding: Any, **rest: Any) -> Any:
    """You do not pad the input. Pad it with zeros first, then apply the filters to the padded
    input."""
    return right(padding=(0, 0), **rest)


@misconception(of="pad")
def windows_from_unpadded_input(right: Any, x: Any, padding: Any) -> Any:
    """You take the windows from the input without its padding. Window positions are indices into
    the padded input."""
    return x


@misconception(of="pad")
def padded_with_edge_values(right: Any, x: Any, padding: Any) -> Any:
    """You pad with the image's edge values. Pad with zeros."""
    return np.pad(x, get_symmetric_pad_widths(padding), mode="edge")


@misconception(of="pad")
def padded_with_reflection(right: Any, x: Any, padding: Any) -> Any:
    """You pad with a reflection of the input. Pad with zeros."""
    return np.pad(x, get_symmetric_pad_widths(padding), mode="reflect")


@misconception(of="pad")
def padded_with_ones(right: Any, x: Any, padding: Any) -> Any:
    """You pad with ones. Pad with zeros."""
    return np.pad(x, get_symmetric_pad_widths(padding), constant_values=1)


@misconception(of="pad")
def padding_all_after(right: Any, x: Any, padding: Any) -> Any:
    """You put the input in the top left corner of the padded array. Put it in the centre, with
    equal padding on both sides."""
    return np.pad(x, (*UNPADDED, (0, 2 * padding[0]), (0, 2 * padding[1])))


@misconception(of="conv2d_forward")
def padded_after_only(right: Any, x: Any, padding: Any, **rest: Any) -> Any:
    """You count the padding once on each axis. It is added on both sides, so count it twice."""
    x = np.pad(x, (*UNPADDED, (0, padding[0]), (0, padding[1])))
    return right(x=x, padding=(0, 0), **rest)


@misconception(of="pad")
def padding_read_as_before_and_after(right: Any, x: Any, padding: Any) -> Any:
    """You use `padding` as (before, after). It is (rows, columns), and each number applies to both
    sides of its own axis."""
    return np.pad(x, (*UNPADDED, padding, padding))


@misconception(of="conv2d_forward")
def padding_read_as_before_and_after_throughout(
    right: Any, x: Any, padding: Any, **rest: Any
) -> Any:
    """You use `padding` as (before, after). It is (rows, columns), and each number applies to both
    sides of its own axis."""
    return right(x=np.pad(x, (*UNPADDED, padding, padding)), padding=(0, 0), **rest)


@misconception(of="pad")
def paddings_swapped(right: Any, x: Any, padding: Any) -> Any:
    """You swap the two paddings. `padding[0]` adds rows, and `padding[1]` adds columns."""
    return right(x=x, padding=padding[::-1])


@misconception(of="conv2d_forward")
def paddings_swapped_throughout(right: Any, padding: Any, **rest: Any) -> Any:
    """You swap the two paddings. `padding[0]` adds rows, and `padding[1]` adds columns."""
    return right(padding=padding[::-1], **rest)


@misconception(of="pad")
def row_padding_for_columns(right: Any, x: Any, padding: Any) -> Any:
    """You use `padding[0]` for both axes. The padding of the columns is `padding[1]`."""
    return right(x=x, padding=(padding[0], padding[0]))


@misconception(of="conv2d_forward")
def row_padding_for_columns_throughout(right: Any, padding: Any, **rest: Any) -> Any:
    """You use `padding[0]` for both axes. The padding of the columns is `padding[1]`."""
    return right(padding=(padding[0], padding[0]), **rest)


@misconception(of="pad")
def padded_only_if_both_axes_are(right: Any, x: Any, padding: Any) -> Any:
    """You skip all the padding if one of its two values is 0. One axis can have padding while the
    other has none."""
    return right(x=x, padding=padding) if all(padding) else x


@misconception(of="pad")
def padded_input_undefined(right: Any, x: Any, padding: Any) -> Any:
    """You define the padded array only if the padding is not 0. With padding 0 it equals the input,
    so no special case is needed."""
    if not any(padding):
        raise UnboundLocalError("padded")
    return right(x=x, padding=padding)


@misconception(of="pad")
def input_placed_by_negative_index(right: Any, x: Any, padding: Any) -> Any:
    """You copy the input into a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the
    same for the width."""
    padded, (top, left) = right(x=0 * x, padding=padding), padding
    padded[:, :, top:-top, left:-left] = x
    return padded


@misconception(of="crop")
def crop_to_minus_zero(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop dx with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same
    for the width."""
    return padded[:, :, padding[0] : -padding[0], padding[1] : -padding[1]]


@misconception(of="crop")
def crop_to_minus_zero_on_one_axis(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop dx with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same
    for the width."""
    top, left = padding
    return padded[:, :, top:-top, left:-left] if any(padding) else padded


@misconception(of="crop")
def crop_to_minus_zero_copied(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop dx with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same
    for the width."""
    dx = np.zeros(shape)
    dx[...] = padded[:, :, padding[0] : -padding[0], padding[1] : -padding[1]]
    return dx


@misconception(of="crop")
def cropped_only_if_both_axes_padded(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You do not crop dx if one of the two padding values is 0. One axis can need cropping while
    the other does not."""
    return right(padded=padded, shape=shape, padding=padding) if all(padding) else padded


@misconception(of="crop")
def dx_still_padded(right: Any, padded: Any, **rest: Any) -> Any:
    """Your dx still includes the padding. The padding is not part of x, so crop it."""
    return padded


@misconception(of="crop")
def crop_always_one_cell(right: Any, padded: Any, **rest: Any) -> Any:
    """You always crop dx as if the padding were 1. Crop by the given `padding`."""
    return padded[:, :, 1:-1, 1:-1]


@misconception(of="crop")
def crop_always_from_second_cell(right: Any, padding: Any, **rest: Any) -> Any:
    """You always crop dx as if the padding were 1. Crop by the given `padding`."""
    return right(padding=(1, 1), **rest)


@misconception(of="crop")
def crop_from_corner(right: Any, padding: Any, **rest: Any) -> Any:
    """You take dx from the top left corner of the padded gradient. The input starts after the
    padding."""
    return right(padding=(0, 0), **rest)


@misconception(of="crop")
def crop_leaves_far_side(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop dx only at the top and left. Also crop the padding at the bottom and right."""
    return padded[:, :, padding[0] :, padding[1] :]


@misconception(of="crop")
def crop_ends_early(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """Your slice for dx starts after the padding but ends at the input's size, so it is too short.
    The padding shifts both the start and the end."""
    return padded[:, :, padding[0] : shape[2], padding[1] : shape[3]]


@misconception(of="crop")
def crop_paddings_swapped(right: Any, padding: Any, **rest: Any) -> Any:
    """You swap the two paddings when you crop dx. `padding[0]` is for rows, and `padding[1]` is for
    columns."""
    return right(padding=padding[::-1], **rest)


@misconception(of="crop")
def crop_by_row_padding(right: Any, padding: Any, **rest: Any) -> Any:
    """You crop both axes of dx by `padding[0]`. The padding of the columns is `padding[1]`."""
    return right(padding=(padding[0], padding[0]), **rest)


@misconception(of="crop")
def crop_guarded_by_row_padding(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You check only `padding[0]` before you crop dx with `p:-p`. Either value can be 0. The slice
    `p:p+H` needs no check."""
    top, left = padding
    return padded[:, :, top:-top, left:-left] if top else padded
