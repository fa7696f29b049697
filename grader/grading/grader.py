"""The entry point through which every command grades submissions."""

from __future__ import annotations

__lazy_modules__ = [
    "grader.grading.repair.locations",
    "grader.grading.repair.locator",
    "grader.grading.substitution",
]

from collections.abc import Collection
from contextlib import nullcontext

from grader.core.result import Result
from grader.course.model import Assignment
from grader.grading.evaluation import evaluate_submission
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.repair.locations import add_locations
from grader.grading.repair.locator import FaultLocator
from grader.grading.submission.selection import Submission
from grader.grading.substitution import ReferenceSources
from grader.sandbox.sandbox import Sandbox


class Grader:
    """Grades one assignment. Thread-safe; calls are serialized if the assignment is timed."""

    def __init__(
        self,
        assignment: Assignment,
        key: AnswerKey,
        sandbox: Sandbox,
        device: str = "auto",
        reference: ReferenceSources | None = None,
    ) -> None:
        """`reference` is needed only where the course's files do not include it."""
        self._reference = reference
        self.assignment, self.key = assignment, key
        # An untimed assignment is faster on the CPU, so it uses a GPU only if one is named.
        uses_device = key.is_timed or (
            device not in ("auto", "cpu") and any(e.tensors for e in key.exercises.values())
        )
        sandbox.prepare(key.limits, device if uses_device else None)
        # The interpreter checks kernels on every machine, so their correctness has one score.
        self.sandbox = sandbox.open_cpu_sandbox() if key.limits.kernels else sandbox
        self.speed_scorer = None
        if key.is_timed:
            from grader.grading.speed.scoring import SpeedScorer

            self.speed_scorer = SpeedScorer(assignment, key, sandbox)

    def grade(self, submission: Submission, only: Collection[str] = ()) -> Result:
        scorer = self.speed_scorer
        with scorer.lock_device() if scorer else nullcontext():
            result = evaluate_submission(
                self.assignment, self.key, submission, self.sandbox, only, self._reference
            )
            return scorer.score_speed(result, submission) if scorer else result

    def locate_faults(
        self, submission: Submission, result: Result, *, includes_diagnosed: bool = True
    ) -> Result:
        """Return `result` with the faulty lines, and with the same scores.

        Unless `includes_diagnosed`, a failure that a misconception explains is not searched.
        """
        names = [
            exercise.name
            for exercise in result.exercises
            # Only wrong outputs and exceptions have a signature, or a cause in other code.
            if exercise.status in ("failed", "error")
            and (exercise.failure_signature or exercise.cause)
            and not (exercise.locations or self.key.exercises[exercise.name].has_verdicts)
            and (includes_diagnosed or self.key.hints.keys().isdisjoint(exercise.mistakes))
        ]
        if not names or self.key.limits.kernels:  # the search cannot edit inside a kernel
            return result
        locator = FaultLocator(self.assignment, self.key, submission, self.sandbox)
        with self.speed_scorer.lock_device() if self.speed_scorer else nullcontext():
            return add_locations(result, locator.find_faults(result, names), submission)
