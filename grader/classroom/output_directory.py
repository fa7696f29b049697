"""The directory that a run writes, and from which an interrupted run resumes."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path

import msgspec

from grader.classroom.schema import FORMAT, TOOL, ClassRecord, RunRecord, TotalsRecord
from grader.classroom.stored_results import StoredResult, encode_result, read_result
from grader.classroom.stored_work import (
    STARTER_FILE,
    WORK_DIRECTORY,
    StarterRecord,
    WorkRecord,
    encode_record,
    read_work,
)
from grader.core.errors import CorruptFileError, GraderError
from grader.core.result import Result
from grader.core.schema import decode_record
from grader.core.storage import write_atomically
from grader.grading.keys.answer_key import AnswerKey

ADJUSTMENTS_FILE = "adjustments.csv"
CLASS_FILE = "class.json"
GRADEBOOK_FILE = "gradebook.csv"
MOODLE_FEEDBACK_FILE = "moodle-feedback.zip"
CANVAS_FEEDBACK_FILE = "canvas-feedback.zip"
GRADES_FILE = "grades.csv"
LEADERBOARD_FILE = "leaderboard.csv"
REPORT_FILE = "report.html"
KEY_FILE = "marking.key"
LOCK_FILE = ".nn-grader.lock"
EMPTY_ADJUSTMENTS = b"student,extension,points,score,file,reason\r\n"
SAFE_FILE_NAME = re.compile(
    r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\b)\w(?:[\w .,@'()-]{0,58}[\w)])?", re.I
)


class OutputDirectory:
    def __init__(self, path: Path, assignment: str) -> None:
        """Raise GraderError unless `path` is missing, empty or an earlier run on `assignment`."""
        self.path, self.assignment = path, assignment
        self.key_path = path / KEY_FILE
        self.run_record = run = read_run_record(path)
        if run and run.assignment != assignment:
            raise GraderError(f"{path} holds the marks for {run.assignment}: choose another --out.")
        self.corrupt_students: set[str] = set()
        self._corrupt_stems: set[str] = set()
        self._file_stems: dict[str, str] = {}

    def load_key(self) -> AnswerKey | None:
        """Return the key that run.json names, or None if its file is missing or has changed."""
        with suppress(FileNotFoundError, CorruptFileError):
            key = AnswerKey.from_bytes(self.key_path.read_bytes(), self.key_path)
            if self.run_record and key.fingerprint == self.run_record.key_fingerprint:
                return key
        return None

    def get_reference_ratios(
        self, environment: tuple[str, str, str, str]
    ) -> dict[str, float] | None:
        """Return the stored ratios if the course, secret, engine and device equal `environment`."""
        if (run := self.run_record) is None:
            return None
        stored = (run.course_digest, run.secret_hash, run.engine_digest, run.device)
        return run.reference_ratios if stored == environment else None

    def assign_file_stems(self, students: Iterable[str]) -> None:
        """Name the files of the whole class `students`, as every method on one student needs."""
        self._file_stems = _assign_file_stems(students)

    def begin_run(self, key: AnswerKey, run: RunRecord, students: Iterable[str]) -> list[str]:
        """Store the run, and return the earlier run's students who are not in `students`."""
        self.assign_file_stems(students)
        self.run_record = run
        self._write_file("run.json", json.dumps(msgspec.to_builtins(run), indent=2).encode())
        write_atomically(self.key_path, key.data, private=True)
        if not (self.path / ADJUSTMENTS_FILE).exists():
            self._write_file(ADJUSTMENTS_FILE, EMPTY_ADJUSTMENTS)
        return self._move_removed_students()

    def finish_run(self, results: list[Result], files: dict[str, bytes]) -> None:
        """Write `files` and the totals, and delete any LMS upload that is not in `files`."""
        uploads = {GRADEBOOK_FILE, MOODLE_FEEDBACK_FILE, CANVAS_FEEDBACK_FILE}
        for name in uploads - files.keys():  # stale scores
            (self.path / name).unlink(missing_ok=True)
        for name, data in files.items():
            self._write_file(name, data)
        totals = build_totals_record(results)
        self._write_file("totals.json", json.dumps(msgspec.to_builtins(totals)).encode())

    def load_totals(self) -> dict[str, float | None]:
        return self.load_totals_record().totals

    def load_totals_record(self) -> TotalsRecord:
        """Return the totals of the last finished run, so that a resumed run lists every change."""
        path = self.path / "totals.json"
        with suppress(OSError, CorruptFileError):  # only used to list changes
            return decode_record(path.read_bytes(), TotalsRecord, FORMAT, path)
        return TotalsRecord(FORMAT, {})

    def save_class_record(self, record: ClassRecord) -> None:
        self._write_file(CLASS_FILE, encode_record(record))

    def load_class_record(self) -> ClassRecord | None:
        """Return None for a directory from version 0.1.0. Raises CorruptFileError."""
        if not (path := self.path / CLASS_FILE).is_file():
            return None
        return decode_record(path.read_bytes(), ClassRecord, FORMAT, path)

    def get_result_path(self, student: str) -> Path:
        return self.path / "results" / f"{self._file_stems[student]}.json"

    def load_result(self, student: str) -> StoredResult | None:
        """Return None if it is missing or corrupt. Only the latter joins `corrupt_students`."""
        try:
            stored = read_result(self.get_result_path(student))
            if stored.result.student == student:
                return stored
        except FileNotFoundError:
            return None
        except (OSError, CorruptFileError):
            pass
        self.corrupt_students.add(student)
        return None

    def load_all_results(self) -> dict[str, StoredResult]:
        """Return every valid result by student. It can be called before `begin_run`."""
        results = {}
        for path in self.path.glob("results/[!.]*.json"):
            try:
                stored = read_result(path)
            except CorruptFileError:
                self._corrupt_stems.add(path.stem)
                continue
            if path.stem in _list_possible_stems(student := stored.result.student or ""):
                results[student] = stored
        return results

    def find_lost_students(self, students: Set[str]) -> list[str]:
        """Return who had a result and is not in `students`. Call `load_all_results` first."""
        missing_students = self.load_totals().keys() - students
        stems = {stem for s in students | missing_students for stem in _list_possible_stems(s)}
        return sorted(missing_students | (self._corrupt_stems - stems))

    def save_result(self, stored: StoredResult) -> None:
        write_atomically(self.get_result_path(stored.result.student or ""), encode_result(stored))

    def save_starter(self, starter: StarterRecord) -> None:
        self._write_file(STARTER_FILE, encode_record(starter))

    def save_work(self, work: WorkRecord) -> None:
        """Store `work` for each member of its team, unless that copy is already up to date."""
        data = encode_record(work)
        for student in work.team:
            _write_if_changed(self._get_work_path(student), data)

    def load_work(self, student: str) -> WorkRecord | None:
        """Return None if it is not stored. Raises CorruptFileError."""
        path = self._get_work_path(student)
        return read_work(path) if path.is_file() else None

    def _get_work_path(self, student: str) -> Path:
        return self.path / WORK_DIRECTORY / f"{self._file_stems[student]}.json"

    def get_feedback_path(self, student: str) -> Path:
        return self.path / "feedback" / f"{self._file_stems[student]}.txt"

    def save_feedback(self, student: str, text: str) -> None:
        _write_if_changed(self.get_feedback_path(student), text.encode())

    def _write_file(self, name: str, data: bytes) -> None:
        write_atomically(self.path / name, data)

    def _move_removed_students(self) -> list[str]:
        """Move their files to earlier/, where the feedback is kept but not distributed."""
        stems, removed_stems = set(self._file_stems.values()), set()
        for temporary_file in self.path.glob(".*.partial"):
            temporary_file.unlink()
        for subdirectory in ("results", "feedback", WORK_DIRECTORY):
            for file in (self.path / subdirectory).glob("*"):
                if file.name.endswith(".partial"):
                    file.unlink()
                elif file.stem not in stems and not _is_temporary_file(file.name):
                    removed_stems.add(file.stem)
                    destination = self.path / "earlier" / subdirectory
                    destination.mkdir(parents=True, exist_ok=True)
                    file.replace(destination / file.name)
        return sorted(removed_stems)


