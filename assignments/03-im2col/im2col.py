"""Convolution as one matrix product.

You may import NumPy and the standard library, and add functions of your own.

Arrays are float64, and images have the axes (sample, channel, row, column). `kernel`, `stride` and
`padding` are the (height, width) pairs of integers (KH, KW), (SH, SW) and (PH, PW). The two values
of a pair may differ, and images may be non-square. Every input is valid: at least one patch fits.

Padding, which may be 0, adds PH rows of zeros above and PH below, and PW columns of zeros to the
left and PW to the right. The patches form a grid of

    OH = floor((H + 2*PH - KH) / SH) + 1    rows and
    OW = floor((W + 2*PW - KW) / SW) + 1    columns.

Patch (i, j) has its top left corner at row i*SH and column j*SW of the padded input. Rows and
columns after the last complete patch are ignored.
"""

import numpy as np


def im2col(
    x: np.ndarray, kernel: tuple[int, int], stride: tuple[int, int], padding: tuple[int, int]
) -> np.ndarray:
    """Copy each patch of the zero-padded input x, (N, C, H, W), into its own column.

    Return cols, (N, C*KH*KW, OH*OW): one matrix for each sample, ordered as by PyTorch's unfold.
    Patch (i, j) is column i*OW + j. Its value in channel c, at row u and column v of the patch,
    is in row (c*KH + u)*KW + v.
    """
    raise NotImplementedError


def col2im(
    cols: np.ndarray,
    input_shape: tuple[int, int, int, int],
    kernel: tuple[int, int],
    stride: tuple[int, int],
    padding: tuple[int, int],
) -> np.ndarray:
    """Add each entry of cols to the element that im2col would have copied it from.

    cols:        any array of shape (N, C*KH*KW, OH*OW), ordered as in im2col
    input_shape: (N, C, H, W), without padding

    Return an image of shape input_shape. This is the adjoint of im2col, not its inverse. An element
    in several patches gets the sum of their entries, and an element in no patch gets 0. Entries
    that belong to the padding are discarded.
    """
    raise NotImplementedError


def conv2d_forward_im2col(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: tuple[int, int], padding: tuple[int, int]
) -> np.ndarray:
    """Compute a convolution layer as a matrix product.

    x: the input, (N, C, H, W)
    w: F filters, (F, C, KH, KW), which are not flipped
    b: one bias for each filter, (F,)

    Return out, (N, F, OH, OW). out[n, f, i, j] is the sum of patch (i, j) of sample n times
    filter f, over all channels, plus b[f].

    It must call this file's im2col, or it scores 0.
    """
    raise NotImplementedError


def conv2d_backward_im2col(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: tuple[int, int],
    padding: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Backpropagate the upstream gradient dout through conv2d_forward_im2col.

    dout is the gradient with respect to the layer's output, (N, F, OH, OW). The other arguments
    are those of the forward pass.

    Return (dx, dw, db), shaped (N, C, H, W), (F, C, KH, KW) and (F,). Nothing is averaged over
    the batch.

    It must call this file's col2im, or it scores 0. Numerical differentiation also scores 0.
    """
    raise NotImplementedError
