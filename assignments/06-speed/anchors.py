"""PyTorch's own operations, which your functions are timed against and checked by."""

from functools import cache

import torch
from torch import Tensor

Pair = tuple[int, int]


def fast_conv2d(x: Tensor, w: Tensor, b: Tensor, stride: Pair, padding: Pair) -> Tensor:
    return torch.conv2d(x, w, b, stride, padding)


def fast_conv2d_backward(dout: Tensor, x: Tensor, w: Tensor, stride: Pair, padding: Pair) -> object:
    every_gradient = (True, True, True)
    return torch.ops.aten.convolution_backward(
        dout, x, w, [len(w)], stride, padding, (1, 1), False, (0, 0), 1, every_gradient
    )


def fast_lstm(x: Tensor, h0: Tensor, c0: Tensor, W: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """A cell at a time, since the whole-sequence LSTM does not give each step's c."""
    H = h0.shape[1]
    # PyTorch puts the input gate before the forget gate.
    W, b = (torch.cat([rows[H : 2 * H], rows[:H], rows[2 * H :]]) for rows in (W, b))
    on_h, on_x, no_bias = W[:, :H].contiguous(), W[:, H:].contiguous(), torch.zeros_like(b)
    states = [(h0, c0)]
    for x_t in x:
        states.append(torch.lstm_cell(x_t, states[-1], on_x, on_h, b, no_bias))
    h, c = zip(*states[1:])
    return torch.stack(h), torch.stack(c)


@cache
def create_lstm(input_size: int, hidden_size: int, device: torch.device) -> torch.nn.LSTM:
    return torch.nn.LSTM(input_size, hidden_size, device=device).requires_grad_(False)


def timed_fast_lstm(x: Tensor, h0: Tensor, c0: Tensor, W: Tensor, b: Tensor) -> object:
    """The whole-sequence LSTM of cuDNN or oneDNN, with weights that are already in its layout."""
    h, (_, last_c) = create_lstm(x.shape[2], h0.shape[1], x.device)(x, (h0[None], c0[None]))
    return h, last_c
