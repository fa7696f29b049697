"""The files of manual parts among a student's files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.core.text import sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.files import SubmittedFile, is_archive, open_local_file
from grader.grading.submission.selection import Submission

MAX_ATTACHMENT_BYTES = 100 * MEGABYTE


def match_attachments(pattern: str, files: Iterable[SubmittedFile]) -> list[SubmittedFile]:
    """Return the files that `pattern` names, in any letter case and with any copy suffix."""
    pattern = pattern.lower()
    return [
        file
        for file in files
        if not is_archive(file.path.name)  # such as the last one from `grader submit`
        and any(
            fnmatchcase(name.lower(), pattern)
            for name in (file.path.name, file.base_name + file.path.suffix)
        )
    ]


def read_attachment(file: SubmittedFile) -> bytes:
    """Raises GraderError if `file` cannot be read or exceeds MAX_ATTACHMENT_BYTES."""
    if len(data := file.read(MAX_ATTACHMENT_BYTES + 1)) > MAX_ATTACHMENT_BYTES:
        limit = MAX_ATTACHMENT_BYTES // MEGABYTE
        raise GraderError(f"{sanitize_line(file.label)} is over the limit of {limit} MB.")
    return data


def list_local_files(assignment: Assignment, submission: Submission) -> list[SubmittedFile]:
    """Return the files beside `submission` on disk, if `assignment` declares any attachment."""
    if not any(part.patterns for part in assignment.manual_parts.values()):
        return []
    path, name = submission.files[0].path, submission.main.name
    depth = name.count("/") if str(path).endswith(f"/{name}") else 0
    # A file that a notebook writes has the notebook as its directory.
    directory = next(filter(Path.is_dir, map(Path, path.parents[depth:])))
    paths = sorted(directory.iterdir())
    return [open_local_file(p) for p in paths if not p.name.startswith(".") and p.is_file()]


def list_attachments(assignment: Assignment, files: Sequence[SubmittedFile]) -> list[SubmittedFile]:
    """Return the declared attachments and written answers among `files`."""
    patterns = (pattern for part in assignment.manual_parts.values() for pattern in part.patterns)
    return list(dict.fromkeys(f for pattern in patterns for f in match_attachments(pattern, files)))


def collect_attachments(assignment: Assignment, files: Sequence[SubmittedFile]) -> dict[str, bytes]:
    return {file.path.name: read_attachment(file) for file in list_attachments(assignment, files)}
