"""The cases on which rnn.py is checked."""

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
from grader.declarations import Exercise

limits = Limits(packages=("numpy",))

MIN_LOGIT_MARGIN = 0.02  # between the two largest logits; far above rounding error


def draw_cell_weights(draw: Draw, D: int, H: int, scale: float = 0.25) -> dict[str, Any]:
    """Small weights keep tanh unsaturated, so that pre-activation errors reach the output."""
    return {
        "W_xh": draw.array(H, D, scale=scale),
        "W_hh": draw.array(H, H, scale=scale),
        "b_h": draw.array(H, scale=0.25),
    }


def draw_sequence(draw: Draw) -> dict[str, Any]:
    T, (N, D, H), V = draw_step_count(draw), draw_sizes(draw), draw.integer(1, 3)
    return {
        "x": draw.array(T, N, D, scale=0.5),
        "h0": draw.array(N, H, scale=0.25),
        **draw_cell_weights(draw, D, H),
        "W_hy": draw.array(V, H),
        "b_y": draw.array(V),
    }


def add_sequence_conditions(target: Exercise) -> None:
    add_time_conditions(target)
    add_size_conditions(target, "x", "h0")
    target.condition("there is more than one output", lambda W_hy, **_: len(W_hy) > 1)
    target.condition(
        "the output size V differs from the hidden size H",
        lambda W_hy, **_: len(W_hy) != W_hy.shape[1],
    )


@exercise(points=10, returns=("h_t",))
def rnn_step(draw: Draw, reference: Any) -> dict[str, Any]:
    N, D, H = draw_sizes(draw)
    x_t, h_prev = draw.array(N, D, scale=0.5), draw.array(N, H, scale=0.25)
    return {"x_t": x_t, "h_prev": h_prev, **draw_cell_weights(draw, D, H)}


rnn_step.example(
    x_t=np.array([[1.0]]),
    h_prev=np.array([[0.0]]),
    W_xh=np.array([[0.5]]),
    W_hh=np.array([[-1.0]]),
    b_h=np.array([0.0]),
)
add_size_conditions(rnn_step, "x_t", "h_prev")


@exercise(points=20, returns=("y", "h"))
def rnn_forward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_sequence(draw)


add_sequence_conditions(rnn_forward)


@rnn_forward.law
def check_each_step(m: Any, x: np.ndarray, h0: np.ndarray, **weights: np.ndarray) -> bool:
    """Each hidden state in h equals your rnn_step applied to the previous hidden state."""
    _, h = m.rnn_forward(x, h0, **weights)
    layer = weights["W_xh"], weights["W_hh"], weights["b_h"]
    return len(h) == len(x) and all(
        is_close(h_t, m.rnn_step(x_t, h_prev, *layer)) for x_t, h_prev, h_t in zip(x, [h0, *h], h)
    )


@exercise(
    points=35, returns=("dx", "dh0", "dW_xh", "dW_hh", "db_h", "dW_hy", "db_y"), analytic=True
)
def bptt(draw: Draw, reference: Any) -> dict[str, Any]:
    arguments = draw_sequence(draw)
    y, h = reference.rnn_forward(**arguments)
    weights = {name: arguments[name] for name in ("W_xh", "W_hh", "W_hy")}
    return {
        "dy": draw.array(*y.shape),
        "x": arguments["x"],
        "h0": arguments["h0"],
        "h": h,
        **weights,
    }


# Its gradients are large and decay slowly, which exposes clipping and truncation.
bptt.example(
    dy=2000 * make_long_sequence(),
    x=make_long_sequence(),
    h0=np.array([[0.5]]),
    h=np.tanh(make_long_sequence() / 4).round(2),
    W_xh=np.array([[0.5]]),
    W_hh=np.array([[1.0]]),
    W_hy=np.array([[-1.0]]),
)
add_sequence_conditions(bptt)


@bptt.law
def check_gradient_of_forward(
    m: Any, dy: np.ndarray, x: np.ndarray, h0: np.ndarray, **arguments: np.ndarray
) -> bool:
    """The gradients match finite differences of your rnn_forward."""
    W_xh, W_hh, W_hy = arguments["W_xh"], arguments["W_hh"], arguments["W_hy"]
    # A case has no biases, so choose some, and take h from the student's own forward pass.
    inputs = x, h0, W_xh, W_hh, np.full(len(W_hh), 0.25), W_hy, np.full(len(W_hy), 0.25)
    _, h = m.rnn_forward(*inputs)
    return gradients_match(
        lambda *perturbed: float(np.vdot(m.rnn_forward(*perturbed)[0], dy)),
        inputs,
        m.bptt(dy, x, h0, h, W_xh, W_hh, W_hy),
    )


