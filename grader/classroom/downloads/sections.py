"""Deciding whether a directory or archive holds one student's files or several students."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from grader.classroom.downloads.entries import has_work
from grader.classroom.downloads.expansion import expand_members
from grader.classroom.downloads.names import (
    get_id_pattern,
    get_owner_words,
    is_collection_name,
    is_generic,
)
from grader.classroom.downloads.reading import ReadContext
from grader.classroom.downloads.tree import Node
from grader.core.errors import GraderError
from grader.course.model import Assignment
from grader.grading.submission.archive import parse_archive_name
from grader.grading.submission.files import is_code
from grader.grading.submission.work import get_work_analyzer


class Section(NamedTuple):
    """A node, read as a set of students."""

    node: Node
    level: Node  # `node`, or the directory inside it whose children are the students
    named_children: list[Node]  # the candidates of `level` whose names are not generic
    student_count: int  # `ann.py` and `ann_old.py` count as one


def read_section(node: Node, assignment: Assignment) -> Section | None:
    """Return `node` as a section, from names alone. None if every name in it is generic."""
    levels = [node]
    while len(levels[-1].candidates) == 1 and levels[-1].candidates[0].children:
        levels.append(levels[-1].candidates[0])
    sections = []
    for level in levels:
        owners = {
            c: words for c in level.candidates if (words := get_owner_words(c, assignment.name))
        }
        if owners:
            sections.append(Section(node, level, list(owners), len(set(owners.values()))))
    return max(sections, key=lambda section: section.student_count, default=None)


def find_rivals(assignment: Assignment, nodes: Iterable[Node]) -> list[Node]:
    """Return the first two `nodes` that may have different owners and define the same function."""
    first_definers: dict[str, tuple[Node, tuple[str, ...]]] = {}
    for node in nodes:
        words = get_owner_words(node, assignment.name)
        for name in sorted(_find_stub_names(assignment, node)):
            other_node, other_words = first_definers.setdefault(name, (node, words))
            if other_words != words:
                return [other_node, node]
    return []


def contains_work(assignment: Assignment, node: Node) -> bool:
    with suppress(GraderError):
        return node.may_contain_code and has_work(assignment, expand_members(node.members))
    return False


def find_wrapped_class(node: Node, context: ReadContext) -> Node | None:
    """Return the directory whose children are the class, if `node` only wraps it.

    `node` has no sibling that could be a submission, so the alternative is a class of one.
    """
    assignment, level = context.assignment, node
    if context.gradebook_ids.has_alias(node.stem):
        return None
    while len(level.candidates) == 1 and level.candidates[0].children:
        level = level.candidates[0]
    inner_sections = (read_section(child, assignment) for child in level.candidates)
    if len(level.candidates) > 1 and any(
        section and find_rivals(assignment, section.named_children) for section in inner_sections
    ):
        return level
    if not (section := read_section(node, assignment)):
        return None
    named, level = section.named_children, section.level
    if is_collection_name(node) or find_rivals(assignment, named):
        return level
    if any(contains_work(assignment, child) for child in set(level.candidates) - set(named)):
        return None
    patterns = Counter(map(get_id_pattern, level.children))
    has_id_series = any((p := get_id_pattern(child)) and patterns[p] > 1 for child in named)
    submissions = (
        child
        for child in named
        if child.is_directory or child.is_archive or _find_stub_names(assignment, child)
    )
    return level if has_id_series or len({child.stem for child in submissions}) > 1 else None


class SiblingEvidence:
    """What the names of a directory's children, and the gradebook, say about each of them."""

    def __init__(self, nodes: Sequence[Node], context: ReadContext) -> None:
        self._assignment, self._gradebook_ids = context.assignment, context.gradebook_ids
        self.sections = {
            node: section
            for node in nodes
            if node.children
            and not self._gradebook_ids.has_alias(node.stem)
            and (section := read_section(node, self._assignment))
        }
        # For each id pattern of the nested names, the stems that have it in each sibling.
        self._nested_stems: dict[str | None, dict[str, set[str]]] = defaultdict(dict)
        for node, section in self.sections.items():
            for child in section.named_children:
                stems = self._nested_stems[get_id_pattern(child)].setdefault(node.stem, set())
                stems.add(child.stem)
        name_counts = Counter(
            name for s in self.sections.values() for name in {c.name for c in s.named_children}
        )
        self.students = [  # certainly not sections
            node
            for node in nodes
            if node.may_contain_code
            and not is_generic(node, self._assignment.name)
            and (
                not (section := self.sections.get(node))
                or (section.student_count == 1 and name_counts[section.named_children[0].name] > 1)
            )
        ]
        self._student_patterns = set(map(get_id_pattern, self.students)) - {None}
        self._shared_patterns = {
            pattern
            for pattern in self._nested_stems
            if not self.students and self._is_shared_series(pattern)
        }

    def is_student(self, node: Node) -> bool:
        """Return whether the name of `node` identifies one student, whatever it holds."""
        return not is_collection_name(node) and (
            self._gradebook_ids.has_alias(node.stem)
            or get_id_pattern(node) in self._student_patterns
            or parse_archive_name(node.name, self._assignment) is not None
        )

    def is_section(self, section: Section) -> bool:
        """Return whether there is positive evidence that `section` holds several students."""
        if is_collection_name(section.node):
            return True
        if section.student_count < 2 or self.is_student(section.node):
            return False
        named = section.named_children
        archive_ids = {parse_archive_name(child.name, self._assignment) for child in named}
        listed_ids = {child.stem for child in named if self._gradebook_ids.has_alias(child.stem)}
        return (
            len(archive_ids - {None}) > 1
            or len(listed_ids) > 1
            or bool(find_rivals(self._assignment, filter(self._has_student_pattern, named)))
        )

    def is_section_of_one(self, section: Section) -> bool:
        """Return whether `section` only wraps one student, given that a sibling is a section."""
        (child, *other_candidates) = section.level.candidates
        return not (other_candidates or self.is_student(section.node)) and (
            self._gradebook_ids.has_alias(child.stem)
            or self._has_student_pattern(child)
            or parse_archive_name(child.name, self._assignment) is not None
        )

    def _has_student_pattern(self, node: Node) -> bool:
        pattern = get_id_pattern(node)
        return pattern in self._student_patterns or pattern in self._shared_patterns

    def _is_shared_series(self, pattern: str | None) -> bool:
        """Ids continue from one section to the next, whereas each student's drafts start at 1.

        Numbers without a prefix are excluded, since they may be timestamps.
        """
        stem_sets = self._nested_stems[pattern].values()
        is_disjoint = len(set().union(*stem_sets)) == sum(map(len, stem_sets))
        return bool(pattern and not pattern.isdecimal() and len(stem_sets) > 1 and is_disjoint)


def _find_stub_names(assignment: Assignment, node: Node) -> set[str]:
    """Return the functions of `assignment` that `node` defines, even if only as stubs."""
    with suppress(GraderError):
        files = expand_members(node.members) if node.may_contain_code else []
        analyzer = get_work_analyzer(assignment)
        return set().union(*(analyzer.find_definitions(f) for f in files if is_code(f.path)))
    return set()
