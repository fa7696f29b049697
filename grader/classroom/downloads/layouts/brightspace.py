"""Brightspace: `USER-DROPBOX - NAME - TIME`, as a directory or followed by ` - FILE`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache

from grader.classroom.downloads.layouts.attempts import TimedUpload, build_timed_entry
from grader.classroom.downloads.reading import (
    ReadContext,
    Reading,
    Support,
    iterate_matches,
    select_matching,
)
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.lms.submitter import BRIGHTSPACE, Submitter

NAMES = ("brightspace",)
PATTERN = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>(?P<date>(?:(?!- ).){6,30}?)\s"
    r"(?P<hour>\d\d?)\s?[:_.h]?\s?(?P<minute>\d\d)(?:\s?(?P<period>[AaPp])\.?\s?[Mm]\.?)?)"
    r"(?: - (?P<file>.+)|(?P<suffix>\.\w+))?",
    re.DOTALL,
)


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    return select_matching(PATTERN, nodes)


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    """The user id is internal to Brightspace, so it is not offered for matching a gradebook."""
    uploads: dict[Submitter, list[TimedUpload]] = defaultdict(list)
    for node, match in iterate_matches(PATTERN, remove_duplicates(nodes)):
        submitter = Submitter(f"{match['name']}_{match['id']}", match["name"], BRIGHTSPACE)
        file_name = match["file"] or ("" if node.is_directory else f"upload{match['suffix'] or ''}")
        uploads[submitter].append(TimedUpload(node, file_name, match["time"], _parse_time(match)))
    entries = [build_timed_entry(*item) for item in uploads.items()]
    evidence = "names have two ids, a name and a time"
    yield Reading("brightspace", BRIGHTSPACE, entries, Support.CONFIRMED, evidence)


def _parse_time(match: re.Match[str]) -> datetime | None:
    hour = int(match["hour"])
    if period := match["period"]:
        hour = hour % 12 + 12 * (period in "Pp")
    with suppress(ValueError):
        date = _parse_date(match["date"])
        return date and date.replace(hour=hour, minute=int(match["minute"]))
    return None


@cache
def _parse_date(text: str) -> datetime | None:
    """Return None for a month that is not in English, or a date that has two readings."""
    from grader.lms.times import parse_time  # dateutil is slow to import

    with suppress(ValueError):
        return parse_time(text)
    return None
