"""Importing a student's work on an earlier assignment, as a module beside the notebook."""

from __future__ import annotations

import ast
import hashlib
import sys
import tempfile
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source_analysis import find_implemented_names, find_imports
from grader.core.storage import write_atomically
from grader.course.file_sets import FileSet
from grader.course.model import Assignment
from grader.grading.submission.local import find_local_candidates
from grader.grading.submission.selection import Submission
from grader.student.notebook.export import export_modules, extract_archive

HEADER = "# grader.prepare() wrote this file, and updates it unless you edit it. Checksum: "


def find_prerequisites(assignment: Assignment) -> list[Assignment]:
    """Return the assignments that the stub imports, or that a demo names as a keyword argument."""
    names = set(find_imports(assignment.stub_source))
    for file in assignment.directory.glob("demos/*.py"):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        names |= {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}
    others = assignment.course.assignments.values()
    return [a for a in others if a.name in names and a != assignment and not a.is_package]


def import_prerequisite(earlier: Assignment) -> str:
    """Write NAME.py from the newest copy of the student's work. Return a message that says so."""
    name, module_file = earlier.name, Path(f"{earlier.name}.py")
    if not _is_replaceable(module_file):
        return f"Using your {module_file}."
    patterns = (f"{name}-*.zip", f"{name}.ipynb", f"{name} (*).ipynb", f"{name} (*).py")
    files = [file for pattern in patterns for file in Path().glob(pattern)]
    if Path.cwd().name != name:
        files += [f for p in (*patterns, f"{name}.py") for f in Path("..", name).glob(p)]
    for file in sorted(files, key=lambda file: file.stat().st_mtime, reverse=True):
        try:
            submission = load_work(earlier, file)
        except GraderError as error:  # the exercises that do not need it can still be submitted
            return f"{module_file} was not written from {file}. {error}"
        if any(find_implemented_names(s.text) & earlier.stub_names for s in submission.sources):
            _write_modules(export_modules(earlier, submission))
            return f"Wrote {module_file} from {file}."
    if module_file.is_file():
        return f"Using your {module_file}."
    return (
        f"Your work on {name} is not here yet. Put your {name}-ID.zip, {name}.ipynb or {name}.py "
        f"in {Path.cwd()}."
    )


def load_work(assignment: Assignment, file: Path) -> Submission:
    with tempfile.TemporaryDirectory() as directory:
        if file.suffix == ".zip":
            file = extract_archive(file, Path(directory))
        return find_local_candidates(assignment.course, file, assignment.name).submissions[0]


def _write_modules(modules: FileSet) -> None:
    for path, data in modules.items():
        if _is_replaceable(Path(path)):
            write_atomically(Path(path), _build_header(data) + b"\n" + data)
            sys.modules.pop(path.removesuffix(".py").replace("/", "."), None)


def _is_replaceable(file: Path) -> bool:
    if not file.exists():
        return True
    header, _, body = file.read_bytes().partition(b"\n")
    return header == _build_header(body)


def _build_header(body: bytes) -> bytes:
    return (HEADER + hashlib.sha256(body).hexdigest()[:12]).encode()
