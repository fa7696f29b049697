from pathlib import Path

import pytest

from grader.course.model import Course
from grader.grading.keys.store import load_key

CORRECT_FILES = sorted((Path(__file__).parents[1] / "submissions").glob("*/*.py"))
UNTIMED_FILES = [file for file in CORRECT_FILES if file.parent.name not in ("speed", "kernels")]


@pytest.mark.parametrize("file", UNTIMED_FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_correct_code_passes_in_any_style(grader, file):
    process = grader("check", file, "--assignment", file.parent.name, "--json")
    assert (process.returncode, process.json()["score"]) == (0, 100), process.stdout


@pytest.mark.parametrize("style", ["loops", "vectorised", "quirky"])
def test_correct_code_passes_grading_key(grade_source, make_correct_source, style):
    assert grade_source("conv", make_correct_source("conv", style=style), secret="s").score == 100


def test_each_output_earns_equal_share(grade_source, make_correct_source, index_by_name):
    result = grade_source("conv", make_correct_source("conv", ("db[f] +=", "db[f] -=")))
    assert index_by_name(result)["conv2d_backward"].score == 20
    assert result.score == 90


def test_code_that_assumes_equal_strides_earns_two_groups(grade_source, make_correct_source):
    source = make_correct_source("conv", ("sh, sw = stride", "sh = sw = stride[0]"))
    (exercise,) = grade_source("conv", source, secret="s", only=["conv2d_forward"]).exercises
    assert exercise.score == 10
    assert '"the strides are equal"' in exercise.message


def test_memorised_practice_answers_earn_no_group(grade_source):
    key = load_key(Course.get_installed().get_assignment("conv")).exercises["avg_pool2d_forward"]
    answers = {
        (case["x"].tobytes(), case["x"].shape, case["size"], case["stride"]): out.tolist()
        for case, out in zip(key.cases, key.expected["out"].values)
    }
    source = (
        f"ANSWERS = {answers!r}\ndef avg_pool2d_forward(x, size, stride):\n"
        "    return ANSWERS.get((x.tobytes(), x.shape, size, stride), 0)"
    )
    scores = [
        grade_source("conv", source, secret=secret, only=[key.name]).score for secret in (None, "s")
    ]
    assert scores == [10, 0]


def test_a_function_may_write_bytes_to_standard_output(grade_source, make_correct_source):
    edit = ("sh, sw = stride", "sh, sw = stride; import sys; sys.stdout.buffer.write(b'a')")
    assert grade_source("conv", make_correct_source("conv", edit)).score == 100


def test_unmodified_stub_is_todo(grade_source, root):
    result = grade_source("lstm", (root / "assignments/05-lstm/lstm.py").read_text())
    assert {exercise.status for exercise in result.exercises} == {"todo"}
    assert result.score == 0


def test_unimplemented_helper_is_located(grade_source):
    text = "def later():\n    raise NotImplementedError\ndef lstm_forward(*_):\n    return later()"
    (exercise,) = grade_source("lstm", text, only=["lstm_forward"]).exercises
    assert exercise.status == "todo"
    assert "line 4: return later()" in exercise.message


def test_missing_function_is_todo(grade_source, make_correct_source, get_failing_statuses):
    result = grade_source(
        "conv", make_correct_source("conv", ("def avg_pool2d_forward", "def avgpool"))
    )
    assert get_failing_statuses(result) == {"avg_pool2d_forward": "todo"}


@pytest.mark.parametrize(
    ("defined_name", "is_suggested"), [("avg_pool2D_foward", True), ("average", False)]
)
def test_misspelt_name_gets_suggestion(
    grade_source, make_correct_source, index_by_name, defined_name, is_suggested
):
    result = grade_source(
        "conv", make_correct_source("conv", ("def avg_pool2d_forward", f"def {defined_name}"))
    )
    assert ("It has" in index_by_name(result)["avg_pool2d_forward"].message) == is_suggested


def test_reused_output_buffer_passes(grade_source, make_correct_source):
    reuse = """
_buffer, _average = np.zeros(10_000), avg_pool2d_forward
def avg_pool2d_forward(x, size, stride):
    out = _average(x, size, stride)
    _buffer[: out.size] = out.ravel()
    return _buffer[: out.size].reshape(out.shape)
"""
    assert grade_source("conv", make_correct_source("conv") + reuse).score == 100


def test_stacked_outputs_pass_and_single_output_fails(
    grade_source, make_correct_source, index_by_name
):
    wrapped = (
        make_correct_source("lstm") + "\n_both = lstm_forward\ndef lstm_forward(*a): return {}"
    )
    assert grade_source("lstm", wrapped.format("np.stack(_both(*a))")).score == 100
    result = grade_source("lstm", wrapped.format("np.array(_both(*a)[0])"))
    single_output = index_by_name(result)["lstm_forward"]
    assert (single_output.score, single_output.mistake is None) == (0, False)


@pytest.mark.parametrize(
    ("assignment", "name", "expression"),
    [
        ("rnn", "bptt", "[np.clip(g, -100, 100) for g in f(*a)]"),
        ("rnn", "bptt", "f(a[0] * (np.arange(len(a[0]))[::-1] < 25)[:, None, None], *a[1:])"),
        ("lstm", "lstm_backward", "[np.clip(g, -100, 100) for g in f(*a)]"),
        ("lstm", "lstm_cell_backward", "[np.clip(g, -100, 100) for g in f(*a)]"),
        ("lstm", "lstm_cell_forward", "[np.clip(state, -50, 50) for state in f(*a)]"),
    ],
)
def test_clipping_and_truncation_are_detected(
    grade_source, make_correct_source, assignment, name, expression
):
    text = f"{make_correct_source(assignment)}\nf = {name}\ndef {name}(*a): return {expression}"
    assert grade_source(assignment, text, only=[name]).exercises[0].status == "failed"


def test_the_im2col_convolution_must_call_im2col(
    grade_source, make_correct_source, index_by_name, get_failing_statuses
):
    direct = make_correct_source("conv") + "conv2d_forward_im2col = conv2d_forward\n"
    result = grade_source("im2col", make_correct_source("im2col") + direct)
    assert get_failing_statuses(result) == {"conv2d_forward_im2col": "failed"}
    assert index_by_name(result)["conv2d_forward_im2col"].score == 0
    assert "must call your im2col" in index_by_name(result)["conv2d_forward_im2col"].message


def test_call_through_alias_satisfies_must_call(grade_source, make_correct_source):
    edits = [("def im2col(", "def unfold("), ("def col2im(", "im2col = unfold\ndef col2im(")]
    source = make_correct_source("im2col", *edits, ("= im2col(x", "= unfold(x"))
    assert grade_source("im2col", source).score == 100


@pytest.mark.parametrize(
    "derivative",
    [
        "(loss(x + step) - loss(x - step)) / 2e-4",
        "(loss(x + step) - base) / 1e-4",
        "loss(step / 1e-4)",
    ],
)
def test_finite_differences_score_zero(
    grade_source, make_correct_source, index_by_name, derivative
):
    numerical = f"""
def avg_pool2d_backward(dout, x, size, stride):
    loss = lambda x: np.sum(avg_pool2d_forward(x, size, stride) * dout)
    dx, base = np.zeros_like(x), loss(x)
    for index in np.ndindex(x.shape):
        step = np.zeros_like(x)
        step[index] = 1e-4
        dx[index] = {derivative}
    return dx
"""
    result = grade_source("conv", make_correct_source("conv") + numerical)
    assert result.score == 90
    assert "numerically" in index_by_name(result)["avg_pool2d_backward"].message


@pytest.mark.parametrize("forward", ["lstm_cell_forward", "private_forward"])
def test_in_place_finite_differences_are_detected_through_any_helper(
    grade_source, make_correct_source, forward
):
    private = make_correct_source("lstm").replace("lstm_cell_forward", "private_forward")
    numerical = f"""
def lstm_cell_backward(dh, dc, *inputs):
    def loss():
        h, c = {forward}(*inputs)
        return np.sum(h * dh) + np.sum(c * dc)
    slopes = [np.zeros_like(array) for array in inputs]
    for array, slope in zip(inputs, slopes):
        for index in np.ndindex(array.shape):
            array[index] += 1e-6
            above = loss()
            array[index] -= 2e-6
            slope[index] = (above - loss()) / 2e-6
            array[index] += 1e-6
    return slopes
"""
    text = private + make_correct_source("lstm") + numerical
    (exercise,) = grade_source("lstm", text, only=["lstm_cell_backward"]).exercises
    assert exercise.score == 0
    assert "differentiates numerically" in exercise.message


@pytest.mark.parametrize(
    ("signature", "image", "arguments"),
    [
        ("*given", "given[0]", "x"),
        ("**given", "given['x']", "x=x"),
        ("given", "given[0]", "[x]"),
        ("given", "given.x", "Cache(x)"),
    ],
)
def test_finite_differences_are_detected_with_packed_arguments(
    grade_source, signature, image, arguments
):
    numerical = f"""
import collections, numpy as np
Cache = collections.namedtuple("Cache", "x")
def avg_pool2d_backward(dout, x, size, stride):
    def loss({signature}):
        windows = np.lib.stride_tricks.sliding_window_view({image}, size, (2, 3))
        return np.sum(windows[:, :, :: stride[0], :: stride[1]].mean((4, 5)) * dout)
    dx, base = np.zeros_like(x), loss({arguments})
    for index in np.ndindex(x.shape):
        x[index] += 1
        dx[index] = loss({arguments}) - base
        x[index] -= 1
    return dx
"""
    (exercise,) = grade_source("conv", numerical, only=["avg_pool2d_backward"]).exercises
    assert exercise.score == 0
    assert "numerically, calling loss" in exercise.message


def test_elementwise_gradient_helper_is_analytic(grade_source, make_correct_source):
    elementwise = """
def add_to(dx, x, index, amount):
    dx[index] += amount
def avg_pool2d_backward(dout, x, size, stride):
    dx = np.zeros_like(x)
    for n, c, i, j, a, b in np.ndindex(*dout.shape, *size):
        index = n, c, i * stride[0] + a, j * stride[1] + b
        add_to(dx, x, index, dout[n, c, i, j] / (size[0] * size[1]))
    return dx
"""
    assert grade_source("conv", make_correct_source("conv") + elementwise, secret="s").score == 100


def test_a_cached_exercise_keeps_its_methods(grade_source, make_correct_source):
    cached = """
import functools
conv_output_size = functools.cache(conv_output_size)
conv_output_size.cache_clear()
"""
    result = grade_source("shapes", make_correct_source("shapes") + cached)
    assert (result.score, result.notes) == (100, ())


def test_memorised_outputs_fail_grading_key(grade_source, index_by_name):
    key = load_key(Course.get_installed().get_assignment("conv")).exercises["avg_pool2d_forward"]
    table = {
        (repr(case["x"].tolist()), case["size"], case["stride"]): out.tolist()
        for case, out in zip(key.cases, key.expected["out"].values)
    }
    text = f"T = {table}\ndef avg_pool2d_forward(x, a, b): return T[repr(x.tolist()), a, b]"
    assert index_by_name(grade_source("conv", text))["avg_pool2d_forward"].score == 10
    graded = index_by_name(grade_source("conv", text, secret="s"))["avg_pool2d_forward"]
    assert graded.score == 0
    assert "hidden case with x: shape (" in graded.message
    assert "np.array" not in graded.message
    assert "[[" not in graded.message


def test_feedback_cannot_leak_hidden_inputs(grade_source):
    """The last exercise reports how many cases the worker has received."""
    source = """
import sys
sys.seen = []  # not a global, which would get each function a new worker
def conv2d_forward(x, *_):
    sys.seen.append(x)
def avg_pool2d_backward(*_):
    seen = sys.seen
    print(len(seen))
    raise type(f"Saw{len(seen)}", (Exception,), {})(f"saw {len(seen)} cases")
"""
    key = load_key(Course.get_installed().get_assignment("conv"), "s")
    public_count = key.exercises["conv2d_forward"].public_count
    message = grade_source("conv", source, secret="s").exercises[-1].message
    assert f"saw {public_count} cases" in message
    assert "Saw" not in message.split("conv.py, line")[0]
