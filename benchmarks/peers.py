"""Other graders, set up as an instructor would. None of them sandboxes or diagnoses.

Each `prepare_*` function does the untimed setup and returns the timed grading job. The job returns
the functions that each submission passed.
"""

import json
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corpus import ROOT, write_class
from harness import run_command

from grader.grading.keys.answer_key import AnswerKey
from grader.sandbox.devices import count_cores

GradingJob = Callable[[], list[set[str]]]
SUITES = ROOT / "benchmarks" / "suites"
OTTER_TEST = """from otter.test_files import test_case
OK_FORMAT = False
name = "{0}"
points = 1

@test_case()
def test_stored({0}):
    import stored
    stored.check_function("{0}", {0})
"""


def install_peers(directory: Path, requirements: str = "requirements.txt") -> Path:
    """Install the peers into a virtual environment at `directory`, and return its Python."""
    python = directory.absolute() / "bin" / "python"
    if not python.exists():
        run_command(sys.executable, "-m", "venv", directory.absolute(), cwd=ROOT)
    pinned_packages = [f"{name}=={version(name)}" for name in ("numpy", "hypothesis", "pytest")]
    run_command(
        python,
        "-m",
        "pip",
        "install",
        "-r",
        f"benchmarks/{requirements}",
        *pinned_packages,
        cwd=ROOT,
    )
    return python


def map_in_parallel[T](function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    with ThreadPoolExecutor(count_cores()) as pool:
        return list(pool.map(function, items))


@dataclass(frozen=True)
class PeerConfig:
    """The submissions for one peer to grade, and its private working directory."""

    key: AnswerKey
    texts: list[str]
    directory: Path
    python: Path

    @cached_property
    def files(self) -> list[Path]:
        return write_class(self.directory / "class", self.key.assignment, self.texts)

    def store_cases(self) -> None:
        stored: dict[str, list[Any]] = {name: [] for name in self.key.exercises}
        for name, exercise in self.key.exercises.items():
            for case, values in enumerate(zip(*(e.values for e in exercise.expected.values()))):
                stored[name].append(
                    (*exercise.get_call(case), values[0] if not values[1:] else values)
                )
        self.write_file("cases.pickle", pickle.dumps(stored))

    def write_file(self, name: str, data: bytes) -> None:
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_bytes(data)

    def run_python(
        self, *arguments: object, cwd: Path, allowed_exit_codes: tuple[int, ...] = (0,)
    ) -> str:
        environment = dict(
            ASSIGNMENT=self.key.assignment,
            STORED_CASES=str(self.directory / "cases.pickle"),
            PATH=os.pathsep.join([str(self.python.parent), os.environ["PATH"]]),
            PYTHONPATH=os.pathsep.join([str(SUITES), str(ROOT)]),
            IPYTHONDIR=str(self.directory / "ipython"),
            JUPYTER_DATA_DIR=str(self.directory / "jupyter"),
            # These two only reduce the peers' startup time.
            OPENBLAS_NUM_THREADS="1",
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        )
        return run_command(
            self.python, *arguments, cwd=cwd, allowed_exit_codes=allowed_exit_codes, **environment
        )


def prepare_gradescope(config: PeerConfig) -> GradingJob:
    def grade(file: Path) -> set[str]:
        config.run_python(SUITES / "gradescope.py", cwd=file.parent)
        return _read_passed_tests(file.with_name("results.json"))

    config.store_cases()
    files = config.files
    return lambda: map_in_parallel(grade, files)


def prepare_hypothesis(config: PeerConfig) -> GradingJob:
    def grade(file: Path) -> set[str]:
        command = ("-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider", "-q", "-rp")
        report = config.run_python(
            *command, SUITES / "properties.py", cwd=file.parent, allowed_exit_codes=(0, 1)
        )
        return set(re.findall(r"^PASSED .*\[(\w+)\]$", report, re.MULTILINE))

    files = config.files
    return lambda: map_in_parallel(grade, files)


def prepare_otter(config: PeerConfig) -> GradingJob:
    def grade(file: Path) -> set[str]:
        archive = config.directory / "autograder.zip"
        config.run_python("-m", "otter", "run", "-a", archive, "-o", ".", file, cwd=file.parent)
        return _read_passed_tests(file.with_name("results.json"))

    config.store_cases()
    for name in config.key.exercises:
        config.write_file(f"tests/{name}.py", OTTER_TEST.format(name).encode())
    config.run_python("-m", "otter", "generate", cwd=config.directory)
    files = config.files
    return lambda: map_in_parallel(grade, files)


def _read_passed_tests(results: Path) -> set[str]:
    tests = json.loads(results.read_text())["tests"]
    return {test["name"] for test in tests if test.get("score")}


def prepare_nbgrader(config: PeerConfig) -> GradingJob:
    """`nbgrader autograde` uses one core, so each core gets a course with a shard of the class."""
    names, shard_count = list(config.key.exercises), min(count_cores(), len(config.texts))
    courses = [config.directory / f"course{shard}" for shard in range(shard_count)]
    config.store_cases()
    for course in courses:
        config.write_file(f"{course.name}/source/set/work.ipynb", _build_notebook("", names))
        config.run_python("-m", "nbgrader", "generate_assignment", "set", cwd=course)
    path_templates = [
        f"course{n % shard_count}/{{}}/s{n}/set/work.ipynb" for n in range(len(config.texts))
    ]
    for path_template, text in zip(path_templates, config.texts):
        config.write_file(path_template.format("submitted"), _build_notebook(text, names))

    def read_passed_exercises(path_template: str) -> set[str]:
        _, *tests = json.loads((config.directory / path_template.format("autograded")).read_text())[
            "cells"
        ]
        output_types = ([output["output_type"] for output in test["outputs"]] for test in tests)
        return {
            name
            for name, outputs in zip(names, output_types, strict=True)
            if "error" not in outputs
        }

    def grade() -> list[set[str]]:
        map_in_parallel(
            lambda c: config.run_python("-m", "nbgrader", "autograde", "set", cwd=c), courses
        )
        return list(map(read_passed_exercises, path_templates))

    return grade


def _build_notebook(solution: str, names: list[str]) -> bytes:
    def build_cell(name: str, source: str, test: bool) -> dict[str, Any]:
        role = dict(grade_id=name, grade=test, locked=test, solution=not test, schema_version=3)
        metadata = {"nbgrader": role | ({"points": 1} if test else {})}
        empty: dict[str, Any] = dict(execution_count=None, outputs=[])
        return dict(id=name, cell_type="code", source=source, metadata=metadata, **empty)

    tests = [
        build_cell(name, f"import stored\nstored.check_function({name!r}, {name})", True)
        for name in names
    ]
    kernel = dict(name="python3", display_name="Python 3", language="python")
    header = dict(nbformat=4, nbformat_minor=5, metadata={"kernelspec": kernel})
    return json.dumps(header | {"cells": [build_cell("work", solution, False), *tests]}).encode()
