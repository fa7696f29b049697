"""Where the patches lie in the padded image. These reach im2col and col2im alike."""

from typing import Any

import numpy as np

from grader import misconception

UNPADDED = (0, 0), (0, 0)  # the sample and channel axes, as np.pad wants them


@misconception(of="patch")
def patch_ignores_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """Your patches move by 1 and ignore the stride. Patch (i, j) starts i strides from the top and
    j strides from the left."""
    return right(stride=(1, 1), **rest)


@misconception(of="patch")
def patch_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="im2col")
def im2col_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="patch")
def patch_row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="im2col")
def im2col_row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="im2col")
def im2col_stride_unused(right: Any, stride: Any, **rest: Any) -> Any:
    """You take every patch, as if the stride were 1. Neighbouring patches must be one stride
    apart."""
    return right(stride=(1, 1), **rest)


@misconception(of="patch")
def patch_moves_by_its_size(right: Any, kernel: Any, stride: Any, **rest: Any) -> Any:
    """You use the kernel size as the stride. The stride is a separate argument, so patches can
    overlap."""
    return right(kernel=kernel, stride=kernel, **rest)


@misconception(of="patch")
def patch_row_counter_for_columns(right: Any, i: int, j: int, **rest: Any) -> Any:
    """You compute the patch's left edge from the row index, so you use only the diagonal patches.
    Compute it from the output's column index."""
    return right(i=i, j=i, **rest)


@misconception(of="patch")
def patch_sides_swapped(right: Any, kernel: Any, **rest: Any) -> Any:
    """You swap the patch's height and width. The order is (height, width)."""
    return right(kernel=kernel[::-1], **rest)


@misconception(of="im2col")
def im2col_sides_swapped(right: Any, kernel: Any, **rest: Any) -> Any:
    """You swap the patch's height and width. The order is (height, width)."""
    return right(kernel=kernel[::-1], **rest)


@misconception(of="patches_along")
def patch_count_lacks_first(right: Any, **rest: Any) -> Any:
    """You omit the last patch on each axis. A patch that can move m times has m + 1 positions,
    including the first."""
    return right(**rest) - 1


@misconception(of="patches_along")
def patch_count_adds_one_too_early(right: Any, size: int, **rest: Any) -> Any:
    """When you count patches, you add 1 before you divide by the stride. Divide first, then add 1
    for the first position."""
    return right(size=size + 1, **rest) - 1


@misconception(of="patches_along")
def patch_count_rounded_up(right: Any, size: int, stride: int, **rest: Any) -> Any:
    """You round the number of patches up, so the last patch extends past the edge. Round down."""
    return right(size=size + stride - 1, stride=stride, **rest)


@misconception(of="patches_along")
def patch_count_has_padding_once(right: Any, size: int, padding: int, **rest: Any) -> Any:
    """When you count patches, you add the padding once. It is added on both sides of each axis."""
    return right(size=size + padding, padding=0, **rest)


@misconception(of="patches_along")
def patch_count_ignores_padding(right: Any, padding: int, **rest: Any) -> Any:
    """You count the patches without the padding. The patches also cover the padding."""
    return right(padding=0, **rest)


@misconception(of="im2col")
def im2col_never_pads(right: Any, padding: Any, **rest: Any) -> Any:
    """You take the patches from the input without its padding. Pad it with zeros first."""
    return right(padding=(0, 0), **rest)


@misconception(of="pad")
def im2col_pads_with_edge_values(right: Any, x: Any, padding: Any) -> Any:
    """You pad with the image's edge values. Pad with zeros."""
    return np.pad(x, (*UNPADDED, *zip(padding, padding)), mode="edge")


@misconception(of="pad")
def im2col_pads_all_after(right: Any, x: Any, padding: Any) -> Any:
    """You put the input in the top left corner of the padded array. Put it in the centre, with
    equal padding on both sides."""
    return np.pad(x, (*UNPADDED, (0, 2 * padding[0]), (0, 2 * padding[1])))


@misconception(of="pad")
def im2col_pads_before_and_after(right: Any, x: Any, padding: Any) -> Any:
    """You use `padding` as (before, after). It is (rows, columns), and each number applies to both
    sides of its own axis."""
    return np.pad(x, (*UNPADDED, padding, padding))


@misconception(of="pad")
def im2col_paddings_swapped(right: Any, x: Any, padding: Any) -> Any:
    """You swap the two paddings. `padding[0]` adds rows, and `padding[1]` adds columns."""
    return right(x=x, padding=padding[::-1])


@misconception(of="im2col")
def im2col_paddings_swapped_throughout(right: Any, padding: Any, **rest: Any) -> Any:
    """You swap the two paddings. `padding[0]` adds rows, and `padding[1]` adds columns."""
    return right(padding=padding[::-1], **rest)


