"""The cases of each group, and which outputs can earn it."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

import numpy as np

from grader.core.values import EncodedValue
from grader.grading.keys.answer_key import GroupKey
from grader.grading.keys.cases import Case, CaseGenerator
from grader.grading.keys.oracle import Oracle

MIN_GROUP_CASES = 10  # besides the base cases, and in a grading key the practice cases
CANDIDATE_COUNTS = (25, 100, 400, 1000)  # drawn in turn until a group has enough


def generate_group_cases(
    oracle: Oracle, extra_cases: list[Case], known_cases: Collection[Case], seed: str
) -> list[Case]:
    """Return cases that give each group MIN_GROUP_CASES outside `known_cases`, if it has them."""
    added: list[Case] = []
    generator = CaseGenerator(oracle.exercise, oracle.reference)
    for group in oracle.exercise.groups:
        is_member = partial(oracle.evaluate_predicate, group.holds)
        count = sum(is_member(case) for case in extra_cases + added if case not in known_cases)
        for batch_size in CANDIDATE_COUNTS:
            if count >= MIN_GROUP_CASES:
                break
            excluded = {*known_cases, *extra_cases, *added}
            batch_seed = f"{seed} {group.text} {batch_size}"
            candidates = generator.generate_cases(batch_size, excluded, batch_seed, 0.2, True)
            members = list(filter(is_member, candidates))[: MIN_GROUP_CASES - count]
            added += members
            count += len(members)
    return added


def build_group_keys(
    oracle: Oracle, cases: list[Case], known_cases: Collection[Case]
) -> list[GroupKey]:
    """No output earns a group on which it is constant, or whose cases are all `known_cases`."""
    keys = []
    for group in oracle.exercise.groups:
        mask = np.array([oracle.evaluate_predicate(group.holds, case) for case in cases])
        members = [case for case, is_member in zip(cases, mask) if is_member]
        has_unknown_case = any(case not in known_cases for case in members)
        outputs = [
            name
            for index, name in enumerate(oracle.output_names)
            if has_unknown_case and not _accepts_constant(oracle, members, index)
        ]
        keys.append(GroupKey(group.text, group.share, mask, outputs))
    return keys


def _accepts_constant(oracle: Oracle, cases: list[Case], output_index: int) -> bool:
    if oracle.exercise.validators:
        return oracle.accepts_first_output(cases)
    return len({_summarize_output(oracle.get_expected(case)[output_index]) for case in cases}) == 1


def _summarize_output(output: EncodedValue) -> object:
    """Arrays that are filled with one number are equal here, whatever their shapes."""
    numbers = np.unique(np.frombuffer(output.data))
    return float(numbers[0]) if len(numbers) == 1 else (repr(output.descriptor), output.data)
