"""Finding the LMS downloads in a tree: wrapped, in several sections, or beside other work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.classroom.downloads.archives import ArchiveReader
from grader.classroom.downloads.members import MAX_NESTING
from grader.classroom.downloads.names import is_collection_name
from grader.classroom.downloads.reading import Layout, ReadContext
from grader.classroom.downloads.sections import read_section
from grader.classroom.downloads.tree import Node
from grader.core.source import MEGABYTE
from grader.grading.submission.archive import parse_archive_name

# In total, since an opened archive is held in memory.
MAX_OPENED_BYTES, MAX_OPENED_ENTRIES = 2000 * MEGABYTE, 2_000_000


class ArchiveOpener:
    """Opens the archives that hold several students, and as few as possible of the others."""

    def __init__(self, layouts: Sequence[Layout], context: ReadContext) -> None:
        self._layouts, self._assignment = layouts, context.assignment
        self._is_exhaustive = context.requested_layout not in (None, "plain")
        self._reader = ArchiveReader(MAX_OPENED_BYTES, MAX_OPENED_ENTRIES)

    def open_collections(self, directory: Node, nesting: int = 0) -> bool:
        """Open the archives under `directory`. Return whether it may hold several students.

        Children are opened from the largest down, until one is a single student's. A smaller one
        that holds several students is detected when it is graded, from its rival files.
        """
        matched = set(_match_layout(directory.children, self._layouts)[1])
        containers = [
            child
            for child in directory.children
            if (child.is_directory or (child.is_archive and nesting < MAX_NESTING))
            and child.may_contain_code
            and child not in matched
            and not (child.is_archive and parse_archive_name(child.name, self._assignment))
        ]
        containers.sort(key=lambda child: (is_collection_name(child), child.size), reverse=True)
        has_collection = False
        for child in containers:
            if child.is_archive:
                child.open_archive(self._reader)
            if self.open_collections(child, nesting + child.is_archive):
                has_collection = True
            elif not (is_collection_name(child) or (self._is_exhaustive and directory.depth < 2)):
                break
        if matched or has_collection:
            return True
        section = read_section(directory, self._assignment) if directory.parent else None
        return section is not None and section.student_count > 1


def find_layout_nodes(
    root: Node, layouts: Sequence[Layout], context: ReadContext
) -> dict[Layout, list[Node]]:
    """Return the nodes under `root` that each of `layouts` matches.

    A student names the files inside a matched node, or inside one that is named by an id in the
    gradebook, so those are not searched.
    """
    nodes_by_layout: dict[Layout, list[Node]] = defaultdict(list)
    pending = [root]
    while pending:
        children = pending.pop().children
        layout, matched = _match_layout(children, layouts)
        if layout:
            nodes_by_layout[layout] += matched
        excluded = set(matched)
        pending += (
            child
            for child in reversed(children)
            if child not in excluded
            and child.children
            and (context.requested_layout or not context.gradebook_ids.has_alias(child.stem))
        )
    return nodes_by_layout


def list_other_nodes(root: Node, nodes: Sequence[Node]) -> list[Node]:
    """Return the largest subtrees of `root` that hold none of `nodes`."""
    ancestors = {root} | {ancestor for node in nodes for ancestor in _iterate_ancestors(node)}
    excluded = ancestors.union(nodes)
    other_nodes = [c for ancestor in ancestors for c in ancestor.children if c not in excluded]
    return sorted(other_nodes, key=lambda node: node.path)


def _iterate_ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _match_layout(
    nodes: Sequence[Node], layouts: Sequence[Layout]
) -> tuple[Layout | None, list[Node]]:
    """Return the first layout that matches the most `nodes`, since one LMS wrote the directory."""
    best: tuple[Layout | None, list[Node]] = (None, [])
    for layout in layouts:
        if len(matched := layout.match_nodes(nodes)) > len(best[1]):
            best = (layout, matched)
    return best
