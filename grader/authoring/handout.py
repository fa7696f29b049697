"""Writing a handout: the students' package, which has keys in place of solutions."""

from __future__ import annotations

import fnmatch
import json
import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.metadata import packages_distributions
from pathlib import Path

from grader.authoring.verify.assignment import find_stub_problems, locate_stub
from grader.authoring.wheel import (
    BACKEND,
    HANDOUT_PYTHON,
    PYPROJECT,
    WHEEL_PATTERN,
    build_installable_files,
)
from grader.core.errors import GraderError
from grader.core.storage import TEMPORARY_FILE_PATTERN, delete_temporary_files, write_atomically
from grader.core.text import format_list, sanitize_line
from grader.course.file_sets import FileSet, read_files, read_handout_files, read_public_data
from grader.course.model import Assignment, Course
from grader.grading.grader import Grader
from grader.grading.keys.store import ProgressReporter, get_handout_key_path, load_key
from grader.grading.speed.benchmark import UnstableTimingError
from grader.grading.speed.scoring import get_handout_ratios_path
from grader.grading.submission.course_files import load_stub_submission
from grader.quiz.drills.store import DrillStore, get_handout_drills_path
from grader.quiz.questions.bank import write_bank
from grader.sandbox.process import SandboxError
from grader.sandbox.sandbox import Sandbox
from grader.student.notebook.starter import (
    URL_FILE,
    build_starter_notebook,
    is_unedited_starter,
    resolve_install_url,
)

README = """\
# Your assignments

This handout has {names}. Its course version is {version}.

With Python {python_version} or later, install it from inside this folder:

    pip install {target}

From then on nothing needs a network. In the folder where you keep your work:

    grader start {first}
    cd {first}
    grader check      # after each change; add --watch to check on every save
    grader submit     # writes the archive to upload

`grader hint NAME` gives a hint, `pytest` runs the same checks, and `grader check --debug` steps
through a failing call. `grader --help` lists the rest.

To work in Colab or Jupyter instead, open a copy of a notebook from `notebooks`. Its first cell
installs the handout.

Install a newer handout in the same way. It changes none of your files.
"""
TIMING_ATTEMPTS = 3
RELATIVE_ROOT = Path()
NOTEBOOK_DIRECTORY = "notebooks"
# The install cell passes it to a shell, between double quotes.
URL_PATTERN = re.compile(r"https?://[\w.~:/?@&=+,;%#-]+", re.ASCII)


def write_handout(
    course: Course,
    assignments: Sequence[Assignment],
    directory: Path,
    *,
    variants: int = 100,
    device: str = "auto",
    url: str = "",
    progress: ProgressReporter = iter,
) -> None:
    """Write a handout of `assignments` into `directory`, but only once all of it is built.

    `url` is where the notebooks download the handout: a copy of `directory`, or a zip of it.
    """
    if url and not URL_PATTERN.fullmatch(url):
        raise GraderError(
            f"url '{sanitize_line(url)}' is invalid: it must start with https:// or http://, and "
            "have spaces and special characters percent-encoded."
        )
    _require_empty_or_handout(directory)
    for assignment in assignments:
        _validate_assignment(assignment)
    files = {name: data for a in assignments for name, data in read_handout_files(a).items()}
    files[Course(RELATIVE_ROOT).version_file.as_posix()] = f"{course.version}\n".encode()
    if url:
        files[URL_FILE] = url.encode()
    selected = {assignment.name: assignment for assignment in assignments}
    for name in progress(list(selected)):
        files |= _build_key_files(selected[name], device)
    files |= _build_quiz_files(course, selected, variants, progress)

    packages = {name.partition(".")[0] for a in assignments for name in a.limits.packages}
    providers = packages_distributions()
    # PyTorch stays an extra: it is large, and which build to install is the student's choice.
    # On Linux it requires Triton, which has no wheel for another system.
    requirements = {
        d for name in packages - {"numpy", "torch", "triton"} for d in providers.get(name, ())
    }
    contents = build_installable_files(files, sorted(requirements))
    (wheel_name,) = fnmatch.filter(contents, WHEEL_PATTERN)
    for name, assignment in selected.items():
        notebook = build_starter_notebook(assignment, resolve_install_url(url, wheel_name))
        contents[f"{NOTEBOOK_DIRECTORY}/{name}.ipynb"] = notebook
    contents["README.md"] = README.format(
        names=format_list(selected),
        version=course.version,
        python_version=HANDOUT_PYTHON,
        target='".[torch]"' if "torch" in packages else ".",
        first=assignments[0].name,
    ).encode()
    delete_temporary_files(directory)
    delete_temporary_files(directory / NOTEBOOK_DIRECTORY)
    # The wheel precedes backend.py, which names it, so an interrupted update still installs.
    for name, data in contents.items():
        write_atomically(directory / name, data)
    for file in [*directory.glob(WHEEL_PATTERN), *directory.glob(f"{NOTEBOOK_DIRECTORY}/*.ipynb")]:
        if file.relative_to(directory).as_posix() not in contents:
            file.unlink()


