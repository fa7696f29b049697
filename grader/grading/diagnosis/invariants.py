"""Invariants (`law` in a course) between a student's functions. They never affect a score."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.core.values import Raised
from grader.course.model import Assignment
from grader.declarations import Predicate, get_docstring_line
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.sandbox.batch import Batch, build_call
from grader.sandbox.process import SandboxError
from grader.sandbox.replies import BatchOutputs
from grader.sandbox.session import WorkerSession

MAX_CASES = 4


class InvariantResult(NamedTuple):
    description: str
    holds: bool
    partner: str  # the other exercise that the invariant calls
    partner_passed: bool


class ModuleProxy:
    """A proxy for the student's module that runs each call in the worker process."""

    def __init__(self, session: WorkerSession, evaluations: dict[str, ExerciseEvaluation]) -> None:
        self._session, self._evaluations = session, evaluations
        self._called: dict[str, None] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        evaluation = self._evaluations[name]

        def call(*args: Any, **kwargs: Any) -> Any:
            self._called[name] = None
            if evaluation.failure:
                raise RuntimeError(f"{name} has a worker failure: {evaluation.failure.reason}")
            parameters = evaluation.exercise.parameters
            calls = [build_call(dict(zip(parameters, args)) | kwargs, parameters)]
            batch = Batch.from_calls(name, calls, len(evaluation.exercise.expected))
            reply = self._session.run_batch(batch)
            if not isinstance(reply, BatchOutputs) or isinstance(reply.columns[0][0], Raised):
                raise RuntimeError(f"{name} raised an exception or the worker failed")
            values = tuple(column[0] for column in reply.columns)
            return values if len(values) > 1 else values[0]

        return call


def check_invariants(
    assignment: Assignment,
    session: WorkerSession,
    evaluation: ExerciseEvaluation,
    evaluations: dict[str, ExerciseEvaluation],
) -> InvariantResult | None:
    """Return the result of the first decidable invariant on failed public cases, or None."""
    exercise = evaluation.exercise
    wrong_cases = evaluation.failing_cases & ~evaluation.raising_cases
    cases = np.flatnonzero(wrong_cases[: exercise.public_count]).tolist()
    if not (exercise.has_invariants and cases):
        return None
    sampled = cases[:: -max(1, len(cases) // MAX_CASES)][:MAX_CASES]  # the largest first
    arguments = [exercise.defaults | exercise.cases[case] for case in sampled]
    for invariant in assignment.exercises[exercise.name].laws:
        proxy = ModuleProxy(session, evaluations)
        holds = _evaluate_invariant(invariant, proxy, arguments)
        partners = [name for name in proxy._called if name != exercise.name]
        if holds is not None and partners:
            partner = min(partners, key=lambda name: evaluations[name].passed)
            return InvariantResult(
                get_docstring_line(invariant), holds, partner, evaluations[partner].passed
            )
    return None


def _evaluate_invariant(
    invariant: Predicate, proxy: ModuleProxy, cases: list[dict[str, Any]]
) -> bool | None:
    try:
        return all(invariant(proxy, **copy.deepcopy(arguments)) for arguments in cases)
    except SandboxError:
        raise
    except Exception:  # undecidable: a wrong output can have any type or shape
        return None
