import base64
import csv
import json
import shutil
import subprocess
import sys

import pytest

from grader.classroom.review.exporter import BackgroundExporter
from grader.classroom.review.server import create_app
from grader.classroom.review.session import ReviewSession, Share

PARTS = """
from grader import manual

report = manual(points=20, rubric={"Has a plot": 12, "Explains it": 8}, attachments=("report.*",))
style = manual(points=5, rubric={"Unclear names": -2}, question="Why is it linear?")
"""
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(app.alert(1))>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/AA<</O<</S/JavaScript/J#53(app.alert(2))>>>>
/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents(Handwritten)>>]>>endobj
4 0 obj<</Author(Cy)>>endobj
trailer<</Root 1 0 R/Info 4 0 R>>
startxref
0
%%EOF"""
GRADEBOOK = 'Student,ID,toy (7)\nPoints Possible,,125\n"Example, Ann",11,\nBo,12,\n'
STUDENTS = {
    "ann": "exampleann_11",
    "bo": "bo_12",
    "cy": "cy_13",
    "di": "di_14",
    "ed": "ed_15",
}


@pytest.fixture(scope="session")
def graded_root(tmp_path_factory, sample_course_files, sources_by_score, write_files):
    """A course with two manual parts, a Canvas download, and its output directory `marks`.

    Ann passes, Bo and Cy share a misconception, Di has a located fault, and Ed has no code.
    """
    root, files = tmp_path_factory.mktemp("review"), dict(sample_course_files)
    files["assignments/01-toy/checks.py"] += PARTS
    write_files(root / "course", files)
    notebook = {
        "cells": [
            {"cell_type": "markdown", "source": f"My answer. {MARKUP}"},
            {"cell_type": "code", "source": sources_by_score[60], "outputs": []},
        ]
    }
    submissions = {
        "exampleann_11_501_toy.py": f"# Ann Example {MARKUP}\n{sources_by_score[100]}",
        "exampleann_11_502_report.png": PNG,
        "exampleann_11_503_style.md": f"It scales. {MARKUP}",
        "bo_12_504_toy.py": sources_by_score[60],
        "bo_12_505_report.svg": "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
        "cy_13_506_toy.ipynb": json.dumps(notebook),
        "cy_13_507_report.pdf": PDF,
        "di_14_508_toy.py": sources_by_score[100].replace("2 * x", "3 * x"),
        "ed_15_510_work.png": PNG,
    }
    write_files(root / "class", submissions)
    (root / "canvas.csv").write_text(GRADEBOOK)
    arguments = ["toy", "class", "--out=marks", "--course=course", "--gradebook=canvas.csv"]
    subprocess.run([sys.executable, "-Pm", "grader", "grade", *arguments], cwd=root, check=True)
    return root


@pytest.fixture
def marks(graded_root, tmp_path):
    return shutil.copytree(graded_root / "marks", tmp_path / "marks")


@pytest.fixture
def read_grades(marks):
    """Return a function that reads one column of grades.csv, by the students' given names."""

    def read(column="score", directory=marks):
        with (directory / "grades.csv").open(encoding="utf-8-sig") as file:
            cells = {row["student"]: row[column] for row in csv.DictReader(file)}
        return {name: cells[student] for name, student in STUDENTS.items()}

    return read


class ReviewClient:
    """One browser tab, which decides on the rows as it last loaded them."""

    def __init__(self, directory, grader, share):
        self.session = ReviewSession(directory, grader, share, shows_names=False)
        self.app = create_app(self.session, BackgroundExporter(directory), "token")
        self.http = self.app.test_client()
        by_student = {s.students[0]: key for key, s in self.session.submissions.items()}
        self.keys = {name: by_student[student] for name, student in STUDENTS.items()}

    def request(self, path, body=None, **parameters):
        method = "GET" if body is None else "POST"
        query = parameters | {"token": "token"}
        return self.http.open(f"/api/{path}", method=method, query_string=query, json=body)

    def load_row(self, name, part):
        rows = self.request("queue", name=part).json["rows"]
        return next(row for row in rows if row["key"] == self.keys[name])

    def decide(self, name, part, row=None, **values):
        row = row or self.load_row(name, part)
        replaces = [decision["id"] for decision in row["decisions"]]
        change = {"key": row["key"], "part": part, "work": row["work"], "replaces": replaces}
        return self.request("decisions", [change | values]).json

    def edit_item(self, part, item, **values):
        items = self.request("queue", name=part).json["parts"][part]["items"]
        replaces = [edit["id"] for each in items if each["id"] == item for edit in each["edits"]]
        body = {"part": part, "item": item, "text": item, "points": 0, "replaces": replaces}
        return self.request("rubric", body | values).json


@pytest.fixture
def open_client(marks):
    def open_tab(grader="ta", directory=marks, share=(1, 1)):
        return ReviewClient(directory, grader, Share(*share))

    return open_tab
