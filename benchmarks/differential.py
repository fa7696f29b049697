"""Differential testing of two source files, independent of the grader.

Its inputs follow the stubs' docstrings, and range wider than a key's. It shares no strategy and no
comparison with the grader, so it does not share their blind spots.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

Calls = dict[str, tuple[Any, ...]]
Rng = np.random.Generator
CASE_COUNT = 2000
TOLERANCE = 1e-5


def draw_integers(rng: Rng, low: int, high: int, count: int) -> tuple[int, ...]:
    return tuple(rng.integers(low, high + 1, count).tolist())


def draw_window(rng: Rng, size: tuple[int, ...], max_padding: int) -> tuple[tuple[int, ...], ...]:
    """Return a kernel that fits `size`, a stride, a padding, and the output size."""
    stride, padding = draw_integers(rng, 1, 5, 2), draw_integers(rng, 0, max_padding, 2)
    padded_size = np.add(size, np.multiply(padding, 2))
    kernel = rng.integers(1, np.minimum(padded_size, 7) + 1)
    return (
        tuple(kernel.tolist()),
        stride,
        padding,
        tuple(((padded_size - kernel) // stride + 1).tolist()),
    )


def draw_shape_calls(rng: Rng) -> Calls:
    size, kernel = draw_integers(rng, 1, 60, 1) + draw_integers(rng, 1, 12, 1)
    options = (
        draw_integers(rng, 1, 6, 1) + draw_integers(rng, 0, 6, 1) + draw_integers(rng, 1, 5, 1)
    )
    shape, (filters, variant) = draw_integers(rng, 1, 40, 4), draw_integers(rng, 1, 12, 2)
    layers: list[tuple[Any, ...]] = []
    grid = shape[2:]
    for convolves in rng.random(rng.integers(5)) < 0.6:
        *window, grid = draw_window(rng, grid, 3 if convolves else 0)
        width = draw_integers(rng, 1, 64, 1)
        layers.append(("conv", *width, *window) if convolves else ("pool", *window[:2]))
    layers += [("dense", n) for n in draw_integers(rng, 1, 99, int(rng.integers(not layers, 4)))]
    return {
        "conv_output_size": (size, kernel, *options[: variant % 4]),
        "same_padding": (size, kernel, *options[: variant % 2]),
        "conv2d_output_shape": (shape, filters, *draw_window(rng, shape[2:], 4)[:3]),
        "conv2d_param_count": (size, filters, shape[2:], *[(), (True,), (False,)][variant % 3]),
        "receptive_field": ([draw_integers(rng, 1, 7, 2) for _ in range(variant)],),
        "network_summary": (shape, layers),
    }


def draw_image_calls(rng: Rng) -> Calls:
    (N, C, F), size = rng.geometric(0.6, 3).tolist(), draw_integers(rng, 1, 10, 2)
    kernel, stride, padding, grid = draw_window(rng, size, 4)
    window, step, _, pooled = draw_window(rng, size, 0)
    x = rng.normal(rng.choice([0, 0, -5, 5]), size=(N, C, *size)) * 10.0 ** rng.integers(-3, 7)
    w, layer = rng.normal(size=(F, C, *kernel)), (stride, padding)
    forward = (x, w, rng.normal(size=F), *layer)
    backward = (rng.normal(size=(N, F, *grid)), x, w, *layer)
    unpool = (rng.normal(size=(N, C, *pooled)), x, window, step)
    cols = rng.normal(size=(N, w[0].size, grid[0] * grid[1]))
    return {
        **dict.fromkeys(("conv2d_forward", "conv2d_forward_im2col"), forward),
        **dict.fromkeys(("conv2d_backward", "conv2d_backward_im2col"), backward),
        **dict.fromkeys(("max_pool2d_forward", "avg_pool2d_forward"), unpool[1:]),
        **dict.fromkeys(("max_pool2d_backward", "avg_pool2d_backward"), unpool),
        "im2col": (x, kernel, *layer),
        "col2im": (cols, x.shape, kernel, *layer),
    }


def draw_sequence_calls(rng: Rng) -> Calls:
    def draw_array(*shape: int) -> np.ndarray:
        return rng.normal(0, scale, shape)

    (T, N, D, H, V), scale = draw_integers(rng, 1, 9, 5), rng.choice([0.1, 0.5, 1.0])
    x, h0, c0, W, b = (
        draw_array(T, N, D),
        draw_array(N, H),
        draw_array(N, H),
        draw_array(4 * H, H + D),
        draw_array(4 * H),
    )
    W_xh, W_hh, b_h, W_hy, b_y = (
        draw_array(H, D),
        draw_array(H, H),
        draw_array(H),
        draw_array(V, H),
        draw_array(V),
    )
    h = [h0]
    for x_t in x:
        h.append(np.tanh(x_t @ W_xh.T + h[-1] @ W_hh.T + b_h))
    grads = [
        g * rng.choice([0, 0.01, 1, 100]) for g in (W_xh, b_h, W_hy, b_y)[: rng.integers(1, 5)]
    ]
    text = (list(draw_integers(rng, 0, V - 1, T)), int(rng.integers(13)))
    return {
        "rnn_step": (x[0], h0, W_xh, W_hh, b_h),
        "rnn_forward": (x, h0, W_xh, W_hh, b_h, W_hy, b_y),
        "bptt": (draw_array(T, N, V), x, h0, np.array(h[1:]), W_xh, W_hh, W_hy),
        "clip_gradients": (grads, 10 ** rng.uniform(-2, 2)),
        "generate": (*text, draw_array(H, V), W_hh, b_h, W_hy, b_y),
        "lstm_cell_forward": (x[0], h0, c0, W, b),
        "lstm_cell_backward": (draw_array(N, H), draw_array(N, H), x[0], h0, c0, W, b),
        "lstm_forward": (x, h0, c0, W, b),
        "lstm_backward": (draw_array(T, N, H), x, h0, c0, W, b),
    }


CALL_GENERATORS = dict(
    shapes=draw_shape_calls,
    conv=draw_image_calls,
    im2col=draw_image_calls,
    rnn=draw_sequence_calls,
    lstm=draw_sequence_calls,
)


@cache
def generate_cases(draw_calls: Callable[[Rng], Calls]) -> list[Calls]:
    rng = np.random.default_rng(0)
    return [draw_calls(rng) for _ in range(CASE_COUNT)]


@contextmanager
def suppress_output() -> Iterator[None]:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def load_module(text: str) -> ModuleType:
    """Execute `text` without a sandbox, so use it only on this repository's own files."""
    module = ModuleType("submission")
    with suppress_output():
        exec(text, vars(module))
    return module


