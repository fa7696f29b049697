"""The results of grading. Every kind of output only renders these records.

They are also the schema of `--json` and of stored results. To rename an attribute, keep its stored
name with `msgspec.field(name=...)`.
"""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from grader.core.schema import Number, validate

Status = Literal["passed", "failed", "error", "timeout", "unmarked", "todo"]
NOT_IMPLEMENTED_MESSAGE = "Not written yet."  # the terminal omits it, since the status is `todo`


class Timing(msgspec.Struct, frozen=True):
    workload: str
    flops: Number
    seconds: float  # for one call
    baseline_seconds: float = msgspec.field(name="anchor_seconds")


class Location(msgspec.Struct, frozen=True, omit_defaults=True):
    """A line that is claimed to be faulty."""

    file: str
    line: int  # in a notebook, counted from the start of `cell`
    cell: int | None = None


class Grid(msgspec.Struct, frozen=True):
    """A two-dimensional part of a wrong output. Its elements are text, in row-major order."""

    label: str  # such as "dx[0, 1]"
    column_count: int
    actual: tuple[str, ...]
    expected: tuple[str, ...]
    wrong_indices: tuple[int, ...]


class ExerciseResult(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    status: Status
    score: Number | None  # None when unmarked
    max_score: Number
    cases: int
    mistakes: tuple[str, ...] = ()
    condition: str | None = None
    cause: str | None = None  # another exercise, which has to be fixed first
    message: str = ""
    call: str | None = None  # the smallest failing call as code, unless its case is hidden
    locations: tuple[Location, ...] = ()
    helpers: tuple[str, ...] = ()  # private functions that only it and other failures call
    grids: tuple[Grid, ...] = ()  # of `call`; `message` has them as text
    # Equal for all submissions that gave the same wrong outputs.
    failure_signature: str | None = msgspec.field(default=None, name="symptom")
    tier: int | None = None  # of speed; 1 is the best
    timings: tuple[Timing, ...] = ()
    is_manual: bool = msgspec.field(default=False, name="manual")  # graded by staff

    @property
    def mistake(self) -> str | None:
        return self.mistakes[0] if self.mistakes else None


class Adjustment(msgspec.Struct, frozen=True):
    """A late penalty, an extension, or the instructor's own decision."""

    reason: str
    points: Number = 0
    score: Number | None = None  # replaces the score that the code earned
    bonus: Number = 0  # how many of `points` may exceed the maximum
    # If set, it changes that exercise and not the total. See `classroom.final_results`.
    exercise: str | None = None
    drops: bool = False  # whether `exercise` leaves the maximum

    @property
    def text(self) -> str:
        effects = [f"score set to {self.score:g}"] if self.score is not None else []
        effects += [f"{self.points - self.bonus:+g} points"] if self.points != self.bonus else []
        effects += [f"{self.bonus:+g} bonus points"] if self.bonus else []
        return f"{self.reason} ({', '.join(effects)})" if effects else self.reason


class Result(msgspec.Struct, frozen=True, kw_only=True):
    assignment: str
    student: str | None = None
    file: str | None = None
    exercises: tuple[ExerciseResult, ...]
    notes: tuple[str, ...] = ()
    key_fingerprint: str = msgspec.field(name="key")
    # As the self-test proved it. None if no code ran.
    isolation_level: str | None = msgspec.field(default=None, name="confinement")
    device: str | None = None
    device_name: str | None = None
    name: str | None = None  # the student's, as their LMS gives it
    receipt: str | None = None  # the hash that `grader submit` printed
    submitted: str | None = None  # in ISO 8601, where the download says
    late: bool = False  # after any extension
    adjustments: tuple[Adjustment, ...] = ()

    @property
    def score(self) -> float | None:
        """The score after adjustments, never below zero."""
        adjustments = [a for a in self.adjustments if not a.exercise]
        overrides = [a.score for a in adjustments if a.score is not None]
        if (base := overrides[-1] if overrides else self.earned) is None:
            return None
        return max(0.0, round(base + sum(a.points for a in adjustments), 2))

    @property
    def earned(self) -> float | None:
        """The sum of the scores, or None if any is missing: a partial sum is not a total."""
        scores = [e.score for e in self.exercises if e.score is not None]
        return round(sum(scores), 2) if len(scores) == len(self.exercises) else None

    @property
    def max_score(self) -> float:
        return sum(exercise.max_score for exercise in self.exercises)

    @property
    def automatic_exercises(self) -> tuple[ExerciseResult, ...]:
        return tuple(exercise for exercise in self.exercises if not exercise.is_manual)

    @property
    def automatic_part(self) -> Result:
        """The result without manual parts and adjustments."""
        return msgspec.structs.replace(self, exercises=self.automatic_exercises, adjustments=())

    @property
    def awaits_staff(self) -> bool:
        """Whether manual parts are the only reason that there is no total."""
        return self.score is None and self.automatic_part.earned is not None

    @property
    def passed(self) -> bool:
        return all(exercise.status == "passed" for exercise in self.automatic_exercises)

    @property
    def unmarked_reason(self) -> str:
        if self.awaits_staff:
            names = ", ".join(e.name for e in self.exercises if e.score is None)
            return f"The staff have not graded {names} yet."
        unmarked = (e for e in self.automatic_exercises if e.status == "unmarked")
        messages = [exercise.message for exercise in unmarked if exercise.message]
        return " ".join(dict.fromkeys(messages))

    def to_json(self) -> dict[str, Any]:
        """The fields by their stored names, with the values that are derived from them."""
        record = msgspec.to_builtins(self)
        for exercise, exercise_record in zip(self.exercises, record["exercises"]):
            exercise_record["mistake"] = exercise.mistake
        head = {"assignment": self.assignment, "student": self.student}
        totals = {"score": self.score, "max_score": self.max_score, "earned": self.earned}
        totals["automatic_score"] = self.automatic_part.earned
        return {**head, **totals, **record}

    @classmethod
    def from_json(cls, record: object) -> Result:
        """Raises CorruptFileError if `record` does not match the schema."""
        return validate(record, cls, "The result")
