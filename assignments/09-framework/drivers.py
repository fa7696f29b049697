"""How the classes are graded: each driver builds an object, calls its methods and returns arrays.

`module` is your module that defines the class. A backward pass follows your own forward pass, so
the cache is never inspected. Editing this copy changes no score.
"""

from typing import Any

import numpy as np
from net.base import Parameter, Scale, Tanh

Array = np.ndarray
Pair = tuple[int, int]


def dense_forward(module: Any, x: Array, W: Array, b: Array) -> Any:
    return module.Dense(W, b).forward(x)


def dense_backward(
    module: Any, dout: Array, x: Array, W: Array, b: Array, initial_grad: float
) -> Any:
    layer = module.Dense(W, b)
    layer.W.grad[:] = layer.b.grad[:] = initial_grad
    layer.forward(x)
    return layer.backward(dout), layer.W.grad, layer.b.grad


def relu_forward(module: Any, x: Array) -> Any:
    return module.ReLU().forward(x)


def relu_backward(module: Any, dout: Array, x: Array) -> Any:
    layer = module.ReLU()
    layer.forward(x)
    return layer.backward(dout)


def conv_forward(module: Any, x: Array, w: Array, b: Array, stride: Pair, padding: Pair) -> Any:
    return module.Conv2d(w, b, stride, padding).forward(x)


def conv_backward(
    module: Any,
    dout: Array,
    x: Array,
    w: Array,
    stride: Pair,
    padding: Pair,
    initial_grad: float = 0.0,
) -> Any:
    layer = module.Conv2d(w, np.zeros(len(w)), stride, padding)
    layer.w.grad[:] = layer.b.grad[:] = initial_grad
    layer.forward(x)
    return layer.backward(dout), layer.w.grad, layer.b.grad


def batchnorm_train(
    module: Any,
    x: Array,
    gamma: Array,
    beta: Array,
    running_mean: Array,
    running_var: Array,
    momentum: float,
    eps: float,
) -> Any:
    layer = module.BatchNorm2d(gamma, beta, momentum, eps)
    layer.running_mean, layer.running_var = running_mean.copy(), running_var.copy()
    return layer.forward(x), layer.running_mean, layer.running_var


def batchnorm_eval(
    module: Any,
    x: Array,
    gamma: Array,
    beta: Array,
    running_mean: Array,
    running_var: Array,
    eps: float,
) -> Any:
    layer = module.BatchNorm2d(gamma, beta, eps=eps)
    layer.running_mean, layer.running_var = running_mean.copy(), running_var.copy()
    layer.set_training(False)
    layer.forward(x)  # must not update the running statistics
    return layer.forward(x)


def batchnorm_backward(
    module: Any, dout: Array, x: Array, gamma: Array, eps: float, initial_grad: float
) -> Any:
    layer = module.BatchNorm2d(gamma, np.ones(len(gamma)), eps=eps)
    layer.gamma.grad[:] = layer.beta.grad[:] = initial_grad
    layer.forward(x)
    return layer.backward(dout), layer.gamma.grad, layer.beta.grad


def dropout_forward(module: Any, x: Array, p: float, training: bool, seed: int) -> Any:
    layer = module.Dropout(p, np.random.default_rng(seed))
    layer.set_training(training)
    batch = np.repeat(x, 500, axis=0)  # enough samples to estimate the drop probability
    return np.array(layer.forward(batch.copy())), layer.forward(batch)


def dropout_backward(
    module: Any, dout: Array, x: Array, p: float, training: bool, seed: int
) -> Any:
    layer = module.Dropout(p, np.random.default_rng(seed))
    layer.set_training(training)
    out = layer.forward(np.repeat(x, 200, axis=0))
    return out, layer.backward(np.repeat(dout, 200, axis=0))


def lstm_forward(module: Any, x: Array, W: Array, b: Array) -> Any:
    layer = module.LSTM(W, b)
    layer.forward(-x)  # must not affect the next call
    return layer.forward(x)


def lstm_backward(
    module: Any, dout: Array, x: Array, W: Array, b: Array, initial_grad: float
) -> Any:
    layer = module.LSTM(W, b)
    layer.W.grad[:] = layer.b.grad[:] = initial_grad
    layer.forward(-x)  # must not affect the next call
    layer.forward(x)
    return layer.backward(dout), layer.W.grad, layer.b.grad


def sequential_forward(module: Any, x: Array, gains: Array) -> Any:
    layers = [layer for gain in gains for layer in (Scale(gain), Tanh())]
    return module.Sequential(*layers).forward(x)


def sequential_backward(module: Any, dout: Array, x: Array, gains: Array) -> Any:
    scales = [Scale(gain) for gain in gains]
    model = module.Sequential(*[layer for scale in scales for layer in (scale, Tanh())])
    model.forward(-x)
    model.backward(0 * dout)  # must leave the layers in order
    model.forward(x)
    return model.backward(dout), np.array([scale.gain.grad for scale in scales])


def sequential_set_training(module: Any, modes: list[bool], training: bool, nested: bool) -> Any:
    """Return the container's mode, then each layer's. `modes` are the layers' initial modes."""
    layers = [Tanh() for _ in modes]
    for layer, mode in zip(layers, modes):
        layer.training = mode
    model = module.Sequential(*([module.Sequential(*layers)] if nested else layers))
    model.training = not training
    model.set_training(training)
    return [layer.training for layer in (model, *layers)]


def run_steps(optimizer: Any, parameters: list[Parameter], gradients: list[list[Array]]) -> Any:
    """Return the values of `parameters` after one step for each element of `gradients`."""
    for step_gradients in gradients:
        for parameter, gradient in zip(parameters, step_gradients):
            parameter.grad[...] = gradient
        optimizer.step()
    return [parameter.value for parameter in parameters]


def sgd_step(
    module: Any,
    values: list[Array],
    gradients: list[list[Array]],
    lr: float,
    momentum: float,
    weight_decay: float,
) -> Any:
    parameters = [Parameter(value) for value in values]
    return run_steps(module.SGD(parameters, lr, momentum, weight_decay), parameters, gradients)


def adam_step(
    module: Any,
    values: list[Array],
    gradients: list[list[Array]],
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Any:
    parameters = [Parameter(value) for value in values]
    return run_steps(module.Adam(parameters, lr, beta1, beta2, eps), parameters, gradients)
