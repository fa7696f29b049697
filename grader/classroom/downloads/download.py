"""Comparing the readings of a download, and selecting the one that the evidence leaves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.classroom.downloads.archives import ArchiveReader
from grader.classroom.downloads.discovery import ArchiveOpener, find_layout_nodes, list_other_nodes
from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.downloads.expansion import MAX_EXPANDED_BYTES
from grader.classroom.downloads.layouts import (
    blackboard,
    brightspace,
    canvas,
    canvas_quiz,
    gradescope,
    moodle,
    plain,
)
from grader.classroom.downloads.members import list_members
from grader.classroom.downloads.names import is_generic
from grader.classroom.downloads.reading import GradebookIds, Layout, ReadContext, Reading, Support
from grader.classroom.downloads.sections import contains_work, find_rivals, read_section
from grader.classroom.downloads.tree import Node
from grader.core.errors import GraderError
from grader.core.text import format_list, format_truncated_list, pluralize, sanitize_line
from grader.course.model import Assignment
from grader.lms.submitter import Submitter

if TYPE_CHECKING:
    from grader.lms.gradebook import Gradebook

MAX_STUDENTS = 50_000
# Canvas is last, since its pattern also matches some names of the others.
LMS_LAYOUTS: tuple[Layout, ...] = (gradescope, moodle, blackboard, brightspace, canvas_quiz, canvas)
LAYOUT_NAMES = sorted(name for layout in (*LMS_LAYOUTS, plain) for name in layout.NAMES)


class Download(NamedTuple):
    layout: str
    lms: str  # empty if no LMS named the files
    entries: list[DownloadEntry]
    unmatched_files: list[str]  # files that belong to no student
    unconfirmed: Mapping[str, Node]  # by student: a node that may hold several students

    @property
    def submitters(self) -> list[Submitter]:
        return [submitter for entry in self.entries for submitter in entry.submitters]

    def format_layout(self) -> str:
        return f"Layout: {self.layout}, {pluralize(len(self.submitters), 'student')}."

    def describe_ambiguity(self, assignment: Assignment, student: str) -> str | None:
        """Return why the files of `student` may be several students', or None if they are not.

        It reads files only if two of them, or of their directories, have non-generic names.
        """
        if not (node := self.unconfirmed.get(student)):
            return None
        node = Node(node.name, node.members)  # a copy, so that an opened archive is released
        while node.is_directory and len(node.candidates) == 1 and node.candidates[0].is_archive:
            node = node.candidates[0]
        if node.is_archive:
            node.open_archive(ArchiveReader(MAX_EXPANDED_BYTES))
        section = read_section(node, assignment)
        named = section.named_children if section and section.student_count > 1 else []
        if not find_rivals(assignment, named):
            return None
        names = format_truncated_list([child.name for child in named])
        layout = self.layout if self.lms else "sections"  # either opens every top-level archive
        return (
            f"{names} may be different students' work. If so, give --layout {layout}; "
            "if not, name one file in the adjustments column `file`."
        )


def read_download(
    assignment: Assignment,
    path: Path,
    excluded_path: Path | None = None,
    *,
    layout: str | None = None,
    gradebook: Gradebook | None = None,
    known_students: Sequence[str] = (),
) -> Download:
    """Read the directory or archive at `path`, apart from `excluded_path`.

    Every file is in an entry or in `unmatched_files`, so none is silently dropped. Raises
    GraderError if several readings are equally supported and `layout` names none of them.
    """
    if layout and (layout := layout.strip().lower()) not in LAYOUT_NAMES:
        choices = format_list(LAYOUT_NAMES, "or")
        raise GraderError(f"--layout is '{sanitize_line(layout, 40)}', expected {choices}.")
    display_path = sanitize_line(str(path))
    members = list_members(path, excluded_path)
    root = Node.build_root([member for member in members if member.parts[0] != ".."])
    if not root.children:
        raise GraderError(f"{display_path} holds no submissions.")
    context = ReadContext(assignment, GradebookIds(gradebook, known_students), layout)
    reading = _select_reading(list(_find_readings(root, context)), context, display_path)
    if (student_count := len(reading.submitters)) > MAX_STUDENTS:
        raise GraderError(
            f"{display_path} holds {student_count} students, and the limit is {MAX_STUDENTS}: "
            "grade it in parts."
        )
    escaping_files = [str(member.path) for member in members if member.parts[0] == ".."]
    return Download(
        reading.layout,
        reading.lms,
        sorted(reading.entries, key=lambda entry: entry.submitters[0].student),
        sorted([*reading.unmatched_files, *escaping_files]),
        dict(reading.unconfirmed),
    )


def _find_readings(root: Node, context: ReadContext) -> Iterator[Reading]:
    """Yield the readings of each layout, omitting plain ones once an LMS's is confirmed."""
    requested = context.requested_layout
    layouts = [layout for layout in LMS_LAYOUTS if requested is None or requested in layout.NAMES]
    ArchiveOpener(layouts, context).open_collections(root)
    readings = [
        _add_other_nodes(reading, nodes, root, context)
        for layout, nodes in find_layout_nodes(root, layouts, context).items()
        for reading in layout.find_readings(nodes, context)
    ]
    yield from readings
    if requested or all(reading.support < Support.CONFIRMED for reading in readings):
        yield from plain.find_readings(plain.match_nodes(root.children), context)


