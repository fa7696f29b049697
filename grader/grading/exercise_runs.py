"""Running exercises in a worker session, and comparing their outputs with the key."""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.stubs", "grader.grading.verdicts"]

import dataclasses

from grader.core.values import Raised
from grader.course.model import Assignment
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.finite_differences import find_numerical_differentiation
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.stubs import is_unchanged
from grader.grading.submission.selection import Submission
from grader.grading.verdicts import measure_predictions, replace_outputs, validate_output
from grader.sandbox.process import SandboxError
from grader.sandbox.replies import BatchOutputs, WorkerFailure
from grader.sandbox.session import WorkerSession


@dataclasses.dataclass
class ExerciseRunner:
    assignment: Assignment
    key: AnswerKey
    submission: Submission
    session: WorkerSession
    _has_sent_hidden_cases: bool = False

    def run_exercises(self, exercises: list[ExerciseKey]) -> dict[str, ExerciseEvaluation]:
        """Run all public cases before any hidden case, so quoted output cannot leak those."""
        session = self.session
        if self._has_sent_hidden_cases:
            session.stop_worker()
        self._has_sent_hidden_cases = any(exercise.batches[1].size for exercise in exercises)
        public = [session.run_batch(exercise.batches[0]) for exercise in exercises]
        evaluations = {
            exercise.name: _evaluate_reply(
                self.assignment, exercise, *_run_hidden_cases(session, exercise, reply)
            )
            for exercise, reply in zip(exercises, public)
        }
        for name, evaluation in evaluations.items():
            if evaluation.effects.has_blocked_import and not evaluation.passed:
                raise SandboxError(
                    f"{name} imports a module that is allowed, but that this machine's sandbox "
                    "cannot load. Grade it on a Linux kernel that has Landlock"
                )
            if violation := find_numerical_differentiation(session, evaluation):
                evaluations[name] = ExerciseEvaluation(evaluation.exercise, violation)
            elif not evaluation.passed:
                evaluation.is_unchanged = is_unchanged(
                    self.assignment, self.submission, evaluation.exercise, session.load_report
                )
        return evaluations


def _run_hidden_cases(
    session: WorkerSession, exercise: ExerciseKey, public: BatchOutputs | WorkerFailure
) -> tuple[BatchOutputs | WorkerFailure, bool]:
    """Return the reply for all cases, and whether the worker received any hidden one."""
    if isinstance(public, WorkerFailure) or not exercise.batches[1].size:
        return public, False
    if isinstance(hidden := session.run_batch(exercise.batches[1]), BatchOutputs):
        return public + hidden, True
    step = hidden.step + exercise.public_count if hidden.step >= 0 else -1
    return dataclasses.replace(hidden, step=step), True


def _evaluate_reply(
    assignment: Assignment,
    exercise: ExerciseKey,
    reply: BatchOutputs | WorkerFailure,
    received_hidden_cases: bool,
) -> ExerciseEvaluation:
    measurement = None
    if exercise.has_verdicts and isinstance(reply, BatchOutputs):
        declared, arguments = assignment.exercises[exercise.name], exercise.cases
        if declared.metric is None:
            reply = replace_outputs(
                reply,
                lambda case, output: validate_output(
                    declared, exercise.defaults | arguments[case], output
                ),
            )
        elif not isinstance(predictions := reply.columns[0][0], Raised):
            measurement = measure_predictions(declared.metric, predictions, exercise.labels)
            verdict = None if measurement.share == 1 else measurement.text
            reply = replace_outputs(reply, lambda _case, _output: verdict)
    return ExerciseEvaluation(exercise, reply, received_hidden_cases, measurement)
