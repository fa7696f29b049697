"""The settings.json of a Gradescope autograder."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import msgspec

from grader.core.errors import GraderError

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]


class AutograderSettings(msgspec.Struct, frozen=True):
    """The schema of settings.json. The field names are its JSON keys."""

    format: Literal[1]
    assignment: str
    visibility: Visibility


def read_settings(path: Path) -> AutograderSettings:
    """Raise GraderError if `path` is unreadable or does not match the schema."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=AutograderSettings)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise GraderError(f"{path.name} is missing or invalid: {error}.") from None
