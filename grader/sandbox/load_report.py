"""What a worker reports after loading a submission, and the notes that a student reads about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import msgspec

from grader.core.source import Source
from grader.core.text import pluralize, sanitize_line
from grader.sandbox.protocol import MAX_LINES_PER_FILE, MAX_SKIPPED_STATEMENTS

Skipped = tuple[int, str]  # the load step, and the reason


class Signature(msgspec.Struct, frozen=True):
    parameters: list[str]  # that can be passed by position
    defaults: dict[str, str]  # as `repr` shows them
    location: tuple[str, int]
    is_variadic: bool


class LoadedFunction(msgspec.Struct, frozen=True):
    dependencies: set[str]  # the global names that it may use
    signature: Signature | None
    locations: list[tuple[str, int]]  # where it starts, or where each method of a class does
    calls_student_code: bool


class LoadReport(msgspec.Struct, frozen=True):
    """The worker runs untrusted code before it sends this, so every field is validated."""

    functions: dict[str, LoadedFunction] = {}
    skipped: Annotated[list[Skipped], msgspec.Meta(max_length=MAX_SKIPPED_STATEMENTS)] = []
    function_names: set[str] = set()  # of the submission's own, at the top level
    unrelated_count: int = 0  # of the skipped statements that no exercise depends on
    first_unrelated: Skipped | None = None
    replacements: dict[str, tuple[int, int]] = {}  # by name: the steps that bound and rebound it

    def format_notes(self, sources: Sequence[Source]) -> list[str]:
        def describe(step: int, reason: str) -> str:
            return f"{format_step(step, sources)}: {sanitize_line(reason).rstrip('.')}."

        notes = [f"Skipped {describe(*skipped)}" for skipped in self.skipped]
        if self.first_unrelated:
            count = pluralize(self.unrelated_count, "statement")
            which = "It is" if self.unrelated_count == 1 else "The first is"
            notes.append(
                f"Skipped {count} that no graded function uses. {which} at "
                f"{describe(*self.first_unrelated)}"
            )
        return notes


def format_step(step: int, sources: Sequence[Source]) -> str:
    index, lineno = divmod(step, MAX_LINES_PER_FILE)
    return sources[index % len(sources)].format_location(lineno)
