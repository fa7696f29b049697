"""Matching of an output that no single signature explains: two mistakes, or another constant."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from grader.grading.diagnosis.agreement import OutputAgreement
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.output_signature import combine_outputs

MIN_CASES = 3
MAX_CANCELLED_SHARE = 0.05  # of the failing cases, where a pair is correct and a member is not
MAX_INTERACTION_SHARE = 0.1  # of the cases, where one member has an effect only beside the other
Hints = Mapping[str, str]


def match_constant(output: OutputAgreement, hints: Hints) -> list[str]:
    """Match an output that lies between two adjacent values of a free constant on every case."""
    ids, differs, errors = output.known.ids, output.known.differs, output.errors
    candidates = []
    for row in range(len(ids) - 1):
        if ids[row] == ids[row + 1] and output.wrong.sum() >= MIN_CASES:
            rows = slice(row, row + 2)
            is_between = (errors[row] * errors[row + 1] < 0) & output.has_same_shape[rows].all(0)
            fits = (is_between | output.agrees[rows].any(axis=0)) & differs[rows].any(axis=0)
            if fits[output.wrong | differs[rows].all(axis=0)].all():
                candidates.append([ids[row]])
    return _select_shared(candidates, hints)


def match_probed_pair(
    exercise: ExerciseKey, outputs: Sequence[OutputAgreement], hints: Hints
) -> list[str]:
    """Match all `outputs` of `exercise` to the pairs that its key has signatures of."""
    if (pairs := exercise.pairs) is None:
        return []
    shape_hashes = combine_outputs(output.actual.shape_hashes for output in outputs)
    weighted_sums = combine_outputs(output.actual.weighted_sums for output in outputs)
    tolerances = combine_outputs(output.tolerances for output in outputs)
    agrees = (shape_hashes[pairs.cases] == pairs.shape_hashes) & (
        np.abs(weighted_sums[pairs.cases] - pairs.weighted_sums) <= tolerances[pairs.cases]
    )
    # A pair can equal a third misconception, and then its probes show nothing new.
    is_unexplained = np.any([o.wrong & ~o.agrees.any(axis=0) for o in outputs], axis=0)
    matches = agrees.all(axis=1) & is_unexplained[pairs.cases].any(axis=1)
    candidates = [[pairs.ids[index] for index in row] for row in pairs.members[matches]]
    return _select_shared((pair for pair in candidates if _is_consistent(pair, outputs)), hints)


def _is_consistent(pair: list[str], outputs: Sequence[OutputAgreement]) -> bool:
    """Return whether `outputs` fit the two single signatures on the cases other than the probes."""
    # Each is indexed by member, output and case.
    differs = np.array([[o.find_differing_cases(mistake) for o in outputs] for mistake in pair])
    agrees = np.array([[o.find_agreeing_cases(mistake) for o in outputs] for mistake in pair])
    wrong = np.array([output.wrong for output in outputs])
    failing = wrong.any(axis=0)
    # Where one undoes part of the other, a third mistake alone is the simpler explanation.
    if (differs.any(axis=(0, 1)) & ~failing).sum() > MAX_CANCELLED_SHARE * failing.sum():
        return False
    is_predicted = np.where(differs.any(axis=0), (differs & agrees).any(axis=0), ~wrong)
    # One member can amplify an effect of the other that is within the tolerance alone.
    changes = np.array([[o.find_changed_cases(mistake) for o in outputs] for mistake in pair])
    fits = is_predicted.all(axis=0) | changes.any(axis=1).all(axis=0)
    return bool(fits.mean() >= 1 - MAX_INTERACTION_SHARE)


def match_masked_pair(output: OutputAgreement, hints: Hints) -> list[str]:
    """Match two misconceptions that each agree on the cases that the other does not change."""
    known, differs = output.known, output.known.differs
    # Element [a, b] of a product with `unaffected` counts the cases of row a outside row b's.
    unaffected = (~differs).T.astype(np.float32)
    conflicts = _find_conflicts(output) @ unaffected
    first, second = np.nonzero(np.triu((conflicts == 0) & (conflicts.T == 0), 1))
    # Exceptions, shapes and integers agree by coincidence, so it takes twice as many of them.
    weights = output.wrong * np.where(output.is_distinctive, 1, 0.5)
    is_evidence = differs & output.agrees
    # Two sets of exceptions can cover any crash, so one member has to explain them all.
    is_evidence &= ~output.raising | is_evidence[:, output.raising].all(axis=1, keepdims=True)
    evidence = (is_evidence * weights).astype(np.float32) @ unaffected
    is_shown = np.array([evidence[first, second], evidence[second, first]]) >= MIN_CASES
    matches = is_shown.all(axis=0)
    for index in np.flatnonzero(is_shown.sum(axis=0) == 1):
        matches[index] = _is_additive(output, int(first[index]), int(second[index]))
    rows = zip(first[matches], second[matches])
    return _select_shared(([known.ids[a], known.ids[b]] for a, b in rows), hints)


def _is_additive(output: OutputAgreement, a: int, b: int) -> bool:
    """Return whether the errors of `a` and `b` add up to the actual error on their overlap."""
    residuals = output.errors[a] + output.known.weighted_sums[b] - output.correct_sums
    overlap = output.known.differs[a] & output.known.differs[b]
    if not ((np.abs(residuals) <= output.tolerances) & output.wrong)[overlap].all():
        return False
    evidence = overlap & output.is_distinctive & ~output.agrees[a] & ~output.agrees[b]
    return bool(evidence.sum() >= MIN_CASES)


def match_partially(output: OutputAgreement, hints: Hints) -> list[str]:
    """Match a misconception that agrees except where another fault raises or changes the shape.

    Other wrong numbers cannot be excused in this way: an unknown mistake often equals a similar
    known one on the degenerate cases, such as those with one sample.
    """
    known, is_reshaped = output.known, output.actual.shape_hashes != 0
    is_excused = is_reshaped & (known.shape_hashes == 0)
    is_evidence = (
        known.differs & output.agrees & output.wrong & output.is_distinctive & ~is_reshaped
    )
    min_counts = np.maximum(2 * MIN_CASES, known.differs.sum(axis=1) / 2)
    matches = (is_evidence.sum(axis=1) >= min_counts) & (is_excused | ~_find_conflicts(output)).all(
        1
    )
    return _select_shared(([known.ids[row]] for row in np.flatnonzero(matches)), hints)


def _find_conflicts(output: OutputAgreement) -> np.ndarray:
    """Return a (row, case) mask of where the output is not that of the misconception alone."""
    return np.where(output.known.differs, ~output.agrees, output.wrong)


def _select_shared(candidates: Iterable[list[str]], hints: Hints) -> list[str]:
    """Return the ids of the first candidate whose hints every candidate has."""
    first, *others = list(candidates) or [[]]
    by_hint = {hints[mistake]: mistake for mistake in first}
    for other in others:
        by_hint = {hint: by_hint[hint] for hint in map(hints.__getitem__, other) if hint in by_hint}
    return [mistake for mistake in dict.fromkeys(first) if mistake in by_hint.values()]
