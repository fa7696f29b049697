"""The evidence that one of a student's files is the work, and another is not."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from grader.core.errors import GraderError
from grader.course.model import Assignment
from grader.grading.submission.archive import find_manifest_paths
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.imports import find_modules
from grader.grading.submission.work import get_work_analyzer


@dataclass(eq=False)
class MainFile:
    """A file that may be the main one. Each fact is computed only if a rule needs it."""

    assignment: Assignment
    file: SubmittedFile
    index: FileIndex

    @cached_property
    def definitions(self) -> Mapping[str, bool]:
        return get_work_analyzer(self.assignment).find_definitions(self.file)

    @cached_property
    def modules(self) -> Mapping[str, SubmittedFile]:
        try:
            return find_modules(self.assignment, self.file, self.index)
        except GraderError:  # raised again if this file becomes a candidate
            return {}

    @cached_property
    def work(self) -> set[str]:
        """The stub's names that the student wrote, here or in a module that they come from."""
        if self.modules:
            exports = get_work_analyzer(self.assignment).find_exports(self.file, self.modules)
            if exports:
                return exports
        return {name for name, is_written in self.definitions.items() if is_written}

    @cached_property
    def has_work(self) -> bool:
        analyzer = get_work_analyzer(self.assignment)
        return analyzer.is_first_definition_written(self.file) or bool(self.work)

    @cached_property
    def manifest_paths(self) -> Sequence[PurePosixPath]:
        """The files that `grader submit` packed with this one, if it was the main file."""
        return find_manifest_paths(self.assignment, self.file, self.index)

    @property
    def has_stub_name(self) -> bool:
        return self.file.base_name == self.assignment.name.lower()

    @property
    def is_test(self) -> bool:
        return self.file.base_name.startswith("test_") or self.file.base_name.endswith("_test")

    @cached_property
    def is_for_another_assignment(self) -> bool:
        names = map(str.lower, self.assignment.course.assignments)
        return not self.has_stub_name and self.file.base_name in names

    @cached_property
    def contents(self) -> tuple[str, dict[str, str]]:
        return self.file.text, {name: file.text for name, file in self.modules.items()}

    @cached_property
    def rank(self) -> tuple[object, ...]:
        """The order among files that earn the same score, lowest first."""
        is_typical, depth = self.has_stub_name and bool(self.work), len(self.file.path.parts)
        return not self.manifest_paths, not is_typical, self.is_test, -len(self.work), depth


def _is_packed_with(winner: MainFile, loser: MainFile) -> bool:
    return loser.file.path in winner.manifest_paths[1:]


def _has_only_work(winner: MainFile, loser: MainFile) -> bool:
    return bool(winner.work) and not loser.work


def _is_submitted(winner: MainFile, loser: MainFile) -> bool:
    """A file with the packed file's name may have been edited since, so that one stays a rival."""
    return (
        bool(winner.manifest_paths and not loser.manifest_paths)
        and winner.file.attempt >= loser.file.attempt
        and winner.file.path.name != loser.file.path.name
    )


def _imports(winner: MainFile, loser: MainFile) -> bool:
    """A test file may import the work and define its own version of a function, to compare."""
    return (
        loser.file in winner.modules.values()
        and winner.work >= loser.work
        and not (winner.is_test and winner.definitions)
    )


def _is_for_this_assignment(winner: MainFile, loser: MainFile) -> bool:
    return loser.is_for_another_assignment and winner.has_stub_name


def _replaces(winner: MainFile, loser: MainFile) -> bool:
    """Return whether `winner` is a version of `loser`, rather than another part of the work."""
    has_same_name = winner.file.base_name == loser.file.base_name
    return (
        (winner.work >= loser.work and not winner.is_test)
        or (has_same_name and not winner.work.isdisjoint(loser.work))
        or winner.file.label == loser.file.label
        or bool(winner.manifest_paths)
    )


def _is_later_upload(winner: MainFile, loser: MainFile) -> bool:
    return winner.file.attempt > loser.file.attempt and _replaces(winner, loser)


def _is_later_upload_of_same_file(winner: MainFile, loser: MainFile) -> bool:
    return winner.file.base_name == loser.file.base_name and _is_later_upload(winner, loser)


def _is_later_copy(winner: MainFile, loser: MainFile) -> bool:
    return (
        winner.file.original_path == loser.file.original_path
        and winner.file.attempt >= loser.file.attempt
        and winner.file.copy_numbers > loser.file.copy_numbers
        and _replaces(winner, loser)
    )


# In order of precedence, each with the reason to show. "" shows none, since nothing is left out.
RULES: list[tuple[Callable[[MainFile, MainFile], bool], str]] = [
    (_is_packed_with, ""),
    (_has_only_work, "nothing is written there"),
    (_is_later_upload_of_same_file, "it is the latest upload"),
    (_imports, ""),
    (_is_for_this_assignment, "that is another assignment's file"),
    (_is_submitted, "`grader submit` packed it"),
    (_is_later_upload, "it is the latest upload"),
    (_is_later_copy, "it is the latest copy"),
]


def apply_evidence(
    main_files: Sequence[MainFile],
) -> tuple[list[MainFile], dict[str, list[SubmittedFile]]]:
    """Return the files that no evidence separates, and the others by the reason to reject them."""
    remaining = sorted(main_files, key=lambda main_file: main_file.rank)
    rejected: dict[str, list[SubmittedFile]] = {}
    for outranks, reason in RULES:
        losers = [b for b in remaining if any(outranks(a, b) for a in remaining if a is not b)]
        if losers and len(losers) < len(remaining):  # files may import each other
            rejected.setdefault(reason, []).extend(loser.file for loser in losers)
            remaining = [main_file for main_file in remaining if main_file not in losers]
    distinct: list[MainFile] = []
    for main_file in remaining:
        if not any(main_file.contents == other.contents for other in distinct):
            distinct.append(main_file)
    rejected.pop("", None)
    return distinct, rejected
