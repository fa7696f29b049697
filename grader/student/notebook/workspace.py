"""Writing the files that a notebook needs into its working directory."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.storage import write_atomically
from grader.course.model import Assignment
from grader.course.stub_notebook import read_stub_cells
from grader.student.notebook.history import get_executed_cells
from grader.student.start import build_starter_files, write_missing_files

WRITEFILE_LINE = re.compile(r"\A\s*%%.*\n")


def write_given_files(assignment: Assignment) -> None:
    """Write the given files and the drivers. A package's stubs create its directories."""
    skipped = {assignment.readme_file.name, *assignment.roles.student * (not assignment.is_package)}
    files = build_starter_files(assignment).items()
    write_missing_files(
        {p: data for p, data in files if p not in skipped and not p.startswith("demos/")}, Path()
    )


def back_up_edited_files(assignment: Assignment) -> Iterator[str]:
    """Copy each file whose edits `%%writefile` would destroy, and yield a message for it."""
    if not assignment.is_package:
        return
    cells = [*assignment.stubs.values(), *get_executed_cells()]
    for notebook_file in Path().glob("*.ipynb"):
        with suppress(GraderError):
            cells += (cell.text for cell in read_stub_cells(notebook_file))
    known_texts = {WRITEFILE_LINE.sub("", cell).strip() for cell in cells}
    for file in filter(Path.is_file, map(Path, assignment.roles.student)):
        if file.read_text("utf-8", "replace").strip() not in known_texts:
            data = file.read_bytes()
            backup_file = file.with_name(f"{file.name}.{hashlib.sha256(data).hexdigest()[:8]}.bak")
            write_atomically(backup_file, data)
            yield f"{file} has edits that its cell would overwrite. They are now in {backup_file}."
