"""The entries of manual parts in a result, before the staff have graded them."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.result import ExerciseResult, Result
from grader.core.source import MEGABYTE
from grader.core.text import format_list, format_truncated_list, sanitize_line
from grader.course.model import Assignment
from grader.declarations import ManualPart
from grader.grading.submission.attachments import list_local_files, match_attachments
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.selection import Submission

PENDING_MESSAGE = "The staff have not graded it yet."


def list_missing_work(assignment: Assignment, files: Sequence[SubmittedFile]) -> list[str]:
    """Return a sentence for each declared file that `files` lacks or that is still blank."""
    return [
        f"{part.name} is incomplete. {problem}"
        for part in assignment.manual_parts.values()
        for problem in _find_problems(part, files)
    ]


def add_manual_parts(
    assignment: Assignment, result: Result, files: Sequence[SubmittedFile] | None = None
) -> Result:
    """Return `result` with an unmarked entry for each manual part.

    If the student's `files` are given, each message says which of them the staff will read.
    """
    entries = (
        ExerciseResult(
            name=part.name,
            status="unmarked",
            score=None,
            max_score=part.points,
            cases=0,
            message=PENDING_MESSAGE if files is None else describe_manual_part(part, files),
            is_manual=True,
        )
        for part in assignment.manual_parts.values()
    )
    return replace(result, exercises=(*result.automatic_exercises, *entries))


def add_local_manual_parts(
    assignment: Assignment, result: Result, submission: Submission
) -> Result:
    return add_manual_parts(assignment, result, list_local_files(assignment, submission))


def describe_manual_part(part: ManualPart, files: Sequence[SubmittedFile]) -> str:
    names = [f.path.name for pattern in part.patterns for f in match_attachments(pattern, files)]
    source = f", from {format_truncated_list(list(dict.fromkeys(names)))}" if names else ""
    return " ".join([f"Graded by staff{source}.", *_find_problems(part, files)])


def _find_problems(part: ManualPart, files: Sequence[SubmittedFile]) -> list[str]:
    problems = []
    if missing := [pattern for pattern in part.patterns if not match_attachments(pattern, files)]:
        problems.append(f"There is no {format_list(missing, 'or')} beside your code.")
    for pattern in part.patterns:
        template = part.answer_template.encode().split() if pattern == part.answer_file else []
        for file in match_attachments(pattern, files):
            try:
                words = file.read(MEGABYTE).split()
            except GraderError as error:
                problems.append(str(error))
            else:
                if not words or words == template:
                    problems.append(f"Nothing is written in {sanitize_line(file.path.name)} yet.")
    return problems
