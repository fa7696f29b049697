"""The two timed kernels with small tiles, sizes known only at run time, and no tensor cores."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, out, M, K, N, am, ak, bk, bn):
    m = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None]
    n = tl.program_id(1) * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, K, 16):
        k = start + tl.arange(0, 16)
        left = tl.load(a + m * am + k[None, :] * ak, (m < M) & (k[None, :] < K), 0.0)
        right = tl.load(b + k[:, None] * bk + n * bn, (k[:, None] < K) & (n < N), 0.0)
        total += tl.dot(left, right, input_precision="ieee")
    tl.store(out + m * N + n, total, (m < M) & (n < N))


def tiled_matmul(a, b):
    (M, K), N = a.shape, b.shape[1]
    out = a.new_empty(M, N)
    matmul[triton.cdiv(M, 32), triton.cdiv(N, 32)](a, b, out, M, K, N, *a.stride(), *b.stride())
    return out


@triton.jit
def convolve(x, w, b, out, M, C, H, W, F, OH, OW, KH, KW, SH, SW, PH, PW):
    m = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None]
    f = tl.program_id(1) * 16 + tl.arange(0, 16)[None, :]
    n, K = m // (OH * OW), C * KH * KW
    total = tl.zeros((32, 16), tl.float32) + tl.load(b + f, f < F)
    for start in range(0, K, 16):
        k = start + tl.arange(0, 16)
        i = m // OW % OH * SH - PH + k[None, :] // KW % KH
        j = m % OW * SW - PW + k[None, :] % KW
        inside = (m < M) & (k[None, :] < K) & (i >= 0) & (i < H) & (j >= 0) & (j < W)
        left = tl.load(x + ((n * C + k[None, :] // (KH * KW)) * H + i) * W + j, inside, 0.0)
        right = tl.load(w + f * K + k[:, None], (f < F) & (k[:, None] < K), 0.0)
        total += tl.dot(left, right, input_precision="ieee")
    tl.store(out + (n * F + f) * OH * OW + m % (OH * OW), total, (m < M) & (f < F))


def implicit_conv2d(x, w, b, stride, padding):
    (N, C, H, W), (F, _, KH, KW) = x.shape, w.shape
    OH = (H + 2 * padding[0] - KH) // stride[0] + 1
    OW = (W + 2 * padding[1] - KW) // stride[1] + 1
    out, M = x.new_empty(N, F, OH, OW), N * OH * OW
    grid = triton.cdiv(M, 32), triton.cdiv(F, 16)
    convolve[grid](x, w, b, out, M, C, H, W, F, OH, OW, KH, KW, *stride, *padding)
    return out
