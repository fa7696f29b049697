"""Generic patterns in wrong outputs, which need no misconceptions from the course."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from grader.core.arrays import widen_dtype
from grader.core.comparison import find_difference, find_wrong_elements
from grader.core.text import format_list
from grader.core.values import Column, Opaque, Raised
from grader.grading.exercise_evaluation import ExerciseEvaluation

MIN_CASES = 3


class WrongOutput:
    """One output's actual and expected values on one failing case."""

    def __init__(self, evaluation: ExerciseEvaluation, name: str, case: int) -> None:
        self.exercise, self.case = evaluation.exercise, case
        self.column = evaluation.actual[name]
        self.actual = widen_dtype(self.column[case])
        self.expected = widen_dtype(self.exercise.expected[name].values[case])
        self.absolute_tolerance = self.exercise.expected[name].absolute_tolerances[case]

    def matches_expected(self, value: Any) -> bool:
        return find_difference(value, self.expected, self.absolute_tolerance) is None

    def matches_output(self, name: str) -> bool:
        other = self.exercise.expected[name]
        expected, tolerance = other.values[self.case], other.absolute_tolerances[self.case]
        return find_difference(self.actual, expected, tolerance) is None

    def matches_scaled(self, factor: float) -> bool:
        tolerance = self.absolute_tolerance * abs(factor)
        return find_difference(self.actual, self.expected * factor, tolerance) is None

    def get_axis_length(self, argument: str, axis: int) -> int:
        return int(self.exercise.cases[self.case][argument].shape[axis])

    def find_wrong_elements(self) -> np.ndarray:
        if self.actual.shape != self.expected.shape:
            raise ValueError(f"shape is {self.actual.shape}, expected {self.expected.shape}")
        return find_wrong_elements(self.actual, self.expected, self.absolute_tolerance)


class ValuePattern(NamedTuple):
    id: str
    hint: str
    matches: Callable[[WrongOutput], Any]


def match_value_patterns(evaluation: ExerciseEvaluation, name: str) -> dict[str, str]:
    """Return {id: hint} of the first pattern that matches every wrong case of output `name`."""
    cases = np.flatnonzero(evaluation.wrong_cases[name] & ~evaluation.raising_cases)
    # A public case must match too, or the hint could quote a number derived from hidden inputs.
    if len(cases) < MIN_CASES or cases[0] >= evaluation.exercise.public_count:
        return {}
    # If most failures raise, the wrong values are a side effect of the same fault.
    if len(cases) < evaluation.raising_cases.sum():
        return {}
    sizes = evaluation.exercise.expected[name].column.sizes[cases]
    largest, *others = cases[np.argsort(-sizes, kind="stable")].tolist()
    sample = WrongOutput(evaluation, name, largest)
    for pattern in _generate_patterns(sample):
        outputs = (WrongOutput(evaluation, name, case) for case in others)
        if _matches_pattern(pattern, sample) and all(
            _matches_pattern(pattern, output) for output in outputs
        ):
            return {pattern.id: pattern.hint}
    return {}


def _matches_pattern(pattern: ValuePattern, output: WrongOutput) -> bool:
    try:
        return bool(pattern.matches(output))
    except (AttributeError, TypeError, ValueError, LookupError, ArithmeticError):
        return False  # this output's type or shape differs from the sample's


def _generate_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    yield from _generate_return_patterns(sample)
    actual, expected = sample.actual, sample.expected
    if isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray):
        if actual.size == expected.size:
            yield from _generate_layout_patterns(sample)
        if actual.shape == expected.shape and actual.size:
            if np.isrealobj(actual) and np.isrealobj(expected):
                yield from _generate_scale_patterns(sample)
            yield from _generate_region_patterns(sample)
    elif all(type(value) in (int, float) and abs(value) < 1e100 for value in (actual, expected)):
        yield from _generate_scalar_patterns(sample)
        yield from _generate_scale_patterns(sample)


def _generate_return_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    names = list(sample.exercise.expected)
    yield ValuePattern(
        "returns-none",
        "You return None. Check that every branch ends with a `return`.",
        lambda output: output.actual is None,
    )
    yield ValuePattern(
        "returns-exception",
        "You return the exception. Use `raise`.",
        lambda output: (
            isinstance(output.expected, Raised)
            and output.expected.classes[0] in output.actual.classes
        ),
    )
    if len(names) == 1:
        yield ValuePattern(
            "extra-values",
            "The first value that you return is right. Return only that value, with no cache.",
            lambda output: (
                isinstance(output.actual, tuple) and output.matches_expected(output.actual[0])
            ),
        )
        return
    yield ValuePattern(
        "wrong-number-of-values",
        f"Return exactly {len(names)} values: {format_list(names)}.",
        lambda output: (
            output.actual.kind in ("not_sequence", "wrong_length")
            if isinstance(output.actual, Opaque)
            else _has_non_sequence(output.column)  # an array of coincidental length
        ),
    )
    for other in names:
        hint = f"You return the values in the wrong order. It is {', '.join(names)}."
        yield ValuePattern("wrong-order", hint, partial(WrongOutput.matches_output, name=other))


def _has_non_sequence(column: Column) -> bool:
    values = (column[index] for index in range(len(column)))
    return any(isinstance(value, Opaque) and value.kind == "not_sequence" for value in values)


