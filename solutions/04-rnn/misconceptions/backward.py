"""Mistakes in back-propagation through time."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


@misconception(of="tanh_slope")
def bptt_omits_tanh_slope(right: Any, h: Array) -> Any:
    """You omit the derivative of tanh. By the chain rule, multiply the gradient by it at every
    step."""
    return np.ones_like(h)


@misconception(of="tanh_slope")
def bptt_slope_without_one_minus(right: Any, h: Array) -> Any:
    """You use the square of tanh as its derivative. The derivative is 1 minus that square."""
    return h**2


@misconception(of="tanh_slope")
def bptt_slope_without_square(right: Any, h: Array) -> Any:
    """Your derivative of tanh has no square. The derivative must be equal for h and -h."""
    return 1 - h


@misconception(of="tanh_slope")
def bptt_slope_squares_difference(right: Any, h: Array) -> Any:
    """In the derivative of tanh, you square the whole difference. Square only the hidden state."""
    return (1 - h) ** 2


@misconception(of="tanh_slope")
def bptt_slope_doubles(right: Any, h: Array) -> Any:
    """In the derivative of tanh, you multiply the hidden state by 2 instead of squaring it.
    Python's power operator is `**`."""
    return 1 - h * 2


@misconception(of="tanh_slope")
def bptt_slope_adds_square(right: Any, h: Array) -> Any:
    """In the derivative of tanh, you add the square. That is the derivative of tan. The derivative
    of tanh is at most 1."""
    return 1 + h**2


@misconception(of="tanh_slope")
def bptt_tanh_applied_again(right: Any, h: Array) -> Any:
    """You apply tanh to h in the derivative. The stored hidden states are already outputs of tanh,
    so use them directly."""
    return right(np.tanh(h))


@misconception(of="tanh_slope")
def bptt_sigmoid_slope(right: Any, h: Array) -> Any:
    """You use the derivative of the sigmoid. The hidden state is the output of tanh, so use the
    derivative of tanh."""
    return h * (1 - h)


@misconception(of="step_backward")
def bptt_not_through_time(right: Any, dh_next: Array, **rest: Array) -> Any:
    """You do not add the gradient from the next time step. Each hidden state is used by its own
    output and by the next step, so sum the two gradients."""
    return right(dh_next=0, **rest)


@misconception(of="step_backward")
def bptt_carry_skips_tanh(right: Any, dh_out: Array, dh_next: Array, **rest: Array) -> Any:
    """You add the next step's gradient after you multiply by the derivative of tanh. Both gradients
    are with respect to the hidden state, so add them first."""
    da = right(dh_out=dh_out, dh_next=0, **rest)[0] + dh_next
    return da, da @ rest["W_hh"]


@misconception(of="step_backward")
def bptt_output_skips_tanh(right: Any, dh_out: Array, dh_next: Array, **rest: Array) -> Any:
    """You multiply only the next step's gradient by the derivative of tanh. Add the output's
    gradient first, then multiply the sum."""
    da = right(dh_out=0, dh_next=dh_next, **rest)[0] + dh_out
    return da, da @ rest["W_hh"]


@misconception(of="step_backward")
def bptt_carry_transposed(right: Any, W_hh: Array, **rest: Array) -> Any:
    """Your backward pass uses W_hh with the same transpose as the forward pass. W_hh is square, so
    there is no shape error. Use the transpose of the forward pass's matrix."""
    return right(W_hh=W_hh.T, **rest)


@misconception(of="step_backward")
def bptt_carry_without_weights(right: Any, W_hh: Array, **rest: Array) -> Any:
    """You pass the gradient to the previous hidden state without multiplying by W_hh. The forward
    pass multiplied that state by W_hh."""
    return right(W_hh=np.eye(len(W_hh)), **rest)


@misconception(of="step_backward")
def bptt_carries_state_gradient(right: Any, **given: Array) -> Any:
    """The gradient that you pass to the previous step lacks the derivative of tanh. Multiply W_hh
    by the gradient of the pre-activation, not that of the hidden state."""
    return right(**given)[0], (given["dh_out"] + given["dh_next"]) @ given["W_hh"]


@misconception(of="step_backward")
def bptt_carry_accumulates(right: Any, **given: Array) -> Any:
    """You add to the gradient from the next step instead of replacing it. The new gradient already
    includes all the later steps, so they are counted again."""
    da, dh_prev = right(**given)
    return da, dh_prev + given["dh_next"]


@misconception(of="step_backward")
def bptt_one_step_back(right: Any, **given: Array) -> Any:
    """You backpropagate each output's gradient for only one time step. Pass back the hidden state's
    total gradient, including the gradient from later steps."""
    return right(**given)[0], right(**given | {"dh_next": 0})[1]


@misconception(of="unroll_backward")
def bptt_runs_forwards(right: Any, dh_out: Array, h: Array, W_hh: Array) -> Any:
    """Your backward loop runs from the first step to the last. A state's gradient depends on the
    later steps, so start at the end."""
    da, dh0 = right(dh_out[::-1], h[::-1], W_hh)
    return da[::-1], dh0


@misconception(of="unroll_backward")
def bptt_last_output_only(right: Any, dh_out: Array, **rest: Array) -> Any:
    """You backpropagate only the last output's gradient. Every time step has an output, so add its
    gradient at every step."""
    return right(dh_out=np.concatenate([0 * dh_out[:-1], dh_out[-1:]]), **rest)


@misconception(of="unroll_backward")
def bptt_last_output_twice(right: Any, dh_out: Array, **rest: Array) -> Any:
    """You count the last output's gradient twice. There is no step after the last one, so
    initialise the gradient from the next step with zeros."""
    return right(dh_out=np.concatenate([dh_out[:-1], 2 * dh_out[-1:]]), **rest)


