"""The rnn reference agrees with PyTorch, and with its README."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.func import functional_call
from torch.nn import functional

from grader.course.model import Course
from grader.grading.keys.generation import KeyGenerator

ROOT = Path(__file__).parents[2]
rnn = SimpleNamespace(**runpy.run_path(str(ROOT / "solutions/04-rnn/rnn.py")))

SIZES = [(1, 1, 1, 1, 1), (1, 3, 2, 4, 5), (4, 1, 3, 3, 3), (3, 3, 3, 3, 3), (25, 6, 9, 12, 7)]


def make_read_only_arrays(*shapes):
    rng = np.random.default_rng(0)
    return [np.broadcast_to(rng.normal(0, 0.4, shape), shape) for shape in shapes]


def make_network_arrays(T, N, D, H, V):
    """Return the arguments of rnn_forward, and then dy."""
    return make_read_only_arrays((T, N, D), (N, H), (H, D), (H, H), (H,), (V, H), (V,), (T, N, V))


def run_torch_forward(x, h0, W_xh, W_hh, b_h, W_hy, b_y):
    weights = {"weight_ih_l0": W_xh, "weight_hh_l0": W_hh, "bias_ih_l0": b_h, "bias_hh_l0": 0 * b_h}
    h, _ = functional_call(torch.nn.RNN(x.shape[2], len(b_h)), weights, (x, h0[None]))
    return functional.linear(h, W_hy, b_y), h


@pytest.mark.parametrize("sizes", SIZES)
def test_the_step_and_the_sequence_match_torch(sizes):
    *inputs, _ = make_network_arrays(*sizes)
    y, h = (tensor.numpy() for tensor in run_torch_forward(*map(torch.tensor, inputs)))
    assert_allclose(rnn.rnn_step(inputs[0][0], *inputs[1:5]), h[0], strict=True)
    for actual, expected in zip(rnn.rnn_forward(*inputs), (y, h), strict=True):
        assert_allclose(actual, expected, strict=True)


@pytest.mark.parametrize("sizes", SIZES)
def test_bptt_matches_autograd(sizes):
    *inputs, dy = make_network_arrays(*sizes)
    leaves = [torch.tensor(array, requires_grad=True) for array in inputs]
    y, h = run_torch_forward(*leaves)
    y.backward(torch.tensor(dy))
    x, h0, W_xh, W_hh, _, W_hy, _ = inputs
    gradients = rnn.bptt(dy, x, h0, h.detach().numpy(), W_xh, W_hh, W_hy)
    for actual, leaf in zip(gradients, leaves, strict=True):
        assert_allclose(actual, leaf.grad.numpy(), strict=True)


@pytest.mark.parametrize("max_norm", [0.5, 4.0, 100.0])
def test_clipping_matches_torch(max_norm):
    grads = make_read_only_arrays((12, 9), (12,), (1, 1), (7, 12))
    leaves = [torch.tensor(grad, requires_grad=True) for grad in grads]
    for leaf in leaves:
        leaf.grad = leaf.detach().clone()
    torch.nn.utils.clip_grad_norm_(leaves, max_norm)
    for actual, leaf in zip(rnn.clip_gradients(grads, max_norm), leaves, strict=True):
        assert_allclose(actual, leaf.grad.numpy(), rtol=1e-6, strict=True)


def test_clipping_leaves_zeros_alone():
    assert rnn.clip_gradients([np.zeros(2)], 1.0)[0].tolist() == [0, 0]


def compute_torch_logits(text, weights, dtype):
    """Return the next-character logits at each position of `text`."""
    V, H = weights[3].shape
    x, h0 = torch.eye(V, dtype=dtype)[text][:, None], torch.zeros(1, H, dtype=dtype)
    return run_torch_forward(x, h0, *(torch.tensor(w, dtype=dtype) for w in weights))[0][:, 0]


@pytest.mark.parametrize(("prefix", "length"), [([0], 0), ([3], 1), ([5, 0, 9, 9, 2], 20)])
def test_generation_matches_greedy_decoding_in_torch(prefix, length):
    weights = make_network_arrays(1, 1, 11, 16, 11)[2:7]
    text = list(prefix)
    for _ in range(length):
        text.append(int(compute_torch_logits(text, weights, torch.float64)[-1].argmax()))
    assert prefix + rnn.generate(prefix, length, *weights) == text


def test_rounding_cannot_change_a_generated_id_in_the_checks():
    for case in (
        KeyGenerator(Course(ROOT).get_assignment("rnn")).generate_key().exercises["generate"].cases
    ):
        weights = [case[name] for name in ("W_xh", "W_hh", "b_h", "W_hy", "b_y")]
        prefix, ids = case["prefix"], rnn.generate(**case)
        best = compute_torch_logits(prefix + ids, weights, torch.float32)[
            len(prefix) - 1 : -1
        ].topk(2)
        assert best.indices[:, 0].tolist() == ids
        assert (best.values[:, 0] - best.values[:, 1] > 0.01).all()


def test_the_worked_example():
    x, dy = np.array([[[[1.0]], [[0.0]]], [[[0.0]], [[1.0]]]])
    h0, W_xh, W_hh, W_hy = np.reshape([0, 0.5, -1, 2], (4, 1, 1))
    y, h = rnn.rnn_forward(x, h0, W_xh, W_hh, np.zeros(1), W_hy, np.zeros(1))
    dx, dh0, _, dW_hh, *_ = rnn.bptt(dy, x, h0, h, W_xh, W_hh, W_hy)
    numbers = np.concatenate([h, y, dx, dh0, dW_hh], axis=None).round(3)
    assert numbers.tolist() == [0.462, -0.432, 0.924, -0.864, -0.640, 0.814, 1.280, 0.752]
    assert_allclose(rnn.clip_gradients([np.array([3.0]), np.array([4.0])], 2.5), [[1.5], [2]])
