"""Mistakes in the gates and in one step forward."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


def reorder_gates(rows: list[slice], order: str) -> list[slice]:
    """Return the rows of f, i, g and o, assuming that W's blocks are in `order`."""
    return [rows[order.index(gate)] for gate in "figo"]


@misconception(of="gate_rows")
def lstm_input_gate_first(right: Any, H: int) -> Any:
    """You use the first block as the input gate and the second as the forget gate, as PyTorch does.
    Here the order is forget, input, candidate, output."""
    return reorder_gates(right(H), "ifgo")


@misconception(of="gate_rows")
def lstm_candidate_last(right: Any, H: int) -> Any:
    """You use the last block as the candidate and the third as the output gate. Here the order is
    forget, input, candidate, output."""
    return reorder_gates(right(H), "fiog")


@misconception(of="gate_rows")
def lstm_order_ifog(right: Any, H: int) -> Any:
    """You take the blocks in the order input, forget, output, candidate. Here the order is forget,
    input, candidate, output."""
    return reorder_gates(right(H), "ifog")


@misconception(of="gate_rows")
def lstm_candidate_second(right: Any, H: int) -> Any:
    """You use the second block as the candidate and the third as the input gate. Here the order is
    forget, input, candidate, output."""
    return reorder_gates(right(H), "fgio")


@misconception(of="gate_rows")
def lstm_gates_interleaved(right: Any, H: int) -> Any:
    """You use every fourth row for each gate, as a reshape to (H, 4) does. Each gate has H
    consecutive rows."""
    return [slice(gate, None, 4) for gate in range(4)]


@misconception(of="input_columns")
def lstm_input_before_state(right: Any, H: int, D: int) -> Any:
    """You concatenate x_t before h_prev, which causes no shape error. The first H columns of W
    multiply the hidden state, and the others multiply the input."""
    return right(D, H)[::-1]


@misconception(of="join")
def lstm_joins_input_first(right: Any, h_prev: Array, x_t: Array) -> Any:
    """You concatenate x_t before h_prev, which causes no shape error. The first H columns of W
    multiply the hidden state, and the others multiply the input."""
    return right(x_t, h_prev)


@misconception(of="join")
def lstm_gates_ignore_state(right: Any, h_prev: Array, x_t: Array) -> Any:
    """Your gates do not depend on the previous hidden state. Compute them from both h_prev and
    x_t."""
    return right(0 * h_prev, x_t)


@misconception(of="lstm_cell_forward")
def lstm_gates_read_cell(right: Any, h_prev: Array, c_prev: Array, **rest: Array) -> Any:
    """You compute the gates from the previous cell state. Compute them from the previous hidden
    state."""
    return right(h_prev=c_prev, c_prev=c_prev, **rest)


@misconception(of="lstm_cell_forward")
def lstm_forgets_hidden_state(right: Any, h_prev: Array, c_prev: Array, **rest: Array) -> Any:
    """Your forget gate multiplies the previous hidden state. It must multiply the previous cell
    state."""
    return right(h_prev=h_prev, c_prev=h_prev, **rest)


@misconception(of="gates")
def lstm_omits_bias(right: Any, z: Array, W: Array, b: Array) -> Any:
    """You compute the gates without b. Add it before the activations."""
    return right(z, W, 0 * b)


@misconception(of="gates")
def lstm_bias_twice(right: Any, z: Array, W: Array, b: Array) -> Any:
    """You add b twice. The state's term and the input's term share one bias."""
    return right(z, W, 2 * b)


@misconception(of="gates")
def lstm_bias_after_activation(right: Any, z: Array, W: Array, b: Array) -> Any:
    """You add b after the activations, so a gate can be outside the range from 0 to 1. Add it
    before the activations."""
    return [gate + bias for gate, bias in zip(right(z, W, 0 * b), b.reshape(4, -1))]


