"""Locating the columns of a Moodle grading worksheet.

English titles are looked up. Translated ones are located by Moodle's fixed order, where brackets
mark optional columns:

    Identifier, [Full name, identity fields], Status, [Allow from, Due date, Cut-off date], [Group],
    [Markers], Grade, Maximum grade or Scale, [Workflow state], Grade can be changed,
    [Last modified (submission), online text], Last modified (grade), [feedback]
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.lms.gradebook import EXPECTED_FORMAT, ID_COLUMNS
from grader.lms.submitter import normalize_identifier
from grader.lms.table import Row, Table

DATE_AND_TIME = re.compile(r"\d\d.*\d[:h]\d\d|\d{4}.*\d\.\d\d")
MAX_SCORE = re.compile(r"\d+([.,٫۔]\d+)?")
# Only needed where identity fields, the status and the group cannot be told apart by their order.
STATUS_TITLES = (
    *("status", "statut", "estado", "estat", "stato", "egoera", "būsena", "durum", "статус"),
    *("κατάσταση", "الحالة", "حالت", "ステータス", "상태", "状态"),
)


class WorksheetColumns(NamedTuple):
    """Column indices. A sequence holds every column that may have that role."""

    id: int
    name: int | None
    aliases: Sequence[int]
    statuses: Sequence[int]
    due_dates: Sequence[int]
    groups: Sequence[int]
    grade: int
    max_score: int  # or the scale
    editable: int | None
    submitted: int | None
    graded: int | None
    is_english: bool


def is_worksheet_header(titles: list[str]) -> bool:
    """Every language has a title like `Last modified (grade)`. `locate_columns` checks the rest."""
    is_english = "identifier" in titles and "grade" in titles
    return is_english or (len(titles) > 4 and all(titles[:4]) and "(" in "".join(titles[4:]))


def locate_columns(table: Table, rows: Sequence[Row]) -> WorksheetColumns:
    """Raise GraderError if `rows`, the participants, are not those of a worksheet."""
    id_column, grade_column = table.find_column("identifier"), table.find_column("grade")
    if id_column is None or grade_column is None:
        return _locate_translated_columns(table, rows)
    if (max_score_column := table.find_column("maximum grade", "scale")) is None:
        raise GraderError(
            f"{table.name} has no Maximum grade or Scale: set the assignment's grade type in "
            "Moodle, and download the worksheet again."
        )

    def find_columns(*titles: str) -> list[int]:
        return [column for column in map(table.find_column, titles) if column is not None]

    return WorksheetColumns(
        id=id_column,
        name=table.find_column("full name"),
        aliases=find_columns(*ID_COLUMNS, "email address", "email"),
        statuses=find_columns("status"),
        due_dates=find_columns("due date"),
        groups=find_columns("group"),
        grade=grade_column,
        max_score=max_score_column,
        editable=table.find_column("grade can be changed"),
        submitted=table.find_column("last modified (submission)"),
        graded=table.find_column("last modified (grade)"),
        is_english=True,
    )


def _locate_translated_columns(table: Table, rows: Sequence[Row]) -> WorksheetColumns:
    values = [{row.get_cell(column) for row in rows} for column in range(len(table.header))]
    time_columns = [
        column
        for column, title in enumerate(table.header)
        if "(" in normalize_identifier(title) and any(values[column]) and _are_times(values[column])
    ]
    # At most the workflow state and the editable flag are between the maximum and the first time.
    candidates = (
        (column, time_column)
        for time_column in time_columns
        for column in range(time_column - 1, max(time_column - 4, 2), -1)
        if _is_max_score_or_scale(values[column])
    )
    if (found := next(candidates, None)) is None:
        raise GraderError(
            f"{table.name} is not {EXPECTED_FORMAT}. A translated worksheet must keep Moodle's "
            "column order, and one maximum grade in every row."
        )
    max_score, first_time = found
    grade = max_score - 1
    later_times = [column for column in time_columns if column > first_time]

    emails = [column for column in range(1, grade) if any("@" in cell for cell in values[column])]
    titled_statuses = [
        column
        for column in range(1, grade)
        if normalize_identifier(table.header[column]) in STATUS_TITLES
    ]
    # Under blind marking there are no names, and the status is the second column.
    first_status = titled_statuses[0] if titled_statuses else emails[0] + 1 if emails else 1
    details = range(first_status + 1, grade)
    first_date = next(
        (column for column in details if _are_times(values[column]) and all(values[column - 1])),
        grade,
    )
    dates = list(takewhile(lambda column: _are_times(values[column]), range(first_date, grade)))
    if not any(any(values[column]) for column in dates):
        dates = []
    if titled_statuses or dates:
        statuses = [first_status if titled_statuses else first_date - 1]
    else:
        statuses = [column for column in range(first_status, grade) if any(values[column])]
    return WorksheetColumns(
        id=0,
        name=None if statuses == [1] else 1,
        aliases=range(2, max(statuses, default=grade)),
        statuses=statuses,
        due_dates=dates[1:2] if len(dates) > 2 else dates,
        groups=[
            column
            for column in range(min(statuses, default=grade) + 1, grade)
            if column not in dates and any(values[column])
        ],
        grade=grade,
        max_score=max_score,
        editable=first_time - 1 if first_time - 1 > max_score else None,
        submitted=first_time if later_times else None,
        graded=later_times[0] if later_times else first_time,
        is_english=False,
    )


def _are_times(cells: set[str]) -> bool:
    return all(cell in ("", "-") or DATE_AND_TIME.search(cell) for cell in cells)


def _is_max_score_or_scale(cells: set[str]) -> bool:
    """A scale has one item on each line."""
    return len(cells) == 1 and bool(MAX_SCORE.fullmatch(cell := min(cells)) or "\n" in cell)
