"""Writing an assignment's starter files into a student's directory."""

from __future__ import annotations

import ast
from pathlib import Path

from grader.core.storage import delete_temporary_files, write_atomically
from grader.course.file_sets import FileSet, read_starter_files
from grader.course.model import Assignment

# Not a test file, which could be submitted by mistake, nor a plugin that every project would load.
PYTEST_SETTINGS = """\
# Makes `pytest` in this folder run the same checks as `grader check`.
[pytest]
addopts = -p grader.pytest_plugin
"""


def write_starter_files(assignment: Assignment, directory: Path) -> dict[Path, bool]:
    """Write the files that `directory` lacks. Return whether each path was written."""
    files = build_starter_files(assignment) | {"pytest.ini": PYTEST_SETTINGS.encode()}
    for part in assignment.manual_parts.values():
        if part.question:
            files[part.answer_file] = part.answer_template.encode()
    return write_missing_files(files, directory)


def build_starter_files(assignment: Assignment) -> FileSet:
    files = read_starter_files(assignment)
    if assignment.drivers_source:
        files[assignment.drivers_file.name] = _rename_drivers(assignment).encode()
    return files


def get_default_directory(assignment: Assignment) -> Path:
    return Path("." if Path.cwd().name == assignment.name else assignment.name)


def write_missing_files(files: FileSet, directory: Path) -> dict[Path, bool]:
    """Write those of `files` that `directory` lacks. Return whether each path was written."""
    for parent in {(directory / name).parent for name in files}:
        delete_temporary_files(parent)
    return {directory / name: _create_file(directory / name, data) for name, data in files.items()}


def _rename_drivers(assignment: Assignment) -> str:
    """Prefix each driver's name, since a file with the exercises' names looks like a submission."""
    lines, names = assignment.drivers_source.rstrip().split("\n"), []
    for node in ast.parse(assignment.drivers_source).body:
        if isinstance(node, ast.FunctionDef) and node.name in assignment.stub_names:
            index = node.lineno - 1
            lines[index] = lines[index].replace(f" {node.name}", f" drive_{node.name}", 1)
            names.append(node.name)
    comment = "# Each driver also goes by the name of the function that it drives."
    aliases = [f"    {name}=drive_{name}," for name in sorted(names)]
    return "\n".join([*lines, "", "", comment, "globals().update(", *aliases, ")", ""])


def _create_file(path: Path, data: bytes) -> bool:
    """Write `path` atomically unless it has content, which may be the student's work."""
    is_empty = path.is_file() and path.stat().st_size == 0
    if path.is_symlink() or (path.exists() and not (is_empty and data)):
        return False
    write_atomically(path, data)
    return True
