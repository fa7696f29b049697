"""Mistakes in the state of a layer: gradients, running statistics, masks and caches."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="net.layers:accumulate_gradients")
def grad_overwritten(right: Any, parameters: Any, gradients: Any) -> None:
    """You assign to `grad`, which discards the gradients of earlier backward passes. Add to it.
    Only the optimizer's `zero_grad` resets it."""
    for parameter, gradient in zip(parameters, gradients):
        parameter.grad = gradient


@misconception(of="net.layers:accumulate_gradients")
def grad_not_stored(right: Any, parameters: Any, gradients: Any) -> None:
    """Your backward pass leaves `grad` unchanged. The optimizer reads each gradient from its
    Parameter's `grad`, so add it there."""


@misconception(of="net.layers:BatchNorm2d.forward")
def running_statistics_not_updated(right: Any, self: Any, x: Any) -> Any:
    """A running statistic does not change in training. Assign the new value to the layer's
    attribute, not to a local variable: evaluation mode reads it later."""
    statistics = self.running_mean, self.running_var
    out = right(self=self, x=x)
    self.running_mean, self.running_var = statistics
    return out


@misconception(of="net.layers:BatchNorm2d.forward")
def running_statistics_replaced(right: Any, self: Any, x: Any) -> Any:
    """You replace a running statistic with the batch's. It is a moving average, in which the batch
    has the weight `momentum`."""
    self.momentum = 1.0
    return right(self=self, x=x)


@misconception(of="net.layers:BatchNorm2d.forward")
def running_statistics_updated_in_evaluation(right: Any, self: Any, x: Any) -> Any:
    """You update the running statistics in evaluation mode, so test data changes the model. Update
    them only if `self.training`."""
    out = right(self=self, x=x)
    if not self.training:
        self.training = True
        with np.errstate(all="ignore"):
            right(self=self, x=x)
        self.training = False
    return out


@misconception(of="net.layers:BatchNorm2d.forward")
def running_statistics_used_in_training(right: Any, self: Any, x: Any) -> Any:
    """You normalise with the running statistics in training mode. Training uses the batch's own
    mean and variance, and only updates the running ones."""
    training = self.training
    right(self=self, x=x)
    self.training = False
    out = right(self=self, x=x)
    self.training = training
    return out


@misconception(of="net.layers:sample_mask")
def dropout_keeps_with_p(right: Any, layer: Any, shape: Any) -> Any:
    """You keep an element with probability p. Here p is the probability of dropping it."""
    return ~right(layer, shape)


@misconception(of="net.layers:sample_mask")
def dropout_mask_shared_by_samples(right: Any, layer: Any, shape: Any) -> Any:
    """You apply one mask to every sample. Sample a mask with the shape of the whole batch."""
    return np.broadcast_to(right(layer, shape[1:]), shape)


@misconception(of="net.layers:Dropout.backward")
def dropout_mask_resampled(right: Any, self: Any, dout: Any) -> Any:
    """You sample a new mask in `backward`. The gradient flows through the elements that `forward`
    kept, so cache that mask."""
    return self.forward(dout)


@misconception(of="net.layers:Dropout.backward")
def dropout_gradient_not_rescaled(right: Any, self: Any, dout: Any) -> Any:
    """Your dx omits the factor 1 / (1 - p). It multiplies the kept elements, so it also multiplies
    their gradient."""
    return right(self=self, dout=dout) * (1 - self.p if self.training else 1)


@misconception(of="net.layers:LSTM.forward")
def lstm_state_persists(right: Any, self: Any, x: Any) -> Any:
    """Your LSTM starts from the final states of its previous call. Batches are independent, so
    reset both states to 0 in `forward`."""
    self.history = np.concatenate([getattr(self, "history", x[:0]), x])
    h = right(self=type(self)(self.W.value, self.b.value), x=self.history)
    right(self=self, x=x)
    return h[-len(x) :]


@misconception(of="net.layers:LSTM.forward")
def lstm_cache_not_reset(right: Any, self: Any, x: Any) -> Any:
    """Your backward pass reads the cache of an earlier `forward` call. If you append each time step
    to a list, empty the list at the start of `forward`."""
    previous_inputs = getattr(self, "inputs", None)
    h = right(self=self, x=x)
    self.inputs = previous_inputs or self.inputs
    return h
