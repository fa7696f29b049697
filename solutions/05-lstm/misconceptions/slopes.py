"""Mistakes in going back through the gates' activations."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


def stack_gate_gradients(da: Array, order: str) -> Array:
    blocks = da.reshape(len(da), 4, -1)
    return blocks[:, ["figo".index(gate) for gate in order]].reshape(da.shape)


@misconception(of="sigmoid_slope")
def lstm_sigmoid_applied_again(right: Any, reference: Any, s: Array) -> Any:
    """You apply an activation again in its derivative. The gates and the candidate are already
    outputs of their activations, so use them directly."""
    return right(reference.sigmoid(s))


@misconception(of="gate_slopes")
def lstm_tanh_applied_again(right: Any, g: Array, **rest: Array) -> Any:
    """You apply an activation again in its derivative. The gates and the candidate are already
    outputs of their activations, so use them directly."""
    return right(g=np.tanh(g), **rest)


@misconception(of="gate_slopes")
def lstm_activations_applied_again(right: Any, reference: Any, g: Array, **gates: Array) -> Any:
    """You apply an activation again in its derivative. The gates and the candidate are already
    outputs of their activations, so use them directly."""
    return right(g=np.tanh(g), **{name: reference.sigmoid(gate) for name, gate in gates.items()})


@misconception(of="gate_slopes")
def lstm_slopes_of_raw_sums(right: Any, g: Array, **gates: Array) -> Any:
    """You use the pre-activations in the derivatives of sigmoid and tanh. Those formulas use the
    outputs of the activations."""
    return right(g=np.arctanh(g), **{name: np.log(s / (1 - s)) for name, s in gates.items()})


@misconception(of="gate_slopes")
def lstm_omits_slopes(right: Any, **_: Array) -> Any:
    """You omit the derivatives of the activations. Multiply each block's gradient by the derivative
    of its sigmoid or tanh."""
    return 1, 1, 1, 1


@misconception(of="sigmoid_slope")
def lstm_omits_sigmoid_slopes(right: Any, s: Array) -> Any:
    """A gate's gradient omits the derivative of the sigmoid. Multiply by it to get the gradient of
    the pre-activation."""
    return 1


@misconception(of="gate_slopes")
def lstm_omits_forget_slope(right: Any, **gates: Array) -> Any:
    """A gate's gradient omits the derivative of the sigmoid. Multiply by it to get the gradient of
    the pre-activation."""
    return 1, *right(**gates)[1:]


@misconception(of="gate_slopes")
def lstm_omits_output_slope(right: Any, **gates: Array) -> Any:
    """A gate's gradient omits the derivative of the sigmoid. Multiply by it to get the gradient of
    the pre-activation."""
    return *right(**gates)[:3], 1


@misconception(of="gate_slopes")
def lstm_omits_candidate_slope(right: Any, g: Array, **rest: Array) -> Any:
    """The candidate's gradient omits the derivative of tanh. Multiply by it to get the gradient of
    the pre-activation."""
    return right(g=0, **rest)


@misconception(of="sigmoid_slope")
def lstm_sigmoid_for_its_slope(right: Any, s: Array) -> Any:
    """You multiply a gate's gradient by the gate's value. The chain rule needs the derivative of
    the sigmoid, not its value."""
    return s


@misconception(of="gate_slopes")
def lstm_forget_gate_for_its_slope(right: Any, **gates: Array) -> Any:
    """You multiply a gate's gradient by the gate's value. The chain rule needs the derivative of
    the sigmoid, not its value."""
    return gates["f"], *right(**gates)[1:]


@misconception(of="sigmoid_slope")
def lstm_sigmoid_slope_one_factor(right: Any, s: Array) -> Any:
    """Your derivative of the sigmoid has only one of its two factors. It must be small when the
    gate is near 0, and also when it is near 1."""
    return 1 - s


@misconception(of="sigmoid_slope")
def lstm_tanh_slope_for_gates(right: Any, s: Array) -> Any:
    """You use the derivative of tanh for the gates. They are outputs of a sigmoid, so use the
    derivative of the sigmoid."""
    return 1 - s**2


@misconception(of="gate_slopes")
def lstm_sigmoid_slope_for_candidate(right: Any, reference: Any, **gates: Array) -> Any:
    """You use the derivative of the sigmoid for the candidate. It is the output of tanh, so use the
    derivative of tanh."""
    return [reference.sigmoid_slope(gates[name]) for name in "figo"]


@misconception(of="tanh_slope")
def lstm_tanh_slope_without_square(right: Any, t: Array) -> Any:
    """Your derivative of tanh has no square. The derivative must be equal for a value and its
    negative."""
    return 1 - t


@misconception(of="gate_slopes")
def lstm_candidate_slope_without_square(right: Any, **gates: Array) -> Any:
    """Your derivative of tanh has no square. The derivative must be equal for a value and its
    negative."""
    f, i, _, o = right(**gates)
    return f, i, 1 - gates["g"], o


@misconception(of="tanh_slope")
def lstm_tanh_slope_without_one_minus(right: Any, t: Array) -> Any:
    """You use the square of tanh as its derivative. The derivative is 1 minus that square."""
    return t**2


@misconception(of="tanh_slope")
def lstm_tanh_slope_squares_difference(right: Any, t: Array) -> Any:
    """In the derivative of tanh, you square the whole difference. Square only the output of
    tanh."""
    return (1 - t) ** 2


@misconception(of="gates_backward")
def lstm_stacks_input_gate_first(right: Any, **rest: Any) -> Any:
    """You concatenate the four gradients in a different order from the rows of W. The order is
    forget, input, candidate, output."""
    return stack_gate_gradients(right(**rest), "ifgo")


@misconception(of="gates_backward")
def lstm_stacks_candidate_last(right: Any, **rest: Any) -> Any:
    """You concatenate the four gradients in a different order from the rows of W. The order is
    forget, input, candidate, output."""
    return stack_gate_gradients(right(**rest), "fiog")


@misconception(of="gates_backward")
def lstm_stacks_ifog(right: Any, **rest: Any) -> Any:
    """You concatenate the four gradients in a different order from the rows of W. The order is
    forget, input, candidate, output."""
    return stack_gate_gradients(right(**rest), "ifog")
