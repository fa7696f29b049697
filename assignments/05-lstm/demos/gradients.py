"""How far back does a gradient reach in your RNN, and in your LSTM? `python demos/gradients.py`."""

from functools import partial
from typing import Any

import numpy as np
from picture import Picture
from rich.console import Console
from rich.progress import track
from workbench import WORK_DIRECTORY, load_checked_functions

STEPS, BATCH_SIZE, FEATURES, UNITS = 50, 2, 4, 32


def backpropagate_rnn(rnn: Any, gain: float, x: Any, dh: Any, rng: np.random.Generator) -> Any:
    W_xh = rng.normal(0, FEATURES**-0.5, (UNITS, FEATURES))
    W_hh = rng.normal(0, gain * UNITS**-0.5, (UNITS, UNITS))
    h0, zeros, W_hy = np.zeros((BATCH_SIZE, UNITS)), np.zeros(UNITS), np.eye(UNITS)  # so y is h
    _, h = rnn.rnn_forward(x, h0, W_xh, W_hh, zeros, W_hy, zeros)
    return rnn.bptt(dh, x, h0, np.asarray(h), W_xh, W_hh, W_hy)[0]


def backpropagate_lstm(
    lstm: Any, forget_bias: float, x: Any, dh: Any, rng: np.random.Generator
) -> Any:
    W = rng.normal(0, (UNITS + FEATURES) ** -0.5, (4 * UNITS, UNITS + FEATURES))
    b, zeros = np.repeat([forget_bias, 0, 0, 0], UNITS), np.zeros((2, BATCH_SIZE, UNITS))
    return lstm.lstm_backward(dh, x, *zeros, W, b)[0]


def main() -> None:
    rnn, lstm = load_checked_functions(
        rnn="rnn_step rnn_forward bptt",
        lstm="lstm_cell_forward lstm_cell_backward lstm_forward lstm_backward",
    )
    networks = {
        "RNN, ordinary recurrent weights": partial(backpropagate_rnn, rnn, 1.0),
        "RNN, recurrent weights 4 times as large": partial(backpropagate_rnn, rnn, 4.0),
        "LSTM, forget gates near 1 (bias 3)": partial(backpropagate_lstm, lstm, 3.0),
        "LSTM, forget gates near 0.5 (bias 0)": partial(backpropagate_lstm, lstm, 0.0),
    }
    rng = np.random.default_rng(0)
    x, dh = (
        rng.normal(size=(STEPS + 1, BATCH_SIZE, FEATURES)),
        np.zeros((STEPS + 1, BATCH_SIZE, UNITS)),
    )
    dh[-1] = rng.normal(size=(BATCH_SIZE, UNITS))  # the loss reads only the last state
    curves = {}
    for name in track(networks, "Back-propagating", console=Console(stderr=True)):
        norms = np.linalg.norm(networks[name](x, dh, rng), axis=(1, 2))[::-1]
        curves[f"{name}: {norms[-1] / norms[0]:.2g} times as large after {STEPS} steps"] = (
            norms / norms[0]
        )
    print(*curves, sep="\n")

    picture = Picture("How far back does the gradient reach?")
    picture.add_line(
        "The size of the gradient that the last step's loss sends to each earlier input,"
    )
    picture.add_line("as a multiple of the last input's. The networks are untrained.")
    picture.add_chart(curves, "steps back in time", height=320)
    picture.save(WORK_DIRECTORY / "gradients.svg")


if __name__ == "__main__":
    main()
