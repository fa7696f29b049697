"""The cases on which the package `net` is graded. drivers.py shows how each case is run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from calculus import gradients_match
from dropout_validators import validate_backward, validate_forward
from sequences import add_time_conditions, draw_sizes, draw_step_count, make_long_sequence
from sweeps import (
    add_edge_case_examples,
    add_layer_conditions,
    draw_count,
    draw_layer,
    draw_layer_gradient,
)

from grader import Draw, Limits, exercise, metric
from grader.declarations import Exercise, Strategy

limits = Limits(packages=("numpy",))
Case = dict[str, Any]
CASE_COUNT = 40  # for methods that do not branch on a size, whose faults show on many cases
DIGITS_FILE = Path(__file__).parents[1] / "07-cnn" / "demos" / "digits.csv.gz"
TEST_IMAGE_COUNT = 500


def declare_exercise(
    target: str, points: float, *returns: str, cases: int = CASE_COUNT
) -> Callable[[Strategy], Exercise]:
    analytic = target.endswith((".backward", "cross_entropy"))
    return exercise(
        of=f"net.{target}", points=points, returns=returns, analytic=analytic, cases=cases
    )


def draw_image_shape(draw: Draw, min_values: int = 1) -> tuple[int, ...]:
    """Draw a shape with at least `min_values` elements per channel."""
    N, C, H, W = (draw_count(draw) for _ in range(4))
    return N, C, H, max(W, -(-min_values // (N * H)))


def draw_initial_grad(draw: Draw) -> Case:
    return {"initial_grad": draw.choice(0.0, 0.0, 0.0, 1.0, -2.0)}


def draw_dense_layer(draw: Draw) -> Case:
    x, unit_count = draw.array(*draw_image_shape(draw)[: draw.choice(2, 4)]), draw_count(draw)
    return {"x": x, "W": draw.array(unit_count, x[0].size), "b": draw.array(unit_count)}


@declare_exercise("layers:Dense.forward", 2, "out")
def dense_forward(draw: Draw, reference: Any) -> Case:
    return draw_dense_layer(draw)


@declare_exercise("layers:Dense.backward", 4, "dx", "W.grad", "b.grad")
def dense_backward(draw: Draw, reference: Any) -> Case:
    layer = draw_dense_layer(draw)
    return {"dout": draw.array(len(layer["x"]), len(layer["b"])), **layer} | draw_initial_grad(draw)


for dense in (dense_forward, dense_backward):
    dense.condition("x is a batch of images", lambda x, **_: x.ndim > 2)
    dense.condition("there is more than one sample", lambda x, **_: len(x) > 1)
    dense.condition("there is more than one unit", lambda W, **_: len(W) > 1)
    dense.condition("W is not square", lambda W, **_: len(W) != W.shape[1])
dense_forward.group("x has two axes", lambda x, **_: x.ndim == 2, share=0.5)


def draw_shape(draw: Draw) -> tuple[int, ...]:
    return (draw.integer(2, 5), draw_count(draw), draw_count(draw), 2)[: draw.choice(1, 2, 2, 4)]


@declare_exercise("layers:ReLU.forward", 1, "out")
def relu_forward(draw: Draw, reference: Any) -> Case:
    return {"x": draw.array(*draw_shape(draw), scale=draw.choice(1, 1, 10))}


@declare_exercise("layers:ReLU.backward", 2, "dx")
def relu_backward(draw: Draw, reference: Any) -> Case:
    return dict(zip(("dout", "x"), draw.array(2, *draw_shape(draw))))


for relu in (relu_forward, relu_backward):
    relu.condition("x has more than one axis", lambda x, **_: x.ndim > 1)
    relu.condition("x has negative values", lambda x, **_: x.min() < 0)


@declare_exercise("layers:Conv2d.forward", 5, "out", cases=100)
def conv_forward(draw: Draw, reference: Any) -> Case:
    return draw_layer(draw)


@declare_exercise("layers:Conv2d.backward", 8, "dx", "w.grad", "b.grad", cases=100)
def conv_backward(draw: Draw, reference: Any) -> Case:
    return draw_layer_gradient(draw, reference.conv_forward) | draw_initial_grad(draw)


add_edge_case_examples(conv_forward, conv_backward)
for convolution in (conv_forward, conv_backward):
    add_layer_conditions(convolution)
    convolution.group("the stride is 1", lambda stride, **_: max(stride) == 1, share=0.25)
    convolution.group("there is no padding", lambda padding, **_: max(padding) == 0, share=0.25)


def draw_batchnorm_layer(draw: Draw, min_values: int) -> Case:
    x = draw.array(*draw_image_shape(draw, min_values), distinct=True)
    gamma, beta, mean, var = draw.array(4, x.shape[1])
    statistics = {"running_mean": mean, "running_var": np.abs(var).clip(0.1)}
    return {"x": x, "gamma": gamma, "beta": beta, **statistics, "eps": draw.choice(1e-5, 0.5, 0.1)}


@declare_exercise("layers:BatchNorm2d.forward", 9, "out", "running_mean", "running_var")
def batchnorm_train(draw: Draw, reference: Any) -> Case:
    return draw_batchnorm_layer(draw, min_values=2) | {"momentum": draw.choice(0.1, 0.25, 0.8)}


@declare_exercise("layers:BatchNorm2d.forward", 3, "out")
def batchnorm_eval(draw: Draw, reference: Any) -> Case:
    return draw_batchnorm_layer(draw, min_values=1)


@declare_exercise("layers:BatchNorm2d.backward", 6, "dx", "gamma.grad", "beta.grad")
def batchnorm_backward(draw: Draw, reference: Any) -> Case:
    # Two values always normalise to -1 and 1, so dx would be 0.
    layer = draw_batchnorm_layer(draw, min_values=3)
    arguments = {name: layer[name] for name in ("x", "gamma", "eps")}
    return {"dout": draw.array(*layer["x"].shape), **arguments} | draw_initial_grad(draw)


for batchnorm in (batchnorm_train, batchnorm_eval, batchnorm_backward):
    batchnorm.condition("there is more than one sample", lambda x, **_: len(x) > 1)
    batchnorm.condition("there is more than one channel", lambda x, **_: x.shape[1] > 1)
    batchnorm.condition("an image has more than one pixel", lambda x, **_: x[0, 0].size > 1)
    batchnorm.condition("eps is larger than its default", lambda eps, **_: eps > 1e-5)
batchnorm_train.condition("momentum is not 0.1", lambda momentum, **_: momentum != 0.1)


def draw_dropout_layer(draw: Draw) -> Case:
    """Draw one sample, which the driver repeats."""
    return {
        "x": draw.array(1, *draw.choice((), (2,), (3,), (2, 1, 2))),
        "p": draw.choice(0.5, 0.75, 0.2, 0.6, 0.0),
        "training": draw.choice(True, True, True, False),
        "seed": int(draw.rng.integers(100)),
    }


@declare_exercise("layers:Dropout.forward", 4, "out", "second out")
def dropout_forward(draw: Draw, reference: Any) -> Case:
    return draw_dropout_layer(draw)


@dropout_forward.validator
def validate_dropout_forward(outputs: Any, x: Any, p: float, training: bool, **_: Any) -> Any:
    return validate_forward(outputs, np.repeat(x, 500, axis=0), p, training)


@declare_exercise("layers:Dropout.backward", 3, "out", "dx")
def dropout_backward(draw: Draw, reference: Any) -> Case:
    layer = draw_dropout_layer(draw)
    return {"dout": draw.array(*layer["x"].shape), **layer}


@dropout_backward.validator
def validate_dropout_backward(outputs: Any, dout: Any, p: float, training: bool, **_: Any) -> Any:
    out, dx = outputs
    return validate_backward(out, dx, np.repeat(dout, 200, axis=0), p, training)


for dropout in (dropout_forward, dropout_backward):
    dropout.condition("the layer is in training mode", lambda training, **_: training)
    dropout.condition("the layer is in evaluation mode", lambda training, **_: not training)
    dropout.condition("p is not 0.5", lambda p, **_: p != 0.5)
    dropout.condition("p is 0", lambda p, **_: p == 0)
    dropout.group("the layer is in training mode", lambda training, **_: training, share=0.5)


def draw_lstm_layer(draw: Draw) -> Case:
    """Draw values small enough to keep the gates out of saturation."""
    T, (N, D, H) = draw_step_count(draw), draw_sizes(draw)
    W, b = draw.array(4 * H, H + D, scale=0.25), draw.array(4 * H, scale=0.25)
    return {"x": draw.array(T, N, D, scale=0.5), "W": W, "b": b}


@declare_exercise("layers:LSTM.forward", 5, "h")
def lstm_forward(draw: Draw, reference: Any) -> Case:
    return draw_lstm_layer(draw)


@declare_exercise("layers:LSTM.backward", 9, "dx", "W.grad", "b.grad")
def lstm_backward(draw: Draw, reference: Any) -> Case:
    layer = draw_lstm_layer(draw)
    dout = draw.array(*layer["x"].shape[:2], len(layer["b"]) // 4)
    return {"dout": dout, **layer} | draw_initial_grad(draw)


# The gates are open, so the gradient persists, which exposes truncation and clipping.
LONG = {"x": make_long_sequence(), "W": np.full((4, 2), 0.25), "b": np.array([3.0, 1, 1, 1])}
lstm_forward.example(**LONG)
lstm_backward.example(dout=2000 * make_long_sequence(), initial_grad=0.0, **LONG)
for lstm in (lstm_forward, lstm_backward):
    add_time_conditions(lstm)
    lstm.condition("the batch has more than one sample", lambda x, **_: x.shape[1] > 1)
    lstm.condition("there is more than one hidden unit", lambda b, **_: len(b) > 4)
    lstm.condition("D differs from H", lambda x, b, **_: 4 * x.shape[2] != len(b))
    lstm.group("there is one time step", lambda x, **_: len(x) == 1, share=0.25)

for backward in (dense_backward, conv_backward, batchnorm_backward, lstm_backward):
    backward.condition("grad is nonzero before the call", lambda initial_grad, **_: initial_grad)
    backward.group("grad starts at 0", lambda initial_grad, **_: not initial_grad, share=0.4)


@declare_exercise("loss:softmax_cross_entropy", 4, "loss", "dlogits")
def softmax_cross_entropy(draw: Draw, reference: Any) -> Case:
    N, K = draw_count(draw), draw.integer(2, 5)
    logits = draw.array(N, K)
    if offset_shape := draw.choice(None, None, None, (1, 1), (N, 1), (N, K)):
        logits += 1000 * draw.rng.choice([-2, -1, 1, 2], offset_shape)
    return {"logits": logits, "labels": draw.rng.integers(0, K, N)}


softmax_cross_entropy.example(logits=np.array([[1000.0, 0]]), labels=np.array([1]))
softmax_cross_entropy.condition(
    "there is more than one sample", lambda labels, **_: labels.size > 1
)
softmax_cross_entropy.condition("logits are far from 0", lambda logits, **_: abs(logits).max() > 9)
softmax_cross_entropy.group(
    "logits are near 0", lambda logits, **_: abs(logits).max() < 9, share=0.5
)


def draw_sequential(draw: Draw) -> Case:
    N, D = draw_count(draw), draw_count(draw)
    gains = draw.array(draw.integer(1, 3), D, scale=0.5)
    return {"x": draw.array(N, D, scale=0.25), "gains": gains}


@declare_exercise("sequential:Sequential.forward", 2, "out")
def sequential_forward(draw: Draw, reference: Any) -> Case:
    return draw_sequential(draw)


@declare_exercise("sequential:Sequential.backward", 4, "dx", "gain gradients")
def sequential_backward(draw: Draw, reference: Any) -> Case:
    model = draw_sequential(draw)
    return {"dout": draw.array(*model["x"].shape), **model}


for sequential in (sequential_forward, sequential_backward):
    sequential.condition("there are more than two layers", lambda gains, **_: len(gains) > 1)


@declare_exercise("sequential:Sequential.set_training", 2, "modes")
def sequential_set_training(draw: Draw, reference: Any) -> Case:
    return {
        "modes": (draw.rng.random(draw.integer(1, 9)) < 0.5).tolist(),
        "training": draw.choice(False, True),
        "nested": draw.choice(False, True),
    }


sequential_set_training.condition("a layer is itself a Sequential", lambda nested, **_: nested)
sequential_set_training.condition("training is True", lambda training, **_: training)


def draw_steps(draw: Draw) -> Case:
    """Draw the initial values of the parameters, and their gradients in each step."""
    shapes = [draw.choice((1,), (2,), (2, 3)) for _ in range(draw.choice(1, 1, 2, 3))]
    values, *gradients = (
        [draw.array(*shape) for shape in shapes] for _ in range(1 + draw.choice(1, 2, 2, 3, 5))
    )
    return {"values": values, "gradients": gradients, "lr": draw.choice(0.5, 0.1, 2.0)}


@declare_exercise("optim:SGD.step", 5, "values", cases=60)
def sgd_step(draw: Draw, reference: Any) -> Case:
    momentum, weight_decay = draw.choice(0.0, 0.75, 0.9), draw.choice(0.0, 0.0, 0.25, 0.1)
    return draw_steps(draw) | {"momentum": momentum, "weight_decay": weight_decay}


sgd_step.condition("momentum is not 0", lambda momentum, **_: momentum > 0)
sgd_step.condition("weight_decay is not 0", lambda weight_decay, **_: weight_decay > 0)
sgd_step.group("momentum is 0", lambda momentum, **_: momentum == 0, share=0.3)
sgd_step.group("weight_decay is 0", lambda weight_decay, **_: weight_decay == 0, share=0.4)


@declare_exercise("optim:Adam.step", 7, "values", cases=60)
def adam_step(draw: Draw, reference: Any) -> Case:
    betas = {"beta1": draw.choice(0.9, 0.25, 0.0), "beta2": draw.choice(0.999, 0.75)}
    return draw_steps(draw) | betas | {"eps": draw.choice(1e-8, 1e-8, 0.5, 0.1)}


adam_step.condition("eps is larger than its default", lambda eps, **_: eps > 1e-8)
adam_step.group("there is one step", lambda gradients, **_: len(gradients) == 1, share=0.25)
adam_step.group("eps is 1e-8", lambda eps, **_: eps == 1e-8, share=0.4)
for optimizer in (sgd_step, adam_step):
    optimizer.condition("there is more than one step", lambda gradients, **_: len(gradients) > 1)
    optimizer.condition("there is more than one parameter", lambda values, **_: len(values) > 1)


@metric(
    of="net.train:classify_digits",
    points=15,
    thresholds={0.93: 1.0, 0.85: 0.6, 0.7: 0.3},
    seconds=60,
)
def classify_digits(draw: Draw, reference: Any) -> tuple[Case, np.ndarray]:
    table = draw.rng.permutation(np.loadtxt(DIGITS_FILE, delimiter=","))
    images, labels = table[:, :64].reshape(-1, 1, 8, 8), table[:, 64].astype(int)
    # The data set is public. With noise, no image is a key of a lookup table.
    images = (images + draw.rng.normal(0, 1, images.shape)).round().clip(0, 16)
    return {
        "train_images": images[TEST_IMAGE_COUNT:],
        "train_labels": labels[TEST_IMAGE_COUNT:],
        "test_images": images[:TEST_IMAGE_COUNT],
    }, labels[:TEST_IMAGE_COUNT]


def check_gradients(forward: Any, gradients: Any, dout: Any, inputs: Case, **settings: Any) -> bool:
    """Compare `gradients` with finite differences of `forward` with respect to `inputs`."""

    def compute_loss(*perturbed: np.ndarray) -> float:
        return float(np.vdot(dout, forward(**dict(zip(inputs, perturbed)), **settings)))

    return gradients_match(compute_loss, list(inputs.values()), gradients)


@dense_backward.law
def check_gradient_of_dense(m: Any, dout: Any, initial_grad: float, **inputs: Any) -> bool:
    """The gradients match finite differences of your Dense.forward."""
    gradients = m.dense_backward(dout, **inputs, initial_grad=0.0)
    return check_gradients(m.dense_forward, gradients, dout, inputs)


@conv_backward.law
def check_gradient_of_conv(m: Any, dout: Any, x: Any, w: Any, **settings: Any) -> bool:
    """The gradients match finite differences of your Conv2d.forward."""
    del settings["initial_grad"]
    gradients, inputs = m.conv_backward(dout, x, w, **settings), dict(x=x, w=w, b=np.zeros(len(w)))
    return check_gradients(m.conv_forward, gradients, dout, inputs, **settings)


@batchnorm_backward.law
def check_gradient_of_batchnorm(
    m: Any, dout: Any, x: Any, gamma: Any, eps: float, **_: Any
) -> bool:
    """The gradients match finite differences of your BatchNorm2d.forward."""
    ones = np.ones(len(gamma))
    return check_gradients(
        lambda x, gamma, beta: m.batchnorm_train(x, gamma, beta, ones, ones, 0.1, eps)[0],
        m.batchnorm_backward(dout, x, gamma, eps, 0.0),
        dout,
        dict(x=x, gamma=gamma, beta=ones),
    )


@lstm_backward.law
def check_gradient_of_lstm(m: Any, dout: Any, initial_grad: float, **inputs: Any) -> bool:
    """The gradients match finite differences of your LSTM.forward."""
    gradients = m.lstm_backward(dout, **inputs, initial_grad=0.0)
    return check_gradients(m.lstm_forward, gradients, dout, inputs)
