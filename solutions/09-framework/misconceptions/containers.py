"""Mistakes in Sequential."""

from typing import Any

from grader import misconception


@misconception(of="net.sequential:Sequential.forward")
def sequential_outputs_not_chained(right: Any, self: Any, x: Any) -> Any:
    """You pass the container's input to every layer. Each layer takes the previous one's output."""
    return [layer.forward(x) for layer in self.layers][-1]


@misconception(of="net.sequential:Sequential.backward")
def sequential_backward_in_forward_order(right: Any, self: Any, dout: Any) -> Any:
    """You backpropagate from the first layer to the last. dout is the gradient of the last layer's
    output, so start there."""
    return right(self=type(self)(*reversed(self.layers)), dout=dout)


@misconception(of="net.sequential:Sequential.backward")
def sequential_gradients_not_chained(right: Any, self: Any, dout: Any) -> Any:
    """You pass the container's dout to every layer. Each layer's upstream gradient is the dx that
    the next layer returns."""
    return [layer.backward(dout) for layer in reversed(self.layers)][-1]


@misconception(of="net.sequential:Sequential.backward")
def sequential_backward_skips_first_layer(right: Any, self: Any, dout: Any) -> Any:
    """Your backward loop omits the first layer. `range` excludes its stop value, so use stop -1 to
    count down to index 0."""
    return right(self=type(self)(*self.layers[1:]), dout=dout)


@misconception(of="net.sequential:Sequential.backward")
def sequential_reversed_in_place(right: Any, self: Any, dout: Any) -> Any:
    """You reverse `self.layers` in place, so the next forward pass runs in the wrong order. Iterate
    over `reversed(self.layers)`."""
    dx = right(self=self, dout=dout)
    self.layers.reverse()
    return dx


@misconception(of="net.sequential:Sequential.set_training")
def mode_not_propagated(right: Any, self: Any, training: bool) -> None:
    """You set only the container's mode. Dropout and batch normalisation read their own `training`
    attribute, so set it in every layer."""
    self.training = training


@misconception(of="net.sequential:Sequential.set_training")
def mode_not_recursive(right: Any, self: Any, training: bool) -> None:
    """You assign each layer's `training` attribute, which misses the layers of a nested Sequential.
    Call each layer's `set_training`."""
    for layer in (self, *self.layers):
        layer.training = training


@misconception(of="net.sequential:Sequential.set_training")
def container_mode_not_set(right: Any, self: Any, training: bool) -> None:
    """You set the layers' modes, but not the container's own `training` attribute."""
    for layer in self.layers:
        layer.set_training(training)
