"""The base class of gradebooks: the students' rows, and a copy with their grades entered."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from grader.core.text import format_points, sanitize_line
from grader.lms.scale import Scale
from grader.lms.submitter import Submitter
from grader.lms.table import Row, Table, parse_number

ID_COLUMNS = ("sis user id", "sis login id", "integration id", "id number", "username")
EXEMPTIONS = {"ex": "excused", "n/a": "not assigned"}  # by the text of the grade cell
EXPECTED_FORMAT = (
    "a Canvas gradebook (with the columns Student and ID) or a Moodle grading worksheet (with "
    "Identifier and Grade)"
)


class GradebookRow(NamedTuple):
    """One student's row."""

    row: Row
    id: str  # the LMS's internal id
    name: str
    aliases: Sequence[str]  # student number, login and email
    groups: Sequence[str] = ()
    locked: bool = False
    draft_status: str = ""  # the LMS's text, if the student has not submitted their draft

    @property
    def label(self) -> str:
        return sanitize_line(f"{self.name} ({self.id})".strip(), 100)


RowsByStudent = dict[str, list[GradebookRow]]  # a group has several rows


class FilledGradebook(NamedTuple):
    data: bytes
    grade_count: int
    warnings: list[tuple[str, str]]  # (subject, message)


class Gradebook(ABC):
    """A table exported from an LMS, in which the grades belong at index `grade_column`."""

    lms: ClassVar[str]
    scale: Scale | None = None  # if set, `max_score` is 100 and a grade is one of its items

    def __init__(
        self, table: Table, student_rows: list[GradebookRow], grade_column: int, max_score: float
    ) -> None:
        self.table, self.student_rows = table, student_rows
        self.grade_column, self.max_score = grade_column, max_score
        self.title = table.header[grade_column].strip()

    def get_staleness_warning(self, path: Path) -> str | None:
        """Return a warning if uploading a copy of the export at `path` could undo newer grades."""
        return None

    @abstractmethod
    def match_rows(self, submitters: Sequence[Submitter]) -> RowsByStudent:
        """Return the rows of each submitter that has any. Raises GraderError if ambiguous."""

    def fill_scores(
        self,
        matches: RowsByStudent,
        fractions: Mapping[str, float | None],
        accepted_drafts: Collection[str] = (),
        previous_copy: Gradebook | None = None,
    ) -> FilledGradebook:
        """Return a copy of the table with each student's fraction of `max_score` entered.

        A cell is left unchanged if the fraction is None or missing, or if the submission is a
        draft of a student who is not in `accepted_drafts`. `previous_copy` is the last run's.
        """
        filled_rows: dict[int, list[str]] = {}
        warnings, decimal_separator = [], self._detect_decimal_separator()
        for student, fraction in fractions.items():
            if student not in matches:
                warnings.append((student, "Has no row of their own in the gradebook."))
            elif fraction is None:
                continue
            elif (status := matches[student][0].draft_status) and student not in accepted_drafts:
                message = (
                    f"Is a draft ('{sanitize_line(status, 60)}'), so "
                    f"{format_points(fraction * self.max_score)} was not entered. To accept it, "
                    "add an adjustments row with 0 points."
                )
                warnings.append((student, message))
            else:
                for row in matches[student]:
                    grade = fraction * self.max_score
                    text, messages = self._format_grade(row, grade, decimal_separator)
                    subject = row.label if len(matches[student]) > 1 else student
                    warnings += [(subject, message) for message in messages]
                    if text is not None:
                        filled_rows[row.row.line] = cells = self._pad_cells(row.row)
                        cells[self.grade_column] = text
        matched_lines = {row.row.line for rows in matches.values() for row in rows}
        warnings += [
            (row.label, "Is in the gradebook, with no submission.")
            for row in self.student_rows
            if row.row.line not in matched_lines
        ]
        self._update_filled_rows(filled_rows, previous_copy)
        rows = [filled_rows.get(row.line) or self._pad_cells(row) for row in self.table.rows]
        return FilledGradebook(self.table.to_bytes(rows), len(filled_rows), warnings)

    def _clamp_grade(self, grade: float) -> tuple[float, list[str]]:
        """Return the nearest grade that the LMS accepts, and any warning."""
        return grade, []

    def _update_filled_rows(  # noqa: B027
        self, cells_by_line: dict[int, list[str]], previous_copy: Gradebook | None
    ) -> None:
        """Change any other cell that the LMS needs in order to accept the entered grades."""

    def _detect_decimal_separator(self) -> str:
        """Return the separator of the existing grades, since the LMS parses all with one."""
        columns = (self.grade_column, self.grade_column + 1)
        cells = (row.get_cell(column) for row in self.table.rows for column in columns)
        separators = (match[1] for cell in cells if (match := re.fullmatch(r"\d+([.,])\d+", cell)))
        return next(separators, "," if self.table.separator == ";" else ".")

    def _format_grade(
        self, row: GradebookRow, grade: float, decimal_separator: str
    ) -> tuple[str | None, list[str]]:
        """Return the text to enter in `row`, or None to leave it unchanged, and any warnings."""
        previous = row.row.get_cell(self.grade_column)
        if state := "locked" if row.locked else EXEMPTIONS.get(previous.lower()):
            message = f"Is {state} in the gradebook, so {format_points(grade)} was not entered."
            return None, [message]
        warnings: list[str] = []
        if self.scale:
            text = display_text = self.scale.get_item(grade)
        else:
            grade, warnings = self._clamp_grade(grade)
            text, display_text = (
                f"{grade:.2f}".replace(".", decimal_separator),
                format_points(grade),
            )
            with suppress(ValueError):
                previous = "" if abs(parse_number(previous) - grade) < 0.006 else previous
        if previous not in ("", "-", text):
            previous, display_text = sanitize_line(previous, 20), sanitize_line(display_text, 20)
            warnings.append(f"Had {previous} in the gradebook, and now {display_text}.")
        return text, warnings

    def _pad_cells(self, row: Row) -> list[str]:
        return row.cells + [""] * (len(self.table.header) - len(row.cells))


def parse_max_score(table: Table, row: Row, column: int) -> float:
    """Return the number in a cell. Raises GraderError unless it is positive."""
    try:
        if (max_score := parse_number(row.get_cell(column))) > 0:
            return max_score
        raise ValueError("it is out of no points")
    except ValueError as error:
        raise table.build_error(row, f"the marks cannot be scaled, since {error}.") from None
