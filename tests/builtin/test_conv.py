"""The conv reference agrees with PyTorch, and with its README."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

conv = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "solutions/02-conv/conv.py"))
)

IMAGE = np.array([[[[1.0, 2, 0], [0, 5, 3], [4, 1, 2]]]])
DOUT = np.array([[[[1.0, 2], [3, 4]]]])


def draw_pair(rng, low, high):
    return tuple(rng.integers(low, high + 1, 2).tolist())


def make_read_only_array(rng, *shape):
    """Return a random array that a function cannot modify in place."""
    array = rng.normal(size=shape)
    array.flags.writeable = False
    return array


def make_leaf_tensors(*arrays):
    return [torch.tensor(array, requires_grad=True) for array in arrays]


@pytest.mark.parametrize("seed", range(40))
def test_convolution_agrees_with_pytorch(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, padding = draw_pair(rng, 1, 6), draw_pair(rng, 1, 4), draw_pair(rng, 0, 3)
    samples, channels, filters = rng.integers(1, 6, 3)
    x = make_read_only_array(rng, samples, channels, *np.add(kernel, draw_pair(rng, 0, 9)))
    w, b = make_read_only_array(rng, filters, channels, *kernel), make_read_only_array(rng, filters)
    inputs = make_leaf_tensors(x, w, b)
    out = functional.conv2d(*inputs, stride, padding)
    dout = make_read_only_array(rng, *out.shape)
    gradients = torch.autograd.grad(out, inputs, torch.tensor(dout))

    assert_close(conv.conv2d_forward(x, w, b, stride, padding), out.detach().numpy())
    assert_close(conv.conv2d_backward(dout, x, w, stride, padding), [g.numpy() for g in gradients])


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("layer", ["max_pool2d", "avg_pool2d"])
def test_pooling_agrees_with_pytorch(layer, seed):
    rng = np.random.default_rng(seed)
    size, stride = draw_pair(rng, 1, 5), draw_pair(rng, 1, 4)
    x = make_read_only_array(rng, *draw_pair(rng, 1, 5), *np.add(size, draw_pair(rng, 0, 9)))
    (leaf,) = make_leaf_tensors(x)
    out = getattr(functional, layer)(leaf, size, stride)
    dout = make_read_only_array(rng, *out.shape)
    out.backward(torch.tensor(dout))

    assert_close(getattr(conv, f"{layer}_forward")(x, size, stride), out.detach().numpy())
    assert_close(getattr(conv, f"{layer}_backward")(dout, x, size, stride), leaf.grad.numpy())


@pytest.mark.parametrize(("padding", "side"), [(0, 24), (2, 28)])
def test_a_five_by_five_filter_on_a_digit(padding, side):
    x, w = np.ones((1, 1, 28, 28)), np.ones((1, 1, 5, 5))
    out = conv.conv2d_forward(x, w, np.zeros(1), (1, 1), (padding, padding))
    assert out.shape == (1, 1, side, side)


def test_the_readme_convolution():
    w = np.array([[[[1.0, 2], [0, -1]]]])
    out = conv.conv2d_forward(IMAGE, w, np.ones(1), (1, 1), (0, 0))
    dx, dw, db = conv.conv2d_backward(DOUT, IMAGE, w, (1, 1), (0, 0))
    assert out[0, 0].tolist() == [[1, 0], [10, 10]]
    assert dx[0, 0].tolist() == [[1, 4, 4], [3, 9, 6], [0, -3, -4]]
    assert dw[0, 0].tolist() == [[25, 29], [26, 22]]
    assert db.tolist() == [10]


def test_the_readme_max_pooling():
    assert conv.max_pool2d_forward(IMAGE, (2, 2), (1, 1))[0, 0].tolist() == [[5, 5], [5, 5]]
    dx = conv.max_pool2d_backward(DOUT, IMAGE, (2, 2), (1, 1))
    assert dx[0, 0].tolist() == [[0, 0, 0], [0, 10, 0], [0, 0, 0]]


def test_the_readme_average_pooling():
    assert conv.avg_pool2d_forward(IMAGE, (2, 2), (1, 1))[0, 0].tolist() == [[2, 2.5], [2.5, 2.75]]
    dx = conv.avg_pool2d_backward(DOUT, IMAGE, (2, 2), (1, 1))
    assert dx[0, 0].tolist() == [[0.25, 0.75, 0.5], [1, 2.5, 1.5], [0.75, 1.75, 1]]
