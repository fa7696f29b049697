"""Recomputes every key from the variant's parameters, independently of the references."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F


def to_tensor(value, dimensions=0):
    return torch.tensor(np.array(value, float, ndmin=dimensions))


def convolve(x, w, b=0, stride=1, padding=0, **_):
    return F.conv2d(to_tensor(x, 4), to_tensor(w, 4), to_tensor([b]), stride, padding)[0, 0]


def get_conv_shape(n, k, c=1, f=1, stride=1, padding=0, **_):
    return F.conv2d(torch.zeros(c, n, n), torch.zeros(f, c, k, k), None, stride, padding).shape


def compute_gradient(function, at, upstream=1.0):
    at = to_tensor(at).requires_grad_()
    (function(at) * to_tensor(upstream)).sum().backward()
    return at.grad


def compute_kernel_gradient(x, dout, **_):
    zeros = np.zeros((len(x) - len(dout) + 1,) * 2)
    return compute_gradient(lambda w: F.conv2d(to_tensor(x, 4), w[None, None]), zeros, dout)


def compute_input_gradient(w, dout, **_):
    zeros = np.zeros((len(w) + len(dout) - 1,) * 2)
    return compute_gradient(lambda x: F.conv2d(x[None, None], to_tensor(w, 4)), zeros, dout)


def count_parameters(*modules):
    return sum(p.numel() for module in modules for p in module.parameters())


def measure_layers(n, layers, **_):
    """Return each layer's parameter count and output size."""
    x, rows = torch.zeros(1, 3, n, n), []
    for kind, *settings in layers:
        if kind == "dense":
            layer = nn.Linear(x.numel(), *settings)
        else:
            layer = nn.Conv2d(x.shape[1], *settings) if kind == "conv" else nn.MaxPool2d(*settings)
        x = layer(x.flatten(1) if kind == "dense" else x)
        rows.append((count_parameters(layer), x.numel()))
    return np.array(rows)


def measure_receptive_field(layers):
    def compute_first_output(x):
        for kernel, stride in layers:
            x = F.avg_pool1d(x, kernel, stride)
        return x[0, 0]

    return compute_gradient(compute_first_output, np.zeros((1, 200))).nonzero()[-1, 1] + 1


def run_elman_step(x, h, u, w, b=0):
    cell = nn.RNNCell(1, len(h := to_tensor(h, 1).flatten()), dtype=torch.float64)
    weights = dict(
        weight_ih=to_tensor(u, 2), weight_hh=to_tensor(w, 2), bias_ih=h * 0 + b, bias_hh=h * 0
    )
    return torch.func.functional_call(cell, weights, (to_tensor([x]), h))


def run_lstm_step(a, c):
    """Return (h, c) for the four pre-activations `a`. PyTorch orders the input gate first."""
    cell, bias = nn.LSTMCell(1, 1, dtype=torch.float64), to_tensor([a[1], a[0], a[2], a[3]])
    weights = {name: value * 0 for name, value in cell.named_parameters()} | {"bias_ih": bias}
    return torch.func.functional_call(cell, weights, (to_tensor([0]), (to_tensor([0]), c)))


def run_lstm_from_gates(f, i, g, c, o=0.5):
    f, i, o = (math.log(gate / (1 - gate)) for gate in (f, i, o))
    return run_lstm_step([f, i, math.atanh(g), o], c if torch.is_tensor(c) else to_tensor([c]))


def compute_cell_gradient(dc, dh, f, o, **given):
    before = (math.atanh(given["t"]) - 0.25) / f
    return compute_gradient(
        lambda c: torch.cat(run_lstm_from_gates(f, 0.5, 0.5, c, o)), [before], [dh, dc]
    )


def clip_gradients(a, b, limit):
    parameters = [to_tensor(a), to_tensor(b)]
    for parameter in parameters:
        parameter.grad = parameter.clone()
    nn.utils.clip_grad_norm_(parameters, limit)
    return parameters[0].grad


def compose_functions(steps):
    def chain(x):
        for step in steps:
            x = step(x)
        return x

    return chain


def find_invariant_shifts(size, i, j, steps):
    def pool_impulse(row, column):
        x = torch.zeros(1, 4 * size, 4 * size)
        x[0, row, column] = 1
        return F.max_pool2d(x, size).tolist()

    moves = zip(steps, ("up", "down", "left", "right"), (-1, 1, 0, 0), (0, 0, -1, 1))
    return {
        f"{s} {direction}"
        for s, direction, a, b in moves
        if pool_impulse(i + s * a, j + s * b) == pool_impulse(i, j)
    }


def compute_running_variance(x, running, momentum):
    variance = to_tensor([running])
    F.batch_norm(to_tensor(x)[:, None], to_tensor([0]), variance, training=True, momentum=momentum)
    return variance


def compute_fine_tuning_step(rate, factor, gradients):
    weights = [nn.Parameter(to_tensor(0)) for _ in gradients]
    for weight, gradient, weight_rate in zip(weights, gradients, (rate * factor, rate)):
        weight.grad = to_tensor(gradient)
        torch.optim.SGD([weight], lr=weight_rate).step()
    return -torch.stack(weights)


