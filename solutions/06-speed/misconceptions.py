"""Slips that come with vectorising. Those of the plain loops are in the earlier assignments."""

from typing import Any

import torch
from torch import Tensor

from grader import misconception

Pair = tuple[int, int]


@misconception(of="channels_last")
def pad_order_reversed(right: Any, x: Tensor, padding: Pair) -> Any:
    """You pad the height by the width's padding, and the width by the height's. `F.pad` lists the
    last axis first."""
    return right(x, padding[::-1])


@misconception(of="windows")
def view_strides_swapped(right: Any, stride: Pair, **rest: Any) -> Any:
    """Your view swaps the two strides. `stride[0]` is vertical, and `stride[1]` is horizontal."""
    return right(stride=stride[::-1], **rest)


@misconception(of="fast_conv2d")
def patch_order_differs(right: Any, w: Tensor, **rest: Any) -> Any:
    """You flatten the patches with the channel last and the filters with the channel first, so
    weights multiply the wrong elements. Use the same order for both."""
    F, C, KH, KW = w.shape
    return right(w=w.reshape(F, KH, KW, C).permute(0, 3, 1, 2), **rest)


@misconception(of="fast_conv2d")
def product_viewed_not_permuted(right: Any, **layer: Any) -> Any:
    """Your product has the filter axis last, and you reshape it directly to (N, F, OH, OW).
    `reshape` does not move an axis. Use `permute`."""
    out = right(**layer)
    return out.permute(0, 2, 3, 1).reshape(out.shape)


@misconception(of="fast_conv2d")
def fast_bias_omitted(right: Any, b: Tensor, **rest: Any) -> Any:
    """You leave out the bias. Add each filter's bias to every element of its feature map."""
    return right(b=0 * b, **rest)


@misconception(of="fast_conv2d")
def fast_kernel_flipped(right: Any, w: Tensor, **rest: Any) -> Any:
    """You flip the kernel. A CNN layer computes a cross-correlation, without a flip."""
    return right(w=w.flip(2, 3), **rest)


@misconception(of="add_windows")
def offsets_assigned(
    right: Any, reference: Any, dpadded: Tensor, dpatches: Tensor, stride: Pair
) -> None:
    """You assign each kernel offset's gradient to dx, which overwrites the gradients of the other
    offsets. Where windows overlap, sum the gradients."""
    view = reference.windows(dpadded, dpatches.shape[3:5], stride)
    for i in range(dpatches.shape[3]):
        for j in range(dpatches.shape[4]):
            view[:, :, :, i, j] = dpatches[:, :, :, i, j]


@misconception(of="without_padding")
def fast_dx_still_padded(right: Any, padded: Tensor, padding: Pair) -> Any:
    """Your dx still includes the padding. The padding is not part of x, so crop it."""
    return right(padded, (0, 0))


@misconception(of="without_padding")
def fast_crop_to_minus_zero(right: Any, padded: Tensor, padding: Pair) -> Any:
    """You crop with a slice like `p:-p`, which is empty when p is 0. Use `p:p+H`, and the same for
    the width."""
    PH, PW = padding
    return right(padded[:, PH:-PH, PW:-PW], (0, 0))


@misconception(of="fast_conv2d_backward")
def fast_dx_not_flipped(right: Any, w: Tensor, **rest: Any) -> Any:
    """For dx, your kernel has one flip too many or too few. If you slide it over dout, rotate it by
    180 degrees. If you add a gradient to each window, do not."""
    return right(w=w.flip(2, 3), **rest)


@misconception(of="activate")
def gates_in_torch_order(right: Any, z: Tensor) -> Any:
    """You use the first block as the input gate, as PyTorch's LSTM does. Here the forget gate comes
    first."""
    f, i, g, o = right(z)
    return i, f, g, o


@misconception(of="activate")
def one_sigmoid_for_all(right: Any, z: Tensor) -> Any:
    """You apply the sigmoid to all four blocks, including the candidate. The candidate uses
    tanh."""
    return z.sigmoid().chunk(4, 1)


@misconception(of="activate")
def tanh_after_sigmoid(right: Any, z: Tensor) -> Any:
    """You apply a sigmoid and then tanh to the candidate. Check for an in-place sigmoid on all four
    blocks."""
    f, i, g, o = z.sigmoid().chunk(4, 1)
    return f, i, g.tanh(), o


@misconception(of="fast_lstm")
def weights_split_input_first(right: Any, W: Tensor, x: Tensor, **rest: Any) -> Any:
    """You use the first columns of W for the input. W multiplies [h_prev, x_t], so the hidden
    state's columns come first."""
    return right(W=W.roll(-x.shape[2], 1), x=x, **rest)


@misconception(of="fast_lstm")
def bias_in_both_products(right: Any, b: Tensor, **rest: Any) -> Any:
    """You add the bias in the input's product and again at each step. Add it once."""
    return right(b=2 * b, **rest)


@misconception(of="fast_lstm")
def states_share_memory(right: Any, **sequence: Any) -> Any:
    """Your c has the last step's value at every step. You update one tensor in place, so store a
    copy of it at each step."""
    h, c = right(**sequence)
    return h, c[-1].expand_as(c)


@misconception(of="fast_lstm")
def fast_states_start_at_zero(right: Any, h0: Tensor, c0: Tensor, **rest: Any) -> Any:
    """You initialise the states with zeros. The first step must use h0 and c0."""
    return right(h0=torch.zeros_like(h0), c0=torch.zeros_like(c0), **rest)
