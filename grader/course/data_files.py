"""The files other than modules that a course reads, and whether they have changed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

MISSING = "missing"
HINTS_FILE = "hints.toml"
METADATA_FILES = ("README.md", HINTS_FILE, "course.id")


class DataFile(msgspec.Struct, frozen=True):
    """A file that course code opened, or a directory that it listed."""

    path: str  # POSIX, relative to the course root
    digest: str
    # The "file:line" of a public module that read it, relative to the course root.
    public_reader: str | None = None


def compute_path_digest(path: Path) -> str:
    """Return a hash of a file's contents or of a directory's names, or MISSING."""
    try:
        if path.is_dir():
            names = sorted(child.name for child in path.iterdir() if _is_visible(child.name))
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return MISSING


def find_changed_file(root: Path, data_files: Iterable[DataFile]) -> str | None:
    """Return the path of the first of `data_files` that differs in the course at `root`."""
    changed = (file for file in data_files if compute_path_digest(root / file.path) != file.digest)
    return next((file.path for file in changed), None)


def list_course_files(directory: Path) -> Iterator[Path]:
    """Yield the modules and data files under `directory`, without hidden files and metadata."""
    for parent, subdirectories, names in directory.walk():
        subdirectories[:] = filter(_is_visible, subdirectories)
        for name in names:
            if (
                _is_visible(name)
                and name not in METADATA_FILES
                and (file := parent / name).is_file()
            ):
                yield file


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__pycache__"
