"""Finding the hints for the exercise that a student names."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.course.hints import read_hints
from grader.course.model import Assignment, Course


class ExerciseHints(NamedTuple):
    assignment: str
    exercise: str
    hints: list[str]


def find_hints(
    course: Course,
    name: str,
    assignment_name: str | None,
    detect_assignment: Callable[[], Assignment],
    example: str,
) -> ExerciseHints:
    """Return the hints for `name`, which is an exercise or its target, such as `Dense.forward`.

    If several assignments have it, `detect_assignment` chooses. If that fails too, the error shows
    `example`, formatted with `exercise` and `assignment`.
    """
    assignments = list(course.assignments.values())
    if assignment_name:
        assignments = [course.get_assignment(assignment_name)]
    matches = [(a, name) for a in assignments if name in read_hints(a)] or [
        (assignment, exercise.name)
        for assignment in assignments
        for exercise in assignment.exercises.values()
        if name in (exercise.name, exercise.target.rpartition(":")[2])
    ]
    if not matches:
        raise GraderError(_explain_unknown_name(name, assignments))
    if len({assignment for assignment, _ in matches}) > 1:
        with suppress(GraderError):
            current = detect_assignment()
            matches = [match for match in matches if match[0] == current] or matches
    assignment, exercise_name = matches[-1]
    if len(matches) > 1:
        options = format_list(f"{exercise} of {owner.name}" for owner, exercise in matches)
        command = example.format(exercise=exercise_name, assignment=assignment.name)
        raise GraderError(f"{name} matches {options}: choose one, as in `{command}`.")
    if not (hints := read_hints(assignment).get(exercise_name)):
        raise GraderError(f"The course has no hints for {exercise_name}.")
    return ExerciseHints(assignment.name, exercise_name, hints)


def _explain_unknown_name(name: str, assignments: list[Assignment]) -> str:
    named = [a for a in assignments if a.name == name or len(assignments) == 1]
    names = dict.fromkeys(exercise for a in named or assignments for exercise in a.exercises)
    choices = list(names) if named else get_close_matches(name, names, 5, 0.5)
    advice = f"choose {format_list(choices, 'or')}" if choices else "`grader list` has their names"
    return f"There is no exercise '{sanitize_line(name, 80)}': {advice}."
