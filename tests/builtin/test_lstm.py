"""The lstm reference agrees with PyTorch, and with its README."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.func import functional_call

lstm = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "solutions/05-lstm/lstm.py"))
)

SIZES = [(1, 1, 1, 1), (1, 3, 2, 4), (4, 1, 5, 2), (3, 3, 3, 3), (25, 6, 9, 12)]


def run_torch_cell(x_t, h_prev, c_prev, W, b):
    H = h_prev.shape[1]
    rows = torch.arange(4 * H).reshape(4, H)[[1, 0, 2, 3]].flatten()  # its input gate is first
    weights = {"weight_hh": W[rows, :H], "weight_ih": W[rows, H:], "bias_ih": b[rows]}
    cell = torch.nn.LSTMCell(x_t.shape[1], H)
    return functional_call(cell, weights | {"bias_hh": 0 * b}, (x_t, (h_prev, c_prev)))


def run_torch_sequence(x, h0, c0, W, b):
    states = [(h0, c0)]
    for x_t in x:
        states.append(run_torch_cell(x_t, *states[-1], W, b))
    return [torch.stack(kind) for kind in zip(*states[1:])]


def make_layer_arrays(time, N, D, H):
    """Return read-only x, h, c, W and b, and then two upstream gradients."""
    rng = np.random.default_rng(0)
    shapes = (*time, N, D), (N, H), (N, H), (4 * H, H + D), (4 * H,), (2, *time, N, H)
    return [np.broadcast_to(rng.normal(0, 0.5, shape), shape) for shape in shapes]


def assert_match(arrays, tensors):
    for array, tensor in zip(arrays, tensors, strict=True):
        assert_allclose(array, tensor.detach().numpy(), strict=True)


@pytest.mark.parametrize("sizes", SIZES)
def test_the_cell_matches_torch_in_both_directions(sizes):
    *inputs, (dh, dc) = make_layer_arrays((), *sizes[1:])
    leaves = [torch.tensor(array, requires_grad=True) for array in inputs]
    states = run_torch_cell(*leaves)
    gradients = torch.autograd.grad(states, leaves, (torch.tensor(dh), torch.tensor(dc)))
    assert_match(lstm.lstm_cell_forward(*inputs), states)
    assert_match(lstm.lstm_cell_backward(dh, dc, *inputs), gradients)


@pytest.mark.parametrize("sizes", SIZES)
def test_the_sequence_matches_torch_in_both_directions(sizes):
    *inputs, (dh, _) = make_layer_arrays(sizes[:1], *sizes[1:])
    leaves = [torch.tensor(array, requires_grad=True) for array in inputs]
    h, c = run_torch_sequence(*leaves)
    assert_match(lstm.lstm_forward(*inputs), (h, c))
    assert_match(lstm.lstm_backward(dh, *inputs), torch.autograd.grad(h, leaves, torch.tensor(dh)))


def test_the_worked_example():
    one, zero = np.ones((1, 1)), np.zeros((1, 1))
    W, b = np.array([[0.0, 2], [0, 0], [0, -1], [0, 1]]), np.zeros(4)
    h, c = lstm.lstm_cell_forward(one, zero, one, W, b)
    _, _, dc_prev, _, da = lstm.lstm_cell_backward(one, zero, one, zero, one, W, b)
    numbers = np.concatenate([c, h, da, dc_prev], axis=None).round(3)
    assert numbers.tolist() == [0.500, 0.338, 0.060, -0.109, 0.121, 0.091, 0.506]
