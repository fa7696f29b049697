"""Notebook files: writing one, and reading a stub that an author wrote as one."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from grader.core.dependencies import extract_required_code
from grader.core.errors import GraderError
from grader.core.exported_scripts import parse_statements
from grader.core.name_analysis import DEFINITIONS, find_bound_names
from grader.core.source import join_cells
from grader.course.markers import MARKER

KERNEL_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class Cell(msgspec.Struct, frozen=True):
    """A cell without its outputs and metadata, either of which could reveal a solution."""

    cell_type: Literal["code", "markdown", "raw"]
    source: str | list[str]
    attachments: dict[str, Any] = {}

    @property
    def text(self) -> str:
        return "".join(self.source)


class Notebook(msgspec.Struct):
    cells: list[Cell]
    metadata: dict[str, Any] = {}


def serialize_notebook(cells: Iterable[Cell], **metadata: object) -> bytes:
    """Return a file in nbformat 4.5."""
    records = [
        {
            "cell_type": cell.cell_type,
            "id": f"cell-{number}",
            "metadata": {},
            "source": cell.text.splitlines(keepends=True),
            **({"execution_count": None, "outputs": []} if cell.cell_type == "code" else {}),
            **({"attachments": cell.attachments} if cell.attachments else {}),
        }
        for number, cell in enumerate(cells, 1)
    ]
    notebook = {"cells": records, "metadata": KERNEL_METADATA | metadata}
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}, indent=1).encode() + b"\n"


def read_stub_cells(file: Path) -> list[Cell]:
    """Raises GraderError if `file` is not a notebook, or has a solution marker."""
    try:
        cells = msgspec.json.decode(file.read_text("utf-8-sig"), type=Notebook).cells
    except (msgspec.DecodeError, UnicodeError) as error:
        raise GraderError(f"{file} is not a notebook in nbformat 4: {error}.") from None
    for number, cell in enumerate(cells, 1):
        if MARKER.search(cell.text):
            raise GraderError(f"{file}: cell {number} has a solution, so move it under solutions/.")
    return cells


def extract_stub(file: Path) -> str:
    """Return the imports and definitions of a notebook, with the statements that they need."""
    cells = [(n, c.text) for n, c in enumerate(read_stub_cells(file), 1) if c.cell_type == "code"]
    texts, names = join_cells(file.name, cells).segments, set()
    for (number, _), text in zip(cells, texts):
        for statement in parse_statements(text):
            if not isinstance(statement, ast.stmt):
                raise GraderError(f"{file}: cell {number}: SyntaxError: {statement.reason}")
            if isinstance(statement, DEFINITIONS):
                names |= find_bound_names(statement) | _find_annotation_names(statement)
    return "\n\n\n".join(filter(None, extract_required_code(texts, names - {"grader"}))) + "\n"


def _find_annotation_names(statement: ast.stmt) -> set[str]:
    fields = ("annotation", "returns")
    annotations = (getattr(node, field, None) for node in ast.walk(statement) for field in fields)
    nodes = (node for annotation in annotations if annotation for node in ast.walk(annotation))
    return {node.id for node in nodes if isinstance(node, ast.Name)}
