"""Signatures of two misconceptions applied together.

They are needed where two misconceptions change nearly the same cases, so that neither's own
signature shows. There are too many pairs to run on every case, so each runs on two probe cases.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np

from grader.core.values import Column, EncodedValue
from grader.grading.expected_column import ExpectedColumn
from grader.grading.keys.answer_key import ExerciseKey, PairSignatures
from grader.grading.keys.cases import Case
from grader.grading.keys.oracle import DETECTION_MARGIN, Oracle
from grader.grading.output_signature import (
    EXACT_TOLERANCE,
    combine_outputs,
    compute_output_signature,
    compute_signature_tolerances,
)

PROBE_COUNT = 2
# The number of pairs up to which one with 0, 1 or 2 inherited members is still tried, as a share of
# the calls of single misconceptions.
PAIR_SHARES = (0.2, 0.1, 0.05)
MIN_PAIR_LIMIT = 200
MIN_EXCLUSIVE_CASES = 6  # with this many cases of its own each, a pair is recognised without probes
GENERIC_SHARE = 0.95  # of the most distinct outputs that any case has
Pair = tuple[str, str]
Outputs = list[EncodedValue]


def compute_pair_signatures(
    oracle: Oracle, key: ExerciseKey, cases: list[Case], inherited: Collection[str]
) -> PairSignatures | None:
    """Pairs of the `inherited` misconceptions, which an earlier exercise shows, are tried last."""
    if len(key.misconception_ids) < 2:
        return None
    call_count = len(key.misconception_ids) * len(cases)
    # With few misconceptions there is time to try more cases for each pair.
    attempt_count = max(PROBE_COUNT, len(cases) // len(key.misconception_ids) * 2)
    pairs: list[Pair] = []
    probes: list[int] = []
    outputs: list[Outputs] = []
    for count, (pair, indices) in enumerate(_select_pairs(oracle, key, cases, inherited)):
        share = PAIR_SHARES[sum(name in inherited for name in pair)]
        if count >= max(share * call_count, MIN_PAIR_LIMIT):
            break
        candidates = {index: cases[index] for index in indices[:attempt_count]}
        if outputs_by_probe := _run_pair(oracle, pair, candidates):
            pairs.append(pair)
            probes += outputs_by_probe
            outputs += outputs_by_probe.values()
    if not pairs:
        return None
    signatures = [
        compute_output_signature(
            Column.from_encoded(column),
            ExpectedColumn([expected.values[index] for index in probes], expected.tolerance),
        )
        for column, expected in zip(zip(*outputs), key.expected.values())
    ]
    ids = {name: index for index, name in enumerate(sorted(set().union(*pairs)))}
    return PairSignatures(
        list(ids),
        np.array([[ids[name] for name in pair] for pair in pairs]),
        np.reshape(probes, (-1, PROBE_COUNT)),
        combine_outputs(s.shape_hashes for s in signatures).reshape(-1, PROBE_COUNT),
        combine_outputs(s.weighted_sums for s in signatures).reshape(-1, PROBE_COUNT),
    )


def _select_pairs(
    oracle: Oracle, key: ExerciseKey, cases: list[Case], inherited: Collection[str]
) -> Iterator[tuple[Pair, list[int]]]:
    """Yield the pairs that need probes, likeliest first, each with its ranked candidate cases."""
    declared = oracle.assignment.misconceptions
    names = [name for name in oracle.variants if name in key.misconception_ids]
    # Each is indexed by misconception, output and case.
    differs, changes, is_usable = np.zeros((3, len(names), len(key.expected), len(cases)), bool)
    sums = np.zeros(differs.shape)
    for index, (known, expected) in enumerate(zip(key.signatures.values(), key.expected.values())):
        correct = compute_output_signature(expected.column, expected)
        margins = DETECTION_MARGIN * compute_signature_tolerances(correct, expected)
        errors = np.abs(known.weighted_sums - correct.weighted_sums)
        # Integers agree by coincidence, and an exception or all zeros have a sum of 0.
        usable = (
            known.differs & (errors > margins) & expected.is_inexact & (known.weighted_sums != 0)
        )
        for name in dict.fromkeys(known.ids):
            row = known.ids.index(name) + known.ids.count(name) // 2  # the middle of a grid
            location = names.index(name), index
            differs[location], is_usable[location] = known.differs[row], usable[row]
            changes[location] = known.differs[row] | (errors[row] > EXACT_TOLERANCE)
            sums[location] = known.weighted_sums[row]
    # On a degenerate case, such as a batch of one, many misconceptions give the same output.
    distinct_counts = np.array([len(set(on_case)) for on_case in sums.sum(axis=1).T.tolist()])
    is_generic = distinct_counts >= GENERIC_SHARE * distinct_counts.max()
    sizes = [case.size if case.choice_sequence else np.inf for case in cases]
    ranking = np.lexsort((-distinct_counts, np.where(is_generic, sizes, np.inf)))
    # Equivalent misconceptions with one hint would give the same pairs.
    distinct = {(declared[name].hint, sums[i].tobytes()): i for i, name in enumerate(names)}

    def compute_priority(indices: tuple[int, int]) -> tuple[int, bool]:
        first, second = (declared[names[index]] for index in indices)
        # Two variants of one function are often alternatives, which no student combines.
        return (first.id in inherited) + (second.id in inherited), first.of == second.of

    for a, b in sorted(combinations(distinct.values(), 2), key=compute_priority):
        only_a, only_b = differs[a] & ~changes[b], differs[b] & ~changes[a]
        if np.minimum(only_a.sum(axis=1), only_b.sum(axis=1)).max() < MIN_EXCLUSIVE_CASES:
            candidates = ranking[(is_usable[a] & is_usable[b]).any(axis=0)[ranking]]
            if len(candidates) >= PROBE_COUNT:
                yield (names[a], names[b]), candidates.tolist()


def _run_pair(oracle: Oracle, pair: Pair, candidates: dict[int, Case]) -> dict[int, Outputs]:
    """Return the outputs on the first `candidates` that show both misconceptions, by case index.

    The result is empty if there are fewer than PROBE_COUNT, as when one masks the other.
    """
    first, second = (oracle.assignment.misconceptions[name] for name in pair)
    for order in (pair, pair[::-1]) if first.of == second.of else (pair,):
        probes: dict[int, Outputs] = {}
        for attempt, (index, case) in enumerate(candidates.items()):
            if len(probes) + len(candidates) - attempt < PROBE_COUNT:
                break
            outputs = oracle.compute_combined_output(order, case)
            singles = [oracle.get_variant_output(name, case) for name in pair]
            if _is_distinctive(outputs, singles, oracle.exercise.tolerance):
                probes[index] = outputs
            if len(probes) == PROBE_COUNT:
                return probes
    return {}


def _is_distinctive(outputs: Outputs, others: list[Outputs], tolerance: float) -> bool:
    """Return whether `outputs` has finite, non-zero numbers that are far from all `others`."""
    numbers, *other_numbers = (
        np.frombuffer(b"".join([output.data for output in each])) for each in (outputs, *others)
    )
    largest = np.abs(numbers).max(initial=0)
    return bool(0 < largest < np.inf) and all(
        len(other) != len(numbers)
        or np.abs(other - numbers).max() > DETECTION_MARGIN * tolerance * largest
        for other in other_numbers
    )
