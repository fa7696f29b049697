"""Moodle's grading worksheet."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from grader.core.errors import GraderError
from grader.core.text import format_list, format_points, sanitize_line
from grader.lms.gradebook import (
    EXPECTED_FORMAT,
    Gradebook,
    GradebookRow,
    RowsByStudent,
    parse_max_score,
)
from grader.lms.matching import match_individuals, split_name
from grader.lms.moodle_columns import MAX_SCORE, WorksheetColumns, locate_columns
from grader.lms.scale import Scale
from grader.lms.submitter import MOODLE, Submitter, normalize_identifier
from grader.lms.table import Row, Table

PARTICIPANT = re.compile(r"(\D+?)(\d+)")
STATUS_SEPARATOR = re.compile(r" -(?= |$)")
# In every language pack, only the draft status has parentheses, as in "Draft (not submitted)".
DRAFT_STATUS = re.compile(r"draft.*|\D+\(\D+\)")
# Moodle escapes a name as HTML, and then omits these characters from its directory name.
STRIPPED_CHARACTERS = re.compile(r"""[&<>"`|':\\/]|amp;|[lg]t;|quot;|#0?39;""")
WORD_FOR_NO = re.compile(
    "no|non|nein|nee|nej|nei|não|nu|ne|nē|nie|nem|ez|ei|hayır|tidak|нет|ні|не|όχι|لا|نہیں|خیر|לא|"
    "नहीं|ไม่|否|아니오"
)
WORD_FOR_YES = re.compile(
    "yes|oui|ja|sí|sì|si|sim|da|ano|áno|tak|taip|igen|bai|kyllä|jah|evet|ya|да|так|ναι|نعم|ہاں|"
    "بله|כן|हाँ|ใช่|是|是的|예"
)


