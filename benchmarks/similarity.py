"""`grader similarity` beside copydetect and compare50: missed copies, time and memory.

The solutions are model-written, and the copies are planted by disguises.py. Wrong outputs are not
used, since the peers cannot see them.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from corpus import ROOT, read_correct_sources, write_class
from disguises import LEVELS, copy_longest_function, disguise_source
from harness import GRADER, print_table, run_command, use_temporary_directory
from peers import install_peers

from grader.classroom.similarity.documents import Document
from grader.classroom.similarity.ranking import Comparison
from grader.classroom.stored_work import CodeFile
from grader.course.model import Course

PEERS = ("copydetect", "compare50")
PEER_SCRIPT = ROOT / "benchmarks" / "similarity_peers.py"
KINDS = (*LEVELS, "one function")
FALSE_PAIR_COUNTS = (0, 2, 10)
ASSIGNMENT = "rnn"
CLASS_COUNT = 20
TIMED_SIZES = (60, 200, 2000)
MAX_PEER_SIZE = 200  # the peers' time grows with the square of the size

Ranking = Iterable[Sequence[str]]
Copies = dict[frozenset[str], str]  # the kind of each planted pair


def read_solutions(assignment: str) -> list[str]:
    listing = (ROOT / "benchmarks" / "solutions" / f"{assignment}.toml").read_text()
    solutions: list[str] = tomllib.loads(listing)["solutions"]
    # The solutions of conv have three of its functions, and so cannot be mixed with whole ones.
    return (
        solutions
        if assignment == "conv"
        else [*solutions, *read_correct_sources(assignment).values()]
    )


def plant_copies(solutions: list[str], seed: int) -> tuple[list[str], Copies]:
    """Return a class with one copy of each of KINDS, each of another student's solution."""
    rng = random.Random(seed)
    own, *originals = rng.sample(solutions, len(solutions))
    copies = [disguise_source(text, level, rng) for text, level in zip(originals, LEVELS)]
    copies.append(copy_longest_function(originals[len(LEVELS)], own, rng))
    pairs = (frozenset((f"s{n:05}", f"s{len(originals) + n:05}")) for n in range(len(KINDS)))
    return originals + copies, dict(zip(pairs, KINDS))


def write_peer_input(directory: Path, assignment: str, texts: list[str]) -> Path:
    write_class(directory / "class", assignment, texts)
    (directory / "starter").mkdir()
    (directory / "starter" / f"{assignment}.py").write_text(read_stub(assignment))
    return directory


def read_stub(assignment: str) -> str:
    return Course.get_installed().get_assignment(assignment).stub_source


def rank_texts(texts: list[str], stub: str) -> Ranking:
    documents = [Document(f"s{n:05}", (CodeFile("", text),)) for n, text in enumerate(texts)]
    return [r.pair.students for r in Comparison(documents, [CodeFile("", stub)]).rank_pairs()]


def list_missed_kinds(ranking: Ranking, copies: Copies, false_pair_count: int) -> list[str]:
    """Return the kinds of the copies that more than `false_pair_count` false pairs outrank."""
    missed = dict(copies)
    for pair in ranking:
        if (
            missed.pop(frozenset(pair), None) is None
            and (false_pair_count := false_pair_count - 1) < 0
        ):
            break
    return list(missed.values())


def benchmark_accuracy(directory: Path, python: Path, assignment: str) -> None:
    solutions, stub = read_solutions(assignment), read_stub(assignment)
    classes = [plant_copies(solutions, seed) for seed in range(CLASS_COUNT)]
    paths = [write_peer_input(directory / str(n), assignment, c[0]) for n, c in enumerate(classes)]
    rankings = {"nn-grader": [rank_texts(texts, stub) for texts, _ in classes]}
    for peer in PEERS:
        output = run_command(python, PEER_SCRIPT, peer, "rank", *paths, cwd=directory)
        rankings[peer] = json.loads(output.splitlines()[-1])
    rows = []
    for count in FALSE_PAIR_COUNTS:
        for tool, tool_rankings in rankings.items():
            missed: Counter[str] = Counter()
            for ranking, (_, copies) in zip(tool_rankings, classes):
                missed.update(list_missed_kinds(ranking, copies, count))
            rows.append([count, tool, missed.total(), *(missed[kind] for kind in KINDS)])
    print_table(
        ["False pairs", "Tool", f"Missed of {CLASS_COUNT * len(KINDS)}", *KINDS],
        rows,
        f"{CLASS_COUNT} classes from {len(solutions)} solutions to {assignment}, each with one "
        "planted copy of each kind.",
    )


def measure_command(*command: object) -> str:
    start = time.perf_counter()
    arguments, quiet = list(map(str, command)), subprocess.DEVNULL
    with subprocess.Popen(arguments, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[:5]} failed with wait status {status}.")
    cpu_seconds, seconds = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    return f"{cpu_seconds:.2f} s CPU, {seconds:.2f} s wall, {usage.ru_maxrss >> 10} MB"


def build_timed_class(size: int) -> list[str]:
    """Return `size` distinct texts: the solutions, and then disguised mixtures of two of them."""
    solutions, rng = read_solutions(ASSIGNMENT), random.Random(size)
    pairs = (rng.sample(solutions, 2) for _ in range(size))
    mixtures = (copy_longest_function(original, own, rng) for original, own in pairs)
    return [*solutions, *(disguise_source(m, rng.choice([*LEVELS]), rng) for m in mixtures)][:size]


def benchmark_speed(directory: Path, python: Path, sizes: Sequence[int]) -> None:
    rows = []
    for size in sizes:
        path = write_peer_input(directory / f"timed-{size}", ASSIGNMENT, build_timed_class(size))
        run_command(*GRADER, "grade", ASSIGNMENT, "class", "--out", "marks", cwd=path)
        cells = [measure_command(*GRADER, "similarity", path / "marks")]
        cells += [
            measure_command(python, PEER_SCRIPT, peer, "report", path)
            if size <= MAX_PEER_SIZE
            else "-"
            for peer in PEERS
        ]
        rows.append([size, *cells])
    method = "One run of each whole command, with its report. Memory is the largest process's."
    print_table(["Submissions", "nn-grader", *PEERS], rows, method)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="A directory in which to keep the peers.")
    parser.add_argument("--development", action="store_true", help="Use the set that was tuned on.")
    parser.add_argument("--sizes", type=int, nargs="*", default=TIMED_SIZES)
    options = parser.parse_args()
    with use_temporary_directory() as directory:
        python = install_peers(options.peers or directory / "peers", "similarity-requirements.txt")
        benchmark_accuracy(directory, python, "conv" if options.development else ASSIGNMENT)
        benchmark_speed(directory, python, options.sizes)


if __name__ == "__main__":
    main()
