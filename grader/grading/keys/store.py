"""Loading of a key from a handout or the cache, with generation on a cache miss."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from os.path import getmtime
from pathlib import Path

from grader.core.digests import compute_engine_digest
from grader.core.errors import CorruptFileError, GraderError
from grader.core.storage import get_cache_directory, write_atomically
from grader.course.data_files import find_changed_file, list_course_files
from grader.course.model import Assignment, Course
from grader.grading.keys.answer_key import AnswerKey

ProgressReporter = Callable[[list[str]], Iterable[str]]
MAX_CACHED_KEYS = 20  # per assignment; each edit of a course generates another key


def get_handout_key_path(root: Path, assignment: Assignment) -> Path:
    return root / "keys" / f"{assignment.name}.key"


def compute_cache_key(assignment: Assignment, secret: str | None) -> str:
    """Return a hash of the inputs to key generation that are known without running the course."""
    # `key.data_files` lacks a file that is only tested for existence, or that C code opens.
    file_states = sorted(
        (file.name, (status := file.stat()).st_size, status.st_mtime_ns)
        for directory in (assignment.directory, assignment.solution_directory)
        for file in list_course_files(directory)
        if file.suffix != ".py"
    )
    parts = (assignment.digest, file_states, compute_engine_digest(), sys.version_info[:2], secret)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def load_key(
    assignment: Assignment, secret: str | None = None, progress: ProgressReporter = iter
) -> AnswerKey:
    """Return the grading key for `secret`, or the practice key if it is None.

    Raises GraderError if a handout's key is unreadable or the reference violates an invariant.
    """
    if not assignment.course.has_solutions:
        path = get_handout_key_path(assignment.course.root, assignment)
        try:
            return AnswerKey.from_bytes(path.read_bytes(), path)
        except (OSError, CorruptFileError):
            raise GraderError(f"{path} is missing or damaged: install the handout again.") from None
    cache_key = compute_cache_key(assignment, secret)
    path = get_cache_directory() / "keys" / f"{assignment.name}-{cache_key}.key"
    with suppress(OSError, CorruptFileError):
        cached_key = AnswerKey.from_bytes(path.read_bytes())
        if not find_changed_file(assignment.course.root, cached_key.data_files):
            return cached_key
    data = _generate_key(assignment, secret, progress).to_bytes()
    with suppress(OSError):  # the cache only affects speed
        write_atomically(path, data, private=True)
        cached_paths = sorted(path.parent.glob(f"{assignment.name}-*"), key=getmtime)
        for stale_path in cached_paths[:-MAX_CACHED_KEYS]:
            stale_path.unlink()
    return AnswerKey.from_bytes(data)


def _generate_key(
    assignment: Assignment, secret: str | None, progress: ProgressReporter
) -> AnswerKey:
    from grader.grading.keys.file_recorder import record_files
    from grader.grading.keys.generation import KeyGenerator  # Hypothesis is slow to import

    root = assignment.course.root
    with record_files(root) as recorder:
        # `assignment` may have loaded its modules, and read their files, before the recording.
        generator = KeyGenerator(Assignment(Course(root), assignment.directory))
        key = generator.generate_key(secret, progress)
        # A wrong reference would fail every correct submission.
        if problems := generator.find_invariant_violations():
            raise GraderError(f"{problems[0]} Correct the reference or the law.")
    return replace(key, data_files=recorder.list_data_files())
