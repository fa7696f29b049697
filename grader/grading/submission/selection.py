"""The files that are graded together: a main file and the modules that it imports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from grader.core.source import EmptySourceError, Source
from grader.core.text import format_truncated_list, sanitize_line
from grader.core.values import SourceLocation
from grader.course.model import Assignment
from grader.grading.submission.file_index import PACKAGE_FILE, FileIndex
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.imports import find_modules
from grader.sandbox.protocol import format_student_filename


@dataclass(frozen=True)
class FileChoice:
    """A decision between files, which the student and the instructor are told of."""

    selected: str
    rejected: tuple[str, ...]
    reason: str

    @property
    def note(self) -> str:
        rejected = f", not {format_truncated_list(self.rejected)}" if self.rejected else ""
        return f"Marked {sanitize_line(self.selected)}{rejected}: {self.reason}."


@dataclass(frozen=True)
class Submission:
    assignment: str
    main: Source
    modules: dict[str, Source]  # the student's other files that it imports, by dotted name
    module_notes: tuple[str, ...] = ()  # one for each module that was found under another name
    files: tuple[SubmittedFile, ...] = ()  # the original of each of `sources`
    file_choices: tuple[FileChoice, ...] = ()
    given: dict[str, Source] = field(default_factory=dict)  # the course's modules, by dotted name
    main_module: str = ""  # the dotted name of `main`, if the assignment is a package

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(choice.note for choice in self.file_choices), *self.module_notes)

    @property
    def sources(self) -> list[Source]:
        return [self.main, *self.modules.values(), *self.given.values()]

    @property
    def sources_by_module(self) -> dict[str, Source]:
        """The main file first, under the assignment's name unless a module has that name."""
        main_name = self.assignment + "_" * (self.assignment in self.modules)
        return {self.main_module or main_name: self.main, **self.modules, **self.given}

    def find_lines(self, locations: Iterable[SourceLocation]) -> Iterator[tuple[Source, int]]:
        """A worker can report any location, so one that is not a line of code is dropped."""
        sources = {format_student_filename(i): source for i, source in enumerate(self.sources)}
        for file, line in dict.fromkeys(locations):
            if (source := sources.get(file)) is not None and source.get_line(line):
                yield source, line

    @property
    def label(self) -> str:
        """The main file's name, or the top-level packages and modules of a package assignment."""
        if not self.main_module:
            return self.main.name
        names = (source.name for source in (self.main, *self.modules.values()))
        return ", ".join(sorted({"".join(name.partition("/")[:2]) for name in names}))

    def get_source(self, module: str) -> Source:
        return self.sources_by_module.get(module, self.main)

    @property
    def local_paths(self) -> list[Path]:
        """The paths of the files that are on disk, the main one first."""
        return [file.local_path for file in self.files if file.local_path]


def assemble_submission(
    assignment: Assignment, main: SubmittedFile, index: FileIndex
) -> Submission:
    """Return a submission of `main` and the files in `index` that it imports.

    Raises GraderError if one of them cannot be read.
    """
    given = load_given_modules(assignment)
    modules = {
        n: file for n, file in find_modules(assignment, main, index).items() if n not in given
    }
    sources, notes = {}, []
    for name, file in modules.items():
        path = sanitize_line(str(get_module_path(main, name, file)))
        try:
            sources[name] = replace(file.source, name=path)
        except EmptySourceError:
            sources[name] = Source(path, "")
        if file.path.name not in (PACKAGE_FILE, expected := f"{name.rpartition('.')[2]}.py"):
            notes.append(f"Took {path} for {expected}.")
    files = (main, *modules.values())
    return Submission(assignment.name, main.source, sources, tuple(notes), files, given=given)


def load_given_modules(assignment: Assignment, stub_names: Iterable[str] = ()) -> dict[str, Source]:
    """Return the course's copy of each given module, and the stub of each of `stub_names`."""
    return {
        name: Source(path, (assignment.directory / path).read_text("utf-8"))
        for name, path in assignment.given_paths.items()
    } | {
        name: Source(assignment.student_paths[name], assignment.stubs[name]) for name in stub_names
    }


def get_module_path(main: SubmittedFile, name: str, file: SubmittedFile) -> PurePosixPath:
    """Return a path relative to `main`'s directory, at which the import of `name` finds `file`."""
    part_count = name.count(".") + 1 + (file.path.name == PACKAGE_FILE)
    if file.path.is_relative_to(main.path.parent):
        relative_path = file.path.relative_to(main.path.parent)
        if len(relative_path.parts) >= part_count:
            return relative_path
    return PurePosixPath(*file.path.parts[-part_count:])