@exercise(points=15, returns=("clipped",))
def clip_gradients(draw: Draw, reference: Any) -> dict[str, Any]:
    scale = draw.choice(1.0, 1.0, 0.25)
    shapes = [
        [draw.integer(1, 3) for _ in range(draw.integer(1, 2))] for _ in range(draw.integer(1, 3))
    ]
    grads = [draw.array(*shape, scale=scale) for shape in shapes]
    # Limits on both sides of the norm and near it. None is so small that the customary 1e-6 in
    # a denominator would show.
    limit = reference.joint_norm(grads) * draw.choice(0.5, 0.25, 0.8, 1.25, 2.0)
    return {"grads": grads, "max_norm": max(0.5, round(2 * limit) / 2)}


def exceeds_max_norm(grads: list[np.ndarray], max_norm: float) -> bool:
    return bool(np.linalg.norm(np.concatenate(grads, axis=None)) > max_norm)


clip_gradients.example(grads=[np.array([3.0]), np.array([4.0])], max_norm=2.5)
clip_gradients.example(grads=[np.zeros(2), np.zeros((1, 2))], max_norm=1.0)
clip_gradients.condition("the total norm is above max_norm", exceeds_max_norm)
clip_gradients.condition(
    "the total norm is at most max_norm", lambda **a: not exceeds_max_norm(**a)
)
clip_gradients.condition("there is more than one array", lambda grads, **_: len(grads) > 1)
clip_gradients.condition("max_norm is not 1", lambda max_norm, **_: max_norm != 1)
clip_gradients.condition(
    "the arrays differ in shape", lambda grads, **_: len({grad.shape for grad in grads}) > 1
)
clip_gradients.condition(
    "one of the arrays is a matrix", lambda grads, **_: any(grad.ndim == 2 for grad in grads)
)
clip_gradients.condition(
    "one of the arrays is a vector", lambda grads, **_: any(grad.ndim == 1 for grad in grads)
)


def has_clear_argmax(
    reference: Any, prefix: list[int], ids: list[int], weights: dict[str, Any]
) -> bool:
    """Return whether the logit of each generated id leads by over MIN_LOGIT_MARGIN."""
    V, H = weights["W_hy"].shape
    x = np.eye(V)[prefix + ids][:, None]
    y, _ = reference.rnn_forward(x, np.zeros((1, H)), **weights)
    ranked = np.sort(y[len(prefix) - 1 : -1, 0])
    return bool((ranked[:, -1] - ranked[:, -2] > MIN_LOGIT_MARGIN).all())


@exercise(points=20, returns=("ids",))
def generate(draw: Draw, reference: Any) -> dict[str, Any]:
    V, H = draw.integer(2, 5), draw.choice(1, 2, 3, 3, 4)
    prefix = [draw.integer(0, V - 1) for _ in range(draw.choice(1, 2, 2, 3, 4))]
    length = draw.choice(1, 0, 2, 3, 4, 5, 6)
    # Most random networks soon repeat one id, which hides mistakes, so prefer one that does not.
    attempts = 0
    while True:
        weights = draw_cell_weights(draw, V, H, scale=0.5)
        weights |= {"W_hy": draw.array(V, H), "b_y": draw.array(V, scale=0.5, distinct=True)}
        ids = reference.generate(prefix, length, **weights)
        attempts += 1
        varied = len(set(ids)) >= min(length, 2) or attempts > 4
        if varied and has_clear_argmax(reference, prefix, ids, weights):
            return {"prefix": prefix, "length": length, **weights}


generate.condition("the length is 0", lambda length, **_: length == 0)
generate.condition("more than one id is generated", lambda length, **_: length > 1)
generate.condition("more than two ids are generated", lambda length, **_: length > 2)
generate.condition("the prefix has only one id", lambda prefix, **_: len(prefix) == 1)
generate.condition("the prefix has more than one id", lambda prefix, **_: len(prefix) > 1)
generate.condition("there is more than one hidden unit", lambda b_h, **_: len(b_h) > 1)
generate.condition(
    "the vocabulary size V differs from the hidden size H",
    lambda b_h, b_y, **_: len(b_h) != len(b_y),
)


@generate.law
def check_greedy_decoding(m: Any, prefix: list[int], length: int, **weights: np.ndarray) -> bool:
    """Each new id is the argmax of the y that your rnn_forward returns for the previous ids."""
    V, H = weights["W_hy"].shape
    ids = list(m.generate(prefix, length, **weights))
    y, _ = m.rnn_forward(np.eye(V)[prefix + ids][:, None], np.zeros((1, H)), **weights)
    return len(ids) == length and list(y[len(prefix) - 1 : -1, 0].argmax(axis=1)) == ids
