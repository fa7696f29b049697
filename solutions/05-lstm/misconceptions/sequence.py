"""Mistakes in running the cell over a sequence, forward and backward."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


def unroll_with_updates(right: Any, x: Array, given: dict[str, Array], **sources: int) -> Any:
    """Return h and c if each step replaces only the named states, by its h (0) or its c (1)."""
    steps = []
    for x_t in x:
        steps.append([state[0] for state in right(x=x_t[None], **given)])
        given = given | {name: steps[-1][source] for name, source in sources.items()}
    return tuple(np.array(states) for states in zip(*steps))


@misconception(of="lstm_forward")
def lstm_ignores_initial_cell(right: Any, c0: Array, **rest: Array) -> Any:
    """You initialise the cell state with zeros. The first step must use c0."""
    return right(c0=0 * c0, **rest)


@misconception(of="lstm_forward")
def lstm_ignores_initial_hidden(right: Any, h0: Array, **rest: Array) -> Any:
    """You initialise the hidden state with zeros. The first step must use h0."""
    return right(h0=0 * h0, **rest)


@misconception(of="lstm_forward")
def lstm_ignores_initial_states(right: Any, h0: Array, c0: Array, **rest: Array) -> Any:
    """You initialise both states with zeros. The first step must use h0 and c0. When t is 0, index
    t - 1 does not give them."""
    return right(h0=0 * h0, c0=0 * c0, **rest)


@misconception(of="lstm_forward")
def lstm_states_not_carried(right: Any, x: Array, **given: Array) -> Any:
    """You use h0 and c0 at every step. Each step must use the states from the previous step."""
    return unroll_with_updates(right, x, given)


@misconception(of="lstm_forward")
def lstm_cell_not_carried(right: Any, x: Array, **given: Array) -> Any:
    """You pass the hidden state to the next step, but use c0 at every step. Pass the cell state
    too."""
    return unroll_with_updates(right, x, given, h0=0)


@misconception(of="lstm_forward")
def lstm_hidden_not_carried(right: Any, x: Array, **given: Array) -> Any:
    """You pass the cell state to the next step, but use h0 at every step. Pass the hidden state
    too."""
    return unroll_with_updates(right, x, given, c0=1)


@misconception(of="lstm_forward")
def lstm_repeats_first_input(right: Any, x: Array, **rest: Array) -> Any:
    """You use x[0] at every step. Step t must use x[t]."""
    return right(x=x[[0] * len(x)], **rest)


@misconception(of="lstm_forward")
def lstm_shares_one_array(right: Any, **rest: Array) -> Any:
    """Your h contains the cell states. After `h = c = ...`, both names refer to the same array, so
    writing to one overwrites the other."""
    _, c = right(**rest)
    return c, c


@misconception(of="lstm_forward")
def lstm_lists_initial_states(right: Any, h0: Array, c0: Array, **rest: Array) -> Any:
    """You include h0 and c0 in the states, so there are T + 1 of each. Return only the T states
    that the steps compute."""
    h, c = right(h0=h0, c0=c0, **rest)
    return np.concatenate([h0[None], h]), np.concatenate([c0[None], c])


@misconception(of="lstm_forward")
def lstm_stores_previous_states(right: Any, reference: Any, **given: Array) -> Any:
    """Your states are shifted by one step: they start with the initial states and omit the last.
    Index t is the state after x[t]."""
    return reference.previous_states(given["h0"], given["c0"], *right(**given))


@misconception(of="lstm_forward")
def lstm_returns_last_step(right: Any, **rest: Array) -> Any:
    """You return only the last step's states. Stack the states of all the steps along a first axis
    of length T."""
    h, c = right(**rest)
    return h[-1], c[-1]


@misconception(of="lstm_forward")
def lstm_fills_first_step_only(right: Any, **rest: Array) -> Any:
    """You stop after the first time step. Check that `return` is not inside the loop."""
    h, c = right(**rest)
    h[1:] = c[1:] = 0
    return h, c


@misconception(of="lstm_forward")
def lstm_skips_last_step(right: Any, **rest: Array) -> Any:
    """Your loop stops one step early, so the last step's states are zeros. Process all T inputs."""
    h, c = right(**rest)
    h[-1] = c[-1] = 0
    return h, c


