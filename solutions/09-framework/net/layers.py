"""The layers. `Scale` and `Tanh` in base.py are examples of the interface.

You may import NumPy, the standard library and your own files. Arrays are float64, images are laid
out as (sample, channel, row, column), and any size may be 1 unless stated. In every layer:

- `forward(x)` returns the output. It may store anything in attributes of your choice, and may be
  called many times: the cache of an earlier call must not affect a later one.
- `backward(dout)` takes the upstream gradient for the latest `forward` call, and returns dx, shaped
  like x. It adds each parameter's gradient to that parameter's `grad`, which may be nonzero.
  Nothing is averaged over the batch.
- Neither method modifies its argument. Keep the attributes that `__init__` sets.

Derive every gradient: numerical differentiation scores 0.
"""

# BEGIN SOLUTION
import cnn
import conv
import lstm

# END SOLUTION
import numpy as np

from .base import Layer, Parameter


class Dense(Layer):
    """A fully connected layer of M units. W is (M, D), one row per unit, and b is (M,)."""

    def __init__(self, W: np.ndarray, b: np.ndarray) -> None:
        self.W = Parameter(W)
        self.b = Parameter(b)

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return W x + b for each sample, (N, M).

        x is (N, D), or images (N, C, H, W) that are first flattened to D values each, in NumPy's
        default order.
        """
        # BEGIN SOLUTION
        self.x = x
        return cnn.dense_forward(x, self.W.value, self.b.value)
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx, shaped like x before flattening, and add to `W.grad` and `b.grad`."""
        # BEGIN SOLUTION
        dx, *gradients = cnn.dense_backward(dout, self.x, self.W.value)
        accumulate_gradients([self.W, self.b], gradients)
        return dx
        # END SOLUTION


class ReLU(Layer):
    """The ReLU activation. No element of its input is exactly 0."""

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return max(x, 0) for each element of x, which has one axis or more."""
        # BEGIN SOLUTION
        self.x = x
        return cnn.relu_forward(x)
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx."""
        # BEGIN SOLUTION
        return cnn.relu_backward(dout, self.x)
        # END SOLUTION


class Conv2d(Layer):
    """A convolution with filters w, (F, C, KH, KW), and biases b, (F,).

    `stride` and `padding` are (rows, columns) pairs. The padding is zeros, on both sides of an
    axis. As in PyTorch, the kernel is not flipped.
    """

    def __init__(
        self,
        w: np.ndarray,
        b: np.ndarray,
        stride: tuple[int, int] = (1, 1),
        padding: tuple[int, int] = (0, 0),
    ) -> None:
        self.w = Parameter(w)
        self.b = Parameter(b)
        self.stride = stride
        self.padding = padding

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return the feature maps (N, F, OH, OW) of x, (N, C, H, W).

        OH = (H + 2 * padding[0] - KH) // stride[0] + 1, and OW likewise. Both are at least 1.
        Rows and columns after the last complete window are ignored.
        """
        # BEGIN SOLUTION
        self.x = x
        return conv.conv2d_forward(x, self.w.value, self.b.value, self.stride, self.padding)
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx, without padding, and add to `w.grad` and `b.grad`."""
        # BEGIN SOLUTION
        dx, *gradients = conv.conv2d_backward(dout, self.x, self.w.value, self.stride, self.padding)
        accumulate_gradients([self.w, self.b], gradients)
        return dx
        # END SOLUTION


