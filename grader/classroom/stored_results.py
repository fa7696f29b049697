"""Encoding and verifying results/STUDENT.json."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_policy import AdjustmentRow
from grader.classroom.schema import FORMAT, EntryRecord, ResultHeader
from grader.core.errors import CorruptFileError
from grader.core.result import Result
from grader.core.schema import parse_json, require_format, validate
from grader.lms.submitter import Submitter


class StoredResult(NamedTuple):
    result: Result
    cache_key: str | None
    entry: EntryRecord | None  # None if version 0.1.0 wrote it


def build_entry_record(
    entry: DownloadEntry,
    submitter: Submitter,
    rows: Sequence[AdjustmentRow],
    choice_notes: tuple[str, ...],
    slip_penalties: tuple[float, ...],
) -> EntryRecord:
    return EntryRecord(
        lms=submitter.lms,
        ids=submitter.ids,
        submitted=entry.submitted,
        flagged_late=entry.flagged_late,
        extended_deadline=entry.extended_deadline,
        files=list_selected_files(rows),
        choice_notes=choice_notes,
        slip_penalties=slip_penalties,
        attachment=entry.attachment,
        members=entry.members,
    )


def list_selected_files(rows: Sequence[AdjustmentRow]) -> tuple[str, ...]:
    return tuple(row.file for row in rows if row.file)


def encode_result(stored: StoredResult) -> bytes:
    header = ResultHeader(FORMAT, stored.cache_key, stored.entry)
    record = msgspec.to_builtins(header) | stored.result.to_json()
    return json.dumps(record | {"checksum": _compute_checksum(record)}).encode()


def read_result(path: Path) -> StoredResult:
    """Raises CorruptFileError if the file does not match its schema or its checksum."""
    record = parse_json(path.read_bytes(), path)
    require_format(record, FORMAT, path)
    header, result = validate(record, ResultHeader, path), validate(record, Result, path)
    if (checksum := record.pop("checksum", None)) or header.entry:
        if checksum != _compute_checksum(record):
            raise CorruptFileError(path, "its checksum does not match")
        return StoredResult(result, header.cache_key, header.entry)
    # Version 0.1.0 stored no checksum. `--only` keeps such a result, but it is never a cache hit.
    if (record.get("earned"), record.get("score")) != (result.earned, result.score):
        raise CorruptFileError(path, "its total is not the sum of its scores")
    return StoredResult(result, None, None)


def _compute_checksum(record: dict[str, Any]) -> str:
    """Hash the values and not the bytes, so that a reformatted file stays valid."""
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:16]
