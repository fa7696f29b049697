"""Building the entry of a student whose uploads have the time of their attempt in their names."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from grader.classroom.downloads.entries import DownloadEntry, Upload
from grader.classroom.downloads.tree import Node
from grader.lms.submitter import Submitter


class TimedUpload(NamedTuple):
    node: Node
    file_name: str  # empty if `node` is a directory that holds the attempt's files
    time_text: str
    time: datetime | None  # None if `time_text` cannot be parsed


def build_timed_entry(submitter: Submitter, uploads: Sequence[TimedUpload]) -> DownloadEntry:
    """Return the entry, submitted at the time of the last attempt that may contain code.

    If a time is unknown, the attempts are unordered, and so become rivals.
    """
    times = sorted({upload.time for upload in uploads if upload.time})
    is_ordered = all(upload.time for upload in uploads)
    indexes = {time: index for index, time in enumerate(times)} if is_ordered else {}
    has_several_attempts = len({upload.time_text for upload in uploads}) > 1
    files = []
    for node, file_name, time_text, time in uploads:
        index = indexes.get(time, 0) if time else 0
        for child in [node] if file_name else node.children:
            name = file_name or child.name
            dated_name = f"{time_text} {name}" if has_several_attempts else name
            if not is_ordered and has_several_attempts:
                name = dated_name = f"{time_text}/{name}"
            files.append(
                Upload(dated_name, name, index, child.members, time if is_ordered else None)
            )
    files.sort(key=lambda upload: (upload.sequence_number, upload.download_name))
    code_times = [upload.time for upload in uploads if upload.time and upload.node.may_contain_code]
    submitted = max(code_times or times) if is_ordered else None
    return DownloadEntry([submitter], files, submitted)
