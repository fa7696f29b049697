from functools import reduce

from .base import Layer


class Sequential(Layer):
    def __init__(self, *layers):
        self.layers = list(layers)

    def get_parameters(self):
        return [parameter for layer in self.layers for parameter in layer.get_parameters()]

    def forward(self, x):
        return reduce(lambda out, layer: layer.forward(out), self.layers, x)

    def backward(self, dout):
        return reduce(lambda dx, layer: layer.backward(dx), self.layers[::-1], dout)

    def set_training(self, training):
        super().set_training(training)
        for layer in self.layers:
            layer.set_training(training)
