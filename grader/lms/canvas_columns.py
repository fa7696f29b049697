"""Selecting the assignment's column in a Canvas gradebook, which has one for every assignment."""

from __future__ import annotations

import re
from collections.abc import Sequence

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.lms.gradebook import EXEMPTIONS, GradebookRow
from grader.lms.submitter import normalize_identifier
from grader.lms.table import Table

ASSIGNMENT_TITLE = re.compile(r"(?P<name>.*?)\s*\((?P<id>\d+)\)\s*")
# Words that do not make a title describe something else, as "quiz" or "attendance" would.
GENERIC_WORDS = (
    "a and assignment coding code exercise homework hw lab p pa problem programming project ps "
    "pset set task the week"
)


def find_grade_column(
    table: Table,
    rows: Sequence[GradebookRow],
    assignment: str,
    assignment_title: str,
    column_title: str | None,
) -> int:
    """Return the only column that matches `column_title`, or else the assignment.

    Raises GraderError, with the titles to choose from, unless there is exactly one.
    """
    titles = {
        column: match
        for column, title in enumerate(table.header)
        if (match := ASSIGNMENT_TITLE.fullmatch(title))
    }
    if not titles:
        raise GraderError(f"{table.name} has no assignment's column: export it from Canvas again.")
    words = {column: _split_words(match["name"]) for column, match in titles.items()}
    if column_title:
        query = normalize_identifier(column_title)
        candidates = [
            column
            for column, match in titles.items()
            if query in map(normalize_identifier, match.group(0, "name", "id"))
        ] or [column for column in titles if _contains(words[column], _split_words(query))]
        if len(candidates) == 1:
            return candidates[0]
        cause = f"'{sanitize_line(column_title, 60)}' matches {len(candidates) or 'no'} columns"
    else:
        name, title = _split_words(assignment), _split_words(assignment_title)
        # The title "Convolution and pooling" makes "convolution" a spelling of the name "conv".
        spellings = [name, title, *([word] for word in title if word.startswith(assignment))]
        candidates = [
            column
            for column in titles
            if any(_contains(words[column], spelling) for spelling in spellings)
        ]
        column = (candidates or list(titles))[0]
        cells = (row.row.get_cell(column).lower() for row in rows)
        graded_count = sum(cell not in ("", *EXEMPTIONS) for cell in cells)
        known_words = {*name, *title, *_split_words(GENERIC_WORDS)}
        if len(titles) == 1 and (candidates or not graded_count):
            return column
        if len(candidates) != 1:
            cause = f"{len(candidates) or 'no'} titles contain that name"
        elif not all(word in known_words or word.isdecimal() for word in words[column]):
            cause = f"'{sanitize_line(titles[column]['name'], 60)}' may be something else"
        elif 2 * graded_count > len(rows):
            cause = f"most students have a grade in '{sanitize_line(titles[column]['name'], 60)}'"
        else:
            return column
    listed = candidates if len(candidates) > 1 else titles
    choices = format_list((f"'{sanitize_line(titles[column][0], 60)}'" for column in listed), "or")
    raise GraderError(
        f"Say with --column which column of {table.name} is {assignment}, since {cause}: {choices}."
    )


def _split_words(text: str) -> list[str]:
    """Return the numbers and the words, in the singular: "HW1 Toys" gives hw, 1 and toy."""
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", normalize_identifier(text))
    return [normalize_identifier(word).removesuffix("s") or word for word in words]


def _contains(words: list[str], phrase: list[str]) -> bool:
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(words)} "
