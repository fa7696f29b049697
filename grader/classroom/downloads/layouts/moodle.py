"""Moodle: `NAME_PARTICIPANT_assignsubmission_PLUGIN`, as a directory or as a file's prefix."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.classroom.downloads.entries import DownloadEntry, wrap_as_upload
from grader.classroom.downloads.members import Member
from grader.classroom.downloads.reading import (
    ReadContext,
    Reading,
    Support,
    iterate_matches,
    select_matching,
)
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.lms.submitter import MOODLE, Submitter

NAMES = ("moodle",)
PATTERN = re.compile(r"(?P<name>.+?)_(?P<id>\d*)_assignsubmission_[a-z]+_?(?P<file>.*)", re.DOTALL)


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    return select_matching(PATTERN, nodes)


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    members: dict[Submitter, dict[Node | None, list[Member]]] = defaultdict(dict)
    for node, match in iterate_matches(PATTERN, remove_duplicates(nodes)):
        name, ids = match["name"], (match["id"],) if match["id"] else ()  # none: the default group
        submitter = Submitter("_".join((name, *ids)), name, MOODLE, ids)
        members[submitter].setdefault(node.parent, []).extend(
            member._replace(parts=(match["file"] or ".", *member.parts[1:]))
            for member in node.members
        )
    entries = [
        DownloadEntry([submitter], wrap_as_upload(_merge_downloads(members_by_download)))
        for submitter, members_by_download in members.items()
    ]
    yield Reading("moodle", MOODLE, entries, Support.CONFIRMED, "names contain _assignsubmission_")


def _merge_downloads(members_by_download: dict[Node | None, list[Member]]) -> list[Member]:
    """The names have no time, so one student's files from two downloads become rivals."""
    if len(members_by_download) == 1:
        return next(iter(members_by_download.values()))
    return [
        member._replace(parts=((download and download.path) or ".", *member.parts))
        for download, members in members_by_download.items()
        for member in members
    ]
