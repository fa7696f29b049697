"""Batch normalisation."""

from typing import Any

import numpy as np

from grader import misconception


def flatten_to_channels(x: Any) -> Any:
    """Return `x` as (N, C*H*W, 1, 1), so that each pixel is normalised separately."""
    return x.reshape(len(x), -1, 1, 1)


def reshape_without_transpose(x: Any) -> Any:
    """Return `x` as (N*H*W, C, 1, 1) in its memory order, which mixes the channels."""
    return x.reshape(-1, x.shape[1], 1, 1)


@misconception(of="deviation")
def batchnorm_without_eps(right: Any, var: Any, eps: float) -> Any:
    """You do not use the argument eps. It prevents a division by 0 when a channel's variance is
    0."""
    return right(var, 0)


@misconception(of="deviation")
def batchnorm_eps_outside_root(right: Any, var: Any, eps: float) -> Any:
    """You add eps to the standard deviation. Add it to the variance, inside the square root."""
    return right(var, 0) + eps


@misconception(of="deviation")
def batchnorm_divides_by_variance(right: Any, **rest: Any) -> Any:
    """You divide by the variance. Divide by its square root."""
    return right(**rest) ** 2


@misconception(of="deviation")
def batchnorm_divides_by_variance_without_eps(right: Any, var: Any, eps: float) -> Any:
    """You divide by the variance, without eps. Add eps to the variance, then divide by the square
    root of that sum."""
    return var


@misconception(of="batchnorm_train")
def batchnorm_unbiased_output(right: Any, x: Any, gamma: Any, eps: float, **rest: Any) -> Any:
    """You normalise with the unbiased variance, which divides by m - 1. Normalise with the biased
    variance. Only the running variance uses the unbiased one."""
    ratio = 1 - 1 / x[:, 0].size
    return right(x=x, gamma=gamma * ratio**0.5, eps=eps * ratio, **rest)


@misconception(of="batchnorm_train")
def batchnorm_for_each_pixel(right: Any, x: Any, gamma: Any, beta: Any, **rest: Any) -> Any:
    """You compute the statistics over the samples only, as for a dense layer. Compute one mean and
    variance per channel, over all samples, rows and columns."""
    pixel_gamma, pixel_beta = np.repeat([gamma, beta], x[0, 0].size, axis=1)
    with np.errstate(invalid="ignore"):  # the unused running variance is NaN for one sample
        out = right(flatten_to_channels(x), pixel_gamma, pixel_beta, 0, 0, eps=rest["eps"])[0]
    return out.reshape(x.shape), *right(x=x, gamma=gamma, beta=beta, **rest)[1:]


@misconception(of="batchnorm_backward")
def batchnorm_backward_for_each_pixel(right: Any, dout: Any, x: Any, gamma: Any, eps: float) -> Any:
    """You compute the statistics over the samples only, as for a dense layer. Compute one mean and
    variance per channel, over all samples, rows and columns."""
    pixel_gamma = np.repeat(gamma, x[0, 0].size)
    dx, *dparameters = right(flatten_to_channels(dout), flatten_to_channels(x), pixel_gamma, eps)
    return dx.reshape(x.shape), *(d.reshape(len(gamma), -1).sum(axis=1) for d in dparameters)


@misconception(of="channel_mean")
def batchnorm_over_all_channels(right: Any, x: Any) -> Any:
    """You compute one mean and one variance for the whole array. Each channel has its own, so do
    not reduce the channel axis."""
    return x.mean(keepdims=True)


@misconception(of="batchnorm_train")
def batchnorm_reshaped_without_transpose(right: Any, x: Any, **rest: Any) -> Any:
    """You reshape x to C columns without moving the channel axis, which mixes the channels.
    `reshape` does not reorder elements. Transpose first, and transpose back afterwards."""
    out, *running_statistics = right(x=reshape_without_transpose(x), **rest)
    return out.reshape(x.shape), *running_statistics


@misconception(of="batchnorm_eval")
def batchnorm_eval_reshaped_without_transpose(right: Any, x: Any, **rest: Any) -> Any:
    """You reshape x to C columns without moving the channel axis, which mixes the channels.
    `reshape` does not reorder elements. Transpose first, and transpose back afterwards."""
    return right(x=reshape_without_transpose(x), **rest).reshape(x.shape)