def compute_outputs(assignment: str, text: str, name: str) -> list[Any]:
    function, outputs = getattr(load_module(text), name), []
    with suppress_output():
        for calls in generate_cases(CALL_GENERATORS[assignment]):
            try:
                outputs.append(function(*pickle.loads(pickle.dumps(calls[name]))))
            except Exception as error:
                outputs.append(ValueError if isinstance(error, ValueError) else Exception)
    return outputs


@cache
def compute_expected_outputs(assignment: str, text: str, name: str) -> list[Any]:
    outputs = compute_outputs(assignment, text, name)
    raised = {output for output in outputs if isinstance(output, type)}
    # Invalid cases would make any two files appear equivalent.
    assert raised == ({ValueError} if name == "conv_output_size" else set()), (name, raised)
    return outputs


def is_close(actual: Any, expected: Any) -> bool:
    if isinstance(expected, list | tuple):
        same_length = isinstance(actual, list | tuple | np.ndarray) and len(actual) == len(expected)
        return same_length and all(map(is_close, actual, expected))
    if isinstance(expected, np.ndarray):
        absolute_tolerance = TOLERANCE * np.abs(expected).max()
        return np.shape(actual) == expected.shape and bool(
            np.abs(actual - expected).max() <= absolute_tolerance
        )
    return bool(actual == expected) and isinstance(actual, float) == isinstance(expected, float)


def count_differences(assignment: str, changed: str, original: str, function: str) -> int:
    """Return the number of cases on which `function` differs between the two sources."""
    actual = compute_outputs(assignment, changed, function)
    return CASE_COUNT - sum(
        map(is_close, actual, compute_expected_outputs(assignment, original, function))
    )
