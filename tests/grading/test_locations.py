"""Locating a fault by repair, and what is reported about it."""

import json
import signal
import subprocess
import sys
from itertools import takewhile

import pytest

from grader.core.source import read_source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

POOLING = """import numpy as np
def max_pool2d_forward(x, size, stride):
    (kh, kw), (sh, sw) = size, stride
    rows = (x.shape[2] - kh) // sh + 1
    columns = (x.shape[3] - kw) // sw + 1
    out = np.zeros((*x.shape[:2], rows, columns))
    for i in range(rows):
        for j in range(columns):
            window = x[:, :, i * sh : i * sh + kh, j * sw : j * sw + kw]
            out[:, :, i, j] = window.max(axis=(2, 3))
    return out
"""
WRONG_FACTOR = ("di = dc_total * g", "di = dc_total * f")
WRONG_HELPER = ("np.exp(-z))", "np.exp(-z * 0.7))")


@pytest.fixture(scope="module")
def locate(shared_cache):
    """Return a function that gives the results by name, before and after the search."""
    graders = {}

    def run(name, text, secret=None, file=None, **options):
        if (name, secret) not in graders:
            assignment = Course.get_installed().get_assignment(name)
            graders[name, secret] = Grader(assignment, load_key(assignment, secret), Sandbox())
        grader = graders[name, secret]
        submission = Submission(name, read_source(file or f"{name}.py", text.encode()), {})
        result = grader.grade(submission)
        located = grader.locate_faults(submission, result, **options)
        assert [(e.score, e.status) for e in located.exercises] == [
            (e.score, e.status) for e in result.exercises
        ]
        return {exercise.name: exercise for exercise in located.exercises}

    yield run
    for grader in graders.values():
        grader.sandbox.__exit__()


def edit(text, *edits):
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    return text


def get_lines(exercise):
    return [location.line for location in exercise.locations]


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ([("j * sw + kw", "j * sw + kh")], [9]),
        ([("rows, columns))", "columns, rows))")], [6]),
        ([("range(rows)", "range(1, rows)")], [7]),
        ([("// s", "/ s")], [4, 5]),
        ([("    return out", "        return out")], [11]),
        ([("i * sh", "i"), ("j * sw", "j")], [9]),
        ([("x.shape[3] - kw", "x.shape[2] - kw"), ("i * sh + kh", "i * sh + kw")], [5, 9]),
        ([("    rows =", "    assert kh == kw\n    rows =")], [4]),
        ([("(2, 3))", "(2,\n                3)) + 1")], [11]),
    ],
)
def test_the_faulty_lines_are_reported_with_their_source(edits, lines, locate):
    text = edit(POOLING, *edits)
    result = locate("conv", text)["max_pool2d_forward"]
    assert get_lines(result) == lines
    for line in lines:
        assert f"conv.py, line {line}: {text.splitlines()[line - 1].strip()}" in result.message
    assert not any(old.strip() in result.message for old, _ in edits[:1] if old not in text)


@pytest.mark.parametrize(
    "change",
    [
        ("def max", "# \f \u2028\ndef max"),
        ("def max", "def log(f):\n    return lambda *args, **k: f(*args, **k)\n@log\ndef max"),
        ("    rows =", "    np.append(arr=[], values=[])\n    rows ="),
        ("    return out", "    return out\nif False:\n    max = max_pool2d_backward()"),
    ],
    ids=["form feed", "decorator without wraps", "keyword argument", "spurious dependency"],
)
def test_unusual_code_is_searched(change, locate):
    text = edit(POOLING, ("j * sw + kw", "j * sw + kh"), change)
    (line,) = get_lines(locate("conv", text)["max_pool2d_forward"])
    assert "j * sw + kh" in text.split("\n")[line - 1]


def test_a_wrong_lambda_is_located_and_its_callers_are_not(locate, make_correct_source):
    helper = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))"
    text = make_correct_source("lstm", (helper, "sigmoid = lambda z: 1 / (1 + np.exp(z))"))
    assert [get_lines(result) for result in locate("lstm", text).values()] == [[4], [], [], []]


def test_equally_likely_lines_are_listed_and_not_claimed(locate):
    text = edit(POOLING, ("= x[", "= -1 * x["), ("window.max", "(1 * window).max"))
    result = locate("conv", text)["max_pool2d_forward"]
    assert result.locations == ()
    assert all(text in result.message for text in ("one of these lines", "line 9:", "line 10:"))


def test_a_function_that_no_small_edit_repairs_has_no_location(locate):
    text = "import numpy as np\ndef max_pool2d_forward(x, size, stride):\n    return np.sort(x)\n"
    result = locate("conv", text)["max_pool2d_forward"]
    assert (result.status, result.locations) == ("failed", ())


def test_an_edit_that_never_finishes_does_not_end_the_search(locate):
    loop = "    i = 0\n    while i < rows:\n"
    text = edit(
        POOLING,
        ("    for i in range(rows):\n", loop),
        ("    return out", "        i += 1\n    return out"),
        ("window.max", "window.min"),
    )
    assert get_lines(locate("conv", text)["max_pool2d_forward"]) == [11]


