"""The files of an assignment, which are found and read without running any."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path

import msgspec

from grader.core.source_analysis import find_function_and_class_names
from grader.course.data_files import HINTS_FILE
from grader.course.file_roles import (
    ROLES_FILE,
    FileRoles,
    find_given_paths,
    find_stub_notebook,
    find_student_paths,
    get_module_name,
    list_files,
    read_stub,
)


class AssignmentFiles:
    directory: Path  # assignments/NN-name

    @cached_property
    def name(self) -> str:
        return re.sub(r"^\d+-", "", self.directory.name)

    @cached_property
    def solution_directory(self) -> Path:
        return self.directory.parents[1] / "solutions" / self.directory.name

    @cached_property
    def roles(self) -> FileRoles:
        if self._stored_roles:
            return self._stored_roles
        student = self._student_files
        if not (others := {p: file for p, file in self._public_files.items() if p not in student}):
            return FileRoles(student)
        public_source = f"{self.stub_source}\n{self.drivers_source}"
        references = (file for path, file in self._private_files.items() if path in student)
        reference_source = "\n".join(file.read_text("utf-8") for file in references)
        return FileRoles(
            student, find_given_paths(others, student, public_source, reference_source)
        )

    @cached_property
    def _stored_roles(self) -> FileRoles | None:
        file = self.directory / ROLES_FILE
        return msgspec.json.decode(file.read_bytes(), type=FileRoles) if file.is_file() else None

    @cached_property
    def _student_files(self) -> list[str]:
        """`roles.student`, which is much faster to find than the given files."""
        if self._stored_roles:
            return self._stored_roles.student
        return find_student_paths(self._public_files, self._private_files, f"{self.name}.py")

    @cached_property
    def _public_files(self) -> dict[str, Path]:
        return list_files(self.directory)

    @cached_property
    def _private_files(self) -> dict[str, Path]:
        return list_files(self.solution_directory)

    def has_subdirectory(self, name: str) -> bool:
        return (self.directory / name).is_dir() or (self.solution_directory / name).is_dir()

    @property
    def is_package(self) -> bool:
        """Whether the student's files are identified by their paths. A single file has any name."""
        return self._student_files != [f"{self.name}.py"]

    @cached_property
    def student_paths(self) -> dict[str, str]:
        """The relative path of each module that students edit, by dotted name."""
        return {get_module_name(path): path for path in self._student_files}

    @cached_property
    def given_paths(self) -> dict[str, str]:
        return {get_module_name(path): path for path in self.roles.given if path.endswith(".py")}

    @cached_property
    def given_data(self) -> dict[str, bytes]:
        paths = (path for path in self.roles.given if not path.endswith(".py"))
        return {path: (self.directory / path).read_bytes() for path in paths}

    @cached_property
    def stubs(self) -> dict[str, str]:
        """The text of each of `student_paths`."""
        return {
            name: read_stub(self.directory, self.solution_directory, path)
            for name, path in self.student_paths.items()
        }

    @property
    def stub_source(self) -> str:
        return "\n".join(self.stubs.values())

    @property
    def main_module(self) -> str:
        return next(iter(self.student_paths))

    @property
    def stub_file(self) -> Path:
        """The main module's path. It does not exist if the stub is generated."""
        return self.directory / self._student_files[0]

    @property
    def checks_file(self) -> Path:
        return self.directory / "checks.py"

    @property
    def readme_file(self) -> Path:
        return self.directory / "README.md"

    @property
    def hints_file(self) -> Path:
        return self.directory / HINTS_FILE

    @property
    def stub_notebook_file(self) -> Path | None:
        """The author's own starter notebook, from which the stub is extracted."""
        return find_stub_notebook(self.directory, self.solution_directory, f"{self.name}.py")

    @property
    def baselines_file(self) -> Path:
        """The PyTorch baseline of each timed exercise."""
        return self.directory / "anchors.py"

    @property
    def drivers_file(self) -> Path:
        """For exercises on objects: `name(function, **case)` calls one and returns plain values."""
        return self.directory / "drivers.py"

    @cached_property
    def drivers_source(self) -> str:
        return self.drivers_file.read_text("utf-8") if self.drivers_file.is_file() else ""

    @property
    def reference_file(self) -> Path:
        return self.solution_directory / self._student_files[0]

    @property
    def misconception_files(self) -> list[Path]:
        directory = self.solution_directory
        return sorted(
            [*directory.glob("misconceptions.py"), *directory.glob("misconceptions/*.py")]
        )

    @property
    def title(self) -> str:
        text = self.readme_file.read_text("utf-8") if self.readme_file.is_file() else ""
        return text.partition("\n")[0].lstrip("# ") or self.name

    @cached_property
    def stub_names(self) -> set[str]:
        """The functions and classes of the stub, found without running it."""
        return find_function_and_class_names(self.stub_source)

    @cached_property
    def private_modules(self) -> dict[str, Path]:
        """The reference's modules and their helpers."""
        files = self._private_files.items()
        modules = {get_module_name(path): file for path, file in files if path.endswith(".py")}
        return modules | {n: self.solution_directory / p for n, p in self.student_paths.items()}
