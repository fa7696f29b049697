"""Which of an assignment's files students edit, and which are given to them."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

import msgspec

from grader.core.errors import GraderError
from grader.core.exported_scripts import parse_statements
from grader.core.source_analysis import find_transitive_imports
from grader.course.data_files import list_course_files
from grader.course.markers import MARKER, generate_stub

ROLES_FILE = "roles.json"  # replaces the solution directory in a copy that has none
RESERVED_NAMES = {"checks", "drivers", "anchors", "misconceptions", "demos"}
BACKUP_SUFFIXES = ("~", "#", ".bak", ".orig", ".rej", ".old", ".swp", ".tmp", ".pyc", ".ipynb")


class FileRoles(msgspec.Struct, frozen=True):
    """POSIX paths, relative to the assignment's directory."""

    student: list[str]
    given: list[str] = []  # modules and data files


def find_student_paths(
    public: Mapping[str, Path], private: Mapping[str, Path], main_path: str
) -> list[str]:
    """Return the files that have a reference, with the main one first."""
    student = [
        path
        for path, file in private.items()
        if path.endswith(".py") and (path in public or MARKER.search(file.read_text("utf-8")))
    ] or [main_path]
    # Students need the reference's package structure, unless it holds code.
    package_files = {
        f"{parent}/__init__.py" for p in student for parent in PurePosixPath(p).parents
    }
    student += (p for p in package_files & private.keys() - {*student} if _only_imports(private[p]))
    return sorted(student, key=lambda path: (path != main_path, path.endswith("__init__.py"), path))


def find_given_paths(
    others: Mapping[str, Path], student: list[str], public_source: str, reference_source: str
) -> list[str]:
    """Return those of `others` that are in a given package, or that code refers to.

    `public_source` is the text of the stubs and drivers. Only it may name a data file.
    """
    modules = {get_module_name(path): path for path in others if path.endswith(".py")}
    read_path = cache(lambda path: others[path].read_text("utf-8"))
    roots = {path.partition("/")[0] for path in student}
    importers = [public_source, reference_source]
    importers += (f"import {n}" for n, path in modules.items() if path.partition("/")[0] in roots)
    imported = find_transitive_imports(
        "\n".join(importers), modules, lambda name: read_path(modules[name])
    )
    roots |= {modules[name].partition("/")[0] for name in imported}
    text = "\n".join([public_source, *(read_path(modules[name]) for name in imported)])

    def is_given(path: str) -> bool:
        root = path.partition("/")[0]
        end = "[\"'/]" if "/" in path or "." not in path else r"(?![\w-])"  # not a word of prose
        is_named = re.search(rf"(?<![\w.-]){re.escape(root)}{end}", text) is not None
        is_copy = path.endswith(".py") and not PurePosixPath(path).stem.isidentifier()
        if is_copy or path.endswith(BACKUP_SUFFIXES):  # it may hold a solution
            return False
        return root in roots or (is_named and not path.endswith(".py"))

    given = list(filter(is_given, others))
    for path in given:
        if path.endswith(".py"):
            _reject_solution(others[path], read_path(path))
    return given


def _reject_solution(file: Path, source: str) -> None:
    if match := MARKER.search(source):
        line = source.count("\n", 0, match.start()) + 1
        raise GraderError(f"{file}:{line}: it has a solution, so move it under solutions/.")


def read_stub(directory: Path, solution_directory: Path, path: str) -> str:
    """Return the stub file's text, or else generate it from a notebook or the reference."""
    reference_file = solution_directory / path
    if not (directory / path).is_file():
        if notebook_file := find_stub_notebook(directory, solution_directory, path):
            from grader.course.stub_notebook import extract_stub

            return extract_stub(notebook_file)
        text = reference_file.read_text("utf-8") if reference_file.is_file() else None
        if text is None or not (MARKER.search(text) or _only_imports(reference_file)):
            raise GraderError(f"The course has no {directory / path}.")
        return generate_stub(text, reference_file)
    return (directory / path).read_text("utf-8")


def find_stub_notebook(directory: Path, solution_directory: Path, path: str) -> Path | None:
    """Return the notebook that is the stub at `path`. One beside a stub may be a solved copy."""
    notebook_file, reference_file = (
        (directory / path).with_suffix(".ipynb"),
        solution_directory / path,
    )
    if not notebook_file.is_file():
        return None
    if not reference_file.is_file():  # a handout has the notebook only if it is the stub
        return None if solution_directory.parent.is_dir() else notebook_file
    has_other_stub = (directory / path).is_file() or MARKER.search(
        reference_file.read_text("utf-8")
    )
    return None if has_other_stub else notebook_file


def _only_imports(file: Path) -> bool:
    """Return whether `file` is an __init__.py with only imports, a docstring and `__all__`."""
    if file.name != "__init__.py":
        return False
    for statement in parse_statements(file.read_text("utf-8")):
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Name("__all__")]):
                pass
            case _:
                return False
    return True


def list_files(directory: Path) -> dict[str, Path]:
    """Return the files under `directory` by relative path, except those with a reserved name."""
    start = len(directory.as_posix()) + 1  # `relative_to` is slow
    files = {file.as_posix()[start:]: file for file in list_course_files(directory)}
    return {
        path: files[path]
        for path in sorted(files)
        if path.partition("/")[0].removesuffix(".py") not in RESERVED_NAMES
    }


def get_module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
