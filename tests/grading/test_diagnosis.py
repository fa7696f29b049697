import numpy as np
import pytest

from grader.core.source import Source
from grader.course.model import Course
from grader.grading.evaluation import evaluate_submission
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

OVERWRITE_EDIT = ("left + WW] += w[f] * grad", "left + WW] = w[f] * grad")
CROP_EDIT = ("ph : ph + H, pw : pw + W]", "ph:-ph, pw:-pw]")
LAST_SAMPLE_EDIT = ("db[f] +=", "db[f] =")


@pytest.fixture
def grade_backward(grade_source, make_correct_source, index_by_name):
    def grade(*edits):
        result = grade_source("conv", make_correct_source("conv", *edits))
        return index_by_name(result)["conv2d_backward"]

    return grade


def test_misconception_is_reported_with_runnable_call(grade_backward, make_correct_source):
    result = grade_backward(OVERWRITE_EDIT)
    assert result.mistake == "dx-overwritten"
    assert "so sum their gradients" in result.message
    gradients = []
    for text in (make_correct_source("conv", OVERWRITE_EDIT), make_correct_source("conv")):
        exec(f"{text}\n{result.call}", namespace := {})
        gradients.append(namespace["dx"])
    assert gradients[0].size == 1
    assert f"*{gradients[0].item():g}*" in result.message
    assert result.message.endswith(f" {gradients[1].item():g}")


def test_two_misconceptions_in_one_function_are_reported(grade_backward):
    separate = [grade_backward(edit).mistake for edit in (OVERWRITE_EDIT, LAST_SAMPLE_EDIT)]
    assert list(grade_backward(OVERWRITE_EDIT, LAST_SAMPLE_EDIT).mistakes) == separate


def test_two_misconceptions_in_one_output_are_reported(grade_backward):
    assert set(grade_backward(OVERWRITE_EDIT, CROP_EDIT).mistakes) == {
        "dx-overwritten",
        grade_backward(CROP_EDIT).mistake,
    }


def test_partial_match_is_not_diagnosed(grade_source, make_correct_source, index_by_name):
    """Always 1 too large matches "rounds up" wherever that differs, and is another mistake."""
    wrapped = "\n_size = conv_output_size\ndef conv_output_size(*a, **k): return _size(*a, **k) + 1"
    source = make_correct_source("shapes") + wrapped
    result = index_by_name(grade_source("shapes", source))["conv_output_size"]
    assert "round" not in result.message
    assert result.status == "failed"


@pytest.mark.parametrize(
    ("expression", "condition"),
    [
        ("0 in padding", "the padding is 0 on an axis"),
        (
            "len(x) > 1 and len(w) > 1",
            "there is more than one sample and there is more than one filter",
        ),
        ("len(w) == 1", "not when there is more than one filter"),
        ("int(x.sum() * 1000) % 3 == 0 and x.size > 1 or not x.size % 7", None),
    ],
)
def test_unknown_fault_reports_separating_condition(grade_backward, expression, condition):
    result = grade_backward(
        ("    db = np.zeros(F)", f"    assert not ({expression})\n    db = np.zeros(F)")
    )
    assert (result.status, result.mistake, result.condition) == (
        "error",
        "failed-assertion",
        condition,
    )
    assert "AssertionError" in result.message
    assert "grader" not in result.message


@pytest.mark.parametrize(
    ("line", "mistake_id"),
    [
        ("np.zeros((4 / 2, 3))", "float-as-size"),
        ("range(np.floor(2.5))", "float-as-size"),
        ("x[: 4 / 2]", "slice-not-integer"),
        ("F + 2 * padding", "tuple-as-number"),
        ("np.zeros(2, 3)", "shape-not-a-tuple"),
        ("np.zeros(1, 2, 3, 4)", "shape-not-a-tuple"),
        ("max(0, np.ones(2))", "array-as-number"),
        ("__import__('math').exp(np.ones(2))", "array-as-number"),
        ("np.arange(2).__iadd__(0.5)", "array-of-integers"),
        ("np.broadcast_to(1.0, 2)[0] += 1", "read-only-view"),
        ("np.float", "not-in-numpy"),
        ("xrange(2)", "python-2"),
        ("np.ones(2) + np.ones(3)", None),
    ],
)
def test_exception_pattern_is_matched(grade_backward, line, mistake_id):
    result = grade_backward(("    db = np.zeros(F)", f"    {line}\n    db = np.zeros(F)"))
    assert (result.status, result.mistake) == ("error", mistake_id)


