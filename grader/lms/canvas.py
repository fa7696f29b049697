"""Canvas's gradebook export."""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import pluralize
from grader.lms.canvas_columns import find_grade_column
from grader.lms.gradebook import ID_COLUMNS, Gradebook, GradebookRow, RowsByStudent, parse_max_score
from grader.lms.matching import match_individuals
from grader.lms.submitter import CANVAS, Submitter, normalize_identifier
from grader.lms.table import Table


class CanvasGradebook(Gradebook):
    lms = CANVAS

    def __init__(
        self, table: Table, assignment: str, column_title: str | None, assignment_title: str
    ) -> None:
        """Select the column that matches `column_title`, or else the assignment."""
        rows = _read_student_rows(table)
        column = find_grade_column(table, rows, assignment, assignment_title, column_title)
        super().__init__(table, rows, column, _read_max_score(table, column))

    @staticmethod
    def is_header(titles: list[str]) -> bool:
        return "id" in titles and ("student" in titles or "lastname" in titles)

    def get_staleness_warning(self, path: Path) -> str | None:
        age = timedelta(seconds=time.time() - path.stat().st_mtime)
        if age.days < 1:
            return None
        return (
            f"Is {pluralize(age.days, 'day')} old. Its copy would undo any grade that was entered "
            "in Canvas since, so export it again before you upload."
        )

    def match_rows(self, submitters: Sequence[Submitter]) -> RowsByStudent:
        return match_individuals(self, submitters)


def _read_student_rows(table: Table) -> list[GradebookRow]:
    id_column = table.find_column("id")
    name_columns = [table.find_column(title) for title in ("student", "firstname", "lastname")]
    alias_columns = [table.find_column(title) for title in (*ID_COLUMNS, "email", "email address")]
    return [
        GradebookRow(
            row,
            id,
            name=" ".join(map(row.get_cell, name_columns)).strip(),
            aliases=list(filter(None, map(row.get_cell, alias_columns))),
        )
        for row in table.rows
        if (id := row.get_cell(id_column))
    ]


def _read_max_score(table: Table, column: int) -> float:
    for row in table.rows:
        if "points possible" in map(normalize_identifier, row.cells):
            return parse_max_score(table, row, column)
    raise GraderError(f"{table.name} has no Points Possible row: export it from Canvas again.")
