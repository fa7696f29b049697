"""Draws a distinct paper for each student."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from grader.lms.roster import RosterEntry
from grader.lms.submitter import normalize_identifier
from grader.quiz.questions.variant import Variant

MAX_REDRAWS = 20  # after which a duplicate paper is accepted


class StudentPaper(NamedTuple):
    student: RosterEntry
    questions: list[Variant]

    @property
    def code(self) -> str:
        """The code that matches a paper to its key. It hashes only text that the paper shows."""
        printed = [
            (question.fingerprint, [option["text"] for option in question.options])
            for question in self.questions
        ]
        return hashlib.sha256(ascii(printed).encode()).hexdigest()[:10].upper()


def draw_unique_papers(
    students: Iterable[RosterEntry], draw: Callable[[str], list[Variant]]
) -> Iterator[StudentPaper]:
    """Yield `draw(id)` for each student, redrawing a paper that duplicates an earlier one."""
    used_codes: set[str] = set()
    for student in students:
        for attempt in range(MAX_REDRAWS):
            paper = StudentPaper(student, draw(normalize_identifier(student.id) + "\n" * attempt))
            if (code := paper.code) not in used_codes:
                break
        used_codes.add(code)
        yield paper
