"""Looking up a module's file by name, in an upload or on disk."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.grading.submission.files import SubmittedFile, is_code, is_plain_text, open_local_file

PACKAGE_FILE = "__init__.py"


class FileIndex:
    """All the files of an upload."""

    def __init__(self, files: Iterable[SubmittedFile]) -> None:
        self.files: Sequence[SubmittedFile] = sorted(files, key=lambda file: file.attempt)
        self.code_files = [file for file in self.files if is_code(file.path)]
        self._files_by_path = {file.path: file for file in self.files}

    def may_have_modules(self, main: SubmittedFile) -> bool:
        return any(file is not main for file in self.code_files)

    def get_file(self, path: PurePosixPath) -> SubmittedFile | None:
        return self._files_by_path.get(path)

    def find_module(
        self, directory: PurePosixPath, name: str, *, allow_renamed: bool
    ) -> SubmittedFile | None:
        """Return the file of the dotted module `name` under `directory`.

        With `allow_renamed`, `conv` may also be a notebook or a copy, such as `Conv (1).ipynb`.
        """
        *packages, stem = name.split(".")
        directory = directory.joinpath(*packages)
        exact = self.get_file(directory / stem / PACKAGE_FILE) or self.get_file(
            directory / f"{stem}.py"
        )
        renamed = self._files_by_base_name.get((directory, stem.lower()), []) * allow_renamed
        return max(
            filter(None, [exact, *renamed]),
            key=lambda file: (file.attempt, file is exact, file.copy_numbers, file.path),
            default=None,
        )

    def list_import_roots(self, top_level_name: str) -> Iterable[PurePosixPath]:
        """Return the directories from which `top_level_name` may be importable."""
        return self._roots_by_name.get(top_level_name.lower(), ())

    @cached_property
    def _files_by_base_name(self) -> dict[tuple[PurePosixPath, str], list[SubmittedFile]]:
        files = defaultdict(list)
        for file in self.code_files:
            files[file.path.parent, file.base_name].append(file)
        return files

    @cached_property
    def _roots_by_name(self) -> dict[str, set[PurePosixPath]]:
        roots = defaultdict(set)
        for file in self.code_files:
            roots[file.base_name].add(file.path.parent)
            for package in file.path.parents:
                roots[package.name.lower()].add(package.parent)
        return roots


class DirectoryIndex(FileIndex):
    """The files directly in `directory`. Other paths are probed, and no tree is walked."""

    def __init__(self, directory: Path) -> None:
        directory = directory.resolve()
        self.directory = PurePosixPath(directory.as_posix())
        self._subdirectories: list[str] = []
        names = []
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir():
                        self._subdirectories.append(entry.name)
                    elif entry.is_file():
                        names.append(entry.name)
        paths = (directory / name for name in sorted(names))
        super().__init__(open_local_file(p) for p in paths if is_code(p) or is_plain_text(p))

    def may_have_modules(self, main: SubmittedFile) -> bool:
        return True

    def get_file(self, path: PurePosixPath) -> SubmittedFile | None:
        if path not in self._files_by_path and os.path.isfile(path):  # noqa: PTH113 - never raises
            self._files_by_path[path] = open_local_file(Path(path))
        return super().get_file(path)

    def list_import_roots(self, top_level_name: str) -> Iterable[PurePosixPath]:
        names = (name for name in self._subdirectories if not name.startswith("."))
        return [self.directory.parent, *(self.directory / name for name in names)]
