"""Creating a course."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path

from grader.core.errors import GraderError
from grader.course.file_sets import FileSet, read_files, write_files
from grader.course.loading import COURSE_DIRECTORIES
from grader.course.model import Course
from grader.quiz.questions.course_id import get_course_id_path

MINIMAL_COURSE_FILE = Path(__file__).with_name("minimal.toml")


def create_course(directory: Path, template: Course | None) -> Course:
    """Write a copy of `template` into `directory`, or the minimal course if it is None."""
    if existing := [name for name in COURSE_DIRECTORIES if (directory / name).exists()]:
        raise GraderError(f"{directory} already has {existing[0]}/: name another folder.")
    files = _read_minimal_course() if template is None else _read_course(template)
    # With the same id, the two courses would share students' quiz progress.
    files[get_course_id_path(Path()).as_posix()] = f"course-{os.urandom(4).hex()}\n".encode()
    write_files(files, directory)
    return Course(directory.resolve())


def _read_minimal_course() -> FileSet:
    texts = tomllib.loads(MINIMAL_COURSE_FILE.read_text("utf-8"))
    return {name: text.encode() for name, text in texts.items()}


def _read_course(course: Course) -> FileSet:
    def is_ignored(file: Path) -> bool:
        parts = file.relative_to(course.root).parts
        return any(part.startswith(".") or part == "__pycache__" for part in parts)

    paths = (path for name in COURSE_DIRECTORIES for path in (course.root / name).rglob("*"))
    return read_files(course.root, (p for p in paths if p.is_file() and not is_ignored(p)))
