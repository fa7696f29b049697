"""Feedback that refers to another exercise, in place of repeating its explanation."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from grader.core.result import ExerciseResult
from grader.core.text import format_list, sanitize_line
from grader.grading.diagnosis.shared_causes import SharedCause
from grader.grading.exercise_evaluation import ExerciseEvaluation

CALLEE_STATES = {"todo": "is not written yet", "timeout": "does not finish", "error": "fails"}
MAX_HELPERS_NAMED = 4


def refer_to_callee(
    result: ExerciseResult, callee: ExerciseEvaluation, is_undecided: bool
) -> ExerciseResult:
    name, state = callee.exercise.name, CALLEE_STATES.get(callee.status, "is wrong")
    message = f"It calls {name}, which {state}. Fix {name} first."
    if is_undecided:
        message += (
            f" When it is graded, it keeps its points if it passes with a correct {name}. This "
            "check cannot test that, so your real score may be higher."
        )
    status = "timeout" if callee.status == "timeout" else result.status
    return replace(result, status=status, cause=name, message=message)


def describe_rerun(result: ExerciseResult, names: list[str]) -> ExerciseResult:
    """`names` are the faulty callees that the reference replaced."""
    callees = format_list(names)
    if result.status == "passed":
        sentence = f"It passes with a correct {callees}, so it keeps its points."
        return replace(result, cause=names[0], message=f"{result.message} {sentence}".lstrip())
    sentence = f"It was tested with a correct {callees} in place of yours, and still fails."
    return replace(result, message=f"{sentence}\n{result.message}")


def describe_shared_cause(
    results: Mapping[str, ExerciseResult], cause: SharedCause
) -> dict[str, ExerciseResult]:
    """Return the new results of `cause.names`."""
    helpers = tuple(sanitize_line(name, 60) for name in cause.helpers[:MAX_HELPERS_NAMED])
    first, *others = cause.names
    changed = {name: replace(results[name], helpers=helpers) for name in cause.names}
    if helpers and others and not results[first].helpers:
        sentence = (
            f"It shares your helper{'s' * (len(helpers) > 1)} "
            f"{format_list(f'`{name}`' for name in helpers)} with {format_list(others)}. They all "
            "fail, and no passing function uses that code, so the fault may be there."
        )
        changed[first] = replace(changed[first], message=f"{sentence}\n{results[first].message}")
    for name in others if cause.is_certain else ():
        message = f"It fails for the same reason as {first}. Fix {first} first."
        changed[name] = replace(changed[name], cause=first, message=message, locations=())
    return changed
