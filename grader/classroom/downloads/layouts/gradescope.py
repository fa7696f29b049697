"""Gradescope: `submission_NUMBER` directories, whose owners are in `submission_metadata.yml`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from grader.classroom.downloads.entries import DownloadEntry, wrap_as_upload
from grader.classroom.downloads.reading import ReadContext, Reading, Support, select_matching
from grader.classroom.downloads.tree import Node
from grader.core.errors import GraderError
from grader.core.source import MEGABYTE
from grader.lms.submitter import GRADESCOPE, Submitter

if TYPE_CHECKING:
    from grader.lms.gradescope import SubmissionMetadata

NAMES = ("gradescope",)
PATTERN = re.compile(r"submission_\d+")
METADATA_FILE = "submission_metadata.yml"
MAX_METADATA_BYTES = 1000 * MEGABYTE


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    metadata_files = [node for node in nodes if node.name == METADATA_FILE]
    directories = select_matching(PATTERN, nodes) if metadata_files else []
    return metadata_files + directories if directories else []


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    """Submission numbers are unique on Gradescope, so several exports merge by number."""
    metadata: dict[str, SubmissionMetadata] = {}
    directories: dict[str, Node] = {}
    for node in nodes:
        if node.name == METADATA_FILE:
            metadata |= _read_metadata_file(node)
        else:
            directories[node.name] = node
    unmatched_files = [name for name in directories if name not in metadata]
    entries: list[DownloadEntry] = []
    seen_submitters: set[Submitter] = set()
    students: set[str] = set()

    def get_recency(directory: str) -> tuple[float, int, str]:
        time = metadata[directory].submitted
        return time.timestamp() if time else 0, len(directory), directory

    for directory in sorted(metadata, key=get_recency, reverse=True):
        submitters = [
            submitter if submitter.ids else submitter._replace(ids=(directory,))
            for submitter in metadata[directory].submitters
        ]
        team: list[Submitter] = []
        for submitter in submitters or [Submitter(directory, lms=GRADESCOPE)]:
            if submitter in seen_submitters:
                unmatched_files.append(
                    f"{directory}, since {submitter.student} has a later submission"
                )
                continue
            seen_submitters.add(submitter)
            if submitter.student in students or not submitter.student:
                submitter = submitter._replace(
                    student=f"{submitter.student}_{directory}_{len(team)}".lstrip("_")
                )
            students.add(submitter.student)
            team.append(submitter)
        if team:
            members = directories[directory].contents if directory in directories else []
            entries.append(
                DownloadEntry(team, wrap_as_upload(members), metadata[directory].submitted)
            )
    evidence = f"{METADATA_FILE} lists them"
    yield Reading("gradescope", GRADESCOPE, entries, Support.CONFIRMED, evidence, unmatched_files)


def _read_metadata_file(node: Node) -> dict[str, SubmissionMetadata]:
    from grader.lms.gradescope import read_metadata  # PyYAML is slow to import

    file = node.members[0]
    if file.error or not file.read or file.size > MAX_METADATA_BYTES:
        problem = file.error or f"is not a file of under {MAX_METADATA_BYTES // MEGABYTE} MB"
        raise GraderError(f"{METADATA_FILE} {problem}.")
    if not (metadata := read_metadata(file.read(file.size))):
        raise GraderError(f"{METADATA_FILE} lists no submissions: export it again.")
    return metadata
