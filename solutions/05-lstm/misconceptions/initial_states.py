"""Mistakes at step 0 of a backward pass that caches the gates and does not recompute them."""

from typing import Any

import numpy as np

from grader import misconception

Array = np.ndarray


def replace_cached_c0(right: Any, reference: Any, step: int, given: dict[str, Array]) -> Any:
    """Return the gradients if the forget gate's gradient at step 0 uses c[step] instead of c0."""
    dx, dh0, dc0, dW, db = right(**given)
    x, h0, c0, W, b = (given[name] for name in ("x", "h0", "c0", "W", "b"))
    cached_c0 = reference.lstm_forward(x, h0, c0, W, b)[1][step]
    z, H = reference.join(h0, x[0]), h0.shape[1]
    f = reference.gates(z, W, b)[0]
    da_error = np.zeros((len(z), len(W)))
    da_error[:, :H] = dc0 * (cached_c0 - c0) * (1 - f)  # dc0 already has the factor f
    dz_error, dW_error, db_error = reference.affine_backward(da_error, z, W)
    dx[0] += dz_error[:, H:]
    return dx, dh0 + dz_error[:, :H], dc0, dW + dW_error, db + db_error


@misconception(of="lstm_backward")
def lstm_cached_initial_cell_overwritten(right: Any, reference: Any, **given: Array) -> Any:
    """At step 0, the forget gate's gradient uses c[0] instead of c0. If you cache a slice of the
    array of cell states, it is a view, and step 0 overwrites it. Cache a copy."""
    return replace_cached_c0(right, reference, 0, given)


@misconception(of="lstm_backward")
def lstm_cached_initial_cell_is_last(right: Any, reference: Any, **given: Array) -> Any:
    """At step 0, you use a state from the end of the sequence, because index t - 1 is then -1. The
    states before step 0 are h0 and c0."""
    return replace_cached_c0(right, reference, -1, given)
