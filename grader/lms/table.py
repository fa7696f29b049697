"""Reading and writing a table that an LMS exported or a spreadsheet saved."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.text import format_list, sanitize_line
from grader.lms.submitter import normalize_identifier

MAX_BYTES = 50 * MEGABYTE
MAX_TITLE_ROWS = 20
ZIP_SIGNATURE = b"PK\x03\x04"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NUMBER = re.compile(r"([-+]?)(\d{0,9}|\d{1,3}(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d*))?(e[-+]?\d\d?)?")
AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def get_cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


class Table(NamedTuple):
    name: str
    header: list[str]
    rows: list[Row]  # without the empty ones
    separator: str
    has_bom: bool
    modified: datetime  # of the file

    def find_column(self, *titles: str) -> int | None:
        """Return the column with one of `titles`. Raises GraderError if there are several."""
        columns = [
            index
            for index, title in enumerate(self.header)
            if normalize_identifier(title) in titles
        ]
        if len(columns) > 1:
            raise GraderError(
                f"{self.name} has {len(columns)} columns titled "
                f"'{sanitize_line(self.header[columns[0]])}': keep one."
            )
        return columns[0] if columns else None

    def build_error(self, row: Row, message: str) -> GraderError:
        return GraderError(f"{self.name}, line {row.line}: {message}")

    def to_bytes(self, rows: list[list[str]]) -> bytes:
        """Return the header and `rows` in UTF-8, with a separator that Canvas and Moodle accept."""
        text = io.StringIO()
        writer = csv.writer(text, delimiter=";" if self.separator == ";" else ",")
        writer.writerows([self.header, *rows])
        return text.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8")


def read_table(path: Path, is_header: Callable[[list[str]], bool], expected_format: str) -> Table:
    """Read the sheet of a workbook, or the CSV file, in which `is_header` accepts a row.

    `is_header` receives normalised cells. If it accepts none, the GraderError names
    `expected_format`.
    """
    name = sanitize_line(str(path))
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise GraderError(f"{name} is over the limit of {MAX_BYTES // MEGABYTE} MB.")
    modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    if data.startswith(ZIP_SIGNATURE):
        return _read_workbook(name, data, modified, is_header, expected_format)
    # Take the first valid encoding: language detection can rank Chinese names as cp1252.
    decodings = from_bytes(data, threshold=math.inf, cp_isolation=ENCODINGS)
    decoded = min(decodings, key=lambda decoding: ENCODINGS.index(decoding.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise GraderError(f"{name} is not a CSV or .xlsx file: save it as CSV UTF-8 or .xlsx.")
    csv.field_size_limit(MAX_BYTES)  # a worksheet contains entire online-text submissions
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        header = None
        try:
            for cells in islice(reader, MAX_TITLE_ROWS):
                if is_header([normalize_identifier(cell) for cell in cells]):
                    header = cells
                    rows = [Row(reader.line_num, row) for row in reader if "".join(row).strip()]
                    has_bom = decoded.bom or decoded.encoding != "utf_8"
                    return _validate_row_widths(
                        Table(name, header, rows, separator, has_bom, modified)
                    )
        except csv.Error:
            if header:
                raise GraderError(
                    f"{name}, line {reader.line_num}: a quotation mark is out of place."
                ) from None
    raise GraderError(f"{name} is not {expected_format}.")


def _read_workbook(
    name: str,
    data: bytes,
    modified: datetime,
    is_header: Callable[[list[str]], bool],
    expected_format: str,
) -> Table:
    from grader.lms.workbook import read_sheets

    tables = {}
    for title, sheet in read_sheets(name, data).items():
        rows = [Row(line, cells) for line, cells in enumerate(sheet, 1) if "".join(cells).strip()]
        width = max((len(row.cells) for row in rows), default=0)
        for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
            if is_header([normalize_identifier(cell) for cell in row.cells]):
                header = row.cells + [""] * (width - len(row.cells))
                tables[title] = Table(name, header, rows[index + 1 :], ",", True, modified)
                break
    if len(tables) > 1:
        titles = format_list(f"'{sanitize_line(title)}'" for title in tables)
        raise GraderError(f"{name} has several sheets that could be meant, {titles}: keep one.")
    if not tables:
        raise GraderError(f"{name} is not {expected_format}.")
    return tables.popitem()[1]


def _validate_row_widths(table: Table) -> Table:
    for row in table.rows:
        if "".join(row.cells[len(table.header) :]).strip():
            raise table.build_error(
                row, "it has more cells than the header: put quotes around commas."
            )
    return table


def parse_number(text: str) -> float:
    """Parse `text` with a decimal point or comma. Raises ValueError with a message for the user."""
    normalized = text.strip().lower().replace("−", "-").lstrip("'")
    match = NUMBER.fullmatch(normalized)
    if not match or not (match[2] or match[3]):
        raise ValueError(f"'{sanitize_line(text, 40)}' is not a number")
    if AMBIGUOUS_NUMBER.fullmatch(normalized):
        raise ValueError(
            f"'{normalized}' could be thousands or decimals, so write it without a comma"
        )
    integer_part = re.sub(r"\D", "", match[2])
    return float(f"{match[1]}{integer_part or 0}.{match[3] or 0}{match[4] or ''}")
