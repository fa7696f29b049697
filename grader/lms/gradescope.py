"""Reading the submission_metadata.yml of a Gradescope export."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import yaml

from grader.core.errors import GraderError
from grader.lms.submitter import GRADESCOPE, Submitter
from grader.lms.times import parse_time

# These keys hold nearly all of the file, so their values are never built.
SKIPPED_KEYS = (":results", ":history")


class SubmissionMetadata(NamedTuple):
    submitters: list[Submitter]
    submitted: datetime | None


def read_metadata(data: bytes) -> dict[str, SubmissionMetadata]:
    """Return the metadata by submission directory. Raises GraderError if `data` is invalid."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        events = yaml.parse(data, loader)
        root = next(event for event in events if isinstance(event, yaml.NodeEvent))
        return {
            directory: _parse_submission(record)
            for directory, record in _build_value(root, events, {}).items()
        }
    except (yaml.YAMLError, StopIteration, RecursionError, AttributeError, TypeError, ValueError):
        raise GraderError("submission_metadata.yml is damaged: export it again.") from None


def _parse_submission(record: dict[str, Any]) -> SubmissionMetadata:
    submitters = []
    for person in record.get(":submitters") or ():
        name, sid, email = (person.get(key, "").strip() for key in (":name", ":sid", ":email"))
        ids = tuple(filter(None, (sid, email)))
        submitters.append(Submitter(sid or email or name, name, GRADESCOPE, ids))
    time = _parse_created_at(created) if (created := record.get(":created_at")) else None
    return SubmissionMetadata(submitters, time and time.replace(tzinfo=time.tzinfo or UTC))


def _parse_created_at(text: str) -> datetime:
    """Gradescope writes ISO 8601 with a space before the zone, which needs no general parser."""
    try:
        return datetime.fromisoformat(re.sub(r" (?=Z|[-+]\d)", "", text))
    except ValueError:
        return parse_time(text)


def _build_value(first_event: Any, events: Iterator[Any], anchors: dict[str, Any]) -> Any:
    """Build the node that starts at `first_event`. Scalars stay strings, to keep leading zeros."""
    if isinstance(first_event, yaml.AliasEvent):
        return anchors.get(first_event.anchor or "", "")
    value: Any
    if isinstance(first_event, yaml.ScalarEvent):
        value = (
            ""
            if first_event.value in ("~", "null") and not first_event.style
            else first_event.value
        )
    else:
        is_mapping = isinstance(first_event, yaml.MappingStartEvent)
        items: list[Any] = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            if is_mapping and len(items) % 2 and items[-1] in SKIPPED_KEYS:
                _skip_value(event, events)
                items.pop()
            else:
                items.append(_build_value(event, events, anchors))
        value = dict(zip(items[::2], items[1::2])) if is_mapping else items
    if first_event.anchor:
        anchors[first_event.anchor] = value
    return value


def _skip_value(first_event: Any, events: Iterator[Any]) -> None:
    depth = int(isinstance(first_event, yaml.CollectionStartEvent))
    while depth:
        event = next(events)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
