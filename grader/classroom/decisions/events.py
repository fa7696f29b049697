"""The schema of a line of a decision log.

An event never changes. It names the events that its author saw and `replaces`, so two events that
nothing replaces were made independently, whatever their clocks say.
"""

from __future__ import annotations

import msgspec

from grader.core.schema import Number

LOG_FORMAT = 1


class Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    format: int
    id: str
    assignment: str
    grader: str
    time: str  # in ISO 8601, in UTC
    part: str  # the name of an exercise or a manual part
    replaces: tuple[str, ...]


class Decision(Event, frozen=True, kw_only=True, tag="decision"):
    """The rubric items, score and comment for one part of one submission."""

    students: tuple[str, ...]  # several for a team
    work_digest: str = msgspec.field(name="work")
    receipt: str | None
    max_score: Number
    starts_at_maximum: bool  # whether `items` add to `max_score` and not to 0, in a manual part
    items: tuple[str, ...]
    score: Number | None  # if set, `items` are only comments
    bonus: Number
    comment: str

    @property
    def sets_score(self) -> bool:
        return bool(self.items or self.bonus) or self.score is not None


class RubricEdit(Event, frozen=True, kw_only=True, tag="rubric"):
    """A new, changed or deleted rubric item."""

    item: str  # its id, which for a declared item is its text in checks.py
    text: str
    points: Number
    deleted: bool
    declared_points: Number | None  # in checks.py at the time, so that a later change there wins
