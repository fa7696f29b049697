"""Single-unit recurrent cells for quiz questions."""

from typing import Any

import numpy as np

CELL = "An RNN computes $h_t = tanh(W_xh x_t + W_hh h_(t-1) + b_h)$."
WEIGHTS = (-0.9, -0.8, -0.6, -0.5, 0.4, 0.5, 0.7, 0.8)
STATES = (-0.8, -0.6, -0.5, 0.4, 0.5, 0.7)
INPUTS = (-2, -1, 1, 2)


def compute_states(m: Any, x: Any, h0: float, u: float, w: float) -> Any:
    """Return the state after each step of an Elman cell without a bias."""
    state, w_xh, w_hh = np.reshape([h0, u, w], (3, 1, 1))
    return m.unroll(np.reshape(x, (-1, 1, 1)), state, w_xh, w_hh, np.zeros(1)).ravel()
