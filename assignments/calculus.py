"""The finite-difference gradient check that every backward pass must satisfy."""

from collections.abc import Callable, Sequence

import numpy as np

EPSILON = 1e-5


def gradients_match(
    loss: Callable[..., float], inputs: Sequence[np.ndarray], gradients: Sequence[np.ndarray]
) -> bool:
    """Return whether `gradients` match the derivative of `loss` in one random direction.

    One direction tests every element at once, for two calls of the forward pass.
    """
    if [np.shape(gradient) for gradient in gradients] != [value.shape for value in inputs]:
        return False
    rng = np.random.default_rng(0)
    direction = [rng.uniform(-1, 1, value.shape) for value in inputs]
    loss_plus = loss(*(value + EPSILON * d for value, d in zip(inputs, direction)))
    loss_minus = loss(*(value - EPSILON * d for value, d in zip(inputs, direction)))
    derivative = sum(float(np.vdot(gradient, d)) for gradient, d in zip(gradients, direction))
    return abs((loss_plus - loss_minus) / (2 * EPSILON) - derivative) <= 1e-4 * max(
        1.0, abs(derivative)
    )