@misconception(of="gates")
def lstm_extra_forget_bias(right: Any, z: Array, W: Array, b: Array) -> Any:
    """You add 1 to the forget gate's bias. That is a way to initialise b. It is not part of the
    forward pass."""
    return right(z, W, b + (np.arange(len(b)) < len(b) // 4))


@misconception(of="sigmoid")
def lstm_sigmoid_mirrored(right: Any, a: Array) -> Any:
    """The sign of the exponent in your sigmoid is wrong. The sigmoid must increase, and approach 1
    for large inputs."""
    return right(-a)


@misconception(of="sigmoid")
def lstm_sigmoid_unbracketed(right: Any, a: Array) -> Any:
    """Your sigmoid is always above 1, because you divide by only the first term of the denominator.
    Put the whole denominator in parentheses."""
    return 1 + np.exp(-a)


@misconception(of="sigmoid")
def lstm_tanh_gates(right: Any, a: Array) -> Any:
    """You apply tanh to the gates. A gate must be between 0 and 1, so use a sigmoid. Only the
    candidate uses tanh."""
    return np.tanh(a)


@misconception(of="sigmoid")
def lstm_gates_not_squashed(right: Any, a: Array) -> Any:
    """You do not apply the sigmoid to the gates. A gate must be between 0 and 1."""
    return a


@misconception(of="activate")
def lstm_sigmoid_candidate(right: Any, reference: Any, **a: Array) -> Any:
    """You apply a sigmoid to the candidate, so it is always positive. The candidate uses tanh,
    which can be negative."""
    f, i, _, o = right(**a)
    return f, i, reference.sigmoid(a["a_g"]), o


@misconception(of="activate")
def lstm_candidate_not_squashed(right: Any, **a: Array) -> Any:
    """You do not apply tanh to the candidate. The candidate must be between -1 and 1."""
    f, i, _, o = right(**a)
    return f, i, a["a_g"], o


@misconception(of="activate")
def lstm_candidate_squashed_twice(right: Any, reference: Any, **a: Array) -> Any:
    """You apply a sigmoid and then tanh to the candidate. Split the pre-activations into blocks
    first, and apply only tanh to the candidate."""
    return right(**a | {"a_g": reference.sigmoid(a["a_g"])})


@misconception(of="activate")
def lstm_tanh_output_gate(right: Any, **a: Array) -> Any:
    """You apply tanh to the output gate. It uses a sigmoid, like the other gates. The tanh in h is
    applied to the cell state."""
    return *right(**a)[:3], np.tanh(a["a_o"])


@misconception(of="cell_state")
def lstm_forget_gate_inverted(right: Any, f: Array, **rest: Array) -> Any:
    """You multiply the previous cell state by 1 - f. Despite its name, the forget gate f is the
    fraction that is kept."""
    return right(f=1 - f, **rest)


@misconception(of="cell_state")
def lstm_no_forget_gate(right: Any, f: Array, **rest: Array) -> Any:
    """You keep all of the previous cell state. Multiply it by the forget gate first."""
    return right(f=1, **rest)


@misconception(of="cell_state")
def lstm_no_input_gate(right: Any, i: Array, **rest: Array) -> Any:
    """You add the candidate directly to the cell state. Multiply it by the input gate first."""
    return right(i=1, **rest)


@misconception(of="cell_state")
def lstm_coupled_gates(right: Any, f: Array, i: Array, **rest: Array) -> Any:
    """You multiply the candidate by 1 - f, as in a GRU. An LSTM has a separate input gate."""
    return right(f=f, i=1 - f, **rest)


@misconception(of="cell_state")
def lstm_drops_old_cell(right: Any, c_prev: Array, **rest: Array) -> Any:
    """Your new cell state does not depend on the previous one. The forget gate keeps a fraction of
    it, which is the LSTM's long-term memory."""
    return right(c_prev=0, **rest)


@misconception(of="cell_state")
def lstm_multiplies_cell_terms(right: Any, c_prev: Array, f: Array, i: Array, g: Array) -> Any:
    """You multiply the two terms of the cell state. Add the forget gate's term and the input gate's
    term."""
    return f * c_prev * i * g


@misconception(of="cell_state")
def lstm_adds_input_gate(right: Any, c_prev: Array, f: Array, i: Array, g: Array) -> Any:
    """You add the input gate to the candidate. Multiply them element-wise."""
    return f * c_prev + i + g


@misconception(of="new_states")
def lstm_output_without_tanh(right: Any, **given: Array) -> Any:
    """For h, you do not apply tanh to the cell state. Apply tanh first, then multiply by the output
    gate."""
    _, c = right(**given)
    return given["o"] * c, c


@misconception(of="new_states")
def lstm_output_of_old_cell(right: Any, **given: Array) -> Any:
    """You compute h from the previous cell state. Update the cell state first, and compute h from
    the new one."""
    return given["o"] * np.tanh(given["c_prev"]), right(**given)[1]


@misconception(of="new_states")
def lstm_output_of_candidate(right: Any, **given: Array) -> Any:
    """You compute h from the candidate. Compute it from the new cell state."""
    return given["o"] * np.tanh(given["g"]), right(**given)[1]


@misconception(of="new_states")
def lstm_no_output_gate(right: Any, o: Array, **rest: Array) -> Any:
    """Your h does not use the output gate. That gate multiplies tanh of the cell state."""
    return right(o=1, **rest)


@misconception(of="new_states")
def lstm_output_gate_inside_tanh(right: Any, **given: Array) -> Any:
    """You multiply by the output gate inside tanh. Apply tanh to the cell state first, then
    multiply."""
    _, c = right(**given)
    return np.tanh(given["o"] * c), c


@misconception(of="new_states")
def lstm_sigmoid_of_cell(right: Any, reference: Any, **given: Array) -> Any:
    """For h, you apply a sigmoid to the cell state. Use tanh, so that h can be negative."""
    _, c = right(**given)
    return given["o"] * reference.sigmoid(c), c


@misconception(of="new_states")
def lstm_stores_squashed_cell(right: Any, **given: Array) -> Any:
    """You return tanh of the cell state. That tanh is only for computing h. Return the cell state
    without it."""
    h, c = right(**given)
    return h, np.tanh(c)


@misconception(of="new_states")
def lstm_returns_old_cell(right: Any, **given: Array) -> Any:
    """You return the previous cell state. Return the new one."""
    return right(**given)[0], given["c_prev"]
