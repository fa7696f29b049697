"""Finding identical submissions. It parses nothing, so `grader grade` can do it on every run."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from grader.classroom.stored_work import CodeFile, WorkRecord

MIN_OWN_LINES = 3  # fewer are often identical by chance


class IdenticalGroup(NamedTuple):
    students: list[str]  # one member of each team
    line_count: int  # of code that is not in the starter


def normalize_line(line: str) -> str:
    return "".join(line.split())


def collect_lines(files: Iterable[CodeFile]) -> set[str]:
    return {normalize_line(line) for file in files for line in file.text.split("\n")}


def find_identical_groups(
    work_by_student: Mapping[str, WorkRecord], starter_files: Sequence[CodeFile]
) -> list[IdenticalGroup]:
    """Group the students whose own lines differ only in order, whitespace and comments."""
    starter_code = _remove_comments(collect_lines(starter_files)) | {""}
    groups: dict[tuple[int, bytes], dict[tuple[str, ...], str]] = defaultdict(dict)
    for student, work in sorted(work_by_student.items()):
        lines = sorted(_remove_comments(collect_lines(work.files)) - starter_code)
        if sum(not line.startswith(("def", "import")) for line in lines) >= MIN_OWN_LINES:
            digest = hashlib.sha256(ascii(lines).encode()).digest()
            groups[len(lines), digest].setdefault(work.team, student)
    return [
        IdenticalGroup(list(teams.values()), line_count)
        for (line_count, _), teams in sorted(groups.items(), reverse=True)
        if len(teams) > 1
    ]


def _remove_comments(lines: set[str]) -> set[str]:
    return {line.partition("#")[0] for line in lines}
