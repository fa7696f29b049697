"""Verification of an assignment's stubs, reference, test cases and misconceptions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from grader.core.text import pluralize
from grader.core.values import Column, EncodedValue
from grader.course.hints import read_hints
from grader.course.loading import get_source_location, translate_course_errors
from grader.course.model import Assignment
from grader.course.variants import Program
from grader.declarations import Exercise, get_docstring_line
from grader.grading.diagnosis.diagnosis import diagnose_failure
from grader.grading.evaluation import evaluate_submission
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.grader import Grader
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.keys.cases import Case
from grader.grading.keys.generation import MIN_DETECTING_CASES, KeyGenerator
from grader.grading.keys.oracle import Oracle
from grader.grading.speed.verification import find_speed_problems
from grader.grading.submission.course_files import load_reference_submission, load_stub_submission
from grader.sandbox.replies import BatchOutputs
from grader.sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Verification:
    subject: str
    summary: str
    problems: list[str]


def verify_assignment(assignment: Assignment, secrets: int = 1) -> Verification:
    """Verify the practice key and the grading keys of `secrets` synthetic secrets."""
    generator = KeyGenerator(assignment, with_pairs=False)
    seeds = [None, *(f"verify {number}" for number in range(secrets))]
    keys = [AnswerKey.from_bytes(generator.generate_key(seed).to_bytes()) for seed in seeds]
    invariant_violations = generator.find_invariant_violations()
    with translate_course_errors(assignment.course.root), np.errstate(all="ignore"):
        problems = [*find_stub_problems(assignment), *invariant_violations]
        problems += _find_public_labels(assignment, keys)
        with Sandbox() as sandbox:
            grader = Grader(assignment, keys[0], sandbox)
            if grader.speed_scorer:
                problems += find_speed_problems(grader.speed_scorer)
            for key in keys:
                problems += _find_grading_problems(assignment, key, grader.sandbox)
                problems += _find_case_problems(assignment, key)
                problems += _find_misconception_problems(generator, key)
    exercises = keys[0].exercises.values()
    summary = [
        pluralize(len(exercises), "exercise"),
        pluralize(sum(len(exercise.cases) for exercise in exercises), "case"),
        pluralize(len(assignment.misconceptions), "misconception"),
        pluralize(sum(len(exercise.conditions) for exercise in exercises), "condition"),
        pluralize(sum(len(exercise.laws) for exercise in assignment.exercises.values()), "law"),
    ]
    if assignment.manual_parts:
        summary.insert(1, pluralize(len(assignment.manual_parts), "manual part"))
    return Verification(assignment.name, ", ".join(summary), list(dict.fromkeys(problems)))


def find_stub_problems(assignment: Assignment) -> Iterator[str]:
    program = Program(assignment)
    if not assignment.readme_file.is_file():
        yield f"{assignment.readme_file} is missing."
    for name in read_hints(assignment).keys() - assignment.exercises.keys():
        yield f"{assignment.hints_file}: {name} is not an exercise."
    for exercise in assignment.exercises.values():
        reference = program.find_target(exercise)[1]
        stub = _find_stub(assignment, exercise)
        strategy_location = get_source_location(exercise.strategy)
        if stub is None:
            module, qualname = assignment.resolve_target(exercise.target, strategy_location)
            file = assignment.directory / assignment.student_paths[module]
            yield f"{strategy_location}: {file} has no stub for {qualname}."
            continue
        stub_location = locate_stub(assignment, exercise)
        actual, expected = _format_signature(stub), _format_signature(reference)
        if actual != expected:
            yield f"{stub_location}: the stub takes {actual} and the reference {expected}."
        if not (get_docstring_line(stub) or "." in exercise.target):  # a class may specify it
            yield f"{stub_location}: the stub needs a docstring, which is the specification."
        for callee in set(exercise.must_call) - assignment.exercises.keys():
            yield f"{strategy_location}: must_call names {callee}, which is no exercise."


def locate_stub(assignment: Assignment, exercise: Exercise) -> str:
    """Return "file:line" of the stub, or of the reference from which it is generated."""
    location = get_source_location(_find_stub(assignment, exercise))
    if Path(location.rpartition(":")[0]).is_file():
        return location
    return get_source_location(Program(assignment).find_target(exercise)[1])


def _find_stub(assignment: Assignment, exercise: Exercise) -> Any:
    location = get_source_location(exercise.strategy)
    name, qualname = assignment.resolve_target(exercise.target, location)
    with translate_course_errors(assignment.course.root):
        module = assignment.create_stub_loader().import_module(name)
    try:
        return attrgetter(qualname)(module)
    except AttributeError:
        return None


def _format_signature(function: Callable[..., object]) -> str:
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def _find_grading_problems(
    assignment: Assignment, key: AnswerKey, sandbox: Sandbox
) -> Iterator[str]:
    result = evaluate_submission(assignment, key, load_reference_submission(assignment), sandbox)
    yield from (f"{assignment.reference_file}: {note}" for note in result.notes)
    for exercise in result.exercises:
        if exercise.status != "passed":
            target = Program(assignment).find_target(assignment.exercises[exercise.name])[1]
            location = get_source_location(target)
            yield f"{location}: the reference {exercise.name} does not pass. {exercise.message}"
    result = evaluate_submission(assignment, key, load_stub_submission(assignment), sandbox)
    for exercise in result.exercises:
        declared = assignment.exercises[exercise.name]
        # A metric may only call the other exercises, and so have no stub of its own.
        if exercise.status != "todo" and not (declared.metric and exercise.cause):
            location = locate_stub(assignment, declared)
            yield f"{location}: {exercise.name} must raise NotImplementedError."


def _find_public_labels(assignment: Assignment, keys: list[AnswerKey]) -> Iterator[str]:
    """`keys` begins with the practice key, whose labels a handout holds."""
    for name, exercise in assignment.exercises.items():
        labels = [EncodedValue.from_value(key.exercises[name].labels) for key in keys]
        if exercise.metric and labels[0] in labels[1:]:
            yield (
                f"{get_source_location(exercise.strategy)}: {name} is graded on the practice "
                "labels, which students have. Sample the test set with `draw.rng`."
            )


def _find_case_problems(assignment: Assignment, key: AnswerKey) -> Iterator[str]:
    for name, exercise in assignment.exercises.items():
        if (case_count := len(key.exercises[name].cases)) < exercise.cases:
            location = get_source_location(exercise.strategy)
            yield (
                f"{location}: the strategy gave {case_count} distinct cases of "
                f"{exercise.cases}. Widen it, or ask for fewer with `cases=`."
            )
        for text, holds in key.exercises[name].conditions.items():
            if holds.all() or not holds.any():
                quantifier = "every" if holds.all() else "no"
                location = get_source_location(exercise.conditions[text])
                yield f'{location}: "{text}" holds on {quantifier} case of {name}.'
        for group, declared in zip(key.exercises[name].groups, exercise.groups):
            prefix = f'{get_source_location(declared.holds)}: the group "{group.text}" of {name}'
            if group.cases.all() or not group.cases.any():
                yield f"{prefix} has {'every' if group.cases.all() else 'no'} case."
            elif not group.outputs:
                yield f"{prefix} earns nothing, since a constant or memorised answer passes it."


def _find_misconception_problems(generator: KeyGenerator, key: AnswerKey) -> Iterator[str]:
    """Evaluate each misconception as a submission, and check its detection and diagnosis."""
    cases = {name: [Case.from_arguments(a) for a in e.cases] for name, e in key.exercises.items()}
    for misconception_id, misconception in generator.assignment.misconceptions.items():
        location = f"{get_source_location(misconception.variant)}: {misconception_id}"
        evaluations = [
            _evaluate_misconception(oracle, key.exercises[name], cases[name], misconception_id)
            for name, oracle in generator.oracles.items()
            if misconception_id in oracle.variants
        ]
        detecting_count = max(
            (int(evaluation.failing_cases.sum()) for evaluation in evaluations), default=0
        )
        diagnosed = set().union(
            *(
                diagnose_failure(evaluation, key.hints).misconception_ids
                for evaluation in evaluations
            )
        )
        if not misconception.hint:
            yield f"{location} needs a docstring, which is the advice."
        elif detecting_count < MIN_DETECTING_CASES:
            count_text = pluralize(detecting_count, "case")
            yield f"{location} is caught by {count_text}, and needs {MIN_DETECTING_CASES}."
        elif not diagnosed and (crashing := [e for e in evaluations if e.raising_cases.all()]):
            class_name = crashing[0].get_exception(0).classes[0]
            yield f"{location} raises {class_name} on every case, as any crash would."
        elif others := [other for other in diagnosed if key.hints[other] != misconception.hint]:
            yield f"{location} is taken for {min(others)}, which gives different advice."
        elif not diagnosed:
            equivalent = _find_equivalent_misconception(evaluations, misconception_id)
            yield f"{location} cannot be told from {equivalent}, whose advice differs."


def _evaluate_misconception(
    oracle: Oracle, exercise: ExerciseKey, cases: list[Case], misconception_id: str
) -> ExerciseEvaluation:
    outputs = [oracle.get_variant_output(misconception_id, case) for case in cases]
    columns = [Column.from_encoded(column) for column in zip(*outputs)]
    return ExerciseEvaluation(exercise, BatchOutputs(columns))


def _find_equivalent_misconception(
    evaluations: list[ExerciseEvaluation], misconception_id: str
) -> str:
    for known in (c for evaluation in evaluations for c in evaluation.exercise.signatures.values()):
        rows = dict(zip(known.ids, np.hstack([known.shape_hashes, known.weighted_sums])))
        if (own := rows.pop(misconception_id, None)) is not None:
            for other, row in rows.items():
                if np.allclose(row, own):
                    return other
    return "another misconception"
