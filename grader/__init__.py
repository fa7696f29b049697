"""The authoring API and the notebook API. Importing it loads neither NumPy nor Hypothesis."""

import sys
from types import ModuleType

from grader.course.draw import Draw
from grader.declarations import (
    Limits,
    Noise,
    exercise,
    manual,
    metric,
    misconception,
    reuse_misconceptions,
)
from grader.quiz.questions.family import Options, grid, ordering, question, scenarios, statements

__all__ = [
    "Draw",
    "Limits",
    "Noise",
    "Options",
    "check",
    "demo",
    "exercise",
    "grid",
    "hint",
    "manual",
    "metric",
    "misconception",
    "ordering",
    "prepare",
    "question",
    "reuse_misconceptions",
    "scenarios",
    "start",
    "statements",
    "submit",
]


def start(assignment: str, directory: str | None = None) -> None:
    """In a notebook: write the starter notebook of `assignment`, and offer it as a download."""
    _run_notebook_command("start", assignment, directory)


def prepare(assignment: str) -> None:
    """In a notebook: write the given files of `assignment`, and import any earlier work."""
    _run_notebook_command("prepare", assignment)


def check(assignment: str | None = None, *only: str, device: str = "auto") -> None:
    """In a notebook: check the functions defined so far, or `only` some, and show the result."""
    _run_notebook_command("check", assignment, only, device)


def hint(exercise: str, assignment: str | None = None) -> None:
    """In a notebook: show the first hint for `exercise`, with the later ones collapsed."""
    _run_notebook_command("hint", exercise, assignment)


def demo(assignment: str | None = None, name: str | None = None) -> None:
    """In a notebook: run the demos, or only `name`, on the functions defined so far."""
    _run_notebook_command("demo", assignment, name)


def submit(assignment: str | None = None, *, student: str = "", device: str = "auto") -> None:
    """In a notebook: archive the code as last run, check the archive, and offer the download.

    `student` is your student id. The default is the one that you gave last.
    """
    _run_notebook_command("submit", assignment, student, device)


class _QuizPackage(ModuleType):
    """Courses import from the package `grader.quiz`, and notebooks call it."""

    def __call__(self, *topics: str, count: int | None = None, mistakes: bool = False) -> None:
        """In a notebook: answer `count` questions on `topics`, or only on your `mistakes`."""
        _run_notebook_command("quiz", topics, count, mistakes)


sys.modules["grader.quiz"].__class__ = _QuizPackage


def _run_notebook_command(name: str, *arguments: object) -> None:
    if sys.modules.keys() & {"grader.sandbox.worker.serve", "grader.student.debugger"}:
        return  # the calling notebook is being graded or debugged
    from grader.student.notebook.commands import run_command

    run_command(name, *arguments)
