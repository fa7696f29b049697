"""Reading the instructor's files of extensions and manual adjustments."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from grader.classroom.late_policy import AdjustmentRow
from grader.classroom.score_maxima import ScoreMaxima
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.core.result import Adjustment
from grader.core.text import format_list, pluralize, sanitize_line
from grader.lms.submitter import normalize_identifier
from grader.lms.table import Row, Table, parse_number, read_table
from grader.lms.times import parse_time

COLUMNS = ("student", "extension", "points", "score", "file", "reason", "exercise", "bonus")
EVERYONE = "*"
DROP_WORD, AWARD_WORD = "drop", "award"
DURATION = re.compile(r"\+?(\d{1,3}(?:[.,]\d{1,2})?) ?(d|days?|h|hours?|weeks?)?")
HOURS_BY_UNIT = {"h": 1, "d": 24, "w": 7 * 24}
SCORE_WITH_MAXIMUM = re.compile(r"(.+?) ?(?:%|(?:/|(?:out )?of) ?(.+))")
WAIVER_WORDS = ("waived", "yes")
EXPECTED_FORMAT = f"a file of adjustments, whose header is {','.join(COLUMNS[:6])}"


def compute_max_score(paths: Iterable[Path], points: Mapping[str, float]) -> float:
    """Return the sum of `points`, without the exercises that a row drops."""
    dropped = {
        cells["exercise"].lower()
        for path in paths
        for _, _, cells in _read_rows(path)
        if cells["score"].lower() == DROP_WORD
    }
    max_score = sum(value for name, value in points.items() if name.lower() not in dropped)
    if dropped and not max_score:
        raise GraderError("The adjustments drop every exercise that has points: keep one.")
    return max_score


def read_adjustments(
    paths: Iterable[Path], students: StudentIndex, maxima: ScoreMaxima, points: Mapping[str, float]
) -> tuple[dict[str, list[AdjustmentRow]], list[tuple[str, str]]]:
    """Return the rows of all files by student, and a warning for each that has no submission.

    Raises GraderError if a row is invalid, matches several people, or conflicts with another file.
    """
    rows_by_student, warnings = defaultdict[str, list[AdjustmentRow]](list), []
    earlier_rows = defaultdict[str, list[tuple[str, AdjustmentRow]]](list)  # with their locations
    for path in paths:
        file_rows = []
        for table, row, cells in _read_rows(path):
            name = cells["student"]
            try:
                adjustment_row = _parse_row(cells, maxima.max_score, points)
                student = name if name == EVERYONE else students.find_student(name)
                score, exercise = (
                    adjustment_row.adjustment.score,
                    adjustment_row.adjustment.exercise,
                )
                text = cells["score"].lower()
                if score and text != AWARD_WORD and not SCORE_WITH_MAXIMUM.fullmatch(text):
                    names = [name, student or name]
                    if exercise:
                        maxima.register_exercise_score(names, score, exercise, points[exercise])
                    else:
                        maxima.register_score(names, score)
                for location, earlier_row in earlier_rows[student or ""]:
                    _require_compatible(adjustment_row, earlier_row, location)
            except ValueError as error:
                raise table.build_error(row, f"{error}.") from None
            if student:
                file_rows.append((student, f"{table.name}, line {row.line}", adjustment_row))
            else:
                warnings.append(
                    (name, f"Is in {path.name} but has no submission: nothing applied.")
                )
        for student, location, adjustment_row in file_rows:
            rows_by_student[student].append(adjustment_row)
            earlier_rows[student].append((location, adjustment_row))
    if class_rows := rows_by_student.pop(EVERYONE, None):
        for student in students.students:  # last, so that an award replaces a student's own score
            rows_by_student[student] += class_rows
    return rows_by_student, warnings


def _read_rows(path: Path) -> Iterator[tuple[Table, Row, dict[str, str]]]:
    """Yield each row with its cells by title. An ignored column could change what a row means."""
    table = read_table(path, _is_header, EXPECTED_FORMAT)
    columns = {title: table.find_column(title) for title in COLUMNS}
    for index, title in enumerate(table.header):
        has_content = title.strip() or any(row.get_cell(index) for row in table.rows)
        if has_content and index not in columns.values():
            label = (
                f"'{sanitize_line(title, 40)}'" if title.strip() else f"{index + 1}, with no title"
            )
            raise GraderError(
                f"{table.name} has the unknown column {label}: remove it. The columns are "
                f"{format_list(COLUMNS)}."
            )
    for row in table.rows:
        cells = {title: row.get_cell(column) for title, column in columns.items()}
        yield table, row, {title: "" if cell == "-" else cell for title, cell in cells.items()}


def _is_header(titles: list[str]) -> bool:
    return "student" in titles and any(title in titles for title in COLUMNS[1:])


def _require_compatible(row: AdjustmentRow, other: AdjustmentRow, location: str) -> None:
    """Raise ValueError unless rows of two files can both apply, since files have no order."""
    if row.adjustment.exercise != other.adjustment.exercise:
        return
    for column, values in (
        ("score", {row.adjustment.score, other.adjustment.score}),
        ("file", {row.file, other.file}),
    ):
        if len(values) == 2 and None not in values:
            raise ValueError(f"{location} gives this student another {column}: keep one")
    if row == other and (row.adjustment.points or isinstance(row.extension, timedelta)):
        raise ValueError(
            f"it repeats {location}: delete one, or change its reason if both are to count"
        )


def _parse_row(
    cells: dict[str, str], max_score: float, points_by_exercise: Mapping[str, float]
) -> AdjustmentRow:
    student, extension, points, score, file, reason, exercise, bonus = map(
        cells.__getitem__, COLUMNS
    )
    if not student:
        raise ValueError("it names no student")
    if not reason:
        raise ValueError("it needs a reason, which the student will read")
    if not (extension or points or score or file or bonus):
        raise ValueError("it gives no extension, points, score, bonus or file")
    _require_valid_scope(cells)
    if exercise:
        exercise = _find_exercise(exercise, points_by_exercise)
        max_score = points_by_exercise[exercise]
    drops = score.lower() == DROP_WORD
    change, extra = (parse_number(text) if text else 0 for text in (points, bonus))
    total = _parse_score(score, max_score) if score and not drops else None
    if extra < 0:
        raise ValueError("a bonus cannot be negative: use points")
    if abs(change) > max_score or not 0 <= (total or 0) <= max_score:
        hint = ". A score on another scale is written like '70 of 120'" if total else ""
        hint += (
            ". Points above the maximum go in `bonus`"
            if max(change, total or 0) > max_score
            else ""
        )
        raise ValueError(f"{exercise or 'the assignment'} is out of {max_score:g}{hint}")
    reason = sanitize_line(reason, 1000)
    waived = normalize_identifier(extension) in WAIVER_WORDS
    parsed = _parse_extension(extension) if extension and not waived else None
    if waived:
        reason = f"No late penalty: {reason}"
    elif isinstance(parsed, datetime):
        reason = f"Extension to {parsed:%Y-%m-%d %H:%M}: {reason}"
    elif parsed is not None:
        days, hours = divmod(parsed / timedelta(hours=1), 24)
        duration = f"{24 * days + hours:g} hours" if hours else pluralize(int(days), "day")
        reason = f"Extension of {duration}: {reason}"
    return AdjustmentRow(
        Adjustment(
            reason, change + extra, total, bonus=extra, exercise=exercise or None, drops=drops
        ),
        extension=parsed,
        waived=waived,
        file=file or None,
        accepts_draft=bool(points or score or bonus) and student != EVERYONE,
    )


def _require_valid_scope(cells: dict[str, str]) -> None:
    """Raise ValueError unless the row's values suit its `student` and its `exercise`."""
    is_for_everyone, score = cells["student"] == EVERYONE, cells["score"].lower()
    if cells["exercise"] and (cells["extension"] or cells["file"]):
        raise ValueError("an extension or a file is for the whole submission: give it its own row")
    if is_for_everyone and cells["file"]:
        raise ValueError("a file is chosen for one student")
    if not cells["exercise"] and (score in (DROP_WORD, AWARD_WORD) or (is_for_everyone and score)):
        raise ValueError(f"the score '{sanitize_line(score, 40)}' needs an `exercise` here")
    if score == DROP_WORD and (not is_for_everyone or cells["points"] or cells["bonus"]):
        raise ValueError(
            f"an exercise is dropped for the whole class: write {EVERYONE} as the student, and no "
            "points or bonus"
        )


def _find_exercise(text: str, names: Iterable[str]) -> str:
    matches = [name for name in names if name.lower() == text.lower()]
    if len(matches) != 1 and text not in matches:
        choices = format_list(names, "or")
        raise ValueError(f"there is no exercise '{sanitize_line(text, 60)}': choose {choices}")
    return text if text in matches else matches[0]


def _parse_score(text: str, max_score: float) -> float:
    """Parse points, or scale "70%", "70/100" or "70 of 100" to `max_score`."""
    if text.lower() == AWARD_WORD:
        return max_score
    if not (match := SCORE_WITH_MAXIMUM.fullmatch(text.lower())):
        return parse_number(text)
    if (maximum := parse_number(match[2] or "100")) <= 0:
        raise ValueError(f"'{sanitize_line(text, 40)}' is out of no points")
    return round(parse_number(match[1]) / maximum * max_score, 2)


def _parse_extension(text: str) -> datetime | timedelta:
    if duration := DURATION.fullmatch(normalize_identifier(text)):
        return timedelta(hours=parse_number(duration[1]) * HOURS_BY_UNIT[(duration[2] or "d")[0]])
    return parse_time(text, inclusive=True)
