"""No LMS: a directory, archive or file for each student, optionally grouped into sections."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from grader.classroom.downloads.entries import DownloadEntry, Upload, wrap_as_upload
from grader.classroom.downloads.reading import ReadContext, Reading, Support
from grader.classroom.downloads.sections import (
    Section,
    SiblingEvidence,
    find_rivals,
    find_wrapped_class,
)
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.core.text import format_truncated_list, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.archive import parse_archive_name
from grader.lms.submitter import Submitter

NAMES = ("plain", "sections")
BROWSER_COPY_SUFFIX = re.compile(r"\((\d{1,9})\)\.zip$", re.IGNORECASE)


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    return list(nodes)


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    """Yield one reading, or both if no node is certainly a student and one may be a section."""
    nodes, outer_files = _unwrap_class(nodes, context)

    def add_outer_files(reading: Reading) -> Reading:
        return reading._replace(unmatched_files=[*outer_files, *reading.unmatched_files])

    if context.requested_layout == "plain":
        entries = [entry for entry, _ in _build_entries(nodes, context.assignment, ())]
        yield Reading("plain", "", entries, Support.POSSIBLE, "", outer_files)
        return
    evidence = SiblingEvidence(nodes, context)
    if context.requested_layout == "sections":
        reading = read_students(nodes, context, evidence, split_all=True)
        yield add_outer_files(reading._replace(layout="sections"))
        return
    reading = add_outer_files(read_students(nodes, context, evidence))
    undecided = [] if evidence.students else [node for _, node in reading.unconfirmed]
    for section in filter(None, map(evidence.sections.get, undecided)):
        if section.student_count > 1 and (
            rivals := find_rivals(context.assignment, section.named_children)
        ):
            names = format_truncated_list([rival.path for rival in rivals])
            flat_entries = [entry for entry, _ in _build_entries(nodes, context.assignment, ())]
            directory = sanitize_line(section.node.path, 80)
            yield Reading(
                "plain", "", flat_entries, Support.POSSIBLE, f"{directory} is one student's work"
            )
            reading = add_outer_files(read_students(nodes, context, evidence, split_all=True))
            reading = reading._replace(evidence=f"{names} define the same function")
            break
    yield reading


def read_students(
    nodes: Sequence[Node],
    context: ReadContext,
    evidence: SiblingEvidence | None = None,
    *,
    split_all: bool = False,
    reserved_ids: Collection[str] = (),
) -> Reading:
    """Read each of `nodes` as a student, apart from sections.

    With `split_all`, every node with a child that may be a student is a section. No student gets
    an id in `reserved_ids`.
    """
    student_nodes: list[Node] = []
    unconfirmed_nodes: set[Node] = set()
    unmatched_files: list[str] = []
    section_count = 0
    pending = [(nodes, evidence or SiblingEvidence(nodes, context), split_all)]
    while pending:
        siblings, evidence, split_all = pending.pop()
        sections = _select_sections(evidence, split_all)
        section_count += len(sections)
        for node in siblings:
            if section := sections.get(node):
                children = section.level.children
                pending.append((children, SiblingEvidence(children, context), False))
                unmatched_files += _list_outer_files(section.level, node)
            else:
                student_nodes.append(node)
                if (node.is_directory or node.is_archive) and not evidence.is_student(node):
                    unconfirmed_nodes.add(node)
    entries = list(_build_entries(student_nodes, context.assignment, reserved_ids))
    return Reading(
        "sections" if section_count else "plain",
        "",
        [entry for entry, _ in entries],
        Support.POSSIBLE,
        "each file or directory is one student's",
        unmatched_files,
        [
            (entry.submitters[0].student, node)
            for entry, own_nodes in entries
            for node in own_nodes
            if node in unconfirmed_nodes
        ],
    )


def _select_sections(evidence: SiblingEvidence, split_all: bool) -> dict[Node, Section]:
    if split_all:  # one named file among generic ones, such as its helpers, is still one student's
        return {
            node: section
            for node, section in evidence.sections.items()
            if section.student_count > 1
            or node.candidates == section.named_children[:1]
            or evidence.is_section(section)
        }
    sections = {n: s for n, s in evidence.sections.items() if evidence.is_section(s)}
    if sections:
        sections |= {n: s for n, s in evidence.sections.items() if evidence.is_section_of_one(s)}
    return sections


def _unwrap_class(nodes: Sequence[Node], context: ReadContext) -> tuple[Sequence[Node], list[str]]:
    """Return the nodes inside any directory or archive that only wraps the class.

    Also returns the files outside it. An archive and its extracted copy count as one wrapper.
    """
    candidates = [node for node in nodes if node.is_directory or node.may_contain_code]
    if len({node.stem for node in candidates}) != 1:
        return nodes, []
    levels = [level for node in candidates if (level := find_wrapped_class(node, context))]
    if len(levels) < len(candidates):
        return nodes, []
    outer_files = [node.path for node in nodes if node not in candidates]
    for level, wrapper in zip(levels, candidates):
        outer_files += _list_outer_files(level, wrapper)
    return [child for level in levels for child in level.children], outer_files


def _list_outer_files(level: Node, wrapper: Node) -> list[str]:
    """Return the paths that are inside `wrapper` and outside its descendant `level`."""
    paths = []
    while level is not wrapper and level.parent:
        paths += [sibling.path for sibling in level.parent.children if sibling is not level]
        level = level.parent
    return paths


def _build_entries(
    nodes: Sequence[Node], assignment: Assignment, reserved_ids: Collection[str]
) -> Iterator[tuple[DownloadEntry, list[Node]]]:
    """Yield each student's entry and nodes. An id in two directories is qualified by its path."""
    nodes_by_id: dict[str, dict[Node | None, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for node in remove_duplicates(nodes):
        archive_id = None if node.is_directory else parse_archive_name(node.name, assignment)
        nodes_by_id[archive_id or node.stem][node.parent].append(node)
    for id, nodes_by_parent in nodes_by_id.items():
        for parent, own_nodes in nodes_by_parent.items():
            if len(nodes_by_parent) > 1 or id in reserved_ids:
                submitter = Submitter(f"{(parent and parent.path) or '.'}/{id}", ids=(id,))
            else:
                submitter = Submitter(id)
            yield DownloadEntry([submitter], _build_uploads(own_nodes, id, assignment)), own_nodes


def _build_uploads(nodes: Sequence[Node], id: str, assignment: Assignment) -> list[Upload]:
    """Return one upload for each archive from `grader submit`, and one for all other files."""
    members, archives = [], []
    for node in nodes:
        if node.is_directory or not parse_archive_name(node.name, assignment):
            members += node.contents
        else:
            copy_number = int(match[1]) if (match := BROWSER_COPY_SUFFIX.search(node.name)) else 0
            name = f"{assignment.name}-{id}.zip"
            archives.append(Upload(node.name, name, copy_number, node.members))
    return [*wrap_as_upload(members), *archives]
