"""A closer search for numerical differentiation, in functions whose errors look like it.

Differences lose digits. So outputs that are correct, but less exact than float64 allows, are traced
line by line, and then rerun at scales where a difference loses every digit. Neither step is a test
case: a function that overflows at those scales loses nothing.
"""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.kink_probe"]

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from grader.core.values import Column
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.expected_column import ExpectedColumn
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.kink_probe import is_finite_difference
from grader.sandbox.batch import Batch, build_call
from grader.sandbox.replies import BatchOutputs, WorkerFailure
from grader.sandbox.session import WorkerSession

MIN_SUSPICIOUS_ERROR = 1e-14  # relative. Analytic gradients in float64 stay below it
MAX_PROBED_SIZE = 400  # array elements in a case
PROBED_CASE_COUNT = 2
SCALES = tuple(2.0**power for power in (0, 10, 20, 30, 40, 60))  # by which scaling is exact
MESSAGE = "It differentiates numerically. Derive the gradient, and compute it directly."


def find_numerical_differentiation(
    session: WorkerSession, evaluation: ExerciseEvaluation
) -> WorkerFailure | None:
    """Return the rule violation of an `analytic` exercise that would earn points, if it has one."""
    exercise = evaluation.exercise
    if not exercise.analytic or exercise.tensors or not evaluation.score:
        return None
    suspects = [
        name
        for name, column in evaluation.actual.items()
        if name not in evaluation.wrong_cases and _has_lost_digits(column, exercise.expected[name])
    ]
    if not suspects and not _is_elementwise(exercise):
        return None
    cases = _select_cases(exercise)
    if suspects:
        calls = list(map(exercise.get_call, cases))
        batch = Batch.from_calls(exercise.name, calls, len(exercise.expected))
        traced = session.run_batch(
            batch._replace(traced_indices=range(batch.size), traces_lines=True)
        )
        if isinstance(traced, WorkerFailure) and traced.reason == "rule":
            return WorkerFailure("rule", frames=traced.frames[-1:], text=MESSAGE)
    if (_is_elementwise(exercise) and _differences_a_kink(session, exercise, cases[-1])) or (
        suspects and any(_collapses_when_scaled(session, exercise, c, suspects) for c in cases)
    ):
        signature = session.load_report.functions[exercise.name].signature
        return WorkerFailure(
            "rule", frames=(signature.location,) if signature else (), text=MESSAGE
        )
    return None


@lru_cache(maxsize=64)
def _is_elementwise(exercise: ExerciseKey) -> bool:
    """Return whether each case has one output, and several arrays that are all of its size."""
    first, *others = exercise.expected.values()
    return not others and all(
        len(sizes := [array.size for _, array in _list_real_arrays(case)]) > 1
        and set(sizes) == {output_size}
        for case, output_size in zip(exercise.cases, first.column.sizes.tolist())
    )


def _differences_a_kink(session: WorkerSession, exercise: ExerciseKey, case: int) -> bool:
    arguments = exercise.cases[case]

    def run_probe(name: str, magnitudes: Sequence[float]) -> np.ndarray:
        signs = np.sign(arguments[name])
        calls = [
            build_call(arguments | {name: signs * magnitude}, exercise.parameters)
            for magnitude in magnitudes
        ]
        reply = session.run_batch(Batch.from_calls(exercise.name, calls, 1))
        rows = np.full((len(calls), signs.size), np.inf)  # a failed call is evidence of nothing
        if isinstance(reply, BatchOutputs):
            is_complete = (sizes := reply.columns[0].sizes) == signs.size
            numbers = reply.columns[0].numbers[np.repeat(is_complete, sizes)]
            rows[is_complete] = numbers.reshape(-1, signs.size)
        return rows

    return any(
        array.size and is_finite_difference(partial(run_probe, name))
        for name, array in _list_real_arrays(arguments)
    )


def _has_lost_digits(actual: Column, expected: ExpectedColumn) -> bool:
    numbers, exact = actual.numbers, expected.column.numbers
    if numbers.shape != exact.shape or not numbers.size:
        return False
    return bool(np.abs(numbers - exact).max() > MIN_SUSPICIOUS_ERROR * np.abs(exact).max())


def _select_cases(exercise: ExerciseKey) -> list[int]:
    """Return the largest public cases that are quick to trace."""
    sizes = [
        sum(array.size for _, array in _list_real_arrays(case))
        for case in exercise.cases[: exercise.public_count]
    ]
    cases = sorted(range(len(sizes)), key=sizes.__getitem__)
    return [case for case in cases if sizes[case] <= MAX_PROBED_SIZE][-PROBED_CASE_COUNT:] or cases[
        :1
    ]


def _list_real_arrays(arguments: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in arguments.items():
        if isinstance(value, np.ndarray) and value.dtype == np.float64:
            yield name, value


def _collapses_when_scaled(
    session: WorkerSession, exercise: ExerciseKey, case: int, output_names: list[str]
) -> bool:
    """Return whether scaling an argument leaves an output as it is, but erodes its digits."""
    arguments = exercise.cases[case]
    arrays = dict(_list_real_arrays(arguments))
    probes = [(name, scale) for name in arrays for scale in SCALES]
    calls = [
        build_call(arguments | {name: arrays[name] * scale}, exercise.parameters)
        for name, scale in probes
    ]
    if not calls:
        return False
    reply = session.run_batch(Batch.from_calls(exercise.name, calls, len(exercise.expected)))
    if not isinstance(reply, BatchOutputs):
        return False
    for output_name, column in zip(exercise.expected, reply.columns):
        values = {probe: _get_numbers(column, index) for index, probe in enumerate(probes)}
        for name in arrays if output_name in output_names else ():
            base, *scaled, huge = (values[name, scale] for scale in SCALES)
            errors = [_measure_distance(numbers, base) for numbers in scaled]
            # The first error is small, where a comparison with a tolerance would fail abruptly.
            first, second, *_ = [error for error in errors if error != 0] + [np.nan] * 2
            if first < 0.01 * np.abs(base).max() and 2 * first < second and not huge.any():
                return True
    return False


def _get_numbers(column: Column, index: int) -> np.ndarray:
    """A call that raised has no numbers, and gives NaN so that no comparison holds."""
    numbers = column.slice_cases(range(index, index + 1)).numbers
    return numbers if numbers.size else np.array([np.nan])


def _measure_distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).max()) if first.shape == second.shape else np.nan
