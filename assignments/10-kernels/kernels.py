"""The layers of a network, as your own GPU kernels in Triton.

Each function allocates its result with `x.new_empty(...)` and launches kernels that you write in
this file. Every tensor is float32, and contiguous unless the docstring says otherwise. Tensors
arrive on the CPU for Triton's interpreter and on the GPU for timing, so never name a device.

These rules hold for every function, and breaking one scores 0 for that function:

- Your kernels do the work. PyTorch may allocate, fill with a constant and make views. It may not
  compute with a tensor of floats or copy one, as `contiguous` and `reshape` can.
- Results have float32 accuracy. See "Precision" in the README before you use `tl.dot`.
"""

import torch
import triton  # noqa: F401
import triton.language as tl  # noqa: F401

Pair = tuple[int, int]


def bias_relu(x: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Return max(x + b, 0), for x (N, C, H, W) and one bias for each channel, b (C,)."""
    raise NotImplementedError


def max_pool(x: torch.Tensor, kernel: Pair, stride: Pair) -> torch.Tensor:
    """The maximum of each window of x (N, C, H, W). `kernel` and `stride` are (height, width).

    Returns (N, C, OH, OW), where OH = (H - kernel[0]) // stride[0] + 1, and OW likewise.
    """
    raise NotImplementedError


def patch_matrix(x: torch.Tensor, kernel: Pair, stride: Pair, padding: Pair) -> torch.Tensor:
    """im2col: each window of the zero-padded x (N, C, H, W) as a row of a matrix.

    Returns (N * OH * OW, C * KH * KW), where OH = (H + 2 * padding[0] - KH) // stride[0] + 1, and
    OW likewise. Rows are in the order (n, oh, ow), and columns in the order (c, kh, kw).
    """
    raise NotImplementedError


def tiled_matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The product of a (M, K) and b (K, N). Either may be a transposed view, so use its strides."""
    raise NotImplementedError


def lstm_gates(z: torch.Tensor, c_prev: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The elementwise part of an LSTM step, from the pre-activations z (N, 4H) and c_prev (N, H).

    The blocks of H columns of z are for the forget gate f, the input gate i, the candidate g and
    the output gate o, in that order. The gates take a sigmoid and the candidate tanh.

    Returns h and c, each (N, H), where c = f * c_prev + i * g and h = o * tanh(c).
    """
    raise NotImplementedError


def implicit_conv2d(
    x: torch.Tensor, w: torch.Tensor, b: torch.Tensor, stride: Pair, padding: Pair
) -> torch.Tensor:
    """Slide each filter over the zero-padded images, without flipping it, and add its bias.

    x is (N, C, H, W), w is (F, C, KH, KW) and b is (F,). Returns (N, F, OH, OW), with OH and OW as
    in `patch_matrix`.
    """
    raise NotImplementedError
