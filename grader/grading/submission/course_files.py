"""Loading a course's own files as submissions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from grader.course.model import Assignment
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile, open_local_file
from grader.grading.submission.package import PackageFinder
from grader.grading.submission.selection import Submission, assemble_submission


def load_reference_submission(assignment: Assignment) -> Submission:
    files = assignment.private_modules.values()
    directory = assignment.solution_directory
    sources = {file.relative_to(directory).as_posix(): file.read_bytes() for file in files}
    return _load_submission(assignment, sources)


def load_stub_submission(assignment: Assignment) -> Submission:
    paths = assignment.student_paths
    return _load_submission(assignment, {paths[n]: t.encode() for n, t in assignment.stubs.items()})


def load_course_submission(assignment: Assignment, file: Path) -> Submission:
    """Load `file` as the main file, with the course's modules beside it."""
    main = replace(open_local_file(file), path=PurePosixPath(file.name))
    return assemble_submission(assignment, main, FileIndex([*_list_modules(assignment), main]))


def _load_submission(assignment: Assignment, sources: Mapping[str, bytes]) -> Submission:
    files = {path: _create_file(path, data) for path, data in sources.items()}
    others = [file for file in _list_modules(assignment) if str(file.path) not in files]
    index, main = FileIndex([*others, *files.values()]), files[assignment.roles.student[0]]
    if assignment.is_package:
        return PackageFinder(assignment, index).assemble_submission(main, is_chosen=True)
    return assemble_submission(assignment, main, index)


def _create_file(path: str, data: bytes) -> SubmittedFile:
    return SubmittedFile(PurePosixPath(path), lambda _: data)


def _list_modules(assignment: Assignment) -> list[SubmittedFile]:
    files = assignment.course.importable_modules.values()
    return [replace(open_local_file(file), path=PurePosixPath(file.name)) for file in files]
