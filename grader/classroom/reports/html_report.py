"""The class report: one static page, rendered in the browser from embedded JSON."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

from grader.classroom.reports.mistake_counts import count_mistakes, list_mistakes
from grader.classroom.run_summary import RunSummary
from grader.classroom.script_data import encode_script_data
from grader.core.result import Result
from grader.core.text import sanitize_line

TEMPLATES = Path(__file__).with_name("templates")


def render_report(summary: RunSummary) -> bytes:
    page = (TEMPLATES / "report.html").read_bytes()
    for extension in ("css", "js"):
        page = page.replace(
            f"/* {extension} */".encode(), (TEMPLATES / f"report.{extension}").read_bytes()
        )
    page = page.replace(b"/* data */", encode_script_data(_build_report_data(summary)))
    return summary.similarity.embed_in_report(page)


def _build_report_data(summary: RunSummary) -> dict[str, Any]:
    results = summary.results
    message_indices: dict[str, int] = {}  # most messages repeat, so each is stored once
    undiagnosed: dict[tuple[int, str], list[int]] = defaultdict(list)
    for row, result in enumerate(results):
        for column, exercise in enumerate(result.exercises):
            if exercise.failure_signature and not (exercise.mistakes or exercise.cause):
                undiagnosed[column, exercise.failure_signature].append(row)
    counts = count_mistakes((result.exercises for result in results), summary.hints)
    return {
        "title": summary.title,
        "maxScore": results[0].max_score,
        "exercises": [{"name": e.name, "maxScore": e.max_score} for e in results[0].exercises],
        "students": [_build_student_record(result, message_indices) for result in results],
        "messages": list(message_indices),
        "misconceptions": [count._asdict() for count in counts],
        "undiagnosed": [
            {"exercise": column, "rows": rows}
            for (column, _), rows in sorted(undiagnosed.items(), key=lambda group: -len(group[1]))
        ],
        "warnings": [
            (sanitize_line(subject), text) for subject, text in summary.warnings + summary.notices
        ],
    }


def _build_student_record(result: Result, message_indices: dict[str, int]) -> dict[str, Any]:
    details = [result.file, result.submitted, result.receipt and f"receipt {result.receipt}"]
    return {
        "id": sanitize_line(result.student or ""),
        "name": sanitize_line(result.name or ""),
        "score": result.score,
        "late": result.late,
        "details": " · ".join(filter(None, details)),
        "notes": result.notes,
        "adjustments": [(a.reason, a.points, a.score) for a in result.adjustments],
        "mistakes": list_mistakes(result),
        "results": [
            (
                e.status,
                e.score,
                message_indices.setdefault(e.message, len(message_indices)),
                e.mistakes,
            )
            for e in result.exercises
        ],
    }
