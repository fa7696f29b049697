"""Mistakes in SGD and Adam."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="net.optim:SGD.step")
def sgd_ascends(right: Any, self: Any) -> None:
    """You add the update, which increases the loss. Subtract it."""
    self.lr = -abs(self.lr)
    right(self=self)


@misconception(of="net.optim:add_weight_decay")
def weight_decay_omitted(right: Any, parameter: Any, weight_decay: float) -> Any:
    """You do not use `weight_decay`. It adds a multiple of the value to the gradient."""
    return right(parameter, 0)


@misconception(of="net.optim:add_weight_decay")
def weight_decay_doubled(right: Any, parameter: Any, weight_decay: float) -> Any:
    """You double `weight_decay`. The penalty is half of it times the squared norm, so the gradient
    has no factor of 2."""
    return right(parameter, 2 * weight_decay)


@misconception(of="net.optim:SGD.step")
def weight_decay_decoupled(right: Any, self: Any) -> None:
    """You apply weight decay directly to the value, as AdamW does. Here it is part of the gradient,
    so it enters the velocity."""
    for parameter, velocity in zip(self.parameters, self.velocities):
        velocity[...] = self.momentum * velocity + parameter.grad
        parameter.value -= self.lr * (velocity + self.weight_decay * parameter.value)


@misconception(of="net.optim:update_velocity")
def velocity_not_stored(right: Any, velocity: Any, gradient: Any, momentum: float) -> Any:
    """Your velocity is 0 at the start of every step, so `momentum` has no effect. Assigning to a
    loop variable does not update the list: store the new velocity."""
    return gradient


@misconception(of="net.optim:update_velocity")
def velocity_dampened(right: Any, velocity: Any, gradient: Any, momentum: float) -> Any:
    """You scale the gradient by 1 - momentum, as in a moving average. Here the velocity receives
    the whole gradient."""
    return right(velocity, (1 - momentum) * gradient, momentum)


@misconception(of="net.optim:update_velocity")
def velocity_used_before_update(right: Any, velocity: Any, gradient: Any, momentum: float) -> Any:
    """You update the parameter with the previous velocity. Update the velocity first, then the
    parameter."""
    previous = velocity.copy()
    right(velocity, gradient, momentum)
    return previous


@misconception(of="net.optim:update_velocity")
def nesterov_momentum(right: Any, velocity: Any, gradient: Any, momentum: float) -> Any:
    """You use Nesterov momentum. Here the step is the learning rate times the velocity alone."""
    return gradient + momentum * right(velocity, gradient, momentum)


@misconception(of="net.optim:update_moment")
def adam_moments_not_stored(right: Any, moment: Any, sample: Any, beta: float) -> None:
    """Your moments are 0 at the start of every step. Assigning to a loop variable does not update
    the list: store the new m and v."""
    moment[...] = (1 - beta) * sample


@misconception(of="net.optim:correct_bias")
def adam_without_bias_correction(right: Any, moment: Any, **_: Any) -> Any:
    """You omit the bias correction. The moments start at 0, so they are too small in early steps
    unless they are divided by 1 - beta**t."""
    return moment


@misconception(of="net.optim:correct_bias")
def adam_step_count_constant(right: Any, moment: Any, beta: float, step_count: int) -> Any:
    """Your bias correction always uses t = 1. Increment t in every call of `step`, and raise beta
    to that power."""
    return right(moment, beta, 1)


@misconception(of="net.optim:correct_bias")
def adam_step_count_ahead(right: Any, moment: Any, beta: float, step_count: int) -> Any:
    """Your t is 2 in the first step. It must be 1."""
    return right(moment, beta, step_count + 1)


@misconception(of="net.optim:correct_bias")
def adam_stores_corrected_moments(right: Any, moment: Any, **rest: Any) -> Any:
    """You store the bias-corrected moments, so the correction is applied repeatedly. m_hat and
    v_hat are temporary: the next step starts from m and v."""
    moment[...] = right(moment=moment, **rest)
    return moment


@misconception(of="net.optim:Adam.step")
def adam_counts_parameters(right: Any, self: Any) -> None:
    """You increment t once for each parameter. It counts the calls of `step`, so increment it
    outside the loop."""
    state = self.parameters, self.first_moments, self.second_moments
    for parameter, m, v in zip(*state):
        self.parameters, self.first_moments, self.second_moments = [parameter], [m], [v]
        right(self=self)
    self.parameters, self.first_moments, self.second_moments = state


@misconception(of="net.optim:compute_direction")
def adam_eps_inside_root(right: Any, m_hat: Any, v_hat: Any, eps: float) -> Any:
    """You add eps inside the square root, as in batch normalisation. Adam adds it after the square
    root."""
    return right(m_hat, v_hat + eps, 0)


@misconception(of="net.optim:compute_direction")
def adam_without_eps(right: Any, m_hat: Any, v_hat: Any, eps: float) -> Any:
    """You do not use `self.eps`. It prevents a division by 0 where the gradients are 0."""
    return right(m_hat, v_hat, 0)


@misconception(of="net.optim:compute_direction")
def adam_without_root(right: Any, m_hat: Any, v_hat: Any, eps: float) -> Any:
    """You divide by v_hat. It estimates the squared gradient, so divide by its square root."""
    return right(m_hat, np.square(v_hat), eps)
