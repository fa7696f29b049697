"""The optimizers. Their equations are PyTorch's, and apply element by element.

`step` updates the `value` of every parameter once. `grad` is overwritten in place between steps.
Each parameter has its own optimizer state, which starts at 0 and persists between steps. `__init__`
allocates that state, and you may store it differently.
"""

from collections.abc import Iterable

import numpy as np

from .base import Optimizer, Parameter


class SGD(Optimizer):
    """Stochastic gradient descent with momentum and weight decay."""

    def __init__(
        self,
        parameters: Iterable[Parameter],
        lr: float,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr)
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.velocities = [np.zeros(parameter.value.shape) for parameter in self.parameters]

    def step(self) -> None:
        """Update each parameter and its velocity.

        g        = grad + weight_decay * value
        velocity = momentum * velocity + g
        value    = value - lr * velocity
        """
        # BEGIN SOLUTION
        for parameter, velocity in zip(self.parameters, self.velocities):
            gradient = add_weight_decay(parameter, self.weight_decay)
            parameter.value -= self.lr * update_velocity(velocity, gradient, self.momentum)
        # END SOLUTION


class Adam(Optimizer):
    """Adam, without weight decay. Both betas are at least 0 and less than 1."""

    def __init__(
        self,
        parameters: Iterable[Parameter],
        lr: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(parameters, lr)
        self.beta1 = beta1
        self.beta2 = beta2
        self.eps = eps
        self.step_count = 0
        self.first_moments = [np.zeros(parameter.value.shape) for parameter in self.parameters]
        self.second_moments = [np.zeros(parameter.value.shape) for parameter in self.parameters]

    def step(self) -> None:
        """Update each parameter and its moments m and v. t is 1 in the first call, 2 in the next.

        m     = beta1 * m + (1 - beta1) * grad
        v     = beta2 * v + (1 - beta2) * grad**2
        m_hat = m / (1 - beta1**t)
        v_hat = v / (1 - beta2**t)
        value = value - lr * m_hat / (sqrt(v_hat) + eps)
        """
        # BEGIN SOLUTION
        self.step_count += 1
        for parameter, m, v in zip(self.parameters, self.first_moments, self.second_moments):
            update_moment(m, parameter.grad, self.beta1)
            update_moment(v, parameter.grad**2, self.beta2)
            m_hat = correct_bias(m, self.beta1, self.step_count)
            v_hat = correct_bias(v, self.beta2, self.step_count)
            parameter.value -= self.lr * compute_direction(m_hat, v_hat, self.eps)
        # END SOLUTION


# BEGIN SOLUTION
def add_weight_decay(parameter: Parameter, weight_decay: float) -> np.ndarray:
    gradient: np.ndarray = parameter.grad + weight_decay * parameter.value
    return gradient


def update_velocity(velocity: np.ndarray, gradient: np.ndarray, momentum: float) -> np.ndarray:
    """Update `velocity` in place, and return the direction of the step."""
    velocity[...] = momentum * velocity + gradient
    return velocity


def update_moment(moment: np.ndarray, sample: np.ndarray, beta: float) -> None:
    moment[...] = beta * moment + (1 - beta) * sample


def correct_bias(moment: np.ndarray, beta: float, step_count: int) -> np.ndarray:
    corrected: np.ndarray = moment / (1 - beta**step_count)
    return corrected


def compute_direction(m_hat: np.ndarray, v_hat: np.ndarray, eps: float) -> np.ndarray:
    direction: np.ndarray = m_hat / (np.sqrt(v_hat) + eps)
    return direction


# END SOLUTION
