"""What Canvas's assignment and quiz downloads have in common."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from grader.classroom.downloads.entries import DownloadEntry, Upload
from grader.classroom.downloads.reading import GradebookIds
from grader.classroom.downloads.tree import Node
from grader.lms.canvas_feedback import READABLE_SUFFIXES
from grader.lms.submitter import CANVAS, Submitter, normalize_identifier

COPY_SUFFIX = re.compile(  # Canvas's own suffixes, and a browser's
    r"^([^.]+?)(?:-\d{1,3}|-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}| ?\(\d+\))+(?=\.|$)"
)


class CanvasFile(NamedTuple):
    """One way to split the name of `node`."""

    node: Node
    name: str  # of the student or group
    user_id: str
    attachment_id: int  # 0 for a text or link entry
    file_name: str
    is_late: bool = False
    question_id: str = ""  # in a quiz

    @property
    def original_name(self) -> str:
        return COPY_SUFFIX.sub(r"\1", self.file_name)


def group_by_user(files: Iterable[CanvasFile]) -> dict[tuple[str, str], list[CanvasFile]]:
    """Return the files by (name, user id), in upload order."""
    files_by_user = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.attachment_id, file.file_name)):
        files_by_user[file.name, file.user_id].append(file)
    return files_by_user


def build_entries(files: Iterable[CanvasFile]) -> list[DownloadEntry]:
    files = sorted(files, key=lambda file: file.attachment_id)
    batches = groupby(files, key=lambda file: file.user_id)
    batch_indexes = {f.node: index for index, (_, batch) in enumerate(batches) for f in batch}
    return [
        DownloadEntry(
            [Submitter(f"{name}_{user_id}".lstrip("_"), name, CANVAS, (user_id,))],
            uploads := list(_build_uploads(own, batch_indexes)),
            flagged_late=own[-1].is_late,
            attachment=_select_attachment(own, uploads),
        )
        for (name, user_id), own in group_by_user(files).items()
    ]


def _select_attachment(files: Sequence[CanvasFile], uploads: Sequence[Upload]) -> str:
    """Canvas accepts feedback only for a file of the last attempt, and for none in a quiz."""
    attachments = [
        f"{file.attachment_id}_{file.file_name}"
        for file, upload in zip(files, uploads)
        if upload.sequence_number == uploads[-1].sequence_number
        and file.attachment_id
        and not file.question_id
    ]
    readable = [name for name in attachments if name.lower().endswith(READABLE_SUFFIXES)]
    return (readable or attachments or [""])[-1]


def _build_uploads(
    files: Sequence[CanvasFile], batch_indexes: Mapping[Node, int]
) -> Iterator[Upload]:
    """Yield one user's `files` with their attempts. A batch has no classmate's upload inside it.

    The files of one attempt also have increasing attachment ids, so a higher id is not enough.
    """
    attempt, names, origins = 0, set[tuple[str, str]](), dict[str, object]()
    for file in files:
        name = (file.question_id, file.original_name)
        origin = (file.node.parent, file.is_late, batch_indexes[file.node])
        if name in names or origins.get(file.question_id, origin) != origin:
            attempt, names, origins = attempt + 1, set(), {}
        names.add(name)
        origins[file.question_id] = origin
        yield Upload(
            file.file_name, file.original_name, attempt, file.node.members, None, file.is_late
        )


def is_name_in_gradebook(name: str, user_id: str, gradebook_ids: GradebookIds) -> bool:
    """Return whether the gradebook's row `user_id` has `name`, in any order of its words."""
    if (listed_name := gradebook_ids.canvas_names.get(user_id)) is None:
        return False
    expected, actual = (
        sorted(filter(str.isalnum, normalize_identifier(text))) for text in (listed_name, name)
    )
    return actual in (expected, list(filter(str.isascii, expected)))  # a quiz drops non-ASCII
