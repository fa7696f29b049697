"""Each demo runs from the files that `grader start` writes, on a student's own functions."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from grader.course.model import Course
from grader.grading.submission.candidates import find_candidates
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import open_local_file
from grader.student.start import write_starter_files


@pytest.fixture
def run_demo(grader, tmp_path):
    """Return a function that writes each assignment's source and runs the last one's demo."""

    def run(script, **files):
        for name, text in files.items():
            grader("start", name)
            (tmp_path / name / f"{name}.py").write_text(text)
        command = [sys.executable, f"demos/{script}.py"]
        process = subprocess.run(command, cwd=tmp_path / name, capture_output=True, text=True)
        svg_file = tmp_path / name / f"{script}.svg"
        assert svg_file.exists() == (process.returncode == 0), process.stderr
        if svg_file.exists():
            process.svg_text = "\n".join(ElementTree.parse(svg_file).getroot().itertext())
        return process

    return run


def test_cnn_classifies_held_out_digits(run_demo, make_correct_source):
    process = run_demo("digits", cnn=make_correct_source("cnn", style="vectorised"))
    accuracy = re.search(r"([\d.]+)% of 359 held-out", process.stdout)
    assert float(accuracy[1]) >= 95
    assert accuracy[0] in process.svg_text


def test_the_rnn_learns_its_text(run_demo, make_correct_source):
    process = run_demo("sonnet", rnn=make_correct_source("rnn", style="vectorised"))
    untrained, *_, greedy = process.stdout.split("\n\n")[:-1]
    assert "compare thee" not in untrained
    assert "Shall I compare thee to a summer's day?" in greedy
    assert "compare thee" in process.svg_text


def test_only_open_forget_gates_keep_the_gradient(run_demo, make_correct_source):
    process = run_demo(
        "gradients",
        rnn=make_correct_source("rnn", style="quirky"),
        lstm=make_correct_source("lstm"),
    )
    rnn, large, open_gates, half_open = map(
        float, re.findall(r": (\S+) times as", process.svg_text)
    )
    assert max(rnn, half_open) < 1e-3 < 0.05 < open_gates < 20 < large


def test_incorrect_function_is_reported(run_demo, make_correct_source):
    incorrect_source = make_correct_source(
        "cnn", ("x >= 0, dout, 0", "x >= 0, 1, 0"), style="vectorised"
    )
    process = run_demo("digits", cnn=incorrect_source)
    assert (process.returncode, process.stdout) == (1, "")
    assert re.findall(r"cnn.py, (\w+):", process.stderr) == ["relu_backward"]


def test_missing_file_is_reported(run_demo, make_correct_source):
    assert "needs your rnn.py" in run_demo("gradients", lstm=make_correct_source("lstm")).stderr


def test_file_of_an_assignment_absent_from_the_course_is_used_unchecked(
    run_demo, make_correct_source, root, tmp_path, monkeypatch
):
    for directory in "assignments", "solutions":
        without_rnn = shutil.ignore_patterns("04-rnn")
        shutil.copytree(root / directory, tmp_path / "course" / directory, ignore=without_rnn)
    monkeypatch.setenv("GRADER_COURSE", str(tmp_path / "course"))
    (tmp_path / "lstm").mkdir()
    (tmp_path / "lstm" / "rnn.py").write_text(make_correct_source("rnn"))
    process = run_demo("gradients", lstm=make_correct_source("lstm"))
    assert process.returncode == 0 and "rnn.py is used unchecked" in process.stderr


@pytest.mark.parametrize("name", ["rnn", "lstm", "cnn"])
def test_a_demo_is_never_the_submission(tmp_path, name):
    assignment = Course.get_installed().get_assignment(name)
    written = [path for path in write_starter_files(assignment, tmp_path) if path.suffix == ".py"]
    (submission,) = find_candidates(
        assignment, FileIndex(map(open_local_file, written))
    ).submissions
    assert len(written) > 1
    assert (submission.main.name, submission.notes) == (f"{name}.py", ())
