"""NumPy arrays of every numeric dtype, encoded without loss as float64 numbers.

[2, 3]                             a float64 array of that shape
{"int": shape}, {"bool": shape}    an int64 or bool array
{"array": [dtype, shape]}          any other dtype, or no axes. A complex element is two numbers
{"wide": [dtype, shape]}           integers from 2**53 up, each as its high and low 32 bits
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

TypeDescriptor = Any
MAX_EXACT_INTEGER = 2**53
FLOAT64, INT64, BOOL = np.dtype(np.float64), np.dtype(np.int64), np.dtype(np.bool_)
# NumPy has no bfloat16. float32 holds every such value, and the metadata survives pickling.
BFLOAT16 = np.dtype(np.float32, metadata={"name": "bfloat16"})
DTYPES: dict[str, np.dtype[Any]] = {
    **{code.name: np.dtype(code.name) for code in map(np.dtype, "?bhiqBHIQefdFD")},
    "bfloat16": BFLOAT16,
}
_NAMES = {(dtype.kind, dtype.itemsize): dtype.name for dtype in DTYPES.values()}


def get_dtype_name(dtype: np.dtype[Any]) -> str:
    """Return the key in DTYPES of a numeric `dtype`. Extended precision counts as double."""
    if dtype.metadata and dtype.metadata == BFLOAT16.metadata and dtype == BFLOAT16:
        return "bfloat16"
    # `dtype.name` is computed in Python, and takes microseconds.
    fallback = "complex128" if dtype.kind == "c" else "float64"
    return _NAMES.get((dtype.kind, dtype.itemsize), fallback)


def has_large_elements(array: np.ndarray) -> bool:
    """Return whether an element is too large for float64 to tell it from the next integer."""
    return bool(np.count_nonzero(np.abs(array * 1.0) >= np.float64(MAX_EXACT_INTEGER)))


def encode_array(array: np.ndarray, chunks: list[bytes]) -> TypeDescriptor:
    """Return the descriptor of the numeric `array`, and append its numbers to `chunks`."""
    dtype, shape = array.dtype, list(array.shape)
    name = "int64" if dtype is INT64 else get_dtype_name(dtype)
    if name in ("int64", "uint64") and array.size and _exceeds_float64(array):
        flat = array.ravel()
        chunks.append(np.stack([flat >> 32, flat & 0xFFFFFFFF], -1).astype(FLOAT64).tobytes())
        return {"wide": [name, shape]}
    chunks.append(array.astype(np.complex128 if dtype.kind == "c" else FLOAT64).tobytes())
    if shape and name in ("float64", "int64", "bool"):
        return shape if name == "float64" else {name.removesuffix("64"): shape}
    return {"array": [name, shape]}


def _exceeds_float64(integers: np.ndarray) -> bool:
    # On a small array, `argmax` is several times faster than `max` or `has_large_elements`.
    largest, smallest = integers.item(integers.argmax()), integers.item(integers.argmin())
    return bool(largest >= MAX_EXACT_INTEGER or smallest <= -MAX_EXACT_INTEGER)


def count_array_numbers(tag: str, name: str, shape: list[int]) -> int:
    return math.prod(shape) * (2 if tag == "wide" or DTYPES[name].kind == "c" else 1)


def decode_array(
    tag: str, content: Any, elements: np.ndarray, start: int
) -> tuple[np.ndarray, int]:
    """Return the array of the descriptor `{tag: content}`, and the index after its numbers."""
    if tag in ("int", "bool"):
        end = start + math.prod(content)
        # Format 1 stored integers beyond 2**53 here, and a forged reply can hold NaN.
        clipped = np.fmax(np.fmin(elements[start:end], 2.0**62), -(2.0**62))
        return clipped.astype(INT64 if tag == "int" else BOOL).reshape(content), end
    name, shape = content
    dtype, end = DTYPES[name], start + count_array_numbers(tag, name, shape)
    numbers = elements[start:end]
    with np.errstate(all="ignore"):
        if tag == "wide":
            array = (numbers[::2].astype(dtype) << 32) | numbers[1::2].astype(dtype)
        else:
            array = (numbers.view(np.complex128) if dtype.kind == "c" else numbers).astype(dtype)
    return array.reshape(shape), end


def unwrap_scalar(value: Any) -> Any:
    """Return a NumPy scalar or 0-d array as a Python scalar, and any other `value` unchanged."""
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def widen_dtype(value: Any) -> Any:
    """Return `value` as a Python scalar or a 64-bit array, whose arithmetic does not wrap early."""
    if not isinstance(value := unwrap_scalar(value), np.ndarray) or value.dtype == np.uint64:
        return value
    widest = {"i": INT64, "u": INT64, "f": FLOAT64, "c": DTYPES["complex128"]}
    return value.astype(widest.get(value.dtype.kind, value.dtype), copy=False)