@misconception(of="unroll_backward")
def bptt_initial_gradient_zero(right: Any, **rest: Array) -> Any:
    """Your dh0 is all zeros. It is the gradient that step 0 passes back, which you have when the
    loop ends."""
    da, dh0 = right(**rest)
    return da, 0 * dh0


@misconception(of="unroll_backward")
def bptt_initial_gradient_of_first_state(right: Any, reference: Any, **given: Array) -> Any:
    """Your dh0 is the gradient of h[0], the hidden state after the first step. h0 is the state
    before that step, so backpropagate through tanh and W_hh once more."""
    da, _ = right(**given)
    return da, da[0] / reference.tanh_slope(given["h"][0])


@misconception(of="unroll_backward")
def bptt_initial_gradient_is_upstream(right: Any, dh_out: Array, **rest: Array) -> Any:
    """Your dh0 is the upstream gradient from the output layer. dh0 has the shape of h0. It is the
    gradient that step 0 passes back to its previous hidden state."""
    return right(dh_out=dh_out, **rest)[0], dh_out


@misconception(of="unroll_backward")
def bptt_initial_gradient_is_first_upstream(right: Any, dh_out: Array, **rest: Array) -> Any:
    """Your dh0 is the upstream gradient from the output layer. dh0 has the shape of h0. It is the
    gradient that step 0 passes back to its previous hidden state."""
    return right(dh_out=dh_out, **rest)[0], dh_out[0]


@misconception(of="unroll_backward")
def bptt_initial_gradient_summed(right: Any, **given: Array) -> Any:
    """Your dh0 is the sum of the gradients that all the steps pass back. Only step 0 uses h0, and
    its gradient already includes the later steps."""
    da, _ = right(**given)
    return da, da.sum(axis=0) @ given["W_hh"]


@misconception(of="bptt")
def bptt_slope_of_previous_state(right: Any, reference: Any, h: Array, **given: Array) -> Any:
    """You compute the derivative of tanh from the previous hidden state. The output of tanh at step
    t is h[t], so use h[t]."""
    h_prev = reference.previous_states(given["h0"], h)
    da, dh0 = reference.unroll_backward(given["dy"] @ given["W_hy"], h_prev, given["W_hh"])
    dW_xh, db_h = reference.parameter_gradients(da, given["x"])
    dW_hh, _ = reference.parameter_gradients(da, h_prev)
    return da @ given["W_xh"], dh0, dW_xh, dW_hh, db_h, *right(h=h, **given)[5:]


@misconception(of="bptt")
def bptt_skips_first_step(right: Any, dy: Array, x: Array, h0: Array, h: Array, **W: Array) -> Any:
    """Your backward loop omits step 0. `range` excludes its stop value, so a range that counts down
    with stop 0 ends at 1."""
    dx, *others = right(dy=dy[1:], x=x[1:], h0=h[0], h=h[1:], **W)
    return np.concatenate([0 * x[:1], dx]), *others


@misconception(of="bptt")
def bptt_skips_last_step(right: Any, dy: Array, **rest: Array) -> Any:
    """Your backward loop omits the last step. It must start at step T - 1."""
    return right(dy=np.concatenate([dy[:-1], 0 * dy[-1:]]), **rest)


@misconception(of="bptt")
def bptt_returns_inside_loop(right: Any, reference: Any, **given: Array) -> Any:
    """You backpropagate through only the last step. Check that `return` is not inside the loop."""
    last = {name: given[name][-1:] for name in ("dy", "x", "h")}
    last["h0"] = reference.previous_states(given["h0"], given["h"])[-1]
    dx, *others = right(**given | last)
    return np.concatenate([0 * given["x"][:-1], dx]), *others


@misconception(of="bptt")
def bptt_input_weights_transposed(right: Any, W_xh: Array, **rest: Array) -> Any:
    """Your backward pass uses W_xh with the same transpose as the forward pass. The gradient has H
    columns and dx needs D, so use the other orientation."""
    return right(W_xh=W_xh.T, **rest)


@misconception(of="bptt")
def bptt_output_weights_transposed(right: Any, W_hy: Array, **rest: Array) -> Any:
    """Your backward pass uses W_hy with the same transpose as the forward pass. dy has V columns
    and the hidden state's gradient needs H, so use the other orientation."""
    return right(W_hy=W_hy.T, **rest)


@misconception(of="bptt")
def bptt_input_gradient_reversed(right: Any, **rest: Array) -> Any:
    """Your dx is reversed in time. The loop starts at the last step, so reverse any list that you
    build in it."""
    dx, *others = right(**rest)
    return dx[::-1], *others


@misconception(of="bptt")
def bptt_gradients_skip_tanh(right: Any, reference: Any, **given: Array) -> Any:
    """You compute the gradient of an input or a parameter from the hidden state's gradient. Use the
    gradient of the pre-activation: multiply by the derivative of tanh first."""
    _, dh0, *_, dW_hy, db_y = right(**given)
    h = given["h"]
    da, _ = reference.unroll_backward(given["dy"] @ given["W_hy"], h, given["W_hh"])
    dh = da / reference.tanh_slope(h)
    dW_xh, db_h = reference.parameter_gradients(dh, given["x"])
    dW_hh, _ = reference.parameter_gradients(dh, reference.previous_states(given["h0"], h))
    return dh @ given["W_xh"], dh0, dW_xh, dW_hh, db_h, dW_hy, db_y


@misconception(of="bptt", constants={"limit": [1, 2, 5, 10, 100]})
def bptt_clips(right: Any, limit: float, **rest: Array) -> Any:
    """You clip the gradients inside bptt. Return them without clipping, which is a separate
    function."""
    return tuple(np.clip(gradient, -limit, limit) for gradient in right(**rest))
