"""The diagnosis of each wrong output: a misconception, or else a pattern and a condition."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from grader.grading.diagnosis.agreement import OutputAgreement
from grader.grading.diagnosis.blocks import describe_wrong_blocks
from grader.grading.diagnosis.conditions import FailureCondition, find_separating_condition
from grader.grading.diagnosis.exception_patterns import match_exception_patterns
from grader.grading.diagnosis.misconceptions import match_misconceptions
from grader.grading.diagnosis.value_patterns import match_value_patterns
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.output_signature import OutputSignature


@dataclass(frozen=True)
class OutputDiagnosis:
    hints: dict[str, str]  # by mistake id
    is_misconception: bool  # the ids are the course's misconceptions, not generic patterns
    cases: np.ndarray  # a mask of the cases that show the first misconception, or all wrong ones
    condition: FailureCondition | None = None
    blocks_sentence: str | None = None  # where the wrong elements are


@dataclass(frozen=True)
class Diagnosis:
    outputs: dict[str, OutputDiagnosis]  # by output name
    failure_signature: str | None = None

    @property
    def misconception_ids(self) -> set[str]:
        matched = (output.hints for output in self.outputs.values() if output.is_misconception)
        return set().union(*matched)

    def drop_hints(self) -> Diagnosis:
        outputs = {name: OutputDiagnosis({}, False, o.cases) for name, o in self.outputs.items()}
        return Diagnosis(outputs, self.failure_signature)


def diagnose_failure(
    evaluation: ExerciseEvaluation,
    hints: Mapping[str, str],
    passed_callees: Iterable[ExerciseKey] = (),
) -> Diagnosis:
    """Diagnose each wrong output. `hints` maps misconception ids to their hints."""
    exercise, raising = evaluation.exercise, evaluation.raising_cases
    if not evaluation.wrong_cases or evaluation.is_stub:
        return Diagnosis({})
    agreements = {name: OutputAgreement(evaluation, name) for name in evaluation.wrong_cases}
    matches = match_misconceptions(evaluation, agreements, hints)
    # Exceptions alone are insufficient evidence of a misconception that a passed callee excludes.
    unlikely = {mistake for callee in passed_callees for mistake in callee.misconception_ids}
    outputs = {}
    for name, wrong_cases in evaluation.wrong_cases.items():
        matched = {
            mistake: cases
            for mistake, cases in matches[name].items()
            if mistake not in unlikely or not raising[cases].all()
        }
        blocks = describe_wrong_blocks(evaluation, name)
        if matched:
            output_hints = {mistake: hints[mistake] for mistake in matched}
            cases = next(iter(matched.values()))
            outputs[name] = OutputDiagnosis(output_hints, True, cases, None, blocks)
        else:
            condition = find_separating_condition(exercise.conditions, wrong_cases)
            if condition is None and raising.any():  # two faults can mask each other's condition
                condition = find_separating_condition(exercise.conditions, raising, "raises")
            output_hints = match_exception_patterns(evaluation)
            if not exercise.has_verdicts:
                output_hints |= match_value_patterns(evaluation, name)
            outputs[name] = OutputDiagnosis(output_hints, False, wrong_cases, condition, blocks)
    signatures = {name: agreement.actual for name, agreement in agreements.items()}
    return Diagnosis(outputs, _compute_failure_signature(signatures))


def _compute_failure_signature(signatures: dict[str, OutputSignature]) -> str:
    """Return a hash that is equal for submissions with the same wrong outputs."""
    digest = hashlib.sha256()
    for name, signature in signatures.items():
        # Adding zero converts -0.0 to 0.0.
        rounded = np.round(np.arcsinh(signature.weighted_sums), 3) + 0.0
        digest.update(name.encode() + signature.shape_hashes.tobytes() + rounded.tobytes())
    return digest.hexdigest()[:10]
