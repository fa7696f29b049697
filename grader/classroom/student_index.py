"""Resolving the student that an adjustments row names, among submitters and gradebook rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.core.text import format_list, sanitize_line
from grader.lms.gradebook import GradebookRow, RowsByStudent
from grader.lms.id_columns import Identity
from grader.lms.submitter import Submitter, normalize_identifier


class Person(NamedTuple):
    label: str  # for messages
    student: str | None = None  # None if they have no submission of their own
    group: str | None = None  # the submitter, if their group's submission is graded as one


class StudentIndex:
    def __init__(
        self,
        submitters: Iterable[Submitter],
        gradebook_rows: Sequence[GradebookRow] = (),
        matches: RowsByStudent | None = None,
    ) -> None:
        self.students: set[str] = set()
        self._people_by_alias = defaultdict[str, set[Person]](set)
        for student, name, _, ids, *_ in submitters:
            self.students.add(student)
            self._add_aliases(Person(student, student), name, [student, *ids])
        people_by_line = {
            row.row.line: Person(student, student)
            if len(rows) == 1
            else Person(row.label, group=student)
            for student, rows in (matches or {}).items()
            for row in rows
        }
        for row in gradebook_rows:
            person = people_by_line.get(row.row.line) or Person(
                f"{row.label}, who has no submission"
            )
            logins = (alias.partition("@")[0] for alias in row.aliases)
            self._add_aliases(person, row.name, [row.id, *row.aliases, *logins])

    def find_student(self, text: str) -> str | None:
        """Return the student as in the results, or None if `text` names no one who submitted.

        Raises ValueError if `text` matches several people, or one member of a group.
        """
        unescaped = text.removeprefix("'")  # grades.csv escapes what resembles a formula
        for student in (text, unescaped):
            if student in self.students:
                return student
        people = self._people_by_alias.get(normalize_identifier(unescaped))
        if not people:
            return None
        if len(people) > 1:
            labels = sorted(sanitize_line(person.label) for person in people)[:5]
            raise ValueError(
                f"'{sanitize_line(text)}' could be {format_list(labels, 'or')}: write the student "
                "as in grades.csv, or their email or login"
            )
        (person,) = people
        if person.group:
            raise ValueError(
                f"{person.label} shares the grade of a group: write "
                f"'{sanitize_line(person.group)}' to adjust it for all members"
            )
        return person.student

    def find_submitter(self, ids: Sequence[str]) -> str | None:
        """Return the student or group whose submission is that of the one person with `ids`.

        Raises ValueError if `ids` match several people.
        """
        matches = [
            {Person(id, id)} if id in self.students else people
            for id in ids
            if (people := self._people_by_alias.get(normalize_identifier(id)))
        ]
        owners = [{p.student or p.group or p.label for p in people} for people in matches]
        if not owners:
            return None
        if len(common := set.intersection(*owners)) != 1:
            labels = sorted(map(sanitize_line, common or set.union(*owners)))[:5]
            raise ValueError(
                f"'{sanitize_line(', '.join(ids))}' could be {format_list(labels, 'or')}: write "
                "the student as in grades.csv, or their email or login"
            )
        return next(iter(common & self.students), None)

    def add_group(self, student: str, members: Iterable[Identity]) -> None:
        """Index the members of a Canvas group, for a run without a gradebook."""
        for name, canvas_id, aliases in members:
            person = Person(sanitize_line(f"{name} ({canvas_id})"), group=student)
            is_named = student.endswith(f"_{canvas_id}")  # that id already names the group
            self._add_aliases(person, name, aliases if is_named else [canvas_id, *aliases])

    def _add_aliases(self, person: Person, name: str, ids: Iterable[str]) -> None:
        surname, _, given_name = name.partition(",")  # as Canvas sorts names
        for alias in (name, f"{given_name} {surname}", *ids):
            if normalized := normalize_identifier(alias):
                self._people_by_alias[normalized].add(person)
