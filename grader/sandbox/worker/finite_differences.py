"""Detecting numerical differentiation: an input that is perturbed at one position after another.

A call count is not enough, since a backward pass may call its forward once per channel or step.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.core.values import SourceLocation
from grader.sandbox.protocol import is_student_file

if TYPE_CHECKING:
    from grader.sandbox.worker.call_monitor import CallMonitor

MIN_ARRAY_SIZE, MIN_PERTURBATIONS = 10, 8
MIN_STEPS = 6
MAX_ONE_HOT_STEP = 0.02  # a larger value in an array of zeros is more likely a mask
MAX_CONTAINER_LENGTH = 16  # a longer container is data, and slow to scan on every call


def select_traced_cases(cases: Sequence[dict[str, Any]]) -> set[int]:
    """Return a few case indices in which each argument is large once. Tracing all is slow."""
    large_names = [
        {name for name, value in case.items() if _is_large_array(value)} for case in cases
    ]
    first_indices = {
        next(index for index, names in enumerate(large_names) if name in names)
        for name in set().union(*large_names)
    }
    return {
        index
        for index in first_indices
        if not any(large_names[index] < large_names[other] for other in first_indices)
    }


def forbid_finite_differences(
    function: Callable[..., Any], monitor: CallMonitor, traces_lines: bool
) -> Callable[..., Any]:
    """Tracing each line also finds an inlined forward pass, but is too slow to do always."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        detector_type = StepDetector if traces_lines else FiniteDifferenceDetector
        sys.settrace(detector_type([*args, *kwargs.values()], monitor).trace_frame)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(None)

    return wrapper


class FiniteDifferenceDetector:
    """Tracks the array arguments of each call to a submission's functions, during one case."""

    def __init__(self, arguments: Sequence[Any], monitor: CallMonitor) -> None:
        self.inputs = [value.copy() for value in arguments if _is_large_array(value)]
        self.shapes = {value.shape for value in self.inputs}
        self.monitor = monitor
        self.previous: dict[tuple[CodeType, str], np.ndarray] = {}
        self.perturbation_counts: Counter[tuple[CodeType, str]] = Counter()
        self.steps = StepRecorder()

    def trace_frame(self, frame: FrameType, *_: object) -> None:
        if not is_student_file((code := frame.f_code).co_filename):
            return
        for name, value in _find_large_arrays(frame.f_locals):
            if value.shape in self.shapes and self._is_perturbation(code, name, value):
                self.perturbation_counts[code, name] += 1
                threshold = max(MIN_PERTURBATIONS, value.size // 2)
                if self.perturbation_counts[code, name] >= threshold:
                    self.monitor.report_violation(
                        f"It differentiates numerically, calling {code.co_name} once an element."
                    )

    def _is_perturbation(self, code: CodeType, name: str, current: np.ndarray) -> bool:
        previous = self.previous.get((code, name), current)
        self.previous[code, name] = current.copy()
        changed_count = (
            np.count_nonzero(previous != current) if previous.shape == current.shape else 0
        )
        if changed_count > 2 and any(  # as when every channel is perturbed at once
            self.steps.record_step((code, name, index), original, current, is_input=True)
            for index, original in enumerate(self.inputs)
        ):
            self.monitor.report_violation(
                f"It differentiates numerically, calling {code.co_name} once a position."
            )
        if changed_count not in (1, 2):
            return False  # a perturbation changes one element, and restores the previous one
        # A helper may receive a partly computed gradient, which is not close to any input.
        return code.co_name in self.monitor.target_names or any(
            original.shape == current.shape
            and np.count_nonzero(np.abs(current - original) > 1e-9)
            <= 1
            < np.count_nonzero(original)
            for original in self.inputs
        )


class StepDetector:
    """Finds a local array that is moved by the same step at one position after another."""

    def __init__(self, arguments: Sequence[Any], monitor: CallMonitor) -> None:
        self._monitor = monitor
        self._inputs = [value.copy() for value in arguments if _is_large_array(value)]
        self._first: dict[tuple[CodeType, str], np.ndarray] = {}
        self._latest: dict[tuple[CodeType, str], bytes] = {}
        self._steps = StepRecorder()
        self._location: SourceLocation = ("", 0)  # of the line that ran last

    def trace_frame(self, frame: FrameType, event: str, _: object) -> Any:
        if not is_student_file((code := frame.f_code).co_filename):
            return None
        for name, value in _find_large_arrays(frame.f_locals):
            if self._latest.get((code, name)) != (data := value.tobytes()):
                self._latest[code, name] = data
                first = self._first.setdefault((code, name), value.copy())
                for index, original in enumerate([first, *self._inputs]):
                    if self._steps.record_step((code, name, index), original, value, index > 0):
                        self._monitor.report_violation(
                            "It differentiates numerically.", [self._location]
                        )
        if event == "line":
            self._location = code.co_filename, frame.f_lineno
        return self.trace_frame


class StepRecorder:
    """Records the sets of positions at which a variable differs from an array by one step."""

    def __init__(self) -> None:
        self._positions: dict[tuple[object, ...], list[set[int]]] = {}

    def record_step(
        self, variable: tuple[object, ...], original: Any, current: Any, is_input: bool
    ) -> bool:
        """Return whether there are MIN_STEPS disjoint sets, or fewer that cover a whole input."""
        if original.shape != current.shape:
            return False
        original = original.ravel()
        with np.errstate(all="ignore"):
            steps = np.abs(current.ravel() - original)
            moved = np.flatnonzero(steps > 1e-13 * np.abs(original))  # `+= h`, `-= h` is not exact
            if not 0 < len(moved) <= len(steps) // 2:
                return False
            relative_steps = steps[moved] / np.abs(original[moved])
        if np.count_nonzero(original) < MIN_STEPS and steps.max() > MAX_ONE_HOT_STEP:
            return False
        # A mask on constant or binary data also moves it by one step.
        is_input = is_input and len(set(original.tolist())) > len(steps) // 2
        for kind, sizes in (("absolute", steps[moved]), ("relative", relative_steps)):
            if sizes.max() < 1.001 * sizes.min() and (kind == "absolute" or sizes[0] < 0.1):
                seen = self._positions.setdefault((*variable, kind, f"{sizes[0]:.2e}"), [])
                if all(positions.isdisjoint(moved.tolist()) for positions in seen):
                    seen.append(set(moved.tolist()))
                if len(seen) >= MIN_STEPS or (is_input and sum(map(len, seen)) == len(steps)):
                    return True
        return False


def _find_large_arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the large arrays in `variables`, including those in `*args` or a parameter dict."""
    for name, value in variables.items():
        if _is_large_array(value):
            yield name, value
        elif isinstance(value, (tuple, list, dict)) and len(value) <= MAX_CONTAINER_LENGTH:
            items = value.values() if isinstance(value, dict) else value
            yield from (
                (f"{name} {index}", item)
                for index, item in enumerate(items)
                if _is_large_array(item)
            )


def _is_large_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.size >= MIN_ARRAY_SIZE and value.dtype.kind in "fc"
