"""Mistakes in clipping gradients.

At a norm of 0, what a wrong factor gives depends on whether the code adds an epsilon, so the
variants leave that case as the reference has it.
"""

from typing import Any

import numpy as np

from grader import misconception

Grads = list[np.ndarray]


@misconception(of="clip_gradients")
def clip_each_array(right: Any, grads: Grads, max_norm: float) -> Any:
    """You clip each array by its own norm, which changes the direction of the whole gradient. Take
    one norm over all the arrays, and scale them by one factor."""
    return [right([grad], max_norm)[0] for grad in grads]


@misconception(of="clip_gradients")
def clip_each_element(right: Any, grads: Grads, max_norm: float) -> Any:
    """You clip each element to max_norm, which changes the gradient's direction. Clipping by norm
    multiplies all the elements by the same factor."""
    return [np.clip(grad, -max_norm, max_norm) for grad in grads]


@misconception(of="clip_gradients")
def clip_changes_nothing(right: Any, grads: Grads, max_norm: float) -> Any:
    """You return the gradients unchanged, even when their norm is too large. Assigning to a loop
    variable does not change the list, so collect the scaled arrays."""
    return grads


@misconception(of="clip_gradients")
def clip_returns_none_when_small(right: Any, reference: Any, grads: Grads, max_norm: float) -> Any:
    """You return no gradients when the norm is at most max_norm. Return the unchanged gradients in
    that case."""
    return right(grads, max_norm) if reference.joint_norm(grads) > max_norm else None


@misconception(of="clip_gradients")
def clip_returns_empty_when_small(right: Any, reference: Any, grads: Grads, max_norm: float) -> Any:
    """You return no gradients when the norm is at most max_norm. Return the unchanged gradients in
    that case."""
    return right(grads, max_norm) if reference.joint_norm(grads) > max_norm else []


@misconception(of="clip_gradients")
def clip_compares_squared_norm(right: Any, reference: Any, grads: Grads, max_norm: float) -> Any:
    """You compare the sum of squares with max_norm. Take its square root before the comparison,
    not only in the factor."""
    norm = reference.joint_norm(grads)
    return [grad * max_norm / norm for grad in grads] if norm**2 > max_norm else grads


@misconception(of="joint_norm")
def clip_without_square_root(right: Any, grads: Grads) -> Any:
    """You use the sum of squares as the norm. The norm is its square root."""
    return right(grads) ** 2


@misconception(of="joint_norm")
def clip_adds_norms(right: Any, grads: Grads) -> Any:
    """You sum the arrays' norms. Sum their squares, then take the square root: arrays with norms 3
    and 4 have a total norm of 5."""
    return sum(right([grad]) for grad in grads)


@misconception(of="joint_norm")
def clip_root_of_added_norms(right: Any, grads: Grads) -> Any:
    """You sum the arrays' norms. Sum their squares, then take the square root: arrays with norms 3
    and 4 have a total norm of 5."""
    return sum(right([grad]) for grad in grads) ** 0.5


@misconception(of="joint_norm")
def clip_largest_norm(right: Any, grads: Grads) -> Any:
    """You use the largest of the arrays' norms. The total norm includes every array."""
    return max(right([grad]) for grad in grads)


@misconception(of="joint_norm")
def clip_last_norm(right: Any, grads: Grads) -> Any:
    """Your norm is that of the last array alone. Add each array's sum of squares to the total
    instead of assigning it."""
    return right(grads[-1:])


@misconception(of="joint_norm")
def clip_absolute_norm(right: Any, grads: Grads) -> Any:
    """You sum the absolute values, which gives the L1 norm. The L2 norm is the square root of the
    sum of squares."""
    return sum(np.abs(grad).sum() for grad in grads)


@misconception(of="joint_norm")
def clip_squares_after_summing(right: Any, grads: Grads) -> Any:
    """You sum each array and then square the sum, so positive and negative elements cancel. Square
    the elements first."""
    return right([grad.sum() for grad in grads])


@misconception(of="joint_norm")
def clip_mean_of_squares(right: Any, grads: Grads) -> Any:
    """You average each array's squares. The L2 norm sums them, so it grows with the number of
    elements."""
    return right([grad / grad.size**0.5 for grad in grads])


@misconception(of="joint_norm")
def clip_spectral_norm(right: Any, grads: Grads) -> Any:
    """For a matrix, np.linalg.norm with ord=2 is the largest singular value. You need the norm of
    its elements taken as one vector."""
    return right([np.linalg.norm(grad, 2) for grad in grads])


@misconception(of="clip_factor")
def clip_scales_up_too(right: Any, norm: float, max_norm: float) -> Any:
    """You also rescale when the norm is below max_norm, which makes small gradients larger.
    Clipping only makes gradients smaller."""
    return max_norm / norm if norm else 1.0


@misconception(of="clip_factor")
def clip_comparison_reversed(right: Any, norm: float, max_norm: float) -> Any:
    """You rescale small gradients and leave large ones unchanged. Your comparison is reversed, or
    you swap `min` and `max`."""
    return max(1.0, max_norm / norm) if norm else 1.0


@misconception(of="clip_factor")
def clip_factor_inverted(right: Any, norm: float, max_norm: float) -> Any:
    """You swap the numerator and denominator of the factor, so large gradients become larger. The
    factor must be below 1."""
    return 1 / right(norm, max_norm)


@misconception(of="clip_factor")
def clip_to_unit_norm(right: Any, norm: float, max_norm: float) -> Any:
    """You scale large gradients to a norm of 1. Their new norm should be max_norm."""
    return 1 / norm if norm > max_norm else 1.0


@misconception(of="clip_factor")
def clip_multiplies_by_limit(right: Any, norm: float, max_norm: float) -> Any:
    """You multiply by max_norm but do not divide by the current norm. The factor is the target norm
    divided by the current norm."""
    return max_norm if norm > max_norm else 1.0
