"""The zip for Canvas's "Re-Upload Submissions", which attaches each file as a comment."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import PurePosixPath

from grader.core.archives import build_zip

READABLE_SUFFIXES = (".py", ".txt", ".md", ".ipynb", ".zip")  # feedback opens under such a name


def build_feedback_zip(feedback: Iterable[tuple[str, str, bytes]]) -> bytes:
    """Return the zip of each (user id, attachment, text). An attachment is `ID_FILE`.

    Canvas takes the first two numbers in a name as the ids, so no student's or group's name is
    used. It shows the file under the attachment's name, so the text is wrapped in that format.
    """
    files = []
    for user_id, attachment, text in feedback:
        prefix = user_id if user_id.startswith("anon_") else f"user_{user_id}"
        suffix, data = _wrap_text(PurePosixPath(attachment).suffix.lower(), text)
        files.append((f"{prefix}_{attachment.partition('_')[0]}_feedback{suffix}", data))
    return build_zip(files)


def _wrap_text(suffix: str, text: bytes) -> tuple[str, bytes]:
    if suffix == ".zip":
        return suffix, build_zip([("feedback.txt", text)])
    if suffix == ".ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": text.decode()}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return suffix, json.dumps(notebook).encode()
    return ".txt", text
