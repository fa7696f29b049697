"""The logic of `grader submit`: check a submission and write its archive."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.storage import get_data_directory, write_atomically
from grader.core.text import format_list
from grader.grading.keys.store import ProgressReporter
from grader.grading.manual_parts import add_manual_parts, list_missing_work
from grader.grading.submission.archive import (
    build_archive,
    compute_receipt,
    format_archive_name,
    parse_student_id,
)
from grader.grading.submission.attachments import collect_attachments, list_local_files
from grader.grading.submission.resolution import AmbiguousWorkError, Candidates
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox
from grader.student.selection import select_own_submission
from grader.student.self_check import create_practice_grader

COMMAND = "grader submit"
STATUSES_BY_WARNING = {
    "not written yet": ("todo",),
    "failing": ("failed", "error", "timeout"),
    "not checked": ("unmarked",),
}


class SubmitReport(NamedTuple):
    submission: Submission
    archive_file: Path
    receipt: str
    result: Result | None  # None if the check could not run
    warnings: list[str]
    attachment_names: list[str]


def resolve_student_id(argument: str | None, prompt: Callable[[], str]) -> str:
    """Return `argument`, else the saved id, else `prompt()`. A new id is saved for later runs."""
    id_file = get_data_directory() / "student"
    if argument is None and id_file.is_file():
        return parse_student_id(id_file.read_text("utf-8"))
    student_id = parse_student_id(prompt() if argument is None else argument)
    with suppress(OSError):
        write_atomically(id_file, student_id.encode())
    return student_id


def write_submission_archive(
    candidates: Candidates,
    student_id: str,
    output_directory: Path,
    device: str,
    progress: ProgressReporter,
) -> SubmitReport:
    """Check the work, then write its archive, even if the check fails or cannot run.

    Raises GraderError if `candidates` leaves a choice that could change the score.
    """
    assignment, submission, result = candidates.assignment, None, None
    try:
        with Sandbox() as sandbox:
            grader = create_practice_grader(assignment, sandbox, device, progress)
            submission = select_own_submission(candidates, grader.grade, COMMAND)
            result = grader.grade(submission)
        warnings = collect_warnings(result)
    except AmbiguousWorkError:
        raise
    except GraderError as error:  # must not make the student miss a deadline
        if submission is None and not candidates.is_settled:
            raise GraderError(f"{error} Name the file, as in `{COMMAND} FILE`.") from None
        warnings = [f"not checked. {error}"]
    submission = submission or candidates.submissions[0]
    files = list_local_files(assignment, submission)
    attachments = collect_attachments(assignment, files)
    warnings += list_missing_work(assignment, files)
    result = result and add_manual_parts(assignment, result, files)
    data = build_archive(assignment, submission, student_id, attachments)
    archive_file = output_directory / format_archive_name(assignment, student_id)
    write_atomically(archive_file, data)
    receipt = compute_receipt(data)
    return SubmitReport(submission, archive_file, receipt, result, warnings, list(attachments))


def collect_warnings(result: Result) -> list[str]:
    return [
        f"{warning}: {format_list(names)}."
        for warning, statuses in STATUSES_BY_WARNING.items()
        if (names := [e.name for e in result.exercises if e.status in statuses])
    ]
