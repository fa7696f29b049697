"""The variants of one family, from which an LMS selects one for each student."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import FamilyInfo, Variant


class VariantPool(NamedTuple):
    family: str
    topic: str  # the topic's title
    variants: list[Variant]


def draw_pool(
    quiz: Quiz,
    family: FamilyInfo,
    count: int,
    *,
    seed: str,
    secret: str,
    is_suitable: Callable[[Variant], bool] = lambda _: True,
) -> VariantPool:
    """Draw `count` distinct variants, or fewer if the family runs out."""
    rng = SeededRandom("pool", secret, seed, family.name)
    variants: dict[str, Variant] = {}
    while len(variants) < count:
        variant = quiz.draw_variant(family.name, rng, variants, is_suitable)
        if variants.setdefault(variant.fingerprint, variant) is not variant:
            break
    return VariantPool(family.name, quiz.topics[family.topic], list(variants.values()))
