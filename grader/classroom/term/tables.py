"""Reading a table of scores, a roster, or the students of a gradebook."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from grader.classroom.adjustments import SCORE_WITH_MAXIMUM
from grader.classroom.term.config import AssignmentConfig
from grader.classroom.term.records import AssignmentScores, PersonRecord, Score, Source, Status
from grader.core.errors import GraderError
from grader.core.text import format_truncated_list, sanitize_line
from grader.lms.canvas_columns import ASSIGNMENT_TITLE
from grader.lms.gradebook import EXEMPTIONS, Gradebook, GradebookRow, parse_max_score
from grader.lms.id_columns import STUDENT_TITLES, IdColumns, compact_title, has_title
from grader.lms.roster import NON_STUDENT_ROWS
from grader.lms.submitter import CANVAS, normalize_identifier
from grader.lms.table import Row, Table, parse_number, read_table

EXPECTED_FORMAT = "a table with a column that identifies students, such as student, id or email"
SCORE_TITLES = ("score", "totalscore", "points", "grade", "mark", "marks", "total")
MAXIMUM_TITLES = ("maxscore", "maxpoints", "maximum", "maximumgrade", "outof")
SUMMARY_ROWS = ("average", "mean", "median", "sum", "totals")
STATUS_BY_CELL: dict[str, Status] = {
    **dict.fromkeys([*EXEMPTIONS, "excused"], "excused"),
    **dict.fromkeys(["", "-", "absent", "missing"], "missing"),
    **dict.fromkeys(["unmarked", "ungraded"], "unmarked"),
}


def read_score_table(path: Path, config: AssignmentConfig) -> AssignmentScores:
    table = _read_student_table(path)
    column = _find_score_column(table, config.column)
    rows = list(_list_student_rows(table))
    max_score = config.max_score or _read_max_score(table, [row for row, _ in rows], column)
    status_column, records = table.find_column("status"), []
    for row, record in rows:
        text = " ".join(row.get_cell(column).lower().split())
        if row.get_cell(status_column).lower() in ("unmarked", "ungraded") and not text:
            text = "unmarked"  # as in grades.csv and in Gradescope's export
        try:
            records.append(record._replace(score=_parse_score(text, max_score)))
        except ValueError as error:
            raise table.build_error(row, f"{error}.") from None
    if all(record.score == Score("missing") for record in records):
        title = sanitize_line(table.header[column], 60)
        raise GraderError(f"{table.name} has no score in '{title}', so everyone would get 0.")
    return AssignmentScores(Source(config.label, records), max_score)


def read_roster_source(path: Path) -> Source:
    records = [record for _, record in _list_student_rows(_read_student_table(path))]
    return Source(path.name, records, is_roster=True)


def list_gradebook_records(gradebook: Gradebook) -> Iterator[tuple[GradebookRow, PersonRecord]]:
    """Moodle's participant ids differ between assignments, so only Canvas's ids are keys."""
    for row in gradebook.student_rows:
        if normalize_identifier(row.name) not in NON_STUDENT_ROWS:
            keys = [(CANVAS, normalize_identifier(row.id))] if gradebook.lms == CANVAS else []
            yield row, PersonRecord(next(iter(row.aliases), row.label), row.name, row.aliases, keys)


def _read_student_table(path: Path) -> Table:
    return read_table(path, lambda cells: has_title(cells, STUDENT_TITLES), EXPECTED_FORMAT)


def _list_student_rows(table: Table) -> Iterator[tuple[Row, PersonRecord]]:
    columns, lines = IdColumns(table), dict[object, int]()
    for row in table.rows:
        if not (identity := columns.read_identity(row)):
            continue
        name, canvas_id, aliases = identity
        if not (label := next(iter(aliases), canvas_id or name)):
            if any("posting" in cell.lower() or cell == "Muted" for cell in row.cells):
                continue  # Canvas's row of posting policies
            raise table.build_error(row, "it names no student.")
        if label.lower() in SUMMARY_ROWS or not re.search(r"\w", "".join(row.cells)):
            continue
        if (line := lines.setdefault(normalize_identifier(label), row.line)) != row.line:
            raise table.build_error(row, f"'{sanitize_line(label)}' is also on line {line}.")
        keys = [(CANVAS, normalize_identifier(canvas_id))] if canvas_id else []
        yield row, PersonRecord(label, name, aliases, keys)
    if not lines:
        raise GraderError(f"{table.name} lists no students.")


def _find_score_column(table: Table, title: str | None) -> int:
    """Return the column `title`, else the only one titled as a score, else the only other one."""
    id_columns = IdColumns(table).all_columns
    titles = {i: t for i, t in enumerate(table.header) if t.strip() and i not in id_columns}
    if title:
        columns = [i for i, t in titles.items() if normalize_identifier(title) in _list_names(t)]
    else:
        columns = [i for i, t in titles.items() if compact_title(t) in SCORE_TITLES] or [*titles]
    if len(columns) == 1:
        return columns[0]
    if not titles:
        raise GraderError(f"{table.name} has no column of scores.")
    choices = format_truncated_list([f"'{titles[column]}'" for column in columns or titles])
    raise GraderError(
        f"Give the title of the scores in {table.name} as `column`. It has {choices}."
    )


def _list_names(title: str) -> list[str]:
    match = ASSIGNMENT_TITLE.fullmatch(title)
    return [normalize_identifier(name) for name in (title, match["name"] if match else title)]


def _read_max_score(table: Table, rows: list[Row], score_column: int) -> float:
    for row in table.rows:
        if "points possible" in map(normalize_identifier, row.cells):
            return parse_max_score(table, row, score_column)
    maxima = {
        parse_max_score(table, row, column)
        for column, title in enumerate(table.header)
        if compact_title(title) in MAXIMUM_TITLES
        for row in rows
        if row.get_cell(column)
    }
    if len(maxima) != 1 or compact_title(table.header[score_column]) not in SCORE_TITLES:
        raise GraderError(f"{table.name} does not state one maximum score: give it as `max_score`.")
    return maxima.pop()


def _parse_score(text: str, max_score: float) -> Score:
    if status := STATUS_BY_CELL.get(text):
        return Score(status)
    if text[0].isdigit() and (match := SCORE_WITH_MAXIMUM.fullmatch(text)):
        if (maximum := parse_number(match[2] or "100")) <= 0:
            raise ValueError(f"'{sanitize_line(text, 40)}' is out of no points")
        points = parse_number(match[1]) / maximum * max_score
    else:
        points = parse_number(text)
    if not 0 <= points <= max_score:
        raise ValueError(f"the score {points:g} is not between 0 and the maximum, {max_score:g}")
    return Score("marked", [points])
