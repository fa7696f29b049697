"""A student's code as text, from a .py file or a notebook."""

from __future__ import annotations

import bisect
import codecs
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from itertools import pairwise

from grader.core.errors import GraderError
from grader.core.ipython_syntax import IPythonConverter
from grader.core.text import sanitize_line

MEGABYTE = 1 << 20
MAX_CODE_BYTES = 1 * MEGABYTE
MAX_NOTEBOOK_BYTES = 50 * MEGABYTE  # including its images
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
NARROW_ENCODINGS = ["cp1252", "latin_1"]
# RTF, PDF, HTML or XML.
OTHER_FORMAT = re.compile(r"\s*(?:\{\\rtf|%PDF-|<[!?a-zA-Z])")
DEFINITION = re.compile(r"^def ", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """Python text. IPython's syntax has been converted, and every line keeps its number."""

    name: str
    text: str
    cells: tuple[tuple[int, int], ...] = ()  # of a notebook: each cell's first line and its number

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def segments(self) -> list[str]:
        """The text of each cell, or of the whole script. Each is parsed separately."""
        starts = [first - 1 for first, _ in self.cells] or [0]
        return ["\n".join(self._lines[a:b]) for a, b in pairwise([*starts, len(self._lines)])]

    def get_line(self, lineno: int) -> str:
        """Return line `lineno` without its indentation, or "" if there is no such line."""
        return self._lines[lineno - 1].strip() if 0 < lineno <= len(self._lines) else ""

    def find_cell(self, lineno: int) -> tuple[int | None, int]:
        """Return the number of the cell that has line `lineno`, if any, and the line within it."""
        if not self.cells:
            return None, lineno
        first, cell = self.cells[max(0, bisect.bisect(self.cells, (lineno + 1,)) - 1)]
        return cell, lineno - first + 1

    def format_location(self, lineno: int) -> str:
        return format_location(self.name, *self.find_cell(lineno))


def format_location(name: str, cell: int | None, line: int) -> str:
    return f"{name}, {'' if cell is None else f'cell {cell}, '}line {line}"


class EmptySourceError(GraderError):
    """A file can be read, and has no code."""


def read_source(name: str, data: bytes) -> Source:
    """Decode a script or a notebook, which is recognized by its contents and not by `name`.

    Raises GraderError if it is empty, too large or in another format.
    """
    name = sanitize_line(name)
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise GraderError(f"{name} is over the limit of {MAX_NOTEBOOK_BYTES // MEGABYTE} MB.")
    text = decode_text(data)
    if text is None or OTHER_FORMAT.match(text):
        raise GraderError(f"{name} is not a Python text file: save it as plain text, in UTF-8.")
    if not text.strip():
        raise EmptySourceError(f"{name} is empty: save your work in it first.")
    # Jupytext and some editors save a script under a notebook's name.
    is_named_notebook = name.lower().endswith(".ipynb") and not DEFINITION.search(text)
    if is_named_notebook or text.lstrip().startswith("{"):
        source = _read_notebook(name, text)
    elif len(text) > MAX_CODE_BYTES:
        raise GraderError(f"{name} is over the limit of {MAX_CODE_BYTES // MEGABYTE} MB.")
    else:
        source = Source(name, IPythonConverter().convert_script(text))
    if not source.text.strip():
        raise EmptySourceError(f"{name} holds no code: save your work in it first.")
    return source


def join_cells(name: str, cells: list[tuple[int, str]]) -> Source:
    """Build a notebook's source from the (number, text) of each code cell."""
    converter, texts, starts, lineno = IPythonConverter(), [], [], 1
    for number, cell in cells:
        texts.append(converter.convert_cell(cell.replace("\r\n", "\n").replace("\r", "\n")))
        starts.append((lineno, number))
        lineno += texts[-1].count("\n") + 1
    return Source(name, "\n".join(texts), tuple(starts))


def decode_text(data: bytes) -> str | None:
    """Return `data` as text with normalized line ends, or None if it is binary."""
    is_wide = b"\0" in data
    if not is_wide:
        with suppress(SyntaxError, ValueError, LookupError):
            return decode_source(data)
    from charset_normalizer import from_bytes  # slow to import

    match = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        threshold=math.inf,  # code does not resemble any natural language
        cp_isolation=WIDE_ENCODINGS if is_wide else NARROW_ENCODINGS,
    ).best()
    text = str(match or "").replace("\r\n", "\n").replace("\r", "\n")
    return text if " " in text and "\0" not in text else None


def _read_notebook(name: str, text: str) -> Source:
    try:
        notebook = json.loads(text)
        # nbformat 3 has worksheets, and calls a cell's source its input.
        sheets = notebook["worksheets"] if "worksheets" in notebook else [notebook]
        all_cells = (cell for sheet in sheets for cell in sheet["cells"])
        cells = [
            (number, "".join(cell["source" if "source" in cell else "input"]))
            for number, cell in enumerate(all_cells, 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise GraderError(
            f"{name} is not a Jupyter notebook: save it again from Jupyter."
        ) from None
    if sum(len(text) + 1 for _, text in cells) > MAX_CODE_BYTES:
        raise GraderError(
            f"{name} holds over the limit of {MAX_CODE_BYTES // MEGABYTE} MB of code."
        )
    return join_cells(name, cells)
