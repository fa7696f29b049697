"""The base classes, and two example layers. This file is given: edits to it are not graded."""

from collections.abc import Iterable

import numpy as np


class Parameter:
    """A trainable array `value`, and the gradient `grad` of the loss with respect to it."""

    def __init__(self, value: np.ndarray) -> None:
        self.value = np.array(value, dtype=float)
        self.grad = np.zeros(self.value.shape)


class Layer:
    """A differentiable function of one array. `training` is False in evaluation mode."""

    training = True

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return the output, and store in any attributes what `backward` needs."""
        raise NotImplementedError

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx for the latest `forward` call, and add to the `grad` of each parameter."""
        raise NotImplementedError

    def get_parameters(self) -> list[Parameter]:
        return [value for value in vars(self).values() if isinstance(value, Parameter)]

    def set_training(self, training: bool) -> None:
        self.training = training


class Optimizer:
    """Updates `parameters` from their gradients, with the learning rate `lr`."""

    def __init__(self, parameters: Iterable[Parameter], lr: float) -> None:
        self.parameters = list(parameters)
        self.lr = lr

    def zero_grad(self) -> None:
        """Set every gradient to 0, in place. Call it before each backward pass."""
        for parameter in self.parameters:
            parameter.grad.fill(0)

    def step(self) -> None:
        """Update the `value` of each parameter once."""
        raise NotImplementedError


class Scale(Layer):
    """An example with a parameter: out = x * gain, for x (N, D) and gain (D,)."""

    def __init__(self, gain: np.ndarray) -> None:
        self.gain = Parameter(gain)

    def forward(self, x: np.ndarray) -> np.ndarray:
        self.x = x
        out: np.ndarray = x * self.gain.value
        return out

    def backward(self, dout: np.ndarray) -> np.ndarray:
        self.gain.grad += (dout * self.x).sum(axis=0)
        dx: np.ndarray = dout * self.gain.value
        return dx


class Tanh(Layer):
    """An example that caches its output: out = tanh(x), element by element."""

    def forward(self, x: np.ndarray) -> np.ndarray:
        out: np.ndarray = np.tanh(x)
        self.out = out
        return out

    def backward(self, dout: np.ndarray) -> np.ndarray:
        dx: np.ndarray = dout * (1 - self.out**2)
        return dx
