"""The one definition of which of an assignment's files go where.

Every file is included by name, by import or by a recorded read, so no stray file is given out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from grader.core.errors import GraderError
from grader.core.source_analysis import find_imports, find_transitive_imports
from grader.course.data_files import MISSING, DataFile
from grader.course.file_roles import ROLES_FILE
from grader.course.markers import remove_hidden_examples
from grader.course.model import Assignment, find_imported_files

FileSet = dict[str, bytes]  # by POSIX path, relative to a root
MARKDOWN_LINK = re.compile(r"\]\(([^)\s]+)")


def read_starter_files(assignment: Assignment) -> FileSet:
    """Return what `grader start` writes, by destination."""
    files = {name: file.read_bytes() for name, file in _find_starter_files(assignment).items()}
    return _read_stubs(assignment) | files


def _read_stubs(assignment: Assignment) -> FileSet:
    return {
        path: assignment.stubs[name].encode() for name, path in assignment.student_paths.items()
    }


def _find_starter_files(assignment: Assignment) -> dict[str, Path]:
    """Return the given files, drivers, imports, demos, README and figures, by destination."""
    shared = {file.stem: file for file in assignment.directory.parent.glob("*.py")}
    files = [assignment.drivers_file] if assignment.drivers_source else []  # failing calls use them
    files += _find_stub_imports(assignment, shared)
    demos = [file for file in sorted(assignment.directory.glob("demos/[!.]*")) if file.is_file()]
    demos += find_imported_files([file for file in demos if file.suffix == ".py"], shared)
    destinations = {file.name: file for file in files} | {f"demos/{f.name}": f for f in demos}
    destinations |= {path: assignment.directory / path for path in assignment.roles.given}
    directory = assignment.directory.resolve()
    notebook_file = assignment.stub_notebook_file
    lessons = (file for file in (assignment.readme_file, notebook_file) if file and file.is_file())
    text = "\n".join(file.read_text("utf-8") for file in lessons)
    for link in [assignment.readme_file.name, *MARKDOWN_LINK.findall(text)]:
        file = find_linked_file(assignment, link)
        if file and not (notebook_file and file.samefile(notebook_file)):  # it has outputs
            destinations[file.resolve().relative_to(directory).as_posix()] = file
    return destinations


def find_linked_file(assignment: Assignment, link: str) -> Path | None:
    """Return the file that a Markdown `link` names, if it is under the assignment's directory."""
    file = assignment.directory / link
    is_inside = ":" not in link and file.resolve().is_relative_to(assignment.directory.resolve())
    return file if is_inside and file.is_file() else None


def read_public_files(assignment: Assignment) -> FileSet:
    """Return the modules that grading needs besides a key. None is from `solutions`."""
    root = assignment.course.root
    public_modules = {
        name: file
        for name, file in assignment.course.find_sibling_modules(assignment.checks_file).items()
        if file.is_relative_to(root / "assignments")
    }
    files = _list_grading_modules(assignment)
    files += find_imported_files(files, public_modules)
    files += _find_stub_imports(assignment, public_modules)
    return read_files(root, set(files)) | _read_student_files(assignment)


def _find_stub_imports(assignment: Assignment, modules: dict[str, Path]) -> list[Path]:
    own = assignment.student_paths.keys() | assignment.given_paths.keys()
    names = find_transitive_imports(
        assignment.stub_source, modules.keys() - own, lambda name: modules[name].read_text("utf-8")
    )
    return [modules[name] for name in names]


def _read_student_files(assignment: Assignment) -> FileSet:
    """Return the stubs and the given files, with their roles unless those are the default."""
    files = _read_stubs(assignment)
    files |= {path: (assignment.directory / path).read_bytes() for path in assignment.roles.given}
    if assignment.is_package or assignment.roles.given:
        files[ROLES_FILE] = msgspec.json.encode(assignment.roles)
    directory = assignment.directory.relative_to(assignment.course.root).as_posix()
    return {f"{directory}/{path}": data for path, data in files.items()}


def read_handout_files(assignment: Assignment) -> FileSet:
    """Return the public and the starter files. Raises GraderError if one needs a solution."""
    course = assignment.course
    files, pending = set(), _list_grading_modules(assignment)
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        modules = course.find_sibling_modules(file)
        for name, lineno in find_imports(file.read_text("utf-8")).items():
            is_loaded_with_submission = assignment.is_package or file == assignment.drivers_file
            if name in modules and not (is_loaded_with_submission and name in assignment.stubs):
                if not modules[name].is_relative_to(course.root / "assignments"):
                    raise GraderError(
                        f"{file}:{lineno}: this public file imports {modules[name]}, which "
                        "students will not have. A strategy can use its `reference` instead."
                    )
                pending.append(modules[name])
    files.update(_find_starter_files(assignment).values())
    files.update(
        f for f in (assignment.hints_file, assignment.stub_notebook_file) if f and f.is_file()
    )
    for file in [*files, *(assignment.directory / path for path in assignment.roles.student)]:
        if file.resolve().is_relative_to((course.root / "solutions").resolve()):
            raise GraderError(f"{file} is a link into solutions/, so it cannot be given out.")
    contents = read_files(course.root, files) | _read_student_files(assignment)
    if notebook_file := assignment.stub_notebook_file:
        from grader.course.stub_notebook import read_stub_cells, serialize_notebook

        path = notebook_file.relative_to(course.root).as_posix()
        contents[path] = serialize_notebook(read_stub_cells(notebook_file))
    return {
        path: remove_hidden_examples(data) if path.endswith(".py") else data
        for path, data in contents.items()
    }


def read_public_data(root: Path, data_files: Iterable[DataFile]) -> FileSet:
    """Return those of `data_files` that public code reads. Raises GraderError if one is private."""
    files: FileSet = {}
    for file in data_files:
        if file.public_reader is None or file.digest == MISSING:
            continue
        path = root / file.path
        is_solution = path.resolve().is_relative_to((root / "solutions").resolve())
        if is_solution or not path.is_relative_to(root / "assignments"):
            raise GraderError(
                f"{root / file.public_reader}: this public file reads {path.resolve()}, which is "
                "outside assignments/ and so is not given out. Move it there, or read it in the "
                "reference."
            )
        if path.is_dir():  # it must exist to be listed, and a file set has no empty directories
            files[f"{file.path}/.keep"] = b""
        else:
            files[file.path] = path.read_bytes()
    return files


def read_reference_files(assignment: Assignment) -> FileSet:
    """Return the files that timing the reference needs besides the public ones."""
    modules = assignment.course.importable_modules | assignment.private_modules
    return read_files(assignment.course.root, modules.values())


def read_files(root: Path, files: Iterable[Path]) -> FileSet:
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in sorted(files)}


def write_files(files: FileSet, root: Path) -> None:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def _list_grading_modules(assignment: Assignment) -> list[Path]:
    files = (assignment.checks_file, assignment.baselines_file, assignment.drivers_file)
    return [file for file in files if file.is_file()]