ORACLES = {
    "output-size": lambda **g: get_conv_shape(**g)[1],
    "strided-output-size": lambda **g: get_conv_shape(**g)[1],
    "rectangular-output": lambda h, w, kernel, stride: F.conv2d(
        torch.zeros(1, h, w), torch.zeros(1, 1, *kernel), stride=stride
    ).shape[1:],
    "same-padding": lambda n, k: next(
        p for p in range(9) if get_conv_shape(n, k, padding=p)[1] == n
    ),
    "missing-kernel": lambda n, padding, out: next(
        k for k in range(1, n) if get_conv_shape(n, k, padding=padding)[1] == out
    ),
    "output-volume": get_conv_shape,
    "conv-parameters": lambda n, c, f, k: count_parameters(nn.Conv2d(c, f, k)),
    "dense-parameters": lambda n, c, units: count_parameters(nn.Linear(n * n * c, units)),
    "weight-sharing": lambda n, k: (
        count_parameters(nn.Linear(n * n, get_conv_shape(n, k).numel(), False)) - k * k
    ),
    "feature-map-cell": lambda i, j, **g: convolve(**g)[i, j],
    "feature-map": convolve,
    "padded-feature-map": convolve,
    "multi-channel-cell": convolve,
    "convolution-then-relu": lambda **g: convolve(**g).relu(),
    "feature-detector": lambda w, patches: {
        f"patch {'PQRS'[np.argmax([convolve(x, w).item() for x in patches])]}"
    },
    "max-pooling": lambda x, size, stride: F.max_pool2d(to_tensor(x, 3), size, stride),
    "average-pooling": lambda x, size, stride: F.avg_pool2d(to_tensor(x, 3), size, stride),
    "pooled-shape": lambda n, c, size, stride: (
        F.max_pool2d(torch.ones(c, n, n), size, stride).shape
    ),
    "shift-and-pooling": find_invariant_shifts,
    "max-pooling-backward": lambda x, dout, **_: compute_gradient(nn.MaxPool2d(2), [x], dout),
    "average-pooling-backward": lambda dout, **_: compute_gradient(
        nn.AvgPool2d(2, 1), np.zeros((1, 2, 3)), dout
    ),
    "flattened-size": lambda **g: measure_layers(**g)[-1, 1],
    "network-parameters": lambda **g: measure_layers(**g)[:, 0].sum(),
    "softmax": lambda z, i: to_tensor(z).softmax(0)[i],
    "cross-entropy": lambda p, label: F.cross_entropy(to_tensor(p).log(), torch.tensor(label)),
    "kernel-gradient-entry": lambda a, b, **g: compute_kernel_gradient(**g)[a, b],
    "kernel-gradient": compute_kernel_gradient,
    "input-gradient-entry": lambda a, b, **g: compute_input_gradient(**g)[a, b],
    "input-gradient": compute_input_gradient,
    "gradient-shape": lambda samples, c, n, f, k, of: (
        nn.Conv2d(c, f, k).weight.shape if of == "weights" else (samples, c, n, n)
    ),
    "outputs-reached": lambda n, k, a, b: convolve(
        np.outer(np.eye(n)[a], np.eye(n)[b]), np.ones((k, k))
    ).sum(),
    "flip-or-not": lambda w: F.conv2d(to_tensor(1, 4), to_tensor(w, 4), padding=(1, 2)),
    "bias-gradient": lambda dout: compute_gradient(
        lambda b: F.conv2d(to_tensor(np.ones((2, 1, 2, 2))), to_tensor(1, 4), b)[:, 0], [0], dout
    ),
    "kernel-update": lambda w, dw, rate: to_tensor(w).add(to_tensor(dw), alpha=-rate),
    "im2col-shape": lambda n, c, k, **g: F.unfold(torch.zeros(c, n, n), k, **g).shape,
    "im2col-column": lambda x, size, stride, column: F.unfold(to_tensor(x, 3), size, 1, 0, stride)[
        :, column
    ],
    "col2im": lambda cols: F.fold(to_tensor(cols), (2, 3), 2),
    "im2col-product": lambda cols, w, b, x: to_tensor(w).flatten() @ to_tensor(cols) + b,
    "stacked-receptive-field": lambda depth, k, last: measure_receptive_field(
        [(k, 1)] * depth + [(last, 1)]
    ),
    "strided-receptive-field": measure_receptive_field,
    "small-filters": lambda depth, c: (
        count_parameters(nn.Conv2d(c, c, 2 * depth + 1, bias=False))
        - depth * count_parameters(nn.Conv2d(c, c, 3, bias=False))
    ),
    "activation-memory": lambda samples, n, f: (
        nn.Conv2d(3, f, 3, padding=1)(torch.zeros(samples, 3, n, n)).nbytes / 1024
    ),
    "top-five-error": lambda ranks: 1 - np.isin(ranks, (1, 2, 3, 4, 5)).mean(),
    "sigmoid-gradient": lambda g, a: g * compute_gradient(torch.sigmoid, a).prod(),
    "residual-forward": lambda x, w: to_tensor(x) + F.linear(to_tensor(x).relu(), to_tensor(w)),
    "residual-gradient": lambda d: compute_gradient(
        compose_functions([lambda x, s=s: x + s * x for s in d]), 1
    ),
    "batch-norm": lambda x, scale, shift: F.batch_norm(
        to_tensor([x]).T,
        None,
        None,
        to_tensor([scale]),
        to_tensor([shift]),
        training=True,
        eps=1e-12,
    )[0],
    "dropout": lambda p, x, mask: (
        to_tensor(x) * to_tensor(mask) * F.dropout(torch.ones(999), p).max()
    ),
    "response-norm": lambda x, i, alpha: F.local_response_norm(
        to_tensor(x).view(1, 5, 1), 3, 3 * alpha, 0.5, 2
    )[0, i],
    "memory-or-parameters": lambda what, **g: {
        f"layer {measure_layers(**g)[:, int(what != 'parameters')].argmax() + 1}"
    },
    "size-and-depth": lambda c, n: {
        f"{c}×{4 * n}×{4 * n} → {2 * c}×{2 * n}×{2 * n} → {4 * c}×{n}×{n}"
    },
    "power-law": lambda floor, excess, b, times: floor + excess * 100**b * (100 * times) ** -b,
    "irreducible-error": lambda floor, gap, n: np.polyfit(
        (n * 4.0 ** np.arange(3)) ** -0.5, floor + gap / 2 ** np.arange(3), 1
    )[1],
    "trainable-parameters": lambda body, features, classes: count_parameters(
        nn.Linear(features, classes)
    ),
    "elman-step": run_elman_step,
    "elman-vector-step": run_elman_step,
    "unrolled-output": lambda u, w, v, c, h0, x, h: (
        v * run_elman_step(x[1], run_elman_step(x[0], h0, u, w).item(), u, w) + c
    ),
    "rnn-parameters": lambda d, h, v, steps: count_parameters(nn.RNN(d, h), nn.Linear(h, v)) - h,
    "weight-shape": lambda sizes, steps, joins: nn.Linear(*map(sizes.get, joins)).weight.shape,
    "next-character": lambda word, read, logits: {f'"{word[1:][read - 1]}"'},
    "sum-over-steps": lambda da, h: compute_gradient(lambda w: w * to_tensor(h), 0.5, da),
    "bptt-by-hand": lambda u, w, h0, x, h: (
        np.subtract(
            *(
                run_elman_step(x[1], run_elman_step(x[0], h0, u, w + e).item(), u, w + e).item()
                for e in (1e-6, -1e-6)
            )
        )
        / 2e-6
    ),
    "vanish-or-explode": lambda w, slope, steps: compute_gradient(
        compose_functions([lambda h: slope * w * h for _ in range(1, steps)]), 1
    ).log10(),
    "steps-to-vanish": lambda factor, ratio: next(
        n for n in itertools.count() if factor**n < 1 / ratio
    ),
    "gradient-clipping": clip_gradients,
    "gate-value": lambda block, w, b, h, x: (torch.tanh if block == "candidate" else torch.sigmoid)(
        F.linear(to_tensor([h, x]), to_tensor([w]), to_tensor([b]))
    ),
    "cell-update": lambda f, i, g, c: torch.cat(
        [run_lstm_from_gates(*u)[1] for u in zip(f, i, g, c)]
    ),
    "hidden-output": lambda **g: run_lstm_from_gates(**g)[0],
    "lstm-step": lambda a, c: torch.cat(run_lstm_step(a, to_tensor([c]))[::-1]),
    "lstm-parameters": lambda d, h, steps: count_parameters(nn.LSTM(d, h)) - 4 * h,
    "cell-retention": lambda c, f, steps: compose_functions(
        [lambda c: run_lstm_from_gates(f, 1e-12, 0.5, c)[1] for _ in range(1, steps)]
    )(c),
    "cell-gradient": compute_cell_gradient,
    "logit-gradient": lambda p, label, samples: torch.func.grad(
        lambda z: F.cross_entropy(z, torch.tensor([label] * samples))
    )(to_tensor([p] * samples).log())[0],
    "relu-gradient": lambda x, dout: torch.func.grad(lambda x: F.relu(x) @ to_tensor(dout))(
        to_tensor(x)
    ),
    "running-variance": compute_running_variance,
    "fine-tuning-step": compute_fine_tuning_step,
}


def test_every_computed_family_is_confirmed(quiz):
    assert ORACLES.keys() == {family.name for family in quiz.families.values() if family.computed}


@pytest.mark.parametrize("family", ORACLES)
def test_the_key_agrees_with_pytorch(sample_variants, family):
    for variant in sample_variants[family]:
        expected = ORACLES[family](**variant.parameters)
        if variant.options:
            assert set(np.ravel(variant.to_json()["answer"])) == expected
        else:
            expected = expected.detach().numpy() if torch.is_tensor(expected) else expected
            tolerance = max(variant.tolerance / 5, 1e-6)
            assert np.ravel(variant.key) == pytest.approx(np.ravel(expected), abs=tolerance)
