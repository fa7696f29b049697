"""The im2col reference agrees with PyTorch, and with its README."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

reference = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "solutions/03-im2col/im2col.py"))
)


@pytest.fixture(params=range(25))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def layer(rng):
    """An input, a kernel's size, and a stride and padding."""
    kernel, stride, padding = map(tuple, rng.integers([[1], [1], [0]], [[7], [5], [4]], (3, 2)))
    x = rng.normal(size=(*rng.integers(1, 6, 2), *(kernel + rng.integers(0, 10, 2))))
    return x, kernel, {"stride": stride, "padding": padding}


def test_im2col_is_unfold_and_col2im_is_fold(rng, layer):
    x, kernel, settings = layer
    unfolded = functional.unfold(torch.tensor(x), kernel, **settings)
    cols = rng.normal(size=unfolded.shape)
    folded = functional.fold(torch.tensor(cols), x.shape[2:], kernel, **settings)

    assert_close(reference.im2col(x, kernel, **settings), unfolded.numpy())
    assert_close(reference.col2im(cols, x.shape, kernel, **settings), folded.numpy())


def test_convolution_agrees_with_pytorch(rng, layer):
    x, kernel, settings = layer
    b = rng.normal(size=rng.integers(1, 6))
    w = rng.normal(size=(len(b), x.shape[1], *kernel))
    inputs = [torch.tensor(array, requires_grad=True) for array in (x, w, b)]
    out = functional.conv2d(*inputs, **settings)
    dout = rng.normal(size=out.shape)
    out.backward(torch.tensor(dout))

    assert_close(reference.conv2d_forward_im2col(x, w, b, **settings), out.detach().numpy())
    assert_close(
        reference.conv2d_backward_im2col(dout, x, w, **settings),
        [tensor.grad.numpy() for tensor in inputs],
    )


def test_the_readme_example():
    x, w = np.array([[[[1.0, 2, 3], [4, 5, 6]]]]), np.array([[[[1.0, 2], [0, -1]]]])
    settings = {"stride": (1, 1), "padding": (0, 0)}
    cols = reference.im2col(x, (2, 2), **settings)
    image = reference.col2im(cols, x.shape, (2, 2), **settings)
    out = reference.conv2d_forward_im2col(x, w, np.ones(1), **settings)
    dx, dw, db = reference.conv2d_backward_im2col(np.array([[[[1.0, 2]]]]), x, w, **settings)

    assert cols[0].tolist() == [[1, 2], [2, 3], [4, 5], [5, 6]]
    assert image[0, 0].tolist() == [[1, 4, 3], [4, 10, 6]]
    assert out[0, 0].tolist() == [[1, 3]]
    assert dx[0, 0].tolist() == [[1, 4, 4], [0, -1, -2]]
    assert dw.ravel().tolist() == [5, 8, 14, 17]
    assert db.tolist() == [3]
