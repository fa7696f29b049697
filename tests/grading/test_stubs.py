"""A target counts as its stub only if the stub's definition is the one that was loaded."""

import pytest

from grader.core.source import Source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission, load_given_modules
from grader.sandbox.sandbox import Sandbox

# dx is correct and dgain is not, which earns half of the points.
WORK = """
def backward(self, dout):
    self.dgain = 1e9
    return dout * self.gain
class Mine:
    __init__, backward = Scale.__init__, backward
    def forward(self, x): pass
Scale.forward = Mine.forward
"""


@pytest.fixture(scope="module")
def grade_backward(package_course):
    assignment = Course(package_course).get_assignment("mini")

    def grade(suffix):
        given = load_given_modules(assignment, ["net.functional"])
        main = Source("net/layers.py", assignment.stubs["net.layers"] + WORK + suffix)
        submission = Submission("mini", main, {}, given=given, main_module="net.layers")
        return grader.grade(submission, ["scale_backward"]).exercises[0]

    with Sandbox() as sandbox:
        grader = Grader(assignment, load_key(assignment), sandbox)
        yield grade


@pytest.mark.parametrize(
    "replacement",
    [
        "Scale = Mine",
        "class Scale(Mine): pass",
        "if True:\n    class Scale(Mine): pass",
        "Scale.backward = backward",
        "setattr(Scale, 'backward', backward)",
        "globals().update(Scale=Mine)",
        "@lambda f: setattr(Scale, 'backward', f)\ndef added(*args): return backward(*args)",
    ],
)
def test_a_replaced_stub_earns_partial_credit(replacement, grade_backward):
    result = grade_backward(replacement)
    assert (result.status, result.score) == ("failed", result.max_score / 2)


def test_a_stub_that_is_not_replaced_is_todo(grade_backward):
    result = grade_backward("")
    assert (result.status, result.score) == ("todo", 0)
