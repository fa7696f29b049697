"""The engine's files and requirements, as a handout and a Gradescope autograder carry them."""

from __future__ import annotations

from importlib import metadata

from packaging.requirements import Requirement

from grader.core.digests import ENGINE_DIRECTORY, list_engine_files
from grader.core.errors import GraderError
from grader.course.file_sets import FileSet, read_files

PROJECT = "nn-grader"


def read_engine_files() -> FileSet:
    """Return the package `grader`, without a course and without the authors' data files."""
    authoring_directory = ENGINE_DIRECTORY / "authoring"
    files = [
        file
        for file in list_engine_files()
        if file.suffix == ".py" or not file.is_relative_to(authoring_directory)
    ]
    return read_files(ENGINE_DIRECTORY.parent, files)


def read_requirements(extra: str | None = None) -> list[str]:
    """Return the requirements of `extra` without their marker, or the base ones for None."""
    lines = [str(Requirement(line)) for line in metadata.requires(PROJECT) or ()]
    if extra is None:
        return [line for line in lines if "extra == " not in line]
    condition = f'extra == "{extra}"'
    requirements = [
        line.removesuffix(condition).removesuffix(" and ").removesuffix("; ")
        for line in lines
        if line.endswith(condition)
    ]
    if not requirements:
        raise GraderError(f"The installed {PROJECT} has no extra '{extra}': reinstall {PROJECT}.")
    return requirements
