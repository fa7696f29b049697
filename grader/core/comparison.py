"""Comparison of actual and expected values, in stages: type, shape, finiteness, numbers."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from grader.core.arrays import get_dtype_name, has_large_elements, unwrap_scalar
from grader.core.nested import map_leaves
from grader.core.values import Opaque, Raised

Stage = Literal["raised", "type", "shape", "finite", "numbers"]
# The smallest relative tolerance for an expected dtype: 4 times its machine epsilon.
MIN_TOLERANCES = {
    "float16": 2.0**-8,
    "bfloat16": 2.0**-5,
    "float32": 2.0**-21,
    "complex64": 2.0**-21,
}
FLOAT16_MIN_NORMAL = 2.0**-14  # below it, the rounding error no longer shrinks with the value


class Difference(NamedTuple):
    stage: Stage
    text: str  # a predicate that follows the output's name, such as "has the wrong keys"


WRONG_NUMBERS = Difference("numbers", "is wrong")


def find_difference(actual: Any, expected: Any, absolute_tolerance: float) -> Difference | None:
    """Return the first difference, or None. `absolute_tolerance` applies only to floats."""
    if isinstance(expected, Raised):
        if isinstance(actual, Raised) and expected.classes[0] in actual.classes:
            return None
        stage: Stage = "raised" if isinstance(actual, Raised) else "type"
        return Difference(stage, f"should be a raised {expected.classes[0]}")
    if isinstance(actual, Raised):
        return Difference("raised", "was not returned")
    actual = unwrap_scalar(actual)
    typed_expected, expected = expected, unwrap_scalar(expected)
    if isinstance(expected, np.ndarray):
        array = convert_to_array(actual)
        if array is not None:
            return _find_array_difference(array, expected, absolute_tolerance)
    elif isinstance(expected, tuple | list):
        if isinstance(actual, tuple | list | np.ndarray):
            items = (
                actual.tolist() if isinstance(actual, np.ndarray) and actual.ndim == 1 else actual
            )
            if len(items) != len(expected):
                return Difference("shape", f"has length {len(items)}, not {len(expected)}")
            return _find_first_difference(zip(items, expected), absolute_tolerance)
    elif isinstance(expected, dict):
        if isinstance(actual, dict):
            if actual.keys() != expected.keys():
                return Difference("shape", "has the wrong keys")
            return _find_first_difference(
                ((actual[key], expected[key]) for key in expected), absolute_tolerance
            )
    elif isinstance(expected, float | complex):
        if _is_number(actual) and not isinstance(actual, bool):
            return _find_array_difference(
                np.array(actual * 1.0), np.asarray(typed_expected), absolute_tolerance
            )
    elif type(actual) is type(expected):
        return None if actual == expected else WRONG_NUMBERS
    return Difference("type", f"is {describe_type(actual)}, not {describe_type(expected)}")


def _is_number(value: Any) -> bool:
    return isinstance(value, float | complex) or (isinstance(value, int) and abs(value) < 1e300)


def convert_to_array(value: Any) -> np.ndarray | None:
    """Return `value` as an array of numbers, or None. A list of per-step states is a valid output.

    The dtype is `object` where no numeric dtype holds the integers of a list exactly.
    """
    if isinstance(value, np.ndarray):
        return value if value.ndim else None
    if not isinstance(value, list | tuple):
        return None
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    kind = array.dtype.kind
    if kind == "O" or (kind in "fc" and has_large_elements(array)):
        array = np.array(map_leaves(_convert_to_python, value), dtype=object)
        return array if all(map(_is_number, array.flat)) else None
    return array if kind in "fiubc" else None


def _convert_to_python(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _find_first_difference(pairs: Any, absolute_tolerance: float) -> Difference | None:
    for actual, expected in pairs:
        if difference := find_difference(actual, expected, absolute_tolerance):
            text = (
                difference.text
                if difference.stage == "numbers"
                else f"has an item that {difference.text}"
            )
            return Difference(difference.stage, text)
    return None


def _find_array_difference(
    actual: np.ndarray, expected: np.ndarray, absolute_tolerance: float
) -> Difference | None:
    if actual.shape != expected.shape:
        return Difference("shape", f"has shape {actual.shape}, not {expected.shape}")
    if not find_wrong_elements(actual, expected, absolute_tolerance).any():
        return None
    approximate = actual.astype(complex) if actual.dtype.kind == "O" else actual
    if not np.isfinite(approximate).all():
        return Difference("finite", "holds NaN or infinity")
    if approximate.dtype.kind == "c" != expected.dtype.kind and approximate.imag.any():
        return Difference("type", "has a non-zero imaginary part, and should be real")
    return WRONG_NUMBERS


def find_wrong_elements(
    actual: np.ndarray, expected: np.ndarray, absolute_tolerance: float
) -> np.ndarray:
    """Return a mask of the wrong elements. Where `expected` is real, `actual` must be too."""
    if expected.dtype.kind not in "fc":
        if actual.dtype.kind in "fc" and has_large_elements(expected):
            # NumPy would round the integers to float64. Python compares them exactly.
            actual, expected = actual.astype(object), expected.astype(object)
        return np.asarray(actual != expected)
    name = get_dtype_name(expected.dtype)
    if absolute_tolerance and name in MIN_TOLERANCES:
        largest = float(np.maximum(abs(expected.real), abs(expected.imag)).max(initial=0))
        scale = max(largest, FLOAT16_MIN_NORMAL) if name == "float16" else largest
        absolute_tolerance = max(absolute_tolerance, MIN_TOLERANCES[name] * scale)
    if actual.dtype.kind not in "cO" and expected.dtype.kind == "f":
        return np.asarray(~(abs(np.subtract(actual, expected, dtype=float)) <= absolute_tolerance))
    error = actual.astype(complex) - expected
    imaginary_tolerance = absolute_tolerance if expected.dtype.kind == "c" else 0
    is_close = (abs(error.real) <= absolute_tolerance) & (abs(error.imag) <= imaginary_tolerance)
    return np.asarray(~is_close)


def describe_type(value: Any) -> str:
    match value := unwrap_scalar(value):
        case None:
            return "None"
        case Opaque():
            return value.description
        case np.ndarray():
            return "an array"
        case str():
            return "text"
        case bool():
            return "a boolean"
        case int():
            return "an integer"
        case complex():
            return "a complex number"
    return f"a {type(value).__name__}"
