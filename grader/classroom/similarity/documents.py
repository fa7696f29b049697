"""Reading what is compared: a class's stored work, earlier terms and public solutions."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.classroom.stored_results import read_result
from grader.classroom.stored_work import WORK_DIRECTORY, CodeFile, read_starter, read_work
from grader.core.errors import CorruptFileError, GraderError
from grader.core.result import Result
from grader.core.source import MAX_NOTEBOOK_BYTES, EmptySourceError, read_source
from grader.core.text import sanitize_line
from grader.grading.submission.files import is_code

# Unrelated faults give these same outputs.
UNSPECIFIC_MISTAKES = {"returns-none", "returns-exception", "all-zeros"}
IGNORED_DIRECTORIES = {"__MACOSX", "__pycache__", "site-packages", "node_modules"}
MAX_DIRECTORY_DEPTH = 32
ZIP_ERRORS = (zipfile.BadZipFile, RuntimeError, EOFError)

Entry = Path | zipfile.Path


class Failure(NamedTuple):
    exercise: str
    signature: str
    mistake: str | None


class Document(NamedTuple):
    """The code of one student, one team or one further solution."""

    name: str
    files: tuple[CodeFile, ...]
    failures: tuple[Failure, ...] = ()
    details: str = ""
    source: str | None = None  # None for a student of the class


def read_class(directory: Path, warn: Callable[[str], None]) -> list[Document]:
    """Return a document for each submission in the output directory `directory` that has code."""
    read_starter(directory)  # only to refuse a directory of release 0.1.0
    documents: dict[object, Document] = {}
    for path in sorted(directory.glob("results/[!.]*.json")):
        try:
            result = read_result(path).result
            work = read_work(directory / WORK_DIRECTORY / path.name)
        except (CorruptFileError, FileNotFoundError):
            warn(
                f"{sanitize_line(path.stem)} is left out, since their result or code in "
                f"{directory} is missing or damaged: run `grader grade` again, without --only."
            )
            continue
        if work.files:
            teammates = [f"with {name}" for name in work.team if name != result.student]
            details = " · ".join(filter(None, [result.name, *teammates, result.submitted]))
            document = Document(result.student or "", work.files, _list_failures(result), details)
            documents.setdefault(work.team, document)
    return list(documents.values())


def read_source_documents(path: Path, warn: Callable[[str], None]) -> list[Document]:
    """Read an output directory, one file, or a directory or zip with an entry for each solution."""
    if (path / "run.json").is_file() and (path / "results").is_dir():
        documents = [d._replace(name=f"{path}/{d.name}") for d in read_class(path, warn)]
    else:
        with ExitStack() as stack:
            try:
                documents = list(_read_solutions(_open_entry(path, stack), warn))
            except ZIP_ERRORS as error:
                raise GraderError(f"{path} cannot be read as a zip: {error}.") from None
    if not documents:
        raise GraderError(f"{path} has no Python file or notebook that can be read.")
    return [document._replace(source=str(path)) for document in documents]


def _list_failures(result: Result) -> tuple[Failure, ...]:
    """Exceptions are left out, since the signature holds only their class."""
    return tuple(
        Failure(exercise.name, exercise.failure_signature, exercise.mistake)
        for exercise in result.exercises
        if exercise.status == "failed"
        and exercise.failure_signature
        and not exercise.cause
        and UNSPECIFIC_MISTAKES.isdisjoint(exercise.mistakes)
    )


def _open_entry(path: Path, stack: ExitStack) -> Entry:
    if path.is_file() and path.suffix.lower() == ".zip":
        return zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
    return path


def _read_solutions(root: Entry, warn: Callable[[str], None]) -> Iterator[Document]:
    entries = _list_entries(root) if root.is_dir() else [root]
    while len(entries) == 1 and entries[0].is_dir():  # a directory that only wraps the others
        entries = _list_entries(entries[0])
    for entry in entries:
        if files := tuple(_read_code_files(entry, PurePosixPath(entry.name), warn)):
            yield Document(str(entry).rstrip("/"), files)


def _list_entries(directory: Entry) -> list[Entry]:
    entries: list[Entry] = [
        entry
        for entry in directory.iterdir()
        if not (entry.name.startswith(".") or entry.name in IGNORED_DIRECTORIES)
        and not (entry.is_symlink() and entry.is_dir())  # it may form a cycle
    ]
    return sorted(entries, key=lambda entry: entry.name)


def _read_code_files(
    entry: Entry, path: PurePosixPath, warn: Callable[[str], None]
) -> Iterator[CodeFile]:
    if entry.is_dir():
        for child in _list_entries(entry) if len(path.parts) < MAX_DIRECTORY_DEPTH else ():
            yield from _read_code_files(child, path / child.name, warn)
    elif path.suffix.lower() == ".zip":
        warn(f"{sanitize_line(str(entry))} is left out: unzip it to compare with it.")
    elif is_code(path) and entry.is_file():
        with entry.open("rb") as file:
            data = file.read(MAX_NOTEBOOK_BYTES + 1)
        try:
            source = read_source(str(path), data)
        except EmptySourceError:
            pass
        except GraderError as error:
            warn(f"Left out: {error}")
        else:
            yield CodeFile(source.name, source.text, source.cells)