def read_run_record(directory: Path) -> RunRecord | None:
    """Return None if `directory` is missing or empty. Raises GraderError if it holds no run."""
    path = directory / "run.json"
    data = path.read_bytes() if path.is_file() else None
    if data is None or not (TOOL.encode() in data or (directory / KEY_FILE).exists()):
        if directory.exists() and not all(_is_temporary_file(p.name) for p in directory.iterdir()):
            raise GraderError(
                f"{directory} is not empty and holds no earlier run: choose another --out."
            )
        return None
    try:
        return decode_record(data, RunRecord, FORMAT, path)
    except CorruptFileError as error:  # continuing would drop the stored deadline and penalty
        raise GraderError(
            f"{error} Restore it, or choose another --out and copy {ADJUSTMENTS_FILE} there "
            "afterwards."
        ) from None


def build_totals_record(results: list[Result]) -> TotalsRecord:
    subtotals = {
        result.student or "": round(sum(scores), 2)
        for result in results
        if result.score is None
        and (scores := [e.score for e in result.exercises if e.score is not None])
    }
    totals = {result.student or "": result.score for result in results}
    return TotalsRecord(FORMAT, totals, results[0].max_score, subtotals)


def _write_if_changed(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        write_atomically(path, data)


def _is_temporary_file(name: str) -> bool:
    return name in (".DS_Store", LOCK_FILE) or (name.startswith(".") and name.endswith(".partial"))


def _assign_file_stems(students: Iterable[str]) -> dict[str, str]:
    """Return for each student a file stem that is valid and unique on every file system."""
    stems, used_stems = {}, set()
    for student in sorted(students):
        stem = student
        if not SAFE_FILE_NAME.fullmatch(stem) or stem.casefold() in used_stems:
            stem = _build_hashed_stem(student)
        used_stems.add(stem.casefold())
        stems[student] = stem
    return stems


def _build_hashed_stem(student: str) -> str:
    digest = hashlib.sha256(ascii(student).encode()).hexdigest()[:8]
    return re.sub(r"\W+", "_", student)[:50] + "-" + digest


def _list_possible_stems(student: str) -> tuple[str, str]:
    return student, _build_hashed_stem(student)
