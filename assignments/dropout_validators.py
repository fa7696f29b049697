"""Validation of dropout's random outputs. Each function returns the reason for failure, or None."""

from typing import Any

import numpy as np

# By Hoeffding's inequality, one comparison rejects a correct layer with at most this probability.
FALSE_REJECTION_PROBABILITY = 1e-14


def compute_margin(sample_count: int) -> float:
    """Return the largest accepted deviation of a frequency among `sample_count` samples."""
    return float(np.sqrt(np.log(2 / FALSE_REJECTION_PROBABILITY) / (2 * sample_count)))


def find_shape_error(name: str, actual: Any, shape: tuple[int, ...]) -> str | None:
    if not isinstance(actual, np.ndarray):
        return f"{name} is {type(actual).__name__}, expected an array of shape {shape}."
    return f"{name} has shape {actual.shape}, expected {shape}." if actual.shape != shape else None


def find_value_error(name: str, actual: Any, expected: np.ndarray, rule: str) -> str | None:
    mismatches = np.argwhere(~np.isclose(actual, expected, rtol=1e-5, atol=1e-8))
    if not len(mismatches):
        return None
    index = tuple(mismatches[0].tolist())
    return f"{name}{list(index)} is {actual[index]:.6g}, expected {expected[index]:.6g}: {rule}."


def find_mask_error(dropped: np.ndarray, p: float) -> str | None:
    """Check the distribution of `dropped`, which is (call, sample, element)."""
    if p == 0:
        return "Elements are dropped although p is 0." if dropped.any() else None
    columns = np.hstack(list(dropped))
    margin = compute_margin(len(columns))
    if abs(dropped.mean() - p) > compute_margin(dropped.size) and (columns != columns[0]).any():
        return f"{dropped.mean():.0%} of the elements are dropped, expected about {p:.0%}."
    if (abs(columns.mean(axis=0) - p) > margin).any():
        frequency = max(columns.mean(axis=0), key=lambda frequency: abs(frequency - p))
        return (
            f"One element is dropped in {frequency:.0%} of the samples, expected about {p:.0%}. "
            "Each sample needs its own mask."
        )
    if np.array_equal(*dropped):
        return "Two calls of forward drop the same elements. Each call needs a new mask."
    agreement = (columns[:, :, None] == columns[:, None]).mean(axis=0)
    pairs = np.triu_indices(len(agreement), 1)
    if (abs(agreement[pairs] - p**2 - (1 - p) ** 2) > margin).any():
        return "The elements of a sample are not dropped independently of each other."
    return None


def validate_forward(outputs: Any, batch: np.ndarray, p: float, training: bool) -> str | None:
    """Check the outputs of two calls on `batch`, which has no zeros."""
    for out in outputs:
        if error := find_shape_error("out", out, batch.shape):
            return error
        if training:
            expected, rule = (out != 0) * batch / (1 - p), "a kept element is divided by 1 - p"
        else:
            expected, rule = batch, "in evaluation mode the output equals x"
        if error := find_value_error("out", out, expected, rule):
            return error
    dropped = (np.array(outputs) == 0).reshape(2, len(batch), -1)
    return find_mask_error(dropped, p) if training else None


def validate_backward(out: Any, dx: Any, dout: np.ndarray, p: float, training: bool) -> str | None:
    """Check `dx` against the mask that the zeros of `out` reveal."""
    for name, actual in ("out", out), ("dx", dx):
        if error := find_shape_error(name, actual, dout.shape):
            return error
    if not training:
        return find_value_error("dx", dx, dout, "in evaluation mode dx equals dout")
    if not out.any() or (p > 0 and out.all()):
        return "forward drops every element or none, so backward cannot be checked. Fix it first."
    rule = "dx is 0 where forward dropped the element, and dout / (1 - p) elsewhere"
    return find_value_error("dx", dx, (out != 0) * dout / (1 - p), rule)
