"""Finding the columns that identify a student in a table from an LMS or from course staff."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.lms.roster import ID_TITLES, NAME_PART_TITLES, NAME_TITLES, NON_STUDENT_ROWS
from grader.lms.submitter import normalize_identifier
from grader.lms.table import Row, Table

CANVAS_ID_TITLES = ("canvasuserid", "canvasid")
# Moodle's "Identifier" differs between assignments, so it identifies no one outside its worksheet.
ALIAS_TITLES = [*(title for title in ID_TITLES if title != "identifier"), "loginid", "sisid"]
STUDENT_TITLES = {*CANVAS_ID_TITLES, *ALIAS_TITLES, *NAME_TITLES, *NAME_PART_TITLES}


class Identity(NamedTuple):
    name: str = ""
    canvas_id: str = ""
    aliases: tuple[str, ...] = ()  # student number, login and email


class IdColumns:
    def __init__(self, table: Table) -> None:
        titles = [compact_title(title) for title in table.header]

        def find_columns(candidates: Iterable[str]) -> list[int]:
            return [i for name in candidates for i, title in enumerate(titles) if title == name]

        self.canvas_ids, self.aliases = find_columns(CANVAS_ID_TITLES), find_columns(ALIAS_TITLES)
        if {"id", "section"} <= set(titles) and {"sisuserid", "sisloginid"} & set(titles):
            self.canvas_ids = find_columns(["id"])  # a Canvas gradebook
            self.aliases = [column for column in self.aliases if column not in self.canvas_ids]
        names, parts = find_columns(NAME_TITLES), find_columns(NAME_PART_TITLES)
        if "student" in titles and not (self.aliases or self.canvas_ids):  # as in grades.csv
            self.aliases = find_columns(["student"])
            names = [column for column in names if column not in self.aliases]
        self.names = parts if parts[1:] else names[:1] + parts
        self.all_columns = set(find_columns(STUDENT_TITLES))

    def read_identity(self, row: Row) -> Identity | None:
        """Return None for a row that is no student's, such as Canvas's "Points Possible"."""

        def read_cells(columns: list[int]) -> list[str]:  # grades.csv escapes with an apostrophe
            cells = (row.get_cell(column).removeprefix("'") for column in columns)
            return [cell for cell in cells if cell not in ("", "-")]

        name, aliases = " ".join(read_cells(self.names)), tuple(read_cells(self.aliases))
        if re.fullmatch(r"\S*[\d@]\S*", name):  # an id under the title `student`
            name, aliases = "", (name, *aliases)
        if NON_STUDENT_ROWS & {normalize_identifier(text) for text in (name, *aliases)}:
            return None
        return Identity(name, next(iter(read_cells(self.canvas_ids)), ""), aliases)


def compact_title(title: str) -> str:
    return re.sub(r"[\s_.#:-]", "", normalize_identifier(title))


def has_title(cells: Iterable[str], titles: Collection[str]) -> bool:
    return any(compact_title(cell) in titles for cell in cells)


def find_titled_column(table: Table, titles: Collection[str]) -> int | None:
    """Return the column whose compact title is in `titles`. Raises GraderError for several."""
    columns = [i for i, title in enumerate(table.header) if compact_title(title) in titles]
    if len(columns) > 1:
        choices = format_list(f"'{sanitize_line(table.header[i], 40)}'" for i in columns)
        raise GraderError(f"{table.name} has the columns {choices}: keep one.")
    return columns[0] if columns else None
