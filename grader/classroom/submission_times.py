"""Reading `--times`, a table of submission times for a download that has none."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_policy import LatePolicy
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.core.text import format_truncated_list, sanitize_line
from grader.lms.id_columns import STUDENT_TITLES, IdColumns, find_titled_column, has_title
from grader.lms.submitter import CANVAS
from grader.lms.table import read_table
from grader.lms.times import parse_time

TIME_TITLES = (
    *("submitted", "submittedat", "submittedon", "submitteddate", "datesubmitted"),
    *("submissiontime", "submissiondate", "time", "timestamp"),
)
DUE_TITLES = ("due", "duedate", "dueat", "cachedduedate", "deadline")
EXPECTED_FORMAT = "a table of submission times, with the columns student and submitted"


class TimeRow(NamedTuple):
    submitted: datetime
    due: datetime | None  # the student's own deadline


def read_times(path: Path, students: StudentIndex, policy: LatePolicy) -> dict[str, TimeRow]:
    """Return the times by student. Rows of people without a submission are ignored."""
    table = read_table(path, _is_header, EXPECTED_FORMAT)
    columns = IdColumns(table)
    time_column, due_column = (find_titled_column(table, t) for t in (TIME_TITLES, DUE_TITLES))
    times, lines = dict[str, TimeRow](), dict[str, int]()
    for row in table.rows:
        submitted, due = (row.get_cell(column).strip("-") for column in (time_column, due_column))
        if not (submitted and (identity := columns.read_identity(row))):
            continue
        try:
            ids = list(filter(None, (identity.canvas_id, *identity.aliases))) or [identity.name]
            if not any(ids):
                raise ValueError("it names no student")
            if not (student := students.find_submitter(ids)):
                continue
            time = parse_time(submitted)
            if time != parse_time(submitted, inclusive=True).replace(second=time.second):
                raise ValueError(f"'{sanitize_line(submitted, 60)}' has no time of day")
            time_row = TimeRow(
                policy.localize_time(time),
                policy.localize_time(parse_time(due, inclusive=True)) if due else None,
            )
            if times.setdefault(student, time_row) != time_row:
                raise ValueError(
                    f"line {lines[student]} gives {sanitize_line(student)} another time: keep "
                    "that of the attempt to grade"
                )
            lines[student] = row.line
        except ValueError as error:
            raise table.build_error(row, f"{error}.") from None
    return times


def apply_time(
    entry: DownloadEntry, times: dict[str, TimeRow], deadline: datetime
) -> DownloadEntry:
    """Return `entry` with the time of its row. A result that `--only` keeps also keeps its time."""
    rows = [times[s.student] for s in entry.submitters if s.student in times]
    if len({row.submitted for row in rows}) > 1:
        team = format_truncated_list([submitter.student for submitter in entry.submitters])
        raise GraderError(f"--times gives different times to the team of {team}: keep one.")
    if not rows:
        return entry
    submitted, due = rows[0]
    return entry._replace(
        submitted=submitted if entry.uploads else entry.submitted or submitted,
        uploads=[upload._replace(submitted=None) for upload in entry.uploads],
        extended_deadline=due if due and due > deadline else entry.extended_deadline,
    )


def require_known_lateness(entries: list[DownloadEntry], policy: LatePolicy) -> None:
    """Raise GraderError if a time is missing, or contradicts Canvas's flag, and decides a score."""
    flagged_times = [entry.submitted for entry in entries if entry.flagged_late and entry.submitted]
    first_flagged = min(map(policy.localize_time, flagged_times), default=None)
    without_time, unflagged = [], []
    for entry in entries:
        for student, _, lms, *_ in entry.submitters:
            rows = policy.adjustment_rows.get(student, ())
            if any(row.waived for row in rows):
                continue
            if not entry.submitted:
                without_time += [student] if entry.flagged_late or lms != CANVAS else []
            elif (
                lms == CANVAS
                and not (entry.flagged_late or any(row.extension is not None for row in rows))
                and first_flagged
                and policy.localize_time(entry.submitted) >= first_flagged
                and policy.count_late_periods(entry, student)
            ):
                unflagged.append(student)
    if without_time:
        raise GraderError(
            f"--times has no time for {format_truncated_list(without_time)}: add a row for each, "
            "or an adjustments row with the extension `waived`. To match Canvas's users by student "
            "number, login or email, also give --gradebook."
        )
    if unflagged:
        raise GraderError(
            f"--times makes {format_truncated_list(unflagged)} late, but Canvas does not, so they "
            "may have a due date of their own. Give it in a column `due`, or as an extension in "
            "the adjustments, where 0 days confirms the penalty."
        )


def _is_header(cells: list[str]) -> bool:
    return has_title(cells, STUDENT_TITLES) and has_title(cells, TIME_TITLES)
