"""Listing the files of an untrusted directory or archive. Nothing is extracted to disk."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.classroom.downloads.archives import ArchiveEntry, ArchiveReader, list_zip
from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.text import sanitize_line
from grader.grading.submission.files import is_archive, is_code, read_head

MAX_NESTING = 3
MAX_DEPTH = 32
# A whole download as a tar archive is held in memory. A zip or a directory has no limit.
MAX_TAR_BYTES, MAX_TAR_ENTRIES = 2000 * MEGABYTE, 2_000_000

IGNORED_NAMES = {
    "__macosx",
    "__pycache__",
    "site-packages",
    "dist-packages",
    "node_modules",
    "thumbs.db",
    "desktop.ini",
}
LINK_ERROR = "is a link"


class Member(NamedTuple):
    parts: tuple[str, ...]
    size: int = 0
    read: Callable[[int], bytes] | None = None  # None for a directory or a link
    error: str | None = None  # the reason that it cannot be read
    link_target: str | None = None
    attempt: int = 0
    download_name: str = ""  # the first part as the download has it, if that differs

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(*self.parts)

    @property
    def is_archive(self) -> bool:
        return self.read is not None and is_archive(self.parts[-1])

    @property
    def may_contain_code(self) -> bool:
        return self.is_archive or (self.read is not None and is_code(self.path))


def is_ignored(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name.lower() in IGNORED_NAMES


def list_members(path: Path, excluded_path: Path | None = None) -> list[Member]:
    """Return the members of the archive or directory at `path`, apart from `excluded_path`."""
    if path.is_dir():
        return list(
            _list_directory(str(path.resolve()), (), str(excluded_path and excluded_path.resolve()))
        )
    if not path.is_file():
        raise GraderError(f"There is no folder or zip {sanitize_line(str(path))}.")
    if is_archive(path.name) and not read_head(path, 2).startswith(b"PK"):
        size = path.stat().st_size
        return list_archive_members(Member((path.name,), size, partial(read_head, path)))
    return _convert_entries(list_zip(path, path.name))


def list_archive_members(archive: Member, reader: ArchiveReader | None = None) -> list[Member]:
    """Return the members of `archive`. The default `reader` has the limits of a whole download."""
    assert archive.read is not None
    reader = reader or ArchiveReader(MAX_TAR_BYTES, MAX_TAR_ENTRIES)
    return _convert_entries(reader.list_entries(archive.read(archive.size), str(archive.path)))


def _list_directory(directory: str, parts: tuple[str, ...], excluded_path: str) -> Iterator[Member]:
    try:
        entries = [
            e for e in os.scandir(directory) if not is_ignored(e.name) and e.path != excluded_path
        ]
    except OSError as error:
        if not parts:
            raise
        yield Member(parts, error=f"cannot be read: {error.strerror}")
        return
    for entry in entries:
        entry_parts = (*parts, unicodedata.normalize("NFC", entry.name))
        if entry.is_symlink():  # never followed: it could point to a solution or to a classmate
            yield Member(entry_parts, error=LINK_ERROR, link_target=str(Path(entry).readlink()))
        elif entry.is_dir():
            yield Member(
                entry_parts, error="is nested too deeply" if len(entry_parts) > MAX_DEPTH else None
            )
            if len(entry_parts) <= MAX_DEPTH:
                yield from _list_directory(entry.path, entry_parts, excluded_path)
        elif entry.is_file():
            yield Member(entry_parts, entry.stat().st_size, partial(read_head, Path(entry.path)))


def _convert_entries(entries: Iterable[ArchiveEntry]) -> list[Member]:
    members = []
    for path, size, read, error, link_target in entries:
        parts = tuple(
            p for p in unicodedata.normalize("NFC", path).split("/") if p not in ("", ".")
        )
        if ".." in parts or path.startswith("/"):
            error = "points outside its archive"
        if parts and (".." in parts or not any(map(is_ignored, parts))):
            members.append(Member(parts, size, read, error, link_target))
    return members
