"""similarity.html: one static page that shows each pair side by side."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grader.classroom.script_data import encode_script_data
from grader.classroom.similarity.documents import Document
from grader.classroom.similarity.identical import collect_lines, normalize_line
from grader.classroom.similarity.ranking import Comparison, RankedPair
from grader.classroom.similarity.report_section import describe_evidence
from grader.classroom.stored_work import CodeFile
from grader.core.text import sanitize_line

TEMPLATES = Path(__file__).with_name("templates")
REPORT_STYLES = Path(__file__).parents[1] / "reports" / "templates" / "report.css"
MAX_LINE_LENGTH = 1000


def render_page(
    title: str,
    comparison: Comparison,
    pairs: Sequence[RankedPair],
    starter_files: Sequence[CodeFile],
) -> bytes:
    starter_lines = collect_lines(starter_files)
    indices = {index for first, second, _ in pairs for index in (first, second)}
    data = {
        "title": title,
        "documents": {
            index: _build_document_record(comparison.documents[index], starter_lines)
            for index in sorted(indices)
        },
        "pairs": [
            {
                "documents": (first, second),
                "similarity": pair.similarity,
                "evidence": describe_evidence(pair),
                "matches": [
                    comparison.match_lines(first, second),
                    comparison.match_lines(second, first),
                ],
            }
            for first, second, pair in pairs
        ],
    }
    styles = REPORT_STYLES.read_bytes() + (TEMPLATES / "similarity.css").read_bytes()
    page = (TEMPLATES / "similarity.html").read_bytes().replace(b"/* css */", styles)
    page = page.replace(b"/* js */", (TEMPLATES / "similarity.js").read_bytes())
    return page.replace(b"/* data */", encode_script_data(data))


def _build_document_record(document: Document, starter_lines: set[str]) -> dict[str, Any]:
    """`headings` maps the index of a file's or a cell's first line to its title."""
    lines: list[str] = []
    headings = {}
    for file in document.files:
        name = sanitize_line(file.path or file.name)
        headings[len(lines)] = name
        headings |= {len(lines) + first - 1: f"{name}, cell {cell}" for first, cell in file.cells}
        lines += file.text.split("\n")
    return {
        "name": sanitize_line(document.name),
        "details": sanitize_line(document.details),
        "lines": [sanitize_line(line, MAX_LINE_LENGTH) for line in lines],
        "headings": headings,
        "starter": [i for i, line in enumerate(lines) if normalize_line(line) in starter_lines],
    }
