"""A grading scale, such as Fail, Pass and Merit, and the percentage at which each item begins."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.text import sanitize_line

PERCENTAGE = re.compile(r"\s*(\d{1,3}(?:\.\d+)?)\s*%?\s*")


class Scale(NamedTuple):
    items: Sequence[str]  # lowest first
    minimum_percentages: Sequence[float] = ()

    def parse_option(self, option: str | None, file_name: str) -> Scale:
        """Return this scale with the percentages in `option`, the value of --scale."""
        count = len(self.items)
        if count < 2:
            raise GraderError(
                f"The Scale in {file_name} does not have one item on each line: download the "
                "worksheet again, or have Moodle grade the assignment in points."
            )
        matches = [PERCENTAGE.fullmatch(part) for part in (option or "").split(",")]
        values = [float(match[1]) for match in matches if match]
        is_ascending = all(low < high <= 100 for low, high in pairwise(values))
        if len(matches) == len(values) == count and values[0] == 0 and is_ascending:
            return self._replace(minimum_percentages=values)
        example = ",".join(f"{100 * index / count:.3g}" for index in range(count))
        raise GraderError(
            f"{file_name} is graded on the scale {sanitize_line(', '.join(self.items))}. Give the "
            f"lowest percentage for each of its {count} items, rising from 0, such as "
            f"--scale {example}, or have Moodle grade the assignment in points."
        )

    def get_item(self, percentage: float) -> str:
        return self.items[bisect_right(self.minimum_percentages, round(percentage, 6)) - 1]
