from datetime import date, datetime

import openpyxl
import pytest

from grader.core.errors import GraderError
from grader.lms.detection import open_gradebook
from grader.lms.roster import read_roster
from grader.lms.submitter import Submitter
from grader.lms.table import read_table

CANVAS = [["Student", "ID", "conv (7)"], ["Points Possible", None, 20], ["Inés", 48213.0]]


@pytest.fixture
def save_workbook(tmp_path):
    def save(*sheets):
        workbook = openpyxl.Workbook()
        for rows in sheets:
            sheet = workbook.create_sheet()
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_the_sheet_with_the_header_is_read(save_workbook, fill_rows):
    path = save_workbook([["Notes"]], [["Autumn term"], [], *CANVAS], [["Other notes"]])
    submitters = [Submitter("s", "", "Canvas", ("48213",))]
    rows, _ = fill_rows(open_gradebook(path, "conv"), submitters, {"s": 0.5})
    assert rows == [["Points Possible", "", "20"], ["Inés", "48213", "10.00"]]
    assert read_roster(path) == [("48213", "Inés")]


def test_cells_are_read_as_they_were_typed(save_workbook):
    path = save_workbook([["a"], [0.8, 0.1 + 0.2, date(2026, 10, 3), datetime(2026, 10, 3)]])
    workbook = openpyxl.load_workbook(path)
    workbook.worksheets[1]["A2"].number_format = "0%"
    workbook.save(path)
    (row,) = read_table(path, any, "a table").rows
    assert row == (2, ["80%", "0.3", "2026-10-03", "2026-10-03 00:00"])


def test_two_candidate_sheets_are_refused(save_workbook):
    with pytest.raises(GraderError, match="several sheets"):
        open_gradebook(save_workbook(CANVAS, CANVAS), "conv")


def test_a_truncated_workbook_is_refused(save_workbook):
    path = save_workbook(CANVAS)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(GraderError, match=r"not a readable \.xlsx"):
        open_gradebook(path, "conv")
