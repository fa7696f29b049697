"""The files that a notebook's `%%writefile` cells create when it is run."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

import msgspec

from grader.core.errors import GraderError
from grader.grading.submission.files import SubmittedFile

WRITEFILE_CELL = re.compile(
    r"""\s*%%(?:write)?file +(?P<append>(?:-a|--append) +)?["']?(?P<path>[^\n"']+\.py)["']?\s*?\n"""
)


def list_written_files(notebook: SubmittedFile) -> list[SubmittedFile]:
    """Return the modules, with the notebook as their directory. Any other file gives none."""
    try:
        if ".ipynb" not in notebook.path.name.lower() or b"%%" not in notebook.data:
            return []
        from grader.course.stub_notebook import Notebook

        cells = msgspec.json.decode(notebook.data.decode("utf-8-sig"), type=Notebook).cells
    except (GraderError, msgspec.DecodeError, UnicodeError, RecursionError):
        return []
    texts: dict[str, str] = {}
    for cell in cells:
        if cell.cell_type == "code" and (match := WRITEFILE_CELL.match(cell.text)):
            path = posixpath.normpath(f"/{match['path']}").lstrip("/")
            previous = texts.get(path, "") if match["append"] else ""
            texts[path] = previous + cell.text[match.end() :].removesuffix("\n") + "\n"
    return [_create_file(notebook, path, text.encode()) for path, text in texts.items()]


def _create_file(notebook: SubmittedFile, path: str, data: bytes) -> SubmittedFile:
    label = f"{notebook.label}/{path}"
    return replace(notebook, path=notebook.path / path, read=lambda _: data, download_path=label)
