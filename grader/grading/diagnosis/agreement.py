"""The cases on which an actual output equals each misconception's output."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.output_signature import (
    EXACT_TOLERANCE,
    compute_output_signature,
    compute_signature_tolerances,
)


class OutputAgreement:
    """Two-dimensional masks have one row for each row of `known`, and one column for each case."""

    def __init__(self, evaluation: ExerciseEvaluation, name: str) -> None:
        exercise = evaluation.exercise
        self.known, self.expected = exercise.signatures[name], exercise.expected[name]
        self.actual = compute_output_signature(evaluation.actual[name], self.expected)
        self.wrong = evaluation.wrong_cases.get(name, np.zeros(len(exercise.cases), bool))
        self.raising = evaluation.raising_cases
        self.tolerances = compute_signature_tolerances(self.actual, self.expected)
        self.has_same_shape = self.known.shape_hashes == self.actual.shape_hashes
        self.errors = self.known.weighted_sums - self.actual.weighted_sums
        self.agrees: np.ndarray = self.has_same_shape & (np.abs(self.errors) <= self.tolerances)
        self._column = evaluation.actual[name]

    @cached_property
    def is_distinctive(self) -> np.ndarray:
        """Mask of the cases whose output has finite, non-zero floats, which rarely coincide."""
        is_finite = self._column.sum_per_case(~np.isfinite(self._column.numbers)) == 0
        return np.asarray(self.expected.is_inexact & (self.actual.norms > 0) & is_finite)

    @cached_property
    def correct_sums(self) -> np.ndarray:
        return compute_output_signature(self.expected.column, self.expected).weighted_sums

    def find_differing_cases(self, mistake: str) -> np.ndarray:
        return np.asarray(self.known.differs[self._find_rows(mistake)].any(axis=0))

    def find_changed_cases(self, mistake: str) -> np.ndarray:
        """Return a mask of the cases that `mistake` changes at all, even within the tolerance."""
        sums = self.known.weighted_sums[self._find_rows(mistake)]
        is_changed = ~np.isclose(sums, self.correct_sums, EXACT_TOLERANCE, EXACT_TOLERANCE)
        return np.asarray(is_changed.any(axis=0) | self.find_differing_cases(mistake))

    def find_agreeing_cases(self, mistake: str) -> np.ndarray:
        return np.asarray(self.agrees[self._find_rows(mistake)].any(axis=0))

    def _find_rows(self, mistake: str) -> list[int]:
        return [row for row, other in enumerate(self.known.ids) if other == mistake]
