"""The uploads of one student or team, and the submission that is selected from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from grader.classroom.downloads.expansion import expand_members
from grader.classroom.downloads.members import Member
from grader.course.model import Assignment
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile, is_code
from grader.grading.submission.work import get_work_analyzer
from grader.lms.submitter import Submitter


class Upload(NamedTuple):
    """One copy of a file that may have been uploaded several times."""

    download_name: str
    name: str  # without a copy suffix, such as "-1"
    sequence_number: int  # higher for later copies
    members: list[Member]
    submitted: datetime | None = None
    flagged_late: bool | None = None  # None if the LMS has no such flag


class DownloadEntry(NamedTuple):
    """One student or team. The files are not read until `index_files` is called."""

    submitters: Sequence[Submitter]
    uploads: Sequence[Upload]
    submitted: datetime | None = None
    flagged_late: bool = False
    extended_deadline: datetime | None = None  # granted in the LMS
    attachment: str = ""  # `ID_FILE` of the Canvas upload that the feedback is attached to
    members: tuple[tuple[str, str, tuple[str, ...]], ...] = ()  # of a Canvas group

    def index_files(self) -> FileIndex:
        """Return the files of all uploads. Raises GraderError if they are past a limit."""
        return FileIndex(expand_members(m for u in self.uploads for m in _list_upload_members(u)))

    def select_attempt(self, attempt: int) -> DownloadEntry:
        """Return the entry with the time or the late flag of `attempt`, if its upload has one."""
        upload = next(u for u in self.uploads if u.sequence_number == attempt)
        flagged_late = self.flagged_late if upload.flagged_late is None else upload.flagged_late
        # The entry's time is that of its last attempt, so it cannot be that of another flag.
        submitted = self.submitted if flagged_late == self.flagged_late else None
        return self._replace(submitted=upload.submitted or submitted, flagged_late=flagged_late)


def has_work(assignment: Assignment, files: Iterable[SubmittedFile]) -> bool:
    """Return whether any of `files` implements one of the assignment's functions."""
    analyzer = get_work_analyzer(assignment)
    return any(
        any(analyzer.find_definitions(file).values())
        for file in files
        if is_code(file.path) and analyzer.may_define_names(file)
    )


def wrap_as_upload(members: list[Member]) -> list[Upload]:
    """Return a single upload whose members keep their own names."""
    return [Upload("", "", 0, members)]


def _list_upload_members(upload: Upload) -> list[Member]:
    if not upload.name:
        return [member._replace(attempt=upload.sequence_number) for member in upload.members]
    return [
        member._replace(
            parts=(upload.name, *member.parts[1:]),
            attempt=upload.sequence_number,
            download_name=upload.download_name,
        )
        for member in upload.members
    ]
