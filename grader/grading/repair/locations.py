"""Adding the faulty lines to a result, in `locations` and in the message."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from grader.core.result import ExerciseResult, Result
from grader.core.text import sanitize_line
from grader.grading.diagnosis.shared_causes import SharedCause
from grader.grading.feedback.references import describe_shared_cause
from grader.grading.feedback.tracebacks import convert_locations, format_source_lines
from grader.grading.repair.locator import Fault
from grader.grading.submission.selection import Submission
from grader.sandbox.process import SandboxError
from grader.sandbox.protocol import MIXED_AXES, STALE_GLOBAL

SUSPECT_HINTS = {
    STALE_GLOBAL: (
        "It reads the global array `{name}`, which keeps its value whatever the arguments are. "
        "Compute it from the arguments:"
    ),
    MIXED_AXES: (
        "This reshape mixes axes. A reshape keeps the elements in order, so it can only split an "
        "axis or merge adjacent axes. Check the order of the sizes, or transpose first:"
    ),
}


def add_locations(result: Result, faults: Iterable[Fault], submission: Submission) -> Result:
    """Each message of a located exercise keeps its text, and gains a last paragraph."""
    results = {exercise.name: exercise for exercise in result.exercises}
    with suppress(SandboxError):  # the score stands
        for fault in faults:
            results[fault.exercise] = _add_fault(results[fault.exercise], fault, submission)
            others = [name for name in fault.also_repaired if not results[name].cause]
            cause = SharedCause([fault.exercise, *others], results[fault.exercise].helpers)
            results |= describe_shared_cause(results, cause)
    return replace(result, exercises=tuple(results.values()))


def _add_fault(result: ExerciseResult, fault: Fault, submission: Submission) -> ExerciseResult:
    suspects = [suspect for suspect in fault.suspects if suspect[0] in SUSPECT_HINTS]
    if fault.is_complete:  # a global that the repair leaves alone is harmless
        suspects = [s for s in suspects if s[1] in fault.lines + fault.alternatives]
    suspects = list({suspect[0]: suspect for suspect in reversed(suspects)}.values())
    suspect_lines = [line for _, line, _ in suspects]
    lines = [
        text
        for mistake, line, name in suspects
        for text in (
            SUSPECT_HINTS[mistake].format(name=sanitize_line(name, 60)),
            *format_source_lines([line], submission),
        )
    ]
    if not {*(fault.lines or fault.alternatives)} <= {*suspect_lines}:
        lines += _describe_repair(fault, submission)
    if not lines:
        return result
    return replace(
        result,
        message="\n\n".join([result.message, "\n".join(lines)]),
        mistakes=(*result.mistakes, *(mistake for mistake, *_ in suspects)),
        locations=convert_locations(sorted([*fault.lines, *suspect_lines]), submission),
    )


def _describe_repair(fault: Fault, submission: Submission) -> Iterator[str]:
    subject = "this line" if len(fault.lines) == 1 else "these lines"
    if fault.lines:
        if fault.is_complete and not fault.alternatives:
            yield f"The fault is in {subject}. A small change there makes every test case pass:"
        else:
            yield f"There is a fault in {subject}, and probably another one elsewhere:"
        yield from format_source_lines(fault.lines, submission)
    if fault.alternatives:
        subject = "The other" if fault.lines else "The fault"
        yield f"{subject} may be in one of these lines, or in how they fit with the rest:"
        yield from format_source_lines(fault.alternatives, submission)
