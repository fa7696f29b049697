"""Formatting of exceptions and worker failures, with only the student's stack frames."""

from __future__ import annotations

import builtins
from collections.abc import Sequence

from grader.core.result import Location
from grader.core.text import sanitize_line, sanitize_text
from grader.core.values import Raised, SourceLocation
from grader.declarations import Limits
from grader.grading.submission.selection import Submission
from grader.sandbox.replies import WorkerFailure
from grader.sandbox.watchdog import REQUEST_TIMEOUT_FACTOR

MAX_LINES_SHOWN = 6


def format_exception(error: Raised, submission: Submission, is_quotable: bool = True) -> list[str]:
    text = f": {sanitize_text(error.message)}" if error.message and is_quotable else ""
    frames = error.frames if is_quotable else error.frames[-1:]
    return [
        f"It raises {get_exception_name(error)}{text}",
        *format_source_lines(frames, submission),
    ]


def format_worker_failure(
    failure: WorkerFailure,
    submission: Submission,
    limits: Limits,
    is_quotable: bool = True,
    module: str = "",
    target_name: str = "it",
) -> list[str]:
    if failure.batch_timed_out:
        batch_timeout = limits.seconds * REQUEST_TIMEOUT_FACTOR
        return [f"It is too slow: the cases take over {batch_timeout:g} seconds in all."]
    sentence = {
        "absent": f"{submission.get_source(module).name} does not define {target_name}.",
        "rule": f"It breaks a rule. {sanitize_line(failure.text) if is_quotable else ''}".strip(),
        "timeout": f"A call does not finish in {limits.seconds:g} seconds. Is a loop infinite?",
        "crash": "It ends or crashes Python.",
        "memory": "It runs out of memory.",
        "oversized": "It returns far more data than the right answer has.",
        "garbled": "It writes to the pipe that carries its results.",
    }[failure.reason]
    return [
        sentence,
        *format_source_lines(failure.frames if is_quotable else failure.frames[-1:], submission),
    ]


def format_source_lines(frames: Sequence[SourceLocation], submission: Submission) -> list[str]:
    return [
        f"    {source.format_location(line)}: {sanitize_line(source.get_line(line), 160)}"
        for source, line in submission.find_lines(frames[-MAX_LINES_SHOWN:])
    ]


def convert_locations(
    frames: Sequence[SourceLocation], submission: Submission
) -> tuple[Location, ...]:
    found = ((source, *source.find_cell(line)) for source, line in submission.find_lines(frames))
    return tuple(Location(source.name, line, cell) for source, cell, line in found)


def get_exception_name(error: Raised) -> str:
    """Return the most specific built-in class name. A worker could put any text in another."""
    return next((name for name in error.classes if name in vars(builtins)), "an exception")
