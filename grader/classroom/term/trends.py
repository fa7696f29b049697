"""The page that shows how each misconception rose or fell over the term."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from grader.classroom.reports.html_report import TEMPLATES as REPORT_TEMPLATES
from grader.classroom.term.totals import Term
from grader.core.text import sanitize_line

TEMPLATES = Path(__file__).with_name("templates")


class Frequency(NamedTuple):
    student_count: int
    share: float  # of those who submitted


class Trend(NamedTuple):
    ids: list[str]
    hints: list[str]  # empty for a general pattern
    frequencies: list[Frequency | None]  # None where the assignment cannot find it
    student_count: int
    repeat_count: int  # the students who made it in several assignments

    @property
    def change(self) -> int | None:
        """Percentage points from the first assignment that can find it to the last, if two can."""
        shares = [frequency.share for frequency in self.frequencies if frequency]
        return round(100 * shares[-1]) - round(100 * shares[0]) if len(shares) > 1 else None


def render_trends(term: Term) -> bytes:
    indexes = [i for i, assignment in enumerate(term.assignments) if assignment.hints is not None]
    submissions = [
        {
            student: scores[index].mistakes
            for student, scores in enumerate(term.scores)
            if scores[index].status == "marked" or scores[index].mistakes
        }
        for index in indexes
    ]
    trends = compute_trends([dict(term.assignments[i].hints or {}) for i in indexes], submissions)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES, REPORT_TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["line"] = lambda text: sanitize_line(text, 1000)
    page = environment.get_template("misconceptions.html").render(
        columns=[(term.assignments[i].source.label, len(s)) for i, s in zip(indexes, submissions)],
        recurring=[trend for trend in trends if trend.change is not None],
        single=[trend for trend in trends if trend.change is None],
        highest_share=max((f.share for t in trends for f in t.frequencies if f), default=1),
    )
    return page.encode()


def compute_trends(
    catalogues: Sequence[dict[str, str]], submissions: Sequence[dict[int, Sequence[str]]]
) -> list[Trend]:
    """Return a trend for each mistake that was made, the most frequent first.

    Both arguments are by assignment: its hints by id, and each student's mistakes. Ids with the
    same hint are variants of one mistake.
    """
    variants = {id: {id} for by_student in submissions for ids in by_student.values() for id in ids}
    first_ids: dict[str, str] = {}  # by hint
    for id, hint in (item for catalogue in catalogues for item in catalogue.items()):
        merged = variants.get(id, {id}) | variants.get(first_ids.setdefault(hint, id), set())
        variants.update(dict.fromkeys(merged, merged))
    students_by_id: list[dict[str, set[int]]] = [{} for _ in submissions]
    for by_student, students in zip(submissions, students_by_id):
        for student, mistakes in by_student.items():
            for id in mistakes:
                students.setdefault(id, set()).add(student)
    trends = []
    for ids in sorted({tuple(sorted(ids)) for ids in variants.values()}):
        holders = [{s for id in ids for s in students.get(id, ())} for students in students_by_id]
        hints = [
            *{catalogue[id]: None for catalogue in catalogues for id in ids if id in catalogue}
        ]
        frequencies = [
            Frequency(len(students), len(students) / len(by_student))
            if by_student and (students or not hints or catalogue.keys() & ids)
            else None
            for students, by_student, catalogue in zip(holders, submissions, catalogues)
        ]
        if counts := Counter(student for students in holders for student in students):
            found_ids = [id for id in ids if any(id in students for students in students_by_id)]
            repeat_count = sum(count > 1 for count in counts.values())
            trends.append(Trend(found_ids, hints, frequencies, len(counts), repeat_count))
    return sorted(trends, key=lambda trend: -trend.student_count)
