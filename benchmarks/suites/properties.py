"""pytest with Hypothesis, run in a submission's directory, with one example per key case.

The strategies are the course's own, so cases are of the same kind, with arrays filled from a seed.
"""

import copy
import importlib
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from stored import assert_close

from grader.course.draw import CaseRejected, Draw
from grader.course.model import Course

ASSIGNMENT = Course.get_installed().get_assignment(os.environ["ASSIGNMENT"])
REFERENCE = ASSIGNMENT.load_reference()
BASE_SETTINGS = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("name", ASSIGNMENT.exercises)
def test_function(name: str) -> None:
    @settings(BASE_SETTINGS, max_examples=ASSIGNMENT.exercises[name].cases)
    @given(st.data())
    def assert_case_passes(data: st.DataObject) -> None:
        compare_on_one_case(name, data)

    assert_case_passes()


def compare_on_one_case(name: str, data: st.DataObject) -> None:
    rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    draw = Draw(lambda maximum: data.draw(st.integers(0, maximum)), data.draw, rng, by_hand=False)
    try:
        arguments = ASSIGNMENT.exercises[name].strategy(draw, REFERENCE)
    except CaseRejected:
        reject()
    expected = getattr(REFERENCE, name)(**copy.deepcopy(arguments))
    assert_close(getattr(importlib.import_module(ASSIGNMENT.name), name)(**arguments), expected)