def _require_empty_or_handout(directory: Path) -> None:
    """`directory` is given out whole, so it may hold an earlier handout and nothing else."""
    names = {path.name for path in directory.glob("*")} - {".DS_Store"}
    for pattern in (WHEEL_PATTERN, TEMPORARY_FILE_PATTERN):
        names -= {file.name for file in directory.glob(pattern)}
    templates = {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "README.md": README}
    generated_names = {
        name
        for name, template in templates.items()
        if (file := directory / name).is_file()
        and file.read_bytes().startswith(template.partition("{")[0].encode())
    }
    names -= generated_names  # an interrupted run may have written any subset of them
    if "pyproject.toml" in generated_names:
        names -= {*templates, "__pycache__", ".git"}
    if (directory / NOTEBOOK_DIRECTORY).is_dir():  # an edited notebook may hold a solution
        names.remove(NOTEBOOK_DIRECTORY)
        names |= {
            f"{NOTEBOOK_DIRECTORY}/{file.name}"
            for file in (directory / NOTEBOOK_DIRECTORY).iterdir()
            if not (file.match(TEMPORARY_FILE_PATTERN) or file.name == ".DS_Store")
            and not (file.is_file() and is_unedited_starter(file.read_bytes()))
        }
    if names:
        raise GraderError(
            f"{directory} holds {min(names)}, which is no part of a handout: name a new folder."
        )


def _validate_assignment(assignment: Assignment) -> None:
    """Raise GraderError for the problems that can be found before a key is generated."""
    try:
        assignment.limits.require_packages()
    except GraderError as error:
        raise GraderError(f"{assignment.name}: {error} Or name only the others.") from None
    if problem := next(find_stub_problems(assignment), None):
        raise GraderError(problem)


def _build_key_files(assignment: Assignment, device: str) -> FileSet:
    key = load_key(assignment)
    files = read_public_data(assignment.course.root, key.data_files)
    # The contents of a short private file could be guessed from its digest.
    key_data = replace(key, data_files=()).to_bytes() if key.data_files else key.data
    files[get_handout_key_path(RELATIVE_ROOT, assignment).as_posix()] = key_data
    if key.hints:
        mistakes = {name: exercise.misconception_ids for name, exercise in key.exercises.items()}
        drills = DrillStore(assignment.course, assignment.name).export_file(mistakes)
        files[get_handout_drills_path(RELATIVE_ROOT, assignment.name).as_posix()] = drills
    with Sandbox() as sandbox:
        grader = Grader(assignment, key, sandbox, device)
        _require_unsolved_stub(grader)
        if grader.speed_scorer:
            path = get_handout_ratios_path(RELATIVE_ROOT, assignment)
            files[path.as_posix()] = json.dumps(_measure_reference_ratios(grader)).encode()
    return files


def _require_unsolved_stub(grader: Grader) -> None:
    assignment = grader.assignment
    for exercise in grader.grade(load_stub_submission(assignment)).exercises:
        if exercise.status == "passed" or exercise.tier:
            location = locate_stub(assignment, assignment.exercises[exercise.name])
            raise GraderError(
                f"{location}: the stub of {exercise.name} is a solution: make it raise "
                "NotImplementedError before you give it out."
            )


def _measure_reference_ratios(grader: Grader) -> dict[str, float]:
    assert grader.speed_scorer is not None
    for _ in range(TIMING_ATTEMPTS):  # the ratios that an attempt did measure are cached
        try:
            return grader.speed_scorer.collect_reference_ratios()
        except (UnstableTimingError, SandboxError) as error:
            reason = str(error) or "this machine's timings are too noisy"
    raise GraderError(
        f"No handout was written, because {grader.assignment.name} could not be timed: {reason}. "
        "Try again when the machine is idle, or name only the other assignments."
    )


def _build_quiz_files(
    course: Course, assignment_names: Collection[str], variants: int, progress: ProgressReporter
) -> FileSet:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        return read_files(root, write_bank(course, root, variants, progress, assignment_names))
