"""Mistakes in going back through the two states of one step, and through its weights."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


@misconception(of="hidden_backward")
def lstm_drops_incoming_cell_gradient(right: Any, dc: Array, **rest: Array) -> Any:
    """You omit the cell state's gradient from the next step. The cell state is used by this step's
    h and by the next cell state, so sum the two gradients."""
    return right(dc=0, **rest)


@misconception(of="hidden_backward")
def lstm_cell_gradient_misses_hidden(right: Any, **given: Array) -> Any:
    """You use dc as the total gradient of the cell state. h also depends on the cell state, so add
    the gradient that comes from dh."""
    return right(**given)[0], given["dc"]


@misconception(of="hidden_backward")
def lstm_cell_gradient_misses_output_gate(right: Any, o: Array, **rest: Array) -> Any:
    """Your gradient from h to the cell state omits the output gate. The forward pass multiplied by
    that gate, so the gradient has it as a factor."""
    return right(o=1, **rest)


@misconception(of="hidden_backward")
def lstm_cell_gradient_misses_tanh(right: Any, dh: Array, dc: Array, o: Array, c: Array) -> Any:
    """Your gradient from h to the cell state omits the derivative of tanh. h depends on tanh(c),
    not directly on c."""
    return dh * np.tanh(c), dc + dh * o


@misconception(of="hidden_backward")
def lstm_slope_of_raw_cell(right: Any, dh: Array, dc: Array, o: Array, c: Array) -> Any:
    """In the derivative of tanh(c), you square c. That formula squares the output of tanh, so apply
    tanh to c first."""
    return dh * np.tanh(c), dc + dh * o * (1 - c**2)


@misconception(of="hidden_backward")
def lstm_cell_slope_without_square(right: Any, dh: Array, dc: Array, o: Array, c: Array) -> Any:
    """Your derivative of tanh has no square. The derivative must be equal for a value and its
    negative."""
    return dh * np.tanh(c), dc + dh * o * (1 - np.tanh(c))


@misconception(of="hidden_backward")
def lstm_cell_slope_is_tanh(right: Any, dh: Array, dc: Array, o: Array, c: Array) -> Any:
    """Your gradient from h to the cell state has the factor tanh(c). The chain rule needs the
    derivative of tanh, not its value."""
    return dh * np.tanh(c), dc + dh * o * np.tanh(c)


@misconception(of="hidden_backward")
def lstm_incoming_cell_gradient_scaled(right: Any, dh: Array, dc: Array, **rest: Array) -> Any:
    """You also multiply the upstream dc by the output gate and the derivative of tanh. Only dh is
    multiplied by those. Add dc unchanged."""
    return right(dh=dh, dc=0, **rest)[0], right(dh=dh + dc, dc=0, **rest)[1]


@misconception(of="hidden_backward")
def lstm_output_gradient_misses_tanh(right: Any, **given: Array) -> Any:
    """Your output gate's gradient uses c. In the forward pass, that gate multiplied tanh(c)."""
    return given["dh"] * given["c"], right(**given)[1]


@misconception(of="hidden_backward")
def lstm_output_gradient_from_cell(right: Any, **given: Array) -> Any:
    """You compute the output gate's gradient from the cell state's gradient. That gate affects only
    h, so use dh."""
    _, dc = right(**given)
    return dc * np.tanh(given["c"]), dc


@misconception(of="lstm_cell_backward")
def lstm_backward_reads_old_cell(right: Any, reference: Any, **given: Array) -> Any:
    """To backpropagate through h, you use tanh of the previous cell state. h was computed from the
    new cell state, so recompute that."""
    c_prev, W = given["c_prev"], given["W"]
    z = reference.join(given["h_prev"], given["x_t"])
    f, i, g, o = reference.gates(z, W, given["b"])
    do, dc = reference.hidden_backward(given["dh"], given["dc"], o, c_prev)
    dc_prev, *dgates = reference.cell_state_backward(dc, c_prev, f, i, g)
    da = reference.gates_backward((*dgates, do), reference.gate_slopes(f, i, g, o))
    dz, dW, db = reference.affine_backward(da, z, W)
    return dz[:, f.shape[1] :], dz[:, : f.shape[1]], dc_prev, dW, db


@misconception(of="cell_state_backward")
def lstm_cell_path_misses_forget_gate(right: Any, f: Array, **rest: Array) -> Any:
    """You pass the cell state's gradient unchanged to the previous cell state. The forget gate
    multiplied that state, so it also multiplies the gradient."""
    return right(f=1, **rest)


@misconception(of="cell_state_backward")
def lstm_cell_path_uses_input_gate(right: Any, f: Array, i: Array, **rest: Array) -> Any:
    """Your gradient of the previous cell state has the input gate as a factor. In the forward pass,
    the forget gate multiplied that state."""
    return right(f=i, i=i, **rest)


