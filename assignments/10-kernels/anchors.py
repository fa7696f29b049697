"""PyTorch's own operations, which give the expected outputs and the times to beat."""

import torch
from torch import Tensor

Pair = tuple[int, int]


def bias_relu(x: Tensor, b: Tensor) -> Tensor:
    return torch.relu(x + b[:, None, None])


def max_pool(x: Tensor, kernel: Pair, stride: Pair) -> Tensor:
    return torch.max_pool2d(x, kernel, stride)


def patch_matrix(x: Tensor, kernel: Pair, stride: Pair, padding: Pair) -> Tensor:
    return torch.nn.functional.unfold(x, kernel, 1, padding, stride).mT.flatten(0, 1)


def tiled_matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


def lstm_gates(z: Tensor, c_prev: Tensor) -> tuple[Tensor, Tensor]:
    f, i, g, o = z.chunk(4, 1)
    c = f.sigmoid() * c_prev + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def implicit_conv2d(x: Tensor, w: Tensor, b: Tensor, stride: Pair, padding: Pair) -> Tensor:
    return torch.conv2d(x, w, b, stride, padding)


matmul_speed, conv2d_speed = tiled_matmul, implicit_conv2d