def _add_other_nodes(
    reading: Reading, nodes: Sequence[Node], root: Node, context: ReadContext
) -> Reading:
    """Add the files that the LMS did not name: as plain students if they hold work.

    Where those are the majority, the LMS-like names are taken to be a coincidence.
    """
    if not (other_nodes := list_other_nodes(root, nodes)):
        return reading
    assignment = context.assignment
    named = [n for n in other_nodes if n.may_contain_code and not is_generic(n, assignment.name)]
    if len(named) > len(reading.entries) and not context.requested_layout:
        # The plain layout would divide a student who has several files in a shared directory.
        parents = {node.parent for node in nodes}
        is_shared = len(reading.entries) > len(parents) or any(n.parent in parents for n in named)
        is_divided = is_shared and sum(n.may_contain_code for n in nodes) > len(reading.entries)
        return reading._replace(
            support=min(reading.support, Support.POSSIBLE if is_divided else Support.CONTRADICTED),
            evidence=f"{reading.evidence}, but {len(named)} other names do not fit",
        )
    with_work = [node for node in named if contains_work(assignment, node)]
    reserved_ids = {submitter.student for submitter in reading.submitters}
    extra = plain.read_students(with_work, context, reserved_ids=reserved_ids)
    unmatched_files = [node.path for node in set(other_nodes).difference(with_work)]
    return reading._replace(
        entries=reading.entries + extra.entries,
        unmatched_files=[*reading.unmatched_files, *unmatched_files, *extra.unmatched_files],
        unconfirmed=extra.unconfirmed,
    )


def _select_reading(readings: list[Reading], context: ReadContext, display_path: str) -> Reading:
    """Return the requested reading, or the best supported. The gradebook breaks a tie."""
    if requested := context.requested_layout:
        if reading := next((r for r in readings if r.layout == requested), None):
            return reading
        raise GraderError(
            f"No name in {display_path} fits --layout {requested}: give another, or --layout none "
            "to detect it."
        )
    best_support = max(reading.support for reading in readings)
    readings = [reading for reading in readings if reading.support == best_support]
    if len(readings) == 1:
        return readings[0]
    if len(listed := list(filter(context.gradebook_ids.supports_reading, readings))) == 1:
        return listed[0]
    lines = [
        f"    --layout {reading.layout}: {pluralize(len(reading.submitters), 'student')} "
        f"({format_truncated_list(sorted(s.student for s in reading.submitters))}); "
        f"{reading.evidence}."
        for reading in readings
    ]
    header = f"{display_path} can be read in {len(readings)} ways. Select one with --layout:"
    raise GraderError("\n".join([header, *lines]))
