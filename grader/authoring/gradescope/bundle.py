"""The zip that Gradescope builds an autograder from."""

from __future__ import annotations

import sysconfig
from importlib import metadata
from pathlib import Path

import msgspec
from packaging.version import Version

from grader.authoring.engine_package import read_engine_files, read_requirements
from grader.classroom.autograder_settings import AutograderSettings, Visibility
from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.course.file_sets import read_public_data, read_public_files
from grader.course.model import Assignment
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.keys.store import get_handout_key_path
from grader.grading.substitution import get_reference_path, load_reference

SCRIPTS = ("setup.sh", "run_autograder")
SCRIPTS_DIRECTORY = Path(__file__).with_name("scripts")
TORCH_FOR_CPU = "--extra-index-url https://download.pytorch.org/whl/cpu"


def build_autograder_zip(assignment: Assignment, key: AnswerKey, visibility: Visibility) -> bytes:
    if key.is_timed:
        raise GraderError(
            f"{assignment.name} is timed, and Gradescope would time each student on a different, "
            "shared machine: collect it there, and mark the export with `grader grade`."
        )
    key_name = get_handout_key_path(Path(), assignment).as_posix()
    course_files = read_public_files(assignment) | {key_name: key.data}
    course_files |= read_public_data(assignment.course.root, key.data_files)
    reference_name = get_reference_path(Path(), assignment).as_posix()
    course_files[reference_name] = msgspec.json.encode(load_reference(assignment))
    settings = AutograderSettings(format=1, assignment=assignment.name, visibility=visibility)
    files = {
        **{name: (SCRIPTS_DIRECTORY / name).read_text("utf-8").encode() for name in SCRIPTS},
        "requirements.txt": "\n".join([*_list_requirements(key), ""]).encode(),
        "settings.json": msgspec.json.encode(settings),
        "python-version": f"{sysconfig.get_python_version()}\n".encode(),
        **{f"course/{name}": data for name, data in course_files.items()},
        **{f"engine/{name}": data for name, data in read_engine_files().items()},
    }
    return build_zip(files.items(), mode=0o600, executables=SCRIPTS)


def _list_requirements(key: AnswerKey) -> list[str]:
    """Return the engine's requirements, and the assignment's pinned to the installed versions."""
    lines = read_requirements()
    names = {package.partition(".")[0] for package in key.limits.packages} | {"numpy"}
    providers = metadata.packages_distributions()
    for project in sorted({project for name in names for project in providers.get(name, [name])}):
        lines.append(f"{project}=={Version(metadata.version(project)).public}")
    return [TORCH_FOR_CPU, *lines] if "torch" in names else lines
