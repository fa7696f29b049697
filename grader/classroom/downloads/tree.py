"""The files of a download as a tree, in which an archive can be opened like a directory."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from grader.classroom.downloads.archives import ArchiveReader
from grader.classroom.downloads.members import MAX_DEPTH, Member, list_archive_members
from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.grading.submission.files import strip_extensions

MAX_HASHED_BYTES = 100 * MEGABYTE  # per node


class Node:
    """A file or directory. The first part of each path in `members` is `name`."""

    def __init__(self, name: str, members: list[Member], parent: Node | None = None) -> None:
        self.name, self.members, self.parent = name, members, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_directory = any(
            len(member.parts) > 1 or (member.read is None and not member.error)
            for member in members
        )
        self.is_archive = not self.is_directory and bool(members) and members[0].is_archive
        self.stem = name if self.is_directory else strip_extensions(name)

    @classmethod
    def build_root(cls, members: list[Member]) -> Node:
        root = cls("", [])
        root.children = root._group_members(members)
        return root

    @property
    def path(self) -> str:
        prefix = self.parent.path if self.parent else ""
        return f"{prefix}/{self.name}" if prefix else self.name

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @cached_property
    def may_contain_code(self) -> bool:
        return any(member.may_contain_code for member in self.members)

    @cached_property
    def contents(self) -> list[Member]:
        """The members, relative to this node if it is a directory."""
        if not self.is_directory:
            return self.members
        return [Member(member.parts[1:] or (".",), *member[1:]) for member in self.members]

    @cached_property
    def children(self) -> list[Node]:
        """Empty for a file, and for an archive until `open_archive` is called."""
        if not self.is_directory or self.depth > MAX_DEPTH:
            return []
        return self._group_members(member for member in self.contents if member.parts != (".",))

    @cached_property
    def candidates(self) -> list[Node]:
        """The children that can hold a submission: directories, archives and code."""
        return [child for child in self.children if child.is_directory or child.may_contain_code]

    @cached_property
    def child_stems(self) -> set[str]:
        return {child.stem.lower() for child in self.children}

    def open_archive(self, reader: ArchiveReader) -> None:
        """Fill `children`. An unreadable archive gets none, and is reported when it is graded."""
        archive = self.members[0]
        if archive.error or archive.size > reader.remaining_bytes:
            return
        reader.remaining_bytes -= archive.size
        with suppress(GraderError):
            self.children = self._group_members(list_archive_members(archive, reader))
            self.__dict__.pop("candidates", None)

    def compute_digest(self) -> object:
        """Return a value that is equal for two nodes only if their files are identical."""
        if self.size > MAX_HASHED_BYTES or any(member.error for member in self.members):
            return self
        try:
            return frozenset(
                (member.parts[1:], hashlib.sha256(member.read(member.size)).digest())
                for member in self.members
                if member.read
            )
        except GraderError:
            return self

    def _group_members(self, members: Iterable[Member]) -> list[Node]:
        members_by_name = defaultdict(list)
        for member in members:
            members_by_name[member.parts[0]].append(member)
        return [Node(name, members_by_name[name], self) for name in sorted(members_by_name)]


def remove_duplicates(nodes: Sequence[Node]) -> list[Node]:
    """Return `nodes` with one copy of each that has the same name and files as another.

    Only nodes that share a name are read.
    """
    nodes_by_name = defaultdict(list)
    for node in nodes:
        nodes_by_name[node.name].append(node)
    unique_nodes = []
    for copies in nodes_by_name.values():
        if len(copies) > 1:
            copies = list({node.compute_digest(): node for node in reversed(copies)}.values())
        unique_nodes += copies
    return unique_nodes
