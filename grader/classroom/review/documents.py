"""The code, answers and attachments of one part of one submission, as JSON for the page."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from grader.classroom.review.anonymity import create_mask
from grader.classroom.review.queues import build_decision_record
from grader.classroom.review.session import ReviewedSubmission, ReviewSession
from grader.classroom.stored_attachments import get_attachment_path
from grader.classroom.stored_work import Attachment, CodeFile
from grader.core.result import ExerciseResult
from grader.core.source import MAX_NOTEBOOK_BYTES, MEGABYTE, decode_text
from grader.core.text import UNPRINTABLE, format_list

MAX_TEXT_BYTES = MEGABYTE
# By content, since a name is the student's choice. SVG and HTML are shown as text.
MEDIA_TYPES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
    rb"%PDF-": "application/pdf",
}
Mask = Callable[[str], str]
Document = dict[str, Any]


def detect_media_type(head: bytes) -> str | None:
    """Return the type of a file that begins with `head`, if a browser shows it as inert content."""
    return next((name for pattern, name in MEDIA_TYPES.items() if re.match(pattern, head)), None)


def build_detail(session: ReviewSession, submission: ReviewedSubmission, part: str) -> Document:
    exercise, work = session.get_exercise(submission, part), submission.work
    mask = str if session.shows_names else create_mask(submission.members)
    declared = session.finalizer.parts.get(part)
    patterns, attachments = declared.patterns if declared else (), work.attachments if work else ()
    own = [a for a in attachments if {*a.patterns}.intersection(patterns)]
    missing = [p for p in patterns if not any(p in attachment.patterns for attachment in own)]
    notes = [*submission.result.notes]
    if work is None:
        notes.append("The work is not stored: run `grader grade` again, without --only.")
    elif missing:
        notes.append(f"No file is named {format_list(missing, 'or')}. The other files are shown.")
    notes += (
        f"The adjustments file also applies: {adjustment.text}"
        for adjustment in submission.result.adjustments
        if adjustment.exercise == part or (not adjustment.exercise and adjustment.score is not None)
    )
    others = [a for a in attachments if not a.patterns]
    code = list(_build_code_documents(work.files if work else (), exercise, mask))
    files = [
        _build_file_document(session, attachment, mask) | {"index": attachments.index(attachment)}
        for attachment in own + others
    ]
    split = len(files) if missing or not code else len(own)
    history = session.finalizer.state.get_history(submission.students[0], part)
    return {
        "message": "" if exercise.is_manual else mask(exercise.message),
        "notes": list(map(mask, notes)),
        "documents": files[:split] + code + files[split:],
        "history": [build_decision_record(decision) for decision in reversed(history)],
    }


def _build_code_documents(
    files: tuple[CodeFile, ...], exercise: ExerciseResult, mask: Mask
) -> Iterator[Document]:
    """Yield the file with the faulty lines, or else with the exercise's definition, first."""
    name = re.escape(exercise.name)
    documents, located_names = [], set()
    for file in files:
        locations = {
            (each.cell, each.line) for each in exercise.locations if each.file == file.name
        }
        if file.name in located_names:  # a later candidate of the same name was not graded
            locations = set()
        located_names.add(file.name)
        lines, source, focus = [], file.source, None
        for index, text in enumerate(file.text.split("\n")):
            cell, number = source.find_cell(index + 1)
            lines.append((cell, number, _show_controls(mask(text)), (cell, number) in locations))
            if re.match(rf"\s*(?:def|class) {name}\b", text):
                focus = index
        focus = next((index for index, line in enumerate(lines) if line[-1]), focus)
        document = {"kind": "code", "name": mask(file.path), "lines": lines, "focus": focus}
        documents.append((not locations, focus is None, document))
    return (document for *_, document in sorted(documents, key=lambda entry: entry[:2]))


def _build_file_document(session: ReviewSession, attachment: Attachment, mask: Mask) -> Document:
    document = {"name": mask(attachment.path), "size": attachment.size}
    path = get_attachment_path(session.path, attachment.digest)
    if attachment.problem or not path.is_file():
        problem = attachment.problem or "Its copy is missing: run `grader grade` again."
        return document | {"kind": "missing", "text": mask(problem)}
    is_notebook = ".ipynb" in PurePosixPath(attachment.path).name.lower()
    with path.open("rb") as file:
        data = file.read((MAX_NOTEBOOK_BYTES if is_notebook else MAX_TEXT_BYTES) + 1)
    if media_type := detect_media_type(data):
        return document | {"kind": "image" if media_type.startswith("image/") else "pdf"}
    if is_notebook:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return document | {"kind": "notebook", "blocks": list(_list_blocks(data, mask))}
    if len(data) <= MAX_TEXT_BYTES and (text := decode_text(data)) is not None:
        return document | {"kind": "text", "text": _show_controls(mask(text))}
    return document | {"kind": "binary"}


def _list_blocks(notebook: bytes, mask: Mask) -> Iterator[tuple[str, str]]:
    """Yield the (kind, text) of each cell and output. An image is Base64. HTML is omitted."""
    for cell in json.loads(notebook)["cells"]:
        kind = "code" if cell["cell_type"] == "code" else "prose"
        yield kind, _show_controls(mask("".join(cell["source"])[:MAX_TEXT_BYTES]))
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if image := data.get("image/png"):
                yield "image", "".join(image)
            elif text := "".join(output.get("text") or data.get("text/plain", "")):
                yield "output", _show_controls(mask(text[:MAX_TEXT_BYTES]))


def _show_controls(text: str) -> str:
    """Escape the characters that could hide or reorder what the grader reads."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.expandtabs(4))
