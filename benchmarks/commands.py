"""Time every command through each interface, cold and warm, on three sizes of input.

Pass WORD to time only the rows whose label contains it.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
import scenarios
from harness import print_table, use_temporary_directory

SUBMISSIONS = ("shapes", "cnn", "cnn.ipynb")
CLASSES = (30, 300, 3000)
SLOW_RUN_SECONDS = 10


class Row(NamedTuple):
    label: str
    scenario: Callable[[Any], scenarios.Timings]
    sizes: tuple[object, ...]


def make_scenario(
    template: str, stdin: Callable[[Any], str] = lambda _: ""
) -> Callable[[Any], scenarios.Timings]:
    return lambda size: scenarios.time_command(*template.format(size).split(), stdin=stdin(size))


ROWS = [
    Row("`list`", make_scenario("list"), ("",)),
    Row("`start`", make_scenario("start {}"), SUBMISSIONS[:2]),
    Row("`check`", partial(scenarios.time_submission_command, "grader", "check"), SUBMISSIONS),
    Row(
        "`check --json`",
        partial(scenarios.time_submission_command, "grader", "check", "--json"),
        SUBMISSIONS,
    ),
    Row("`pytest`", partial(scenarios.time_submission_command, "pytest"), SUBMISSIONS),
    Row("`grader.check()` in IPython", scenarios.time_notebook_check, SUBMISSIONS),
    Row(
        "`submit`",
        partial(scenarios.time_submission_command, "grader", "submit", "--student", "s1"),
        SUBMISSIONS,
    ),
    Row("`quiz topics`", make_scenario("quiz topics"), ("",)),
    Row(
        "`quiz practice`", make_scenario("quiz -n {}", lambda n: "solution\n" * n), (10, 100, 1000)
    ),
    Row("`quiz progress --json`", scenarios.time_quiz_progress, (10, 100, 1000)),
    Row("`quiz exam`", scenarios.time_terminal_exam, (5, 20, 200)),
    Row("`quiz web`, a round", scenarios.time_web_practice, (10, 100, 1000)),
    Row("`quiz web`, an exam", scenarios.time_web_exam, (5, 20, 200)),
    Row("`quiz draw`", make_scenario("quiz draw --copies {} --out papers --force"), CLASSES),
    Row(
        "`quiz export moodle`",
        make_scenario("quiz export moodle b.xml --force --variants {}"),
        (2, 20, 200),
    ),
    Row(
        "`quiz export canvas`",
        make_scenario("quiz export canvas b.zip --force --variants {}"),
        (2, 20, 200),
    ),
    Row("`grade`", scenarios.time_grading, CLASSES),
    Row("`grade --json`, with nothing changed", scenarios.time_regrading, CLASSES),
    Row("`grade --cluster`", scenarios.time_cluster_grading, CLASSES),
    Row("`gradescope`", make_scenario("gradescope {}"), SUBMISSIONS[:2]),
    Row("`new`", scenarios.time_new_course, ("",)),
    Row("`verify`", make_scenario("verify {}"), (*SUBMISSIONS[:2], "")),
    Row("`handout`", make_scenario("handout out {}"), (*SUBMISSIONS[:2], "")),
]


def measure_cold_and_warm(row: Row, size: object, parent: Path) -> str:
    directory = Path(tempfile.mkdtemp(dir=parent))
    os.environ.update(
        XDG_CACHE_HOME=str(directory / ".cache"), XDG_DATA_HOME=str(directory / ".data")
    )
    os.chdir(directory)
    with closing(row.scenario(size)) as timings:
        cold = next(timings)
        warm = median(islice(timings, 1 if cold > SLOW_RUN_SECONDS else 3))
    return " / ".join(f"{seconds:.{2 if seconds < 1 else 1}f}" for seconds in (cold, warm))


@click.command(help=__doc__)
@click.argument("word", default="")
def main(word: str) -> None:
    with use_temporary_directory() as directory:
        print_table(
            ["Seconds, cold / warm", "Small", "Large", "Largest"],
            (
                [row.label, *(measure_cold_and_warm(row, size, directory) for size in row.sizes)]
                for row in ROWS
                if word in row.label
            ),
            "Cold is the first run, with empty cache and data folders. Warm is the median of the "
            f"next three, or the next one where the first took over {SLOW_RUN_SECONDS} s.",
        )


if __name__ == "__main__":
    main()
