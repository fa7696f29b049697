"""Running a function on public cases, and measuring how far each output is from the expected."""

from __future__ import annotations

import builtins
import pickle
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from grader.core.comparison import find_difference
from grader.core.values import EncodedValue, Raised, decode_value, split_outputs
from grader.sandbox.protocol import RepairCase
from grader.sandbox.worker.repair.functions import ITERATION_COUNTER

MAX_ITERATIONS = 10_000  # in one call
CORRECT, FATAL = 0, 100
DISTANCES = {"numbers": 6, "finite": 7, "shape": 8, "type": 9, "raised": 10}
Distances = tuple[int, ...]  # one for each output


class CaseRunner:
    def __init__(
        self,
        function: Callable[..., Any],
        cases: Sequence[RepairCase],
        set_step: Callable[[int], None],
        fatal_steps: Collection[int],
    ) -> None:
        """`fatal_steps` are the numbers of the calls that ended an earlier worker."""
        self._set_step, self._fatal_steps = set_step, fatal_steps
        self._function, self.cases = function, cases
        self.call_count = self._iteration_count = 0
        vars(builtins)[ITERATION_COUNTER] = self._count_iteration
        vars(builtins)["print"] = lambda *_, **__: None  # formatting arrays would use up the budget

    def _count_iteration(self) -> bool:
        self._iteration_count += 1
        if self._iteration_count > MAX_ITERATIONS:
            raise TimeoutError
        return True

    def measure_case(self, index: int) -> Distances:
        case = self.cases[index]
        self.call_count, self._iteration_count = self.call_count + 1, 0
        if self.call_count in self._fatal_steps:
            return (FATAL,) * len(case.expected)
        self._set_step(self.call_count)
        [(args, kwargs)] = pickle.loads(case.call)
        try:
            outputs = split_outputs(self._function(*args, **kwargs), len(case.expected))
            return tuple(map(_measure_output, outputs, case.expected, case.tolerances))
        except BaseException as error:  # MemoryError too: an edit may compute a huge size
            is_expected = isinstance(case.expected[0], Raised) and not find_difference(
                Raised.from_exception(error), case.expected[0], 0
            )
            return (CORRECT if is_expected else DISTANCES["raised"],) * len(case.expected)


def _measure_output(actual: Any, expected: Any, tolerance: float) -> int:
    if type(actual) is type(expected) is np.ndarray and actual.dtype == expected.dtype == float:
        if actual.shape != expected.shape:
            return DISTANCES["shape"]
        return CORRECT if (abs(actual - expected) <= tolerance).all() else DISTANCES["numbers"]
    descriptor, data = EncodedValue.from_value(actual)
    value = decode_value(descriptor, np.frombuffer(data))[0]
    difference = find_difference(value, expected, tolerance)
    return DISTANCES[difference.stage] if difference else CORRECT
