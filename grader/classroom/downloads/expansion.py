"""One student's files, with archives opened. An unreadable entry raises only when it is read."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from grader.classroom.downloads.archives import ArchiveError, ArchiveReader
from grader.classroom.downloads.members import MAX_NESTING, Member, list_archive_members
from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.text import sanitize_line
from grader.grading.submission.files import SubmittedFile, is_archive, is_code

# Limits for each student.
MAX_FILES = 20_000
MAX_CODE_FILES = 500
MAX_CODE_BYTES = 100 * MEGABYTE
MAX_EXPANDED_BYTES = 500 * MEGABYTE

ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
ENVIRONMENT_DIRECTORIES = {"bin", "dlls", "etc", "include", "lib", "lib64", "library", "scripts"}
ENVIRONMENT_DIRECTORIES |= {"share", "tools", *ENVIRONMENT_MARKERS}
# Zip and tar store names uncompressed. Only the start is searched, since compressed data
# matches by coincidence about once in 1000 MB.
CODE_FILE_NAME = re.compile(rb"[\w)]{3}\.(?:py|ipynb)")
NAME_SEARCH_BYTES = MEGABYTE


def expand_members(members: Iterable[Member]) -> list[SubmittedFile]:
    """Return the files of `members`. Raises GraderError past a limit on all of them together."""
    members = _remove_environments(list(members))
    _require_limit(len(members) <= MAX_FILES, f"{MAX_FILES} files")
    expander = Expander(len(members))
    files = expander.expand(members, nesting=0)
    _require_limit(expander.code_file_count <= MAX_CODE_FILES, f"{MAX_CODE_FILES} Python files")
    _require_limit(
        expander.code_bytes <= MAX_CODE_BYTES,
        f"{MAX_CODE_BYTES // MEGABYTE} MB of code and notebooks",
    )
    return sorted(files, key=lambda file: file.path)


class Expander:
    def __init__(self, member_count: int) -> None:
        self._reader, self._member_count = ArchiveReader(MAX_EXPANDED_BYTES), member_count
        self._archive_bytes = self.code_file_count = self.code_bytes = 0

    def expand(self, members: Sequence[Member], nesting: int) -> list[SubmittedFile]:
        files = []
        # Smallest first, so that a data set cannot use up the limits before the work is read.
        for member in sorted(_resolve_links(members), key=lambda member: member.size):
            if member.link_target is not None:
                if is_code(member.path) or is_archive(member.parts[-1]):
                    files.append(_build_unreadable_file(member, holds_code=False))
            elif member.error:  # a directory that cannot be listed may hold anything
                holds_code = member.read is None or is_code(member.path)
                files.append(_build_unreadable_file(member, holds_code))
            elif member.is_archive:
                files += self._expand_archive(member, nesting)
            elif member.read:
                files.append(_build_file(member, member.read))
                if is_code(member.path):
                    self.code_file_count += 1
                    self.code_bytes += member.size
        return files

    def _expand_archive(self, archive: Member, nesting: int) -> list[SubmittedFile]:
        def reject(problem: str, holds_code: bool | None) -> list[SubmittedFile]:
            return [_build_unreadable_file(archive._replace(error=problem), holds_code)]

        if nesting >= MAX_NESTING:
            return reject(f"is over the limit of {MAX_NESTING} zips inside each other", None)
        if self._archive_bytes + archive.size > MAX_EXPANDED_BYTES:
            return reject(f"is over the limit of {MAX_EXPANDED_BYTES // MEGABYTE} MB", None)
        self._archive_bytes += archive.size
        try:
            members = _remove_environments(list_archive_members(archive, self._reader))
        except ArchiveError as error:
            if error.contents is None:
                return reject(error.problem, None)
            name = CODE_FILE_NAME.search(error.contents, endpos=NAME_SEARCH_BYTES)
            return reject(error.problem, name is not None)
        except GraderError:
            return reject("is damaged", None)
        holds_code = any(is_code(member.path) for member in members)
        if self._member_count + len(members) > MAX_FILES:
            return reject(f"is over the limit of {MAX_FILES} files", holds_code)
        if sum(member.size for member in members) > MAX_EXPANDED_BYTES:
            return reject(self._reader.size_problem, holds_code)
        self._member_count += len(members)
        inherited = {"attempt": archive.attempt, "download_name": archive.download_name}
        members = [m._replace(parts=archive.parts + m.parts, **inherited) for m in members]  # type: ignore[arg-type]
        return self.expand(members, nesting + 1)


def _remove_environments(members: list[Member]) -> list[Member]:
    """Remove the contents of virtual environments, but not work that is in the root of one."""
    roots = {
        member.parts[: member.parts.index(marker)]
        for member in members
        for marker in ENVIRONMENT_MARKERS
        if marker in member.parts
    }
    depths = {len(root) for root in roots}
    return [
        member
        for member in members
        if not any(
            member.parts[:depth] in roots and member.parts[depth].lower() in ENVIRONMENT_DIRECTORIES
            for depth in depths
            if depth < len(member.parts)
        )
    ]


def _resolve_links(members: Sequence[Member]) -> Sequence[Member]:
    """Replace each link to one of the student's own code files with a copy of that file."""
    if all(member.link_target is None for member in members):
        return members
    targets = {str(m.path): m for m in members if m.read and is_code(m.path)}

    def resolve_link(member: Member) -> Member:
        if member.link_target is None:
            return member
        target = targets.get(posixpath.normpath(member.path.parent / member.link_target))
        return target._replace(parts=member.parts) if target else member

    return list(map(resolve_link, members))


def _build_file(member: Member, read: Callable[[int], bytes]) -> SubmittedFile:
    name = member.download_name
    download_path = "/".join((name, *member.parts[1:])) if name else None
    return SubmittedFile(member.path, read, member.attempt, download_path=download_path)


def _build_unreadable_file(member: Member, holds_code: bool | None) -> SubmittedFile:
    label = _build_file(member, bytes).label
    read = partial(_raise_error, f"{sanitize_line(label)} {member.error}.")
    return replace(_build_file(member, read), holds_code=holds_code)


def _raise_error(message: str, length: int) -> bytes:
    raise GraderError(message)


def _require_limit(is_within_limit: bool, limit: str) -> None:
    if not is_within_limit:
        raise GraderError(f"The submission is over the limit of {limit}.")
