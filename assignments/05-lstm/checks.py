"""The cases on which lstm.py is checked."""

from typing import Any

import numpy as np
from calculus import gradients_match
from sequences import (
    add_size_conditions,
    add_time_conditions,
    draw_sizes,
    draw_step_count,
    is_close,
    make_long_sequence,
)

from grader import Draw, Limits, exercise

limits = Limits(packages=("numpy",))
CASE_COUNT = 60  # nothing in an LSTM branches on a size, so a fault shows on many cases
GATES = (0, ("forget gate", "input gate", "candidate", "output gate"))
GATE_BLOCKS = {"dW": GATES, "db": GATES}


def draw_layer(draw: Draw, *time: int) -> tuple[np.ndarray, ...]:
    """Draw x, h, c, W and b, small enough to keep the gates out of saturation."""
    N, D, H = draw_sizes(draw)
    return (
        draw.array(*time, N, D, scale=0.5),
        draw.array(N, H, scale=0.25),
        draw.array(N, H, scale=0.5),
        draw.array(4 * H, H + D, scale=0.25),
        draw.array(4 * H, scale=0.25),
    )


def draw_step(draw: Draw) -> dict[str, Any]:
    return dict(zip(("x_t", "h_prev", "c_prev", "W", "b"), draw_layer(draw)))


def draw_sequence(draw: Draw) -> dict[str, Any]:
    return dict(zip(("x", "h0", "c0", "W", "b"), draw_layer(draw, draw_step_count(draw))))


@exercise(points=20, returns=("h", "c"), cases=CASE_COUNT)
def lstm_cell_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_step(draw)


lstm_cell_forward.example(
    x_t=np.array([[1.0]]),
    h_prev=np.array([[0.0]]),
    c_prev=np.array([[1.0]]),
    W=np.array([[0.0, 2.0], [0.0, 0.0], [0.0, -1.0], [0.0, 1.0]]),
    b=np.zeros(4),
)
# Large enough to expose clipping of the cell state or of a pre-activation.
LARGE = {"W": np.full((4, 2), 0.5), "b": np.array([7.0, -7.0, 1.0, 1.0])}
LARGE_STEP = {"x_t": np.array([[1.0]]), "h_prev": np.array([[-1.0]]), **LARGE}
lstm_cell_forward.example(c_prev=np.array([[60.0]]), **LARGE_STEP)
add_size_conditions(lstm_cell_forward, "x_t", "h_prev")


@exercise(
    points=35,
    returns=("dx", "dh_prev", "dc_prev", "dW", "db"),
    analytic=True,
    cases=CASE_COUNT,
    blocks=GATE_BLOCKS,
)
def lstm_cell_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    arguments = draw_step(draw)
    dh, dc = draw.array(2, *arguments["h_prev"].shape)
    # With one of the two at zero, a failure shows which path is wrong.
    zeroed = draw.choice(None, None, None, None, None, None, dh, dc)
    if zeroed is not None:
        zeroed[:] = 0
    return {"dh": dh, "dc": dc, **arguments}


lstm_cell_backward.example(
    dh=np.array([[2000.0]]), dc=np.array([[1000.0]]), c_prev=np.array([[1.0]]), **LARGE_STEP
)
add_size_conditions(lstm_cell_backward, "x_t", "h_prev")
lstm_cell_backward.condition("dh is not zero", lambda dh, **_: dh.any())
lstm_cell_backward.condition("dc is not zero", lambda dc, **_: dc.any())


@lstm_cell_backward.law
def check_gradient_of_cell(m: Any, dh: np.ndarray, dc: np.ndarray, **arguments: np.ndarray) -> bool:
    """The gradients match finite differences of your lstm_cell_forward."""
    inputs = [arguments[name] for name in ("x_t", "h_prev", "c_prev", "W", "b")]
    return gradients_match(
        lambda *perturbed: float(np.vdot(m.lstm_cell_forward(*perturbed), (dh, dc))),
        inputs,
        m.lstm_cell_backward(dh, dc, *inputs),
    )


@exercise(points=15, returns=("h", "c"), cases=CASE_COUNT)
def lstm_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_sequence(draw)


# Open gates: the cell state grows, and the gradient persists, which exposes truncation.
LONG = {
    "x": make_long_sequence(),
    "h0": np.array([[0.5]]),
    "c0": np.array([[-1.0]]),
    "W": np.full((4, 2), 0.25),
    "b": np.array([3.0, 1.0, 1.0, 1.0]),
}
lstm_forward.example(**LONG)
add_time_conditions(lstm_forward)
add_size_conditions(lstm_forward, "x", "h0")


@lstm_forward.law
def check_each_step(m: Any, x: Any, h0: Any, c0: Any, W: Any, b: Any) -> bool:
    """Each step's h and c equal your lstm_cell_forward applied to the previous step's h and c."""
    states = list(zip(*m.lstm_forward(x, h0, c0, W, b)))
    return len(states) == len(x) and all(
        is_close(after, m.lstm_cell_forward(x_t, *before, W, b))
        for x_t, before, after in zip(x, [(h0, c0), *states], states)
    )


@exercise(
    points=30,
    returns=("dx", "dh0", "dc0", "dW", "db"),
    analytic=True,
    cases=CASE_COUNT,
    blocks=GATE_BLOCKS,
)
def lstm_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    arguments = draw_sequence(draw)
    return {"dh": draw.array(len(arguments["x"]), *arguments["h0"].shape), **arguments}


lstm_backward.example(dh=2000 * make_long_sequence(), **LONG)
add_time_conditions(lstm_backward)
add_size_conditions(lstm_backward, "x", "h0")


@lstm_backward.law
def check_gradient_of_sequence(m: Any, dh: np.ndarray, **arguments: np.ndarray) -> bool:
    """The gradients match finite differences of your lstm_forward."""
    inputs = [arguments[name] for name in ("x", "h0", "c0", "W", "b")]
    return gradients_match(
        lambda *perturbed: float(np.vdot(m.lstm_forward(*perturbed)[0], dh)),
        inputs,
        m.lstm_backward(dh, *inputs),
    )
