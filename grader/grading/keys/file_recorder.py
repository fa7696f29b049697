"""Recording, with an audit hook, the files that course code reads while a key is generated."""

from __future__ import annotations

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any

from grader.course.data_files import MISSING, DataFile, compute_path_digest
from grader.course.loading import COURSE_DIRECTORIES

EVENTS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect"})
# These read source code: for an import, or to quote a line in a warning.
SOURCE_READERS = ("importlib._bootstrap", "_frozen_importlib", "linecache")
SYSTEM_DIRECTORIES = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
# Not resolved, because a frame's filename keeps the symbolic links of `sys.path`.
ENGINE_PREFIX = f"{Path(__file__).parents[2]}{os.sep}"
_active_recorders: list[FileRecorder] = []


class FileRecorder:
    def __init__(self, root: Path) -> None:
        self.root = _normalize_path(root)
        self._course_prefixes = tuple(f"{root / name}{os.sep}" for name in COURSE_DIRECTORIES)
        self._digests: dict[Path, str] = {}
        self._public_readers: dict[Path, str] = {}
        self._created: set[Path] = set()

    def list_data_files(self) -> tuple[DataFile, ...]:
        """Return what was read, except temporary files, which no longer exist."""
        return tuple(
            DataFile(self._get_relative_path(path), digest, self._public_readers.get(path))
            for path, digest in sorted(self._digests.items())
            if digest == MISSING or path.exists()
        )

    def record_event(self, event: str, args: tuple[Any, ...], frame: FrameType) -> None:
        if isinstance(args[0], int) or not (callers := self._find_course_callers(frame)):
            return
        name = os.fsdecode(args[0] or ".")
        if event == "sqlite3.connect":
            name = name.removeprefix("file:").partition("?")[0]
        path = _normalize_path(name)
        if self._is_environment_file(path) or (event == "open" and path.is_dir()):
            return
        if event == "open" and args[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._created.add(path)
            self._digests.pop(path, None)
        if path in self._created:
            return
        if path not in self._digests:
            self._digests[path] = compute_path_digest(path)
        public_directory = self.root / "assignments"
        is_public = [file.is_relative_to(public_directory) for file, _ in callers]
        # A reference may pass a private path to a public helper.
        if all(is_public) or (is_public[0] and path.is_relative_to(public_directory)):
            file, line = callers[0]
            self._public_readers.setdefault(path, f"{self._get_relative_path(file)}:{line}")

    def _find_course_callers(self, innermost: FrameType) -> list[tuple[Path, int]]:
        """Return the course's frames, innermost first, or none if the course is not the reader."""
        callers = []
        for frame, line in walk_stack(innermost):
            filename = frame.f_code.co_filename
            if filename.startswith(self._course_prefixes):
                callers.append((_normalize_path(filename), line))
            elif not callers and (
                filename.startswith(ENGINE_PREFIX)
                or str(frame.f_globals.get("__name__")).startswith(SOURCE_READERS)
            ):
                break
        return callers

    def _is_environment_file(self, path: Path) -> bool:
        """Return whether `path` belongs to a library or to the system, and not to the course."""
        return any(
            path.is_relative_to(directory)
            and not (self.root.is_relative_to(directory) and path.is_relative_to(self.root))
            for directory in _list_environment_directories()
        )

    def _get_relative_path(self, path: Path) -> str:
        is_same_drive = path.anchor == self.root.anchor
        return (path.relative_to(self.root, walk_up=True) if is_same_drive else path).as_posix()


def _normalize_path(path: str | Path) -> Path:
    """Unlike `Path.resolve`, keep symbolic links, since a link can be given another target."""
    return Path(os.path.normpath(Path(path).absolute()))


@cache
def _list_environment_directories() -> list[str]:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [*libraries, *SYSTEM_DIRECTORIES]


@contextmanager
def record_files(root: Path) -> Iterator[FileRecorder]:
    """Record what the code of the course at `root` reads inside the block."""
    _install_hook()
    _active_recorders.append(recorder := FileRecorder(root))
    try:
        yield recorder
    finally:
        _active_recorders.remove(recorder)


@cache  # an audit hook cannot be removed
def _install_hook() -> None:
    def dispatch_event(event: str, args: tuple[Any, ...]) -> None:
        if event in EVENTS:
            for recorder in tuple(_active_recorders):
                recorder.record_event(event, args, sys._getframe(1))

    sys.addaudithook(dispatch_event)
