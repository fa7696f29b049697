"""The cnn reference agrees with PyTorch and its README, and students can build on their conv.py."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from grader.course.model import Course

assignment = Course.get_installed().get_assignment("cnn")
cnn = assignment.load_reference()


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


def make_read_only_arrays(rng, *shapes):
    """Return random arrays that a function cannot modify in place."""
    arrays = [rng.normal(size=shape) for shape in shapes]
    for array in arrays:
        array.flags.writeable = False
    return arrays


def run_autograd(rng, forward, *inputs):
    """Return PyTorch's output, a random upstream gradient, and the inputs' gradients."""
    leaves = [torch.tensor(array, requires_grad=True) for array in inputs]
    out = forward(*leaves)
    (dout,) = make_read_only_arrays(rng, out.shape)
    gradients = torch.autograd.grad(out, leaves, torch.tensor(dout))
    return out.detach().numpy(), dout, [gradient.numpy() for gradient in gradients]


def test_relu(rng):
    (x,) = make_read_only_arrays(rng, rng.integers(1, 7, 4))
    out, dout, (dx,) = run_autograd(rng, torch.relu, x)
    assert_close((cnn.relu_forward(x), cnn.relu_backward(dout, x)), (out, dx))


@pytest.mark.parametrize("axes", [2, 4])
def test_dense(rng, axes):
    shape = rng.integers(1, 7, axes)
    x, W, b = make_read_only_arrays(rng, shape, (5, shape[1:].prod()), 5)
    out, dout, gradients = run_autograd(
        rng, lambda x, W, b: functional.linear(x.flatten(1), W, b), x, W, b
    )
    assert_close(cnn.dense_forward(x, W, b), out)
    assert_close(cnn.dense_backward(dout, x, W), gradients)


@pytest.mark.parametrize("scale", [1, 3000])
def test_softmax_cross_entropy(rng, scale):
    logits, labels = make_read_only_arrays(rng, (9, 7))[0] * scale, rng.integers(0, 7, 9)
    loss, dout, (dlogits,) = run_autograd(
        rng, lambda z: functional.cross_entropy(z, torch.tensor(labels)), logits
    )
    assert_close(cnn.softmax_cross_entropy(logits, labels), (loss.item(), dlogits / dout))


@pytest.mark.parametrize("settings", [{}, {"momentum": 0.7, "eps": 0.2}])
def test_batchnorm(rng, settings):
    x, gamma, beta, mean, root = make_read_only_arrays(
        rng, (rng.integers(1, 7), 4, 3, 5), 4, 4, 4, 4
    )
    eps, running = settings.get("eps", 1e-5), [torch.tensor(mean), torch.tensor(root**2)]
    evaluated = functional.batch_norm(
        torch.tensor(x), *running, torch.tensor(gamma), torch.tensor(beta), eps=eps
    )
    out, dout, gradients = run_autograd(
        rng, lambda x, *w: functional.batch_norm(x, *running, *w, True, **settings), x, gamma, beta
    )
    layer = x, gamma, beta, mean, root**2
    assert_close(cnn.batchnorm_eval(*layer, eps), evaluated.numpy())
    assert_close(cnn.batchnorm_train(*layer, **settings), (out, *(r.numpy() for r in running)))
    assert_close(cnn.batchnorm_backward(dout, x, gamma, eps), gradients)


@pytest.mark.parametrize("training", [True, False])
def test_dropout(rng, training):
    (x,), p = make_read_only_arrays(rng, (6, 7)), rng.uniform(0, 0.9)
    torch.manual_seed(0)
    out, dout, (dx,) = run_autograd(rng, lambda x: functional.dropout(x, p, training), x)
    mask = out != 0 if training else x > 0
    assert_close(cnn.dropout_forward(x, mask, p, training), out)
    assert_close(cnn.dropout_backward(dout, mask, p, training), dx)


def test_local_response_norm(rng):
    (x,), size = make_read_only_arrays(rng, rng.integers(1, 10, 4)), int(rng.choice([1, 3, 5, 7]))
    out = functional.local_response_norm(torch.tensor(x), size, 0.3 * size, 0.75, 2)
    assert_close(cnn.local_response_norm(x, size, 0.3, 0.75, 2), out.numpy())


def test_residual_block(rng):
    def block(x, w1, b1, w2, b2):
        hidden = functional.conv2d(x, w1, b1, padding="same").relu()
        return (x + functional.conv2d(hidden, w2, b2, padding="same")).relu()

    (N, C, H, W, F), K = rng.integers(1, 7, 5), rng.choice([1, 3, 5])
    inputs = make_read_only_arrays(rng, (N, C, H, W), (F, C, K, K), F, (C, F, K, K), C)
    out, dout, gradients = run_autograd(rng, block, *inputs)
    assert_close(cnn.residual_forward(*inputs), out)
    assert_close(cnn.residual_backward(dout, *inputs), gradients)


def test_network(rng):
    (N, C, H, W, F), K = rng.integers(2, 9, 5), rng.choice([1, 3, 5])
    x, *weights = make_read_only_arrays(
        rng, (N, C, H, W), (F, C, K, K), F, (6, F * (H // 2) * (W // 2)), 6
    )
    labels, leaves = rng.integers(0, 6, N), [torch.tensor(w, requires_grad=True) for w in weights]
    maps = functional.conv2d(torch.tensor(x), *leaves[:2], padding="same").relu()
    logits = functional.linear(functional.max_pool2d(maps, 2).flatten(1), *leaves[2:])
    loss = functional.cross_entropy(logits, torch.tensor(labels))
    gradients = [gradient.numpy() for gradient in torch.autograd.grad(loss, leaves)]
    assert_close(cnn.cnn_forward(x, *weights), (maps.detach().numpy(), logits.detach().numpy()))
    assert_close(cnn.cnn_loss(x, labels, *weights), (loss.item(), *gradients))


def test_the_readme_examples():
    for offset in 0, 1000:
        loss, dz = cnn.softmax_cross_entropy(np.array([[1.0, 2, 3]]) + offset, np.array([1]))
        assert (round(loss, 3), dz.round(3).tolist()) == (1.408, [[0.090, -0.755, 0.665]])
    layer = cnn.batchnorm_train(np.array([[[[1.0, 3]]]]), *np.array([[2.0], [5], [0], [1]]))
    assert [part.round(3).ravel().tolist() for part in layer] == [[3, 7], [0.2], [1.1]]
    assert cnn.dropout_forward(np.array([1.0, 2]), np.array([True, False]), 0.75).tolist() == [4, 0]


def test_the_stub_is_todo_without_conv(grade_source):
    result = grade_source("cnn", assignment.stub_file.read_text())
    assert ({e.status for e in result.exercises}, result.notes) == ({"todo"}, ())


def test_missing_conv_module_is_reported(grade_source):
    definition = "\ndef residual_forward(x, w1, b1, w2, b2):\n    return conv.conv2d_forward(x)\n"
    result = grade_source(
        "cnn", assignment.stub_file.read_text() + definition, only=["residual_forward"]
    )
    assert "needs your conv.py" in result.exercises[0].message


@pytest.mark.parametrize(
    ("edits", "failing"),
    [
        ([], set()),
        ([("window * w[f]", "window * w[f, :, ::-1, ::-1]")], {"residual_forward", "cnn_forward"}),
        ([("dw[f] +=", "dw[f] =")], {"residual_backward", "cnn_loss"}),
    ],
)
def test_feedback_points_to_a_bug_in_conv(grader, make_correct_source, tmp_path, edits, failing):
    (tmp_path / "cnn.py").write_text(assignment.reference_file.read_text())
    (tmp_path / "conv.py").write_text(make_correct_source("conv", *edits))
    process = grader("check", "--json")
    exercises = {e["name"]: e for e in process.json()["exercises"]}
    assert {name for name, e in exercises.items() if e["status"] != "passed"} >= failing
    for name in failing:
        assert "grader check conv.py" in exercises[exercises[name]["cause"] or name]["message"]
    assert process.returncode == bool(failing)
