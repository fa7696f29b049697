"""Output indices, loop ranges and flat indices, in convolution and pooling."""

from typing import Any

import numpy as np

from grader import misconception


def copy_to_transposed_buffer(out: Any) -> Any:
    """Store `out` element by element in an array of shape (N, C, OW, OH)."""
    buffer = np.zeros(out.swapaxes(2, 3).shape)
    for i, j in np.ndindex(out.shape[2:]):
        buffer[:, :, i, j] = out[:, :, i, j]
    return buffer


def store_with_height_as_row_length(out: Any) -> Any:
    """Store element (i, j) of each map at flat index `i * OH + j`."""
    flat = np.zeros((*out.shape[:2], out[0, 0].size))
    for i, j in np.ndindex(out.shape[2:]):
        flat[:, :, i * out.shape[2] + j] = out[:, :, i, j]
    return flat.reshape(out.shape)


def read_with_height_as_row_length(padded: Any, kernel: Any, stride: Any) -> Any:
    """Read element (i, j) from flat index `i * height + j`, up to the end of the last window."""
    height, width = padded.shape[2:] - np.subtract(padded.shape[2:], kernel) % stride
    indices = np.arange(height)[:, None] * padded.shape[2] + np.arange(width)
    return padded.reshape(*padded.shape[:2], -1)[:, :, indices]


@misconception(of="positions")
def loops_over_input_size(right: Any, shape: Any, stride: Any, **_: Any) -> Any:
    """Your loop ranges come from the input's height and width. That works only with "same"
    padding. Loop over the output's height and width."""
    return np.ndindex(-(-shape[2] // stride[0]), -(-shape[3] // stride[1]))


@misconception(of="conv2d_forward")
def conv_buffer_transposed(right: Any, **rest: Any) -> Any:
    """You swap the output's height and width, either in its shape or in your loops and indices. The
    height is axis 2, and the width is axis 3."""
    return copy_to_transposed_buffer(right(**rest))


@misconception(of="pool")
def pool_buffer_transposed(right: Any, **rest: Any) -> Any:
    """You swap the output's height and width, either in its shape or in your loops and indices. The
    height is axis 2, and the width is axis 3."""
    return copy_to_transposed_buffer(right(**rest))


@misconception(of="conv2d_forward")
def conv_window_index_uses_height(right: Any, **rest: Any) -> Any:
    """You compute a window's flat index with the output's height. In row-major order, the length of
    a row is the output's width."""
    return store_with_height_as_row_length(right(**rest))


@misconception(of="pool")
def pool_window_index_uses_height(right: Any, **rest: Any) -> Any:
    """You compute a window's flat index with the output's height. In row-major order, the length of
    a row is the output's width."""
    return store_with_height_as_row_length(right(**rest))


@misconception(of="kernel_gradient")
def dw_window_index_uses_height(right: Any, dout: Any, **rest: Any) -> Any:
    """You compute a window's flat index with the output's height. In row-major order, the length of
    a row is the output's width."""
    window_ids = np.arange(1, dout[0, 0].size + 1).reshape(1, 1, *dout.shape[2:])
    stored_ids = store_with_height_as_row_length(window_ids)
    # Each element of dout is multiplied by the window that is stored at its flat index.
    matches = stored_ids[0, 0, :, :, None, None] == window_ids
    weights = np.einsum("nfij,ijuv->nfuv", dout, matches)
    return right(dout=weights, **rest)


@misconception(of="input_gradient")
def dx_window_row_uses_height(right: Any, dout: Any, **rest: Any) -> Any:
    """You get a window's row by dividing its flat index by the output's height. In row-major order,
    the length of a row is the output's width."""
    moved = np.zeros(dout.shape)
    for flat_index, (i, j) in enumerate(np.ndindex(dout.shape[2:])):
        if (row := flat_index // dout.shape[2]) < dout.shape[2]:
            moved[:, :, row, j] += dout[:, :, i, j]
        elif rest["w"].shape[2] > 1:  # a kernel of one row broadcasts to the empty slice
            raise ValueError(f"window row {row} is outside the padded input")
    return right(dout=moved, **rest)


@misconception(of="conv2d_forward")
def conv_input_index_uses_height(
    right: Any, reference: Any, x: Any, padding: Any, **rest: Any
) -> Any:
    """You compute flat indices into the input with its height. In row-major order, the length of a
    row is the padded input's width."""
    padded, kernel = reference.pad(x, padding), rest["w"].shape[2:]
    misread = read_with_height_as_row_length(padded, kernel, rest["stride"])
    return right(x=misread, padding=(0, 0), **rest)


@misconception(of="kernel_gradient")
def dw_input_index_uses_height(
    right: Any, reference: Any, x: Any, padding: Any, **rest: Any
) -> Any:
    """You compute flat indices into the input with its height. In row-major order, the length of a
    row is the padded input's width."""
    padded = reference.pad(x, padding)
    misread = read_with_height_as_row_length(padded, rest["kernel"], rest["stride"])
    return right(x=misread, padding=(0, 0), **rest)


def fill_strided_blocks(right: Any, block: Any, stride: Any, **rest: Any) -> Any:
    """Step through the output by `stride`, and fill `block` from the window at the same index."""
    out, dense = 0 * right(stride=stride, **rest), right(stride=(1, 1), **rest)
    for i in range(0, out.shape[2], stride[0]):
        for j in range(0, out.shape[3], stride[1]):
            out[:, :, i : i + block[0], j : j + block[1]] = dense[:, :, i, j, None, None]
    return out


@misconception(of="pool")
def pool_output_indexed_like_input(right: Any, **rest: Any) -> Any:
    """You use the same indices for the input and the output. Each window gives one output element.
    The output index increases by 1, while the window's start increases by the stride."""
    return fill_strided_blocks(right, (1, 1), **rest)


@misconception(of="pool")
def pool_output_sliced_like_input(right: Any, **rest: Any) -> Any:
    """You use the same indices for the input and the output. Each window gives one output element.
    The output index increases by 1, while the window's start increases by the stride."""
    return fill_strided_blocks(right, rest["size"], **rest)


@misconception(of="conv2d_forward")
def conv_output_indexed_like_input(right: Any, **rest: Any) -> Any:
    """You use the same indices for the input and the output. Each window gives one output element.
    The output index increases by 1, while the window's start increases by the stride."""
    return fill_strided_blocks(right, (1, 1), **rest)
