"""Formatting of a plain value as Python source that evaluates to the same value and dtype."""

from __future__ import annotations

import cmath
from typing import Any

import numpy as np

from grader.core.arrays import get_dtype_name
from grader.core.values import Opaque, Raised

MAX_LINE_WIDTH = 72
MAX_DECIMAL_BITS = 2000  # Python limits the digits of a decimal literal
INFERRED_DTYPES = ("float64", "int64", "bool", "complex128")
# Students receive single precision, which is also what `torch.tensor` infers.
TENSOR_DTYPES = {"float64": "float32", "complex128": "complex64"}


def format_literal(value: Any, column: int = 0, as_tensor: bool = False) -> str:
    """Return the source of `value`, with its continuation lines aligned to start at `column`."""
    if isinstance(value, np.ndarray):
        return _format_array(value, column, as_tensor)
    if isinstance(value, np.generic):
        return f"np.{get_dtype_name(value.dtype)}({_format_number(value)})"
    if isinstance(value, dict):
        items = [
            f"{key!r}: {format_literal(item, column + len(repr(key)) + 3, as_tensor)}"
            for key, item in value.items()
        ]
        return "{" + _join_items(items, column + 1) + "}"
    if isinstance(value, list | tuple):
        items = [format_literal(item, column + 1, as_tensor) for item in value]
        text = _join_items(items, column + 1)
        return f"[{text}]" if isinstance(value, list) else f"({text}{',' * (len(value) == 1)})"
    if isinstance(value, Raised):
        return f"a raised {value.classes[0]}"
    if isinstance(value, Opaque):
        return value.description
    return _format_number(value) if isinstance(value, int | float | complex) else repr(value)


def _format_array(array: np.ndarray, column: int, as_tensor: bool) -> str:
    name = get_dtype_name(array.dtype)
    module, constructor = ("torch", "torch.tensor(") if as_tensor else ("np", "np.array(")
    is_inferred = name in INFERRED_DTYPES if array.size else name == "float64"
    if as_tensor:
        name = TENSOR_DTYPES.get(name, name)
    elif name == "bfloat16":
        name = "float32"
    suffix = ")" if is_inferred else f", dtype={module}.{name})"
    if not array.size:
        return f"{module}.zeros({array.shape}{suffix}"
    return constructor + _format_rows(array, column + len(constructor)) + suffix


def _format_rows(array: np.ndarray, column: int) -> str:
    if not array.ndim:
        return _format_number(array[()])
    if array.ndim == 1:
        return "[" + ", ".join(map(_format_number, array)) + "]"
    rows = (_format_rows(row, column + 1) for row in array)
    return "[" + (",\n" + " " * (column + 1)).join(rows) + "]"


def _format_number(number: Any) -> str:
    if isinstance(number, np.float16 | np.float32):
        number = float(str(number))  # the shortest decimal that identifies it
    elif isinstance(number, np.complex64):
        number = complex(str(number))
    elif isinstance(number, np.generic):
        number = number.item()
    if isinstance(number, int):
        return repr(number) if number.bit_length() <= MAX_DECIMAL_BITS else hex(number)
    return repr(number) if cmath.isfinite(number) else f'{type(number).__name__}("{number}")'


def _join_items(items: list[str], column: int) -> str:
    line = ", ".join(items)
    fits = "\n" not in line and column + len(line) <= MAX_LINE_WIDTH
    return line if fits else (",\n" + " " * column).join(items)
