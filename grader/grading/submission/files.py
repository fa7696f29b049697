"""One of a student's files, and what its name says about it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath

from grader.core.errors import GraderError
from grader.core.source import MAX_NOTEBOOK_BYTES, Source, read_source
from grader.core.text import sanitize_line

BROWSER_COPY_NUMBER = re.compile(r" ?\((\d{1,9})\)")
# A browser's suffix, or Canvas's.
COPY_SUFFIX = r"(?: ?\(\d{1,9}\)|-\d{1,9}|-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}){0,4}"
# Browsers and editors append a second extension.
CODE_EXTENSION = re.compile(
    rf"\.(?:pyw?|ipynb){COPY_SUFFIX}(?:\.(?:txt|json|html?|xml|py|ipynb)){{0,2}}\Z", re.IGNORECASE
)
ARCHIVE_EXTENSION = re.compile(
    rf"\.(?:zip|t[gx]z|tbz2?|7z|rar|tar(?:{COPY_SUFFIX}\.(?:gz|xz|bz2|zst))?|gz|xz|bz2|zst)\Z",
    re.IGNORECASE,
)
TEXT_SUFFIXES = ("", ".txt", ".json")  # these are code only if their contents say so


@dataclass(frozen=True, eq=False)
class SubmittedFile:
    path: PurePosixPath
    read: Callable[[int], bytes]  # takes the maximum number of bytes; may raise GraderError
    attempt: int = 0  # higher for a later upload to the LMS
    # For an entry that cannot be read: whether it is known to hold code. None leaves it to `path`.
    holds_code: bool | None = None
    local_path: Path | None = None
    download_path: str | None = None  # if an LMS renamed it

    @cached_property
    def data(self) -> bytes:
        return self.read(MAX_NOTEBOOK_BYTES + 1)

    @cached_property
    def source(self) -> Source:
        return read_source(self.path.name, self.data)

    @cached_property
    def text(self) -> str:
        """The source text, or "" if the file cannot be read as code."""
        with suppress(GraderError):
            return self.source.text
        return ""

    @property
    def label(self) -> str:
        """The name in messages, and in the `file` column of the adjustments."""
        return self.path.name if self.local_path else self.download_path or str(self.path)

    @cached_property
    def base_name(self) -> str:
        """The name without extensions and copy suffixes: `conv` for `Conv (1).py.txt`."""
        stem = strip_extensions(self.path.name).lower()
        return re.sub(rf"(?<=.){COPY_SUFFIX}\Z", "", stem, count=1)

    @cached_property
    def original_path(self) -> str:
        """The path without a browser's copy numbers."""
        return BROWSER_COPY_NUMBER.sub("", str(self.path))

    @cached_property
    def copy_numbers(self) -> list[int]:
        """The browser's copy number of each part of the path, or 0."""
        parts = self.path.parts
        return [int(match[1]) if (match := BROWSER_COPY_NUMBER.search(p)) else 0 for p in parts]

    def is_named_after(self, name: str) -> bool:
        word = re.escape(name.lower())
        return re.search(rf"(?<![a-z]){word}(?![a-z])", self.path.name.lower()) is not None


def is_code(path: PurePath) -> bool:
    return not path.name.startswith(".") and CODE_EXTENSION.search(path.name) is not None


def is_plain_text(path: PurePath) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES and not path.name.startswith(".")


def is_archive(name: str) -> bool:
    return ARCHIVE_EXTENSION.search(name) is not None


def strip_extensions(name: str) -> str:
    """Return `hw` for `hw.py`, `hw.ipynb.json` or `hw.tar.gz`."""
    match = CODE_EXTENSION.search(name) or ARCHIVE_EXTENSION.search(name)
    return name[: match.start()] if match else PurePosixPath(name).stem


def open_local_file(path: Path) -> SubmittedFile:
    path = path.absolute()
    return SubmittedFile(PurePosixPath(path.as_posix()), partial(read_head, path), local_path=path)


def read_head(path: Path, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(min(length, path.stat().st_size))
    except OSError as error:
        raise GraderError(f"{sanitize_line(path.name)} cannot be read: {error.strerror}.") from None
