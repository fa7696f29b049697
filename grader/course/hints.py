"""The hints that students can ask for before a check fails."""

from __future__ import annotations

import msgspec

from grader.core.errors import GraderError
from grader.course.assignment_files import AssignmentFiles


def read_hints(assignment: AssignmentFiles) -> dict[str, list[str]]:
    """Return each exercise's hints, the most general first. Raises GraderError if invalid."""
    if not (file := assignment.hints_file).is_file():
        return {}
    try:
        hints = msgspec.toml.decode(file.read_text("utf-8-sig"), type=dict[str, list[str]])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise GraderError(
            f'{file}: {error}. It must be TOML in UTF-8, with entries such as name = ["hint"].'
        ) from None
    return {name: [" ".join(text.split()) for text in texts] for name, texts in hints.items()}
