"""Plain values, encoded without pickle as a JSON type descriptor and float64 numbers.

null, "float", "int", "bool", "complex"   None, or a Python scalar
{"scalar": ...}                           a NumPy scalar, by the descriptor of its 0-d array
{"tuple": [...]}, {"list": [...]}         the descriptors of the items
{"dict": [[key, descriptor], ...]}        keys are text or integers
{"text": ...}, {"big": ...}               text; an integer too large for a float, in hexadecimal
{"opaque": ...}, {"raised": [...]}        anything else, by description; an exception
{"opaque": [description, kind, classes]}  an invalid return value, from `split_outputs`

`grader.core.arrays` defines the descriptors of arrays.
"""

from __future__ import annotations

import math
import numbers
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from grader.core.arrays import (
    FLOAT64,
    MAX_EXACT_INTEGER,
    TypeDescriptor,
    decode_array,
    encode_array,
    get_dtype_name,
)
from grader.core.descriptors import MAX_DEPTH
from grader.core.packets import encode_compact_json

SourceLocation = tuple[str, int]  # a file's name and a line of it
SCALARS: dict[str, type] = {"float": float, "int": int, "bool": bool}
# A Python scalar holds an output of these dtypes with the same value and precision.
PYTHON_DTYPES = ("float64", "int64", "uint64", "bool", "complex128")
_pack = struct.Struct("d").pack


@dataclass(frozen=True)
class Raised:
    """The exception that a call ended with."""

    classes: tuple[str, ...]  # its built-in classes, most specific first
    message: str = ""
    frames: tuple[SourceLocation, ...] = ()  # the student's own, outermost first

    @classmethod
    def from_exception(
        cls, error: BaseException, message: str = "", frames: tuple[SourceLocation, ...] = ()
    ) -> Raised:
        classes = type(error).__mro__[:-1]
        return cls(
            tuple(c.__name__ for c in classes if c.__module__ == "builtins"), message, frames
        )


@dataclass(frozen=True)
class Opaque:
    """An object that is not a plain value, and so equals no expected value."""

    description: str
    # Only `split_outputs` sets these, so stored descriptors always have the short form.
    kind: Literal["object", "exception", "not_sequence", "wrong_length"] = "object"
    classes: tuple[str, ...] = ()  # of a returned exception, as in `Raised`


def encode_value(
    value: Any, chunks: list[bytes], keep_scalar_types: bool = False, depth: int = 0
) -> TypeDescriptor:
    """Return the descriptor of `value`, and append its numbers to `chunks`.

    Unless `keep_scalar_types`, a NumPy scalar or 0-d array of PYTHON_DTYPES becomes a Python
    scalar, so that correct outputs have the expected descriptor whichever of them they use.
    """
    value_type = type(value)
    if value_type is np.ndarray and value.ndim:
        if value.dtype is FLOAT64:
            chunks.append(value.tobytes())
            return list(value.shape)
        if value.dtype.kind in "fiubc":
            return encode_array(value, chunks)
    if value_type is float or (value_type is np.float64 and not keep_scalar_types):
        chunks.append(_pack(value))
        return "float"
    if depth > MAX_DEPTH:
        return {"opaque": "a value nested too deeply"}
    if (value_type is np.int64 or value_type is np.bool_) and not keep_scalar_types:
        value = int(value) if value_type is np.int64 else bool(value)
    match value:
        case None:
            return None
        case bool():
            chunks.append(_pack(value))
            return "bool"
        case int():
            if abs(value) > MAX_EXACT_INTEGER:
                return {"big": hex(value)}
            chunks.append(_pack(value))
            return "int"
        case np.ndarray() | np.number() | np.bool_():
            return _encode_numpy_value(value, chunks, keep_scalar_types, depth)
        case tuple() | list() | range():
            items = [encode_value(item, chunks, keep_scalar_types, depth + 1) for item in value]
            return {"tuple" if isinstance(value, tuple) else "list": items}
        case str():
            return {"text": str(value)}
        case dict() if all(isinstance(key, str | int) for key in value):
            pairs = [
                [key, encode_value(item, chunks, keep_scalar_types, depth + 1)]
                for key, item in value.items()
            ]
            return {"dict": pairs}
        case float() | numbers.Real():
            chunks.append(_pack(float(value)))
            return "float"
        case complex():
            chunks.append(_pack(value.real) + _pack(value.imag))
            return "complex"
        case Raised():
            return {"raised": [list(value.classes), value.message, list(map(list, value.frames))]}
        case Opaque(kind="object"):
            return {"opaque": value.description}
        case Opaque():
            return {"opaque": [value.description, value.kind, list(value.classes)]}
    return {"opaque": f"an object of type {type(value).__name__}"}


def _encode_numpy_value(
    value: Any, chunks: list[bytes], keep_scalar_types: bool, depth: int
) -> TypeDescriptor:
    array = np.asarray(value)
    if array.dtype.kind not in "fiubc":
        return encode_value(array.tolist(), chunks, keep_scalar_types, depth + 1)
    if array.ndim:
        return encode_array(array, chunks)
    if not keep_scalar_types and (name := get_dtype_name(array.dtype)) in PYTHON_DTYPES:
        return encode_value(array.astype(name).item(), chunks)
    descriptor = encode_array(array, chunks)
    return descriptor if isinstance(value, np.ndarray) else {"scalar": descriptor}