def test_a_repair_that_only_the_public_cases_accept_is_not_reported(locate):
    key = load_key(Course.get_installed().get_assignment("conv"), "s")
    exercise = key.exercises["max_pool2d_forward"]
    known = {case["x"].tobytes().hex() for case in exercise.cases[: exercise.public_count]}
    guard = f"    return out if x.tobytes().hex() in KNOWN else None\nKNOWN = {known}"
    text = edit(POOLING, ("    return out", guard), ("window.max", "window.min"))
    assert locate("conv", text, "s")["max_pool2d_forward"].locations == ()


def test_an_undefined_name_is_located(locate):
    result = locate("conv", edit(POOLING, ("= x[", "= padded[")))["max_pool2d_forward"]
    assert (result.mistakes, get_lines(result)) == (("undefined-name",), [9])


def test_a_stale_global_is_named_with_its_cell(locate):
    cells = [
        "import numpy as np\nimage = np.ones((1, 1, 4, 4))",
        edit(POOLING, ("= x[", "= image[")),
    ]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
    result = locate("conv", notebook, file="conv.ipynb")["max_pool2d_forward"]
    assert "stale-global" in result.mistakes and "global array `image`" in result.message
    assert [(each.file, each.cell, each.line) for each in result.locations] == [
        ("conv.ipynb", 2, 9)
    ]


def test_a_reshape_that_mixes_axes_is_named(locate):
    text = edit(
        POOLING,
        ("(*x.shape[:2], rows, columns)", "(columns, *x.shape[:2], rows)"),
        ("out[:, :, i, j]", "out[j, :, :, i]"),
        ("return out", "return np.sort(out).reshape(*x.shape[:2], rows, columns)"),
    )
    result = locate("conv", text)["max_pool2d_forward"]
    assert "reshape-mixes-axes" in result.mistakes and 11 in get_lines(result)


def test_a_caller_is_searched_with_its_callee_repaired(locate, make_correct_source):
    results = locate("lstm", make_correct_source("lstm", WRONG_FACTOR, ("db += g", "db -= g")))
    assert "di = dc_total * f" in results["lstm_cell_backward"].message
    assert "db -= grads[4]" in results["lstm_backward"].message
    assert [len(result.locations) for result in results.values()] == [0, 1, 0, 1]


def test_a_wrong_helper_is_explained_once(grader, make_correct_source, tmp_path):
    (tmp_path / "lstm.py").write_text(make_correct_source("lstm", WRONG_HELPER))
    output = " ".join(grader("check").stdout.split())
    assert output.count("Smallest failing call") == output.count("helper `sigmoid`") == 1
    assert "lstm.py, line 5: return 1 / (1 + np.exp(-z * 0.7))" in output
    assert "It fails for the same reason as lstm_cell_forward." in output


def test_a_missing_import_is_explained_once(locate, make_correct_source):
    results = locate("conv", make_correct_source("conv", ("import numpy as np", "")))
    assert ["`np` is not defined" in r.message for r in results.values()] == [True] + [False] * 5


def test_check_prints_the_score_before_the_line(grader, make_correct_source, tmp_path):
    (tmp_path / "lstm.py").write_text(make_correct_source("lstm", WRONG_FACTOR))
    output = grader("check").stdout
    assert output.index("Score: 72 / 100") < output.index("lstm.py, line 34: di = dc_total * f")
    exercise = grader("check", "--json").json()["exercises"][1]
    assert exercise["locations"] == [{"file": "lstm.py", "line": 34}]


def test_grading_searches_only_where_no_misconception_is_named(locate, make_correct_source):
    diagnosed = make_correct_source("lstm", ("dW += ", "dW = "))
    assert locate("lstm", diagnosed, "s")["lstm_backward"].locations
    assert not locate("lstm", diagnosed, "s", includes_diagnosed=False)["lstm_backward"].locations
    results = locate(
        "lstm", make_correct_source("lstm", WRONG_FACTOR), "s", includes_diagnosed=False
    )
    assert get_lines(results["lstm_cell_backward"]) == [34]


def test_a_method_is_located_in_its_file(
    grader, package_course, make_package_files, write_files, tmp_path
):
    files = make_package_files(("return dout * self.gain", "return dout + self.gain"))
    write_files(tmp_path, files)
    exercises = grader("check", "--course", package_course, "--json").json()["exercises"]
    (location,) = (location for exercise in exercises for location in exercise["locations"])
    assert "dout + self.gain" in files[location["file"]].splitlines()[location["line"] - 1]


def test_debug_ends_with_a_comparison(grader, tmp_path):
    (tmp_path / "conv.py").write_text(edit(POOLING, ("return out", "return out + 1")))
    wrong = grader("check", "--debug", input="c\n").stdout.partition("The call returned.")[2]
    assert "out is wrong." in wrong and "expected" in wrong
    patched = grader("check", "--debug", input="b 11\nc\nout -= 1\nc\n").stdout
    assert patched.rstrip().endswith("out is right.")


def test_watch_ends_with_the_first_failure_and_its_line(
    make_correct_source, shared_cache, tmp_path
):
    source = make_correct_source("lstm", WRONG_FACTOR, ("db += g", "db -= g"))
    (tmp_path / "lstm.py").write_text(source)
    command = [sys.executable, "-m", "grader", "check", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watcher:
        lines = list(takewhile(lambda line: "Waiting for a save" not in line, watcher.stdout))
        watcher.send_signal(signal.SIGINT)
    last_screen = "".join(lines[-22:])
    assert "Fix first: lstm_cell_backward" in last_screen and "line 34: di =" in last_screen
    assert "".join(lines).count("Smallest failing call") == 1
