"""The container that composes layers. It is graded with the example layers of base.py."""

import numpy as np

from .base import Layer, Parameter


class Sequential(Layer):
    """The composition of one or more `layers`, any of which may itself be a Sequential."""

    def __init__(self, *layers: Layer) -> None:
        self.layers = list(layers)

    def get_parameters(self) -> list[Parameter]:
        return [parameter for layer in self.layers for parameter in layer.get_parameters()]

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Apply the layers to x in order, each to the previous output, and return the last."""
        # BEGIN SOLUTION
        for layer in self.layers:
            x = layer.forward(x)
        return x
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Backpropagate dout through every layer once, and return dx. Do not reorder `layers`."""
        # BEGIN SOLUTION
        for layer in reversed(self.layers):
            dout = layer.backward(dout)
        return dout
        # END SOLUTION

    def set_training(self, training: bool) -> None:
        """Set the attribute `training` of this container and of every layer in it, at any depth."""
        # BEGIN SOLUTION
        self.training = training
        for layer in self.layers:
            layer.set_training(training)
        # END SOLUTION
