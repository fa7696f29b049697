"""Values keep their dtype and exact integers, and a wrong value never passes."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

from grader.core.arrays import BFLOAT16, DTYPES, get_dtype_name
from grader.core.descriptors import count_numbers
from grader.core.source import read_source
from grader.core.values import Column, EncodedValue, decode_value
from grader.course.model import Course
from grader.grading.evaluation import evaluate_submission
from grader.grading.expected_column import ExpectedColumn
from grader.grading.feedback.counterexample import format_comparison
from grader.grading.feedback.literals import format_literal
from grader.grading.keys.oracle import decode_output
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

NUMPY_DTYPES = st.sampled_from([name for name in DTYPES if name != "bfloat16"])
SHAPES = numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3)
NUMPY_VALUES = numpy_strategies.arrays(NUMPY_DTYPES, SHAPES) | NUMPY_DTYPES.flatmap(
    lambda name: numpy_strategies.from_dtype(np.dtype(name))
)
LARGE = np.array([2**60 + 1, 5])
EXTREMES = np.array([2**64 - 1, 2**63 + 1, 0], np.uint64)
HALF = np.array([1, 100], np.float16)


@settings(derandomize=True, database=None, deadline=None, max_examples=600)
@given(NUMPY_VALUES)
def test_an_argument_and_its_literal_keep_type_dtype_and_value(value):
    descriptor, data = EncodedValue.from_value(value, keep_scalar_types=True)
    descriptor = json.loads(json.dumps(descriptor))
    decoded, end = decode_value(descriptor, np.frombuffer(data))
    assert end == count_numbers(descriptor) == len(data) // 8
    for copy in (decoded, eval(format_literal(decoded))):
        assert type(copy) is type(value)
        np.testing.assert_array_equal(copy, value, strict=True)


def is_accepted(actual, expected, tolerance=1e-5):
    expected = decode_output(EncodedValue.from_value(expected))
    column = Column.from_encoded([EncodedValue.from_value(actual)])
    expected_column = ExpectedColumn([expected], tolerance)
    is_wrong = expected_column.find_wrong_cases(column)[0]
    assert is_wrong == (expected_column.find_difference(column, 0) is not None)
    if is_wrong:
        format_comparison("y", column[0], expected, expected_column.absolute_tolerances[0])
    return not is_wrong


@pytest.mark.parametrize(
    ("correct", "wrong", "expected"),
    [
        (LARGE.astype(np.uint64), LARGE.astype(float), LARGE),
        (LARGE.astype(object), (LARGE - [1, 0]).astype(object), LARGE),
        ([2**60 + 1, 5.0], [2**60, 5.0], LARGE),
        ([2**60, 5.0], [2**60 + 1, 5.0], np.array([2**60, 5])),
        (np.array([2.0**60]), np.array([2**60 + 1]), np.array([2**60])),
        (np.array([2**53 + 1]), np.array([2**53]), np.array([2**53 + 1])),
        (np.array([-(2**63)]), np.array([2**63], np.uint64), np.array([-(2**63)])),
        (EXTREMES.tolist(), EXTREMES.astype(np.int64), EXTREMES),
        ([[2**64 - 1], [1]], [[2**64], [1]], np.array([[2**64 - 1], [1]], np.uint64)),
        (2**64 - 1, 2**64 - 2, EXTREMES[0]),
        (LARGE, LARGE - [1, 0], LARGE.tolist()),
        ({"a": [LARGE.tolist()]}, {"a": [LARGE - [1, 0]]}, {"a": [LARGE]}),
        ((2**50, 0.5 + 1e-9), (2**50, 0.6), (2**50, 0.5)),
        (np.array([255.0]), np.array([-1], np.int8), np.array([255], np.uint8)),
        (200, np.int8(-56), np.uint8(200)),
        ([1, 0], [2, 0], np.array([True, False])),
        (np.complex64(1 + 2j), 1 - 2j, 1 + 2j),
        ([1 + 2j], np.array([1.0]), np.array([1 + 2j])),
        (np.array([1.0]), np.array([1 + 1j]), np.array([1 + 1e-12j])),
        (2 + 0j, 2 + 1e-12j, 2.0),
        (np.array([2 + 0j]), np.array([2 + 1j]), np.array([2])),
        (np.nextafter(HALF, np.float16(0)), HALF * 1.01, HALF),
        (100.05, 101.0, HALF[1]),
        (np.array([101.0]), np.array([105.0]), np.array([100], BFLOAT16)),
        ((np.array([1, 100.0625]), 100.0), (HALF, 100.0625), (HALF, 100.0)),
    ],
)
def test_a_correct_value_passes_in_any_dtype_and_a_wrong_one_in_none(correct, wrong, expected):
    assert is_accepted(expected, expected) and is_accepted(correct, expected)
    assert not is_accepted(wrong, expected)


def test_a_tolerance_of_zero_is_exact_in_float16():
    assert not is_accepted(np.nextafter(HALF, np.float16(0)), HALF, tolerance=0)


def test_feedback_shows_every_digit_of_a_large_integer():
    text = format_comparison("y", LARGE - [1, 0], LARGE, 0)
    assert f"*{2**60}*" in text and str(2**60 + 1) in text


@pytest.fixture
def build_grader(write_course, tmp_path):
    """Return a function that writes a course, and returns its key and a grading function."""
    with Sandbox() as sandbox:

        def build(checks, reference, misconceptions=""):
            write_course(tmp_path, checks, reference=reference, misconceptions=misconceptions)
            assignment = Course(tmp_path).get_assignment("toy")
            key = load_key(assignment)
            sandbox.prepare(key.limits)

            def grade(text):
                submission = Submission("toy", read_source("toy.py", text.encode()), {})
                return evaluate_submission(assignment, key, submission, sandbox).exercises[0]

            return key.exercises["double"], grade

        yield build


def test_uint8_reaches_the_reference_conditions_misconceptions_and_student(build_grader):
    checks = """
    import numpy as np
    from grader import exercise

    @exercise(points=np.float64(10), cases=20)
    def double(draw, reference):
        return {"x": draw.rng.integers(100, 256, 3).astype(np.uint8), "k": np.uint8(2)}

    double.condition("typed", lambda x, k: x.dtype == np.uint8 and type(k) is np.uint8)
    """
    misconceptions = '''
    @misconception(of="double")
    def saturates(right, x, k):
        """uint8 wraps around."""
        import numpy as np
        return (x * float(k)).clip(0, np.iinfo(x.dtype).max).astype(x.dtype)
    '''
    key, grade = build_grader(checks, "def double(x, k): return x * k", misconceptions)
    assert key.conditions["typed"].all()
    assert grade("def double(x, k): return x + x").score == 10
    assert grade("def double(x, k): return x.astype(int) * 2 % 256").score == 10
    result = grade("def double(x, k): return (x.astype(int) * 2).clip(0, 255)")
    assert (result.score, result.mistake) == (0, "saturates")
    assert "dtype=np.uint8)" in result.call and "k = np.uint8(2)" in result.call


def test_an_error_of_one_in_a_large_integer_is_not_taken_for_another(build_grader):
    checks = """
    from grader import exercise

    @exercise(points=10, cases=20)
    def double(draw, reference):
        return {"x": draw.rng.integers(2**60, 2**61, 3)}
    """
    misconceptions = '''
    @misconception(of="double")
    def adds_one(right, x):
        """Do not add 1."""
        return right(x) + 1
    '''
    _, grade = build_grader(checks, "def double(x): return 2 * x", misconceptions)
    assert grade("def double(x): return [2 * int(n) for n in x]").score == 10
    assert grade("def double(x): return 2 * x + 1").mistakes == ("adds-one",)
    for expression in ("2 * x + 2", "2.0 * x"):
        result = grade(f"def double(x): return {expression}")
        assert (result.score, result.mistakes) == (0, ())


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_tensors_may_round_differently(name, build_grader):
    torch = pytest.importorskip("torch")
    checks = f"""
    import torch
    from grader import Limits, exercise

    limits = Limits(packages=("numpy", "torch"), seconds=20)

    @exercise(points=10, cases=20, tensors=True)
    def double(draw, reference):
        return {{"x": torch.tensor(draw.array(draw.integer(8, 16), 3)).to(torch.{name})}}
    """
    misconceptions = '''
    @misconception(of="double")
    def skips_a_row(right, x):
        """Include the first row."""
        return right(x[1:])
    '''
    key, grade = build_grader(checks, "def double(x): return (x / 3).sum(0)", misconceptions)
    assert get_dtype_name(key.expected["the result"].values[0].dtype) == name
    correct = f"def double(x):\n assert str(x.dtype) == 'torch.{name}'\n return sum(x) / 3"
    assert grade(correct).score == 10
    result = grade("def double(x): return x[1:].sum(0) / 3")
    assert (result.score, result.mistake) == (0, "skips-a-row")
    exec(result.call, namespace := {"torch": torch, "double": id})
    assert namespace["x"].dtype == getattr(torch, name)


def test_a_returned_subclass_of_the_expected_exception_is_named(build_grader):
    checks = """
    from grader import exercise

    @exercise(points=10, cases=20, raises=(ValueError,))
    def double(draw, reference):
        return {"x": draw.integer(-50, 50)}
    """
    _, grade = build_grader(checks, "def double(x):\n if x < 0: raise ValueError\n return 2 * x")
    template = "class {0}({1}): pass\ndef double(x): return {0}() if x < 0 else 2 * x"
    assert grade(template.format("Negative", "ValueError")).mistake == "returns-exception"
    assert grade(template.format("NotValueError", "KeyError")).mistake is None
