"""Grading of varied file encodings, notebooks, and code that crashes or hangs."""

import json
import sys
from unittest.mock import Mock

import pytest

from grader.declarations import Limits
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.spawn_launcher import SpawnLauncher

FIRST_LINE_OF_POOLING = "    pool_h, pool_w = size\n"


@pytest.fixture(scope="module", params=["fork", "spawn"])
def sandbox(request):
    """A sandbox for each launcher, with a short timeout."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "spawn":
            patch.setattr("grader.sandbox.sandbox.ForkLauncher", SpawnLauncher)
        elif sys.platform != "linux":
            pytest.skip("workers are forked only on Linux")
        with Sandbox() as started:
            yield started.prepare(Limits(seconds=0.3))


def build_notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# def x("}, *code]})


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"# -*- coding: latin-1 -*-\ndonnées = 'é'\n{text}".encode("latin-1"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: f"%matplotlib inline\n!pip install numpy\n{text}".encode(),
    ],
    ids=["bom", "crlf", "cr", "coding", "tabs", "magics"],
)
def test_file_encoding_does_not_affect_score(grade_source, make_correct_source, encode):
    result = grade_source("conv", encode(make_correct_source("conv")))
    assert (result.score, result.notes) == (100, ())


def test_notebook_scores_the_same_as_its_code(grade_source, make_correct_source):
    imports, first, *rest = make_correct_source("conv").split("\n\n\n")
    cells = [
        f"%matplotlib inline\n!pip install numpy\n{imports}",
        "%%bash\nfor f in *; do echo '",
        f"%%time\n{first}",
        "%timeit -n 3 np.zeros(3)\nnp.zeros?\nfiles = !ls",
        "if True:\n    %env A=1\n    remainder = (7\n%len('ab'))",
        *rest,
    ]
    assert grade_source("conv", build_notebook(*cells), file="Untitled.ipynb").score == 100


def test_pylab_still_imports_numpy(grade_source, make_correct_source):
    text = make_correct_source("lstm", ("import numpy as np", "%pylab inline"), ("np.tanh", "tanh"))
    assert grade_source("lstm", build_notebook(text), file="lstm.ipynb").score == 100


@pytest.mark.parametrize(
    "invalid_cell",
    [" x = 1\nprint(x)", "else:\n    pass", "# old\n    return 0", "'''\nold", " !pip list\nx = 1"],
)
def test_invalid_cell_does_not_affect_other_cells(grade_source, make_correct_source, invalid_cell):
    cells = [
        cell
        for code in make_correct_source("conv").split("\n\n\n")
        for cell in (code, invalid_cell)
    ]
    assert grade_source("conv", build_notebook(*cells), file="conv.ipynb").score == 100


def test_notebook_error_location_includes_cell(grade_source, make_correct_source, index_by_name):
    text = build_notebook(
        make_correct_source("conv"), "x = 1\ndef max_pool2d_forward(x, size, stride):\n    1 / 0"
    )
    result = grade_source("conv", text, file="hw.ipynb")
    message = index_by_name(result)["max_pool2d_forward"].message
    assert "hw.ipynb, cell 3, line 3: 1 / 0" in message


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("while True: pass", "does not finish"),
        ("exit()", "exits"),
        ("import os; os._exit(3)", "ends Python"),
        ("name = input('Your name? ')", "asks for input"),
        ("import pytest", "you may import numpy and the standard library"),
        ("print 'hello'", "SyntaxError"),
        ("shape = (1, 2", "never closed"),
        ("return 3", "outside function"),
    ],
)
def test_failing_top_level_statement_is_skipped_with_note(
    grade_source, make_correct_source, sandbox, line, reason
):
    result = grade_source("lstm", f"{line}\n{make_correct_source('lstm')}", sandbox=sandbox)
    assert result.score == 100
    (note,) = result.notes
    assert note.startswith("Skipped 1 statement that no graded") and "lstm.py, line 1: " in note
    assert reason in note


def test_unexpected_indent_does_not_affect_preceding_code(
    grade_source, make_correct_source, get_failing_statuses
):
    edits = [("as np\n", "as np\n  x = 1\n"), ("def max_pool2d_forward", " def max_pool2d_forward")]
    assert get_failing_statuses(grade_source("conv", make_correct_source("conv", *edits))) == {
        "max_pool2d_forward": "error"
    }


def test_a_definition_inside_a_string_is_not_run(grade_source, make_correct_source):
    commented_out = '\n"""\ndef conv2d_forward(x, w, b, stride, padding):\n    return x\n\n"""\n'
    result = grade_source("conv", make_correct_source("conv") + commented_out)
    assert (result.score, result.notes) == (100, ())


def test_top_level_timeouts_are_limited(grade_source, make_correct_source, sandbox):
    text = (
        "M = __import__('numpy')\n"
        + "while True: pass\n" * 500
        + make_correct_source("lstm", ("np.", "M."))
    )
    result = grade_source("lstm", text, sandbox=sandbox)
    assert result.score == 100
    assert result.notes[0].startswith("Skipped 3 statements") and len(result.notes) == 2


def test_unavailable_package_does_not_affect_score_unless_called(grade_source, make_correct_source):
    imports = ("import numpy as np", "import numba, numpy as np")
    uses = ("def conv2d_forward(x,", "@numba.njit\ndef conv2d_forward(x: numba.Array,")
    assert grade_source("conv", make_correct_source("conv", imports, uses)).score == 100


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("x = = 1", "error"),
        ("y = np.zeros((1, 2)", "error"),
        ('"""never closed', "error"),
        ("break", "error"),
        ("while True: pass", "timeout"),
        ("import time; time.sleep(999)", "timeout"),
        ("import sys; sys.exit()", "error"),
        ("input()", "error"),
        ("import ctypes; ctypes.string_at(0)", "error"),
        ("max_pool2d_forward(x, size, stride)", "error"),
    ],
)
def test_fault_fails_only_its_function_and_reports_line(
    grade_source, make_correct_source, sandbox, index_by_name, get_failing_statuses, fault, status
):
    text = make_correct_source(
        "conv", (FIRST_LINE_OF_POOLING, f"    {fault}\n{FIRST_LINE_OF_POOLING}")
    )
    line = text.split("\n").index(f"    {fault}") + 1
    result = grade_source("conv", text, sandbox=sandbox)
    assert get_failing_statuses(result) == {"max_pool2d_forward": status}
    assert f"conv.py, line {line}: {fault}" in index_by_name(result)["max_pool2d_forward"].message


