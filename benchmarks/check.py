"""Time `grader check` against pytest with Hypothesis, and each assignment's uncached check."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import click
import corpus
import peers
from harness import GRADER, measure_seconds, print_table, run_command, use_temporary_directory

from grader.course.model import Course
from grader.grading.keys.store import load_key


def run_check(file: Path, **environment: str) -> str:
    """Run `grader check` on `file` and return its stdout."""
    return run_command(
        *GRADER, "check", file, cwd=file.parent, allowed_exit_codes=(0, 1), **environment
    )


def measure_cached_checks(directory: Path, runs: int) -> Iterator[list[str]]:
    key = load_key(Course.get_installed().get_assignment("conv"))
    incorrect_source = next(
        m.text for m in corpus.read_mistakes("conv") if "dx-overwritten" in m.accepted
    )
    for kind, text in (
        ("right", corpus.read_correct_sources("conv")["loops"]),
        ("wrong", incorrect_source),
    ):
        config = peers.PeerConfig(key, [text], directory / kind, Path(sys.executable))
        peer, (file,) = peers.prepare_hypothesis(config), config.files
        record = json.loads(
            run_command(*GRADER, "check", "--json", cwd=file.parent, allowed_exit_codes=(0, 1))
        )
        passed = {e["name"] for e in record["exercises"] if e["status"] == "passed"}
        if peer() != [passed]:
            sys.exit(f"grader and pytest pass different functions on the {kind} file.")
        times = [
            (measure_seconds(partial(run_check, file))[0], measure_seconds(peer)[0])
            for _ in range(runs)
        ]
        our_seconds, peer_seconds = map(median, zip(*times))
        yield [
            f"conv, {kind}, cached",
            f"{our_seconds:.2f}",
            f"{peer_seconds:.2f}",
            f"{our_seconds / peer_seconds:.2f}",
        ]


def measure_first_checks(directory: Path, runs: int) -> Iterator[list[str]]:
    for name in corpus.ASSIGNMENTS:
        (file,) = corpus.write_class(
            directory / name, name, [corpus.read_correct_sources(name)["loops"]]
        )
        caches = (str(directory / name / f"cache{number}") for number in range(runs))
        seconds = median(
            measure_seconds(partial(run_check, file, XDG_CACHE_HOME=c))[0] for c in caches
        )
        yield [f"{name}, right, first check", f"{seconds:.2f}", "", ""]


@click.command(help=__doc__)
@click.option("--runs", default=9, show_default=True, help="Of each cached check and its peer.")
@click.option("--first-runs", default=3, show_default=True, help="Of each first check.")
def main(runs: int, first_runs: int) -> None:
    with use_temporary_directory() as directory:
        rows = [
            *measure_cached_checks(directory, runs),
            *measure_first_checks(directory, first_runs),
        ]
    print_table(
        ["File", "grader check, s", "pytest with Hypothesis, s", "Ratio"],
        rows,
        f"Whole processes on loop-style files: medians of {runs} alternating runs, and of "
        f"{first_runs} with no key cached. The wrong file assigns to dx where it should add.",
    )


if __name__ == "__main__":
    main()
