"""Rendering a class's scores as grades.csv."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

from grader.classroom.reports.mistake_counts import list_mistakes
from grader.core.result import Result
from grader.core.text import format_points, sanitize_line


def render_grades_csv(results: Sequence[Result]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    names = [exercise.name for exercise in results[0].exercises]
    detail_titles = ["name", "earned", "adjustments", "submitted", "late", "file", "receipt"]
    writer.writerow(
        ["student", "score", "max_score", "status", *names, "mistakes", "notes", *detail_titles]
    )
    for result in results:
        writer.writerow(
            [
                format_text_cell(result.student or ""),
                format_number_cell(result.score),
                format_number_cell(result.max_score),
                "unmarked" if result.score is None else "marked",
                *(format_number_cell(exercise.score) for exercise in result.exercises),
                " ".join(list_mistakes(result)),
                format_text_cell(" ".join([result.unmarked_reason, *result.notes]).strip()),
                format_text_cell(result.name or ""),
                format_number_cell(result.earned),
                format_text_cell(" | ".join(adjustment.text for adjustment in result.adjustments)),
                result.submitted or "",
                "late" if result.late else "",
                format_text_cell(result.file or ""),
                result.receipt or "",
            ]
        )
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the BOM to detect UTF-8


def format_number_cell(score: float | None) -> str:
    """Return an empty cell for None, so that an ungraded submission is never a zero."""
    return "" if score is None else format_points(score)


def format_text_cell(text: str) -> str:
    """Escape `text` so that a spreadsheet does not evaluate it as a formula."""
    text = sanitize_line(text, 2000)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
