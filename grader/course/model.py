"""A course on disk: its assignments, and the declarations and modules that each loads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.core.digests import ENGINE_DIRECTORY, compute_files_digest
from grader.core.errors import GraderError
from grader.core.source_analysis import find_transitive_imports
from grader.core.text import format_list, sanitize_line
from grader.course.assignment_files import AssignmentFiles
from grader.course.data_files import list_course_files
from grader.course.loading import (
    COURSE_DIRECTORIES,
    ModuleLoader,
    get_source_location,
    translate_course_errors,
)
from grader.course.validation import (
    validate_exercise,
    validate_limits,
    validate_manual_part,
    validate_misconception,
)
from grader.declarations import Exercise, Limits, ManualPart, Misconception, ReusedMisconceptions


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def get_installed(cls) -> Course:
        builtin_directory = ENGINE_DIRECTORY / "builtin"
        return cls(
            builtin_directory
            if (builtin_directory / "assignments").is_dir()
            else ENGINE_DIRECTORY.parent
        )

    @classmethod
    def select(cls, directory: str | Path | None = None) -> Course:
        """Return the course in `directory`, else `GRADER_COURSE`, else the installed one.

        A course is code, and the working directory may be a submission, so it is never loaded.
        """
        if directory := directory or os.environ.get("GRADER_COURSE"):
            directory = Path(directory)
            course = cls(directory.resolve())
            if not course.assignments:
                raise GraderError(
                    f"{directory} is not a course: it has no assignments/*/checks.py."
                )
            return course
        course, working_directory = cls.get_installed(), Path.cwd()
        for enclosing in map(cls, (working_directory, *working_directory.parents)):
            if enclosing == course:
                break
            if (
                enclosing.has_solutions
                and enclosing.assignments
                and enclosing.digest != course.digest
            ):
                raise GraderError(
                    f"{enclosing.root} holds a course that differs from the installed one: choose "
                    "one with --course DIR, or by setting GRADER_COURSE."
                )
        return course

    @cached_property
    def assignments(self) -> dict[str, Assignment]:
        checks = sorted(self.root.glob("assignments/*/checks.py"))
        return {(a := Assignment(self, file.parent)).name: a for file in checks}

    def get_assignment(self, name: str) -> Assignment:
        normalized = re.sub(r"^\d+-|\.py$|/$", "", name.lower())
        for assignment in self.assignments.values():
            if assignment.name.lower() == normalized:
                return assignment
        choices = format_list(self.assignments, "or")
        raise GraderError(f"There is no assignment '{sanitize_line(name)}': choose {choices}.")

    @property
    def has_solutions(self) -> bool:
        """False for a handout."""
        return (self.root / "solutions").is_dir()

    def require_solutions(self, purpose: str) -> None:
        if not self.has_solutions:
            raise GraderError(
                f"{purpose} needs the course's solutions, and this is a handout for students, "
                "which has none."
            )

    @cached_property
    def digest(self) -> str:
        """A hash of the course's modules and data files."""
        files = (
            file for name in COURSE_DIRECTORIES for file in list_course_files(self.root / name)
        )
        return compute_files_digest(files, self.root)

    @property
    def version_file(self) -> Path:
        """In a handout, the digest of the course that it was made from."""
        return self.root / "version"

    @property
    def version(self) -> str:
        """The course's digest, which its handouts store."""
        return self.digest if self.has_solutions else self.version_file.read_text("utf-8").strip()

    @cached_property
    def importable_modules(self) -> dict[str, Path]:
        """The modules that any file of the course can import: shared ones, and the references."""
        shared = [*self.root.glob("assignments/*.py"), *self.root.glob("solutions/*.py")]
        references = [a.solution_directory / f"{a.name}.py" for a in self.assignments.values()]
        return {file.stem: file for file in shared + references if file.is_file()}

    def find_sibling_modules(self, file: Path) -> dict[str, Path]:
        return {other.stem: other for other in file.parent.glob("*.py")} | self.importable_modules

    def load_module(self, file: Path) -> ModuleType:
        with translate_course_errors(self.root):
            return ModuleLoader(self.find_sibling_modules(file)).load_file(file)


