"""The residual block and the whole network, and the faults that they inherit from conv.py."""

from typing import Any

import numpy as np

from grader import misconception


@misconception(of="join")
def residual_without_shortcut(right: Any, x: Any, branch: Any) -> Any:
    """You omit the skip connection where you compute or recompute the block's sum. The block adds
    its input to the output of its layers, before the last ReLU."""
    return branch


@misconception(of="join")
def residual_relu_before_sum(right: Any, x: Any, branch: Any) -> Any:
    """You apply a ReLU to the residual branch before the addition. Apply the second ReLU only after
    the addition."""
    return right(x, np.maximum(branch, 0))


@misconception(of="join")
def residual_shortcut_twice(right: Any, x: Any, branch: Any) -> Any:
    """You add the skip connection twice. Add the block's input once, after the second
    convolution."""
    return right(2 * x, branch)


@misconception(of="join")
def residual_relu_on_shortcut(right: Any, x: Any, branch: Any) -> Any:
    """Your skip connection adds ReLU(x). It must add x unchanged. Check that you do not modify x in
    place."""
    return right(np.maximum(x, 0), branch)


@misconception(of="residual_forward")
def residual_without_last_relu(right: Any, reference: Any, **block: Any) -> Any:
    """You return the sum directly. Apply a ReLU after the addition."""
    return reference.residual_sums(**block)[1]


@misconception(of="residual_sums")
def residual_without_inner_relu(right: Any, x: Any, reference: Any, **w: Any) -> Any:
    """You leave out the ReLU inside the block's branch, which makes the branch linear."""
    inner = reference.convolve(x, w["w1"], w["b1"])
    return inner, x + reference.convolve(inner, w["w2"], w["b2"])


@misconception(of="residual_backward")
def residual_dx_without_shortcut(right: Any, dout: Any, reference: Any, **block: Any) -> Any:
    """Your dx omits the skip connection. The input is used twice, so sum the gradients from the
    residual branch and the skip connection."""
    dx, *others = right(dout=dout, **block)
    return dx - dout * (reference.residual_forward(**block) > 0), *others


@misconception(of="residual_backward")
def residual_shortcut_skips_relu(right: Any, dout: Any, reference: Any, **block: Any) -> Any:
    """Your skip connection passes back dout unchanged. The last ReLU comes after the addition, so
    its derivative applies to both paths."""
    dx, *others = right(dout=dout, **block)
    return dx + dout * (reference.residual_forward(**block) == 0), *others


@misconception(of="branch_backward")
def residual_gradient_skips_inner_relu(
    right: Any, dbranch: Any, x: Any, inner: Any, w1: Any, w2: Any, reference: Any
) -> Any:
    """Your backward pass omits the ReLU between the two convolutions. The gradient is 0 where that
    ReLU's input was negative."""
    dhidden, dw2, db2 = reference.convolve_backward(dbranch, np.maximum(inner, 0), w2)
    return *reference.convolve_backward(dhidden, x, w1), dw2, db2


@misconception(of="cnn_forward")
def maps_before_relu(right: Any, x: Any, w: Any, b: Any, reference: Any, **dense: Any) -> Any:
    """You return the feature maps before the ReLU. Return them after the ReLU."""
    return reference.convolve(x, w, b), right(x=x, w=w, b=b, **dense)[1]


@misconception(of="features_backward")
def network_gradient_skips_relu(right: Any, dpooled: Any, sums: Any, reference: Any) -> Any:
    """Your backward pass omits the ReLU between the convolution and pooling. The gradient is 0
    where that ReLU's input was negative."""
    return reference.conv.max_pool2d_backward(dpooled, np.maximum(sums, 0), (2, 2), (2, 2))


@misconception(of="cnn_loss")
def network_averages_twice(right: Any, x: Any, **rest: Any) -> Any:
    """You divide the gradients by the batch size again. The gradient of the mean loss with respect
    to the logits already has that factor."""
    loss, *gradients = right(x=x, **rest)
    return loss, *(gradient / len(x) for gradient in gradients)


@misconception(of="convolve")
def own_conv_flips_kernel(right: Any, x: Any, w: Any, b: Any) -> Any:
    """Your convolution flips its kernel. Fix that first: run `grader check conv.py`."""
    return right(x, np.flip(w, (2, 3)), b)


@misconception(of="convolve")
def own_conv_omits_bias(right: Any, x: Any, w: Any, b: Any) -> Any:
    """Your convolutions add no bias. If you already pass the bias to them, run
    `grader check conv.py`."""
    return right(x, w, 0 * b)


@misconception(of="convolve")
def own_conv_repeats_bias(right: Any, x: Any, w: Any, b: Any) -> Any:
    """Your convolution adds its bias once per weight. Fix that first: run
    `grader check conv.py`."""
    return right(x, w, b * w[0].size)


@misconception(of="convolve_backward")
def own_conv_flips_dx(right: Any, dout: Any, x: Any, w: Any) -> Any:
    """Your convolution's dx uses a flipped kernel. Fix that first: run `grader check conv.py`."""
    return right(dout, x, np.flip(w, (2, 3)))
