"""Validating and normalising the type descriptors that `grader.core.values` defines."""

from __future__ import annotations

import math
from typing import Any

from grader.core.arrays import DTYPES, TypeDescriptor, count_array_numbers

MAX_DEPTH = 24
SCALAR_DESCRIPTORS = {"f": "float", "i": "int", "u": "int", "b": "bool", "c": "complex"}


def count_numbers(descriptor: TypeDescriptor, depth: int = 0) -> int:
    """Return how many numbers `descriptor` describes. Raises ValueError if it is invalid."""
    if depth > MAX_DEPTH + 1:
        raise ValueError(f"the descriptor is nested deeper than {MAX_DEPTH} levels")
    match descriptor:
        case list() as shape if _is_shape(shape):
            return math.prod(shape)
        case "float" | "int" | "bool":
            return 1
        case "complex":
            return 2
        case None:
            return 0
        case dict() if len(descriptor) == 1:
            return _count_tagged(*next(iter(descriptor.items())), depth)
    raise ValueError("invalid type descriptor")


def _count_tagged(tag: str, content: Any, depth: int) -> int:
    match tag, content:
        case "int" | "bool", list() if _is_shape(content):
            return math.prod(content)
        case "array" | "wide", [str() as name, list() as shape] if (
            name in (DTYPES if tag == "array" else ("int64", "uint64"))
        ) and _is_shape(shape or [1]):
            return count_array_numbers(tag, name, shape)
        case "scalar", {"array": [_, []]} | {"wide": [_, []]}:
            return count_numbers(content, depth)
        case "tuple" | "list", list():
            return sum(count_numbers(item, depth + 1) for item in content)
        case "dict", list() if all(is_pair(pair, str | int, object) for pair in content):
            return sum(count_numbers(item, depth + 1) for _, item in content)
        case "text" | "opaque", str():
            return 0
        case "opaque", [str(), "exception" | "not_sequence" | "wrong_length", [*names]] if all(
            isinstance(name, str) for name in names
        ):
            return 0
        case "big", str():
            int(content, 16)
            return 0
        case "raised", [[str(), *_] as classes, str(), list() as frames] if all(
            isinstance(name, str) for name in classes
        ) and all(is_pair(frame, str, int) for frame in frames):
            return 0
    raise ValueError("invalid type descriptor")


def _is_shape(shape: list[Any]) -> bool:
    return (
        0 < len(shape) <= 32
        and all(type(size) is int and size >= 0 for size in shape)
        and math.prod(size or 1 for size in shape) < 2**40  # NumPy refuses huge empty arrays too
    )


def is_pair(pair: Any, first: Any, second: Any) -> bool:
    return (
        isinstance(pair, list)
        and len(pair) == 2
        and isinstance(pair[0], first)
        and isinstance(pair[1], second)
    )


def remove_dtype(descriptor: TypeDescriptor) -> TypeDescriptor:
    """Return the descriptor of an array or scalar without its dtype, and any other unchanged.

    Two values with equal results have corresponding numbers, which compare one by one.
    """
    match descriptor:
        case {"int": shape} | {"bool": shape}:
            return shape
        case {"scalar": array}:
            return remove_dtype(array)
        case {"wide": [_, shape]}:
            return {"wide": shape}
        case {"array": [name, []]}:
            return SCALAR_DESCRIPTORS[DTYPES[name].kind]
        case {"array": [name, shape]}:
            return {"complex": shape} if DTYPES[name].kind == "c" else shape
    return descriptor
