"""The other layers of a convolutional network, a residual block, and a whole small network.

You may import NumPy, the standard library and your own files, and add functions of your own.

The last four functions need convolution and pooling. Copy your conv.py into this directory, call
`conv.conv2d_forward(...)` and so on, and submit both files. A bug in conv.py makes those four wrong
too, so make sure that `grader check conv.py` passes first.

Arrays are float64 unless stated, and images have the axes (sample, channel, row, column). Any size
may be 1 unless stated. No input to a ReLU is exactly 0. There are no caches: a backward pass
recomputes what it needs. Each gradient has the shape of its array (dx like x, and so on).

Derive every gradient: numerical differentiation scores 0.
"""

import numpy as np

try:
    import conv  # type: ignore[import-not-found, unused-ignore]
except ModuleNotFoundError:  # the first eleven functions do not need it

    class Missing:
        def __getattr__(self, name: str) -> None:
            raise FileNotFoundError(f"{name} needs your conv.py, in the same directory as cnn.py")

    conv = Missing()


def relu_forward(x: np.ndarray) -> np.ndarray:
    """Return max(x, 0) for each element of x, which has one axis or more."""
    raise NotImplementedError


def relu_backward(dout: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return dx, given the gradient dout of relu_forward's output, and its input x."""
    raise NotImplementedError


def dense_forward(x: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A fully connected layer of M units, with no activation function.

    x: (N, D), or images (N, C, H, W) that are first flattened to D values each, in NumPy's
       usual order: channel by channel, and row by row within a channel
    W: (M, D), a row of weights for each unit
    b: (M,)

    Return out, (N, M).
    """
    raise NotImplementedError


def dense_backward(
    dout: np.ndarray, x: np.ndarray, W: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Backpropagate dout, (N, M), through dense_forward.

    Return (dx, dW, db). dx has the shape of x before flattening. Nothing is averaged over the
    batch.
    """
    raise NotImplementedError


def softmax_cross_entropy(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean, over the samples, of -ln(the softmax probability of the true class).

    logits: (N, K), a score for each of K >= 2 classes
    labels: (N,), integers from 0 to K - 1

    Return (loss, dlogits): a number, and its gradient.

    Your code must be numerically stable. Logits, and their differences, may be in the thousands.
    The loss must be correct even when the true class's probability underflows to 0, so do not clip
    that probability or add a constant to it.
    """
    raise NotImplementedError


def batchnorm_train(
    x: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    running_mean: np.ndarray,
    running_var: np.ndarray,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Batch normalisation of images x, (N, C, H, W), in training. The other arrays are (C,).

    Each channel has m = N*H*W >= 2 values, with a mean and a variance (which divides by m):

        out          = gamma * (x - mean) / sqrt(var + eps) + beta
        running_mean = (1 - momentum) * running_mean + momentum * mean
        running_var  = (1 - momentum) * running_var  + momentum * var * m / (m - 1)

    Return (out, running_mean, running_var), with the updated running statistics.
    """
    raise NotImplementedError


def batchnorm_eval(
    x: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    running_mean: np.ndarray,
    running_var: np.ndarray,
    eps: float = 1e-5,
) -> np.ndarray:
    """Batch normalisation in evaluation mode, with the running statistics.

    The arguments are as for batchnorm_train, but m may be 1. Return out, (N, C, H, W).
    """
    raise NotImplementedError


def batchnorm_backward(
    dout: np.ndarray, x: np.ndarray, gamma: np.ndarray, eps: float = 1e-5
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Backpropagate dout, (N, C, H, W), through the `out` of batchnorm_train.

    Return (dx, dgamma, dbeta).
    """
    raise NotImplementedError


def dropout_forward(x: np.ndarray, mask: np.ndarray, p: float, training: bool = True) -> np.ndarray:
    """Inverted dropout, with a given mask.

    x:    any array
    mask: booleans, shaped like x: True where a value is kept
    p:    the drop probability that was used to sample the mask, 0 <= p < 1

    In training, dropped values become 0 and kept ones are divided by 1 - p. Otherwise all the
    values are unchanged. Return out, shaped like x.
    """
    raise NotImplementedError


def dropout_backward(
    dout: np.ndarray, mask: np.ndarray, p: float, training: bool = True
) -> np.ndarray:
    """Backpropagate dout through dropout_forward with the same mask, p and mode. Return dx."""
    raise NotImplementedError


def local_response_norm(
    x: np.ndarray, size: int, alpha: float, beta: float, k: float
) -> np.ndarray:
    """AlexNet's normalisation of images x, (N, C, H, W), across neighbouring channels.

        out = x / (k + alpha * s) ** beta

    s is the sum of the squares of x, at the same sample and pixel, over the `size` channels
    centred on this one. `size` is odd, and may be more than C. Channels outside 0 to C - 1 count as
    0. Unlike in PyTorch, alpha is not divided by `size`. Return out, shaped like x.
    """
    raise NotImplementedError


def residual_forward(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> np.ndarray:
    """A residual block, without batch normalisation: out = relu(x + conv2(relu(conv1(x)))).

    x:      (N, C, H, W)
    w1, b1: conv1's filters (F, C, K, K) and biases (F,)
    w2, b2: conv2's filters (C, F, K, K) and biases (C,)

    K is odd. Both convolutions have stride 1 and padding K // 2 on both axes, so the maps keep
    their size. Return out, (N, C, H, W).
    """
    raise NotImplementedError


def residual_backward(
    dout: np.ndarray, x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Backpropagate dout, (N, C, H, W), through residual_forward.

    Return (dx, dw1, db1, dw2, db2).
    """
    raise NotImplementedError


def cnn_forward(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, W_out: np.ndarray, b_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A small classifier: convolution, ReLU, max pooling and a dense layer.

    x:            (N, C, H, W), with H and W at least 2
    w, b:         filters (F, C, K, K) and biases (F,); K is odd, the stride 1, the padding K // 2
    W_out, b_out: the dense layer, (classes, F * (H // 2) * (W // 2)) and (classes,)

    Pooling has 2x2 windows and stride 2, and ignores the last row or column if H or W is odd.

    Return (maps, logits): the feature maps after the ReLU and before pooling, (N, F, H, W), and
    the dense layer's output, (N, classes), with no softmax.
    """
    raise NotImplementedError


def cnn_loss(
    x: np.ndarray,
    labels: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    W_out: np.ndarray,
    b_out: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The softmax cross-entropy of cnn_forward's logits, and its gradients.

    labels is as for softmax_cross_entropy. A pooling window has several equal maxima only if the
    ReLU has set all its values to 0. The gradient through the ReLU is then 0, so it does not matter
    which element you choose.

    Return (loss, dw, db, dW_out, db_out).
    """
    raise NotImplementedError
