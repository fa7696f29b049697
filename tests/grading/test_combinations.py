"""Diagnosis of two misconceptions at once, of a free constant, and of wrong blocks."""

import pytest

from grader.core.errors import GraderError
from grader.core.source import Source
from grader.course.model import Course
from grader.course.variants import SwitchableProgram
from grader.grading.evaluation import evaluate_submission
from grader.grading.keys.generation import KeyGenerator
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

CHECKS = """
from grader import exercise

@exercise(points=2, returns=("y", "z"), cases=60, blocks={"y": (0, ("reset", "update", "new"))})
def layer(draw, reference):
    x = draw.array(3 * draw.integer(1, 2), 4 * draw.integer(1, 2))
    return {"x": x, "gain": draw.choice(1.0, 1.5), "shift": draw.choice(0.0, 0.75)}
"""
REFERENCE = """
import numpy as np

def activate(x):
    return np.tanh(x)

def squash(x):
    return np.log(x * x + 1)

def layer(x, gain, shift):
    return squash(activate(gain * x + shift)), np.exp(x / 4)
"""
MISCONCEPTIONS = """
import numpy as np

@misconception(of="layer")
def no_gain(right, x, gain, shift):
    "You ignore gain."
    return right(x, 1.0, shift)

@misconception(of="layer")
def no_shift(right, x, gain, shift):
    "You ignore shift."
    return right(x, gain, 0.0)

@misconception(of="activate")
def sine(right, x):
    "You use a sine."
    return np.sin(x)

@misconception(of="activate")
def halved(right, x):
    "You halve the input."
    return right(x / 2)

@misconception(of="squash", constants={"epsilon": [0.001, 0.01, 0.1, 1]})
def padded(right, x, epsilon):
    "You add a constant."
    return np.log(x * x + 1 + epsilon)

@misconception(of="squash")
def no_logarithm(right, x):
    "You omit the logarithm."
    return x * x + 1
"""
NO_GAIN = ("gain * x", "x")
NO_SHIFT = (" + shift", "")
SINE = ("np.tanh(x)", "np.sin(x)")
HALVED = ("(x)\n\ndef squash", "(x / 2)\n\ndef squash")
NO_LOGARITHM = ("np.log(x * x + 1)", "x * x + 1")


@pytest.fixture(scope="module")
def assignment(write_course, tmp_path_factory):
    directory = write_course(
        tmp_path_factory.mktemp("toy"), CHECKS, reference=REFERENCE, misconceptions=MISCONCEPTIONS
    )
    return Course(directory).get_assignment("toy")


@pytest.fixture(scope="module", params=[None, "secret"])
def grade_edits(assignment, request):
    key = load_key(assignment, request.param)

    def grade(*edits):
        text = REFERENCE
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        submission = Submission("toy", Source("toy.py", text), {})
        return evaluate_submission(assignment, key, submission, sandbox).exercises[0]

    with Sandbox().prepare(key.limits) as sandbox:
        yield grade


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([SINE], {"sine"}),
        ([NO_GAIN, NO_SHIFT], {"no-gain", "no-shift"}),  # each has cases of its own
        ([SINE, NO_LOGARITHM], {"sine", "no-logarithm"}),  # both change every case
        ([SINE, HALVED], {"sine", "halved"}),  # both replace one function
        ([SINE, NO_SHIFT], {"sine", "no-shift"}),
        (
            [SINE, ("    return squash", "    x.reshape(3, x.shape[1])\n    return squash")],
            {"sine"},
        ),
        ([SINE, ("x * x + 1", "x**4 + 1")], set()),
        # It equals `halved` wherever gain is 1, and is another mistake.
        ([("gain * x + shift", "(gain * x + shift) / (1 + gain)")], set()),
        ([("+ 1)", "+ 1.001)")], {"padded"}),
        ([("+ 1)", "+ 1.03)")], {"padded"}),
        ([("+ 1)", "+ 4)")], set()),
        ([("+ 1)", "+ 1 + 0.2 / len(x) ** 2)")], set()),  # not one constant
    ],
)
def test_combination_is_named(grade_edits, edits, expected):
    result = grade_edits(*edits)
    assert result.status != "passed"
    assert set(result.mistakes) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("y[n // 3 : 2 * n // 3] += 1", "block of the update: indices `n/3:2n/3` along axis 0"),
        ("y[[0, -1]] += 1", "blocks of the reset and the new: indices `0:n/3` and `2n/3:n`"),
        ("z[:, z.shape[1] // 2 :] += 1", "are at indices `n/2:n` along axis 1"),
        ("y[0 if n == 3 else slice(2, None)] += 1", None),
        ("y = y[:1]", None),
    ],
)
def test_wrong_blocks_are_reported(grade_edits, statement, expected):
    result = grade_edits(
        ("return squash", "y, z = squash"),
        ("/ 4)", f"/ 4)\n    n = len(x)\n    {statement}\n    return y, z"),
    )
    assert result.status == "failed"
    assert expected in result.message if expected else "All wrong elements" not in result.message


def test_gate_is_named_beside_misconception(grade_source, root, index_by_name):
    text = (root / "solutions/05-lstm/lstm.py").read_text()
    text = text.replace("tanh_slope(g), sigmoid_slope(o)", "tanh_slope(g), 1")
    result = index_by_name(grade_source("lstm", text))["lstm_cell_backward"]
    assert result.mistakes == ("lstm-omits-output-slope",)
    assert "block of the output gate: indices `3n/4:n` along axis 0" in result.message


def test_switchable_program_nests_and_restores(assignment):
    program = SwitchableProgram(assignment, assignment.misconceptions)
    activate, reference = program.get_module("toy").activate, assignment.load_reference()
    program.active = ("halved", "sine")
    assert activate(2.0) == activate(x=2.0) == reference.np.sin(1.0)
    with pytest.raises(TypeError):
        activate("text")
    assert program.active == ("halved", "sine")
    program.active = ()
    assert activate(2.0) == reference.activate(2.0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1, 1]", "1, 0.1]", r"misconceptions.py:\d+: padded: constants must map one"),
        ("[0.001, 0.01, 0.1, 1]", "0.1", "constants must map one"),
        ('"epsilon": ', '"other": [1], "epsilon": ', "constants must map one"),
        ('"epsilon"', '"eps"', "cannot take the arguments of squash"),
        ('{"y": (0', '{"w": (0', r"checks.py:\d+: layer: blocks names 'w'"),
        ('(0, ("reset", "update", "new"))', '("reset", "update")', "blocks must map"),
    ],
)
def test_invalid_declaration_is_refused(write_course, tmp_path, old, new, message):
    checks, misconceptions = CHECKS.replace(old, new), MISCONCEPTIONS.replace(old, new)
    write_course(tmp_path, checks, reference=REFERENCE, misconceptions=misconceptions)
    with pytest.raises(GraderError, match=message):
        KeyGenerator(Course(tmp_path).get_assignment("toy"))
