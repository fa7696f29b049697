"""The protocol of a layout, and the readings of a download that it returns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.downloads.tree import Node
from grader.course.model import Assignment
from grader.lms.submitter import CANVAS, Submitter, normalize_identifier

if TYPE_CHECKING:
    from grader.lms.gradebook import Gradebook


class Support(IntEnum):
    CONTRADICTED = 0  # used only if --layout names it
    POSSIBLE = 1
    CONFIRMED = 2


class Reading(NamedTuple):
    """One assignment of a download's files to students."""

    layout: str  # the value of --layout that selects it
    lms: str  # empty if no LMS named the files
    entries: list[DownloadEntry]
    support: Support
    evidence: str  # a clause for the instructor
    unmatched_files: Sequence[str] = ()
    unconfirmed: Sequence[tuple[str, Node]] = ()  # students whose node may hold several students

    @property
    def submitters(self) -> list[Submitter]:
        return [submitter for entry in self.entries for submitter in entry.submitters]


class GradebookIds:
    """The identifiers in the gradebook, or none if `gradebook` is None, and `known_students`."""

    def __init__(self, gradebook: Gradebook | None, known_students: Sequence[str]) -> None:
        rows = gradebook.student_rows if gradebook else []
        self._lms = gradebook.lms if gradebook else None
        self._names_by_id = {normalize_identifier(row.id): row.name for row in rows}
        aliases = {normalize_identifier(alias) for row in rows for alias in row.aliases}
        aliases.update(map(normalize_identifier, known_students))
        self._aliases = aliases | {alias.partition("@")[0] for alias in aliases}
        self.canvas_names = self._names_by_id if self._lms == CANVAS else {}  # by user id

    def has_alias(self, text: str) -> bool:
        """Return whether `text` is a student number, login, email or Canvas user id."""
        if not (self._names_by_id or self._aliases):
            return False
        identifier = normalize_identifier(text)
        return identifier in self._aliases or identifier in self.canvas_names

    def supports_reading(self, reading: Reading) -> bool:
        """Return whether a student of `reading` has a row.

        An LMS's id counts only in a confirmed reading, since a number may match by coincidence.
        """
        if reading.lms and reading.support < Support.CONFIRMED:
            return False
        return any(
            normalize_identifier(id) in self._names_by_id
            if submitter.lms == self._lms
            else self.has_alias(id)
            for submitter in reading.submitters
            for id in submitter.ids or [submitter.student]
        )


class ReadContext(NamedTuple):
    assignment: Assignment
    gradebook_ids: GradebookIds
    requested_layout: str | None = None


class Layout(Protocol):
    """A convention for naming submissions. Each module of `layouts` implements it."""

    @property
    def NAMES(self) -> tuple[str, ...]:
        """The values of --layout that its readings can have."""

    def match_nodes(self, nodes: Sequence[Node]) -> list[Node]:
        """Return those of one directory's `nodes` whose names follow the convention."""

    def find_readings(self, nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
        """Yield each reading of `nodes`, which may be in several directories."""


def select_matching(pattern: re.Pattern[str], nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if pattern.fullmatch(node.name)]


def iterate_matches(
    pattern: re.Pattern[str], nodes: Sequence[Node]
) -> Iterator[tuple[Node, re.Match[str]]]:
    return ((node, match) for node in nodes if (match := pattern.fullmatch(node.name)))
