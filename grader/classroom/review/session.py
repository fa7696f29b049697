"""One grader's view of an output directory, which follows other graders and regrades."""

from __future__ import annotations

import secrets
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from grader.classroom.decisions.events import LOG_FORMAT, Decision, RubricEdit
from grader.classroom.decisions.log import AnyEvent, append_events, get_log_path, list_log_files
from grader.classroom.decisions.state import Resolution
from grader.classroom.final_results import Finalizer, load_complete_results, open_output_directory
from grader.classroom.output_directory import CLASS_FILE, OutputDirectory
from grader.classroom.review.export import require_class_record
from grader.classroom.review.requests import DecisionRequest, RubricRequest
from grader.classroom.stored_results import StoredResult
from grader.classroom.stored_work import WORK_DIRECTORY, WorkRecord, read_starter
from grader.core.digests import compute_values_digest
from grader.core.errors import GraderError
from grader.core.result import ExerciseResult
from grader.core.text import format_points, sanitize_line


class Share(NamedTuple):
    """The class is divided into `total` runs of submissions, which are numbered from 1."""

    number: int = 1
    total: int = 1


class ReviewedSubmission:
    """The work of one student or team."""

    def __init__(self, key: str, members: Sequence[StoredResult], work: WorkRecord | None) -> None:
        self.key, self.members, self.work = key, members, work
        self.result = members[0].result
        self.students = tuple(member.result.student or "" for member in members)
        self.digests: dict[str, str] = {}  # by part

    @cached_property
    def exercises(self) -> dict[str, ExerciseResult]:
        return {exercise.name: exercise for exercise in self.result.exercises}


