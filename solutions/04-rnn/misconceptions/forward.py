"""Mistakes in one step and in the forward pass over a sequence."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


@misconception(of="activation")
def rnn_no_tanh(right: Any, a: Array) -> Any:
    """You do not apply tanh, so your hidden state is the pre-activation. The network is then
    linear, and its state is not bounded."""
    return a


@misconception(of="activation")
def rnn_sigmoid_state(right: Any, a: Array) -> Any:
    """You use a sigmoid as the activation. This RNN uses tanh, whose values are between -1 and
    1."""
    return 1 / (1 + np.exp(-a))


@misconception(of="activation")
def rnn_relu_state(right: Any, a: Array) -> Any:
    """You use ReLU as the activation. This RNN uses tanh, which can be negative."""
    return np.maximum(a, 0)


@misconception(of="activation")
def rnn_tan_for_tanh(right: Any, a: Array) -> Any:
    """You use tan, the trigonometric function. Use the hyperbolic tangent, tanh."""
    return np.tan(a)


@misconception(of="activation")
def rnn_tanh_twice(right: Any, a: Array) -> Any:
    """You apply tanh twice in one step. The step's result is already the new state."""
    return right(right(a))


@misconception(of="rnn_step")
def rnn_omits_state_bias(right: Any, b_h: Array, **rest: Array) -> Any:
    """You leave out b_h. Add it before you apply tanh."""
    return right(b_h=0, **rest)


@misconception(of="rnn_step")
def rnn_state_bias_twice(right: Any, b_h: Array, **rest: Array) -> Any:
    """You add b_h twice. The input's term and the state's term share one bias."""
    return right(b_h=2 * b_h, **rest)


@misconception(of="rnn_step")
def rnn_subtracts_state_bias(right: Any, b_h: Array, **rest: Array) -> Any:
    """You subtract b_h. All three terms inside tanh are added."""
    return right(b_h=-b_h, **rest)


@misconception(of="rnn_step")
def rnn_bias_outside_tanh(right: Any, b_h: Array, **rest: Array) -> Any:
    """You add b_h after tanh. Apply tanh to the whole sum, including the bias."""
    return right(b_h=0, **rest) + b_h


@misconception(of="rnn_step")
def rnn_bias_as_column(right: Any, b_h: Array, **rest: Array) -> Any:
    """You broadcast b_h along the wrong axis, so it is indexed by sample. Every sample gets all of
    b_h: one element for each hidden unit."""
    return right(b_h=b_h[:, None], **rest)


@misconception(of="rnn_step")
def rnn_tanh_of_input_only(
    right: Any, x_t: Array, h_prev: Array, W_xh: Array, W_hh: Array, b_h: Array
) -> Any:
    """You apply tanh to only part of the sum. Add the input term, the hidden-state term and the
    bias first. Then apply tanh to the total."""
    return np.tanh(x_t @ W_xh.T) + h_prev @ W_hh.T + b_h


@misconception(of="rnn_step")
def rnn_tanh_of_state_only(
    right: Any, x_t: Array, h_prev: Array, W_xh: Array, W_hh: Array, b_h: Array
) -> Any:
    """You apply tanh to only part of the sum. Add the input term, the hidden-state term and the
    bias first. Then apply tanh to the total."""
    return x_t @ W_xh.T + np.tanh(h_prev @ W_hh.T) + b_h


@misconception(of="rnn_step")
def rnn_tanh_of_each_term(
    right: Any, x_t: Array, h_prev: Array, W_xh: Array, W_hh: Array, b_h: Array
) -> Any:
    """You apply tanh to only part of the sum. Add the input term, the hidden-state term and the
    bias first. Then apply tanh to the total."""
    return np.tanh(x_t @ W_xh.T) + np.tanh(h_prev @ W_hh.T) + b_h


@misconception(of="rnn_step")
def rnn_ignores_previous_state(right: Any, h_prev: Array, **rest: Array) -> Any:
    """Your new hidden state does not depend on the previous one. Add the W_hh term, which is the
    network's only memory."""
    return right(h_prev=0 * h_prev, **rest)


@misconception(of="rnn_step")
def rnn_state_without_weights(right: Any, W_hh: Array, **rest: Array) -> Any:
    """You add the previous hidden state directly. Multiply it by W_hh first."""
    return right(W_hh=np.eye(len(W_hh)), **rest)


@misconception(of="rnn_step")
def rnn_state_weights_transposed(right: Any, W_hh: Array, **rest: Array) -> Any:
    """You use W_hh with the wrong transpose. It is square, so there is no shape error. Row j
    contains the weights of unit j, so samples stored as rows need its transpose."""
    return right(W_hh=W_hh.T, **rest)


@misconception(of="rnn_step")
def rnn_input_weights_transposed(right: Any, W_xh: Array, **rest: Array) -> Any:
    """You use W_xh with the wrong transpose. Its shape is (H, D), so samples stored as rows need
    its transpose."""
    return right(W_xh=W_xh.T, **rest)


