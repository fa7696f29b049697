"""Evaluation of one submission. A self-check and an instructor's run differ only in the key."""

from __future__ import annotations

# Only a failure needs these.
__lazy_modules__ = ["grader.grading.explanation", "grader.grading.substitution"]

from collections.abc import Collection
from contextlib import ExitStack

import numpy as np
from msgspec.structs import replace

from grader.core.result import ExerciseResult, Result
from grader.course.model import Assignment
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.exercise_runs import ExerciseRunner
from grader.grading.explanation import explain_failures
from grader.grading.interface import build_interface
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.submission.selection import Submission
from grader.grading.substitution import (
    ReferenceSources,
    list_earlier_callees,
    load_reference,
    rerun_callers,
    select_substitutes,
)
from grader.sandbox.process import SandboxError
from grader.sandbox.sandbox import Sandbox


def evaluate_submission(
    assignment: Assignment,
    key: AnswerKey,
    submission: Submission,
    sandbox: Sandbox,
    only: Collection[str] = (),
    reference: ReferenceSources | None = None,
) -> Result:
    """Grade the exercises that `only` selects, or all. A SandboxError leaves them unmarked.

    `reference` is needed only where the course's files do not include it.
    """
    interface = build_interface(assignment, key)
    try:
        with ExitStack() as stack, np.errstate(all="ignore"):
            session = sandbox.open_session(submission.sources_by_module, interface)
            runner = ExerciseRunner(assignment, key, submission, stack.enter_context(session))
            evaluations = runner.run_exercises(key.select_exercises(only))
            names = list(evaluations)
            callers = _find_affected_callers(runner, evaluations)
            if callers and (sources := reference or load_reference(assignment)):
                reference_session = stack.enter_context(sandbox.open_session(sources, interface))
                evaluations |= rerun_callers(runner, reference_session, callers)
            results = {name: evaluations[name].build_result() for name in names}
            if any(not e.passed or e.is_rerun for e in evaluations.values()):
                results = explain_failures(runner, evaluations, results)
    except SandboxError as error:
        unmarked = build_unmarked_result(key, f"The grader failed: {error}.")
        return replace(unmarked, file=submission.label)
    return Result(
        assignment=key.assignment,
        file=submission.label,
        exercises=tuple(results.values()),
        notes=(*submission.notes, *session.notes),
        key_fingerprint=key.fingerprint,
        isolation_level=sandbox.isolation_level,
        device=sandbox.device.kind,
        device_name=sandbox.device.name or None,
    )


def build_unmarked_result(key: AnswerKey, reason: str) -> Result:
    exercises = tuple(
        ExerciseResult(
            name=name, status="unmarked", score=None, max_score=e.points, cases=0, message=reason
        )
        for name, e in key.exercises.items()
    )
    return Result(assignment=key.assignment, exercises=exercises, key_fingerprint=key.fingerprint)


def _find_affected_callers(
    runner: ExerciseRunner, evaluations: dict[str, ExerciseEvaluation]
) -> list[ExerciseEvaluation]:
    """Set the `faulty_callees` of `evaluations`, and add any callee that was not selected."""
    callers = [evaluation for evaluation in evaluations.values() if not evaluation.passed]
    for caller in callers:
        callees = list_earlier_callees(runner, caller)
        if unselected := [callee for callee in callees if callee.name not in evaluations]:
            evaluations |= runner.run_exercises(unselected)
        caller.faulty_callees = select_substitutes(
            runner, caller, [evaluations[callee.name] for callee in callees]
        )
    return [caller for caller in callers if caller.faulty_callees]
