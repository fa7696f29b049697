"""The description of an assignment that is sent to a worker process."""

from __future__ import annotations

from functools import lru_cache

from grader.course.model import Assignment
from grader.grading.keys.answer_key import AnswerKey
from grader.sandbox.session import Interface


@lru_cache(maxsize=1)  # every submission of a class has the same one
def build_interface(assignment: Assignment, key: AnswerKey) -> Interface:
    analytic = [name for name, exercise in key.exercises.items() if exercise.analytic]
    tensors = [name for name, exercise in key.exercises.items() if exercise.tensors]
    return Interface(
        {name: exercise.target for name, exercise in key.exercises.items()},
        analytic,
        tensors,
        assignment.drivers_source,
        key.limits.banned,
        assignment.given_data,
        key.limits.kernels,
    )
