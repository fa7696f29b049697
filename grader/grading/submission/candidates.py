"""Turning a student's files into the submissions that evidence cannot separate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from grader.core.errors import GraderError
from grader.core.text import format_truncated_list, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.evidence import MainFile, apply_evidence
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile, is_code, is_plain_text
from grader.grading.submission.package import PackageFinder
from grader.grading.submission.resolution import Candidates
from grader.grading.submission.selection import FileChoice, Submission, assemble_submission
from grader.grading.submission.unreadable import list_unreadable_archives, list_unreadable_work
from grader.grading.submission.work import get_work_analyzer, is_python


def find_candidates(
    assignment: Assignment, index: FileIndex, chosen_name: str | None = None
) -> Candidates:
    """Return the candidate submissions among the files of `index`.

    `chosen_name` is a path, or the end of one, that settles the choice. Raises GraderError if no
    file can be graded.
    """
    if chosen_name:
        file = _find_chosen_file(index, chosen_name)
        choice = FileChoice(file.label, (), "the course staff chose it")
        submission = assemble_chosen_file(assignment, file, index)
        return Candidates(assignment, (replace(submission, file_choices=(choice,)),))
    if assignment.is_package:
        unreadable = tuple(list_unreadable_archives(assignment, index))
        try:
            found = PackageFinder(assignment, index).list_submissions()
        except GraderError as error:
            raise GraderError(" ".join(unreadable[:3]) or str(error)) from None
        return Candidates(assignment, tuple(found), unreadable)
    main_files = _list_main_files(assignment, index)
    rejected: dict[str, list[SubmittedFile]] = {}
    if len(main_files) > 1:
        main_files, rejected = apply_evidence(main_files)
    problems = list(list_unreadable_work(assignment, index, main_files))
    submissions = []
    for main_file in main_files:
        try:
            submission = assemble_submission(assignment, main_file.file, index)
        except GraderError as error:
            problems.append(str(error))
            continue
        choices = tuple(
            FileChoice(main_file.file.label, labels, reason)
            for reason, files in rejected.items()
            if (labels := tuple(file.label for file in files if file not in submission.files))
        )
        submissions.append(replace(submission, file_choices=choices))
    problems = list(dict.fromkeys(problems))
    if not submissions:
        raise GraderError(" ".join(problems[:3]) or _explain_missing_work(assignment, index))
    return Candidates(assignment, tuple(submissions), tuple(problems))


def assemble_chosen_file(
    assignment: Assignment, file: SubmittedFile, index: FileIndex
) -> Submission:
    if assignment.is_package:
        return PackageFinder(assignment, index).assemble_submission(file, is_chosen=True)
    return assemble_submission(assignment, file, index)


def _find_chosen_file(index: FileIndex, chosen_name: str) -> SubmittedFile:
    name = chosen_name.replace("\\", "/").removeprefix("./")
    latest = {file.label: file for file in index.files}
    if name in latest:
        return latest[name]
    labels = [label for label in latest if f"/{label.lower()}".endswith(f"/{name.lower()}")]
    if len(labels) == 1:
        return latest[labels[0]]
    options = labels or [file.label for file in index.code_files] or list(latest) or ["nothing"]
    raise GraderError(
        f"The adjustments choose the file '{sanitize_line(chosen_name, 80)}', which fits "
        f"{'several files' if labels else 'no file'}: the submission has "
        f"{format_truncated_list(options)}."
    )


def _list_main_files(assignment: Assignment, index: FileIndex) -> list[MainFile]:
    """Return the files that define the stub's names, or that collect them from other files."""
    analyzer = get_work_analyzer(assignment)
    sources = [
        MainFile(assignment, file, index)
        for file in index.files
        if is_code(file.path) or is_plain_text(file.path)
    ]
    definers = [source for source in sources if analyzer.may_define_names(source.file)]
    if len(sources) == len(definers) == 1 and is_code(definers[0].file.path):
        return definers  # the ordinary submission, which needs no parsing
    if len(definers) > 1 or not all(is_code(definer.file.path) for definer in definers):
        definers = [definer for definer in definers if definer.definitions]
    others = [s for s in sources if is_code(s.file.path) and s not in definers]
    if not definers:  # grading it tells the student which functions are missing
        named = [s for s in others if len(others) == 1 or s.file.is_named_after(assignment.name)]
        packed = [source for source in others if source.manifest_paths]
        return [source for source in packed or named if is_python(source.file)]

    def is_collector(source: MainFile) -> bool:
        if source.manifest_paths:
            return True
        if source.has_stub_name:
            return bool(source.work)
        return (
            len(definers) > 1
            and _may_import(source.file, definers)
            and not any(source.work <= definer.work for definer in definers)
        )

    return definers + [source for source in others if is_collector(source)]


def _may_import(file: SubmittedFile, main_files: Sequence[MainFile]) -> bool:
    try:
        return sum(other.file.base_name.encode() in file.data.lower() for other in main_files) > 1
    except (GraderError, UnicodeError):
        return False


def _explain_missing_work(assignment: Assignment, index: FileIndex) -> str:
    if index.code_files:
        return f"No .py file or notebook here has the functions of {assignment.name}."
    names = [file.path.name for file in index.files]
    suffix = f", only {format_truncated_list(names)}" if names else ""
    return f"There is no .py file or notebook{suffix}."