class BatchNorm2d(Layer):
    """Batch normalisation of images. gamma, beta and the running statistics are (C,)."""

    def __init__(
        self, gamma: np.ndarray, beta: np.ndarray, momentum: float = 0.1, eps: float = 1e-5
    ) -> None:
        self.gamma = Parameter(gamma)
        self.beta = Parameter(beta)
        self.momentum = momentum
        self.eps = eps
        self.running_mean: np.ndarray = np.zeros(len(gamma))
        self.running_var: np.ndarray = np.ones(len(gamma))

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return gamma * (x - mean) / sqrt(var + eps) + beta for each channel of x, (N, C, H, W).

        If `self.training`, mean and var are those of the channel's m = N*H*W >= 2 values, and var
        divides by m. The call then also updates two attributes:

            running_mean = (1 - momentum) * running_mean + momentum * mean
            running_var  = (1 - momentum) * running_var  + momentum * var * m / (m - 1)

        Otherwise mean and var are `running_mean` and `running_var`, which do not change, and m may
        be 1.
        """
        # BEGIN SOLUTION
        self.x = x
        state = self.gamma.value, self.beta.value, self.running_mean, self.running_var
        if not self.training:
            return cnn.batchnorm_eval(x, *state, self.eps)
        result = cnn.batchnorm_train(x, *state, self.momentum, self.eps)
        out, self.running_mean, self.running_var = result
        return out
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx, and add to `gamma.grad` and `beta.grad`. It is called in training only."""
        # BEGIN SOLUTION
        dx, *gradients = cnn.batchnorm_backward(dout, self.x, self.gamma.value, self.eps)
        accumulate_gradients([self.gamma, self.beta], gradients)
        return dx
        # END SOLUTION


class Dropout(Layer):
    """Inverted dropout with the drop probability p, 0 <= p < 1. Use `rng` for all randomness."""

    def __init__(self, p: float, rng: np.random.Generator) -> None:
        self.p = p
        self.rng = rng

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return an array shaped like x, which has one axis or more.

        If `self.training`, each element is 0 with probability p, independently of other elements
        and of earlier calls, and is otherwise divided by 1 - p. Any method of sampling is accepted.
        In evaluation mode the output equals x.
        """
        # BEGIN SOLUTION
        self.mask = sample_mask(self, x.shape)
        return cnn.dropout_forward(x, self.mask, self.p, self.training)
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx, for the mask and the mode of the latest `forward` call."""
        # BEGIN SOLUTION
        return cnn.dropout_backward(dout, self.mask, self.p, self.training)
        # END SOLUTION


class LSTM(Layer):
    """An LSTM with H hidden units, over sequences of D features.

    W is (4H, H + D), and acts on [h_prev, x_t]: its first H columns multiply the hidden state.
    b is (4H,). The four blocks of W [h_prev, x_t] + b are a_f, a_i, a_g and a_o, in that order:

        f = sigmoid(a_f)    i = sigmoid(a_i)    g = tanh(a_g)    o = sigmoid(a_o)
        c = f * c_prev + i * g
        h = o * tanh(c)
    """

    def __init__(self, W: np.ndarray, b: np.ndarray) -> None:
        self.W = Parameter(W)
        self.b = Parameter(b)

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return the hidden state after each time step of x, (T, N, D), as one array (T, N, H).

        Every call starts from hidden and cell states of 0.
        """
        # BEGIN SOLUTION
        h0, c0 = np.zeros((2, x.shape[1], len(self.b.value) // 4))
        self.inputs = x, h0, c0
        return lstm.lstm_forward(*self.inputs, self.W.value, self.b.value)[0]
        # END SOLUTION

    def backward(self, dout: np.ndarray) -> np.ndarray:
        """Return dx, and add to `W.grad` and `b.grad`, through all the time steps.

        dout, (T, N, H), is the upstream gradient of each hidden state. It does not include the
        gradient from later time steps. Do not clip.
        """
        # BEGIN SOLUTION
        dx, _, _, *gradients = lstm.lstm_backward(dout, *self.inputs, self.W.value, self.b.value)
        accumulate_gradients([self.W, self.b], gradients)
        return dx
        # END SOLUTION


# BEGIN SOLUTION
def accumulate_gradients(parameters: list[Parameter], gradients: list[np.ndarray]) -> None:
    for parameter, gradient in zip(parameters, gradients):
        parameter.grad += gradient


def sample_mask(layer: Dropout, shape: tuple[int, ...]) -> np.ndarray:
    """Return a boolean array that is True where an element is kept."""
    return layer.rng.random(shape) >= layer.p


# END SOLUTION
