"""Opening a gradebook as the class of the LMS that exported it."""

from __future__ import annotations

from pathlib import Path

from grader.lms.canvas import CanvasGradebook
from grader.lms.gradebook import EXPECTED_FORMAT, Gradebook
from grader.lms.moodle import MoodleGradebook
from grader.lms.moodle_columns import is_worksheet_header
from grader.lms.submitter import normalize_identifier
from grader.lms.table import read_table


def open_gradebook(
    path: Path, assignment: str, column_title: str | None = None, assignment_title: str = ""
) -> Gradebook:
    """Read a Canvas gradebook or a Moodle worksheet. Raises GraderError if `path` is neither.

    The other parameters select the column in Canvas, which exports all assignments.
    """
    table = read_table(path, _is_header, EXPECTED_FORMAT)
    if CanvasGradebook.is_header([normalize_identifier(title) for title in table.header]):
        return CanvasGradebook(table, assignment, column_title, assignment_title)
    return MoodleGradebook(table)


def _is_header(titles: list[str]) -> bool:
    return CanvasGradebook.is_header(titles) or is_worksheet_header(titles)