def test_batch_timeout_is_not_reported_as_infinite_loop(
    grade_source, make_correct_source, monkeypatch
):
    monkeypatch.setattr("grader.sandbox.watchdog.REQUEST_TIMEOUT_FACTOR", 0.1)
    sleep = f"    __import__('time').sleep(0.02)\n{FIRST_LINE_OF_POOLING}"
    result = grade_source(
        "conv",
        make_correct_source("conv", (FIRST_LINE_OF_POOLING, sleep)),
        only=["max_pool2d_forward"],
    )
    assert result.exercises[0].status == "timeout"
    assert result.exercises[0].message.startswith("It is too slow")


def test_batch_timeout_applies_per_function(grade_source, make_correct_source, monkeypatch):
    monkeypatch.setattr("grader.sandbox.watchdog.REQUEST_TIMEOUT_FACTOR", 0.75)
    sleep = "    __import__('time').sleep(0.005)\n"  # half a second a function, and 1.5 s allowed
    text = make_correct_source("conv").replace("):\n    N, ", f"):\n{sleep}    N, ")
    assert text.count(sleep) >= 4
    assert grade_source("conv", text).score == 100


def test_retained_memory_does_not_fail_other_functions(grade_source, make_correct_source):
    text = make_correct_source("conv") + (
        "\nkept, forward, backward = [], conv2d_forward, avg_pool2d_backward\n"
        "def conv2d_forward(*a, **k):\n"
        "    kept[:] = kept or [np.empty(300 << 20, 'b')]\n    return forward(*a, **k)\n"
        "def avg_pool2d_backward(*a, **k):\n"
        "    np.empty(300 << 20, 'b')\n    return backward(*a, **k)\n"
    )
    assert grade_source("conv", text).score == 100


def test_thread_join_time_is_not_counted_twice(grade_source, make_correct_source):
    work = (
        "import threading, time\n"
        "def work():\n    while time.thread_time() < 1.4: pass\n"
        "def wait():\n    (thread := threading.Thread(target=work)).start()\n    thread.join()\n"
        "wait()\n"
    )
    assert grade_source("conv", work + make_correct_source("conv")).notes == ()


@pytest.mark.parametrize(
    "draw", ["random.random()", "np.random.rand()", "np.random.default_rng().random()"]
)
def test_random_code_gives_deterministic_result(grade_source, sandbox, draw):
    text = f"import random, numpy as np\ndef conv2d_forward(*_):\n    raise ValueError({draw})"
    first, second = (
        grade_source("conv", text, sandbox=sandbox).exercises[0].message for _ in range(2)
    )
    assert first == second and "ValueError: 0." in first


def test_timeout_reports_its_call_even_if_exceptions_are_caught(
    grade_source, make_correct_source, sandbox, index_by_name
):
    hang = "    while stride[0] > 1:\n        try: pass\n        except BaseException: pass\n"
    text = make_correct_source("conv", (FIRST_LINE_OF_POOLING, hang + FIRST_LINE_OF_POOLING))
    result = grade_source("conv", text, sandbox=sandbox)
    assert "stride = (2, 1)" in index_by_name(result)["max_pool2d_forward"].call


@pytest.mark.parametrize("fault", ["while True: pass", "if"])
def test_callers_refer_to_faulty_callee(
    grade_source, make_correct_source, sandbox, index_by_name, fault
):
    text = make_correct_source("lstm", ("    H = h_prev.shape[1]\n", f"    {fault}\n"))
    results = index_by_name(grade_source("lstm", text, sandbox=sandbox))
    assert results["lstm_cell_backward"].status == "passed"
    assert (results["lstm_forward"].status, results["lstm_forward"].cause) == (
        "passed",
        "lstm_cell_forward",
    )


def test_hanging_function_times_out_only_once(
    grade_source, make_correct_source, sandbox, get_failing_statuses, monkeypatch
):
    start = Mock(wraps=sandbox.launcher.start)
    monkeypatch.setattr(sandbox.launcher, "start", start)
    text = make_correct_source("lstm", ("    H = h0.shape[1]\n", "    while True: pass\n"))
    result = grade_source("lstm", text, sandbox=sandbox, secret="one")
    assert get_failing_statuses(result) == {"lstm_forward": "timeout"}
    assert start.call_count == 4  # two for the first run, then the rerun and the reference


def test_control_characters_in_output_are_escaped(grade_source, index_by_name):
    text = "def conv2d_forward(*_):\n    print('\\x1b[2Jhello')\n    raise ValueError('\\x1b]0;x')"
    message = index_by_name(grade_source("conv", text))["conv2d_forward"].message
    assert r"\x1b[2Jhello" in message
    assert "\x1b" not in message
