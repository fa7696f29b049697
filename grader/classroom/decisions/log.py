"""The append-only files in review/, one for each grader and each copy of the output directory."""

from __future__ import annotations

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from grader.classroom.decisions.events import LOG_FORMAT, Decision, RubricEdit
from grader.core.digests import compute_values_digest
from grader.core.errors import CorruptFileError, GraderError
from grader.core.locks import lock_file
from grader.core.schema import parse_json, require_format, validate
from grader.core.text import sanitize_line

LOG_DIRECTORY = "review"
LOG_PATTERN = "[!.]*.jsonl"
AnyEvent = Decision | RubricEdit


def list_log_files(directory: Path) -> list[Path]:
    return sorted((directory / LOG_DIRECTORY).glob(LOG_PATTERN))


def get_log_path(directory: Path, grader: str) -> Path:
    """Return a path that no other copy of `directory` writes, so that copying replaces nothing."""
    origin = compute_values_digest(grader, platform.node(), str(directory.resolve()))
    name = re.sub(r"\W+", "-", grader)[:40]
    return directory / LOG_DIRECTORY / f"{name}-{origin[:6]}.jsonl"


def read_events(paths: Iterable[Path], assignment: str) -> list[AnyEvent]:
    """Return the events of `paths`, each once.

    Raises GraderError if a line is corrupt or is for another assignment. An incomplete last line
    is ignored: its write was interrupted, and never reported as saved.
    """
    events: dict[str, AnyEvent] = {}
    for path in paths:
        for number, line in enumerate(_remove_incomplete_line(path.read_bytes()).splitlines(), 1):
            if line.strip():
                event = _decode_event(line, f"{path}, line {number},", assignment)
                if events.setdefault(event.id, event) != event:
                    raise GraderError(
                        f"{path}, line {number}, differs from another copy of the decision "
                        f"{sanitize_line(event.id, 40)}: restore the file that was edited."
                    )
    return list(events.values())


def append_events(path: Path, events: Sequence[AnyEvent]) -> int:
    """Add `events` to the file `path`, and return the number of bytes once they are on disk."""
    lines = "".join(json.dumps(msgspec.to_builtins(event)) + "\n" for event in events)
    with lock_file(path.with_name(".lock")), path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read() not in (b"", b"\n"):
            file.seek(0)
            complete = _remove_incomplete_line(file.read())
            file.truncate(len(complete))
            lines = "\n" * (complete[-1:] not in (b"", b"\n")) + lines
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())
    return len(lines)


def merge_events(directory: Path, source: Path, assignment: str, grader: str) -> int:
    """Copy the new events of `source` into the log of `grader`, and return their number.

    `source` is a log, a directory of logs, or another copy of the output directory.
    """
    paths = [source]
    if source.is_dir():
        paths = list_log_files(source) or sorted(source.glob(LOG_PATTERN))
    if not (events := read_events(paths, assignment)):
        raise GraderError(f"{source} holds no decisions: give a file from {LOG_DIRECTORY}/.")
    known_ids = {event.id for event in read_events(list_log_files(directory), assignment)}
    if new_events := [event for event in events if event.id not in known_ids]:
        append_events(get_log_path(directory, grader), new_events)
    return len(new_events)


def _remove_incomplete_line(data: bytes) -> bytes:
    start = data.rfind(b"\n") + 1
    try:
        parse_json(data[start:], "")  # an editor may have dropped only the last line end
    except CorruptFileError:
        return data[:start]
    return data


def _decode_event(line: bytes, source: str, assignment: str) -> AnyEvent:
    record = parse_json(line, source)
    require_format(record, LOG_FORMAT, source)
    event: AnyEvent = validate(record, AnyEvent, source)  # type: ignore[arg-type]
    if event.assignment != assignment:
        other = sanitize_line(event.assignment, 40)
        raise GraderError(f"{source} is a decision on {other}, not on {assignment}.")
    return event
