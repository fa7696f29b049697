"""A student's progress in one course's quiz, and the file that stores it."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from grader.core.errors import CorruptFileError, GraderError
from grader.core.locks import lock_file
from grader.core.schema import Number, decode_record, validate
from grader.core.storage import get_data_directory, write_atomically
from grader.course.model import Course
from grader.quiz.questions.course_id import read_course_id

FORMAT_VERSION = 1
IsoDate = Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\d")]


class CardRecord(TypedDict):
    """The state of the FSRS scheduler for one family."""

    card_id: int
    state: int
    step: int | None
    stability: float | None
    difficulty: float | None
    due: IsoDate
    last_review: IsoDate


class FamilyHistory(TypedDict):
    """The results for one family. Only first tries count."""

    card: CardRecord
    asked: int
    right: int
    recent: list[bool]


class MistakeCount(TypedDict):
    advice: str
    topic: str
    count: int


class CodeMistake(TypedDict):
    """A failure that `grader check` found. A passing check or a correct answer clears it."""

    assignment: str
    function: str
    mistake: str | None


class ExamRecord(TypedDict):
    id: str
    paper: str  # a JSON list of variant records, zlib-compressed, in base64
    answers: list[Any]  # None where there is no answer
    seconds: Number  # the time limit
    used: Number
    paused: NotRequired[bool]  # if true, no window that shows the exam advances `used`


class QuizProgress(msgspec.Struct):
    families: dict[str, FamilyHistory] = msgspec.field(default_factory=dict)
    seen: dict[str, list[str]] = msgspec.field(default_factory=dict)  # fingerprints, by family
    mistakes: dict[str, MistakeCount] = msgspec.field(default_factory=dict)
    code_mistakes: list[CodeMistake] = msgspec.field(default_factory=list, name="findings")
    exam_date: IsoDate | None = None
    exam: ExamRecord | None = None  # in progress
    last_exam: ExamRecord | None = None  # finished


class ProgressFile(msgspec.Struct):
    format: int
    checksum: str
    progress: Any  # a `QuizProgress`, validated after its checksum


class ProgressStore:
    """The progress file. Updates hold a lock, so concurrent processes lose no changes."""

    def __init__(
        self,
        course: Course,
        on_corrupt_file: Callable[[str], None] | None,
        lock_timeout: float = 30,
    ) -> None:
        """`on_corrupt_file` receives a message when a corrupt file is renamed.

        If it is None, reading a corrupt file raises GraderError and leaves the file unchanged.
        """
        self.path = get_data_directory() / "quiz" / f"{read_course_id(course)}.json"
        self._on_corrupt_file, self._lock_timeout = on_corrupt_file, lock_timeout

    def read(self) -> QuizProgress:
        """Return the stored progress. The file is replaced atomically, so this needs no lock."""
        if (progress := self._parse_file()) is not None:
            return progress
        with self._lock_file():  # another process may have replaced the corrupt file already
            return self._parse_file() or self._quarantine_file()

    @contextmanager
    def update(self) -> Iterator[QuizProgress]:
        """Yield the progress under the lock, and write it back unless the block raises."""
        with self._lock_file():
            progress = self._parse_file() or self._quarantine_file()
            yield progress
            content = msgspec.to_builtins(progress)
            record = msgspec.to_builtins(
                ProgressFile(FORMAT_VERSION, _compute_checksum(content), content)
            )
            write_atomically(self.path, json.dumps(record).encode(), private=True)

    def _lock_file(self) -> AbstractContextManager[None]:
        return lock_file(self.path.with_suffix(".lock"), self._lock_timeout)

    def _parse_file(self) -> QuizProgress | None:
        """Return None if the file is corrupt, and empty progress if it does not exist."""
        try:
            record = decode_record(self.path.read_bytes(), ProgressFile, FORMAT_VERSION, self.path)
            if record.checksum == _compute_checksum(record.progress):
                return validate(record.progress, QuizProgress, self.path)
        except FileNotFoundError:
            return QuizProgress()
        except CorruptFileError:
            pass
        return None

    def _quarantine_file(self) -> QuizProgress:
        """Rename the corrupt file, and return empty progress. The caller must hold the lock."""
        if self._on_corrupt_file is None:
            raise GraderError(f"{self.path} is damaged.")
        suffix = f".damaged-{time.strftime('%Y%m%d')}-{os.urandom(3).hex()}.json"
        backup = self.path.rename(self.path.with_suffix(suffix))
        self._on_corrupt_file(
            f"Your quiz progress was damaged, and starts afresh. The old file is now {backup}."
        )
        return QuizProgress()


def _compute_checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