@misconception(of="rnn_step")
def rnn_weights_transposed(right: Any, W_xh: Array, W_hh: Array, **rest: Array) -> Any:
    """You use both W_xh and W_hh with the wrong transpose. Row j contains the weights of unit j, so
    samples stored as rows need the transposes."""
    return right(W_xh=W_xh.T, W_hh=W_hh.T, **rest)


@misconception(of="rnn_step")
def rnn_samples_as_columns(
    right: Any, x_t: Array, h_prev: Array, W_xh: Array, W_hh: Array, b_h: Array
) -> Any:
    """You put the weights on the left of the product, as in the equation for one column vector. In
    a batch, each sample is a row, so the weights go on the right."""
    return np.tanh(W_xh @ x_t + W_hh @ h_prev + b_h)


@misconception(of="readout")
def rnn_omits_output_bias(right: Any, h: Array, W_hy: Array, b_y: Array) -> Any:
    """You do not add b_y to the output. Each output unit has its own bias."""
    return right(h, W_hy, 0)


@misconception(of="readout")
def rnn_output_weights_transposed(right: Any, h: Array, W_hy: Array, b_y: Array) -> Any:
    """You use W_hy with the wrong transpose. Its shape is (V, H), so hidden states stored as rows
    need its transpose."""
    return right(h, W_hy.T, b_y)


@misconception(of="readout")
def rnn_softmax_output(right: Any, **rest: Array) -> Any:
    """You convert y to probabilities. Return the logits. The softmax is part of the loss."""
    scores = np.exp(right(**rest))
    return scores / scores.sum(axis=-1, keepdims=True)


@misconception(of="rnn_forward")
def rnn_tanh_output(right: Any, **rest: Array) -> Any:
    """You apply tanh to y. Only the hidden state uses tanh. The output layer is linear."""
    y, h = right(**rest)
    return np.tanh(y), h


@misconception(of="rnn_forward")
def rnn_output_of_previous_state(right: Any, reference: Any, **given: Array) -> Any:
    """You compute each y from the previous hidden state. Compute y[t] from h[t], the state after
    x[t]."""
    _, h = right(**given)
    h_prev = reference.previous_states(given["h0"], h)
    return reference.readout(h_prev, given["W_hy"], given["b_y"]), h


@misconception(of="rnn_forward")
def rnn_stores_previous_state(right: Any, reference: Any, **given: Array) -> Any:
    """Your h is shifted by one step: it starts with h0 and omits the last state. h[t] is the hidden
    state after x[t]."""
    y, h = right(**given)
    return y, reference.previous_states(given["h0"], h)


@misconception(of="unroll")
def rnn_lists_initial_state(right: Any, h0: Array, **rest: Array) -> Any:
    """You include h0 in the hidden states, so there are T + 1 of them. Return only the T states
    that the steps compute."""
    return np.concatenate([h0[None], right(h0=h0, **rest)])


@misconception(of="rnn_forward")
def rnn_returns_last_step(right: Any, **rest: Array) -> Any:
    """You return only the last step. Stack the results of all the steps along a first axis of
    length T."""
    y, h = right(**rest)
    return y[-1], h[-1]


@misconception(of="unroll")
def rnn_ignores_initial_state(right: Any, h0: Array, **rest: Array) -> Any:
    """You start from a hidden state of zeros. The first step must use h0. When t is 0, h[t - 1] is
    not h0."""
    return right(h0=0 * h0, **rest)


@misconception(of="unroll")
def rnn_state_not_carried(right: Any, x: Array, **rest: Array) -> Any:
    """You use h0 at every step. Each step must use the hidden state from the previous step."""
    return np.concatenate([right(x=x_t[None], **rest) for x_t in x])


@misconception(of="unroll")
def rnn_repeats_first_input(right: Any, x: Array, **rest: Array) -> Any:
    """You use x[0] at every step. Step t must use x[t]."""
    return right(x=x[[0] * len(x)], **rest)


@misconception(of="unroll")
def rnn_input_one_step_late(right: Any, x: Array, **rest: Array) -> Any:
    """Your step t uses x[t - 1], so step 0 uses the last input. Only the hidden state comes from
    the previous step."""
    return right(x=np.roll(x, 1, axis=0), **rest)


@misconception(of="unroll")
def rnn_returns_inside_loop(right: Any, x: Array, **rest: Array) -> Any:
    """You stop after the first time step. Check that `return` is not inside the loop."""
    return right(x=x[:1], **rest)


@misconception(of="unroll")
def rnn_batch_first(right: Any, x: Array, **rest: Array) -> Any:
    """You read x as (N, T, D). Time is the first axis here, so x[t] is one step of the whole
    batch."""
    return right(x=x.swapaxes(0, 1), **rest).swapaxes(0, 1)


@misconception(of="rnn_forward")
def rnn_fills_first_step_only(right: Any, **rest: Array) -> Any:
    """You stop after the first time step. Check that `return` is not inside the loop."""
    y, h = right(**rest)
    y[1:] = h[1:] = 0
    return y, h


@misconception(of="rnn_forward")
def rnn_skips_last_step(right: Any, **rest: Array) -> Any:
    """Your loop stops one step early, so the last step's results are zeros. Process all T
    inputs."""
    y, h = right(**rest)
    y[-1] = h[-1] = 0
    return y, h
