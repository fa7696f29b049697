"""What an output directory or a table says about one person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from grader.core.text import sanitize_line

Status = Literal["marked", "unmarked", "missing", "excused"]
Key = tuple[str, str]  # (namespace, id). Records with an equal key are one person's
ALIAS = "alias"  # the namespace of student numbers, logins and emails


class Score(NamedTuple):
    status: Status
    points: Sequence[float] = ()  # if marked: after 0, 1, 2... slip days
    mistakes: Sequence[str] = ()


class PersonRecord(NamedTuple):
    label: str  # as its source writes the student
    name: str = ""
    aliases: Sequence[str] = ()
    keys: Sequence[Key] = ()  # besides the aliases, such as (CANVAS, user id)
    score: Score | None = None  # None in a list of students
    is_group_member: bool = False


class Source(NamedTuple):
    label: str
    records: Sequence[PersonRecord]
    is_roster: bool = False  # whether everyone in it gets a total, even with no score

    def describe_record(self, record: PersonRecord) -> str:
        name = f" ({record.name})" if record.name not in ("", record.label) else ""
        return sanitize_line(f"'{record.label}'{name} in {self.label}")


class AssignmentScores(NamedTuple):
    source: Source
    max_score: float
    gradebook: Source | None = None  # the one that `grade` filled: more ids, and who is excused
    hints: Mapping[str, str] | None = None  # by misconception id. None for a table
