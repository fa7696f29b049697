"""An exercise's message as blocks, with the result's records in place of their text forms."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from textwrap import dedent, indent
from typing import Any, Literal

from grader.core.result import NOT_IMPLEMENTED_MESSAGE, ExerciseResult
from grader.core.source import format_location
from grader.grading.feedback.counterexample import format_grid

Block = tuple[Literal["prose", "code", "grid", "timings"], Any]


def split_message(exercise: ExerciseResult) -> Iterator[Block]:
    remainder = "" if exercise.message == NOT_IMPLEMENTED_MESSAGE else exercise.message
    for grid in exercise.grids:
        before, found, after = remainder.partition(indent(format_grid(grid), "    "))
        if found:  # the message may have been replaced by a reference to another exercise
            yield from _split_text(before, exercise)
            yield "grid", grid
            remainder = after
    yield from _split_text(remainder, exercise)


def _split_text(text: str, exercise: ExerciseResult) -> Iterator[Block]:
    """Code is indented. Its block has each line, and whether that quotes a faulty line."""
    prefixes = tuple(f"{format_location(at.file, at.cell, at.line)}:" for at in exercise.locations)
    for is_code, lines in groupby(text.split("\n"), lambda line: line[:1] in ("", " ")):
        if not is_code:
            yield from (("prose", line) for line in lines)
        elif not (code := dedent("\n".join(lines)).strip("\n")):
            continue
        elif exercise.timings and code.startswith(exercise.timings[0].workload):
            yield "timings", exercise.timings
        else:
            yield "code", [(line, line.startswith(prefixes)) for line in code.split("\n")]