def _generate_scalar_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    yield ValuePattern(
        "float-for-integer",
        "The number is right, but it is a float. `/` always gives one, even for 6 / 2.",
        lambda output: output.actual == output.expected,
    )
    if (offset := sample.actual - sample.expected) and type(offset) is int:
        yield ValuePattern(
            "off-by-a-constant",
            f"Each wrong answer is {abs(offset)} too {'large' if offset > 0 else 'small'}.",
            lambda output: output.actual - output.expected == offset,
        )


def _generate_layout_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    def build_predicate(
        transform: Callable[[np.ndarray], np.ndarray],
    ) -> Callable[[WrongOutput], bool]:
        return lambda output: output.matches_expected(transform(output.actual))

    # These patterns only permute elements, so one sorted comparison can exclude them all.
    if not _is_permutation(sample):
        return
    axes = range(min(sample.actual.ndim, 5))
    for order in permutations(axes):
        hint = "The numbers are right, but transposed: check the order of the axes."
        yield ValuePattern("transposed", hint, build_predicate(partial(np.transpose, axes=order)))
    for flipped in (chosen for n in (1, 2, len(axes)) for chosen in combinations(axes, n)):
        hint = f"The numbers are right, but flipped along axis {format_list(map(str, flipped))}."
        yield ValuePattern("flipped", hint, build_predicate(partial(np.flip, axis=flipped)))
    yield ValuePattern(
        "wrong-shape",
        "The numbers are right and in order, but the shape is not. Check `keepdims`.",
        lambda output: output.matches_expected(output.actual.reshape(output.expected.shape)),
    )
    yield ValuePattern(
        "rearranged",
        "The values are right, but at the wrong indices. Check your reshapes and loop order.",
        _is_permutation,
    )


def _is_permutation(output: WrongOutput) -> bool:
    actual, expected = np.sort(output.actual, axis=None), np.sort(output.expected, axis=None)
    return not find_wrong_elements(actual, expected, output.absolute_tolerance).any()


def _generate_scale_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    yield ValuePattern(
        "all-zeros",
        "It is all zeros. Check that you assign its elements.",
        lambda output: not np.any(output.actual),
    )
    yield ValuePattern(
        "truncated",
        "The values are truncated to integers. Check the dtype of the result array.",
        lambda output: (
            not np.any(output.actual % 1)
            and np.any(output.expected % 1)
            and np.all(np.abs(output.actual - output.expected) < 1)
        ),
    )
    largest = np.argmax(np.abs(sample.expected))
    factor = float(np.ravel(sample.actual)[largest] / np.ravel(sample.expected)[largest])
    if not 1e-6 < abs(factor) < 1e6 or not sample.matches_scaled(factor):
        return
    if sample.matches_scaled(1.0):  # large integers, which differ by less than a float's tolerance
        return
    yield ValuePattern(
        "wrong-sign", "Only the sign is wrong.", lambda output: output.matches_scaled(-1)
    )
    for argument, value in sample.exercise.cases[sample.case].items():
        for axis in range(value.ndim if isinstance(value, np.ndarray) else 0):
            length = f"{argument}.shape[{axis}]"
            hint = f"It is the right value divided by {length}. Use a sum, not a mean."
            yield ValuePattern(
                "mean-for-sum", hint, partial(_is_scaled_by_axis_length, argument, axis, -1)
            )
            hint = f"It is the right value times {length}. Use a mean, not a sum."
            yield ValuePattern(
                "sum-for-mean", hint, partial(_is_scaled_by_axis_length, argument, axis, 1)
            )
    fraction = Fraction(factor).limit_denominator(100)
    factor_text = fraction if abs(fraction - factor) < 1e-6 else f"{factor:.3g}"
    hint = f"It is {factor_text} times the right value."
    yield ValuePattern("constant-factor", hint, lambda output: output.matches_scaled(factor))


def _is_scaled_by_axis_length(argument: str, axis: int, power: int, output: WrongOutput) -> bool:
    return output.matches_scaled(float(output.get_axis_length(argument, axis)) ** power)


def _generate_region_patterns(sample: WrongOutput) -> Iterator[ValuePattern]:
    def is_only_correct_slice(index: int, output: WrongOutput) -> bool:
        is_slice_wrong = [part.any() for part in output.find_wrong_elements()]
        return bool(not is_slice_wrong[index] and sum(is_slice_wrong) == len(is_slice_wrong) - 1)

    for ordinal, index in (("first", 0), ("last", -1)):
        hint = f"Only the {ordinal} sample or step, along axis 0, is right. Check the loop over it."
        yield ValuePattern(f"only-{ordinal}-right", hint, partial(is_only_correct_slice, index))
    # A truncated result is also wrong on a border, but only in its last rows or columns.
    wrong = sample.find_wrong_elements()
    if wrong.ndim >= 2 and wrong[..., 1:-1, 1:-1].size >= MIN_CASES and wrong[..., 0, 0].any():
        yield ValuePattern(
            "border-wrong",
            "Only the border is wrong. Check what happens at the first and last rows and columns.",
            lambda output: not output.find_wrong_elements()[..., 1:-1, 1:-1].any(),
        )
