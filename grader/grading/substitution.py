"""Charging one fault once: a caller is rerun with the reference in place of its faulty callees.

The reference runs in a worker of its own, and answers only for the callees chosen here.
"""

from __future__ import annotations

import ast
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from grader.core.schema import validate
from grader.core.source import Source
from grader.core.source_analysis import is_stub
from grader.course.model import Assignment
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.exercise_runs import ExerciseRunner
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.keys.store import get_handout_key_path
from grader.grading.stubs import find_definition, find_stub
from grader.grading.submission.course_files import load_reference_submission
from grader.sandbox.protocol import Packet
from grader.sandbox.session import WorkerSession

ReferenceSources = dict[str, Source]  # by module name, the main one first
MAX_CACHED_BYTES = 64 << 20


class AnswerCache:
    """The reference's answers. Correct callers in one class mostly pass it the same arguments."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, bytes], Packet] = {}
        self._byte_count = 0

    def call_reference(
        self, reference: WorkerSession, name: str, header: Any, body: bytes
    ) -> Packet:
        if answer := self._answers.get(call := (repr(header), body)):
            return answer
        answer = reference.call_reference(name, header, body)
        if self._byte_count < MAX_CACHED_BYTES:
            self._answers[call] = answer
            self._byte_count += len(call[0]) + len(body) + len(repr(answer[0])) + len(answer[1])
        return answer


@lru_cache(maxsize=1)
def _get_answer_cache(key: AnswerKey) -> AnswerCache:
    return AnswerCache()


def get_reference_path(root: Path, assignment: Assignment) -> Path:
    """Return where an autograder has the reference. A handout never has this file."""
    return get_handout_key_path(root, assignment).with_suffix(".reference")


@lru_cache(maxsize=1)
def load_reference(assignment: Assignment) -> ReferenceSources | None:
    """Return None in a handout."""
    if assignment.course.has_solutions:
        return load_reference_submission(assignment).sources_by_module
    if not (path := get_reference_path(assignment.course.root, assignment)).is_file():
        return None
    return validate(msgspec.json.decode(path.read_bytes()), ReferenceSources, path)


def list_earlier_callees(
    runner: ExerciseRunner, evaluation: ExerciseEvaluation
) -> list[ExerciseKey]:
    """Return the functions that the exercise of `evaluation` may call, and that precede it."""
    functions, exercises = runner.session.load_report.functions, runner.key.exercises
    caller = evaluation.exercise
    if caller.name not in functions or caller.workloads:  # a timed function runs as submitted
        return []
    dependencies = functions[caller.name].dependencies  # `calls` ends at the first exception

    def precedes_caller(callee: ExerciseKey) -> bool:
        first, second = (find_stub(runner.assignment, e) for e in (callee, caller))
        if first and second and callee.target.module == caller.target.module:
            return first.lineno < second.lineno
        return [*exercises].index(callee.name) < [*exercises].index(caller.name)

    return [
        callee
        for name, callee in exercises.items()
        if (name in evaluation.calls or callee.target.qualname in dependencies)
        and name in functions
        and "." not in callee.target.qualname
        and not (callee.has_driver and callee.target.mutated)
        and precedes_caller(callee)
    ]


def select_substitutes(
    runner: ExerciseRunner, caller: ExerciseEvaluation, callees: list[ExerciseEvaluation]
) -> list[str]:
    """Return the names of those `callees` that are written, and that may make `caller` fail.

    A cycle is judged by the calls made: by names, `W.T` depends on whatever assigns a global `T`.
    """

    def is_written(callee: ExerciseEvaluation) -> bool:
        definition = find_definition(runner.submission, callee.exercise)
        is_empty = isinstance(definition, ast.FunctionDef) and is_stub(definition)
        return not (callee.is_stub or is_empty or isinstance(definition, ast.ClassDef))

    faulty = [
        callee.exercise.name
        for callee in callees
        if (callee.wrong_cases or callee.failure)
        and caller.exercise.name not in callee.calls
        and is_written(callee)
    ]
    is_affected = caller.failure or (caller.wrong_cases and caller.calls.intersection(faulty))
    return faulty if is_affected and not caller.is_unchanged else []


def rerun_callers(
    runner: ExerciseRunner, reference: WorkerSession, callers: list[ExerciseEvaluation]
) -> dict[str, ExerciseEvaluation]:
    """Return the evaluations that replace those of `callers`. None has a lower score."""
    substitutes = {caller.exercise.name: caller.faulty_callees for caller in callers}
    call_reference = partial(_get_answer_cache(runner.key).call_reference, reference)
    runner.session.use_reference(call_reference, substitutes)
    reruns = runner.run_exercises([caller.exercise for caller in callers])
    for caller in callers:
        rerun = reruns[name := caller.exercise.name]
        # A cache of the reference's own format, or a detached tensor, can break a correct caller.
        is_comparable = not any(
            (callee := runner.key.exercises[callee_name]).has_driver or callee.tensors
            for callee_name in caller.faulty_callees
        )
        if rerun.score > caller.score or (rerun.score == caller.score and is_comparable):
            rerun.faulty_callees, rerun.is_rerun = caller.faulty_callees, True
        else:
            del reruns[name], substitutes[name]
    return reruns
