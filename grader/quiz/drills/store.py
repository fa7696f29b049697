"""Loading of drills from a handout or the cache, with generation on a cache miss."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from os.path import getmtime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from grader.core.digests import compute_engine_digest
from grader.core.errors import CorruptFileError
from grader.core.schema import decode_record
from grader.core.storage import get_cache_directory, write_atomically
from grader.course.loading import translate_course_errors
from grader.course.model import Assignment, Course
from grader.quiz.questions.variant import Variant

if TYPE_CHECKING:
    from grader.quiz.drills.generation import DrillGenerator

FORMAT_VERSION = 1
MAX_CACHED_FILES = 5  # per assignment; each edit of a course starts another file


class DrillFile(msgspec.Struct):
    """The drills of one assignment. A cached file holds only those that were requested."""

    format: int
    hints: dict[str, str]  # by misconception id
    variants: dict[str, list[Any]]  # variant records, by "exercise misconception-id"


def get_handout_drills_path(root: Path, assignment: str) -> Path:
    return root / "quizzes" / "drills" / f"{assignment}.json"


class DrillStore:
    """The drills of one assignment."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._name = course, assignment
        self._generators: dict[str, DrillGenerator] = {}

    @property
    def hints(self) -> dict[str, str]:
        """The hint of each misconception, by id. It is empty for an unknown assignment."""
        return self._file.hints

    def load_variants(self, exercise: str, mistake: str) -> list[Variant]:
        """Return the questions that `exercise` gives for `mistake`, which may be none."""
        if mistake in self.hints and self._course.has_solutions:
            self._generate_missing([(exercise, mistake)])
        records = self._file.variants.get(f"{exercise} {mistake}", [])
        return [Variant.from_record(record, self._path) for record in records]

    def export_file(self, mistakes_by_exercise: Mapping[str, Iterable[str]]) -> bytes:
        """Return the file for a handout, given the mistakes that each exercise can report."""
        pairs = [(e, m) for e, mistakes in mistakes_by_exercise.items() for m in sorted(mistakes)]
        self._generate_missing(pairs)
        variants = {key: self._file.variants[key] for key in map(" ".join, pairs)}
        return _encode_file(DrillFile(FORMAT_VERSION, self.hints, variants))

    @cached_property
    def _assignment(self) -> Assignment:
        return self._course.assignments[self._name]

    @cached_property
    def _path(self) -> Path:
        if not self._course.has_solutions:
            return get_handout_drills_path(self._course.root, self._name)
        digest = hashlib.sha256(f"{self._assignment.digest} {compute_engine_digest()}".encode())
        return get_cache_directory() / "drills" / f"{self._name}-{digest.hexdigest()[:20]}.json"

    @cached_property
    def _file(self) -> DrillFile:
        if self._name not in self._course.assignments:
            return DrillFile(FORMAT_VERSION, {}, {})
        is_cache = self._course.has_solutions
        with suppress(*(OSError, CorruptFileError) if is_cache else (FileNotFoundError,)):
            return decode_record(self._path.read_bytes(), DrillFile, FORMAT_VERSION, self._path)
        misconceptions = self._assignment.misconceptions if is_cache else {}
        return DrillFile(FORMAT_VERSION, {m.id: m.hint for m in misconceptions.values()}, {})

    def _get_generator(self, exercise: str) -> DrillGenerator:
        from grader.quiz.drills.generation import DrillGenerator  # imports NumPy

        if exercise not in self._generators:
            declared = self._assignment.exercises[exercise]
            self._generators[exercise] = DrillGenerator(self._assignment, declared)
        return self._generators[exercise]

    def _generate_missing(self, pairs: Iterable[tuple[str, str]]) -> None:
        missing = [pair for pair in pairs if " ".join(pair) not in self._file.variants]
        for exercise, mistake in missing:
            variants = []
            with translate_course_errors(self._course.root):
                if exercise in self._assignment.exercises:  # it may have been renamed since
                    variants = self._get_generator(exercise).generate_variants(mistake)
            self._file.variants[f"{exercise} {mistake}"] = [v.to_record() for v in variants]
        if missing:
            with suppress(OSError):  # the cache only affects speed
                write_atomically(self._path, _encode_file(self._file), private=True)
                cached_paths = sorted(self._path.parent.glob(f"{self._name}-*"), key=getmtime)
                for stale_path in cached_paths[:-MAX_CACHED_FILES]:
                    stale_path.unlink()


def _encode_file(file: DrillFile) -> bytes:
    return json.dumps(msgspec.to_builtins(file), separators=(",", ":")).encode()
