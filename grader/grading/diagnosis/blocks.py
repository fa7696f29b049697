"""Wrong elements that lie in the same equal blocks of an axis, such as one gate of an LSTM."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

import numpy as np

from grader.core.text import format_list
from grader.grading.diagnosis.value_patterns import MIN_CASES, WrongOutput
from grader.grading.exercise_evaluation import ExerciseEvaluation

BLOCK_COUNTS = (4, 3, 2)


def describe_wrong_blocks(evaluation: ExerciseEvaluation, name: str) -> str | None:
    """Return a sentence if some blocks of output `name` are correct on every case."""
    cases = np.flatnonzero(evaluation.wrong_cases[name] & ~evaluation.raising_cases).tolist()
    if len(cases) < MIN_CASES:
        return None
    for axis, count, labels in _list_layouts(evaluation, name):
        is_wrong = np.zeros(count, bool)
        for case in cases:
            try:
                elements = WrongOutput(evaluation, name, case).find_wrong_elements()
            except (AttributeError, TypeError, ValueError):  # the type or the shape is wrong
                return None
            is_wrong |= np.moveaxis(elements, axis, 0).reshape(count, -1).any(axis=1)
            if is_wrong.all():
                break
        if is_wrong.any() and not is_wrong.all():
            return _format_sentence(is_wrong.tolist(), axis, labels)
    return None


def _list_layouts(
    evaluation: ExerciseEvaluation, name: str
) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Yield each axis, number of blocks and block names that fit every expected array."""
    values = evaluation.exercise.expected[name].values
    shapes = {value.shape for value in values if isinstance(value, np.ndarray) and value.size}
    ndim = min(map(len, shapes), default=0)
    if name in evaluation.exercise.blocks:
        axis, labels = evaluation.exercise.blocks[name]
        layouts = [(axis, len(labels), labels)] if -ndim <= axis < ndim else []
    else:
        layouts = [(axis, count, ()) for axis in range(ndim) for count in BLOCK_COUNTS]
    for axis, count, labels in layouts:
        if all(shape[axis] % count == 0 for shape in shapes):
            yield axis, count, labels


def _format_sentence(is_wrong: list[bool], axis: int, labels: tuple[str, ...]) -> str:
    ranges, count = [], len(is_wrong)
    for wrong, run in groupby(range(count), is_wrong.__getitem__):
        if wrong:
            indices = list(run)
            start, stop = Fraction(indices[0], count), Fraction(indices[-1] + 1, count)
            ranges.append(f"`{_format_bound(start)}:{_format_bound(stop)}`")
    location = f"indices {format_list(ranges)} along axis {axis}, whose length is n"
    if names := [f"the {label}" for label, wrong in zip(labels, is_wrong) if wrong]:
        noun = "block" if len(names) == 1 else "blocks"
        return f"All wrong elements are in the {noun} of {format_list(names)}: {location}."
    return f"All wrong elements are at {location}."


def _format_bound(share: Fraction) -> str:
    """Format `share` of n, as in "0", "n/2", "3n/4" and "n"."""
    numerator = {0: "0", 1: "n"}.get(share.numerator, f"{share.numerator}n")
    return numerator if share.denominator == 1 else f"{numerator}/{share.denominator}"
