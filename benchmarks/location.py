"""Measure how often `grader check` names or locates a mistake that it was not developed on.

A model wrote the mistakes in mistakes/held_out/ after the method was fixed, having seen the stubs
and READMEs but not the engine, the references or the catalogue. Their faulty lines and accepted
names are model-labelled. A file is wrong if it gets any other name, or a line that is not labelled.
The method was revised with mistakes/development/ in view.
"""

import statistics
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import click
from harness import print_table, use_temporary_directory

from grader.core.result import Result
from grader.core.source import read_source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox

MISTAKES_DIRECTORY = Path(__file__).with_name("mistakes")
ROWS = ("Mistakes", "Caught", "Named or located", "Named", "Located", "Wrong name or line")


def classify_result(mistake: dict[str, Any], result: Result) -> list[str]:
    names = {name for exercise in result.exercises for name in exercise.mistakes}
    lines = {location.line for exercise in result.exercises for location in exercise.locations}
    is_caught = any(e.status not in ("passed", "todo") for e in result.exercises)
    rows = ["Mistakes"] + ["Caught"] * is_caught
    if not (names <= {*mistake["accepted"]} and lines <= {*mistake["lines"]}):
        rows.append("Wrong name or line")
    elif names or lines:
        rows += ["Named or located"] + ["Named"] * bool(names) + ["Located"] * bool(lines)
    print(f"{rows[-1]}: {mistake['bug']} {sorted(names)} {sorted(lines)}", file=sys.stderr)
    return rows


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--development", is_flag=True, help="Measure the set that the method was tuned on.")
def main(names: tuple[str, ...], development: bool) -> None:
    directory = MISTAKES_DIRECTORY / ("development" if development else "held_out")
    counts: dict[str, Counter[str]] = {"One bug": Counter(), "Several": Counter()}
    seconds = []
    with use_temporary_directory():
        for name in names or sorted(file.stem for file in directory.glob("*.toml")):
            assignment = Course.get_installed().get_assignment(name)
            with Sandbox() as sandbox:
                grader = Grader(assignment, load_key(assignment), sandbox)
                for mistake in tomllib.loads((directory / f"{name}.toml").read_text())["mistake"]:
                    source = read_source(f"{name}.py", mistake["source"].encode())
                    result = grader.grade(submission := Submission(name, source, {}))
                    start = time.perf_counter()
                    result = grader.locate_faults(submission, result)
                    seconds.append(time.perf_counter() - start)
                    column = "One bug" if mistake["bug_count"] == 1 else "Several"
                    counts[column].update(classify_result(mistake, result))
    total = sum(counts.values(), Counter[str]())
    print_table(
        ["", *counts, "All", "Share"],
        [
            [
                row,
                *(c[row] for c in counts.values()),
                total[row],
                f"{total[row] / len(seconds):.1%}",
            ]
            for row in ROWS
        ],
        f"Practice keys. The search takes {statistics.median(seconds):.2f} s at the median, and "
        f"{max(seconds):.2f} s at most.",
    )


if __name__ == "__main__":
    main()
