"""Reading submission times, due dates and extensions from a Moodle grading worksheet."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.lms.gradebook import RowsByStudent
from grader.lms.moodle import STATUS_SEPARATOR, MoodleGradebook
from grader.lms.moodle_columns import DATE_AND_TIME
from grader.lms.table import Row
from grader.lms.times import parse_time

ENGLISH_EXTENSION_PREFIX = re.compile(r"^.*Extension granted until:", re.IGNORECASE)
UNREADABLE_TIME_HINT = (
    "Download the worksheet with Moodle set to English, or drop the policy with --deadline none "
    "--late-penalty none."
)


class SubmissionTimes(NamedTuple):
    """Both are naive, in the time zone of the worksheet."""

    submitted: datetime | None
    deadline: datetime  # the student's own


def read_submission_times(
    gradebook: MoodleGradebook, matches: RowsByStudent, deadline: datetime
) -> dict[str, SubmissionTimes]:
    """Return the times of each student. `deadline` is the class's, and naive.

    A student's Due date, which includes any override, replaces `deadline` if it is later. An
    earlier one does so only if `deadline` is itself a Due date, and so is not a grace period.
    """
    table, columns = gradebook.table, gradebook.columns
    if len(columns.due_dates) > 1:
        titles = " or ".join(repr(table.header[column]) for column in columns.due_dates)
        raise GraderError(f"The due date in {table.name} could be {titles}. {UNREADABLE_TIME_HINT}")
    parse_cached: Callable[[str], datetime | None] = cache(_parse_worksheet_time)

    def read_time(row: Row, text: str) -> datetime | None:
        try:
            return parse_cached(text)
        except ValueError as error:
            raise table.build_error(row, f"{error}. {UNREADABLE_TIME_HINT}") from None

    def read_deadline(row: Row, text: str) -> datetime | None:
        return (time := read_time(row, text)) and time.replace(second=59)

    due_dates = {
        row.line: read_deadline(row, row.get_cell(column))
        for column in columns.due_dates
        for row, *_ in gradebook.student_rows
    }
    is_due_date = deadline.replace(second=59) in due_dates.values()
    times = {}
    for student, student_rows in matches.items():
        rows = [student_row.row for student_row in student_rows]
        submitted = read_time(rows[0], rows[0].get_cell(columns.submitted))
        own_deadline = max(due_dates.get(row.line) or deadline for row in rows)
        if not is_due_date:
            own_deadline = max(own_deadline, deadline)
        if submitted and submitted > own_deadline:  # otherwise no extension changes the grade
            extensions = (
                read_deadline(row, ENGLISH_EXTENSION_PREFIX.sub("", part).strip())
                for row in rows
                for column in columns.statuses
                for part in STATUS_SEPARATOR.split(row.get_cell(column))
                if DATE_AND_TIME.search(part)
            )
            own_deadline = max([own_deadline, *filter(None, extensions)])
        times[student] = SubmissionTimes(submitted, own_deadline)
    return times


def _parse_worksheet_time(text: str) -> datetime | None:
    if text in ("", "-"):
        return None
    try:
        return parse_time(text).replace(tzinfo=None)
    except ValueError:
        if not re.search(r"[^\W\d]{3}", text):  # no month name: a spreadsheet reformatted it
            raise
    from grader.lms.localized_times import parse_localized_time

    return parse_localized_time(text)
