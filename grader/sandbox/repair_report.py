"""What a worker reports after a search for repairs. None of it is trusted until it is verified."""

from __future__ import annotations

import msgspec

from grader.core.values import SourceLocation


class Repair(msgspec.Struct, frozen=True):
    locations: list[SourceLocation]
    doubtful: list[SourceLocation]  # those of `locations` that another line could stand in for
    patches: list[tuple[str, int, list[str]]]  # a file, a line, and the new lines from there on
    is_complete: bool  # every public case passes

    @property
    def certain_lines(self) -> tuple[SourceLocation, ...]:
        return tuple(line for line in self.locations if line not in self.doubtful)


class RepairReport(msgspec.Struct, frozen=True):
    repairs: list[Repair] = []  # on different lines, if they are complete
    spent_budget: float = 0
    suspects: list[tuple[str, SourceLocation, str]] = []  # a mistake id, its line and a variable
