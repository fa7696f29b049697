"""Parts that staff grade, as the author and the student see them."""

import hashlib
import json
import shutil
import zipfile

import pytest

from grader.classroom.reports.gradescope import format_results_json
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.course.model import Course
from grader.course.stub_notebook import Cell, serialize_notebook
from grader.grading.submission.attachments import collect_attachments, list_local_files
from grader.grading.submission.local import find_local_candidates
from grader.student.notebook.starter import build_starter_notebook

PARTS = """
from grader import manual

report = manual(points=20, rubric={"Has a plot": 20}, attachments=("report.pdf", "*.png"))
analysis = manual(points=5, question="Why is it linear?")
"""
CORRECT_SOURCE = "def double(x):\n    return x + x\n"


@pytest.fixture(scope="module")
def manual_course(write_course, tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("manual"), write_course.checks + PARTS)


def test_a_student_checks_and_submits(grader, manual_course, write_files, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_COURSE", str(manual_course))
    assert grader("list", "--json").json()[0]["max_score"] == 125
    grader("start", "toy", ".")
    assert "Why is it linear?" in (tmp_path / "analysis.md").read_text()
    write_files(tmp_path, {"toy.py": CORRECT_SOURCE})
    process = grader("check")
    assert process.returncode == 0
    assert "Automatic score: 100 / 100. The staff grade 25 more." in process.stdout
    assert "Nothing is written in analysis.md yet" in process.stdout
    process = grader("-rs", launcher=("-m", "pytest"))
    assert process.returncode == 0 and "1 passed, 2 skipped" in process.stdout
    process = grader("submit", "--student", "s1")
    assert "report is incomplete. There is no report.pdf or *.png" in process.stderr

    attachments = {"Report (1).PDF": b"%PDF-1.4", "loss.png": b"\x89PNG", "analysis.md": b"It is."}
    write_files(tmp_path, attachments | {"notes.pdf": "private"})
    process = grader("submit", "--json")
    record, archive_file = process.json(), tmp_path / "toy-s1.zip"
    assert process.stderr == "" and {*record["files"]} == {"toy.py", *attachments}
    with zipfile.ZipFile(archive_file) as archive:
        assert {name: archive.read(name) for name in attachments} == attachments
    result = record["result"]
    assert (result["score"], result["automatic_score"], result["max_score"]) == (None, 100, 125)
    document = json.loads(format_results_json(Result.from_json(result), "", 0, rejected=False))
    assert (document["score"], [test["max_score"] for test in document["tests"]]) == (100, [100])
    assert "report (20 points) is not in this score" in document["output"]

    write_files(tmp_path, {"class/toy-s1.zip": archive_file.read_bytes()})
    write_files(tmp_path, {"class/s2/report.pdf": "%PDF-1.4"})
    write_files(tmp_path, {"class/s2/toy.py": "def double(x):\n    raise NotImplementedError\n"})
    first, second = grader("grade", "toy", "class", "--out", "marks", "--json").json()
    assert first["receipt"] == hashlib.sha256(archive_file.read_bytes()).hexdigest()
    assert (first["score"], first["max_score"], second["automatic_score"]) == (None, 125, 0)


def test_a_notebook_submits_its_answer(start_kernel, manual_course, tmp_path):
    notebook = json.loads(build_starter_notebook(Course(manual_course).get_assignment("toy"), ""))
    cells = ["".join(cell["source"]) for cell in notebook["cells"]]
    (answer_cell,) = (cell for cell in cells if cell.startswith("%%writefile analysis.md"))
    with start_kernel(env={"GRADER_COURSE": str(manual_course)}) as kernel:
        kernel.reset(tmp_path)
        kernel.run_cell(CORRECT_SOURCE)
        kernel.run_cell(answer_cell + "Because.")
        checked = kernel.run_cell("import grader; grader.check('toy')")
        submitted = kernel.run_cell("grader.submit('toy', student='s1')")
    for text in (checked.text, checked.html, submitted.html):
        assert "Automatic score: 100 / 100" in text
    assert "Warning: report is incomplete" in submitted.text
    with zipfile.ZipFile(tmp_path / "toy-s1.zip") as archive:
        assert b"Because." in archive.read("analysis.md")


@pytest.mark.parametrize("is_notebook", [False, True])
def test_attachments_are_found_beside_a_package(
    is_notebook, package_course, make_package_files, write_files, tmp_path
):
    root = shutil.copytree(package_course, tmp_path / "course")
    with (root / "assignments/01-mini/checks.py").open("a") as file:
        file.write(PARTS)
    files = make_package_files()
    if is_notebook:
        cells = [Cell("code", f"%%writefile {path}\n{text}") for path, text in files.items()]
        files = {"mini.ipynb": serialize_notebook(cells)}
    directory = write_files(tmp_path / "work", files | {"report.pdf": "%PDF-1.4"})
    candidates = find_local_candidates(Course(root), directory, "mini")
    local_files = list_local_files(candidates.assignment, candidates.submissions[0])
    assert collect_attachments(candidates.assignment, local_files) == {"report.pdf": b"%PDF-1.4"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("points=-1", "points must be a number"),
        ("points=5, attachments='report.pdf'", "must be a tuple"),
        ("points=5, attachments=('../report.pdf',)", "with no directory"),
        ("points=5, attachments=('plots.zip',)", "not an archive"),
        ("points=5, rubric=['Clear']", "rubric must map"),
        ("points=5, rubric={'Clear': 6}", "has 6 points, and the part has 5"),
    ],
)
def test_an_invalid_declaration_names_its_line(arguments, expected, write_course, tmp_path):
    checks = f"from grader import manual\nessay = manual({arguments})\n{write_course.checks}"
    assignment = Course(write_course(tmp_path, checks)).get_assignment("toy")
    with pytest.raises(GraderError, match=rf"checks\.py:2: essay: .*{expected}"):
        _ = assignment.manual_parts
