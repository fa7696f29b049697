"""A long short-term memory: one cell and a whole sequence, forward and backward.

You may import NumPy and the standard library. Arrays are float64, and their sizes are
T time steps, N sequences in the batch, D input features and H hidden units. Any of these may
be 1. The parameters are the same in every function:

    W (4H, H + D)   multiplies [h_prev, x_t]: its first H columns multiply the hidden state
    b (4H,)

The rows of W, and b, are four blocks of H, in the order forget, input, candidate, output.
The equations are written for one sample's column vectors. In a batch, each sample is a row.
"""

import numpy as np


def lstm_cell_forward(
    x_t: np.ndarray, h_prev: np.ndarray, c_prev: np.ndarray, W: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One step. The four blocks of W [h_prev, x_t] + b are a_f, a_i, a_g and a_o:

        f = sigmoid(a_f)    i = sigmoid(a_i)    g = tanh(a_g)    o = sigmoid(a_o)
        c = f * c_prev + i * g
        h = o * tanh(c)

    x_t is (N, D); h_prev and c_prev are (N, H). Returns h, c, each (N, H).
    """
    raise NotImplementedError


def lstm_cell_backward(
    dh: np.ndarray,
    dc: np.ndarray,
    x_t: np.ndarray,
    h_prev: np.ndarray,
    c_prev: np.ndarray,
    W: np.ndarray,
    b: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Back-propagate through one step. There is no cache: recompute what you need.

    dh and dc, each (N, H), are the upstream gradients of the two outputs of `lstm_cell_forward`. dc
    does not include the gradient that c gets through this step's h.

    Returns dx, dh_prev, dc_prev, dW, db: the gradients with respect to x_t, h_prev, c_prev, W
    and b, each shaped like that array. Do not average or clip them.

    Use the chain rule: numerical differentiation scores 0.
    """
    raise NotImplementedError


def lstm_forward(
    x: np.ndarray, h0: np.ndarray, c0: np.ndarray, W: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Run the cell over x (T, N, D), starting from the states h0 and c0, each (N, H).

    Returns h, c, each (T, N, H). h[t] and c[t] are the states after x[t], so h and c do not include
    h0 and c0.
    """
    raise NotImplementedError


def lstm_backward(
    dh: np.ndarray, x: np.ndarray, h0: np.ndarray, c0: np.ndarray, W: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Back-propagate through all the steps of `lstm_forward`. Recompute what you need.

    dh (T, N, H) is the upstream gradient of each h[t]. It does not include the gradient from later
    time steps. The loss does not use c directly.

    Returns dx, dh0, dc0, dW, db: the gradients of that loss, each with the shape of its array
    (dx like x, and so on). Do not average or clip them.

    Use the chain rule: numerical differentiation scores 0.
    """
    raise NotImplementedError
