"""The search for a condition on the inputs that separates failing from passing cases."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np

MAX_P_VALUE = 1e-3  # the probability that all failures satisfy an unrelated condition


class FailureCondition(NamedTuple):
    text: str
    sentence: str


def find_separating_condition(
    conditions: dict[str, np.ndarray], failing_cases: np.ndarray, verb: str = "fails"
) -> FailureCondition | None:
    """Return the narrowest significant condition, or None. `conditions` holds case masks."""
    failure_count, case_count = int(failing_cases.sum()), len(failing_cases)
    if failure_count == case_count or not conditions:
        return None
    texts, holds = list(conditions), np.array(list(conditions.values()))
    failure_counts, sizes = holds[:, failing_cases].sum(axis=1).tolist(), holds.sum(axis=1).tolist()

    def is_significant(size: int, population_size: int = case_count) -> bool:
        return bool((size / population_size) ** failure_count < MAX_P_VALUE)

    # Each candidate is (number of cases that satisfy it, whether it is negated, its text).
    candidates: list[tuple[int, bool, str]] = []
    necessary = [row for row, count in enumerate(failure_counts) if count == failure_count]
    candidates += [(sizes[row], False, texts[row]) for row in necessary]
    excluding = [row for row, count in enumerate(failure_counts) if count == 0]
    candidates += [(case_count - sizes[row], True, texts[row]) for row in excluding]
    best_single_size = min(candidates, default=(case_count,))[0]
    pairs = [(int((holds[a] & holds[b]).sum()), "and", a, b) for a, b in combinations(necessary, 2)]
    # A disjunction must match exactly, because some pair matches almost any mask approximately.
    sufficient = [row for row, count in enumerate(failure_counts) if 0 < count == sizes[row]]
    for a, b in combinations(sufficient, 2):
        if (holds[a] | holds[b]).sum() == failure_count:
            pairs.append((failure_count, "or", a, b))
    candidates += [
        (size, False, f"{texts[a]} {operator} {texts[b]}")
        for size, operator, a, b in pairs
        if is_significant(size, best_single_size)
    ]
    if candidates and is_significant((best := min(candidates))[0]):
        size, is_negated, text = best
        if is_negated:
            return FailureCondition(f"not when {text}", f"It never {verb} when {text}.")
        qualifier = "exactly" if size == failure_count else "only"
        return FailureCondition(text, f"It {verb} {qualifier} when {text}.")
    # No condition is necessary for a failure, but one may be sufficient.
    if sufficient:
        row = max(sufficient, key=sizes.__getitem__)
        if (failure_count / case_count) ** sizes[row] < MAX_P_VALUE:
            return FailureCondition(
                texts[row], f"It {verb} whenever {texts[row]}, and on other cases too."
            )
    return None
