"""The identity of a student or group in a download."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

CANVAS, MOODLE, GRADESCOPE = "Canvas", "Moodle", "Gradescope"
BLACKBOARD, BRIGHTSPACE = "Blackboard", "Brightspace"
INTEGER = re.compile(r"0{0,20}(\d+)(?:[.,]0)?")


class Submitter(NamedTuple):
    student: str  # unique in the class, even where names are not
    name: str = ""
    lms: str = ""
    ids: tuple[str, ...] = ()  # their identifiers in that LMS


def normalize_identifier(text: str) -> str:
    """Normalise case, whitespace, Unicode form and spreadsheet number formatting in `text`."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return match[1] if (match := INTEGER.fullmatch(text)) else text