@dataclass(frozen=True)
class Assignment(AssignmentFiles):
    course: Course
    directory: Path

    @cached_property
    def _checks(self) -> ModuleType:
        if not self.is_package:
            return self.course.load_module(self.checks_file)
        with translate_course_errors(self.course.root):
            return self.create_stub_loader().load_file(self.checks_file)

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        found = {exercise.name: exercise for exercise in find_declarations(self._checks, Exercise)}
        if not found:
            raise GraderError(f"{self._checks.__file__} declares no @exercise.")
        for exercise in found.values():
            validate_exercise(exercise, self.baselines_file)
        return found

    @cached_property
    def manual_parts(self) -> dict[str, ManualPart]:
        # A check with a cached key does not otherwise load checks.py.
        files = (*self.directory.glob("*.py"), *self.directory.parent.glob("*.py"))
        if not any(b"manual" in file.read_bytes() for file in files):
            return {}
        found = {
            name: replace(value, name=name)
            for name, value in vars(self._checks).items()
            if isinstance(value, ManualPart)
        }
        for part in found.values():
            validate_manual_part(part, self.exercises, self.checks_file)
        return found

    @property
    def limits(self) -> Limits:
        limits = next(iter(find_declarations(self._checks, Limits)), Limits())
        validate_limits(limits, self.checks_file)
        return limits

    @cached_property
    def misconceptions(self) -> dict[str, Misconception]:
        found: dict[str, Misconception] = {}
        for file in self.misconception_files:
            for new in self._load_misconceptions(file):
                validate_misconception(new)
                old = found.setdefault(new.id, new)
                location, earlier = map(get_source_location, (new.variant, old.variant))
                if location != earlier:
                    raise GraderError(f"{location}: {new.id} is also declared at {earlier}.")
        return found

    def _load_misconceptions(self, file: Path) -> list[Misconception]:
        with translate_course_errors(self.course.root):
            module = self.create_reference_loader(file).load_file(file)
        found = find_declarations(module, Misconception)
        for reused in find_declarations(module, ReusedMisconceptions):
            other = self.course.assignments.get(reused.assignment)
            for name in reused.ids:
                if other is None or other == self or name not in other.misconceptions:
                    line = file.read_text("utf-8").partition(name)[0].count("\n") + 1
                    raise GraderError(f"{file}:{line}: {reused.assignment} has no {name} to reuse.")
                original = other.misconceptions[name]
                found.append(
                    replace(original, of=":".join(other.resolve_target(original.of, name)))
                )
        return found

    def resolve_target(self, target: str, location: str) -> tuple[str, str]:
        """Split `[module:]qualified.name`. The default module is the one that defines the name."""
        module, _, qualname = target.rpartition(":")
        if not module and self.is_package:
            pattern = re.compile(rf"^(def|class) {re.escape(qualname.partition('.')[0])}\b", re.M)
            modules = [name for name, text in self.stubs.items() if pattern.search(text)]
            if len(modules) != 1 and len(self.stubs) > 1:
                raise GraderError(f'{location}: name the module, as in of="MODULE:{qualname}".')
        module = module or (modules[0] if self.is_package and modules else self.main_module)
        if module not in self.student_paths and module not in self.course.importable_modules:
            choices = format_list(self.student_paths, "or")
            raise GraderError(f"{location}: students edit no module {module}: choose {choices}.")
        return module, qualname

    def create_reference_loader(self, importer: Path | None = None) -> ModuleLoader:
        siblings = self.course.find_sibling_modules(importer) if importer else {}
        given = {name: self.directory / path for name, path in self.given_paths.items()}
        if self.limits.kernels:  # the interpreter is too slow to generate a key
            given[self.main_module] = self.baselines_file
        return ModuleLoader(
            siblings | self.course.importable_modules | self.private_modules | given
        )

    def create_stub_loader(self) -> ModuleLoader:
        paths = self.student_paths | self.given_paths
        files = {name: self.directory / path for name, path in paths.items()}
        sources = {files[name]: text.encode() for name, text in self.stubs.items()}
        return ModuleLoader(
            self.course.find_sibling_modules(self.checks_file) | files,
            lambda file: sources[file] if file in sources else file.read_bytes(),
        )

    def load_reference(self) -> ModuleType:
        """Return a new copy of the main reference module."""
        with translate_course_errors(self.course.root):
            return self.create_reference_loader().import_module(self.main_module)

    @cached_property
    def digest(self) -> str:
        """A hash of all the code that this assignment's keys depend on."""
        files = {*self.directory.glob("*.py"), *self.solution_directory.rglob("*.py")}
        files.update(self.directory / path for path in self.given_paths.values())
        files.update(filter(Path.is_file, (self.directory / path for path in self.roles.student)))
        files.update(find_imported_files(files, self.course.importable_modules))
        if any(b"reuse_misconceptions" in file.read_bytes() for file in self.misconception_files):
            for other in self.course.assignments.values():
                if other.solution_directory / f"{other.name}.py" in files:
                    files.update(other.misconception_files)
            files.update(find_imported_files(files, self.course.importable_modules))
        return compute_files_digest(files, self.course.root)


def find_imported_files(files: Iterable[Path], modules: Mapping[str, Path]) -> list[Path]:
    """Return the files in `modules` that `files` import, directly or through each other."""
    text = "\n".join(file.read_text("utf-8") for file in files)
    names = find_transitive_imports(text, modules, lambda name: modules[name].read_text("utf-8"))
    return [modules[name] for name in names]


def find_declarations[T](module: Any, declaration_type: type[T]) -> list[T]:
    return [value for value in vars(module).values() if isinstance(value, declaration_type)]
