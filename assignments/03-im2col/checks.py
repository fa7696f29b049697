"""The cases on which im2col.py is graded."""

from typing import Any

import numpy as np
from calculus import gradients_match
from sweeps import (
    EDGE_CASE_GEOMETRIES,
    PADDING_CONDITIONS,
    WINDOW_CONDITIONS,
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


@exercise(points=25, returns=("cols",))
def im2col(draw: Draw, reference: Any) -> dict[str, Any]:
    shape, kernel, stride, padding = draw_geometry(draw)
    return {"x": draw.array(*shape), "kernel": kernel, "stride": stride, "padding": padding}


@exercise(points=25, returns=("image",))
def col2im(draw: Draw, reference: Any) -> dict[str, Any]:
    shape, kernel, stride, padding = draw_geometry(draw)
    settings = {"kernel": kernel, "stride": stride, "padding": padding}
    cols = draw.array(*reference.im2col(np.zeros(shape), **settings).shape)
    return {"cols": cols, "input_shape": shape, **settings}


@exercise(points=20, returns=("out",), must_call=("im2col",))
def conv2d_forward_im2col(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer(draw)


@exercise(points=30, returns=("dx", "dw", "db"), must_call=("col2im",), analytic=True)
def conv2d_backward_im2col(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer_gradient(draw, reference.conv2d_forward_im2col)


def get_image_geometry(x: Any, **settings: Any) -> WindowGeometry:
    return WindowGeometry(x.shape, **settings)


def get_column_geometry(cols: Any, input_shape: Any, **settings: Any) -> WindowGeometry:
    return WindowGeometry(input_shape, **settings)


for conversion, get_geometry in ((im2col, get_image_geometry), (col2im, get_column_geometry)):
    add_conditions(conversion, WINDOW_CONDITIONS | PADDING_CONDITIONS, get_geometry)
    add_groups(conversion, get_geometry)
for convolution in (conv2d_forward_im2col, conv2d_backward_im2col):
    add_layer_conditions(convolution)
    add_groups(convolution, get_layer_geometry)

add_edge_case_examples(conv2d_forward_im2col, conv2d_backward_im2col)
for geometry in EDGE_CASE_GEOMETRIES:
    shape, kernel, stride, padding = geometry
    im2col.example(x=make_distinct_array(*shape), kernel=kernel, stride=stride, padding=padding)
    cols = make_distinct_array(
        shape[0],
        shape[1] * kernel[0] * kernel[1],
        geometry.output_shape[0] * geometry.output_shape[1],
    )
    col2im.example(cols=cols, input_shape=shape, kernel=kernel, stride=stride, padding=padding)

# The README's example.
im2col.example(
    x=np.array([[[[1.0, 2, 3], [4, 5, 6]]]]), kernel=(2, 2), stride=(1, 1), padding=(0, 0)
)


@col2im.law
def check_adjoint(
    m: Any, cols: Any, input_shape: Any, kernel: Any, stride: Any, padding: Any
) -> bool:
    """Your col2im is the adjoint of your im2col: sum(im2col(x) * cols) equals sum(x *
    col2im(cols))."""
    # The sum is linear in x, so being its gradient and being the adjoint are the same thing.
    return gradients_match(
        lambda x: float(np.vdot(cols, m.im2col(x, kernel, stride, padding))),
        [np.zeros(input_shape)],
        [m.col2im(cols, input_shape, kernel, stride, padding)],
    )


@conv2d_backward_im2col.law
def check_gradient_of_convolution(
    m: Any, dout: Any, x: Any, w: Any, stride: Any, padding: Any
) -> bool:
    """The gradients match finite differences of your conv2d_forward_im2col."""
    return gradients_match(
        lambda x, w, b: float(np.vdot(dout, m.conv2d_forward_im2col(x, w, b, stride, padding))),
        (x, w, np.zeros(len(w))),
        m.conv2d_backward_im2col(dout, x, w, stride, padding),
    )