@misconception(of="previous_states")
def lstm_backward_uses_current_states(right: Any, h: Array, c: Array, **_: Array) -> Any:
    """You backpropagate through step t with its output states. Use its input states: those of step
    t - 1, or h0 and c0 at step 0."""
    return h, c


@misconception(of="previous_states")
def lstm_backward_uses_current_cell(right: Any, **states: Array) -> Any:
    """You backpropagate through step t with c[t] as the previous cell state. Use c[t - 1], or c0 at
    step 0."""
    return right(**states)[0], states["c"]


@misconception(of="previous_states")
def lstm_backward_uses_current_hidden(right: Any, **states: Array) -> Any:
    """You backpropagate through step t with h[t] as the previous hidden state. Use h[t - 1], or h0
    at step 0."""
    return states["h"], right(**states)[1]


@misconception(of="previous_states")
def lstm_wraps_to_last_states(right: Any, h: Array, c: Array, **_: Array) -> Any:
    """At step 0, you use a state from the end of the sequence, because index t - 1 is then -1. The
    states before step 0 are h0 and c0."""
    return right(h[-1], c[-1], h, c)


@misconception(of="previous_states")
def lstm_wraps_to_last_cell(right: Any, h0: Array, c0: Array, h: Array, c: Array) -> Any:
    """At step 0, you use a state from the end of the sequence, because index t - 1 is then -1. The
    states before step 0 are h0 and c0."""
    return right(h0, c[-1], h, c)


@misconception(of="previous_states")
def lstm_wraps_to_last_hidden(right: Any, h0: Array, c0: Array, h: Array, c: Array) -> Any:
    """At step 0, you use a state from the end of the sequence, because index t - 1 is then -1. The
    states before step 0 are h0 and c0."""
    return right(h[-1], c0, h, c)


@misconception(of="previous_states")
def lstm_backward_zero_initial_cell(right: Any, c0: Array, **rest: Array) -> Any:
    """You backpropagate through step 0 with an initial state of zeros. Use the given h0 and c0."""
    return right(c0=0 * c0, **rest)


@misconception(of="previous_states")
def lstm_backward_zero_initial_states(right: Any, h0: Array, c0: Array, **rest: Array) -> Any:
    """You backpropagate through step 0 with an initial state of zeros. Use the given h0 and c0."""
    return right(h0=0 * h0, c0=0 * c0, **rest)


@misconception(of="previous_states")
def lstm_backward_always_initial_states(right: Any, h0: Array, c0: Array, h: Array, c: Any) -> Any:
    """You backpropagate through every step with h0 and c0. Run the forward pass first, to get each
    step's previous states."""
    return [h0] * len(h), [c0] * len(c)


@misconception(of="arriving")
def lstm_not_through_time(right: Any, dh_t: Array, **_: Array) -> Any:
    """You pass neither state's gradient to the previous time step. The forward pass passes both
    states to the next step, so backpropagate both gradients."""
    return dh_t, 0 * dh_t


@misconception(of="arriving")
def lstm_hidden_gradient_not_carried(right: Any, dh_next: Array, **rest: Array) -> Any:
    """You pass the cell state's gradient to the previous step, but not the hidden state's. h[t] is
    used by the loss and by the next step, so sum the two gradients."""
    return right(dh_next=0, **rest)


@misconception(of="arriving")
def lstm_cell_gradient_not_carried(right: Any, dc_next: Array, **rest: Array) -> Any:
    """You omit the cell state's gradient from the next step. The cell state is used by this step's
    h and by the next cell state, so sum the two gradients."""
    return right(dc_next=0 * dc_next, **rest)


