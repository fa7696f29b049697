"""One fault costs points once: a caller is rerun with the reference in place of a faulty callee."""

import zipfile

import pytest

CELL_BACKWARD_START = "    # no cache, so run the forward pass again\n"
CELL_FAULTS = {
    "value": ("di = dc_total * g", "di = dc_total * f"),
    "exception": ("dW = np.dot(da.T, concat)", "dW = np.dot(da.T, concat.missing)"),
    "syntax": ("di = dc_total * g", "di = dc_total * * g"),
    "crash": (CELL_BACKWARD_START, "    import os; os._exit(1)\n"),
}
CHECKS = """
from grader import Limits, exercise

limits = Limits(seconds=0.4)

@exercise(points=50, returns=(), mutates=("x",), cases=20)
def double(draw, reference):
    return {"x": draw.array(draw.integer(1, 4))}

@exercise(points=50, cases=20)
def quadruple(draw, reference):
    return {"x": draw.array(draw.integer(1, 4))}
"""
STUB = """
def double(x):
    "Double x in place."
    raise NotImplementedError
def quadruple(x):
    "Return 4 * x."
    raise NotImplementedError
"""
CALLER = "def quadruple(x):\n    double(x)\n    double(x)\n    return x\n"
CALLEE = "def double(x):\n    x *= 2\n"
ASK_FOR_OWN_ANSWER = """
import sys
def double(x):
    x *= 3
def quadruple(x):
    double(x.copy())
    frame = sys._getframe()
    while not hasattr(frame.f_locals.get("self"), "reference_client"):
        frame = frame.f_back
    return frame.f_locals["self"].reference_client._call_reference("quadruple", [{0: x}, {}], 0)
"""


def get_scores(result):
    return [exercise.score for exercise in result.exercises]


@pytest.mark.parametrize("secret", [None, "s"])
@pytest.mark.parametrize("fault", CELL_FAULTS)
def test_a_correct_caller_keeps_its_points(fault, secret, grade_source, make_correct_source):
    result = grade_source("lstm", make_correct_source("lstm", CELL_FAULTS[fault]), secret=secret)
    assert get_scores(result) == [20, 7 if fault == "value" else 0, 15, 30]
    caller = result.exercises[3]
    assert (caller.status, caller.cause) == ("passed", "lstm_cell_backward")


def test_a_selected_caller_has_the_same_score(grade_source, make_correct_source):
    source = make_correct_source("lstm", CELL_FAULTS["value"])
    assert get_scores(grade_source("lstm", source, only=["lstm_backward"])) == [30]


def test_a_callers_own_fault_is_charged_and_named(grade_source, make_correct_source):
    own_fault = ("dW += ", "dW = ")
    alone = grade_source("lstm", make_correct_source("lstm", own_fault)).exercises[3]
    source = make_correct_source("lstm", own_fault, CELL_FAULTS["value"])
    both = grade_source("lstm", source).exercises[3]
    assert (both.score, both.mistakes, both.cause) == (24, alone.mistakes, None)
    assert both.mistakes and both.message.startswith("It was tested with a correct lstm_cell_b")


def test_renamed_keyword_arguments_reach_the_reference(grade_source, make_correct_source):
    source = make_correct_source(
        "lstm",
        ("(x_t, h_prev, c_prev, W, b):", "(x_t, h_prev, c_prev, W, bias):\n    b = 2 * bias"),
        ("prev_h, prev_c, W, b)", "prev_h, prev_c, bias=b, W=W)"),
    )
    assert get_scores(grade_source("lstm", source)) == [0, 35, 15, 30]


@pytest.mark.parametrize(
    "edits",
    [
        # The callee reads `W.T`, and a global `T` is computed from the caller.
        [("def lstm_backward", "if False:\n    T = lstm_forward()\ndef lstm_backward")],
        [
            ("def lstm_cell_forward", "def step"),
            ("def lstm_cell_backward", "lstm_cell_forward = step\ndef lstm_cell_backward"),
            ("= lstm_cell_forward(", "= step("),
        ],
        [
            ("(x_t, h_prev, c_prev, W, b):", "(x_t, h_prev, c_prev, W, b, log=0, *, plot=None):"),
            ("prev_h, prev_c, W, b)", "prev_h, prev_c, W, b, 0, plot=None)"),
        ],
    ],
    ids=["spurious cycle", "alias", "added parameters"],
)
def test_a_correct_caller_is_rerun_however_it_calls(edits, grade_source, make_correct_source):
    source = make_correct_source("lstm", ("c_prev + input_gate", "c_prev - input_gate"), *edits)
    assert get_scores(grade_source("lstm", source)) == [0, 35, 15, 30]


@pytest.mark.parametrize(("default", "score"), [("(0, 0)", 10), ("(1, 1)", 0)])
def test_a_default_that_the_student_added_is_passed_on(default, score, grade_source):
    source = f"""import numpy as np
def conv2d_forward(x, w, b, stride, padding={default}):
    return x
def avg_pool2d_forward(x, size, stride):
    w = np.eye(x.shape[1])[:, :, None, None] * np.ones(size) / np.prod(size)
    return conv2d_forward(x, w, np.zeros(len(w)), stride)
"""
    assert get_scores(grade_source("conv", source, only=["avg_pool2d_forward"])) == [score]


def test_an_exception_from_the_reference_says_so(grade_source, make_correct_source):
    source = make_correct_source(
        "lstm",
        ("c_prev + input_gate", "c_prev - input_gate"),
        ("prev_h, prev_c, W, b)", "prev_h, prev_c, b, W)"),
    )
    message = grade_source("lstm", source).exercises[2].message
    assert "a correct lstm_cell_forward raises this for the arguments" in message


