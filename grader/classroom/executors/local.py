"""Grading on this machine."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from grader.classroom.executors.protocol import ReferenceRatios
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.storage import get_cache_directory, get_data_directory
from grader.course.model import Assignment
from grader.grading.grader import Grader
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.submission.selection import Submission
from grader.grading.substitution import ReferenceSources
from grader.sandbox.devices import count_cores
from grader.sandbox.process import SandboxError
from grader.sandbox.protocol import NO_ISOLATION
from grader.sandbox.sandbox import Sandbox

NO_ISOLATION_MESSAGE = (
    "Submissions cannot be confined on this machine, so they could read the answers and change "
    "your files. Mark on Linux with libseccomp, under WSL2, or in a container built from the "
    "project's Dockerfile. If you trust every submission, add --unconfined."
)
LANDLOCK_NOTE = " A GPU driver or a compiler can be confined only on a kernel that has Landlock."


class IsolationUnavailableError(GraderError):
    """This machine cannot isolate submissions, and `unconfined` was not set."""


class LocalExecutor:
    def __init__(
        self,
        sandbox: Sandbox,
        device: str = "auto",
        unconfined: bool = False,
        reference: ReferenceSources | None = None,
    ) -> None:
        self._reference = reference
        self.sandbox, self._requested_device, self._unconfined = sandbox, device, unconfined
        self.job_count = count_cores() + 1  # one extra, to run while the parent compares outputs

    @property
    def closed(self) -> bool:
        return self.sandbox.closed

    def prepare(
        self, assignment: Assignment, key: AnswerKey, private_paths: Iterable[Path]
    ) -> None:
        self.grader = Grader(assignment, key, self.sandbox, self._requested_device, self._reference)
        self.isolation_level, self.device = self.sandbox.isolation_level, self.sandbox.device
        if self.isolation_level == NO_ISOLATION and not self._unconfined:
            opens_files = self.device.kind == "cuda" or self.sandbox.limits.compile_seconds
            raise IsolationUnavailableError(
                NO_ISOLATION_MESSAGE + (LANDLOCK_NOTE if opens_files else "")
            )
        self.sandbox.require_hidden(
            assignment.course.root, *private_paths, get_cache_directory(), get_data_directory()
        )

    def resolve_reference_ratios(self, stored_ratios: ReferenceRatios | None) -> ReferenceRatios:
        if (scorer := self.grader.speed_scorer) is None:
            return {}
        from grader.grading.speed.benchmark import UnstableTimingError

        scorer.reference_ratios |= stored_ratios or {}
        try:
            return scorer.collect_reference_ratios()
        except UnstableTimingError:
            raise GraderError("This machine is too busy to time on: try when it is idle.") from None
        except SandboxError as error:
            raise GraderError(f"The reference could not be timed: {error}.") from None

    def grade(self, submission: Submission) -> Result:
        result = self.grader.grade(submission)
        return self.grader.locate_faults(submission, result, includes_diagnosed=False)
