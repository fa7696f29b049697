"""Text and JSON output of `grader check --explore`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from click import style
from msgspec.structs import replace

from grader.core.result import Result
from grader.core.text import pluralize
from grader.grading.feedback.terminal import wrap_line

if TYPE_CHECKING:
    from grader.student.explore import Exploration

WIDTH = 100


def format_explorations(explorations: Sequence[Exploration]) -> str:
    if not explorations:
        return "Nothing was explored: fix the failures above first."
    lines = ["", style("On fresh inputs, which carry no marks", bold=True), ""]
    name_width = max(len(exploration.name) for exploration in explorations)
    for exploration in explorations:
        finding = exploration.finding
        label, color = (finding.status, "red") if finding else ("passed", "green")
        status = style(f"{label:8}", fg=color, bold=True)
        case_count = pluralize(exploration.case_count, "case")
        lines.append(f"{status} {exploration.name:{name_width}}  {case_count} tried")
        if finding:
            lines += [wrap_line(line, "    ", WIDTH) for line in finding.message.split("\n")]
            lines.append("")
    return "\n".join(lines).rstrip() + "\n"


def serialize_explorations(
    explorations: Sequence[Exploration], result: Result
) -> list[dict[str, Any]]:
    """Serialize each finding with the same fields as an exercise of `result`."""
    return [
        {
            "name": exploration.name,
            "cases": exploration.case_count,
            "finding": exploration.finding
            and replace(result, exercises=(exploration.finding,)).to_json()["exercises"][0],
        }
        for exploration in explorations
    ]
