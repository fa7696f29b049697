import csv
import io

import pytest

from grader.lms.detection import open_gradebook


@pytest.fixture
def open_rows(tmp_path):
    """Write `rows` as a CSV file, and open it as the gradebook of `conv`."""

    def open_file(rows, column=None):
        with (tmp_path / "book.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return open_gradebook(tmp_path / "book.csv", "conv", column, "Convolution and pooling")

    return open_file


@pytest.fixture
def fill_rows():
    """Return the filled rows without the header, and the warnings by subject."""

    def fill(gradebook, submitters, fractions, **options):
        filled = gradebook.fill_scores(gradebook.match_rows(submitters), fractions, **options)
        rows = list(csv.reader(io.StringIO(filled.data.decode("utf-8-sig"), newline="")))
        return rows[1:], dict(filled.warnings)

    return fill
