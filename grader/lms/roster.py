"""Reading a class list from a gradebook, a worksheet, or a table with or without a header."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.text import sanitize_line
from grader.lms.detection import open_gradebook
from grader.lms.gradebook import ID_COLUMNS
from grader.lms.submitter import MOODLE, normalize_identifier
from grader.lms.table import Row, Table, read_table

MAX_STUDENTS = 10_000
MAX_LENGTH = 200  # of an id or a name
EXPECTED_FORMAT = "a list of students"
# Titles without their spaces or punctuation. The ids that students know come before an LMS's own.
ID_TITLES = [
    *("studentid", "studentnumber", "studentno", "sid"),
    *(title.replace(" ", "") for title in ID_COLUMNS),
    *("userid", "netid", "login", "id", "ids", "email", "emailaddress", "identifier"),
]
NAME_TITLES = ["fullname", "studentname", "student", "name"]
NAME_PART_TITLES = ["firstname", "givenname", "lastname", "surname", "familyname"]
NON_STUDENT_ROWS = {"points possible", "student, test", "total"}  # Canvas adds the first two


class RosterEntry(NamedTuple):
    id: str
    name: str = ""


def read_roster(path: Path) -> list[RosterEntry]:
    """Return the students in file order. Raises GraderError if the file is ambiguous or invalid."""
    table, entries = _read_worksheet(path) or _read_with_header(path) or _read_without_header(path)
    students: dict[str, RosterEntry] = {}
    for row, (id, name) in entries:
        if (
            not re.search(r"\w", id)
            or {normalize_identifier(id), normalize_identifier(name)} & NON_STUDENT_ROWS
        ):
            continue
        if max(len(id), len(name)) > MAX_LENGTH:
            raise table.build_error(row, f"an id or a name has at most {MAX_LENGTH} characters.")
        if normalize_identifier(id) in students:
            raise table.build_error(
                row,
                f"'{sanitize_line(id)}' is listed twice. Each student needs an id of their own.",
            )
        if len(students) == MAX_STUDENTS:
            raise GraderError(f"{table.name} is over the limit of {MAX_STUDENTS} students.")
        students[normalize_identifier(id)] = RosterEntry(
            _clean_text(id), _clean_text(name) if name != id else ""
        )
    if not students:
        raise GraderError(f"{table.name} lists no students.")
    return list(students.values())


ParsedRoster = tuple[Table, Iterator[tuple[Row, RosterEntry]]]


def _read_worksheet(path: Path) -> ParsedRoster | None:
    """Read a non-English Moodle worksheet. An English one is better read by its titles."""
    with suppress(GraderError):
        gradebook = open_gradebook(path, assignment="")
        if gradebook.lms == MOODLE and gradebook.table.find_column("identifier") is None:
            return gradebook.table, (
                (row.row, RosterEntry(row.id, row.name)) for row in gradebook.student_rows
            )
    return None


def _read_with_header(path: Path) -> ParsedRoster | None:
    titles: list[str] = []
    widths: set[int] = set()  # of the rows so far that could be students

    def is_header(cells: list[str]) -> bool:
        stripped_titles = [re.sub(r"[\s_.#:-]", "", cell) for cell in cells]
        is_single_word = bool(cells and re.fullmatch(r"[\w.@-]+", cells[0]))
        # A student may be called Sid, so a row among students needs two known titles.
        resembles_student = len(cells) in widths or (is_single_word and re.search(r"\d", cells[0]))
        known_titles = {*stripped_titles} & {*ID_TITLES, *NAME_TITLES, *NAME_PART_TITLES}
        if "id" in known_titles or len(known_titles) > (1 if resembles_student else 0):
            titles.extend(stripped_titles)
            return True
        if is_single_word:
            widths.add(len(cells))
        return False

    try:
        table = read_table(path, is_header, EXPECTED_FORMAT)
    except GraderError:
        if titles:
            raise
        return None
    return table, _read_entries(table, titles)


def _read_entries(table: Table, titles: list[str]) -> Iterator[tuple[Row, RosterEntry]]:
    ids, names, parts = (
        [titles.index(title) for title in candidates if title in titles]
        for candidates in (ID_TITLES, NAME_TITLES, NAME_PART_TITLES)
    )
    # `Student` beside `Name` is an id, and `Name` beside `Surname` half a name.
    if not ids and names[1:]:
        ids, names = names[:1], names[1:]
    name_columns = parts if parts[1:] else names[:1] + parts
    for row in table.rows:
        name = " ".join(filter(None, map(row.get_cell, name_columns)))
        id = next(filter(None, map(row.get_cell, ids)), name)
        yield row, RosterEntry(id, name)


def _read_without_header(path: Path) -> ParsedRoster:
    """Read a list with an id on each line, optionally followed by a name."""
    table = read_table(path, any, EXPECTED_FORMAT)
    rows = [Row(1, table.header), *table.rows]
    lines = [re.findall(r"[^;\s][^;\t]*", "\t".join(row.cells)) for row in rows]
    entries = [
        (row, RosterEntry(cells[0].strip(), " ".join(cells[1:])))
        for row, cells in zip(rows, lines)
        if cells
    ]
    if len(entries) == 1 and len(max(lines, key=len)) > 2:
        raise GraderError(f"{table.name} has only one line: put each student on a line.")
    shapes = [(bool(re.search(r"\d", id)), " " in id) for _, (id, _) in entries]
    if len(shapes) > 2 and shapes[0] not in shapes[-2:] and shapes.count(shapes[0]) <= 2:
        raise GraderError(
            f"{table.name} begins with '{sanitize_line(entries[0][1].id, 40)}', which could be a "
            "student or a heading. Put a line that says id just above the first student."
        )
    return table, iter(entries)


def _clean_text(text: str) -> str:
    return sanitize_line(" ".join(text.split()), MAX_LENGTH)
