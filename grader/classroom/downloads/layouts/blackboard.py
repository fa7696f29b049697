"""Blackboard: `TITLE_USERNAME_attempt_TIME`, followed by `_FILE`, or by `.txt` for a receipt."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice, takewhile

from grader.classroom.downloads.layouts.attempts import TimedUpload, build_timed_entry
from grader.classroom.downloads.reading import ReadContext, Reading, Support, iterate_matches
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.core.errors import GraderError
from grader.lms.submitter import BLACKBOARD, Submitter

NAMES = ("blackboard",)
PATTERN = re.compile(
    r"(?P<prefix>[^_]*_.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
    re.DOTALL,
)
RECEIPT_USERNAME = re.compile(r"[^\r\n]*\(([^()]+)\)")  # "Name: Ann Example (ann)" comes first
MAX_RECEIPT_BYTES = 1000

Matches = list[tuple[Node, re.Match[str]]]


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    """Accept any word for "attempt" that a receipt has, since a site may translate it."""
    matches = list(iterate_matches(PATTERN, nodes))
    words = {"attempt"} | {match["word"] for _, match in matches if not match["file"]}
    return [node for node, match in matches if match["word"] in words]


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    matches_by_download: dict[Node | None, Matches] = defaultdict(list)
    for node, match in iterate_matches(PATTERN, nodes):
        matches_by_download[node.parent].append((node, match))
    unique_nodes = set(remove_duplicates(nodes))
    uploads: dict[str, list[TimedUpload]] = defaultdict(list)
    shared_titles = sorted(filter(None, map(_find_shared_title, matches_by_download.values())))
    for matches in matches_by_download.values():
        # The title and the usernames may both contain underscores. Without a receipt, the title
        # is the shortest that a download's names share.
        titles = [_read_receipt_title(matches), *shared_titles]
        for node, match in matches:
            if node in unique_nodes:
                prefix = match["prefix"]
                title = next((t for t in titles if t and prefix.startswith(t)), None)
                username = prefix.removeprefix(title) if title else prefix.partition("_")[2]
                upload = TimedUpload(node, match["file"] or "", match["time"], _parse_time(match))
                uploads[username].append(upload)
    entries = [
        build_timed_entry(Submitter(username, "", BLACKBOARD, (username,)), own_uploads)
        for username, own_uploads in uploads.items()
    ]
    evidence = "names end in an attempt's time"
    yield Reading("blackboard", BLACKBOARD, entries, Support.CONFIRMED, evidence)


def _parse_time(match: re.Match[str]) -> datetime | None:
    with suppress(ValueError):
        year, month, day, hour, minute, second = map(int, match["time"].split("-"))
        return datetime(year, month, day, hour, minute, second)
    return None


def _find_shared_title(matches: Matches) -> str:
    """Return the leading parts that all prefixes share, each with its underscore."""
    titles = [match["prefix"].rpartition("_")[0] + "_" for _, match in matches]
    pairs = zip(min(titles).split("_")[:-1], max(titles).split("_")[:-1])
    return "".join(f"{part}_" for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _read_receipt_title(matches: Matches) -> str | None:
    """Return the part of the first receipt's prefix that precedes the username in its text."""
    for node, match in islice((pair for pair in matches if not pair[1]["file"]), 1):
        file = node.members[0]
        with suppress(GraderError):
            data = file.read(MAX_RECEIPT_BYTES) if file.read and not file.error else b""
            username = RECEIPT_USERNAME.match(data.decode(errors="replace").lstrip())
            if username and match["prefix"].endswith(f"_{username[1]}"):
                return match["prefix"].removesuffix(username[1])
    return None
