"""The cases on which conv.py is graded."""

from typing import Any

import numpy as np
from calculus import gradients_match
from sweeps import (
    EDGE_CASE_GEOMETRIES,
    WINDOW_CONDITIONS,
    Conditions,
    WindowGeometry,
    add_conditions,
    add_edge_case_examples,
    add_groups,
    add_layer_conditions,
    draw_geometry,
    draw_layer,
    draw_layer_gradient,
    get_layer_geometry,
    make_distinct_array,
)

from grader import Draw, Limits, exercise

limits = Limits(packages=("numpy",))


@exercise(points=25, returns=("out",))
def conv2d_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer(draw)


@exercise(points=30, returns=("dx", "dw", "db"), analytic=True)
def conv2d_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer_gradient(draw, reference.conv2d_forward)


@exercise(points=10, returns=("out",))
def max_pool2d_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_max_pooling(draw)


@exercise(points=15, returns=("dx",), analytic=True)
def max_pool2d_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    layer = draw_max_pooling(draw)
    return {"dout": draw.array(*reference.max_pool2d_forward(**layer).shape), **layer}


@exercise(points=10, returns=("out",))
def avg_pool2d_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_average_pooling(draw)


@exercise(points=10, returns=("dx",), analytic=True)
def avg_pool2d_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    layer = draw_average_pooling(draw)
    return {"dout": draw.array(*reference.avg_pool2d_forward(**layer).shape), **layer}


def draw_average_pooling(draw: Draw) -> dict[str, Any]:
    shape, size, stride, _ = draw_geometry(draw, padded=False)
    return {"x": draw.array(*shape), "size": size, "stride": stride}


def draw_max_pooling(draw: Draw) -> dict[str, Any]:
    shape, size, stride, _ = draw_geometry(draw, padded=False)
    if draw.choice(False, False, False, False, True):
        # Values repeat, yet a window holds each element of the tile once and so has no tie.
        tile = draw.array(*shape[:2], *size, distinct=True)
        x = tile[:, :, np.arange(shape[2])[:, None] % size[0], np.arange(shape[3]) % size[1]]
    else:
        x = draw.array(*shape, distinct=True)
    negative = draw.choice(False, False, False, True)
    return {"x": -np.abs(x) if negative else x, "size": size, "stride": stride}


def get_pooling_geometry(x: Any, size: Any, stride: Any, **_: Any) -> WindowGeometry:
    return WindowGeometry(x.shape, size, stride)


POOLING_CONDITIONS: Conditions = WINDOW_CONDITIONS | {
    "the stride differs from the window's size": lambda s: s.stride != s.kernel,
    "windows leave gaps": lambda s: any(a.kernel < a.stride <= a.max_offset for a in s.axes),
}

for convolution in (conv2d_forward, conv2d_backward):
    add_layer_conditions(convolution)
    add_groups(convolution, get_layer_geometry)
for pooling in (max_pool2d_forward, max_pool2d_backward, avg_pool2d_forward, avg_pool2d_backward):
    add_conditions(pooling, POOLING_CONDITIONS, get_pooling_geometry)
    add_groups(pooling, get_pooling_geometry)
for pooling in (max_pool2d_forward, max_pool2d_backward):
    pooling.condition("the input has negative values", lambda x, **_: x.min() < 0)
    pooling.condition("all the input's values are below -1e6", lambda x, **_: x.max() < -1e6)
max_pool2d_backward.condition(
    "a value occurs twice in the input", lambda x, **_: len(set(x.flat)) < x.size
)

add_edge_case_examples(conv2d_forward, conv2d_backward)
for geometry in EDGE_CASE_GEOMETRIES:
    # Pooling has no padding, so the image is enlarged by that amount.
    x = make_distinct_array(
        *geometry.shape[:2], *(axis.size + 2 * axis.padding for axis in geometry.axes)
    )
    dout = make_distinct_array(*geometry.shape[:2], *geometry.output_shape)
    for pooling in (max_pool2d_forward, avg_pool2d_forward):
        pooling.example(x=x, size=geometry.kernel, stride=geometry.stride)
    for pooling in (max_pool2d_backward, avg_pool2d_backward):
        pooling.example(dout=dout, x=x, size=geometry.kernel, stride=geometry.stride)

# The README's example.
IMAGE = np.array([[[[1.0, 2, 0], [0, 5, 3], [4, 1, 2]]]])
FILTER = np.array([[[[1.0, 2], [0, -1]]]])
DOUT = np.array([[[[1.0, 2], [3, 4]]]])
conv2d_forward.example(x=IMAGE, w=FILTER, b=np.ones(1), stride=(1, 1), padding=(0, 0))
conv2d_backward.example(dout=DOUT, x=IMAGE, w=FILTER, stride=(1, 1), padding=(0, 0))
max_pool2d_backward.example(dout=DOUT, x=IMAGE, size=(2, 2), stride=(1, 1))

# Below any number that is likely to be used in place of minus infinity.
LARGE_NEGATIVES = np.array([[[[9.0, 8, 6], [7, 2, 1], [5, 3, 4]]]]) * -1e12
for size in (2, 2), (2, 3), (3, 2), (3, 3):
    arguments = {"x": LARGE_NEGATIVES, "size": size, "stride": (1, 1)}
    max_pool2d_forward.example(**arguments)
    max_pool2d_backward.example(dout=DOUT[:, :, : 4 - size[0], : 4 - size[1]], **arguments)


@conv2d_backward.law
def check_gradient_of_convolution(
    m: Any, dout: Any, x: Any, w: Any, stride: Any, padding: Any
) -> bool:
    """The gradients match finite differences of your conv2d_forward."""
    return gradients_match(
        lambda x, w, b: float(np.vdot(dout, m.conv2d_forward(x, w, b, stride, padding))),
        (x, w, np.zeros(len(w))),
        m.conv2d_backward(dout, x, w, stride, padding),
    )


@max_pool2d_backward.law
def check_gradient_of_max_pooling(m: Any, dout: Any, x: Any, size: Any, stride: Any) -> bool:
    """The gradient matches finite differences of your max_pool2d_forward."""
    x = x / np.abs(x).max()  # a small perturbation would be lost to rounding
    return gradients_match(
        lambda x: float(np.vdot(dout, m.max_pool2d_forward(x, size, stride))),
        [x],
        [m.max_pool2d_backward(dout, x, size, stride)],
    )


@avg_pool2d_backward.law
def check_gradient_of_average_pooling(m: Any, dout: Any, x: Any, size: Any, stride: Any) -> bool:
    """The gradient matches finite differences of your avg_pool2d_forward."""
    return gradients_match(
        lambda x: float(np.vdot(dout, m.avg_pool2d_forward(x, size, stride))),
        [x],
        [m.avg_pool2d_backward(dout, x, size, stride)],
    )
