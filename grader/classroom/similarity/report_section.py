"""The similarity section of the class report, which `grade` and `similarity` both write."""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.classroom.script_data import encode_script_data
from grader.classroom.similarity.identical import IdenticalGroup, find_identical_groups
from grader.classroom.similarity.schema import PAIRS_FILE, SIMILARITY_FORMAT, Pair, PairsRecord
from grader.classroom.stored_work import WORK_DIRECTORY, WorkRecord, read_starter, read_work
from grader.core.errors import GraderError
from grader.core.schema import decode_record
from grader.core.text import format_truncated_list, pluralize, sanitize_line

MAX_REPORT_PAIRS = 50
MAX_LISTED_GROUPS = 5
DATA_ELEMENT = re.compile(rb'(?<=<script id="similarity-data" type="application/json">)[^<]*')


class SimilaritySection(NamedTuple):
    identical_groups: list[IdenticalGroup]
    work_digest: str
    stored: PairsRecord | None  # None until `grader similarity` has run

    def embed_in_report(self, report: bytes) -> bytes:
        """Return the page `report` with this section's data in place of what it had."""
        data = {
            "identical": [
                ([*map(sanitize_line, students)], line_count)
                for students, line_count in self.identical_groups
            ],
            "pairs": self.stored
            and [
                ([*map(sanitize_line, pair.students)], pair.similarity, describe_evidence(pair))
                for pair in self.stored.pairs[:MAX_REPORT_PAIRS]
            ],
            "isStale": bool(self.stored and self.stored.work_digest != self.work_digest),
        }
        return DATA_ELEMENT.sub(lambda _: encode_script_data(data), report, count=1)

    def format_identical_groups(self) -> str:
        if not (groups := self.identical_groups):
            return ""
        lines = [f"{pluralize(len(groups), 'group')} of students submitted identical code:"]
        lines += [
            f"    {format_truncated_list(students)} ({line_count} lines)"
            for students, line_count in groups[:MAX_LISTED_GROUPS]
        ]
        if (omitted_count := len(groups) - MAX_LISTED_GROUPS) > 0:
            lines.append(f"    ... and {omitted_count} more, in the class report")
        return "\n".join(lines)


def load_similarity_section(directory: Path) -> SimilaritySection:
    """Read the output directory `directory`. Damaged files are skipped: no score needs them."""
    work_by_student: dict[str, WorkRecord] = {}
    digest, stored = hashlib.sha256(), None
    for path in sorted(directory.glob(f"{WORK_DIRECTORY}/[!.]*.json")):
        with suppress(OSError, GraderError):
            work = read_work(path)
            work_by_student[min(work.team, default="")] = work
            digest.update(ascii((work.team, [file.text for file in work.files])).encode())
    with suppress(OSError, GraderError):
        path = directory / PAIRS_FILE
        stored = decode_record(path.read_bytes(), PairsRecord, SIMILARITY_FORMAT, path)
    groups = find_identical_groups(work_by_student, read_starter(directory).files)
    return SimilaritySection(groups, digest.hexdigest()[:16], stored)


def describe_evidence(pair: Pair) -> str:
    parts = [f"structure {pair.structure:.0%}", f"spelling {pair.spelling:.0%}"]
    parts += [
        f"same wrong outputs in {failure.exercise} ({failure.count} have them)"
        for failure in pair.failures
    ]
    return ", ".join(parts)
