"""Mistakes in the gradients of the parameters that all the steps share."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


@misconception(of="previous_states")
def bptt_uses_current_state(right: Any, h0: Array, h: Array) -> Any:
    """For dW_hh, you use the current hidden state. W_hh multiplied the previous hidden state, which
    is h0 at step 0."""
    return h


@misconception(of="previous_states")
def bptt_wraps_to_last_state(right: Any, h0: Array, h: Array) -> Any:
    """At step 0, your dW_hh uses the last hidden state, because h[t - 1] is then h[-1]. The state
    before step 0 is h0."""
    return right(h[-1], h)


@misconception(of="previous_states")
def bptt_ignores_initial_state(right: Any, h0: Array, h: Array) -> Any:
    """Your dW_hh has no term for step 0. That step multiplied h0 by W_hh, and h0 can be
    non-zero."""
    return right(0 * h0, h)


@misconception(of="previous_states")
def bptt_first_state_for_initial(right: Any, h0: Array, h: Array) -> Any:
    """At step 0 your dW_hh uses h[0], the state after that step. The state before it is h0."""
    return right(h[0], h)


@misconception(of="previous_states")
def bptt_always_initial_state(right: Any, h0: Array, h: Array) -> Any:
    """Your dW_hh uses h0 at every step. Only step 0 uses h0. Each later step uses the previous
    step's hidden state."""
    return np.broadcast_to(h0, h.shape)


@misconception(of="parameter_gradients")
def bptt_overwrites_parameters(right: Any, dout: Array, inputs: Array) -> Any:
    """You keep a parameter's gradient from only one time step. All steps share the parameters, so
    sum their gradients instead of assigning."""
    return right(dout[:1], inputs[:1])


@misconception(of="parameter_gradients")
def bptt_keeps_last_step(right: Any, dout: Array, inputs: Array) -> Any:
    """You keep a parameter's gradient from only one time step. All steps share the parameters, so
    sum their gradients instead of assigning."""
    return right(dout[-1:], inputs[-1:])


@misconception(of="parameter_gradients")
def bptt_averages_batch(right: Any, dout: Array, inputs: Array) -> Any:
    """You average a parameter's gradient over the batch. Sum over the samples. If the loss is a
    mean, dy already includes that factor."""
    return right(dout / dout.shape[1], inputs)


@misconception(of="parameter_gradients")
def bptt_averages_steps(right: Any, dout: Array, inputs: Array) -> Any:
    """You average a parameter's gradient over the time steps. The gradient of a shared parameter is
    the sum over the steps."""
    return right(dout / len(dout), inputs)


@misconception(of="parameter_gradients")
def bptt_first_sample_only(right: Any, dout: Array, inputs: Array) -> Any:
    """You compute a parameter's gradient from only the first sample. All samples share the
    parameters, so sum over the batch."""
    return right(dout[:, :1], inputs[:, :1])


@misconception(of="parameter_gradients")
def bptt_weight_gradient_transposed(right: Any, **rest: Array) -> Any:
    """The gradient of a weight matrix is transposed. Like the matrix, it has one row per output and
    one column per input."""
    dW, db = right(**rest)
    return dW.T, db


@misconception(of="parameter_gradients")
def bptt_bias_keeps_batch(right: Any, dout: Array, inputs: Array) -> Any:
    """Your bias gradient has a row for each sample. All samples share the bias, so sum over the
    samples and the time steps."""
    return right(dout, inputs)[0], dout.sum(axis=0)


@misconception(of="parameter_gradients")
def bptt_bias_summed_to_scalar(right: Any, dout: Array, inputs: Array) -> Any:
    """You sum a bias gradient over the units too. Each unit has its own bias, so sum only over the
    samples and the steps."""
    dW, db = right(dout, inputs)
    return dW, np.full_like(db, db.sum())


@misconception(of="parameter_gradients")
def bptt_bias_returned_as_scalar(right: Any, dout: Array, inputs: Array) -> Any:
    """You sum a bias gradient over the units too. Each unit has its own bias, so sum only over the
    samples and the steps."""
    dW, db = right(dout, inputs)
    return dW, db.sum()


@misconception(of="bptt")
def bptt_output_weights_use_previous_state(right: Any, reference: Any, **given: Array) -> Any:
    """For dW_hy, you multiply dy[t] by the previous hidden state. y[t] was computed from h[t]."""
    h_prev = reference.previous_states(given["h0"], given["h"])
    return *right(**given)[:5], *reference.parameter_gradients(given["dy"], h_prev)