@misconception(of="arriving")
def lstm_carried_gradients_swapped(right: Any, dh_t: Array, dh_next: Array, dc_next: Array) -> Any:
    """You swap the two gradients from the next step. They have the same shape, so there is no
    error. Add the hidden state's gradient to dh[t], and pass the other as dc."""
    return right(dh_t, dc_next, dh_next)


@misconception(of="over_time")
def lstm_overwrites_parameters(right: Any, parts: Array) -> Any:
    """You keep a parameter's gradient from only one time step. All steps share W and b, so sum
    their gradients instead of assigning."""
    return parts[0]


@misconception(of="over_time")
def lstm_averages_steps(right: Any, parts: Array) -> Any:
    """You average a parameter's gradient over the time steps. The gradient of a shared parameter is
    the sum over the steps."""
    return parts.mean(axis=0)


@misconception(of="unroll_backward")
def lstm_last_output_only(right: Any, dh: Array, **rest: Array) -> Any:
    """You backpropagate only the last step's dh. The loss uses h at every step, so add dh[t] at
    every step."""
    return right(dh=np.concatenate([0 * dh[:-1], dh[-1:]]), **rest)


@misconception(of="unroll_backward")
def lstm_last_output_twice(right: Any, dh: Array, **rest: Array) -> Any:
    """You count the last step's dh twice. There is no step after the last one, so initialise the
    gradients from the next step with zeros."""
    return right(dh=np.concatenate([dh[:-1], 2 * dh[-1:]]), **rest)


@misconception(of="unroll_backward")
def lstm_backward_skips_last_step(right: Any, dh: Array, **rest: Array) -> Any:
    """Your backward loop omits the last step. It must start at step T - 1."""
    return right(dh=np.concatenate([dh[:-1], 0 * dh[-1:]]), **rest)


@misconception(of="unroll_backward")
def lstm_backward_skips_first_step(right: Any, W: Array, b: Array, **steps: Array) -> Any:
    """Your backward loop omits step 0. `range` excludes its stop value, so a range that counts down
    with stop 0 ends at 1."""
    dx, *others = right(W=W, b=b, **{name: values[1:] for name, values in steps.items()})
    return np.concatenate([0 * steps["x"][:1], dx]), *others


@misconception(of="unroll_backward")
def lstm_backward_returns_inside_loop(right: Any, W: Array, b: Array, **steps: Array) -> Any:
    """You backpropagate through only the last step. Check that `return` is not inside the loop."""
    dx, *others = right(W=W, b=b, **{name: values[-1:] for name, values in steps.items()})
    return np.concatenate([0 * steps["x"][:-1], dx]), *others


@misconception(of="unroll_backward")
def lstm_backward_runs_forwards(right: Any, W: Array, b: Array, **steps: Array) -> Any:
    """Your backward loop runs from the first step to the last. A state's gradient depends on the
    later steps, so start at the end."""
    dx, *others = right(W=W, b=b, **{name: values[::-1] for name, values in steps.items()})
    return dx[::-1], *others


@misconception(of="lstm_backward")
def lstm_input_gradient_reversed(right: Any, **rest: Array) -> Any:
    """Your dx is reversed in time. The loop starts at the last step, so reverse any list that you
    build in it."""
    dx, *others = right(**rest)
    return dx[::-1], *others


@misconception(of="lstm_backward")
def lstm_initial_gradients_zero(right: Any, **rest: Array) -> Any:
    """Your dh0 or dc0 is all zeros. They are the gradients that step 0 passes back, which you have
    when the loop ends."""
    dx, dh0, dc0, dW, db = right(**rest)
    return dx, 0 * dh0, 0 * dc0, dW, db


@misconception(of="lstm_backward")
def lstm_initial_gradient_is_upstream(right: Any, dh: Array, **rest: Array) -> Any:
    """Your dh0 is the upstream gradient dh. dh0 has the shape of h0. It is the gradient that step 0
    passes back to its previous hidden state."""
    dx, _, *others = right(dh=dh, **rest)
    return dx, dh, *others
