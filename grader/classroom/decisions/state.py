"""The rubrics and the current decisions that a set of events gives, in any order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from grader.classroom.decisions.events import Decision, Event, RubricEdit
from grader.classroom.schema import PartRecord
from grader.core.result import ExerciseResult
from grader.core.text import format_list, sanitize_line

Problem = Literal["conflict", "outdated", "rubric"]


class RubricItem(NamedTuple):
    id: str
    text: str
    points: float | None  # None if graders disagree, or if checks.py no longer has the item
    declared_points: float | None = None
    edits: tuple[RubricEdit, ...] = ()  # those that nothing replaces


class Resolution(NamedTuple):
    """The effect of the decisions on one part of one submission."""

    score: float | None  # with the bonus
    decisions: tuple[Decision, ...] = ()  # those that nothing replaces, oldest first
    applied: Decision | None = None  # the one that sets the score
    items: tuple[RubricItem, ...] = ()
    comment: str = ""
    problem: Problem | None = None

    @property
    def warning(self) -> str:
        graders = sorted({sanitize_line(d.grader, 40) for d in self.decisions})
        names = format_list(graders) if graders else ""
        return {
            "conflict": f"has conflicting decisions by {names}",
            "outdated": f"has a decision by {names} on other work or another maximum, not applied",
            "rubric": "has a rubric item that is in conflict or no longer in checks.py",
            None: "",
        }[self.problem]


class DecisionState:
    def __init__(self, events: Iterable[Event], parts: Sequence[PartRecord]) -> None:
        self._declared = {part.name: part.rubric for part in parts}
        self._decisions = defaultdict[tuple[str, str], list[Decision]](list)
        self._edits = defaultdict[str, list[RubricEdit]](list)
        self._used_items = defaultdict[str, dict[str, None]](dict)
        self._replaced_ids: set[str] = set()
        self._rubrics: dict[str, dict[str, RubricItem]] = {}
        self.students: set[str] = set()  # who has any decision
        self.add_events(events)

    def add_events(self, events: Iterable[Event]) -> None:
        for event in sorted(events, key=lambda event: (event.time, event.id)):
            self._replaced_ids.update(event.replaces)
            self._rubrics.pop(event.part, None)
            if isinstance(event, RubricEdit):
                self._edits[event.part].append(event)
            elif isinstance(event, Decision):
                self.students.update(event.students)
                self._used_items[event.part].update(dict.fromkeys(event.items))
                for student in event.students:
                    self._decisions[student, event.part].append(event)

    def get_history(self, student: str, part: str) -> Sequence[Decision]:
        return self._decisions.get((student, part), ())

    def get_rubric(self, part: str) -> Mapping[str, RubricItem]:
        """Return the items by id: the declared ones, and then the others as they were added."""
        if part not in self._rubrics:
            self._rubrics[part] = self._build_rubric(part)
        return self._rubrics[part]

    def starts_at_maximum(self, part: str) -> bool:
        """Return whether the declared items, or without any the first added one, are deductions."""
        declared = [points for points in self._declared.get(part, {}).values() if points]
        added = [item.points for item in self.get_rubric(part).values() if item.points]
        return max(declared or added[:1], default=0) < 0

    def resolve_part(self, student: str, exercise: ExerciseResult, work_digest: str) -> Resolution:
        """Combine the automatic result `exercise` with the decisions on the work `work_digest`."""
        history = self.get_history(student, exercise.name)
        decisions = tuple(d for d in history if d.id not in self._replaced_ids)
        current = [
            decision
            for decision in decisions
            if (decision.work_digest, decision.max_score) == (work_digest, exercise.max_score)
        ]
        if not current:
            is_outdated = any(decision.sets_score or decision.comment for decision in decisions)
            return Resolution(
                exercise.score, decisions, problem="outdated" if is_outdated else None
            )
        comment = "\n".join(dict.fromkeys(d.comment for d in current if d.comment))
        if not (scoring := [decision for decision in current if decision.sets_score]):
            return Resolution(exercise.score, decisions, comment=comment)
        if len({(frozenset(d.items), d.score, d.bonus, d.starts_at_maximum) for d in scoring}) > 1:
            return Resolution(None, decisions, problem="conflict")
        applied = scoring[-1]
        items = tuple(i for i in self.get_rubric(exercise.name).values() if i.id in applied.items)
        if applied.score is None and any(item.points is None for item in items):
            return Resolution(None, decisions, applied, items, comment, "rubric")
        score = _compute_score(exercise, applied, items)
        return Resolution(score, decisions, applied, items, comment)

    def _build_rubric(self, part: str) -> dict[str, RubricItem]:
        declared, rubric = self._declared.get(part, {}), {}
        all_edits = self._edits.get(part, [])
        used_ids = self._used_items.get(part, {})
        for id in dict.fromkeys([*declared, *(edit.item for edit in all_edits), *used_ids]):
            points = declared.get(id)
            edits = tuple(e for e in all_edits if e.item == id and e.id not in self._replaced_ids)
            current = [edit for edit in edits if edit.declared_points == points]
            outcomes = {None if edit.deleted else edit.points for edit in current}
            if outcomes == {None}:
                continue
            if current:
                agreed_points = outcomes.pop() if len(outcomes) == 1 else None
                rubric[id] = RubricItem(id, current[-1].text, agreed_points, points, edits)
            elif id in declared or self._is_item_in_use(part, id):
                rubric[id] = RubricItem(id, id, points, points, edits)
        return rubric

    def _is_item_in_use(self, part: str, id: str) -> bool:
        return any(
            id in decision.items and decision.id not in self._replaced_ids
            for student in self.students
            for decision in self.get_history(student, part)
        )


def _compute_score(
    exercise: ExerciseResult, decision: Decision, items: Sequence[RubricItem]
) -> float | None:
    """Return None if the decision needs a score to start from, and there is none."""
    if (score := decision.score) is None:
        start = exercise.score
        if exercise.is_manual and decision.items:
            start = exercise.max_score if decision.starts_at_maximum else 0
        if start is None:
            return None
        score = start + sum(item.points or 0 for item in items)
    return round(min(max(score, 0), exercise.max_score) + decision.bonus, 2)
