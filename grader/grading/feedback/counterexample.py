"""Formatting of a failing case: a runnable call, and its actual and expected outputs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from grader.core.arrays import get_dtype_name, widen_dtype
from grader.core.comparison import convert_to_array, find_wrong_elements
from grader.core.result import Grid
from grader.core.text import sanitize_line
from grader.core.values import Opaque
from grader.grading.feedback.literals import MAX_LINE_WIDTH, format_literal
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.keys.scripts import ARGUMENTS, INVOCATION

MAX_CALL_CHARS = 10_000
MAX_SETTING_CHARS = 200  # an abbreviated call omits every longer argument
MAX_GRIDS, MAX_ROWS, MAX_COLUMNS = 2, 12, 12
_abbreviated_calls: dict[str, tuple[ExerciseKey, int]] = {}


@lru_cache(maxsize=4096)  # most submissions fail on the same few cases
def format_call(exercise: ExerciseKey, case: int) -> str:
    """Return the call's source. It needs the student's function and `np`, `torch` or `drivers`.

    Above MAX_CALL_CHARS, each large argument is replaced by its shape. `expand_call` undoes that.
    """
    arguments = exercise.cases[case]
    may_fit = _count_elements(arguments) <= MAX_CALL_CHARS
    if may_fit and len(source := _format_full_call(exercise, case)) <= MAX_CALL_CHARS:
        return source
    lines = [f"# Case {case + 1} is too large to print: use `grader check --debug`."]
    for name, value in arguments.items():
        is_small = _count_elements(value) <= MAX_SETTING_CHARS
        line = _format_assignment(exercise, name, value) if is_small else ""
        if not 0 < len(line) <= MAX_SETTING_CHARS:
            line = f"{name} = ...  # {_summarize_argument(value)}"
        lines.append(line)
    source = _join_call(exercise, case, lines)[:MAX_CALL_CHARS]
    _abbreviated_calls[source] = exercise, case
    return source


def expand_call(source: str) -> str:
    """Return the runnable form of a `source` that `format_call` returned in this process."""
    abbreviated = _abbreviated_calls.get(source)
    return _format_full_call(*abbreviated) if abbreviated else source


def _count_elements(value: Any) -> int:
    """Return a lower bound on the length of the literal of `value`."""
    if isinstance(value, list | tuple | dict):
        return 1 + sum(map(_count_elements, value.values() if isinstance(value, dict) else value))
    return value.size if isinstance(value, np.ndarray) else 1


def _format_full_call(exercise: ExerciseKey, case: int) -> str:
    lines = [_format_assignment(exercise, *argument) for argument in exercise.cases[case].items()]
    return _join_call(exercise, case, lines)


def _format_assignment(exercise: ExerciseKey, name: str, value: Any) -> str:
    return f"{name} = {format_literal(value, len(name) + 3, exercise.tensors)}"


def _join_call(exercise: ExerciseKey, case: int, assignments: list[str]) -> str:
    args, kwargs = exercise.get_call(case)
    arguments = [*exercise.parameters[: len(args)], *(f"{name}={name}" for name in kwargs)]
    if exercise.script:
        head, _, body = exercise.script.partition(f"\n{ARGUMENTS}\n")
        imports = ["import numpy as np", *["import torch"] * exercise.tensors, *head.split("\n")]
        defaults = [  # that an inlined driver reads
            _format_assignment(exercise, name, value)
            for name, value in exercise.defaults.items()
            if INVOCATION not in body and name not in exercise.cases[case]
        ]
        body = body.replace(INVOCATION, ", ".join(arguments))
        return "\n".join([*dict.fromkeys(imports), *assignments, *defaults, body])
    call = f"{exercise.name}({', '.join(arguments)})"
    if exercise.has_driver:
        call = f"drivers.{exercise.name}({', '.join([exercise.name, *arguments])})"
    names = list(exercise.expected)[
        : exercise.target.return_count if exercise.target.mutated else None
    ]
    can_unpack = len(names) > 1 and all(name.isidentifier() for name in names)
    return "\n".join([*assignments, f"{', '.join(names)} = {call}" if can_unpack else call])


def format_call_summary(exercise: ExerciseKey, case: int) -> str:
    """Return only the shapes, lengths and scalars, which is all that a hidden case may reveal."""
    return ", ".join(
        f"{name}: {_summarize_argument(value)}" for name, value in exercise.cases[case].items()
    )


def _summarize_argument(value: Any) -> str:
    if isinstance(value, np.ndarray):
        name = get_dtype_name(value.dtype)
        is_implied = name in ("float64", "int64", "bool")
        return f"shape {value.shape}" + ("" if is_implied else f" of {name}")
    if isinstance(value, list | dict | str) or (
        isinstance(value, tuple) and not all(isinstance(item, int | np.integer) for item in value)
    ):
        return f"length {len(value)}"
    if len(text := " ".join(format_literal(value).split())) <= MAX_SETTING_CHARS:
        return text
    return f"length {len(value)}" if isinstance(value, tuple) else f"{value.bit_length()} bits"


def format_comparison(
    name: str,
    actual: Any,
    expected: Any,
    absolute_tolerance: float,
    grids: list[Grid] | None = None,
) -> str:
    """Return the text, and append the grids that it shows to `grids`."""
    if isinstance(expected, np.ndarray) and expected.ndim:
        array = convert_to_array(actual)
        if array is not None and array.shape == expected.shape:
            shown, omitted_count = _build_grids(name, array, expected, absolute_tolerance)
            if grids is not None:
                grids += shown
            omitted = [f"... and {omitted_count} more with wrong elements"] * (omitted_count > 0)
            return "\n".join([*map(format_grid, shown), *omitted])
        return ""  # the preceding sentence of the feedback gives both shapes
    texts = map(format_value, (actual, expected))
    label = f"got {name}" if name.isidentifier() else "got"
    return "\n".join(
        f"{heading:{max(8, len(label))}}  {text}"
        for heading, text in zip((label, "expected"), texts)
    )


def format_value(value: Any) -> str:
    """Return a literal of `value` on one line, in which large parts are abbreviated."""
    return sanitize_line(" ".join(format_literal(_truncate_value(value)).split()))


def _truncate_value(value: Any) -> Any:
    if isinstance(value := widen_dtype(value), np.ndarray):
        if value.size > 50:
            return Opaque(f"an array of shape {value.shape}")
        return value.round(4) if value.dtype.kind in "fc" else value
    if isinstance(value, list | tuple):
        return type(value)(map(_truncate_value, value[:20]))
    if isinstance(value, dict):
        return {key: _truncate_value(item) for key, item in list(value.items())[:20]}
    return Opaque("a vast integer") if type(value) is int and abs(value) > 10**200 else value


def _build_grids(
    name: str, actual: np.ndarray, expected: np.ndarray, absolute_tolerance: float
) -> tuple[list[Grid], int]:
    """Return the first MAX_GRIDS slices with a wrong element, and the number of further ones."""
    actual, expected = np.atleast_2d(actual, expected)
    wrong = find_wrong_elements(actual, expected, absolute_tolerance)
    indices = np.argwhere(wrong.any(axis=(-2, -1))).tolist() if wrong.ndim > 2 else [[]]
    grids = []
    for index in map(tuple, indices[:MAX_GRIDS]):
        row, column = np.argwhere(wrong[index])[0].tolist()
        top, left = row // MAX_ROWS * MAX_ROWS, column // MAX_COLUMNS * MAX_COLUMNS
        view: tuple[Any, ...] = (
            *index,
            slice(top, top + MAX_ROWS),
            slice(left, left + MAX_COLUMNS),
        )
        subscripts = list(map(str, index))
        if wrong[view].shape != wrong[index].shape:
            subscripts += [f"{top}:{top + MAX_ROWS}", f"{left}:{left + MAX_COLUMNS}"]
        label = f"{name}[{', '.join(subscripts)}]" if subscripts else name
        grids.append(_build_grid(label, actual[view], expected[view], wrong[view]))
    return grids, len(indices) - len(grids)


def _format_elements(*grids: np.ndarray) -> Iterator[list[list[str]]]:
    """Yield the text of each grid's elements, at increasing precision."""
    numbers = [[number + 0 for number in grid.ravel().tolist()] for grid in grids]
    for digits in (4, 7, 10):
        yield [[f"{number:.{digits}g}" for number in grid] for grid in numbers]
    # The "g" format would convert an integer to a float.
    yield [[str(n) if isinstance(n, int) else f"{n:.20g}" for n in grid] for grid in numbers]


