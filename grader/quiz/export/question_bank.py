"""Exports a question bank for an LMS, and summarizes what was written."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from grader.core.errors import GraderError
from grader.core.text import format_list, pluralize, sanitize_line
from grader.quiz.export import canvas, moodle
from grader.quiz.export.files import write_new_files
from grader.quiz.export.pools import VariantPool, draw_pool
from grader.quiz.questions.papers import sample_families
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import FamilyInfo, Variant


class BankFormat(Protocol):
    """The interface of the `moodle` and `canvas` modules."""

    SUFFIX: str
    IMPORT_INSTRUCTIONS: str

    def is_suitable(self, variant: Variant) -> bool:
        """Return False if another variant of the family is preferable."""

    def get_unsupported_reason(self, variant: Variant) -> str | None:
        """Return why the LMS cannot represent `variant`, or None if it can."""

    def get_grading_note(self, variant: Variant) -> str | None:
        """Return how the LMS grades `variant` differently from `grader quiz`, if it does."""

    def build_bank(self, pools: Iterable[VariantPool], title: str) -> bytes: ...


BANK_FORMATS: dict[str, BankFormat] = {"moodle": moodle, "canvas": canvas}


def select_export_families(
    families: Sequence[FamilyInfo], count: int | None, seed: str, secret: str
) -> list[FamilyInfo]:
    """Return `count` of `families`, evenly over the topics, or all if `count` is None."""
    return sample_families(families, count or len(families), SeededRandom("export", secret, seed))


class BankExporter:
    def __init__(self, lms: str, path: Path) -> None:
        self._format, self._path = BANK_FORMATS[lms], path
        if path.suffix.lower() != (suffix := self._format.SUFFIX):
            raise GraderError(f"{lms.title()} imports a {suffix} file: end the name in {suffix}.")
        self._pools: list[VariantPool] = []
        self._families_by_note: dict[str, list[str]] = defaultdict(list)

    def add_family(
        self, quiz: Quiz, family: FamilyInfo, variant_count: int, *, seed: str, secret: str
    ) -> None:
        """Draw `variant_count` variants of `family`, and keep those that the LMS supports."""
        bank_format = self._format
        pool = draw_pool(
            quiz,
            family,
            variant_count,
            seed=seed,
            secret=secret,
            is_suitable=bank_format.is_suitable,
        )
        supported = [
            variant for variant in pool.variants if not bank_format.get_unsupported_reason(variant)
        ]
        if not supported:
            reason = bank_format.get_unsupported_reason(pool.variants[0])
            self._families_by_note[f"Left out, since {reason}"].append(family.name)
            return
        if note := bank_format.get_grading_note(supported[0]):
            self._families_by_note[note].append(family.name)
        if len(supported) < variant_count:
            note = f"Fewer than {variant_count} different variants were found"
            self._families_by_note[note].append(f"{family.name} ({len(supported)})")
        self._pools.append(pool._replace(variants=supported))

    def write_bank(self, title: str, *, replace: bool) -> str:
        """Write the file and return a summary. Raises GraderError if no family is supported."""
        notes = [
            f"{note}: {format_list(families)}."
            for note, families in sorted(self._families_by_note.items())
        ]
        if not self._pools:
            raise GraderError(" ".join(["Nothing could be exported.", *notes]))
        data = self._format.build_bank(self._pools, title)
        write_new_files({self._path: data}, replace=replace)
        questions = pluralize(sum(len(pool.variants) for pool in self._pools), "question")
        families = f"{len(self._pools)} {'family' if len(self._pools) == 1 else 'families'}"
        summary = (
            f"Wrote {sanitize_line(str(self._path))}: {questions} from {families}, with their "
            f"answers ({len(data) / 1e6:.2f} MB)."
        )
        paragraphs = [
            textwrap.fill(text, 80, break_on_hyphens=False)
            for text in [*notes, self._format.IMPORT_INSTRUCTIONS]
        ]
        return "\n\n".join([summary, *paragraphs])
