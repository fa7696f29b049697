"""The interface of the local executor and the Dask executor."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from grader.core.result import Result
from grader.course.model import Assignment
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.submission.selection import Submission
from grader.sandbox.devices import Device

ReferenceRatios = dict[str, float]  # by exercise name


class Executor(Protocol):
    """Grades submissions from several threads. Call the methods in the order of definition."""

    isolation_level: str
    device: Device
    job_count: int  # the number of concurrent submissions that saturates it

    @property
    def closed(self) -> bool: ...

    def prepare(
        self, assignment: Assignment, key: AnswerKey, private_paths: Iterable[Path]
    ) -> None:
        """Raise GraderError unless submissions are isolated and cannot read `private_paths`."""

    def resolve_reference_ratios(self, stored_ratios: ReferenceRatios | None) -> ReferenceRatios:
        """Return the ratios that the whole class is scored against: stored, or else measured."""

    def grade(self, submission: Submission) -> Result: ...
