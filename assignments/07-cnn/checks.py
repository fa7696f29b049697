"""The cases on which cnn.py is graded."""

from collections.abc import Callable
from typing import Any

import numpy as np
from calculus import gradients_match
from sweeps import draw_count

from grader import Draw, Limits, exercise
from grader.declarations import Exercise

limits = Limits(packages=("numpy",))
Case = dict[str, Any]
MIN_MARGIN = 1e-3  # from a ReLU's kink, and from a tie


def draw_image_shape(draw: Draw, min_values: int = 1) -> tuple[int, ...]:
    """Draw a shape with at least `min_values` elements per channel."""
    N, C, H, W = (draw_count(draw) for _ in range(4))
    return N, C, H, max(W, -(-min_values // (N * H)))


def draw_shape(draw: Draw) -> tuple[int, ...]:
    return (draw.integer(2, 5), draw_count(draw), draw_count(draw), 2)[: draw.choice(1, 2, 2, 4)]


def add_image_conditions(exercise: Exercise) -> None:
    exercise.condition("there is more than one sample", lambda x, **_: len(x) > 1)
    exercise.condition("there is more than one channel", lambda x, **_: x.shape[1] > 1)
    exercise.condition("the images are not square", lambda x, **_: x.shape[2] != x.shape[3])


def check_gradients(dout: Any, forward: Callable[..., Any], inputs: Any, gradients: Any) -> bool:
    return gradients_match(
        lambda *perturbed: float(np.vdot(dout, forward(*perturbed))), inputs, gradients
    )


@exercise(points=2, returns=("out",))
def relu_forward(draw: Draw, reference: Any) -> Case:
    return {"x": draw.array(*draw_shape(draw), scale=draw.choice(1, 1, 10))}


@exercise(points=3, returns=("dx",), analytic=True)
def relu_backward(draw: Draw, reference: Any) -> Case:
    dout, x = draw.array(2, *draw_shape(draw))
    return {"dout": dout, "x": x}


for relu in (relu_forward, relu_backward):
    relu.condition("x has more than one axis", lambda x, **_: x.ndim > 1)
    relu.condition("x has negative values", lambda x, **_: x.min() < 0)


def draw_dense_layer(draw: Draw) -> Case:
    x = draw.array(*draw_image_shape(draw)[: draw.choice(2, 4)])
    return {"x": x, "W": draw.array(draw_count(draw), x[0].size)}


@exercise(points=4, returns=("out",))
def dense_forward(draw: Draw, reference: Any) -> Case:
    layer = draw_dense_layer(draw)
    return {**layer, "b": draw.array(len(layer["W"]))}


@exercise(points=6, returns=("dx", "dW", "db"), analytic=True)
def dense_backward(draw: Draw, reference: Any) -> Case:
    layer = draw_dense_layer(draw)
    return {"dout": draw.array(len(layer["x"]), len(layer["W"])), **layer}


for dense in (dense_forward, dense_backward):
    dense.condition("x is a batch of images", lambda x, **_: x.ndim > 2)
    dense.condition("there is more than one sample", lambda x, **_: len(x) > 1)
    dense.condition("there is more than one unit", lambda W, **_: len(W) > 1)
    dense.condition("there is more than one input feature", lambda W, **_: W.shape[1] > 1)
    dense.condition("W is not square", lambda W, **_: len(W) != W.shape[1])


@exercise(points=12, returns=("loss", "dlogits"), analytic=True)
def softmax_cross_entropy(draw: Draw, reference: Any) -> Case:
    N, K = draw_count(draw), draw.integer(2, 5)
    logits = draw.array(N, K)
    if extreme := draw.choice(None, None, None, (1, 1), (N, 1), (N, K)):
        logits += 1000 * draw.rng.choice([-2, -1, 1, 2], extreme)
    return {"logits": logits, "labels": draw.rng.integers(0, K, N)}


softmax_cross_entropy.example(logits=np.array([[1.0, 2, 3]]), labels=np.array([1]))
for text, predicate in {
    "there is more than one sample": lambda z, y: len(z) > 1,
    "there are more than two classes": lambda z, y: z.shape[1] > 2,
    "logits are far from 0": lambda z, y: np.abs(z).max() > 500,
    "the samples' logits are far apart": lambda z, y: np.ptp(z.max(1)) > 500,
    "a sample's logits are far apart": lambda z, y: np.ptp(z, axis=1).max() > 500,
    "the true class's logit is far below the largest logit": lambda z, y: any(
        z.max(1) - z[range(len(z)), y] > 500
    ),
    "two samples have the same label": lambda z, y: len(set(y)) < len(y),
}.items():
    softmax_cross_entropy.condition(
        text, lambda logits, labels, predicate=predicate: predicate(logits, labels)
    )


def draw_optional(draw: Draw, name: str, *values: Any) -> Case:
    """Draw one of `values` for argument `name`, or omit it to test the default."""
    return draw.choice({}, *({name: value} for value in values))


def draw_batchnorm_layer(draw: Draw, min_values: int) -> Case:
    x = draw.array(*draw_image_shape(draw, min_values), distinct=True)
    gamma, beta, mean, var = draw.array(4, x.shape[1])
    return dict(x=x, gamma=gamma, beta=beta, running_mean=mean, running_var=np.abs(var))


@exercise(points=12, returns=("out", "running_mean", "running_var"))
def batchnorm_train(draw: Draw, reference: Any) -> Case:
    layer = draw_batchnorm_layer(draw, min_values=2)
    return layer | draw_optional(draw, "momentum", 0.25, 0.8) | draw_optional(draw, "eps", 0.5, 0.1)


@exercise(points=5, returns=("out",))
def batchnorm_eval(draw: Draw, reference: Any) -> Case:
    layer = draw_batchnorm_layer(draw, min_values=1)
    layer["running_var"] = layer["running_var"].clip(0.1)
    return layer | draw_optional(draw, "eps", 0.5, 0.1)


@exercise(points=12, returns=("dx", "dgamma", "dbeta"), analytic=True)
def batchnorm_backward(draw: Draw, reference: Any) -> Case:
    layer = draw_batchnorm_layer(
        draw, min_values=3
    )  # two values always become -1 and 1, so dx would be 0
    arguments = {"dout": draw.array(*layer["x"].shape), "x": layer["x"], "gamma": layer["gamma"]}
    return arguments | draw_optional(draw, "eps", 0.5, 0.1)


for batchnorm in (batchnorm_train, batchnorm_eval, batchnorm_backward):
    add_image_conditions(batchnorm)
    batchnorm.condition("an image has more than one pixel", lambda x, **_: x[0, 0].size > 1)
    batchnorm.condition("eps is larger than its default", lambda eps, **_: eps > 1e-5)
batchnorm_train.condition("momentum is not 0.1", lambda momentum, **_: momentum != 0.1)


def draw_dropout_layer(draw: Draw, name: str) -> Case:
    values, p = draw.array(*draw_shape(draw)), draw.choice(0.5, 0.75, 0.2, 0.6, 0.0)
    mask = draw.rng.random(values.shape) >= p
    return {name: values, "mask": mask, "p": p} | draw_optional(draw, "training", False, True)


@exercise(points=4, returns=("out",))
def dropout_forward(draw: Draw, reference: Any) -> Case:
    return draw_dropout_layer(draw, "x")


@exercise(points=3, returns=("dx",), analytic=True)
def dropout_backward(draw: Draw, reference: Any) -> Case:
    return draw_dropout_layer(draw, "dout")


for dropout in (dropout_forward, dropout_backward):
    dropout.condition("the layer is in training mode", lambda training, **_: training)
    dropout.condition("the layer is in evaluation mode", lambda training, **_: not training)
    dropout.condition("p is not 0.5", lambda p, **_: p != 0.5)
    dropout.condition("p is 0", lambda p, **_: p == 0)
    dropout.condition("a value is dropped", lambda mask, **_: not mask.all())


@exercise(points=6, returns=("out",))
def local_response_norm(draw: Draw, reference: Any) -> Case:
    N, _, H, W = draw_image_shape(draw)
    return {
        "x": draw.array(N, draw.integer(1, 7), min(H, 2), min(W, 3)),
        "size": draw.choice(1, 3, 3, 5),
        "alpha": draw.choice(1.0, 0.5, 0.1),
        "beta": draw.choice(1.0, 0.75, 0.5),
        "k": draw.choice(1.0, 2.0),
    }


add_image_conditions(local_response_norm)
local_response_norm.condition("size is more than 1", lambda size, **_: size > 1)
local_response_norm.condition("size is more than C", lambda x, size, **_: size > x.shape[1])
for setting in ("alpha", "beta", "k"):
    local_response_norm.condition(f"{setting} is not 1", lambda s=setting, **case: case[s] != 1)


def draw_differentiable_case(
    draw: Draw, draw_values: Callable[[], Case], compute_margins: Callable[..., Any]
) -> Case:
    """Redraw the values until every margin from a kink or a tie exceeds MIN_MARGIN."""
    cases = (draw_values() for _ in range(30))
    valid = (c for c in cases if all(np.all(abs(m) > MIN_MARGIN) for m in compute_margins(**c)))
    case = next(valid, {})
    draw.assume(case)
    return case


def draw_conv_sizes(draw: Draw, *sides: int) -> tuple[int, ...]:
    """Draw N, C, H, W, F and K, all small, since loops visit every element several times."""
    N, C, F = (draw.choice(1, 1, 1, 2, 2, 3) for _ in range(3))
    return N, C, draw.choice(*sides), draw.choice(*sides), F, draw.choice(1, 3, 3, 3, 3, 5)


def draw_residual_block(draw: Draw, reference: Any) -> Case:
    N, C, H, W, F, K = draw_conv_sizes(draw, 1, 2, 2, 3)

    def draw_values() -> Case:
        x, w1, w2 = draw.array(N, C, H, W), draw.array(F, C, K, K), draw.array(C, F, K, K)
        return dict(x=x, w1=w1, b1=draw.array(F), w2=w2 / 2, b2=draw.array(C))

    return draw_differentiable_case(draw, draw_values, reference.residual_sums)


@exercise(points=6, returns=("out",))
def residual_forward(draw: Draw, reference: Any) -> Case:
    return draw_residual_block(draw, reference)


@exercise(points=10, returns=("dx", "dw1", "db1", "dw2", "db2"), analytic=True)
def residual_backward(draw: Draw, reference: Any) -> Case:
    arguments = draw_residual_block(draw, reference)
    return {"dout": draw.array(*arguments["x"].shape), **arguments}


def draw_network(draw: Draw, reference: Any) -> Case:
    (N, C, H, W, F, K), classes = draw_conv_sizes(draw, 2, 2, 3, 4, 4, 5), draw.integer(2, 4)

    def draw_values() -> Case:
        return {
            "x": draw.array(N, C, H, W, scale=0.5, distinct=K == 1),
            "w": draw.array(F, C, K, K, scale=0.25),
            "b": draw.array(F, scale=0.5),
            "W_out": draw.array(classes, F * (H // 2) * (W // 2), scale=0.125),
            "b_out": draw.array(classes, scale=0.25),
        }

    def compute_margins(x: Any, w: Any, b: Any, **_: Any) -> tuple[Any, Any]:
        pre_activations = reference.convolve(x, w, b)
        tiles = (
            pre_activations[:, :, : H // 2 * 2, : W // 2 * 2]
            .reshape(-1, 2, W // 2, 2)
            .swapaxes(1, 2)
        )
        ranked = np.sort(tiles.reshape(-1, 4))
        return pre_activations, ranked[:, -1] - ranked[:, -2]

    return draw_differentiable_case(draw, draw_values, compute_margins)


@exercise(points=5, returns=("maps", "logits"))
def cnn_forward(draw: Draw, reference: Any) -> Case:
    return draw_network(draw, reference)


@exercise(points=10, returns=("loss", "dw", "db", "dW_out", "db_out"), analytic=True)
def cnn_loss(draw: Draw, reference: Any) -> Case:
    arguments = draw_network(draw, reference)
    x = arguments.pop("x")
    return {"x": x, "labels": draw.rng.integers(0, len(arguments["b_out"]), len(x)), **arguments}


FILTER_CONDITIONS: dict[str, Callable[[Any], bool]] = {
    "there is more than one filter": lambda w: len(w) > 1,
    "K is 1, so that the padding is 0 (does conv.py pass its own check?)": lambda w: w.shape[2] < 3,
    "K is more than 1 (does conv.py pass its own check?)": lambda w: w.shape[2] > 1,
    "K is not 3": lambda w: w.shape[2] != 3,
}
for layers in (residual_forward, residual_backward, cnn_forward, cnn_loss):
    add_image_conditions(layers)
    for text, test in FILTER_CONDITIONS.items():
        layers.condition(text, lambda test=test, **case: test(case.get("w", case.get("w1"))))
for classifier in (cnn_forward, cnn_loss):
    classifier.condition("H or W is odd", lambda x, **_: x.shape[2] % 2 or x.shape[3] % 2)
    classifier.condition("a map has several pooling windows", lambda x, **_: max(x.shape[2:]) > 3)


@relu_backward.law
def check_gradient_of_relu(m: Any, dout: Any, x: Any) -> bool:
    """The gradient matches finite differences of your relu_forward."""
    return check_gradients(dout, m.relu_forward, [x], [m.relu_backward(dout, x)])


@dense_backward.law
def check_gradient_of_dense(m: Any, dout: Any, x: Any, W: Any) -> bool:
    """The gradients match finite differences of your dense_forward."""
    inputs = x, W, np.zeros(len(W))
    return check_gradients(dout, m.dense_forward, inputs, m.dense_backward(dout, x, W))


@batchnorm_backward.law
def check_gradient_of_batchnorm(m: Any, dout: Any, x: Any, gamma: Any, eps: float) -> bool:
    """The gradients match finite differences of your batchnorm_train."""
    ones = np.ones(len(gamma))
    return check_gradients(
        dout,
        lambda *perturbed: m.batchnorm_train(*perturbed, ones, ones, 0.1, eps)[0],
        (x, gamma, ones),
        m.batchnorm_backward(dout, x, gamma, eps),
    )


@dropout_backward.law
def check_gradient_of_dropout(m: Any, dout: Any, **layer: Any) -> bool:
    """The gradient matches finite differences of your dropout_forward."""
    dx = m.dropout_backward(dout, **layer)
    return check_gradients(dout, lambda x: m.dropout_forward(x, **layer), [dout], [dx])


@residual_backward.law
def check_gradient_of_block(m: Any, dout: Any, **arguments: Any) -> bool:
    """The gradients match finite differences of your residual_forward. A wrong backward pass in
    conv.py also fails this check: run `grader check conv.py`."""
    inputs = [arguments[name] for name in ("x", "w1", "b1", "w2", "b2")]
    return check_gradients(dout, m.residual_forward, inputs, m.residual_backward(dout, *inputs))


@cnn_loss.law
def check_gradient_of_network(m: Any, x: Any, labels: Any, **arguments: Any) -> bool:
    """The gradients match finite differences of your softmax_cross_entropy after your cnn_forward.
    A wrong backward pass in conv.py also fails this check: run `grader check conv.py`."""
    weights = [arguments[name] for name in ("w", "b", "W_out", "b_out")]
    return gradients_match(
        lambda *perturbed: m.softmax_cross_entropy(m.cnn_forward(x, *perturbed)[1], labels)[0],
        weights,
        m.cnn_loss(x, labels, *weights)[1:],
    )
