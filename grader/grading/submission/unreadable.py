"""Finding the files that may be a student's work, and that cannot be graded."""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.submission.attachments"]

import re
from collections.abc import Iterator, Sequence

from grader.core.errors import GraderError
from grader.core.source import EmptySourceError
from grader.core.text import format_truncated_list, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.archive import MANIFEST_FILE
from grader.grading.submission.attachments import list_attachments
from grader.grading.submission.evidence import MainFile
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile, is_archive, is_code, is_plain_text
from grader.grading.submission.work import get_work_analyzer, is_python

STARTER_FILES = ("README.md", "pytest.ini", MANIFEST_FILE)
DATA_ARCHIVE_NAME = re.compile(
    r"data|mnist|cifar|im(?:age|g)|sample|weight|checkpoint|fig(?:ure|s)|plot|(?<![a-z])logs|env\b"
)


def list_unreadable_work(
    assignment: Assignment, index: FileIndex, main_files: Sequence[MainFile]
) -> Iterator[str]:
    """Yield a message for each file that may be the work, and that cannot be graded."""
    selected = {main_file.file for main_file in main_files}
    others = [f for f in index.files if f not in selected and f.path.name not in STARTER_FILES]
    if others and assignment.manual_parts:
        attachments = list_attachments(assignment, others)
        others = [file for file in others if file not in attachments or is_code(file.path)]
    if not others:
        return
    if not any(main_file.has_work for main_file in main_files):
        yield from _list_unknown_formats(assignment, others, has_stub=bool(main_files))
        return
    attempt = max(main_file.file.attempt for main_file in main_files if main_file.has_work)
    for file in others:
        is_superseded = file.attempt < attempt or any(
            other.original_path == file.original_path and other.copy_numbers > file.copy_numbers
            for other in selected
        )
        if not is_superseded and _may_be_work(assignment, file, attempt):
            try:
                if not is_python(file) and file.source:
                    yield f"{sanitize_line(file.label)} is not Python code."
            except EmptySourceError:
                pass
            except GraderError as error:
                yield str(error)


def list_unreadable_archives(assignment: Assignment, index: FileIndex) -> Iterator[str]:
    """Yield a message for each archive or entry that may hold a package, and cannot be read."""
    attempt = max((file.attempt for file in index.code_files), default=0)
    for file in index.files:
        is_opaque = is_archive(file.path.name) or file.holds_code is not None
        if is_opaque and file.attempt >= attempt and _may_be_work(assignment, file, attempt):
            try:
                file.read(0)
            except GraderError as error:
                yield str(error)


def _may_be_work(assignment: Assignment, file: SubmittedFile, work_attempt: int) -> bool:
    """Return whether `file` may be the work, although another file has some."""
    has_stub_name = file.base_name == assignment.name.lower()
    if is_archive(file.path.name) and not (file.holds_code or has_stub_name):
        is_related = file.is_named_after(assignment.name) or file.attempt > work_attempt
        is_data = DATA_ARCHIVE_NAME.search(file.base_name.replace(assignment.name.lower(), " "))
        return (file.holds_code is None or is_related) and not is_data
    if file.holds_code is not None or is_archive(file.path.name):
        return file.holds_code or has_stub_name
    if is_code(file.path) and has_stub_name:
        return True
    is_source = is_code(file.path) or is_plain_text(file.path)
    return is_source and get_work_analyzer(assignment).may_mention_names(file) and not file.text


def _list_unknown_formats(
    assignment: Assignment, files: Sequence[SubmittedFile], *, has_stub: bool
) -> Iterator[str]:
    """Without any readable work, every file that is not Python or a starter file may hold it."""
    starter_names = {path.name for path in assignment.directory.rglob("*")}
    unknown = []
    for file in files:
        try:
            if not is_code(file.path):
                file.read(0)  # raises the error of an archive
                # A directory on disk also holds files that were never meant as a submission.
                if not file.local_path and file.path.name not in starter_names:
                    unknown.append(file.label)
            elif _may_be_unreadable(assignment, file) and not is_python(file) and file.source:
                yield f"{sanitize_line(file.label)} is not Python code."
        except EmptySourceError as error:
            if not has_stub or file.is_named_after(assignment.name):
                yield str(error)
        except GraderError as error:
            if is_code(file.path) or not file.local_path:
                yield str(error)
    if unknown and has_stub:
        yield f"The work may be in {format_truncated_list(unknown)}, which is not Python code."


def _may_be_unreadable(assignment: Assignment, file: SubmittedFile) -> bool:
    """On disk, only a file that is related to `assignment` is parsed."""
    return (
        not file.local_path
        or file.is_named_after(assignment.name)
        or get_work_analyzer(assignment).may_mention_names(file)
    )