class MoodleGradebook(Gradebook):
    lms = MOODLE

    def __init__(self, table: Table) -> None:
        id_column = table.find_column("identifier") or 0
        rows = [row for row in table.rows if PARTICIPANT.fullmatch(row.get_cell(id_column))]
        if not rows:
            raise GraderError(f"{table.name} lists no participants, or is not {EXPECTED_FORMAT}.")
        self.columns = columns = locate_columns(table, rows)
        cell = rows[0].get_cell(columns.max_score)
        if "\n" in cell or normalize_identifier(table.header[columns.max_score]) == "scale":
            self.scale, max_score = Scale([item.strip() for item in cell.splitlines()]), 100.0
        elif MAX_SCORE.fullmatch(cell) and (number := float(re.sub(r"\D", ".", cell))):
            max_score = number  # Moodle writes no thousands separator
        else:
            max_score = parse_max_score(table, rows[0], columns.max_score)
        super().__init__(table, _read_student_rows(rows, columns), columns.grade, max_score)

    def match_rows(self, submitters: Sequence[Submitter]) -> RowsByStudent:
        """Match a group by name, since its directory has a group id, not a participant id."""
        if not self.columns.groups or all(submitter.lms != MOODLE for submitter in submitters):
            return match_individuals(self, submitters)
        # Older versions give each member a directory, `GROUP-NAME_PARTICIPANT`. And in a
        # translated worksheet, what may be the group column may also be a marker's.
        submitters_by_student = {submitter.student: submitter for submitter in submitters}
        individuals = {
            student: rows
            for student, rows in match_individuals(self, submitters).items()
            if self._is_named_after(submitters_by_student[student], rows[0])
        }
        return individuals or self._match_groups(submitters)

    def _is_named_after(self, submitter: Submitter, row: GradebookRow) -> bool:
        name = _normalize_directory_name(submitter.name)
        if name in map(_normalize_directory_name, row.groups):
            return False
        label = row.name or row.row.get_cell(self.columns.id).removesuffix(row.id)
        return bool(words := split_name(_normalize_directory_name(label))) and words <= split_name(
            name
        )

    def _match_groups(self, submitters: Sequence[Submitter]) -> RowsByStudent:
        rows_by_name = defaultdict[str, dict[str, list[GradebookRow]]](lambda: defaultdict(list))
        for row in self.student_rows:
            for group in set(row.groups):
                rows_by_name[_normalize_directory_name(group)][group].append(row)
        matches, students_by_name = {}, dict[str, str]()
        for submitter in submitters:
            if groups := rows_by_name.get(name := _normalize_directory_name(submitter.name)):
                other = students_by_name.setdefault(name, submitter.student)
                if len(groups) > 1 or other != submitter.student:
                    rivals = groups if len(groups) > 1 else (other, submitter.student)
                    raise GraderError(
                        f"The groups {format_list(repr(sanitize_line(text)) for text in rivals)} "
                        f"cannot be told apart between the download and {self.table.name}: rename "
                        "one in Moodle, and download both again."
                    )
                (matches[submitter.student],) = groups.values()
        return matches

    def _detect_decimal_separator(self) -> str:
        """Moodle accepts a point in every language, but truncates at a comma in English."""
        cell = self.student_rows[0].row.get_cell(self.columns.max_score)
        return "," if "," in cell and not self.columns.is_english else "."

    def _clamp_grade(self, grade: float) -> tuple[float, list[str]]:
        """Moodle silently skips a grade above the maximum and, in version 5.3, one of zero."""
        if round(grade, 2) == 0:
            return grade, ["Gets 0, which Moodle 5.3 skips in an upload: check it afterwards."]
        if grade <= self.max_score:
            return grade, []
        warning = f"Gets {format_points(self.max_score)} in the worksheet: Moodle takes no more."
        return self.max_score, [warning]

    def _update_filled_rows(
        self, cells_by_line: dict[int, list[str]], previous_copy: Gradebook | None
    ) -> None:
        """Set "Last modified (grade)" wherever Moodle would otherwise skip the row.

        Moodle skips a row that changed after that time, as our own earlier upload changed it, and
        parses no translated time. All other rows keep this protection for a grader's manual edits.
        """
        if (column := self.columns.graded) is None:
            return
        previous_rows = {}
        if previous_copy and previous_copy.table.header == self.table.header:
            previous_rows = {row.id: row.row for row in previous_copy.student_rows}
        now, exported = datetime.now(UTC), self.table.modified.replace(microsecond=0)
        for row in self.student_rows:
            if (cells := cells_by_line.get(row.row.line)) is None:
                continue
            cell = cells[column].strip()  # without a month's name, a spreadsheet reformatted it
            is_parsable = cell in ("", "-") or (self.columns.is_english and cell[0].isalpha())
            time = None if is_parsable else exported
            if previous := previous_rows.get(row.id):
                if previous.get_cell(self.grade_column) != cells[self.grade_column]:
                    time = now
                elif (previous_time := _parse_timestamp(previous.get_cell(column))) and (
                    previous_time >= exported
                ):
                    time = previous_time  # that copy may not have been uploaded yet
            if time:
                cells[column] = time.isoformat(timespec="seconds")


def _parse_timestamp(text: str) -> datetime | None:
    """Return the time if `_update_filled_rows` wrote `text`."""
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text)).tzinfo:
            return time
    return None


def _normalize_directory_name(name: str) -> str:
    name = STRIPPED_CHARACTERS.sub("", name.replace("&", "").replace("_", " "))
    return normalize_identifier(name)


def _read_student_rows(rows: Sequence[Row], columns: WorksheetColumns) -> list[GradebookRow]:
    locked_flags = _find_locked_flags({row.get_cell(columns.editable) for row in rows} - {""})
    return [
        GradebookRow(
            row,
            id=PARTICIPANT.sub(r"\2", row.get_cell(columns.id)),
            name=row.get_cell(columns.name),
            aliases=list(filter(None, map(row.get_cell, columns.aliases))),
            groups=list(filter(None, map(row.get_cell, columns.groups))),
            locked=row.get_cell(columns.editable) in locked_flags,
            draft_status=_find_draft_status(row, columns),
        )
        for row in rows
    ]


def _find_locked_flags(flags: set[str]) -> set[str]:
    """A flag in an unknown language counts as editable, since Moodle itself skips a locked row."""
    if editable := {flag for flag in flags if WORD_FOR_YES.fullmatch(normalize_identifier(flag))}:
        return flags - editable
    return {flag for flag in flags if WORD_FOR_NO.fullmatch(normalize_identifier(flag))}


def _find_draft_status(row: Row, columns: WorksheetColumns) -> str:
    statuses = (STATUS_SEPARATOR.split(row.get_cell(column))[0] for column in columns.statuses)
    return next(
        (text for text in statuses if DRAFT_STATUS.fullmatch(normalize_identifier(text))), ""
    )