def test_the_references_time_counts_toward_the_callers_timeout(grader, write_course, tmp_path):
    slow_callee = "def double(x):\n    while x.ndim > 1: pass\n    x *= 2\n"
    course = write_course(tmp_path / "course", CHECKS, STUB, slow_callee + CALLER)
    (tmp_path / "toy.py").write_text("""def double(x):
    x *= 3
def quadruple(x):
    for index in range(5):
        try: double(x[None] + index)
        except RuntimeError: pass
    double(x)
    return 2 * x
""")
    caller = grader("check", "toy.py", "--course", course, "--json").json()["exercises"][1]
    assert (caller["status"], caller["score"]) == ("timeout", 0)


def test_numerical_differentiation_of_the_reference_earns_nothing(grade_source):
    source = """import numpy as np
def avg_pool2d_forward(x, size, stride):
    return x[:, :, :1, :1]
def avg_pool2d_backward(dout, x, size, stride):
    dx = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        moved = x.copy()
        moved[index] += 1e-4
        change = avg_pool2d_forward(moved, size, stride) - avg_pool2d_forward(x, size, stride)
        dx[index] = (change * dout).sum() / 1e-4
    return dx
"""
    result = grade_source("conv", source, only=["avg_pool2d_backward"]).exercises[0]
    assert result.score == 0 and "differentiates numerically" in result.message


@pytest.fixture(scope="module")
def toy_course(write_course, tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"), CHECKS, STUB, CALLEE + CALLER)


def test_only_a_written_earlier_callee_is_replaced(grader, toy_course, write_files, tmp_path):
    expected_scores = {
        "wrong": ("def double(x):\n    x *= 3\n" + CALLER, 50),
        "endless": ("def double(x):\n    while True: x *= 1\n" + CALLER, 50),
        "stub": ("def double(x):\n    raise NotImplementedError\n" + CALLER, 0),
        "empty": ("def double(x):\n    pass\n" + CALLER, 0),
        "absent": (CALLER, 0),
        "circle": ("def double(x):\n    x[:] = quadruple(x) / 2\n" + CALLER, 0),
        "later": ("def double(x):\n    x[:] = quadruple(x) / 2\ndef quadruple(x): return x\n", 0),
        "forged": (ASK_FOR_OWN_ANSWER, 0),
    }
    write_files(tmp_path / "class", {f"{n}/toy.py": s for n, (s, _) in expected_scores.items()})
    results = grader(
        "grade", "toy", "class", "--out", "out", "--course", toy_course, "--json"
    ).json()
    assert {result["student"]: result["score"] for result in results} == {
        name: score for name, (_, score) in expected_scores.items()
    }


def test_a_reference_returns_tensors_of_the_callers_precision(grader, write_course, tmp_path):
    pytest.importorskip("torch")
    checks = CHECKS.replace("seconds=0.4", 'packages=("numpy", "torch")')
    checks = checks.replace('returns=(), mutates=("x",), ', "").replace("=20", "=20, tensors=True")
    source = """import torch
def double(x):
    return 2 * x.sum()
def quadruple(x):
    assert double(x).dtype == x.dtype and double(x.double()).dtype == torch.float64
    return double(double(x).reshape(1))
"""
    course = write_course(tmp_path / "course", checks, STUB, source)
    (tmp_path / "toy.py").write_text(source.replace("2 * x", "3 * x"))
    assert grader("check", "toy.py", "--course", course, "--json").json()["score"] == 50


def test_explore_skips_a_caller_that_needs_the_reference(grader, toy_course, tmp_path):
    (tmp_path / "toy.py").write_text("def double(x):\n    x *= 3\n" + CALLER)
    options = "--explore", "--seconds", "1", "--json"
    assert not grader("check", "toy.py", "--course", toy_course, *options).json()["explored"]


def test_a_handout_says_that_it_cannot_decide(grader, toy_course, tmp_path):
    assert grader("handout", "handout", "--course", toy_course).returncode == 0
    with zipfile.ZipFile(next(tmp_path.glob("handout/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "toy.py").write_text("def double(x):\n    x *= 3\n" + CALLER)
    result = grader("check", "toy.py", "--course", "site/grader/builtin", "--json").json()
    callee, caller = result["exercises"]
    assert (result["score"], callee["locations"]) == (0, [{"file": "toy.py", "line": 2}])
    assert caller["cause"] == "double" and "your real score may be higher" in caller["message"]


@pytest.mark.parametrize("secret", [None, "s"])
def test_an_exception_costs_the_outputs_that_a_wrong_value_would(
    secret, grade_source, make_correct_source
):
    def grade_backward(*edit):
        source = make_correct_source("conv", edit)
        return grade_source("conv", source, secret=secret, only=["conv2d_backward"]).exercises[0]

    crop = "ph : ph + H, pw : pw + W]"
    empty = grade_backward(crop, "ph:-ph, pw:-pw]")
    raising = grade_backward(crop, "ph:-ph, pw:-pw].reshape(x.shape)")
    assert (empty.status, raising.status) == ("failed", "error")
    assert 20 <= empty.score == raising.score < 30
    assert (
        grade_backward(
            "    sh, sw = stride\n    ph, pw = padding\n    padded", "    1 / 0\n    padded"
        ).score
        == 0
    )
    single_sample = grade_backward("    db = np.zeros(F)", "    db = np.zeros(F); 1 / (N == 1)")
    assert single_sample.score < 10
