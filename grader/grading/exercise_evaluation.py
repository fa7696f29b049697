"""One exercise's actual outputs compared with the expected ones, and the resulting score."""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.verdicts"]

from functools import cached_property
from itertools import compress

import numpy as np

from grader.core.result import ExerciseResult, Status
from grader.core.values import Column, Raised
from grader.grading.keys.answer_key import ExerciseKey, GroupKey
from grader.grading.verdicts import Measurement
from grader.sandbox.replies import BatchOutputs, WorkerFailure

MIN_RETURNING_CASES = 10  # hidden ones, if the key has any
FAILURE_STATUSES: dict[str, Status] = {"absent": "todo", "rule": "failed", "timeout": "timeout"}


class ExerciseEvaluation:
    def __init__(
        self,
        exercise: ExerciseKey,
        reply: BatchOutputs | WorkerFailure,
        received_hidden_cases: bool = False,
        measurement: Measurement | None = None,
    ) -> None:
        self.exercise, self.measurement = exercise, measurement
        self.is_unchanged = False  # the target is still its stub, whatever the calls did
        self.faulty_callees: list[str] = []  # that the reference may replace
        self.is_rerun = False  # with the reference in their place
        self.failure = reply if isinstance(reply, WorkerFailure) else None
        self.is_failure_quotable = not received_hidden_cases
        outputs = reply if isinstance(reply, BatchOutputs) else BatchOutputs([])
        self.actual: dict[str, Column] = {
            name: expected.convert_actual(column)
            for (name, expected), column in zip(exercise.expected.items(), outputs.columns)
        }
        self.effects = outputs.effects
        self.printed = dict(outputs.effects.printed)
        self.calls = outputs.effects.called - {exercise.name}
        self.missing_calls = [name for name in exercise.must_call if name not in self.calls]
        # A mask of the wrong cases for each output that has any.
        self.wrong_cases: dict[str, np.ndarray] = {
            name: cases
            for name, column in self.actual.items()
            if (cases := exercise.expected[name].find_wrong_cases(column)).any()
        }
        self.failing_cases = np.zeros(len(exercise.cases), bool)
        for cases in self.wrong_cases.values():
            self.failing_cases |= cases
        # A mask of the cases that raise an unexpected exception.
        raised = outputs.columns[0].raised if self.wrong_cases else False
        self.raising_cases = self.failing_cases & raised

    def build_result(self) -> ExerciseResult:
        """Return the result without any feedback on a failure."""
        return ExerciseResult(
            name=self.exercise.name,
            status=self.status,
            score=self.score,
            max_score=self.exercise.points,
            cases=len(self.exercise.cases),
            message=self.measurement.text if self.measurement else "",
        )

    def get_exception(self, case: int) -> Raised:
        error: Raised = next(iter(self.actual.values()))[case]
        return error

    @property
    def first_public_exception(self) -> Raised | None:
        raising = self.raising_cases[: self.exercise.public_count]
        return self.get_exception(int(raising.argmax())) if raising.any() else None

    @property
    def passed(self) -> bool:
        return not (self.failure or self.wrong_cases or self.missing_calls)

    @property
    def is_faulty(self) -> bool:
        """Whether its callers can fail because of it. A rule violation alone does not count."""
        return bool(self.wrong_cases) or (
            self.failure is not None and self.failure.reason != "rule"
        )

    @property
    def is_stub(self) -> bool:
        if self.is_unchanged:
            return True
        if not self.raising_cases.all() or self.calls:
            return False
        return all(
            "NotImplementedError" in descriptor["raised"][0]
            for descriptor in next(iter(self.actual.values())).descriptors
        )

    @property
    def status(self) -> Status:
        if self.is_unchanged:
            return "todo"
        if self.failure:
            return FAILURE_STATUSES.get(self.failure.reason, "error")
        if self.raising_cases.any():
            return "todo" if self.is_stub else "error"
        return "passed" if self.passed else "failed"

    @property
    def score(self) -> float:
        """The points earned. Each output has an equal share, of which a group may earn a part."""
        if self.failure or self.missing_calls or self.is_unchanged:
            return 0.0
        if self.measurement:
            return round(self.exercise.points * self.measurement.share, 2)
        shares = [
            sum(group.share for group in self.list_earned_groups(name))
            if name in self.wrong_cases and name not in self.unaffected_outputs
            else 1
            for name in self.actual
            if name in self.wrong_cases or not self._is_free(name)
        ]
        return round(self.exercise.points * (sum(shares) / len(shares) if shares else 1), 2)

    @cached_property
    def unaffected_outputs(self) -> list[str]:
        """The outputs that an exception costs nothing, as it would if the call had returned.

        Each is correct on every call that returns, and those calls still detect each
        misconception that changes its values. At least one output is always charged.
        """
        exercise, returning = self.exercise, ~self.raising_cases
        has_hidden_cases = exercise.public_count < len(returning)
        evidence = returning[exercise.public_count if has_hidden_cases else 0 :]
        if returning.all() or evidence.sum() < MIN_RETURNING_CASES:
            return []

        def is_tested(name: str) -> bool:
            known = exercise.signatures[name]
            changes_values = known.differs & (known.shape_hashes == 0)
            tested, existing = (
                set(compress(known.ids, cases.any(axis=1)))
                for cases in (changes_values[:, returning], changes_values)
            )
            return bool(existing) and tested == existing

        wrong = self.wrong_cases
        names = [name for name in wrong if not wrong[name][returning].any() and is_tested(name)]
        return names[1:] if len(names) == len(self.wrong_cases) else names

    def list_earned_groups(self, name: str) -> list[GroupKey]:
        """Return the groups that the wrong output `name` earns."""
        wrong, groups = self.wrong_cases[name], self.exercise.groups
        return [g for g in groups if name in g.outputs and not wrong[g.cases].any()]

    def _is_free(self, name: str) -> bool:
        """Whether an empty function is right: one that works in place may return nothing."""
        values = self.exercise.expected[name].values
        return bool(self.exercise.target.mutated) and all(value is None for value in values)
