"""A course's quiz: its topics, its families and variants of them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any, Protocol

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.course.model import Course
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import FamilyInfo, Variant

MAX_CANDIDATES = 30  # variants that `draw_variant` tries


class VariantSource(Protocol):
    """Provides variants from the course's source files or from a handout's bank."""

    topics: dict[str, str]  # titles by name, in the course's order
    families: dict[str, FamilyInfo]

    def get_variant(self, family: str, token: str) -> Variant: ...

    def generate_tokens(self, family: str, rng: SeededRandom) -> Iterable[str]:
        """Return tokens that `get_variant` accepts for `family`, in random order."""

    def get_equivalent_misconceptions(self, assignment: str) -> list[list[str]]:
        """Return the groups of misconception ids in `assignment` that share a hint."""


class Quiz:
    def __init__(self, course: Course, *, allow_empty: bool = False) -> None:
        self.course = course
        self.source = _open_source(course)
        self.topics, self.families = self.source.topics, self.source.families
        if not allow_empty:
            self.require_families()

    def require_families(self) -> None:
        if not self.families:
            raise GraderError("This course has no quiz: its quizzes/ folder declares no questions.")

    def select_families(self, names: Iterable[str] = ()) -> list[FamilyInfo]:
        """Return the families whose name or topic is in `names`, or all if `names` is empty."""
        parts = [part for name in names for part in name.split(",") if part.strip()]
        selected = {self._resolve_name(name) for name in parts}
        return [
            family
            for family in self.families.values()
            if not selected or selected & {family.name, family.topic}
        ]

    def describe_topics(self) -> list[dict[str, Any]]:
        """Return the output of `grader quiz topics --json`."""
        return [
            {
                "topic": topic,
                "title": title,
                "families": [family.name for family in self.select_families([topic])],
            }
            for topic, title in self.topics.items()
        ]

    def replay_variant(self, variant_id: str) -> Variant:
        family, _, token = variant_id.strip().lower().partition(".")
        if family not in self.families or not (token.isascii() and token.isalnum()):
            raise GraderError(
                f"No question has the id '{sanitize_line(variant_id)}'. An id is a family, a dot "
                f"and a token, as in {next(iter(self.families))}.4k7w2m9x."
            )
        return self.source.get_variant(family, token)

    def draw_variant(
        self,
        family: str,
        rng: SeededRandom,
        seen: Container[str] = (),
        is_suitable: Callable[[Variant], bool] = lambda _: True,
    ) -> Variant:
        """Return a variant that satisfies `is_suitable` and whose fingerprint is not in `seen`.

        If none of MAX_CANDIDATES variants does, returns one of them, preferably unseen.
        """
        rejected = []
        for token, _ in zip(self.source.generate_tokens(family, rng), range(MAX_CANDIDATES)):
            variant = self.source.get_variant(family, token)
            if variant.fingerprint not in seen and is_suitable(variant):
                return variant
            rejected.append(variant)
        return min(rejected, key=lambda variant: variant.fingerprint in seen)

    def _resolve_name(self, text: str) -> str:
        name = text.strip().lower().replace("_", "-").replace(" ", "-")
        if name in self.topics or name in self.families:
            return name
        prefix_matches = [topic for topic in self.topics if topic.startswith(name)]
        if len(prefix_matches) != 1:
            choices = format_list(prefix_matches or self.topics, "or")
            raise GraderError(f"There is no topic '{sanitize_line(text)}': choose {choices}.")
        return prefix_matches[0]


def _open_source(course: Course) -> VariantSource:
    from grader.quiz.questions.bank import Bank, get_bank_path

    if not course.has_solutions and get_bank_path(course.root).is_file():
        return Bank(get_bank_path(course.root))

    from grader.quiz.questions.generation import VariantGenerator

    return VariantGenerator(course)