def decode_value(
    descriptor: TypeDescriptor, elements: np.ndarray, start: int = 0
) -> tuple[Any, int]:
    """Return the value whose numbers begin at `elements[start]`, and the index after them."""
    if type(descriptor) is list:
        end = start + math.prod(descriptor)
        return elements[start:end].reshape(descriptor), end
    if type(descriptor) is str:
        number = elements.item(start)
        if descriptor == "complex":
            return complex(number, elements[start + 1]), start + 2
        return (SCALARS[descriptor](number) if math.isfinite(number) else number), start + 1
    if descriptor is None:
        return None, start
    ((tag, content),) = descriptor.items()
    if tag == "dict":
        mapping = {}
        for key, item in content:
            mapping[key], start = decode_value(item, elements, start)
        return mapping, start
    if tag in ("tuple", "list"):
        items = []
        for item in content:
            value, start = decode_value(item, elements, start)
            items.append(value)
        return tuple(items) if tag == "tuple" else items, start
    if tag in ("int", "bool", "array", "wide"):
        return decode_array(tag, content, elements, start)
    if tag == "scalar":
        array, end = decode_value(content, elements, start)
        return array[()], end
    if tag == "raised":
        classes, message, frames = content
        return Raised(tuple(classes), message, tuple(map(tuple, frames))), start
    if tag == "big":
        return int(content, 16), start
    if tag == "opaque":
        if isinstance(content, str):
            return Opaque(content), start
        description, kind, classes = content
        return Opaque(description, kind, tuple(classes)), start
    return content, start


def split_outputs(result: Any, output_count: int) -> list[Any]:
    """Split the `result` of a call into `output_count` items."""
    if output_count == 1 and type(result) is np.ndarray:
        return [result]
    if output_count == 1 or result is None or isinstance(result, Raised):
        return [_wrap_returned_exception(result)] * output_count
    # An array with one row for each output unpacks too.
    is_stack = isinstance(result, np.ndarray) and result.shape[:1] == (output_count,)
    if not (is_stack or isinstance(result, (tuple, list))):
        return [Opaque("one value", "not_sequence")] * output_count
    if len(result) != output_count:
        return [Opaque(f"{len(result)} values", "wrong_length")] * output_count
    return list(map(_wrap_returned_exception, result))


def _wrap_returned_exception(value: Any) -> Any:
    if not isinstance(value, BaseException):
        return value
    classes = Raised.from_exception(value).classes
    return Opaque(f"an object of type {type(value).__name__}", "exception", classes)


class EncodedValue(NamedTuple):
    """The result of `encode_value`."""

    descriptor: TypeDescriptor
    data: bytes

    @classmethod
    def from_value(cls, value: Any, *, keep_scalar_types: bool = False) -> EncodedValue:
        chunks: list[bytes] = []
        return cls(encode_value(value, chunks, keep_scalar_types), b"".join(chunks))


@dataclass(frozen=True, eq=False)
class Column:
    """One output on every case. The numbers are concatenated, so that NumPy compares them."""

    descriptors: list[TypeDescriptor]
    numbers: np.ndarray
    sizes: np.ndarray

    @classmethod
    def from_encoded(cls, values: Iterable[EncodedValue]) -> Column:
        descriptors, data = zip(*values)
        sizes = np.array([len(chunk) // FLOAT64.itemsize for chunk in data])
        return cls(list(descriptors), np.frombuffer(b"".join(data)), sizes)

    @cached_property
    def descriptors_json(self) -> str:
        """The descriptors as a worker sends them. A reply that equals this needs no parsing."""
        return encode_compact_json(self.descriptors)

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.cumsum([0, *self.sizes[:-1].tolist()])

    @cached_property
    def case_indices(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def raised(self) -> np.ndarray:
        return np.array(
            [type(descriptor) is dict and "raised" in descriptor for descriptor in self.descriptors]
        )

    def sum_per_case(self, per_number: np.ndarray) -> np.ndarray:
        """Return the sum of `per_number` over the numbers of each case."""
        return np.bincount(self.case_indices, per_number, len(self))

    def slice_cases(self, cases: range) -> Column:
        first, end = (int(self.sizes[:case].sum()) for case in (cases.start, cases.stop))
        selected = slice(cases.start, cases.stop)
        return Column(self.descriptors[selected], self.numbers[first:end], self.sizes[selected])

    def __len__(self) -> int:
        return len(self.descriptors)

    def __getitem__(self, case: int) -> Any:
        return decode_value(self.descriptors[case], self.numbers, int(self.offsets[case]))[0]

    def __add__(self, other: Column) -> Column:
        return Column(
            self.descriptors + other.descriptors,
            np.concatenate([self.numbers, other.numbers]),
            np.concatenate([self.sizes, other.sizes]),
        )
