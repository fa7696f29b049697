"""Finding the student's modules of an assignment that has several, wherever an upload put them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

from grader.core.errors import GraderError
from grader.core.source import EmptySourceError, Source
from grader.core.source_analysis import find_function_and_class_names, find_imports
from grader.core.text import format_list, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.file_index import PACKAGE_FILE, DirectoryIndex, FileIndex
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.imports import MAX_MODULES, get_package
from grader.grading.submission.selection import FileChoice, Submission, load_given_modules
from grader.grading.submission.written_files import list_written_files

_find_stub_names = lru_cache(maxsize=256)(find_function_and_class_names)


class PackageFinder:
    def __init__(self, assignment: Assignment, index: FileIndex) -> None:
        self._assignment, self._index = assignment, index
        self._paths = {n: PurePosixPath(p) for n, p in assignment.student_paths.items()}
        self.files = self._group_by_module(self._list_files())
        written = [file for each in index.code_files for file in list_written_files(each)]
        if any(map(self._match_module, written)) and not self._has_edited_file():
            self._index, self.files = FileIndex(written), self._group_by_module(written)

    @property
    def has_work(self) -> bool:
        return any(self.files[n] for n, path in self._paths.items() if path.name != PACKAGE_FILE)

    def list_submissions(self) -> list[Submission]:
        """Return one for each copy of the package that evidence cannot rule out."""
        if not self.has_work:
            paths = [str(path) for path in self._paths.values() if path.name != PACKAGE_FILE]
            raise GraderError(f"There is no {format_list(paths, 'or')}: keep the stubs' names.")
        best = [
            self._select_best(name, files)
            for name, files in self.files.items()
            if files and self._paths[name].name != PACKAGE_FILE
        ]
        anchors = [file for files in best if len(files) > 1 for file in files] or best[0]
        submissions: dict[frozenset[SubmittedFile], Submission] = {}
        for submission in map(self.assemble_submission, anchors):
            submissions.setdefault(frozenset(submission.files), submission)
        return list(submissions.values())

    def assemble_submission(self, anchor: SubmittedFile, *, is_chosen: bool = False) -> Submission:
        """Return a submission of `anchor`, and of the other modules' files nearest to it."""
        if any(map(self._match_module, written := list_written_files(anchor))):
            return PackageFinder(self._assignment, FileIndex(written)).list_submissions()[0]
        main_name = self._match_module(anchor) or self._match_definitions(anchor)
        root = self._get_root(main_name, anchor)
        files = {main_name: anchor}
        for name, path in self._paths.items():
            options = self.files[name]
            if is_chosen:  # then so is its copy of the package
                options = [f for f in options if self._get_root(name, f) == root] or options
            if name != main_name and options:
                files[name] = max(
                    self._select_best(name, options),
                    key=lambda file: (
                        _count_equal_parts(file.path.parts, (root / path).parts),
                        file.copy_numbers[-1] == anchor.copy_numbers[-1],
                    ),
                )
        choices = tuple(
            FileChoice(file.label, others, "it is the latest edited copy at the stub's path")
            for name, file in files.items()
            if not is_chosen and len(self._select_best(name, self.files[name])) == 1
            if (others := tuple(f.label for f in self.files[name] if f.text != file.text))
        )
        missing = [name for name in self._paths if name not in files]
        given = load_given_modules(self._assignment, missing)
        files |= self._find_helpers(files, {*files, *given}, root)
        sources = {name: self._read_source(name, file) for name, file in files.items()}
        notes = tuple(
            f"There is no {path}, so its stub was used."
            for name in missing
            if (path := self._paths[name]).name != PACKAGE_FILE
        )
        main = sources.pop(main_name)
        originals = tuple(files.values())
        return Submission(
            self._assignment.name, main, sources, notes, originals, choices, given, main_name
        )

    def _group_by_module(self, files: Sequence[SubmittedFile]) -> dict[str, list[SubmittedFile]]:
        groups: dict[str, list[SubmittedFile]] = {name: [] for name in self._paths}
        for file in files:
            if name := self._match_module(file):
                groups[name].append(file)
        return groups

    def _has_edited_file(self) -> bool:
        """If so, the files are the work, and a notebook that writes them may be an older save."""
        return any(
            file.text.strip() != self._assignment.stubs[name].strip()
            for name, files in self.files.items()
            for file in files
        )

    def _list_files(self) -> Sequence[SubmittedFile]:
        if not isinstance(index := self._index, DirectoryIndex):
            return index.code_files
        depth = max(len(path.parts) for path in self._paths.values())
        for root in [index.directory, *index.directory.parents][:depth]:  # it may be in the package
            packages = {parent for path in self._paths.values() for parent in (root / path).parents}
            found = [index.get_file(root / path) for path in self._paths.values()]
            if index.directory in packages and any(found):
                return list(dict.fromkeys([*filter(None, found), *index.code_files]))
        return index.code_files

    def _match_module(self, file: SubmittedFile) -> str | None:
        """Return the student's module that `file` is named after, if no given one fits better."""
        paths = self._assignment.student_paths | self._assignment.given_paths
        ranks = {
            name: (_count_matching_parents(file, path), self._count_definitions(name, file))
            for name, path in zip(paths, map(PurePosixPath, paths.values()))
            if path.stem.lower() == file.base_name
        }
        name = max(ranks, key=ranks.__getitem__, default=None)
        # An unrelated file may have the name, but has neither the directory nor a definition.
        is_related = name and (
            any(ranks[name]) or ("." not in name and file.base_name != "__init__")
        )
        return name if is_related and name in self._paths else None

    def _match_definitions(self, file: SubmittedFile) -> str:
        name = max(self._paths, key=lambda name: self._count_definitions(name, file))
        if not self._count_definitions(name, file):
            paths = format_list(self._assignment.roles.student, "or")
            raise GraderError(f"{sanitize_line(file.label)} is not a copy of {paths}.")
        return name

    def _count_definitions(self, name: str, file: SubmittedFile) -> int:
        """Return how many of the stub's names `file` mentions. An unreadable one may have any."""
        names = _find_stub_names(self._assignment.stubs.get(name, ""))
        return sum(not file.text or defined in file.text for defined in names)

    def _select_best(self, name: str, files: list[SubmittedFile]) -> list[SubmittedFile]:
        """Return the different files that no evidence separates."""
        path, stub = self._paths[name], self._assignment.stubs[name].strip()
        ranks = {
            file: (file.attempt, file.text.strip() != stub, _count_matching_parents(file, path))
            for file in files
        }
        best = [file for file in files if ranks[file] == max(ranks.values())]
        return list({file.text: file for file in reversed(best)}.values())[::-1]

    def _get_root(self, name: str, file: SubmittedFile) -> PurePosixPath:
        return file.path.parents[_count_matching_parents(file, self._paths[name])]

    def _find_helpers(
        self, files: dict[str, SubmittedFile], known_names: set[str], root: PurePosixPath
    ) -> dict[str, SubmittedFile]:
        """Return the student's other modules that `files` import."""
        helpers: dict[str, SubmittedFile] = {}
        pending = list(files.items())
        while pending:
            importer, file = pending.pop()
            package = get_package(importer, file)
            for name in sorted(
                find_imports(file.text, package).keys() - known_names - {*helpers, ""}
            ):
                helper = self._index.find_module(root, name, allow_renamed=False)
                if helper is None and package and name.startswith(f"{package}."):  # a flat upload
                    relative_name = name.removeprefix(f"{package}.")
                    helper = self._index.find_module(
                        file.path.parent, relative_name, allow_renamed=False
                    )
                if helper is not None:
                    helpers[name] = helper
                    pending.append((name, helper))
            if len(helpers) > MAX_MODULES:
                raise GraderError(f"The package imports over the limit of {MAX_MODULES} files.")
        return helpers

    def _read_source(self, name: str, file: SubmittedFile) -> Source:
        """Return the source of `file`, named by the path at which the module `name` belongs."""
        path = name.replace(".", "/") + ("/__init__" if file.base_name == "__init__" else "")
        try:
            return replace(file.source, name=path + (".ipynb" if file.source.cells else ".py"))
        except EmptySourceError:
            return Source(f"{path}.py", "")


def _count_matching_parents(file: SubmittedFile, path: PurePosixPath) -> int:
    """Return how many of the directories of `path` enclose `file`, from the innermost."""
    return _count_equal_parts(file.path.parent.parts[::-1], path.parent.parts[::-1])


def _count_equal_parts(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the length of the common prefix, in any letter case."""
    return sum(takewhile(bool, (a.lower() == b.lower() for a, b in zip(first, second))))
