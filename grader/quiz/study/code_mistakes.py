"""Records the mistakes that `grader check` finds. It runs no course code, and imports little."""

from __future__ import annotations

import io
import os
import re
import shlex
import tokenize
from contextlib import suppress
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.result import Result
from grader.course.model import Course
from grader.quiz.study.progress import CodeMistake, ProgressStore

MAX_CODE_MISTAKES = 50


def record_mistakes(course: Course, result: Result) -> str | None:
    """Update the stored mistakes from `result`, and return the command that drills new ones."""
    detected = [
        CodeMistake(assignment=result.assignment, function=exercise.name, mistake=mistake)
        for exercise in result.exercises
        if exercise.mistakes or (exercise.status == "failed" and not exercise.cause)
        for mistake in exercise.mistakes or [None]
    ]
    try:
        if detected and not (
            _has_questions(course, result.assignment) or _has_drills(course, detected)
        ):
            detected = []
        store = ProgressStore(course, on_corrupt_file=None, lock_timeout=0.5)
        stored = store.read().code_mistakes
        # A repeated check needs no lock or write.
        if _merge_mistakes(result, detected, stored) != stored:
            with store.update() as progress:
                progress.code_mistakes = _merge_mistakes(result, detected, progress.code_mistakes)
    except (GraderError, OSError):  # a quiz error must not fail the check
        return None
    if not detected:
        return None
    configured_root = os.environ.get("GRADER_COURSE")
    default_course = (
        Course(Path(configured_root).resolve()) if configured_root else Course.get_installed()
    )
    option = "" if course == default_course else f" --course {shlex.quote(str(course.root))}"
    return f"grader quiz practice --mistakes{option}"


def _has_questions(course: Course, assignment: str) -> bool:
    if course.has_solutions:
        paths = course.root.glob("quizzes/*.py")
        return any(_mentions_assignment(path.read_bytes(), assignment) for path in paths)

    from grader.quiz.questions.quiz import Quiz

    families = Quiz(course, allow_empty=True).families.values()
    return any(family.assignment == assignment for family in families)


def _has_drills(course: Course, mistakes: list[CodeMistake]) -> bool:
    """Return whether any of `mistakes`, which share an assignment, is a misconception."""
    if not (assignment := course.assignments.get(mistakes[0]["assignment"])):
        return False
    ids = {mistake["mistake"] for mistake in mistakes}
    if course.has_solutions:  # loading the misconceptions would run them
        text = "".join(file.read_text("utf-8") for file in assignment.misconception_files)
        return not ids.isdisjoint(re.findall(r"[\w-]+", text.replace("_", "-")))

    from grader.quiz.drills.store import DrillStore

    return not ids.isdisjoint(DrillStore(course, assignment.name).hints)


def _merge_mistakes(
    result: Result, detected: list[CodeMistake], stored: list[CodeMistake]
) -> list[CodeMistake]:
    """Return `detected`, and those of `stored` whose exercise has not passed or been diagnosed."""
    superseded = {
        (result.assignment, exercise.name)
        for exercise in result.exercises
        if exercise.status == "passed" or exercise.mistakes
    }
    older = [
        mistake
        for mistake in stored
        if mistake not in detected
        and (mistake["assignment"], mistake["function"]) not in superseded
    ]
    return (detected + older)[:MAX_CODE_MISTAKES]


def _mentions_assignment(source: bytes, assignment: str) -> bool:
    """Return whether `source` has the string literal "ASSIGNMENT" or "ASSIGNMENT.function"."""
    if not any(f"{quote}{assignment}".encode() in source for quote in "\"'"):
        return False  # avoids tokenizing most files
    with suppress(SyntaxError, ValueError, tokenize.TokenError):  # `grader quiz` reports these
        for token in tokenize.tokenize(io.BytesIO(source).readline):
            is_string = token.type == tokenize.STRING
            if is_string and token.string.strip("\"'").partition(".")[0] == assignment:
                return True
    return False
