"""Shapes, parameters and receptive fields: the arithmetic of a convolutional network.

You may import NumPy and the standard library. Every number that you return is an integer:
24, not 24.0. Only `conv_output_size` can receive a kernel that does not fit.
"""

from typing import Any


def conv_output_size(
    size: int, kernel: int, stride: int = 1, padding: int = 0, dilation: int = 1
) -> int:
    """Return the output size of a convolution along one axis.

    size:     the input's length, before padding.
    kernel:   the number of weights along this axis.
    stride:   how far the kernel moves between positions.
    padding:  the number of zeros added on each side.
    dilation: the distance between neighbouring weights; 1 means no gaps.

    Elements after the last complete window are ignored. Raise ValueError if the dilated kernel is
    longer than the padded input.
    """
    raise NotImplementedError


def same_padding(size: int, kernel: int, stride: int = 1) -> tuple[int, int]:
    """Return the smallest padding (before, after) that gives ceil(size / stride) outputs.

    Neither number is negative. Split the total evenly; if it is odd, the extra zero goes after.
    There is no dilation, and the kernel may be longer than the unpadded input.
    """
    raise NotImplementedError


def conv2d_output_shape(
    input_shape: tuple[int, int, int, int],
    filters: int,
    kernel: tuple[int, int],
    stride: tuple[int, int],
    padding: tuple[int, int],
) -> tuple[int, int, int, int]:
    """Return the output shape (N, F, OH, OW) of a layer of F `filters`, for input (N, C, H, W).

    `kernel`, `stride` and `padding` are (height, width) pairs. Padding is added on both sides. Rows
    and columns after the last complete window are ignored.
    """
    raise NotImplementedError


def conv2d_param_count(
    in_channels: int, filters: int, kernel: tuple[int, int], bias: bool = True
) -> int:
    """Return the number of parameters of a convolutional layer.

    `kernel` is a (height, width) pair, and every filter uses all the input channels. If `bias` is
    true, each filter also has one bias.
    """
    raise NotImplementedError


def receptive_field(layers: list[tuple[int, int]]) -> int:
    """Return the size of one output's receptive field along one axis, in input elements.

    Count from the first element that the output depends on to the last, including any gaps.
    `layers` contains one or more (kernel, stride) pairs of integers, in network order. The output
    is in the last layer, far from any border. There is no dilation.
    """
    raise NotImplementedError


def network_summary(
    input_shape: tuple[int, int, int, int], layers: list[tuple[Any, ...]]
) -> tuple[list[tuple[int, ...]], list[int], list[int]]:
    """Summarise one or more layers, in network order, for an input of shape (N, C, H, W).

    A layer is one of these, where kernel, size, stride and padding are (height, width) pairs:

        ("conv", filters, kernel, stride, padding)   a convolution with one bias per filter
        ("pool", size, stride)                       pools each channel separately; no padding
        ("dense", units)                             fully connected, with one bias per unit

    Rows and columns after the last complete window are ignored. A dense layer flattens each sample
    of its input and gives the shape (N, units). Only dense layers follow a dense layer.

    Returns three lists, each with one entry per layer and none for the input:
        shapes:      the shape of the layer's output, as a tuple that starts with N.
        parameters:  the number of parameters of the layer, which may be 0.
        activations: the number of values in the layer's output, for the whole batch.
    """
    raise NotImplementedError
