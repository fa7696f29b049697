"""Selecting the files besides the code that `grader review` needs, and storing their contents."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.stored_work import Attachment
from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.storage import write_atomically
from grader.course.model import Assignment
from grader.grading.submission.attachments import match_attachments, read_attachment
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.selection import Submission
from grader.grading.submission.unreadable import STARTER_FILES

ATTACHMENT_DIRECTORY = "attachments"
# For one student. A file past them is listed, and not stored.
MAX_FILE_COUNT = 100
MAX_TOTAL_BYTES = 200 * MEGABYTE
LIMIT_PROBLEM = (
    f"It is past the limit of {MAX_FILE_COUNT} files or {MAX_TOTAL_BYTES // MEGABYTE} MB for one "
    "student: open it in the download."
)

PatternsByFile = dict[SubmittedFile, list[str]]


def find_declared_files(assignment: Assignment, files: Sequence[SubmittedFile]) -> PatternsByFile:
    """Return the files that manual parts name, without those that a later attempt replaces."""
    found: PatternsByFile = {}
    for pattern in dict.fromkeys(p for m in assignment.manual_parts.values() for p in m.patterns):
        matches = match_attachments(pattern, files)
        latest_attempts = {file.base_name: file.attempt for file in matches}  # `files` is sorted
        for file in matches:
            if file.attempt == latest_attempts[file.base_name]:
                found.setdefault(file, []).append(pattern)
    return found


def store_attachments(
    directory: Path,
    assignment: Assignment,
    files: Sequence[SubmittedFile],
    candidates: Sequence[Submission],
    *,
    is_unmarked: bool,
) -> tuple[Attachment, ...]:
    """Store the declared `files`, and the others where one of them may be the missing work."""
    if not (is_unmarked or assignment.manual_parts):
        return ()
    selected = find_declared_files(assignment, files)
    code_files = dict.fromkeys(file for submission in candidates for file in submission.files)
    others = [file for file in code_files if file.text and file.source.cells]  # they hold prose
    patterns = {pattern for part in assignment.manual_parts.values() for pattern in part.patterns}
    if is_unmarked or patterns.difference(*selected.values()):
        others += (f for f in files if f not in code_files and f.path.name not in STARTER_FILES)
    selected |= {file: [] for file in others if file not in selected}
    attachments, total_bytes = [], 0
    for index, (file, file_patterns) in enumerate(selected.items()):
        try:
            if index >= MAX_FILE_COUNT or total_bytes > MAX_TOTAL_BYTES:
                raise GraderError(LIMIT_PROBLEM)
            data = read_attachment(file)
        except GraderError as error:
            attachments.append(Attachment(file.label, tuple(file_patterns), problem=str(error)))
            continue
        digest, total_bytes = hashlib.sha256(data).hexdigest(), total_bytes + len(data)
        path = get_attachment_path(directory, digest)
        if not (path.is_file() and path.stat().st_size == len(data)):
            write_atomically(path, data)
        attachments.append(Attachment(file.label, tuple(file_patterns), digest, len(data)))
    return tuple(attachments)


def merge_attachments(
    assignment: Assignment, current: Sequence[Attachment], previous: Sequence[Attachment]
) -> tuple[Attachment, ...]:
    """Return `current`, and the files of `previous` for each pattern that `current` lacks.

    If neither matches a pattern, the undeclared files are also kept, since one may be misnamed.
    """
    missing = {pattern for part in assignment.manual_parts.values() for pattern in part.patterns}
    missing = missing.difference(*(attachment.patterns for attachment in current))
    kept = [
        replace(attachment, patterns=patterns)
        for attachment in previous
        if (patterns := tuple(pattern for pattern in attachment.patterns if pattern in missing))
    ]
    if missing.difference(*(attachment.patterns for attachment in kept)):
        paths = {attachment.path for attachment in current}
        kept += (a for a in previous if not a.patterns and a.path not in paths)
    return (*current, *kept)


def get_attachment_path(directory: Path, digest: str) -> Path:
    return directory / ATTACHMENT_DIRECTORY / digest
