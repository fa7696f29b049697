"""ReLU, the dense layer, dropout and local response normalisation."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="relu_backward")
def relu_mask_from_gradient(right: Any, dout: Any, x: Any) -> Any:
    """You keep the gradient where dout is positive. Keep it where the input x is positive, for
    either sign of dout."""
    return right(dout, dout)


@misconception(of="relu_backward")
def relu_output_for_slope(right: Any, dout: Any, x: Any) -> Any:
    """You multiply dout by the output of ReLU. The chain rule needs its derivative, which is 1 or
    0."""
    return right(dout, x) * x


@misconception(of="relu_backward")
def relu_slope_alone(right: Any, dout: Any, x: Any) -> Any:
    """You return only the derivative of ReLU. By the chain rule, multiply it by dout."""
    return right(np.ones(x.shape), x)


@misconception(of="dense_forward")
def dense_bias_omitted(right: Any, b: Any, **rest: Any) -> Any:
    """You leave out the dense layer's bias. Each unit has its own bias."""
    return right(b=0 * b, **rest)


@misconception(of="dense_backward")
def dense_dx_left_flat(right: Any, dout: Any, x: Any, W: Any) -> Any:
    """The dense layer's dx is still flattened. Reshape it to the shape of x."""
    return right(dout, x.reshape(len(x), -1), W)


@misconception(of="dense_backward")
def dense_averages_batch(right: Any, dout: Any, x: Any, W: Any) -> Any:
    """You average the dense layer's gradients over the batch. Sum them instead. If the loss is a
    mean, dout already includes the factor 1/N."""
    dx, dW, db = right(dout, x, W)
    return dx, dW / len(x), db / len(x)


@misconception(of="dropout_factor")
def dropout_not_rescaled(right: Any, p: float, **rest: Any) -> Any:
    """You do not rescale the kept values. Inverted dropout scales them up in training mode, so that
    the expected output equals the output in evaluation mode."""
    return right(p=0, **rest)


@misconception(of="dropout_factor")
def dropout_divides_by_p(right: Any, mask: Any, p: float, training: bool) -> Any:
    """You divide by p, the drop probability. To keep the expected value, divide by the keep
    probability."""
    return mask / p if training else right(mask, p, training)


@misconception(of="dropout_factor")
def dropout_scales_down(right: Any, mask: Any, p: float, training: bool) -> Any:
    """You multiply the kept values by 1 - p, which makes them smaller. They must become larger, to
    keep the expected value."""
    return mask * (1 - p) if training else right(mask, p, training)


@misconception(of="dropout_factor")
def dropout_mask_inverted(right: Any, mask: Any, **rest: Any) -> Any:
    """You drop the values that the mask keeps, and keep the others."""
    return right(mask=~mask, **rest)


@misconception(of="dropout_factor")
def dropout_in_evaluation(right: Any, mask: Any, p: float, training: bool) -> Any:
    """You also drop values in evaluation mode. In evaluation mode, dropout changes nothing."""
    return right(mask, p, True)


@misconception(of="dropout_factor")
def dropout_scales_in_evaluation(right: Any, mask: Any, p: float, training: bool) -> Any:
    """You multiply by 1 - p in evaluation mode, as in the original dropout. Inverted dropout scales
    only in training mode."""
    return right(mask, p, training) * (1 if training else 1 - p)


@misconception(of="dropout_factor")
def dropout_times_p_in_evaluation(right: Any, mask: Any, p: float, training: bool) -> Any:
    """You multiply by p in evaluation mode. Inverted dropout scales only in training mode, and
    changes nothing in evaluation mode."""
    return right(mask, p, training) * (1 if training else p)


@misconception(of="local_response_norm")
def lrn_alpha_over_size(right: Any, size: int, alpha: float, **rest: Any) -> Any:
    """You divide alpha by the window's size, as PyTorch does. AlexNet's formula takes the sum of
    the squares, not their mean."""
    return right(size=size, alpha=alpha / size, **rest)


@misconception(of="neighbours")
def lrn_window_ends_early(right: Any, channel: int, size: int) -> Any:
    """Your window omits its last channel. A slice or a range excludes its stop value."""
    return slice(right(channel, size).start, channel + size // 2)


@misconception(of="neighbours")
def lrn_negative_start(right: Any, channel: int, size: int) -> Any:
    """For the first channels, your window starts at a negative index, which Python counts from the
    end. Limit the start to 0."""
    return slice(channel - size // 2, right(channel, size).stop)
