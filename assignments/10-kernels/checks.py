"""The cases on which kernels.py is graded, and the workloads on which it is timed."""

from typing import Any

import numpy as np
from sweeps import (
    EDGE_CASE_GEOMETRIES,
    PADDING_CONDITIONS,
    WINDOW_CONDITIONS,
    WindowGeometry,
    add_conditions,
    add_layer_conditions,
    draw_count,
    draw_geometry,
    draw_layer,
    make_distinct_array,
)
from timed_layers import list_timed_layers

from grader import Draw, Limits, Noise, exercise

limits = Limits(
    packages=("torch", "triton", "numpy"),
    seconds=20,  # the interpreter takes about a millisecond for each program
    megabytes=4096,
    banned=r"conv(?!ert)|im2col|max_pool",  # on every thread
    compile_seconds=120,
    kernels=True,
)
CASE_COUNT = 30
TIERS = ((1.5, 1.0), (3.0, 0.8), (9.0, 0.6), (float("inf"), 0.4))


@exercise(points=10, returns=("out",), tensors=True, cases=CASE_COUNT)
def bias_relu(draw: Draw, reference: Any) -> dict[str, Any]:
    x = draw.array(draw_count(draw), draw.integer(1, 4), draw.integer(1, 4), draw.integer(1, 5))
    return {"x": x, "b": draw.array(x.shape[1])}


@exercise(points=10, returns=("out",), tensors=True, cases=CASE_COUNT)
def max_pool(draw: Draw, reference: Any) -> dict[str, Any]:
    shape, kernel, stride, _ = draw_geometry(draw, padded=False)
    return {"x": draw.array(*shape, distinct=True), "kernel": kernel, "stride": stride}


@exercise(points=15, returns=("patches",), tensors=True, cases=CASE_COUNT)
def patch_matrix(draw: Draw, reference: Any) -> dict[str, Any]:
    shape, kernel, stride, padding = draw_geometry(draw)
    x = draw.array(*shape, distinct=True)
    return {"x": x, "kernel": kernel, "stride": stride, "padding": padding}


def draw_matrices(draw: Draw) -> dict[str, Any]:
    M, K, N = (draw.choice(1, 2, 3, 4, 5, 16, 17, 35) for _ in range(3))
    return {"a": draw.array(M, K), "b": draw.array(K, N)}


@exercise(points=15, returns=("product",), tensors=True, cases=CASE_COUNT)
def tiled_matmul(draw: Draw, reference: Any) -> dict[str, Any]:
    column_major = draw.choice(False, False, True), draw.choice(False, False, True)
    return {**draw_matrices(draw), "column_major": column_major}


@exercise(points=10, returns=("h", "c"), tensors=True, cases=CASE_COUNT)
def lstm_gates(draw: Draw, reference: Any) -> dict[str, Any]:
    N, H = draw.integer(1, 4), draw.integer(1, 5)
    return {"z": draw.array(N, 4 * H, scale=0.5), "c_prev": draw.array(N, H, scale=0.5)}


@exercise(points=20, returns=("out",), tensors=True, cases=CASE_COUNT)
def implicit_conv2d(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer(draw)


@exercise(of="tiled_matmul", points=5, returns=("product",), tensors=True, cases=5, tiers=TIERS)
def matmul_speed(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_matrices(draw)


@exercise(of="implicit_conv2d", points=15, returns=("out",), tensors=True, cases=5, tiers=TIERS)
def conv2d_speed(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer(draw)


def get_window_geometry(x: Any, kernel: Any, stride: Any, padding: Any = (0, 0)) -> WindowGeometry:
    return WindowGeometry(x.shape, kernel, stride, padding)


bias_relu.condition("there is more than one sample", lambda x, b: len(x) > 1)
bias_relu.condition("there is more than one channel", lambda x, b: len(b) > 1)
bias_relu.condition("x has more than 1000 elements", lambda x, b: x.size > 1000)
add_conditions(max_pool, WINDOW_CONDITIONS, get_window_geometry)
add_conditions(patch_matrix, WINDOW_CONDITIONS | PADDING_CONDITIONS, get_window_geometry)
tiled_matmul.condition("a is a transposed view", lambda column_major, **_: column_major[0])
tiled_matmul.condition("b is a transposed view", lambda column_major, **_: column_major[1])
tiled_matmul.condition("K is more than 16", lambda b, **_: len(b) > 16)
tiled_matmul.condition("K is more than 32", lambda b, **_: len(b) > 32)
tiled_matmul.condition("K is more than 128", lambda b, **_: len(b) > 128)
lstm_gates.condition("there is more than one sample", lambda z, c_prev: len(z) > 1)
lstm_gates.condition("H is more than 1", lambda z, c_prev: c_prev.shape[1] > 1)
add_layer_conditions(implicit_conv2d)

# A small case fits in one block, so these have more than one block along each axis.
make_array = make_distinct_array
bias_relu.example(x=make_array(2, 3, 23, 31), b=make_array(3))
max_pool.example(x=make_array(2, 3, 29, 31), kernel=(3, 2), stride=(2, 2))
patch_matrix.example(x=make_array(2, 2, 12, 12), kernel=(2, 2), stride=(1, 1), padding=(1, 0))
patch_matrix.example(x=make_array(1, 30, 3, 4), kernel=(3, 3), stride=(1, 1), padding=(0, 0))
for M, K, N in ((259, 3, 2), (2, 3, 259), (3, 131, 2), (70, 3, 67)):
    tiled_matmul.example(a=make_array(M, K), b=make_array(K, N), column_major=(False, False))
lstm_gates.example(z=make_array(2, 4 * 1030), c_prev=make_array(2, 1030))
# tanh overflows here if it is written as a quotient of exponentials.
lstm_gates.example(
    z=np.array([[100.0, -100, 100, 100, 100, -100, 100, 1]]), c_prev=np.array([[90.0, -90]])
)
for geometry, F in (
    *((geometry, 4) for geometry in EDGE_CASE_GEOMETRIES),
    (WindowGeometry((2, 2, 12, 12), (2, 2), (1, 1), (1, 0)), 2),
    (WindowGeometry((1, 15, 3, 4), (3, 3), (1, 1)), 2),
    (WindowGeometry((1, 1, 2, 3), (2, 2), (1, 1)), 131),
):
    x, w = make_array(*geometry.shape), make_array(F, geometry.shape[1], *geometry.kernel)
    implicit_conv2d.example(
        x=x, w=w, b=make_array(F), stride=geometry.stride, padding=geometry.padding
    )
for shape, kernel, stride, padding in EDGE_CASE_GEOMETRIES:
    patch_matrix.example(x=make_array(*shape), kernel=kernel, stride=stride, padding=padding)

for M, K, N in ((4096, 4096, 4096), (32768, 1152, 256)):
    a, b = Noise((M, K)), Noise((K, N), K**-0.5)
    matmul_speed.workload(f"{M} x {K} times {K} x {N}", flops=2 * M * K * N, gpu=True, a=a, b=b)
for label, flops, layer, (_, F, _, _) in list_timed_layers(gpu=True):
    conv2d_speed.workload(label, flops=flops, gpu=True, b=Noise((F,)), **layer)
