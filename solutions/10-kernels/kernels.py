"""Each layer as a Triton kernel. The products run on tensor cores, at float32 accuracy."""

# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
# Triton reads a kernel's annotations, which are `tl.constexpr` or absent.

import triton
import triton.language as tl
from torch import Tensor

Pair = tuple[int, int]
BLOCK = 1024


def compute_output_size(x: Tensor, kernel: Pair, stride: Pair, padding: Pair) -> list[int]:
    return [(n + 2 * p - k) // s + 1 for n, k, s, p in zip(x.shape[2:], kernel, stride, padding)]


@triton.jit
def bias_relu_kernel(x, b, out, count, C, HW, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < count
    z = tl.load(x + offsets, mask) + tl.load(b + offsets // HW % C, mask)
    tl.store(out + offsets, tl.maximum(z, 0.0), mask)


def bias_relu(x: Tensor, b: Tensor) -> Tensor:
    (_, C, H, W), out = x.shape, x.new_empty(x.shape)
    bias_relu_kernel[(triton.cdiv(x.numel(), BLOCK),)](x, b, out, x.numel(), C, H * W, BLOCK)
    return out


@triton.jit
def max_pool_kernel(
    x, out, count, H, W, OH, OW, SH, SW, KH: tl.constexpr, KW: tl.constexpr, BLOCK: tl.constexpr
):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < count
    plane, top, left = offsets // (OH * OW), offsets // OW % OH * SH, offsets % OW * SW
    corner = x + (plane * H + top) * W + left
    maximum = tl.full((BLOCK,), -float("inf"), tl.float32)
    for i in range(KH):
        for j in range(KW):
            maximum = tl.maximum(maximum, tl.load(corner + i * W + j, mask))
    tl.store(out + offsets, maximum, mask)


def max_pool(x: Tensor, kernel: Pair, stride: Pair) -> Tensor:
    (N, C, H, W), (OH, OW) = x.shape, compute_output_size(x, kernel, stride, (0, 0))
    out = x.new_empty(N, C, OH, OW)
    grid = (triton.cdiv(out.numel(), BLOCK),)
    max_pool_kernel[grid](x, out, out.numel(), H, W, OH, OW, *stride, *kernel, BLOCK)
    return out


@triton.jit
def patch_matrix_kernel(
    x, out, count, C, H, W, OH, OW, KH, KW, SH, SW, PH, PW, BLOCK: tl.constexpr
):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    window, k = offsets // (C * KH * KW), offsets % (C * KH * KW)
    plane = window // (OH * OW) * C + k // (KH * KW)
    row = window // OW % OH * SH + k // KW % KH - PH
    column = window % OW * SW + k % KW - PW
    is_inside = (offsets < count) & (row >= 0) & (row < H) & (column >= 0) & (column < W)
    values = tl.load(x + (plane * H + row) * W + column, is_inside, 0.0)
    tl.store(out + offsets, values, offsets < count)


def patch_matrix(x: Tensor, kernel: Pair, stride: Pair, padding: Pair) -> Tensor:
    (N, C, H, W), (OH, OW) = x.shape, compute_output_size(x, kernel, stride, padding)
    out = x.new_empty(N * OH * OW, C * kernel[0] * kernel[1])
    grid = (triton.cdiv(out.numel(), BLOCK),)
    patch_matrix_kernel[grid](
        x, out, out.numel(), C, H, W, OH, OW, *kernel, *stride, *padding, BLOCK
    )
    return out


@triton.jit
def matmul_kernel(
    a,
    b,
    out,
    M,
    K,
    N,
    stride_am,
    stride_ak,
    stride_bk,
    stride_bn,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    m = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    n = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        a_tile = tl.load(
            a + m * stride_am + k[None, :] * stride_ak, (m < M) & (k[None, :] < K), 0.0
        )
        b_tile = tl.load(
            b + k[:, None] * stride_bk + n * stride_bn, (k[:, None] < K) & (n < N), 0.0
        )
        total = tl.dot(a_tile, b_tile, total, input_precision="tf32x3")
    tl.store(out + m * N + n, total, (m < M) & (n < N))


def tiled_matmul(a: Tensor, b: Tensor) -> Tensor:
    (M, K), N = a.shape, b.shape[1]
    out = a.new_empty(M, N)
    grid = (triton.cdiv(M, 128), triton.cdiv(N, 64))
    matmul_kernel[grid](a, b, out, M, K, N, *a.stride(), *b.stride(), 128, 64, 32)
    return out


@triton.jit
def tanh(x):
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit
def lstm_gates_kernel(z, c_prev, h, c, count, H, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < count
    gates = z + offsets // H * 4 * H + offsets % H
    f = tl.sigmoid(tl.load(gates, mask))
    i = tl.sigmoid(tl.load(gates + H, mask))
    g = tanh(tl.load(gates + 2 * H, mask))
    o = tl.sigmoid(tl.load(gates + 3 * H, mask))
    cell = f * tl.load(c_prev + offsets, mask) + i * g
    tl.store(c + offsets, cell, mask)
    tl.store(h + offsets, o * tanh(cell), mask)


def lstm_gates(z: Tensor, c_prev: Tensor) -> tuple[Tensor, Tensor]:
    h, c = z.new_empty(c_prev.shape), z.new_empty(c_prev.shape)
    grid = (triton.cdiv(c.numel(), BLOCK),)
    lstm_gates_kernel[grid](z, c_prev, h, c, c.numel(), c.shape[1], BLOCK)
    return h, c


@triton.jit
def conv_kernel(
    x,
    w,
    b,
    out,
    M,
    C: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    F: tl.constexpr,
    OH: tl.constexpr,
    OW: tl.constexpr,
    KH: tl.constexpr,
    KW: tl.constexpr,
    SH: tl.constexpr,
    SW: tl.constexpr,
    PH: tl.constexpr,
    PW: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_F: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    m = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    f = tl.program_id(1) * BLOCK_F + tl.arange(0, BLOCK_F)[None, :]
    n, pixel = m // (OH * OW), m % (OH * OW)
    top, left = pixel // OW * SH - PH, pixel % OW * SW - PW
    K: tl.constexpr = C * KH * KW
    total = tl.zeros((BLOCK_M, BLOCK_F), tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        row, column = top + (k // KW % KH)[None, :], left + (k % KW)[None, :]
        is_inside = (
            (m < M) & (k < K)[None, :] & (row >= 0) & (row < H) & (column >= 0) & (column < W)
        )
        plane = n * C + (k // (KH * KW))[None, :]
        patches = tl.load(x + (plane * H + row) * W + column, is_inside, 0.0)
        filters = tl.load(w + f * K + k[:, None], (f < F) & (k < K)[:, None], 0.0)
        total = tl.dot(patches, filters, total, input_precision="tf32x3")
    total += tl.load(b + f, f < F)
    tl.store(out + (n * F + f) * OH * OW + pixel, total, (m < M) & (f < F))


def implicit_conv2d(x: Tensor, w: Tensor, b: Tensor, stride: Pair, padding: Pair) -> Tensor:
    (N, C, H, W), (F, _, KH, KW) = x.shape, w.shape
    OH, OW = compute_output_size(x, (KH, KW), stride, padding)
    out, M = x.new_empty(N, F, OH, OW), N * OH * OW
    block_f = min(64, max(16, triton.next_power_of_2(F)))
    grid = (triton.cdiv(M, 128), triton.cdiv(F, block_f))
    conv_kernel[grid](
        x, w, b, out, M, C, H, W, F, OH, OW, KH, KW, *stride, *padding, 128, block_f, 32
    )
    return out
