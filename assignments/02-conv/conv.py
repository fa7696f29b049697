"""Convolution and pooling layers, forward and backward.

You may import NumPy and the standard library, and add functions of your own.

Arrays are float64, with the axes (sample, channel, row, column). `size`, `stride` and `padding` are
(height, width) pairs of integers. The two values of a pair may differ, so images and kernels may be
non-square. Every input is valid: at least one window fits.

With windows of KH x KW, strides (SH, SW) and padding (PH, PW), the output has

    OH = floor((H + 2*PH - KH) / SH) + 1    rows and
    OW = floor((W + 2*PW - KW) / SW) + 1    columns.

Window (i, j) has its top left corner at row i*SH and column j*SW of the padded input. Rows and
columns after the last complete window are ignored. Pooling has no padding.
"""

import numpy as np


def conv2d_forward(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: tuple[int, int], padding: tuple[int, int]
) -> np.ndarray:
    """Slide each filter over the zero-padded input, without flipping it.

    x:       the input, (N, C, H, W)
    w:       F filters, (F, C, KH, KW)
    b:       one bias for each filter, (F,)
    stride:  (SH, SW), each 1 or more
    padding: (PH, PW), each 0 or more: PH rows of zeros above and PH below, PW columns of zeros to
             the left and PW to the right

    Return out, (N, F, OH, OW). out[n, f, i, j] is the sum of window (i, j) of sample n times
    filter f, over all channels, plus b[f]. There is no activation function.
    """
    raise NotImplementedError


def conv2d_backward(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: tuple[int, int],
    padding: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Backpropagate the upstream gradient dout through conv2d_forward.

    dout is the gradient with respect to the layer's output, (N, F, OH, OW). The other arguments
    are those of the forward pass.

    Return (dx, dw, db), shaped (N, C, H, W), (F, C, KH, KW) and (F,). Nothing is averaged over
    the batch, and an element of x that is in no window has gradient 0.

    Derive the gradients: numerical differentiation scores 0.
    """
    raise NotImplementedError


def max_pool2d_forward(x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """Return the maximum of each window, separately for each sample and channel.

    x:      the input, (N, C, H, W); any finite numbers, including very negative ones
    size:   the window, (KH, KW)
    stride: (SH, SW); windows overlap where it is less than `size`, and leave gaps where it is more

    Return out, (N, C, OH, OW).
    """
    raise NotImplementedError


def max_pool2d_backward(
    dout: np.ndarray, x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]
) -> np.ndarray:
    """Backpropagate the upstream gradient dout through max_pool2d_forward.

    dout is the gradient with respect to the layer's output, (N, C, OH, OW). The other arguments
    are those of the forward pass. x may contain very negative numbers. A value may occur twice in
    x, but each window has a unique maximum.

    Return dx, (N, C, H, W). An element that is not the maximum of any window has gradient 0.

    Derive the gradient: numerical differentiation scores 0.
    """
    raise NotImplementedError


def avg_pool2d_forward(x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """Return the mean of each window, separately for each sample and channel.

    The arguments are as for max_pool2d_forward. Return out, (N, C, OH, OW).
    """
    raise NotImplementedError


def avg_pool2d_backward(
    dout: np.ndarray, x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]
) -> np.ndarray:
    """Backpropagate the upstream gradient dout through avg_pool2d_forward.

    dout is the gradient with respect to the layer's output, (N, C, OH, OW). The other arguments
    are those of the forward pass.

    Return dx, (N, C, H, W). An element that is in no window has gradient 0.

    Derive the gradient: numerical differentiation scores 0.
    """
    raise NotImplementedError
