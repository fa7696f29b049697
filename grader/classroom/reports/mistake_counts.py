"""Counting the mistakes in a class. Variants of a mistake share a hint, and count once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from grader.core.result import ExerciseResult, Result


class MistakeCount(NamedTuple):
    ids: list[str]  # the variants that were found, most frequent first
    hint: str | None  # None for a general pattern, which the course does not name
    exercises: list[str]
    rows: list[int]  # the indices of the students who made it


def list_mistakes(result: Result) -> list[str]:
    return list({mistake: None for exercise in result.exercises for mistake in exercise.mistakes})


def count_mistakes(
    rows: Iterable[Sequence[ExerciseResult]], hints: Mapping[str, str]
) -> list[MistakeCount]:
    """Return the counts, most frequent first. Each of `rows` is one student's exercises."""
    occurrences_by_hint = defaultdict(list)
    for row, exercises in enumerate(rows):
        for exercise in exercises:
            for mistake in exercise.mistakes:
                occurrences_by_hint[hints.get(mistake, mistake)].append(
                    (mistake, exercise.name, row)
                )
    counts = []
    for occurrences in occurrences_by_hint.values():
        mistakes, names, row_indices = (Counter(column) for column in zip(*occurrences))
        ids = [mistake for mistake, _ in mistakes.most_common()]
        counts.append(MistakeCount(ids, hints.get(ids[0]), list(names), list(row_indices)))
    return sorted(counts, key=lambda count: (-len(count.rows), count.ids))
