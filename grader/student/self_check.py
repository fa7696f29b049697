"""The parts of a self-check that all interfaces share: the practice grader and the footer."""

from __future__ import annotations

from collections.abc import Iterator

from grader.core.result import Result
from grader.core.storage import get_data_directory
from grader.course.model import Assignment, Course
from grader.grading.grader import Grader
from grader.grading.keys.store import ProgressReporter, load_key
from grader.sandbox.protocol import NO_ISOLATION
from grader.sandbox.sandbox import Sandbox

PRACTICE_NOTICE = "These are the practice cases. Grading uses more cases of the same kinds."
NO_ISOLATION_NOTICE = "Code is not confined on this machine, so check only files that you trust."


def create_practice_grader(
    assignment: Assignment,
    sandbox: Sandbox,
    device: str = "auto",
    progress: ProgressReporter = iter,
) -> Grader:
    return Grader(assignment, load_key(assignment, progress=progress), sandbox, device)


def build_footer(course: Course, result: Result) -> Iterator[str]:
    """Yield the lines that follow the feedback, and record the mistakes for the quiz."""
    if any(exercise.timings for exercise in result.exercises):
        from grader.student.best_times import record_best_times

        yield from record_best_times(result)
    yield PRACTICE_NOTICE
    if result.isolation_level == NO_ISOLATION:
        yield NO_ISOLATION_NOTICE
    # A passing check clears stored mistakes, so it skips the import only if none can exist.
    if not result.passed or (get_data_directory() / "quiz").is_dir():
        from grader.quiz.study.code_mistakes import record_mistakes

        if command := record_mistakes(course, result):
            yield f"To drill these mistakes, run `{command}`."
