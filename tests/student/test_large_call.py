"""A failing call has a size limit, and a call above it can still be debugged."""

import subprocess
import sys

import pytest

from grader.grading.feedback.counterexample import MAX_CALL_CHARS

CHECKS = """
from grader import exercise

@exercise(points=1, cases=3)
def double(draw, reference):
    return {"x": draw.array(120, 120), "text": "a" * 20_000, "factor": 2}
"""
DEBUGGER_INPUT = "p (x.shape, len(text), factor)\nc\n"


@pytest.fixture(autouse=True)
def write_files(write_course, tmp_path, monkeypatch):
    source = "def double(x, text, factor):\n    return {}\n"
    course = write_course(tmp_path / "course", CHECKS, source.format(None), source.format("2 * x"))
    monkeypatch.setenv("GRADER_COURSE", str(course))
    (tmp_path / "toy.py").write_text(source.format("x"))


def test_a_large_call_shows_shapes_and_settings(grader):
    (exercise,) = grader("check", "toy.py", "--json").json()["exercises"]
    assert len(exercise["message"]) < MAX_CALL_CHARS
    assert exercise["call"].splitlines()[1:] == [
        "x = ...  # shape (120, 120)",
        "text = ...  # length 20000",
        "factor = 2",
        "double(x, text, factor)",
    ]


def test_the_debugger_receives_the_omitted_arguments(grader):
    process = grader("check", "toy.py", "--debug", input=DEBUGGER_INPUT)
    assert "((120, 120), 20000, 2)" in process.stdout


def test_pytest_replays_the_omitted_arguments(tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "grader.pytest_plugin", "--trace", "toy.py"]
    process = subprocess.run(
        command, cwd=tmp_path, input=DEBUGGER_INPUT, capture_output=True, text=True, timeout=120
    )
    assert "((120, 120), 20000, 2)" in process.stdout
