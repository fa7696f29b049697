"""The schemas of the files in an output directory."""

from __future__ import annotations

from datetime import datetime

import msgspec

from grader.core.schema import Number

FORMAT = 1
TOOL = "nn-grader"


class StoredOptions(msgspec.Struct, frozen=True):
    """The options that persist between runs, so that a regrade cannot drop a penalty."""

    deadline: str | None = None
    late_penalty: str | None = None
    adjustments: tuple[str, ...] | str | None = None  # a tuple for several files
    gradebook: str | None = None
    column: str | None = None
    scale: str | None = None
    layout: str | None = None
    late_cap: str | None = None
    grace: str | None = None
    times: str | None = None
    groups: str | None = None


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The schema of run.json."""

    tool: str = TOOL
    format: int = FORMAT
    assignment: str
    course_digest: str = msgspec.field(name="course")
    secret_hash: str
    engine_digest: str = msgspec.field(name="engine")
    device: str
    reference_ratios: dict[str, float] = msgspec.field(name="paces")
    python_version: str = msgspec.field(name="python")
    numpy_version: str = msgspec.field(name="numpy")
    isolation_level: str = msgspec.field(name="confinement")
    submissions: str
    options: StoredOptions
    key_fingerprint: str = msgspec.field(name="key")
    # Version 0.1.0 stored neither of these.
    max_score: Number | None = None
    score_maxima: dict[str, Number] | None = None  # see `ScoreMaxima`


class TotalsRecord(msgspec.Struct):
    """The schema of totals.json."""

    format: int
    totals: dict[str, Number | None]
    # Version 0.1.0 stored neither of these.
    max_score: Number | None = None
    subtotals: dict[str, Number] = {}  # of the graded parts, where there is no total


class PartRecord(msgspec.Struct, frozen=True):
    """A manual part, as checks.py declares it."""

    name: str
    rubric: dict[str, Number]
    patterns: tuple[str, ...]
    question: str


class ClassRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The schema of class.json: what the outputs need besides the results and the key."""

    format: int = FORMAT
    students: tuple[str, ...]
    parts: tuple[PartRecord, ...]
    caps_totals: bool  # False in a directory that version 0.1.0 began, whose grades must stand
    accepted_drafts: tuple[str, ...]
    warnings: tuple[tuple[str, str], ...]  # about the download and the adjustments
    is_finished: bool = True  # until then, the results may be from two runs


class EntryRecord(msgspec.Struct, frozen=True):
    """What `--only` needs to adjust and export a result without the student's submission."""

    lms: str
    ids: tuple[str, ...]
    submitted: datetime | None  # naive if the LMS gives no time zone
    flagged_late: bool
    extended_deadline: datetime | None
    files: tuple[str, ...]  # from the adjustments column `file`
    choice_notes: tuple[str, ...]
    slip_penalties: tuple[Number, ...] = ()  # in points, after 0, 1, 2... slip days
    attachment: str = ""  # see `DownloadEntry`
    members: tuple[tuple[str, str, tuple[str, ...]], ...] = ()  # each is an `Identity`


class ResultHeader(msgspec.Struct):
    """The fields that results/STUDENT.json has in addition to a `Result` and its checksum."""

    format: int
    cache_key: str | None = msgspec.field(name="marked_from")
    entry: EntryRecord | None = None  # version 0.1.0 did not store it
