"""Deterministic selection of questions, distributed evenly over the topics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle, islice, zip_longest

from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import FamilyInfo, Variant


def interleave_topics(families: Iterable[FamilyInfo], rng: SeededRandom) -> list[FamilyInfo]:
    """Shuffle `families`, and order them round-robin by topic."""
    topics: dict[str, list[FamilyInfo]] = {}
    for family in rng.shuffled(families):
        topics.setdefault(family.topic, []).append(family)
    rows = zip_longest(*rng.shuffled(topics.values()))
    return [family for row in rows for family in row if family]


def sample_families(
    families: Sequence[FamilyInfo], count: int, rng: SeededRandom
) -> list[FamilyInfo]:
    """Return `count` families in course order. None repeats until all have been selected."""
    return sorted(islice(cycle(interleave_topics(families, rng)), count), key=families.index)


def draw_paper(
    quiz: Quiz,
    families: Sequence[FamilyInfo],
    *,
    count: int | None,
    seed: str,
    secret: str | None,
    student: str = "",
) -> list[Variant]:
    """Draw `count` questions from `families`, or one from each if `count` is None.

    A graded paper passes the instructor's `secret`, which makes its variants independent of
    handouts and of papers drawn without it. Papers that differ only in `student` have the same
    families with different parameters.
    """
    if secret is not None:
        quiz.course.require_solutions("A paper that counts for marks")
    selected = (
        families
        if count is None
        else sample_families(families, count, SeededRandom("paper", secret, seed))
    )
    paper: list[Variant] = []
    seen: set[str] = set()
    for family in selected:
        occurrence = sum(variant.family == family.name for variant in paper)
        rng = SeededRandom("question", secret, seed, student, family.name, occurrence)
        paper.append(quiz.draw_variant(family.name, rng, seen))
        seen.add(paper[-1].fingerprint)
    return paper