def _build_grid(label: str, actual: np.ndarray, expected: np.ndarray, wrong: np.ndarray) -> Grid:
    for texts in _format_elements(actual, expected):  # the lowest precision that shows every error
        if all(a != b for a, b, is_wrong in zip(*texts, wrong.flat) if is_wrong):
            break
    wrong_indices = tuple(np.flatnonzero(wrong).tolist())
    return Grid(label, actual.shape[1], tuple(texts[0]), tuple(texts[1]), wrong_indices)


def format_grid(grid: Grid) -> str:
    """Return the actual elements, with stars around the wrong ones, beside the expected ones."""
    width, column_count = max(map(len, grid.actual + grid.expected)) + 2, grid.column_count
    expected_width = max(map(len, grid.expected))
    row_starts = range(0, len(grid.actual), column_count)
    highlighted = [
        f"*{text}*" if index in grid.wrong_indices else f"{text} "
        for index, text in enumerate(grid.actual)
    ]
    left, right = (
        [title, *(" ".join(elements[start : start + column_count]) for start in row_starts)]
        for title, elements in (
            (f"got {grid.label}", [element.rjust(width) for element in highlighted]),
            ("expected", [element.rjust(expected_width) + " " for element in grid.expected]),
        )
    )
    left_width = max(map(len, left)) + 4
    lines = [a.ljust(left_width) + b for a, b in zip(left, right)]
    return "\n".join(
        map(str.rstrip, lines if len(lines[-1]) <= MAX_LINE_WIDTH + 2 else left + right)
    )
