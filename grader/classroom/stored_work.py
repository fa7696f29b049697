"""The copies of the students' code and of the starter code in an output directory.

They let `grader review` and `grader similarity` work without the download or the course.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from grader.classroom.schema import PartRecord
from grader.core.digests import compute_values_digest
from grader.core.errors import GraderError
from grader.core.result import ExerciseResult
from grader.core.schema import decode_record
from grader.core.source import Source
from grader.course.model import Assignment
from grader.grading.submission.selection import Submission, load_given_modules

WORK_FORMAT = 1
WORK_DIRECTORY = "work"
STARTER_FILE = "starter.json"


class CodeFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """A `Source`, and the `path` by which the adjustments column `file` selects it."""

    name: str
    text: str
    cells: tuple[tuple[int, int], ...] = ()
    path: str = ""

    @property
    def source(self) -> Source:
        return Source(self.name, self.text, self.cells)


class Attachment(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file besides the code. Its contents are in attachments/, under the name `digest`."""

    path: str
    patterns: tuple[str, ...]  # those of the manual parts that name it
    digest: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{0,64}\Z")] = ""
    size: int = 0
    problem: str = ""  # why it was not stored


class WorkRecord(msgspec.Struct, frozen=True):
    """The schema of work/STUDENT.json, which has the stem of results/STUDENT.json."""

    format: int
    team: tuple[str, ...]  # every student who shares this submission
    files: tuple[CodeFile, ...]  # of every candidate. Empty if no code could be read
    attachments: tuple[Attachment, ...] = ()


class StarterRecord(msgspec.Struct, frozen=True):
    """The schema of starter.json."""

    format: int
    title: str
    files: tuple[CodeFile, ...]  # the stubs and the given modules


def build_work_record(
    team: Sequence[str], candidates: Sequence[Submission], attachments: tuple[Attachment, ...] = ()
) -> WorkRecord:
    files = (
        CodeFile(source.name, source.text, source.cells, file.label)
        for submission in candidates
        for source, file in zip((submission.main, *submission.modules.values()), submission.files)
    )
    return WorkRecord(WORK_FORMAT, tuple(team), tuple(dict.fromkeys(files)), attachments)


def compute_work_digest(
    work: WorkRecord | None, exercise: ExerciseResult, part: PartRecord | None
) -> str:
    """Return a hash of the files that a decision on `exercise` is about, without their names.

    So new code does not outdate the grade of a report, nor a new report that of the code.
    """
    if work is None:
        return ""
    code = sorted(file.text for file in work.files)
    attachments, patterns = work.attachments, set(part.patterns if part else ())
    if patterns and not patterns.difference(*(a.patterns for a in attachments)):
        code, attachments = [], tuple(a for a in attachments if patterns.intersection(a.patterns))
    elif code and not patterns and (part or exercise.score is not None):
        notebook_paths = {file.path for file in work.files if part}  # their prose is graded too
        attachments = tuple(a for a in attachments if a.path in notebook_paths)
    return compute_values_digest(code, sorted(a.digest or a.path for a in attachments))


def build_starter_record(assignment: Assignment) -> StarterRecord:
    sources = load_given_modules(assignment, assignment.stubs).values()
    files = tuple(CodeFile(source.name, source.text) for source in sources)
    return StarterRecord(WORK_FORMAT, assignment.title, files)


def encode_record(record: msgspec.Struct) -> bytes:
    return json.dumps(msgspec.to_builtins(record)).encode()  # msgspec refuses lone surrogates


def read_work(path: Path) -> WorkRecord:
    """Raises CorruptFileError if the file does not match its schema."""
    return decode_record(path.read_bytes(), WorkRecord, WORK_FORMAT, path)


def read_starter(directory: Path) -> StarterRecord:
    """Raises GraderError if the output directory `directory` has no copy of the code."""
    if not (path := directory / STARTER_FILE).is_file():
        raise GraderError(
            f"{directory} has no copy of the students' code, which nn-grader 0.1.0 did not store: "
            "run the same `grader grade` command again, without --only."
        )
    return decode_record(path.read_bytes(), StarterRecord, WORK_FORMAT, path)
