"""The parts of an output about which a question can tell a misconception from the reference."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.core.values import Opaque, Raised
from grader.quiz.questions.answers.base import get_tolerance
from grader.quiz.questions.schema import AnswerKind, AnswerValue

DECIMALS = (2, 3)  # a question asks for the first that separates the two answers
MIN_SEPARATION = 2.5  # in tolerances
MAX_REAL_ANSWER = 100  # above it, rounded intermediate results exceed the tolerance
MAX_TEXT_LENGTH = 120


@dataclass(frozen=True)
class Difference:
    subject: str  # what the question asks for, such as "dx[0, 1]"
    kind: AnswerKind
    expected: AnswerValue  # an option's text if `kind` is "choice"
    mistaken: AnswerValue  # None if the misconception gives nothing that a student could enter
    decimals: int | None = None

    @property
    def penalty(self) -> float:
        """A factor on a case's effort, which ranks less instructive questions lower."""
        is_trivial_shape = self.kind == "shape" and set(self.expected) == {1}
        is_guessable = self.kind == "choice" or self.expected == 0 or is_trivial_shape
        factor = (2.5 if is_guessable else 1) * (1.5 if self.decimals == DECIMALS[-1] else 1)
        return factor * (3 if self.mistaken is None else 1)


def find_differences(name: str, expected: Any, actual: Any) -> Iterator[Difference]:
    """Compare the reference's output `name` with a misconception's, which may be `Raised`."""
    if isinstance(expected, tuple) and expected and all(type(size) is int for size in expected):
        yield from _compare_shapes(name, expected, actual)
    elif isinstance(expected, list | tuple | dict):
        yield from _compare_containers(name, expected, actual)
    elif _is_numeric(expected):
        yield from _compare_numbers(name, expected, actual)
    else:
        yield from _compare_texts(name, format_value(expected), format_value(actual))


def format_value(value: Any) -> str:
    """Return `value` as a student would write it, without NumPy's type names."""
    match value:
        case Raised():
            return f"none, since the call raises {value.classes[0]}"
        case Opaque():
            return value.description
        case np.ndarray() | np.generic():
            return format_value(value.tolist())
        case float():
            return f"{round(value, 4) or value + 0.0:.10g}"
        case list():
            return f"[{', '.join(map(format_value, value))}]"
        case tuple():
            return f"({', '.join(map(format_value, value))}{',' * (len(value) == 1)})"
        case dict():
            return f"{{{', '.join(f'{k!r}: {format_value(v)}' for k, v in value.items())}}}"
    return repr(value)


def _is_numeric(value: Any) -> bool:
    is_number = isinstance(value, int | float | np.ndarray | np.number)
    return is_number and np.asarray(value).dtype.kind in "fiu"


def _compare_texts(name: str, expected: str, actual: str) -> Iterator[Difference]:
    if expected != actual and max(len(expected), len(actual)) <= MAX_TEXT_LENGTH:
        yield Difference(name, "choice", expected, actual)


def _compare_shapes(name: str, expected: tuple[int, ...], actual: Any) -> Iterator[Difference]:
    if not isinstance(actual, list | tuple):
        yield Difference(name, "shape", list(expected), None)
    elif len(actual) != len(expected) or any(type(size) is not int for size in actual):
        yield from _compare_texts(name, repr(expected), repr(tuple(actual)))
    elif tuple(actual) != expected:
        yield Difference(name, "shape", list(expected), list(actual))


def _compare_containers(name: str, expected: Any, actual: Any) -> Iterator[Difference]:
    keys = list(expected) if isinstance(expected, dict) else range(len(expected))
    is_container = isinstance(actual, dict if isinstance(expected, dict) else list | tuple)
    if is_container and len(actual) != len(expected):
        yield Difference(f"the length of {name}", "integer", len(expected), len(actual))
        return
    for key in keys:
        if not is_container:
            item = actual[key] if np.shape(actual)[:1] == (len(expected),) else actual
        else:
            item = actual.get(key) if isinstance(actual, dict) else actual[key]
        yield from find_differences(f"{name}[{key!r}]", expected[key], item)


def _compare_numbers(name: str, expected: Any, actual: Any) -> Iterator[Difference]:
    shape = np.shape(expected)
    if not _is_numeric(actual):
        actual = np.full(shape, np.nan)
    elif np.shape(actual) != shape:
        yield from _compare_shapes(f"the shape of {name}", shape, np.shape(actual))
        return
    elif type(expected) is int and type(actual) is float and expected == actual:
        yield from _compare_texts(name, repr(expected), repr(actual))
    expected, actual = np.asarray(expected, float), np.asarray(actual, float)
    for index in np.argwhere(~(np.abs(expected - actual) < 1e-9)).tolist():
        subject = f"{name}{index}" if index else name
        yield from _compare_elements(subject, expected.item(*index), actual.item(*index))


def _compare_elements(subject: str, expected: float, actual: float) -> Iterator[Difference]:
    expected, mistaken = round(expected, 9) + 0, round(actual, 9) if abs(actual) < 1e15 else None
    if expected.is_integer() and (mistaken is None or mistaken.is_integer()):
        yield Difference(
            subject, "integer", int(expected), None if mistaken is None else int(mistaken)
        )
    elif expected.is_integer() or abs(expected) < MAX_REAL_ANSWER:
        for decimals in DECIMALS:
            min_distance = MIN_SEPARATION * get_tolerance(decimals)
            if mistaken is None or abs(expected - mistaken) > min_distance:
                yield Difference(subject, "real", expected, mistaken, decimals)
                return
