"""Reading the cells of an .xlsx workbook as the text that a CSV file would hold."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import openpyxl

from grader.core.errors import GraderError
from grader.core.source import MEGABYTE

MAX_UNCOMPRESSED_BYTES = 200 * MEGABYTE
MAX_CELLS = 5_000_000


def read_sheets(name: str, data: bytes) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet by its title. `name` is the file's, for errors."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                limit = MAX_UNCOMPRESSED_BYTES // MEGABYTE
                raise GraderError(f"{name} is over the limit of {limit} MB once unzipped.")
        with warnings.catch_warnings(action="ignore"):  # about styles and unsupported extensions
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
            return {sheet.title: list(_read_rows(name, sheet)) for sheet in sheets}
    except GraderError:
        raise
    except Exception as error:  # openpyxl has no exception type of its own for a corrupt file
        raise GraderError(
            f"{name} is not a readable .xlsx workbook: save it as CSV UTF-8 or .xlsx."
        ) from error


def _read_rows(name: str, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers store wrong ones, which would truncate the sheet
    cell_count = 0
    for cells in sheet.iter_rows():
        if (cell_count := cell_count + (len(cells) or 1)) > MAX_CELLS:
            raise GraderError(f"{name} is over the limit of {MAX_CELLS:,} cells in a sheet.")
        yield [_format_cell(cell) for cell in cells]


def _format_cell(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        if value.second:
            return f"{value:%Y-%m-%d %H:%M:%S}"
        # A deadline without a time lasts the whole day, so midnight must not be added to it.
        has_time = value.hour or value.minute or "h" in cell.number_format.lower()
        return f"{value:%Y-%m-%d %H:%M}" if has_time else f"{value:%Y-%m-%d}"
    if type(value) in (int, float):  # a typed 80% is stored as 0.8
        return f"{100 * value:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return "" if value is None else str(value)