@misconception(of="lstm_cell_backward")
def lstm_cell_path_misses_hidden(right: Any, **given: Array) -> Any:
    """You compute the previous cell state's gradient from only the upstream dc. Use the cell
    state's total gradient, which includes the term from dh."""
    dx, dh_prev, _, dW, db = right(**given)
    return dx, dh_prev, right(**given | {"dh": 0 * given["dh"]})[2], dW, db


@misconception(of="cell_state_backward")
def lstm_forget_gradient_uses_new_cell(right: Any, reference: Any, dc: Array, **cell: Array) -> Any:
    """Your forget gate's gradient uses the new cell state. In the forward pass, that gate
    multiplied the previous cell state."""
    return right(dc=dc, **cell | {"c_prev": reference.cell_state(**cell)})


@misconception(of="cell_state_backward")
def lstm_forget_gradient_misses_cell(right: Any, c_prev: Array, **rest: Array) -> Any:
    """Your forget gate's gradient omits the previous cell state. The gradient of one factor of a
    product is multiplied by the other factor."""
    return right(c_prev=1, **rest)


@misconception(of="cell_state_backward")
def lstm_product_rule_crossed(right: Any, i: Array, g: Array, **rest: Array) -> Any:
    """You multiply the input gate's gradient by the input gate, and the candidate's gradient by the
    candidate. The gradient of one factor of a product is multiplied by the other factor."""
    return right(i=g, g=i, **rest)


@misconception(of="cell_state_backward")
def lstm_candidate_gradient_misses_gate(right: Any, i: Array, **rest: Array) -> Any:
    """Your candidate's gradient omits the input gate. The gradient of one factor of a product is
    multiplied by the other factor."""
    return right(i=1, **rest)


@misconception(of="cell_state_backward")
def lstm_input_gradient_misses_candidate(right: Any, g: Array, **rest: Array) -> Any:
    """Your input gate's gradient omits the candidate. The gradient of one factor of a product is
    multiplied by the other factor."""
    return right(g=1, **rest)


@misconception(of="affine_backward")
def lstm_back_through_weight_gradient(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You compute the gradients of the input and the hidden state with dW. The forward pass
    multiplied them by W, so use W."""
    return right(da, z, da.T @ z)


@misconception(of="affine_backward")
def lstm_splits_input_first(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You use the first columns of the concatenated gradient as dx. The order is [h_prev, x_t], so
    the first columns are dh_prev."""
    dz, dW, db = right(da, z, W)
    return np.roll(dz, len(W) // 4, axis=1), dW, db


@misconception(of="affine_backward")
def lstm_one_gate_reaches_inputs(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You compute dx and dh_prev from only the output gate's gradient. All four blocks use x_t and
    h_prev, so sum the four terms."""
    H = len(W) // 4
    return da[:, -H:] @ W[-H:], *right(da, z, W)[1:]


@misconception(of="affine_backward")
def lstm_averages_batch(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You average a parameter's gradient over the batch. Sum over the samples. If the loss is a
    mean, the upstream gradients already include that factor."""
    dz, dW, db = right(da, z, W)
    return dz, dW / len(z), db / len(z)


@misconception(of="affine_backward")
def lstm_first_sample_only(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You compute a parameter's gradient from only one sample. All samples share the parameters, so
    sum over the batch."""
    return da @ W, *right(da[:1], z[:1], W)[1:]


@misconception(of="affine_backward")
def lstm_last_sample_only(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You compute a parameter's gradient from only one sample. All samples share the parameters, so
    sum over the batch."""
    return da @ W, *right(da[-1:], z[-1:], W)[1:]


@misconception(of="affine_backward")
def lstm_bias_keeps_batch(right: Any, da: Array, z: Array, W: Array) -> Any:
    """Your db has a row for each sample. All samples share the bias, so sum over the batch."""
    return *right(da, z, W)[:2], da


@misconception(of="affine_backward")
def lstm_bias_summed_over_units(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You sum db over the units. Each unit has its own bias, so sum over the samples only."""
    return *right(da, z, W)[:2], da.sum(axis=1)


@misconception(of="affine_backward")
def lstm_bias_summed_to_scalar(right: Any, da: Array, z: Array, W: Array) -> Any:
    """You sum db over the units. Each unit has its own bias, so sum over the samples only."""
    return *right(da, z, W)[:2], da.sum()


@misconception(of="affine_backward")
def lstm_bias_reuses_one_gate(right: Any, da: Array, z: Array, W: Array) -> Any:
    """Your db repeats the forget gate's block for the other gates. Each block of biases gets the
    gradient of its own gate."""
    dz, dW, db = right(da, z, W)
    return dz, dW, np.tile(db[: len(db) // 4], 4)
