"""Finding a student's work in a file or directory on their own machine."""

from __future__ import annotations

from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.course.model import Assignment, Course
from grader.grading.submission.candidates import assemble_chosen_file, find_candidates
from grader.grading.submission.file_index import DirectoryIndex
from grader.grading.submission.files import SubmittedFile, is_code, open_local_file
from grader.grading.submission.package import PackageFinder
from grader.grading.submission.resolution import Candidates
from grader.grading.submission.work import get_work_analyzer


def find_local_candidates(course: Course, path: Path, name: str | None = None) -> Candidates:
    """Return the candidates in the directory `path`, or the one whose main file is `path`.

    `name` is the assignment's name, which is inferred from the files if None.
    """
    assignments = [course.get_assignment(name)] if name else list(course.assignments.values())
    if not path.exists():
        raise GraderError(f"There is no file or folder {sanitize_line(str(path))}.")
    if not path.is_dir():
        return _load_named_file(path, assignments, is_explicit=bool(name))
    subdirectories = [path / a.name for a in assignments if (path / a.name).is_dir()]
    found = _find_in_directory(path, assignments) or [
        candidates for d in subdirectories for candidates in _find_in_directory(d, assignments)
    ]
    if len(found) > 1:
        names = format_list(candidates.assignment.name for candidates in found)
        raise GraderError(f"This folder has work on {names}: name a file, or use --assignment.")
    if not found:
        raise GraderError(
            f"There is no work to check in {sanitize_line(str(path.resolve()))}: name your "
            f"file, or begin with `grader start {assignments[0].name}`. In a notebook, run "
            "`grader.check()` or `grader.submit()` in a cell instead."
        )
    return found[0]


def _load_named_file(path: Path, assignments: list[Assignment], *, is_explicit: bool) -> Candidates:
    if not path.is_file():
        raise GraderError(f"{sanitize_line(str(path))} is not an ordinary file.")
    index = DirectoryIndex(path.parent)
    main = open_local_file(path.parent.resolve() / path.name)  # a symlink keeps its own name
    source = main.source  # an unreadable file is the first thing to report
    assignment = assignments[0] if is_explicit else _infer_assignment(main, assignments)
    for option in [assignment] if assignment else assignments:
        if option.is_package and not assignment:
            continue
        submission = assemble_chosen_file(option, main, index)
        modules = dict(zip(submission.modules, submission.files[1:]))
        if assignment or get_work_analyzer(option).find_exports(main, modules):
            return Candidates(option, (submission,))
    raise GraderError(
        f"{source.name} has no function of any assignment: name one with "
        f"--assignment ({format_list((a.name for a in assignments), 'or')})."
    )


def _find_in_directory(directory: Path, assignments: list[Assignment]) -> list[Candidates]:
    index = DirectoryIndex(directory)
    related = dict.fromkeys(
        _infer_assignment(file, assignments)
        for file in index.files
        # A driver is named after its exercise, which may also be another assignment's function.
        if file.path.name != "drivers.py"
        and any(
            (is_code(file.path) and file.is_named_after(assignment.name))
            or get_work_analyzer(assignment).may_mention_names(file)
            for assignment in assignments
        )
    )
    packages = [a for a in assignments if a.is_package and PackageFinder(a, index).has_work]
    singles = [assignment for assignment in related if assignment and not assignment.is_package]
    found = [find_candidates(assignment, index) for assignment in singles + packages]
    imported = {file for c in found for s in c.submissions for file in s.files[1:]}
    return [c for c in found if any(s.files[0] not in imported for s in c.submissions)] or found


def _infer_assignment(file: SubmittedFile, assignments: list[Assignment]) -> Assignment | None:
    """Prefer a package that has the file's path, then an assignment whose names it defines."""

    def compute_rank(assignment: Assignment) -> tuple[bool, bool, int]:
        name_count = len(get_work_analyzer(assignment).find_definitions(file))
        is_named = file.is_named_after(assignment.name) and (is_code(file.path) or name_count > 0)
        return name_count > 0, is_named, name_count

    # A package's module may define the same names as another assignment.
    if packages := [a for a in assignments if _is_in_package(file, a)]:
        return max(packages, key=compute_rank)
    # Reading every assignment's stubs is slow, and the file's name usually settles it.
    named = [a for a in assignments if file.is_named_after(a.name) and compute_rank(a)[0]]
    best = max(named or assignments, key=compute_rank)
    return best if any(compute_rank(best)) else None


def _is_in_package(file: SubmittedFile, assignment: Assignment) -> bool:
    return any(map(assignment.has_subdirectory, file.path.parts[1:-1])) and any(
        "/" in path and str(file.path).endswith(f"/{path}")
        for path in (*assignment.roles.student, *assignment.roles.given)
    )
