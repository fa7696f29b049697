"""The schema of similarity.json, whose pairs are also the output of `--json`."""

from __future__ import annotations

import msgspec

SIMILARITY_FORMAT = 1
PAIRS_FILE = "similarity.json"
PAGE_FILE = "similarity.html"


class SharedFailure(msgspec.Struct, frozen=True):
    """An exercise on which both gave the same wrong outputs."""

    exercise: str
    count: int  # of the submissions with these outputs, including the two
    mistake: str | None


class Pair(msgspec.Struct, frozen=True, kw_only=True):
    students: tuple[str, str]
    similarity: float
    structure: float
    spelling: float
    failures: tuple[SharedFailure, ...]
    source: str | None  # the --source that the second of `students` is from


class PairsRecord(msgspec.Struct, frozen=True):
    format: int
    work_digest: str  # of the class's code, to detect that the pairs are out of date
    pairs: list[Pair]
