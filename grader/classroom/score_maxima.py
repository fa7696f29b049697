"""The maximum under which each `score` in the adjustments was written.

Without it, 70 out of 100 would become 70 out of 120 when an exercise is added.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from grader.classroom.schema import RunRecord
from grader.core.errors import CorruptFileError
from grader.core.result import Result
from grader.core.schema import parse_json


class ScoreMaxima:
    def __init__(self, directory: Path, previous_run: RunRecord | None, max_score: float) -> None:
        self.directory, self.previous_run, self.max_score = directory, previous_run, max_score
        self.current: dict[str, float] = {}  # for this run's `RunRecord.score_maxima`
        self.warnings: list[tuple[str, str]] = []

    def register_score(self, names: Sequence[str], score: float) -> None:
        """Record `score` for the student with `names`.

        Raises ValueError if an earlier run applied it under another maximum.
        """
        self._register_maximum(names, score, self.max_score)
        previous_maximum = self.previous_run and self.previous_run.max_score
        if previous_maximum and previous_maximum != self.max_score:
            message = (
                f"Has a new score, read as {score:g} of {self.max_score:g}. The last run was out "
                f"of {previous_maximum:g}."
            )
            self.warnings.append((names[-1], message))

    def register_exercise_score(
        self, names: Sequence[str], score: float, exercise: str, max_score: float
    ) -> None:
        self._register_maximum([f"{name}, {exercise}" for name in names], score, max_score)

    def _register_maximum(self, names: Sequence[str], score: float, max_score: float) -> None:
        for key in (_format_key(name, score) for name in names):
            if (maximum := self._stored.get(key, max_score)) != max_score:
                raise ValueError(
                    f"the score {score:g} was set when the maximum was {maximum:g}, and it is now "
                    f"{max_score:g}. Write '{score:g} of {maximum:g}' to keep its percentage, "
                    f"or 'POINTS of {max_score:g}' to set it on the new scale"
                )
            self.current[key] = max_score

    @cached_property
    def _stored(self) -> dict[str, float]:
        if self.previous_run is None:
            return {}
        if self.previous_run.score_maxima is not None:
            return self.previous_run.score_maxima
        maxima = {}  # version 0.1.0 stored the maximum only in the results
        for pattern in ("earlier/results/*.json", "results/*.json"):
            for path in self.directory.glob(pattern):
                with suppress(OSError, CorruptFileError):
                    result = Result.from_json(parse_json(path.read_bytes(), path))
                    for adjustment in result.adjustments:
                        if adjustment.score is not None:
                            key = _format_key(result.student or "", adjustment.score)
                            maxima[key] = result.max_score
        return maxima


def _format_key(student: str, score: float) -> str:
    return f"{student}: {score:g}"
