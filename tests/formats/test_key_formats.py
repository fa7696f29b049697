"""Two keys of one exercise, which adds 2**60 to a uint8 array. Never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

from grader.core.values import Column, EncodedValue
from grader.grading.diagnosis.diagnosis import diagnose_failure
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.keys.answer_key import AnswerKey
from grader.sandbox.replies import BatchOutputs


def read_key(version):
    return AnswerKey.from_bytes((Path(__file__).with_name(version) / "integers.key").read_bytes())


def evaluate_function(key, function):
    exercise = key.exercises["shift"]
    outputs = (EncodedValue.from_value(function(case["x"].astype(int))) for case in exercise.cases)
    return ExerciseEvaluation(exercise, BatchOutputs([Column.from_encoded(outputs)]))


@pytest.mark.parametrize(
    ("version", "fingerprint", "dtype", "is_exact"),
    [("v1", "42de438a6eb3", np.int64, False), ("v2", "9ca14c52efcc", np.uint8, True)],
)
def test_a_key_grades_as_it_did_when_written(version, fingerprint, dtype, is_exact):
    key = read_key(version)
    assert key.fingerprint == fingerprint
    assert key.exercises["shift"].cases[0]["x"].dtype == dtype
    assert evaluate_function(key, lambda x: x + 2**60).passed
    assert evaluate_function(key, lambda x: x * 0 + 2**60).passed != is_exact
    doubled = evaluate_function(key, lambda x: 2 * (x + 2**60))
    assert diagnose_failure(doubled, key.hints).misconception_ids == {"doubled"}


def test_format_2_lists_its_data_files():
    assert [file.path for file in read_key("v2").data_files] == ["solutions/01-toy/exponent.txt"]
