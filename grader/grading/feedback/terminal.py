"""Terminal formatting of a result. Colour carries no information that the text lacks."""

from __future__ import annotations

import re
import shutil
import textwrap

from click import style, unstyle
from msgspec.structs import replace

from grader.core.result import NOT_IMPLEMENTED_MESSAGE, ExerciseResult, Result
from grader.core.text import format_points, sanitize_line

COLOURS = {"passed": "green", "todo": "bright_black", "unmarked": "yellow", "manual": "cyan"}
WRONG_ELEMENT_PATTERN = re.compile(r"(?<!\S)\*(?:-?[\d.]+(?:e[-+]\d+)?|nan|-?inf)\*(?!\S)")


def format_result(result: Result, width: int | None = None) -> str:
    width = width or _get_terminal_width()
    title = f"{result.assignment}: {result.file}" if result.file else result.assignment
    if result.device_name:
        title += f", on {result.device} ({result.device_name})"
    if result.student:
        title = f"{sanitize_line(result.student)}, {title}"
    lines = [style(title, bold=True)]
    if result.receipt:
        lines.append(f"Receipt: {result.receipt}")
    lines += [style(wrap_line(note, "", width), fg="yellow") for note in result.notes]
    lines.append("")
    if all(exercise.status == "unmarked" for exercise in result.exercises):
        prefix = "Not marked." if result.score is None else "Marked by the staff."
        lines.append(wrap_line(f"{prefix} {result.unmarked_reason}", "", width))
        return "\n".join(
            lines if result.score is None else [*lines, "", *_format_total(result, width)]
        )
    name_width = max(len(exercise.name) for exercise in result.exercises)
    for exercise in result.exercises:
        lines.append(_format_heading(exercise, name_width))
        if exercise.message and exercise.message != NOT_IMPLEMENTED_MESSAGE:
            lines += _indent_message(exercise.message, width), ""
    separator = [""] if lines[-1] else []
    return "\n".join([*lines, *separator, *_format_total(result, width)])


def format_first_failure(result: Result) -> str:
    """List every exercise, and explain only the first to fix. A terminal keeps the last lines."""
    if (first := _find_first_failure(result)) is None:
        return format_result(result)
    exercises = tuple(replace(exercise, message="") for exercise in result.exercises)
    summary, *details = first.message.split("\n\n")
    located = [details.pop()] if first.locations and details else []
    heading = style(f"Fix first: {first.name}", bold=True)
    paragraphs = [*map(_indent_message, details), f"{heading}\n{_indent_message(summary)}"]
    paragraphs += map(_indent_message, located)
    return "\n\n".join([format_result(replace(result, exercises=exercises)), *paragraphs])


def format_locations(result: Result, located: Result, *, only_first: bool) -> str:
    """Return the paragraphs that `located` adds to the messages of `result`."""
    parts = []
    for before, after in zip(result.exercises, located.exercises):
        is_shown = not only_first or before is _find_first_failure(result)
        if is_shown and after.message != before.message:
            heading = [] if only_first else [style(after.name, bold=True)]
            parts += ["", *heading, _indent_message(after.message.rpartition("\n\n")[2])]
    return "\n".join([*parts, ""]) if parts else ""


def _find_first_failure(result: Result) -> ExerciseResult | None:
    failures = (e for e in result.automatic_exercises if e.status in ("failed", "error", "timeout"))
    return min(failures, key=lambda exercise: bool(exercise.cause), default=None)


def _indent_message(message: str, width: int | None = None) -> str:
    width = width or _get_terminal_width()
    return "\n".join(wrap_line(line, "    ", width) for line in message.split("\n"))


def _get_terminal_width() -> int:
    return min(100, max(60, shutil.get_terminal_size().columns))


def _format_total(result: Result, width: int) -> list[str]:
    lines = [wrap_line(adjustment.text, "    ", width) for adjustment in result.adjustments]
    if lines:
        has_manual_parts = any(exercise.is_manual for exercise in result.exercises)
        label = "Earned" if has_manual_parts else "Earned by the code"
        earned = "" if result.earned is None else f"{label}: {format_points(result.earned)}. "
        lines.insert(0, f"{earned}Adjustments:")
    total = f"Score: {format_points(result.score)} / {format_points(result.max_score)}"
    total = "No total, since not all of it is marked." if result.score is None else total
    if result.awaits_staff:
        total = format_subtotal(result)
    return [*lines, style(total, bold=True, fg="green" if result.passed else None)]


def format_subtotal(result: Result) -> str:
    graded = [exercise for exercise in result.exercises if exercise.score is not None]
    label = "Score so far" if any(e.is_manual for e in graded) else "Automatic score"
    subtotal = replace(result, exercises=tuple(graded))
    pending_points = sum(e.max_score for e in result.exercises if e.score is None)
    return (
        f"{label}: {format_points(subtotal.earned)} / {format_points(subtotal.max_score)}. "
        f"The staff grade {format_points(pending_points)} more."
    )


def format_status(exercise: ExerciseResult) -> str:
    if exercise.is_manual:
        return "manual"
    return "slow" if exercise.tier and exercise.status == "failed" else exercise.status


def format_plain_result(result: Result) -> str:
    return unstyle(format_result(result, 100)) + "\n"


def _format_heading(exercise: ExerciseResult, name_width: int) -> str:
    label = format_status(exercise)
    status = style(f"{label:8}", fg=COLOURS.get(label, "red"), bold=True)
    score = f"{format_points(exercise.score):>5} / {format_points(exercise.max_score)}"
    return f"{status} {exercise.name:{name_width}} {score}"


def wrap_line(line: str, indent: str, width: int) -> str:
    """Wrap prose to `width`. An indented `line` is code or a grid, and is not wrapped."""
    if line.startswith(" "):
        return indent + WRONG_ELEMENT_PATTERN.sub(
            lambda match: style(match[0], fg="red", bold=True), line
        )
    return textwrap.fill(
        line, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
