"""A notebook's archive, and the check that it scores the same from a cold start."""

from __future__ import annotations

import tempfile
from pathlib import Path

from grader.core.result import ExerciseResult, Result
from grader.core.text import format_list
from grader.course.model import Assignment
from grader.grading.submission.local import find_local_candidates
from grader.sandbox.sandbox import Sandbox
from grader.student.notebook.export import extract_archive
from grader.student.self_check import create_practice_grader


def grade_archive(assignment: Assignment, archive_file: Path, device: str) -> Result:
    """Grade the archive in a new sandbox, away from the files of the working directory."""
    with tempfile.TemporaryDirectory() as parent, Sandbox() as sandbox:
        directory = extract_archive(archive_file, Path(parent, "archive"))
        grader = create_practice_grader(assignment, sandbox, device)
        candidates = find_local_candidates(assignment.course, directory, assignment.name)
        return grader.grade(candidates.select_submission(grader.grade))


def describe_difference(notebook_result: Result, archive_result: Result) -> str | None:
    """Return a warning if the scores differ, other than by the variation of a timing."""

    def is_equivalent(first: ExerciseResult, second: ExerciseResult) -> bool:
        is_timed = all(each.tier or each.status == "unmarked" for each in (first, second))
        return is_timed or first.score == second.score

    pairs = zip(notebook_result.exercises, archive_result.exercises)
    if names := [first.name for first, second in pairs if not is_equivalent(first, second)]:
        return (
            f"the archive and this notebook score differently on {format_list(names)}. The code "
            "may depend on the clock, on unseeded randomness or on a file outside the archive."
        )
    return None