@misconception(of="batchnorm_backward")
def batchnorm_backward_reshaped_without_transpose(
    right: Any, dout: Any, x: Any, **rest: Any
) -> Any:
    """You reshape x to C columns without moving the channel axis, which mixes the channels.
    `reshape` does not reorder elements. Transpose first, and transpose back afterwards."""
    dx, *dparameters = right(reshape_without_transpose(dout), reshape_without_transpose(x), **rest)
    return dx.reshape(x.shape), *dparameters


@misconception(of="scale_and_shift")
def batchnorm_not_scaled(right: Any, x_hat: Any, **_: Any) -> Any:
    """You return the normalised values without gamma and beta. Apply the learned scale and shift,
    in both training and evaluation mode."""
    return x_hat


@misconception(of="moving_average")
def batchnorm_momentum_swapped(right: Any, momentum: float, **rest: Any) -> Any:
    """You multiply the old running statistic by `momentum`, as some libraries do. Here, as in
    PyTorch, `momentum` multiplies the new batch's statistic."""
    return right(momentum=1 - momentum, **rest)


@misconception(of="unbiased")
def batchnorm_running_variance_biased(right: Any, var: Any, count: int) -> Any:
    """You update running_var with the biased variance. Use the unbiased variance, which has the
    extra factor m / (m - 1)."""
    return var


@misconception(of="unbiased")
def batchnorm_running_std(right: Any, var: Any, count: int) -> Any:
    """You update running_var with the batch's standard deviation. Use its unbiased variance."""
    return right(np.sqrt(var), count)


@misconception(of="unbiased")
def batchnorm_running_biased_std(right: Any, var: Any, count: int) -> Any:
    """You update running_var with the batch's standard deviation. Use its unbiased variance."""
    return np.sqrt(var)


@misconception(of="unbiased")
def batchnorm_running_unbiased_std(right: Any, var: Any, count: int) -> Any:
    """You update running_var with the batch's standard deviation. Use its unbiased variance."""
    return np.sqrt(right(var, count))


@misconception(of="batchnorm_eval")
def batchnorm_eval_uses_batch(right: Any, x: Any, gamma: Any, beta: Any, **rest: Any) -> Any:
    """You use the batch's statistics in evaluation mode. Use the running statistics, so that an
    image's output does not depend on the other images."""
    return right(x, gamma, beta, x.mean(axis=(0, 2, 3)), x.var(axis=(0, 2, 3)), rest["eps"])


@misconception(of="through_statistics")
def batchnorm_constant_statistics(right: Any, dx_hat: Any, x_hat: Any) -> Any:
    """Your dx treats the mean and the variance as constants. Both are computed from x, so the
    gradient flows through them too."""
    return dx_hat


@misconception(of="through_statistics")
def batchnorm_constant_variance(right: Any, dx_hat: Any, x_hat: Any) -> Any:
    """Your dx includes the gradient through the mean, but omits the gradient through the
    variance."""
    return right(dx_hat, 0 * x_hat)


@misconception(of="through_statistics")
def batchnorm_constant_mean(right: Any, dx_hat: Any, x_hat: Any) -> Any:
    """Your dx includes the gradient through the variance, but omits the gradient through the
    mean."""
    return right(dx_hat, x_hat) + dx_hat.mean(axis=(0, 2, 3), keepdims=True)


@misconception(of="through_statistics")
def batchnorm_counts_samples(right: Any, dx_hat: Any, x_hat: Any) -> Any:
    """Your dx divides its sums by N. A channel's statistics are over all its N*H*W values."""
    return dx_hat - (dx_hat - right(dx_hat, x_hat)) * dx_hat[0, 0].size


@misconception(of="batchnorm_backward")
def batchnorm_dx_without_gamma(right: Any, gamma: Any, **rest: Any) -> Any:
    """Your dx omits gamma. gamma multiplies the normalised values, so it also multiplies their
    gradient."""
    return right(gamma=np.ones(len(gamma)), **rest)


@misconception(of="batchnorm_backward")
def batchnorm_dgamma_from_input(right: Any, dout: Any, x: Any, **rest: Any) -> Any:
    """Your dgamma uses x. In the forward pass, gamma multiplies the normalised x."""
    dx, _, dbeta = right(dout=dout, x=x, **rest)
    return dx, (dout * x).sum(axis=(0, 2, 3)), dbeta
