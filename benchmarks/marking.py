"""`grader grade` on a half-incorrect class, timed against its peers. PARTS defaults to all.

\b
unittest  stored cases with gradescope-utils' runner, one process a submission
others    pytest with Hypothesis, otter-grader without Docker, and nbgrader
own       the students' own code on the same cases, in warm processes and in bare forks (Linux)
scaling   time and memory as the class grows, and the cost of a hung function (Linux)
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean, median

import click
import corpus
import peers
from harness import (
    GRADER,
    SECRET,
    measure_seconds,
    print_table,
    run_command,
    use_temporary_directory,
)

from grader.core.storage import get_cache_directory
from grader.course.model import Course
from grader.grading.keys.store import load_key
from grader.sandbox.devices import count_cores

ASSIGNMENTS = ("conv", "lstm")
SIZES = dict(unittest=(60, 1000), others=(60,), own=(60, 1000), scaling=(1000, 10000))
PEERS = {
    "unittest": {"unittest, stored cases": peers.prepare_gradescope},
    "others": {
        "pytest with Hypothesis": peers.prepare_hypothesis,
        "otter-grader": peers.prepare_otter,
        "nbgrader": peers.prepare_nbgrader,
    },
}
METHOD = (
    "Whole runs of `grader grade` on all cores, with confinement, diagnosis and output files, and "
    "with its key already cached. Loop-style files, half of them wrong."
)
HANGING_FUNCTION = "\n\ndef conv2d_backward(*arguments):\n    while True:\n        pass\n"


class Cohort:
    def __init__(self, parent: Path, assignment: str, texts: list[str]) -> None:
        self.key = load_key(Course.get_installed().get_assignment(assignment), SECRET)
        self.texts, self.directory = texts, Path(tempfile.mkdtemp(dir=parent))
        corpus.write_class(self.directory / "class", assignment, texts)
        self.command = (*GRADER, "grade", assignment, "class", "--out", "marks")

    def time_grading(self) -> float:
        shutil.rmtree(self.directory / "marks", ignore_errors=True)
        cached = set(get_cache_directory().glob("keys/*"))
        seconds, _ = measure_seconds(partial(run_command, *self.command, cwd=self.directory))
        if set(get_cache_directory().glob("keys/*")) != cached:
            sys.exit("The key was regenerated: the course or the engine changed during the run.")
        return seconds

    def read_passed_exercises(self) -> list[set[str]]:
        """Return the exercises that each submission passed in the last run."""
        results = json.loads(run_command(*self.command, "--json", cwd=self.directory))
        assert len(results) == len(self.texts) and all(r["score"] is not None for r in results)
        return [{e["name"] for e in r["exercises"] if e["status"] == "passed"} for r in results]


def compare_with_peer(
    cohort: Cohort, peer: Callable[[peers.PeerConfig], peers.GradingJob], python: Path, runs: int
) -> list[object]:
    times = []
    for _ in range(runs):
        directory = Path(tempfile.mkdtemp(dir=cohort.directory))
        seconds, verdicts = measure_seconds(
            peer(peers.PeerConfig(cohort.key, cohort.texts, directory, python))
        )
        times.append((cohort.time_grading(), seconds))
    our_seconds, peer_seconds = map(median, zip(*times))
    agreement_count = sum(
        a == b for a, b in zip(cohort.read_passed_exercises(), verdicts, strict=True)
    )
    return [
        f"{our_seconds:.2f}",
        f"{peer_seconds:.2f}",
        f"{peer_seconds / our_seconds:.1f}",
        f"{agreement_count} of {len(verdicts)}",
    ]


def compare_with_bare_execution(cohort: Cohort, runs: int) -> list[object]:
    batches = [(name, b.calls) for name, e in cohort.key.exercises.items() for b in e.batches]
    cores = count_cores()

    def time_bare_shard(core: int) -> list[float]:
        first, end = (len(cohort.texts) * n // cores for n in (core, core + 1))
        shard_file = cohort.directory / f"shard{core}"
        shard_file.write_bytes(pickle.dumps((batches, cohort.texts[first:end])))
        command = (sys.executable, peers.SUITES / "bare.py", shard_file)
        output = run_command(*command, cwd=cohort.directory, OPENBLAS_NUM_THREADS="1")
        return list(map(float, output.split()))

    times = []
    for _ in range(runs):
        grading_seconds = cohort.time_grading()
        shard_times = peers.map_in_parallel(time_bare_shard, range(cores))
        times.append((grading_seconds, *map(mean, zip(*shard_times))))
    our_seconds, warm, forked = map(median, zip(*times))
    return [f"{figure:.2f}" for figure in (our_seconds, warm, our_seconds / warm, forked / warm)]


def read_peak_megabytes(pid: int) -> Iterator[float]:
    """Yield the peak RSS of process `pid`, then of each of its descendants."""
    with suppress(OSError):  # the process has exited
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                yield int(line.split()[1]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from read_peak_megabytes(int(child))


def measure_time_and_memory(cohort: Cohort) -> list[object]:
    """Memory is polled, because a child's `ru_maxrss` starts from its parent's."""
    start, command_peak, worker_peak = time.perf_counter(), 0.0, 0.0
    log = cohort.directory / "log"
    with log.open("w") as file:
        process = subprocess.Popen(cohort.command, cwd=cohort.directory, stdout=file, stderr=file)
        while process.poll() is None:
            first, *rest = [*read_peak_megabytes(process.pid), 0.0]
            command_peak, worker_peak = max(command_peak, first), max([worker_peak, *rest])
            time.sleep(0.05)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"grader grade exited with code {process.returncode}:\n{log.read_text()}")
    milliseconds_each = 1000 * seconds / len(cohort.texts)
    return [
        f"{seconds:.1f}",
        f"{milliseconds_each:.1f}",
        f"{command_peak:.0f}",
        f"{worker_peak:.0f}",
    ]


def measure_hang_overhead(directory: Path, runs: int) -> float:
    """Use a class of one, so that no other submission overlaps with the timeout."""
    correct_source = corpus.read_correct_sources("conv")["loops"]
    passing, hung = (
        Cohort(directory, "conv", [text])
        for text in (correct_source, correct_source + HANGING_FUNCTION)
    )
    overhead = median(hung.time_grading() - passing.time_grading() for _ in range(runs))
    (expected,), (actual,) = passing.read_passed_exercises(), hung.read_passed_exercises()
    assert expected - actual == {"conv2d_backward"}
    return overhead


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(SIZES)))
@click.option("--size", "sizes", multiple=True, type=int, help="Replaces the parts' own sizes.")
@click.option("--assignment", "names", multiple=True, type=click.Choice(ASSIGNMENTS))
@click.option("--runs", default=3, show_default=True, help="Alternating; medians are shown.")
@click.option(
    "--peers", "peers_directory", type=Path, help="Keep the peers' virtual environment here."
)
def main(
    parts: tuple[str, ...],
    sizes: tuple[int, ...],
    names: tuple[str, ...],
    runs: int,
    peers_directory: Path | None,
) -> None:
    with use_temporary_directory() as directory:
        for part in parts or SIZES:
            python = (
                peers.install_peers(peers_directory or directory / "peers")
                if part in PEERS
                else Path()
            )
            rows: list[list[object]] = []
            for name, size in product(names or ASSIGNMENTS, sizes or SIZES[part]):
                cohort = Cohort(directory, name, corpus.make_half_incorrect_class(name, size))
                if part == "own":
                    rows.append([name, size, *compare_with_bare_execution(cohort, runs)])
                elif part == "scaling":
                    rows.append([name, size, *measure_time_and_memory(cohort)])
                for label, peer in PEERS.get(part, {}).items():
                    rows.append([name, size, label, *compare_with_peer(cohort, peer, python, runs)])
            header = ["Peer", "grader, s", "Peer, s", "Times as fast", "Same verdicts"]
            note = f"Medians of {runs} alternating runs."
            if part == "own":
                header = ["grader, s", "Own code, s", "Times as long", "The same for bare forks"]
            elif part == "scaling":
                header = ["Seconds", "ms each", "Peak MB, command", "Peak MB, a worker"]
                overhead = measure_hang_overhead(directory, runs)
                note = f"One run each. A hung function adds {overhead:.1f} s."
            print_table(["Assignment", "Submissions", *header], rows, f"{METHOD} {note}")


if __name__ == "__main__":
    main()
