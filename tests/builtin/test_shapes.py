"""The shapes reference agrees with PyTorch, and with its README."""

import runpy
from itertools import count, product
from math import ceil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

shapes = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "solutions/01-shapes/shapes.py"))
)


def compute_torch_output_size(size, kernel, stride=1, padding=0, dilation=1):
    """Return None if PyTorch rejects the kernel."""
    x, w = torch.zeros(1, 1, size), torch.zeros(1, 1, kernel)
    try:
        return functional.conv1d(x, w, None, stride, padding, dilation).shape[-1]
    except RuntimeError:
        return None


def draw_pair(rng, low, high):
    return tuple(rng.integers(low, high + 1, 2).tolist())


def count_parameters(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_output_sizes_and_errors_match_torch():
    for layer in product((1, 2, 5, 12, 301), (1, 2, 3, 9), (1, 2, 5), (0, 1, 4), (1, 2, 4)):
        if (expected := compute_torch_output_size(*layer)) is None:
            with pytest.raises(ValueError, match="longer than the padded input"):
                shapes.conv_output_size(*layer)
        else:
            assert shapes.conv_output_size(*layer) == expected


def test_same_padding_is_the_minimum_that_preserves_the_size():
    for size, kernel, stride in product((1, 2, 6, 7, 45), (1, 2, 3, 4, 9), (1, 2, 3, 5)):
        expected = ceil(size / stride)
        minimum = next(
            n for n in count() if compute_torch_output_size(size + n, kernel, stride) == expected
        )
        before, after = shapes.same_padding(size, kernel, stride)
        assert before + after == minimum
        assert after - before in (0, 1)


@pytest.mark.parametrize("seed", range(10))
def test_a_layers_shape_and_parameters_match_torch(seed):
    rng = np.random.default_rng(seed)
    (N, C), filters, bias = draw_pair(rng, 1, 6), int(rng.integers(1, 12)), seed % 2 == 0
    input_shape = (N, C, *draw_pair(rng, 7, 50))
    kernel, stride, padding = draw_pair(rng, 1, 7), draw_pair(rng, 1, 4), draw_pair(rng, 0, 3)
    layer = nn.Conv2d(C, filters, kernel, stride, padding, bias=bias)
    shape = shapes.conv2d_output_shape(input_shape, filters, kernel, stride, padding)
    assert shape == layer(torch.zeros(input_shape)).shape
    assert shapes.conv2d_param_count(C, filters, kernel, bias) == count_parameters(layer)


@pytest.mark.parametrize("seed", range(10))
def test_the_receptive_field_spans_the_inputs_that_get_a_gradient(seed):
    rng = np.random.default_rng(seed)
    layers = [draw_pair(rng, 1, 4) for _ in range(1 + seed % 5)]
    out = x = torch.ones(1, 1, 2000, requires_grad=True)
    for kernel, stride in layers:
        out = functional.avg_pool1d(out, kernel, stride)
    out[0, 0, 0].backward()
    assert shapes.receptive_field(layers) == x.grad.flatten().nonzero().max() + 1


@pytest.mark.parametrize("seed", range(10))
def test_a_summary_matches_a_torch_network(seed):
    rng = np.random.default_rng(seed)
    x = torch.zeros(input_shape := (*draw_pair(rng, 1, 4), *draw_pair(rng, 60, 80)))
    layers, expected = [], []
    for kind in [*rng.choice(["conv", "pool"], 4).tolist(), "dense", "dense"]:
        width, kernel, stride = int(rng.integers(1, 9)), draw_pair(rng, 1, 4), draw_pair(rng, 1, 2)
        if kind == "conv":
            settings = width, kernel, stride, draw_pair(rng, 0, 2)
            module = nn.Conv2d(x.shape[1], *settings)
        elif kind == "pool":
            settings, module = (kernel, stride), nn.MaxPool2d(kernel, stride)
        else:
            settings, module = (width,), nn.Sequential(nn.Flatten(), nn.Linear(x[0].numel(), width))
        x = module(x)
        layers.append((kind, *settings))
        expected.append((x.shape, count_parameters(module), x.numel()))
    assert list(zip(*shapes.network_summary(input_shape, layers))) == expected


def test_the_worked_example():
    assert shapes.conv_output_size(28, 5) == 24
    assert shapes.conv_output_size(28, 5, padding=2) == 28
    layers = [("conv", 6, (5, 5), (1, 1), (0, 0)), ("pool", (2, 2), (2, 2)), ("dense", 10)]
    assert shapes.network_summary((1, 1, 28, 28), layers) == (
        [(1, 6, 24, 24), (1, 6, 12, 12), (1, 10)],
        [156, 0, 8650],
        [3456, 864, 10],
    )
    assert shapes.receptive_field([(5, 1), (2, 2), (5, 1)]) == 14
    assert shapes.same_padding(6, 3, 2) == (0, 1)
