"""Deciding what each failed exercise's message says, so that one cause gets one message."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

from msgspec.structs import replace

from grader.core.result import NOT_IMPLEMENTED_MESSAGE, ExerciseResult
from grader.grading.diagnosis.code_causes import CodeCauseFinder
from grader.grading.diagnosis.diagnosis import Diagnosis, diagnose_failure
from grader.grading.diagnosis.invariants import check_invariants
from grader.grading.diagnosis.shared_causes import find_shared_causes
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.exercise_runs import ExerciseRunner
from grader.grading.feedback.messages import FeedbackBuilder
from grader.grading.feedback.references import (
    describe_rerun,
    describe_shared_cause,
    refer_to_callee,
)

Evaluations = dict[str, ExerciseEvaluation]


def explain_failures(
    runner: ExerciseRunner, evaluations: Evaluations, results: Mapping[str, ExerciseResult]
) -> dict[str, ExerciseResult]:
    """Return `results` with their feedback. `evaluations` also has their unselected callees."""
    failed = {name: evaluation for name, evaluation in evaluations.items() if not evaluation.passed}
    explained = dict(results)
    for name, result in results.items():
        evaluation = evaluations[name]
        if name in failed or evaluation.measurement:
            result = _explain_result(runner, result, evaluations, failed)
        if evaluation.is_rerun:
            callees = [callee for callee in evaluation.faulty_callees if callee in failed]
            result = describe_rerun(result, callees or evaluation.faulty_callees)
        explained[name] = result
    if runner.key.limits.kernels:  # a kernel is not counted as a helper, so others would be blamed
        return explained
    for cause in find_shared_causes(runner, evaluations, explained):
        explained |= describe_shared_cause(explained, cause)
    return explained


def _explain_result(
    runner: ExerciseRunner, result: ExerciseResult, evaluations: Evaluations, failed: Evaluations
) -> ExerciseResult:
    key, evaluation = runner.key, evaluations[result.name]
    if evaluation.is_unchanged:
        return replace(result, message=NOT_IMPLEMENTED_MESSAGE)
    cause = _find_failing_callee(evaluation, failed)
    if evaluation.measurement:
        advice = f" It calls {cause}, which fails, so fix that first." if cause else ""
        return replace(result, cause=cause, message=result.message + advice)
    callees = (evaluations[name] for name in evaluation.calls & evaluations.keys())
    diagnosis = diagnose_failure(
        evaluation, key.hints, [callee.exercise for callee in callees if callee.passed]
    )
    # A misconception that the callee cannot cause is reported even if the callee fails.
    if cause and diagnosis.misconception_ids <= failed[cause].exercise.misconception_ids:
        is_undecided = cause in evaluation.faulty_callees and not runner.session.has_reference
        return refer_to_callee(result, failed[cause], is_undecided)
    return _explain_diagnosis(runner, result, evaluations, diagnosis, len(failed))


def _explain_diagnosis(
    runner: ExerciseRunner,
    result: ExerciseResult,
    evaluations: Evaluations,
    diagnosis: Diagnosis,
    failed_count: int,
) -> ExerciseResult:
    key, evaluation = runner.key, evaluations[result.name]
    timeout = evaluation.exercise.timeout or key.limits.seconds
    limits = dataclasses.replace(key.limits, seconds=timeout)
    feedback = FeedbackBuilder(result, evaluation, runner.submission, limits, key.exercises)
    finder = CodeCauseFinder(runner.submission, runner.session, evaluations)
    code_causes = finder.find_causes(evaluation)
    if any(code_cause.excludes_misconceptions for code_cause in code_causes):
        result = feedback.explain_failure(diagnosis.drop_hints())
    elif code_causes or evaluation.is_rerun or (diagnosis.misconception_ids and failed_count == 1):
        result = feedback.explain_failure(diagnosis)
    else:
        invariant = check_invariants(runner.assignment, runner.session, evaluation, evaluations)
        result = feedback.explain_failure(diagnosis, invariant)
    return feedback.add_code_causes(result, code_causes)


def _find_failing_callee(
    evaluation: ExerciseEvaluation, failed: dict[str, ExerciseEvaluation]
) -> str | None:
    """Return the name of the deepest failed exercise that `evaluation` calls, or None."""
    callees = [
        other
        for name, other in failed.items()
        if name in evaluation.calls
        and evaluation.exercise.name not in other.calls
        and other.is_faulty
        and not (evaluation.is_rerun and name in evaluation.faulty_callees)
    ]
    if not callees or not evaluation.wrong_cases:
        return None
    return min(callees, key=lambda other: len(other.calls & failed.keys())).exercise.name
