"""Matching of wrong outputs to misconceptions. A false match is worse than no match."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import compress

import numpy as np

from grader.grading.diagnosis.agreement import OutputAgreement
from grader.grading.diagnosis.combinations import (
    MIN_CASES,
    match_constant,
    match_masked_pair,
    match_partially,
    match_probed_pair,
)
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.output_signature import OutputSignature

Matches = dict[str, dict[str, np.ndarray]]  # case masks, by output name and misconception id


def match_misconceptions(
    evaluation: ExerciseEvaluation, outputs: dict[str, OutputAgreement], hints: Mapping[str, str]
) -> Matches:
    """Return the cases of each matched misconception. `outputs` has all the wrong outputs."""
    # Two misconceptions can change one output identically. The other outputs break the tie.
    support: Counter[str] = Counter()
    for name, known in evaluation.exercise.signatures.items():
        consistent = set()
        if name in outputs:
            consistent = set(compress(known.ids, (outputs[name].agrees | ~known.differs).all(1)))
        support.update({mistake: 1 if mistake in consistent else -1 for mistake in known.ids})
    matches = {
        name: _select_misconceptions(evaluation, name, output.actual, output.agrees, support, hints)
        for name, output in outputs.items()
    }
    unexplained = {
        name: output
        for name, output in outputs.items()
        if (output.wrong & ~np.any(list(matches[name].values()), axis=0)).any()
    }
    if not unexplained:
        return matches
    exercise = evaluation.exercise
    all_outputs = [outputs.get(n) or OutputAgreement(evaluation, n) for n in exercise.expected]
    probed_pair = match_probed_pair(exercise, all_outputs, hints)
    named_hints = {hints[mistake] for matched in matches.values() for mistake in matched}
    if not named_hints <= {hints[mistake] for mistake in probed_pair}:
        probed_pair = []
    for name, output in unexplained.items():
        mistakes = (
            match_constant(output, hints)
            or probed_pair
            or match_masked_pair(output, hints)
            or match_partially(output, hints)
        )
        known_hints = {hints[mistake] for mistake in matches[name]}
        if not known_hints <= {hints[mistake] for mistake in mistakes}:
            continue  # the two explanations conflict
        for mistake in mistakes:
            cases = output.find_differing_cases(mistake) & output.wrong
            if cases.any() and hints[mistake] not in known_hints:
                matches[name][mistake] = cases
    return matches


def _select_misconceptions(
    evaluation: ExerciseEvaluation,
    name: str,
    actual: OutputSignature,
    agrees: np.ndarray,
    support: Counter[str],
    hints: Mapping[str, str],
) -> dict[str, np.ndarray]:
    """Greedily select the misconception that explains the most remaining cases of output `name`."""
    known, wrong = evaluation.exercise.signatures[name], evaluation.wrong_cases[name]
    selected: dict[str, np.ndarray] = {}
    remaining = np.ones_like(wrong)
    while len(known.ids) and (wrong & remaining).any():
        affected = known.differs & remaining
        counts = (affected & wrong).sum(axis=1) * (agrees | ~affected).all(axis=1)
        if counts.max() < MIN_CASES:
            break
        best_rows = np.flatnonzero(counts == counts.max()).tolist()
        max_support = max(support[known.ids[row]] for row in best_rows)
        best_rows = [row for row in best_rows if support[known.ids[row]] == max_support]
        if len({hints[known.ids[row]] for row in best_rows}) > 1:
            break
        selected[known.ids[best_rows[0]]] = affected[best_rows[0]] & wrong
        remaining &= ~affected[best_rows[0]]
    unexplained = wrong & remaining
    return {
        mistake: cases
        for mistake, cases in selected.items()
        if (
            not unexplained.any()
            or _is_reliable_match(evaluation, name, actual, cases, unexplained)
        )
        and not _is_partial_exception_match(evaluation, actual, cases)
    }


def _is_partial_exception_match(
    evaluation: ExerciseEvaluation, actual: OutputSignature, cases: np.ndarray
) -> bool:
    """Return whether `cases` all raise and the same exception class also occurs on other cases.

    An exception only identifies a set of cases, and two misconceptions can cover almost any set.
    """
    other_hashes = actual.shape_hashes[evaluation.raising_cases & ~cases]
    return bool(
        evaluation.raising_cases[cases].all()
        and np.isin(other_hashes, actual.shape_hashes[cases]).any()
    )


def _is_reliable_match(
    evaluation: ExerciseEvaluation,
    name: str,
    actual: OutputSignature,
    cases: np.ndarray,
    unexplained: np.ndarray,
) -> bool:
    """Return whether a match on `cases` is reliable although `unexplained` cases also fail.

    Floats do not agree by coincidence, but exceptions, shapes and small integers do: an output
    that is always 1 too large also matches "rounds up" wherever that differs from the reference.
    Such a match counts only if the unexplained failures are of another kind.
    """
    if (evaluation.exercise.expected[name].is_inexact & (actual.norms > 0))[cases].all():
        return True
    failure_kinds = np.where(evaluation.raising_cases, 2, actual.shape_hashes != 0)
    return not set(failure_kinds[cases].tolist()) & set(failure_kinds[unexplained].tolist())