@misconception(of="pad")
def im2col_row_padding_for_columns(right: Any, x: Any, padding: Any) -> Any:
    """You use `padding[0]` for both axes. The padding of the columns is `padding[1]`."""
    return right(x=x, padding=(padding[0], padding[0]))


@misconception(of="crop")
def col2im_crops_to_minus_zero(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same for
    the width."""
    return padded[:, :, padding[0] : -padding[0], padding[1] : -padding[1]]


@misconception(of="crop")
def col2im_crops_one_axis_to_minus_zero(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same for
    the width."""
    top, left = padding
    return padded[:, :, top:-top, left:-left] if any(padding) else padded


@misconception(of="crop")
def col2im_crops_only_if_both_padded(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You do not crop the image if one of the two padding values is 0. One axis can need cropping
    while the other does not."""
    return right(padded=padded, shape=shape, padding=padding) if all(padding) else padded


@misconception(of="crop")
def col2im_keeps_padding(right: Any, padded: Any, **rest: Any) -> Any:
    """Your image still includes the padding. The padding is not part of the input, so crop it."""
    return padded


@misconception(of="crop")
def col2im_crops_from_corner(right: Any, padding: Any, **rest: Any) -> Any:
    """You take the image from the top left corner of the padded array. The image starts after the
    padding."""
    return right(padding=(0, 0), **rest)


@misconception(of="crop")
def col2im_crops_one_cell(right: Any, padded: Any, **rest: Any) -> Any:
    """You always crop as if the padding were 1. Crop by the given `padding`."""
    return padded[:, :, 1:-1, 1:-1]


@misconception(of="crop")
def col2im_crop_leaves_far_side(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You crop only at the top and left. Also crop the padding at the bottom and right."""
    return padded[:, :, padding[0] :, padding[1] :]


@misconception(of="crop")
def col2im_crop_ends_early(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """Your slice starts after the padding but ends at the input's size, so it is too short. The
    padding shifts both the start and the end."""
    return padded[:, :, padding[0] : shape[2], padding[1] : shape[3]]


@misconception(of="crop")
def col2im_crop_paddings_swapped(right: Any, padding: Any, **rest: Any) -> Any:
    """You swap the two paddings when you crop. `padding[0]` is for rows, and `padding[1]` is for
    columns."""
    return right(padding=padding[::-1], **rest)


@misconception(of="patch")
def patch_ignores_row_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """You use the stride on only one axis. Each axis has its own stride."""
    return right(stride=(1, stride[1]), **rest)


@misconception(of="patch")
def patch_ignores_column_stride(right: Any, stride: Any, **rest: Any) -> Any:
    """You use the stride on only one axis. Each axis has its own stride."""
    return right(stride=(stride[0], 1), **rest)


@misconception(of="im2col")
def im2col_row_padding_throughout(right: Any, padding: Any, **rest: Any) -> Any:
    """You use `padding[0]` for both axes. The padding of the columns is `padding[1]`."""
    return right(padding=(padding[0], padding[0]), **rest)


@misconception(of="col2im")
def col2im_strides_swapped(right: Any, stride: Any, **rest: Any) -> Any:
    """You swap the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="col2im")
def col2im_row_stride_for_columns(right: Any, stride: Any, **rest: Any) -> Any:
    """You use `stride[0]` for both axes. The horizontal stride is `stride[1]`."""
    return right(stride=(stride[0], stride[0]), **rest)


@misconception(of="col2im")
def col2im_paddings_swapped(right: Any, padding: Any, **rest: Any) -> Any:
    """You swap the two paddings. `padding[0]` adds rows, and `padding[1]` adds columns."""
    return right(padding=padding[::-1], **rest)


@misconception(of="col2im")
def col2im_row_padding_for_columns(right: Any, padding: Any, **rest: Any) -> Any:
    """You use `padding[0]` for both axes. The padding of the columns is `padding[1]`."""
    return right(padding=(padding[0], padding[0]), **rest)


@misconception(of="col2im")
def col2im_sides_swapped(right: Any, kernel: Any, **rest: Any) -> Any:
    """You swap the patch's height and width. The order is (height, width)."""
    return right(kernel=kernel[::-1], **rest)


@misconception(of="crop")
def col2im_crop_guarded_by_row_padding(right: Any, padded: Any, shape: Any, padding: Any) -> Any:
    """You check only `padding[0]` before you crop with `p:-p`. Either value can be 0. The slice
    `p:p+H` needs no check."""
    top, left = padding
    return padded[:, :, top:-top, left:-left] if top else padded
