"""A recurrent network: one step, a sequence, its gradients, and text generation.

You may import NumPy and the standard library. Arrays are float64, and their sizes are
T time steps, N sequences in the batch, D input features, H hidden units and V outputs.
Any of these may be 1. The parameters are the same in every function:

    W_xh (H, D)    W_hh (H, H)    b_h (H,)    W_hy (V, H)    b_y (V,)

The equations are written for one sample's column vectors. In a batch, each sample is a row.
"""

import numpy as np


def rnn_step(
    x_t: np.ndarray, h_prev: np.ndarray, W_xh: np.ndarray, W_hh: np.ndarray, b_h: np.ndarray
) -> np.ndarray:
    """One step: h_t = tanh(W_xh x_t + W_hh h_prev + b_h).

    x_t is (N, D) and h_prev is (N, H). Returns h_t (N, H).
    """
    raise NotImplementedError


def rnn_forward(
    x: np.ndarray,
    h0: np.ndarray,
    W_xh: np.ndarray,
    W_hh: np.ndarray,
    b_h: np.ndarray,
    W_hy: np.ndarray,
    b_y: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Run the network over x (T, N, D), starting from the state h0 (N, H).

    Returns, in this order:
        y (T, N, V): y[t] = W_hy h[t] + b_y, with no softmax or other activation.
        h (T, N, H): h[t] is the hidden state after x[t], so h does not include h0.
    """
    raise NotImplementedError


def bptt(
    dy: np.ndarray,
    x: np.ndarray,
    h0: np.ndarray,
    h: np.ndarray,
    W_xh: np.ndarray,
    W_hh: np.ndarray,
    W_hy: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Back-propagate through all the steps of `rnn_forward`.

    dy (T, N, V) is the gradient of a loss with respect to y. h (T, N, H) contains the hidden states
    that the forward pass computed from x (T, N, D) and h0 (N, H).

    Returns dx, dh0, dW_xh, dW_hh, db_h, dW_hy, db_y: the gradients of that loss, each with the
    shape of its array (dx like x, and so on). Do not average or clip them.

    Use the chain rule: numerical differentiation scores 0.
    """
    raise NotImplementedError


def clip_gradients(grads: list[np.ndarray], max_norm: float) -> list[np.ndarray]:
    """Scale all the gradients by one factor, so that their total L2 norm is at most max_norm.

    `grads` contains one or more vectors and matrices, and max_norm is positive. The total norm is
    the norm of all their elements as one vector. If it is above max_norm, make it exactly max_norm.
    Otherwise, even if it is 0, return the values unchanged.

    Returns a list of arrays with the order and shapes of `grads`.
    """
    raise NotImplementedError


def generate(
    prefix: list[int],
    length: int,
    W_xh: np.ndarray,
    W_hh: np.ndarray,
    b_h: np.ndarray,
    W_hy: np.ndarray,
    b_y: np.ndarray,
) -> list[int]:
    """Generate `length` more characters (0 or more) by greedy decoding.

    A character is an id from 0 to V - 1, and its input is a one-hot vector, so D = V. Start from a
    hidden state of zeros, and process the one or more ids of `prefix` in order. The next character
    is the argmax of y after the latest step. It is then the next input. y always has a unique
    maximum.

    Returns a list of the `length` new ids, as integers, without the prefix.
    """
    raise NotImplementedError
