"""Failures whose cause is in how the code is written, and not in its mathematics."""

import pytest

LSTM = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def update(state, f, added):
    return f * state + added
def lstm_cell_forward(x_t, h_prev, c_prev, W, b):
    f, i, g, o = np.split(np.hstack([h_prev, x_t]) @ W.T + b, 4, axis=1)
    c = update(c_prev, sigmoid(f), sigmoid(i) * np.tanh(g))
    return np.tanh(c) * sigmoid(o), c
def lstm_forward(x, h0, c0, W, b):
    states = [(h0, c0)]
    for x_t in x:
        states.append(lstm_cell_forward(x_t, *states[-1], W, b))
    return tuple(map(np.stack, zip(*states[1:])))
"""
IN_PLACE = LSTM.replace(
    "return f * state + added", "state *= f\n    state += added\n    return state"
)
POOLING = """import numpy as np
def avg_pool2d_forward(x, size, stride):
    windows = np.lib.stride_tricks.sliding_window_view(x, size, (2, 3))
    mean = windows[:, :, :: stride[0], :: stride[1]].mean((4, 5))
    return mean
"""


@pytest.fixture
def grade_exercise(grade_source, index_by_name):
    return lambda assignment, text, name, **options: index_by_name(
        grade_source(assignment, text, **options)
    )[name]


@pytest.mark.parametrize("secret", [None, "s"])
def test_a_changed_argument_is_named_in_place_of_a_misconception(
    secret, grade_source, index_by_name
):
    exercises = index_by_name(grade_source("lstm", IN_PLACE, secret=secret))
    assert exercises["lstm_cell_forward"].status == "passed"
    assert exercises["lstm_forward"].mistakes == ("argument-changed-in-place",)
    assert exercises["lstm_forward"].message.startswith(
        "update changes its argument `state` in place"
    )


def test_a_harmless_change_in_place_is_legal(grade_exercise):
    text = IN_PLACE.replace("*states[-1]", "*map(np.copy, states[-1])")
    assert grade_exercise("lstm", text, "lstm_forward").status == "passed"
    reversed_steps = grade_exercise("lstm", text.replace("in x:", "in x[::-1]:"), "lstm_forward")
    assert reversed_steps.status == "failed" and "in place" not in reversed_steps.message


def test_a_leftover_raise_is_told_from_a_stub(grade_exercise):
    text = POOLING.replace("    return", "    raise NotImplementedError\n    return")
    exercise = grade_exercise("conv", text, "avg_pool2d_forward")
    assert (exercise.status, exercise.mistake) == ("error", "leftover-raise")
    assert "conv.py, line 5: raise NotImplementedError" in exercise.message
    stub = "def avg_pool2d_forward(x, size, stride):\n    raise NotImplementedError"
    assert grade_exercise("conv", stub, "avg_pool2d_forward").status == "todo"


@pytest.mark.parametrize(
    "parameters", ["self, x, size, stride", "x, stride, size", "x, *, size, stride"]
)
def test_a_signature_that_differs_from_the_stub_is_explained(parameters, grade_exercise):
    exercise = grade_exercise(
        "conv", POOLING.replace("x, size, stride", parameters, 1), "avg_pool2d_forward"
    )
    assert "the stub's are (x, size, stride" in exercise.message.split("\n")[0]
    assert "wrong-signature" in exercise.mistakes


def test_renamed_parameters_are_not_blamed(grade_exercise):
    text = POOLING.replace("size", "k").replace("return mean", "return -mean")
    assert "wrong-signature" not in grade_exercise("conv", text, "avg_pool2d_forward").mistakes


@pytest.mark.parametrize("dtype", ["float", "np.float32"])
def test_reading_an_empty_array_always_fails_and_is_explained(dtype, grade_exercise):
    allocation = f"out = np.empty(mean.shape, {dtype})"
    text = POOLING.replace("return mean", f"{allocation}\n    out += mean\n    return out")
    exercise = grade_exercise("conv", text, "avg_pool2d_forward")
    assert (
        exercise.mistakes == ("uninitialized-array",)
        and f"line 5: {allocation}" in exercise.message
    )
    filled = text.replace("out += mean", "out[:] = mean")
    assert grade_exercise("conv", filled, "avg_pool2d_forward").status == "passed"


@pytest.mark.parametrize(
    ("setup", "store", "load"),
    [
        ("", "global saved; saved = x", "saved"),
        ("saved = {}", "saved['x'] = x", "saved['x']"),
        ("saved = None", "global saved; saved = x", "saved"),
    ],
)
def test_a_global_cache_between_forward_and_backward_is_explained(
    setup, store, load, grade_exercise
):
    text = POOLING.replace("    return", f"    {store}\n    return")
    text += f"{setup}\ndef avg_pool2d_backward(dout, x, size, stride):\n    return {load} * 0\n"
    exercise = grade_exercise("conv", text, "avg_pool2d_backward")
    assert exercise.message.startswith(
        "It depends on the global `saved`, which avg_pool2d_forward sets."
    )
