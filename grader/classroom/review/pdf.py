"""Removing the scripts from a PDF, since browsers' viewers run them even in a sandboxed frame."""

from __future__ import annotations

import io
import logging
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import PdfObject

from grader.core.errors import GraderError

ACTIVE_KEYS = ("/JS", "/XFA", "/OpenAction")
logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it would print a student's text


def build_inert_pdf(path: Path) -> bytes:
    """Return the PDF at `path` without scripts, and without the metadata that names its author.

    It is written anew from the parsed objects, so a viewer finds nothing that the parser missed.
    Raises GraderError if it cannot be parsed.
    """
    try:
        writer = PdfWriter(clone_from=io.BytesIO(path.read_bytes()))
        writer.metadata = None
        _remove_active_entries(writer.root_object)
        writer.write(buffer := io.BytesIO())
    except Exception:  # pypdf raises many types on a malformed file
        raise GraderError("This PDF is damaged or encrypted: download it to try it.") from None
    return buffer.getvalue()


def _remove_active_entries(root: PdfObject) -> None:
    pending: list[PdfObject] = [root]
    visited: dict[int, object] = {}  # holds each object, so that no id is reused
    while pending:
        if id(value := pending.pop().get_object()) in visited:
            continue
        visited[id(value)] = value
        if isinstance(value, dict):
            for key in (*ACTIVE_KEYS, "/Metadata"):
                value.pop(key, None)
            pending += value.values()
        elif isinstance(value, list):
            pending += value
