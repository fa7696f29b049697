"""Writes exports without overwriting a file that may be the only key to distributed papers."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.storage import write_atomically
from grader.core.text import sanitize_line


def write_new_files(files: Mapping[Path, bytes], *, replace: bool) -> None:
    """Write `files`, readable only by their owner.

    Unless `replace` is true, raises GraderError and writes nothing if an existing file differs.
    """
    for path, data in files.items():
        name = sanitize_line(str(path))
        if path.exists() and not path.is_file():
            raise GraderError(f"{name} is not a file: choose another name.")
        if path.exists() and not replace and not _has_contents(path, data):
            raise GraderError(
                f"{name} exists, with other contents: choose another place, or replace it with "
                "--force."
            )
    for path, data in files.items():
        write_atomically(path.resolve(), data, private=True)


def _has_contents(path: Path, data: bytes) -> bool:
    return path.stat().st_size == len(data) and path.read_bytes() == data
