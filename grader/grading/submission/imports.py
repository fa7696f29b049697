"""Finding the student's other files that a main file imports."""

from __future__ import annotations

import ast
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from grader.core.errors import GraderError
from grader.core.exported_scripts import parse_statements
from grader.core.source_analysis import find_imports
from grader.core.statements import walk_statements
from grader.core.text import format_truncated_list, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.file_index import PACKAGE_FILE, FileIndex
from grader.grading.submission.files import SubmittedFile

MAX_MODULES = 100
MAX_SEARCH_DIRECTORIES = 1000
MAX_PATH_PARTS = 8
SYS_PATH = re.compile(r"\bsys\.path\b|\bfrom sys import [\w, ]{0,80}\bpath\b")


def find_modules(
    assignment: Assignment, main: SubmittedFile, index: FileIndex
) -> dict[str, SubmittedFile]:
    """Return the files that `main` imports, directly or through each other, by dotted name.

    Raises GraderError if an import fits several different files, or past MAX_MODULES.
    """
    if not index.may_have_modules(main):
        return {}
    finder = ModuleFinder(assignment, main, index)
    pending = [("", main)]
    while pending:
        importer, file = pending.pop()
        finder.add_search_directories(file)
        for name in sorted(find_imports(file.text, get_package(importer, file))):
            if name and name not in finder.modules and (module := finder.find_module(name)):
                finder.modules[name] = module
                pending.append((name, module))
        if len(finder.modules) > MAX_MODULES:
            raise GraderError(
                f"{sanitize_line(main.label)} imports over the limit of {MAX_MODULES} files."
            )
    return finder.modules


def get_package(name: str, file: SubmittedFile) -> str:
    """Return the package against which the module `name` resolves its relative imports."""
    return name if file.path.name == PACKAGE_FILE else name.rpartition(".")[0]


class ModuleFinder:
    def __init__(self, assignment: Assignment, main: SubmittedFile, index: FileIndex) -> None:
        self._assignment, self._main, self._index = assignment, main, index
        self.modules: dict[str, SubmittedFile] = {}
        self._search_directories: set[PurePosixPath] = set()
        self._changes_sys_path = False

    def add_search_directories(self, file: SubmittedFile) -> None:
        """If `file` changes `sys.path`, record the directories that its string literals name."""
        if not SYS_PATH.search(file.text):
            return
        self._changes_sys_path = True
        root = self._main.path.parent.parent  # a literal must not reach arbitrary local files
        for literal in _list_path_literals(file.text):
            for base in (file.path.parent, file.path.parent.parent):
                directory = PurePosixPath(posixpath.normpath(base / literal))
                if len(self._search_directories) >= MAX_SEARCH_DIRECTORIES:
                    return
                if directory.is_relative_to(root):
                    self._search_directories.add(directory)

    def find_module(self, name: str) -> SubmittedFile | None:
        file = self._find_file(name)
        return None if file is None or file.path == self._main.path else file

    def _find_file(self, name: str) -> SubmittedFile | None:
        parts, directory = name.split("."), self._main.path.parent
        for count in range(len(parts) - 1, 0, -1):
            if parent := self.modules.get(".".join(parts[:count])):
                is_package = parent.path.name == PACKAGE_FILE
                submodule = ".".join(parts[count:])
                return self._probe(parent.path.parent, submodule) if is_package else None
        if parts[0] in sys.stdlib_module_names:
            return self._index.get_file(directory / f"{name}.py") if len(parts) == 1 else None
        if file := self._probe(directory, name):
            return file
        if parts[0] == directory.name and (file := self._probe(directory.parent, name)):
            return file  # the main file is in the package that it imports
        if file := self._select_unique(name, self._probe_all(self._search_directories, name)):
            return file
        if not (self._changes_sys_path or self._main.attempt):
            return None
        files = self._probe_all(self._index.list_import_roots(parts[0]), name)
        if not self._changes_sys_path:  # an LMS keeps no directories between separate uploads
            files = [file for file in files if file.attempt != self._main.attempt]
        return self._select_unique(name, files)

    def _probe(self, directory: PurePosixPath, name: str) -> SubmittedFile | None:
        file = self._index.find_module(directory, name, allow_renamed=True)
        if file and file.path.name not in (f"{name}.py", PACKAGE_FILE) and self._is_installed(name):
            return self._index.find_module(directory, name, allow_renamed=False)
        return file

    def _probe_all(self, directories: Iterable[PurePosixPath], name: str) -> list[SubmittedFile]:
        files = [file for d in sorted(directories) if (file := self._probe(d, name))]
        return [] if files and self._is_installed(name.partition(".")[0]) else files

    def _select_unique(self, name: str, files: list[SubmittedFile]) -> SubmittedFile | None:
        latest_attempt = max((file.attempt for file in files), default=0)
        files = [file for file in files if file.attempt == latest_attempt]
        if len({file.text for file in files}) > 1:
            root = posixpath.commonpath([file.path for file in files])
            paths = format_truncated_list([str(file.path.relative_to(root)) for file in files])
            raise GraderError(
                f"`import {name}` fits {paths}, which differ: keep one of them, or put it beside "
                f"{sanitize_line(self._main.label)}."
            )
        return files[0] if files else None

    def _is_installed(self, name: str) -> bool:
        return name in self._installed_packages

    @cached_property
    def _installed_packages(self) -> set[str]:
        """The packages that the stub imports, which `numpy.ipynb` must not shadow."""
        imported = find_imports(self._assignment.stub_source)
        return imported.keys() - self._assignment.course.importable_modules.keys()


def _list_path_literals(text: str) -> Iterator[str]:
    """Yield the relative paths that the strings of each statement in `text` may form.

    The leading parts of a path may exist only on the student's machine, so every suffix is yielded.
    """
    statements = (s for s in parse_statements(text) if isinstance(s, ast.stmt))
    for statement in walk_statements(statements, enter_scopes=True):
        if not isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign):
            continue
        nodes = list(ast.walk(statement))
        strings = sorted(
            (node.lineno, node.col_offset, node.value)
            for node in nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        )
        mentions_path = any(getattr(n, "attr", getattr(n, "id", "")) == "path" for n in nodes)
        if mentions_path or isinstance(statement, ast.Assign):
            joined = "/".join(value for *_, value in strings).replace("\\", "/")
            parts = [part for part in joined.split("/") if part][-MAX_PATH_PARTS:]
            yield from ("/".join(parts[start:]) for start in range(len(parts)))
