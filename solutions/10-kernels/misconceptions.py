"""Mistakes in a kernel's offsets and arithmetic, as variants of the functions in anchors.py.

What a missing mask or a short grid does depends on the student's block size, so the interpreter's
bounds check and poisoned outputs name those.
"""

from typing import Any

import torch
from torch import Tensor

from grader import misconception

Pair = tuple[int, int]


def truncate_to_tf32(x: Tensor) -> Tensor:
    return (x.float().view(torch.int32) & -(1 << 13)).view(torch.float32).to(x)


def read_with_strides(x: Tensor, *strides: int) -> Tensor:
    """Return x as a kernel with these strides reads it. Offsets wrap around the end."""
    offsets = sum(
        index * stride
        for index, stride in zip(
            torch.meshgrid(*map(torch.arange, x.shape), indexing="ij"), strides
        )
    )
    return x.flatten()[offsets % x.numel()]


@misconception(of="bias_relu")
def kernel_relu_before_bias(right: Any, x: Tensor, b: Tensor) -> Any:
    """You add the bias after the ReLU, so outputs can be negative. The bias comes first."""
    return right(x, 0 * b) + b[:, None, None]


@misconception(of="bias_relu")
def kernel_channel_is_last_axis(right: Any, x: Tensor, b: Tensor) -> Any:
    """You take `offsets % C` for the channel, which is right for (N, H, W, C). In (N, C, H, W) a
    channel lasts for H * W elements, so it is `offsets // (H * W) % C`."""
    return right(x + b[torch.arange(x.numel()) % len(b)].view(x.shape), 0 * b)


@misconception(of="bias_relu")
def kernel_relu_omitted(right: Any, x: Tensor, b: Tensor) -> Any:
    """You add the bias and leave out the ReLU. Store `tl.maximum(x + b, 0.0)`."""
    return x + b[:, None, None]


@misconception(of="max_pool")
def kernel_maximum_starts_at_zero(right: Any, **layer: Any) -> Any:
    """A window of negative numbers gives 0. Start the running maximum, and set `other` in a
    masked load, at `-float("inf")`."""
    return right(**layer).relu()


@misconception(of="max_pool")
def kernel_row_stride_is_height(right: Any, x: Tensor, **rest: Any) -> Any:
    """You multiply the row index by H. A row has W elements, so use `row * W + column`."""
    _, C, H, W = x.shape
    return right(read_with_strides(x, C * H * W, H * W, H, 1), **rest)


@misconception(of="max_pool")
def kernel_window_stride_ignored(right: Any, x: Tensor, kernel: Pair, stride: Pair) -> Any:
    """Your windows are one element apart. Window (oh, ow) starts at row `oh * stride[0]` and
    column `ow * stride[1]`."""
    OH, OW = right(x, kernel, stride).shape[2:]
    return right(x, kernel, (1, 1))[:, :, :OH, :OW]


@misconception(of="patch_matrix")
def kernel_columns_channel_last(right: Any, x: Tensor, **rest: Any) -> Any:
    """Your columns are in the order (kh, kw, c). The channel varies slowest: it is
    `column // (KH * KW)`."""
    return right(x, **rest).unflatten(1, (x.shape[1], -1)).mT.flatten(1)


@misconception(of="patch_matrix")
def kernel_padding_not_subtracted(right: Any, x: Tensor, padding: Pair, **rest: Any) -> Any:
    """Your first window starts at element (0, 0) of x, so all the padding is at the bottom and the
    right. The row is `oh * stride[0] + kh - padding[0]`, and the column likewise."""
    padded = torch.nn.functional.pad(x, (0, 2 * padding[1], 0, 2 * padding[0]))
    return right(padded, padding=(0, 0), **rest)


@misconception(of="tiled_matmul")
def kernel_assumes_contiguous(right: Any, a: Tensor, b: Tensor) -> Any:
    """You compute the strides from the shape, which is wrong for a transposed view. Pass
    `a.stride()` and `b.stride()` to the kernel, and multiply each index by its own stride."""
    return right(*(m.as_strided(m.shape, (m.shape[1], 1)) for m in (a, b)))


@misconception(of="tiled_matmul")
def kernel_matmul_in_tf32(right: Any, a: Tensor, b: Tensor) -> Any:
    """`tl.dot` defaults to TF32, which keeps 10 of float32's 23 mantissa bits. Pass
    `input_precision="tf32x3"` or `"ieee"`."""
    return right(truncate_to_tf32(a), truncate_to_tf32(b))


@misconception(of="lstm_gates")
def kernel_gates_in_torch_order(right: Any, z: Tensor, c_prev: Tensor) -> Any:
    """You load the first block as the input gate, as PyTorch's LSTM does. Here the forget gate
    comes first."""
    f, i, g, o = z.chunk(4, 1)
    return right(torch.cat([i, f, g, o], 1), c_prev)


@misconception(of="lstm_gates")
def kernel_gate_row_stride(right: Any, z: Tensor, c_prev: Tensor) -> Any:
    """You index z with the offsets of c_prev. A row of z has 4 * H elements, so its offset is
    `n * 4 * H + unit`."""
    return right(read_with_strides(z, c_prev.shape[1], 1), c_prev)


@misconception(of="lstm_gates")
def kernel_cell_tanh_omitted(right: Any, z: Tensor, c_prev: Tensor) -> Any:
    """Your h is `o * c`. The cell state goes through tanh first."""
    c = right(z, c_prev)[1]
    return z.chunk(4, 1)[3].sigmoid() * c, c


@misconception(of="implicit_conv2d")
def kernel_conv_in_tf32(right: Any, x: Tensor, w: Tensor, **rest: Any) -> Any:
    """`tl.dot` defaults to TF32, which keeps 10 of float32's 23 mantissa bits. Pass
    `input_precision="tf32x3"` or `"ieee"`."""
    return right(truncate_to_tf32(x), truncate_to_tf32(w), **rest)


@misconception(of="implicit_conv2d")
def kernel_output_channel_last(right: Any, **layer: Any) -> Any:
    """You store the tile as rows of an (N * OH * OW, F) matrix. In (N, F, OH, OW) the offset is
    `(n * F + f) * OH * OW + pixel`."""
    out = right(**layer)
    return out.permute(0, 2, 3, 1).reshape(out.shape)


@misconception(of="implicit_conv2d")
def kernel_bias_omitted(right: Any, b: Tensor, **rest: Any) -> Any:
    """You leave out the bias. Add it to the accumulator once, after the loop over K."""
    return right(b=0 * b, **rest)