def test_returned_exception_is_diagnosed(grade_source, make_correct_source, index_by_name):
    text = make_correct_source("shapes").replace("raise ValueError", "return ValueError")
    result = index_by_name(grade_source("shapes", text))["conv_output_size"]
    assert result.mistake == "returns-exception"


def test_caller_refers_to_root_cause(grade_source, make_correct_source, index_by_name):
    source = make_correct_source("im2col", ("+= block", "= block"))
    results = index_by_name(grade_source("im2col", source))
    assert results["col2im"].mistake
    caller = results["conv2d_backward_im2col"]
    assert (caller.cause, caller.mistake, caller.call) == ("col2im", None, None)


def test_invariant_identifies_faulty_function(grade_backward):
    forward_edit = ("np.sum(window * w[f])", "np.sum(window * w[f] ** 3)")
    backward_edits = [
        ("+= w[f] * grad", "+= w[f] ** 3 * grad"),
        ("WW] * grad", "WW] * grad * 3 * w[f]**2"),
    ]
    consistent = grade_backward(forward_edit, *backward_edits)
    assert consistent.cause == "conv2d_forward"
    assert "look at conv2d_forward first" in consistent.message
    inconsistent = grade_backward(*backward_edits)
    assert inconsistent.cause is None
    assert "disagrees with your own conv2d_forward, which is right" in inconsistent.message


@pytest.fixture(scope="module")
def grade_body(write_course, tmp_path_factory):
    """Return a function that grades a body for `double`, in a course with no misconceptions."""
    checks = """
    from grader import exercise

    @exercise(points=2, returns=("y", "z"))
    def double(draw, reference):
        return {"x": draw.array(draw.integer(1, 4), draw.integer(1, 5), draw.integer(1, 5))}
    """
    course_directory = write_course(
        tmp_path_factory.mktemp("toy"), checks, reference="def double(x): return 2 * x, -x"
    )
    assignment = Course(course_directory).get_assignment("toy")
    key = load_key(assignment)

    def grade(body):
        text = f"import numpy as np\ndef double(x):\n    y, z = 2 * x, -x\n    {body}"
        submission = Submission("toy", Source("toy.py", text), {})
        return evaluate_submission(assignment, key, submission, sandbox).exercises[0]

    with Sandbox().prepare(key.limits) as sandbox:
        yield grade


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("pass", "returns-none"),
        ("return z, y", "wrong-order"),
        ("return y, z, x", "wrong-number-of-values"),
        ("return (y,)", "wrong-number-of-values"),
        ("return y", "wrong-number-of-values"),
        ("return {}.values(), z", None),
        ("return y.transpose(0, 2, 1), z", "transposed"),
        ("return y[:, ::-1, ::-1], z", "flipped"),
        ("return y[..., None], z", "wrong-shape"),
        ("return y.T.reshape(y.shape), z", "rearranged"),
        ("return -y, z", "wrong-sign"),
        ("return y * 2.5, z", "constant-factor"),
        ("return y / len(x), z", "mean-for-sum"),
        ("return y * x.shape[2], z", "sum-for-mean"),
        ("return y.astype(int), z", "truncated"),
        ("return 0 * y, z", "all-zeros"),
        ("y[1:] = 9; return y, z", "only-first-right"),
        ("y[:-1] = 9; return y, z", "only-last-right"),
        ("y[:, 0] = y[:, :, -1] = 9; return y, z", "border-wrong"),
        ("return np.sin(y), z", None),
    ],
)
def test_value_patterns_match_without_misconceptions(grade_body, body, pattern):
    result = grade_body(body)
    assert (result.status, result.mistake) == ("failed", pattern)


def test_identical_wrong_outputs_share_failure_signature(grade_body):
    sine, same, other = (
        grade_body(f"return {y}, z") for y in ("np.sin(y)", "-np.sin(-y)", "np.cos(y)")
    )
    assert sine.failure_signature == same.failure_signature != other.failure_signature


def test_non_finite_output_is_reported(grade_body):
    assert "NaN or infinity" in grade_body(f"return y * float('{np.inf}'), z").message
