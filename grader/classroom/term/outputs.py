"""Running `grader term`: its output directory, and its summary for the terminal."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import msgspec

from grader.classroom.output_directory import GRADEBOOK_FILE
from grader.classroom.reports.spreadsheet import format_number_cell, format_text_cell
from grader.classroom.term.config import TermConfig, load_config
from grader.classroom.term.totals import StudentTotal, Term, compute_term
from grader.classroom.term.trends import render_trends
from grader.core.errors import CorruptFileError, GraderError
from grader.core.schema import decode_record
from grader.core.storage import write_atomically
from grader.core.text import format_points, format_truncated_list, pluralize, sanitize_line
from grader.lms.detection import open_gradebook
from grader.lms.gradebook import Gradebook

TERM_FORMAT = 1
TERM_FILE, TOTALS_FILE, TRENDS_FILE = "term.json", "totals.csv", "misconceptions.html"
OUTPUT_FILES = (TERM_FILE, TOTALS_FILE, TRENDS_FILE, GRADEBOOK_FILE)


class TermRecord(msgspec.Struct):
    """The schema of term.json."""

    format: int
    students: list[StudentTotal]


class TermSummary(NamedTuple):
    totals: list[StudentTotal]
    review: str  # what the instructor should check
    footer: str


def run_term(
    config_path: Path,
    output_path: Path,
    gradebook_path: Path | None,
    column: str | None,
    scale: str | None,
) -> TermSummary:
    """Write the outputs into `output_path`. Nothing is written unless every input is valid."""
    config = load_config(config_path)
    _require_safe_output(output_path, config, config_path, gradebook_path)
    previous_totals = _load_previous_totals(output_path / TERM_FILE)
    gradebook = open_gradebook(gradebook_path, "term", column, "total") if gradebook_path else None
    if gradebook and gradebook.scale:
        gradebook.scale = gradebook.scale.parse_option(scale, gradebook.table.name)
    term = compute_term(config, config_path.parent, gradebook)
    files = {
        TERM_FILE: json.dumps(msgspec.to_builtins(TermRecord(TERM_FORMAT, term.totals))).encode(),
        TOTALS_FILE: _render_totals_csv(term),
        TRENDS_FILE: render_trends(term),
    }
    purposes = {TOTALS_FILE: "the totals", TRENDS_FILE: "the misconceptions over the term"}
    if gradebook and gradebook_path:
        files[GRADEBOOK_FILE], purposes[GRADEBOOK_FILE] = _fill_gradebook(
            term, gradebook, gradebook_path, output_path
        )
    for name, data in files.items():
        write_atomically(output_path / name, data)
    if not gradebook:
        (output_path / GRADEBOOK_FILE).unlink(missing_ok=True)  # stale totals
    width = max(len(str(output_path / name)) for name in purposes)
    lines = [f"    {output_path / name!s:{width}}  {text}" for name, text in purposes.items()]
    review = "\n\n".join(_list_review_blocks(term, previous_totals))
    return TermSummary(term.totals, review, "\n".join([_format_statistics(term), *lines]))


def _require_safe_output(
    path: Path, config: TermConfig, config_path: Path, gradebook_path: Path | None
) -> None:
    """Raise GraderError if an output would replace a file that `grader term` did not write."""
    if (path / "run.json").exists():
        raise GraderError(f"{path} is an output directory of `grader grade`: choose another --out.")
    tables = filter(None, (config.roster, *(item.scores for item in config.assignments)))
    inputs = [*(config_path.parent / table for table in tables), gradebook_path or config_path]
    input_paths = {file.resolve() for file in inputs}
    for file in (path / name for name in OUTPUT_FILES):
        if file.resolve() in input_paths or (file.exists() and not (path / TERM_FILE).exists()):
            raise GraderError(f"{file} would be replaced: move it, or choose another --out.")


def _load_previous_totals(path: Path) -> dict[str, float | None]:
    with suppress(FileNotFoundError, CorruptFileError):  # only used to list changes
        record = decode_record(path.read_bytes(), TermRecord, TERM_FORMAT, path)
        return {student.student: student.total for student in record.students}
    return {}


def _fill_gradebook(
    term: Term, gradebook: Gradebook, path: Path, output_path: Path
) -> tuple[bytes, str]:
    """Return the filled copy and its description, and add its warnings to `term`."""
    previous_copy = None
    with suppress(OSError, GraderError):
        previous_copy = open_gradebook(output_path / GRADEBOOK_FILE, "term", gradebook.title)
    fractions = {row.student: row.total and row.total / 100 for row in term.totals}
    filled = gradebook.fill_scores(term.gradebook_rows, fractions, fractions, previous_copy)
    if warning := gradebook.get_staleness_warning(path):
        term.warnings.append((path.name, warning))
    term.warnings.extend(filled.warnings)
    count, title = pluralize(filled.grade_count, "grade"), sanitize_line(gradebook.title, 60)
    return filled.data, f"upload to {gradebook.lms}: {count} in '{title}'"


def _render_totals_csv(term: Term) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    titles = [f"{a.source.label} (of {format_points(a.max_score)})" for a in term.assignments]
    lists = ["slip_days", "dropped", "missing", "excused", "unmarked"]
    writer.writerow(["student", "name", "total", *map(format_text_cell, titles), *lists])
    for row in term.totals:
        names = [
            [f"{part.name}: {part.slip_days}" for part in row.assignments if part.slip_days],
            [part.name for part in row.assignments if part.dropped],
            *([p.name for p in row.assignments if p.status == status] for status in lists[2:]),
        ]
        writer.writerow(
            [
                *map(format_text_cell, (row.student, row.name or "")),
                *map(format_number_cell, (row.total, *(part.score for part in row.assignments))),
                *(format_text_cell(" | ".join(cell)) for cell in names),
            ]
        )
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the BOM to detect UTF-8


def _list_review_blocks(term: Term, previous_totals: dict[str, float | None]) -> Iterator[str]:
    def format_total(total: float | None) -> str:
        return "unmarked" if total is None else format_points(total)

    def list_students(status: str) -> list[tuple[str, str]]:
        return [
            (row.student, format_truncated_list(names))
            for row in term.totals
            if (names := [part.name for part in row.assignments if part.status == status])
        ]

    changes = [
        (row.student, f"{format_total(previous)} -> {format_total(row.total)}")
        for row in term.totals
        if (previous := previous_totals.get(row.student, row.total)) != row.total
    ]
    for heading, entries in (
        ("Changed since the last run", changes),
        ("Missing, and counted as 0", list_students("missing")),
        ("No total until these are marked", list_students("unmarked")),
        ("For you to look at", term.warnings),
    ):
        if entries:
            lines = (f"    {sanitize_line(subject)}: {text}" for subject, text in entries)
            yield "\n".join([f"{heading} ({len(entries)}):", *lines])


def _format_statistics(term: Term) -> str:
    totals = [row.total for row in term.totals if row.total is not None]
    text = (
        f"Totalled {len(totals)} of {pluralize(len(term.totals), 'student')} over "
        f"{pluralize(len(term.assignments), 'assignment')}."
    )
    if totals:
        text += f" Mean {fmean(totals):.1f}, median {format_points(median(totals))}, out of 100."
    if term.config.slip_days:
        text += f" {pluralize(sum(row.slip_days for row in term.totals), 'slip day')} spent."
    return text