class ReviewSession:
    """Not thread-safe."""

    def __init__(self, path: Path, grader: str, share: Share, shows_names: bool) -> None:
        self.path, self.grader, self.share, self.shows_names = path, grader, share, shows_names
        self.version = 0  # increases with every change
        self._log_path = get_log_path(path, grader)
        self._run_stamp: object = None
        self._log_sizes: dict[Path, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Load whatever another process has changed."""
        paths = (self.path / name for name in (CLASS_FILE, "results", WORK_DIRECTORY))
        run_stamp = [path.stat().st_mtime_ns for path in paths if path.exists()]
        log_sizes = {path: path.stat().st_size for path in list_log_files(self.path)}
        if (run_stamp, log_sizes) == (self._run_stamp, self._log_sizes):
            return
        if run_stamp != self._run_stamp:
            self._load_run(open_output_directory(self.path))
        self.finalizer = Finalizer(self.directory, self._record)
        self.submissions = self._group_teams()
        self._run_stamp, self._log_sizes = run_stamp, log_sizes
        self.version += 1

    def list_own_share(self) -> list[ReviewedSubmission]:
        submissions, (number, total) = list(self.submissions.values()), self.share
        size = len(submissions)
        return submissions[(number - 1) * size // total : number * size // total]

    def get_submission(self, key: str) -> ReviewedSubmission:
        if key not in self.submissions:
            raise GraderError("That submission is no longer in the class: reload the page.")
        return self.submissions[key]

    def get_exercise(self, submission: ReviewedSubmission, part: str) -> ExerciseResult:
        if part not in submission.exercises:
            raise GraderError(f"There is no part '{sanitize_line(part, 60)}': reload the page.")
        return submission.exercises[part]

    def get_digest(self, submission: ReviewedSubmission, part: str) -> str:
        if part not in submission.digests:
            exercise = self.get_exercise(submission, part)
            submission.digests[part] = self.finalizer.compute_digest(exercise, submission.work)
        return submission.digests[part]

    def resolve_part(self, submission: ReviewedSubmission, part: str) -> Resolution:
        state, student = self.finalizer.state, submission.students[0]
        exercise = self.get_exercise(submission, part)
        if not state.get_history(student, part):
            return Resolution(exercise.score)
        return state.resolve_part(student, exercise, self.get_digest(submission, part))

    def record_decisions(self, requests: Sequence[DecisionRequest]) -> None:
        """Store all of `requests`, or raise GraderError and store none."""
        self._record_events([self._build_decision(request) for request in requests])

    def record_rubric_edit(self, request: RubricRequest) -> None:
        exercise = self.get_exercise(next(iter(self.submissions.values())), request.part)
        if not request.text.strip():
            raise GraderError("A rubric item needs a description.")
        if abs(request.points) > exercise.max_score:
            raise GraderError(f"{exercise.name} is out of {format_points(exercise.max_score)}.")
        item = self.finalizer.state.get_rubric(request.part).get(request.item)
        edit = RubricEdit(
            **self._build_header(request.part, request.replaces),
            item=request.item or secrets.token_hex(8),
            text=" ".join(request.text.split()),
            points=request.points,
            deleted=request.deleted,
            declared_points=item.declared_points if item else None,
        )
        self._record_events([edit])

    def _build_decision(self, request: DecisionRequest) -> Decision:
        submission, state = self.get_submission(request.key), self.finalizer.state
        exercise = self.get_exercise(submission, request.part)
        if request.work != self.get_digest(submission, request.part):
            raise GraderError("The work has changed since you opened it: look at it again.")
        if request.score is not None and not 0 <= request.score <= exercise.max_score:
            raise GraderError(
                f"The score must be from 0 to {format_points(exercise.max_score)}. Points above "
                "that are a bonus."
            )
        if request.bonus < 0:
            raise GraderError("A bonus cannot be negative.")
        return Decision(
            **self._build_header(request.part, request.replaces),
            students=submission.students,
            work_digest=request.work,
            receipt=submission.result.receipt,
            max_score=exercise.max_score,
            starts_at_maximum=exercise.is_manual and state.starts_at_maximum(request.part),
            items=tuple(dict.fromkeys(request.items)),
            score=request.score,
            bonus=request.bonus,
            comment=request.comment.strip(),
        )

    def _build_header(self, part: str, replaces: tuple[str, ...]) -> dict[str, Any]:
        return {
            "format": LOG_FORMAT,
            "id": secrets.token_hex(8),
            "assignment": self.directory.assignment,
            "grader": self.grader,
            "time": datetime.now(UTC).isoformat(timespec="microseconds"),
            "part": part,
            "replaces": replaces,
        }

    def _record_events(self, events: Sequence[AnyEvent]) -> None:
        size = append_events(self._log_path, events)
        # If another process also appended, the sizes differ and the next refresh reads its events.
        self._log_sizes[self._log_path] = self._log_sizes.get(self._log_path, 0) + size
        self.finalizer.state.add_events(events)
        self.version += 1

    def _load_run(self, directory: OutputDirectory) -> None:
        record, results = require_class_record(directory), load_complete_results(directory)
        self._works = {student: directory.load_work(student) for student in results}
        self.directory, self._record, self._results = directory, record, results
        self.title = read_starter(self.path).title
        self.hints = key.hints if (key := directory.load_key()) else {}

    def _group_teams(self) -> dict[str, ReviewedSubmission]:
        """Return the submissions by key, in an order that no name gives away.

        Members of a team who have different decisions, since the team changed, stay apart.
        """
        teams = defaultdict[object, list[StoredResult]](list)
        for student, stored in self._results.items():
            work, names = self._works[student], (e.name for e in stored.result.exercises)
            history = (
                d.id for name in names for d in self.finalizer.state.get_history(student, name)
            )
            teams[(work.team, *history) if work else student].append(stored)
        salt = self.directory.run_record.secret_hash if self.directory.run_record else ""
        submissions = {}
        for members in teams.values():
            key = compute_values_digest(salt, student := members[0].result.student or "")
            submissions[key] = ReviewedSubmission(key, members, self._works[student])
        return dict(sorted(submissions.items()))
