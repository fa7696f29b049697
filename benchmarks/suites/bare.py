"""The students' own code and nothing else, in a process that has imported only NumPy.

It reads pickled batches and texts, and prints the seconds that they take when run in this process,
and when each text gets a fork of it. The latter is the minimum cost of process isolation.
"""

import gc
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

Inputs = list[tuple[str, list[Any]]]


def run_in_process(text: str, inputs: Inputs) -> None:
    namespace: dict[str, Any] = {}
    exec(text, namespace)
    for name, calls in inputs:
        for args, kwargs in calls:
            with suppress(Exception):
                namespace[name](*args, **kwargs)


def run_in_fork(text: str, inputs: Inputs) -> None:
    if not (child := os.fork()):
        run_in_process(text, inputs)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def measure_seconds(run: Callable[[str, Inputs], None], text: str, batches: list[Any]) -> float:
    inputs = [(name, pickle.loads(calls)) for name, calls in batches]
    start = time.perf_counter()
    run(text, inputs)
    return time.perf_counter() - start


if __name__ == "__main__":
    batches, texts = pickle.loads(Path(sys.argv[1]).read_bytes())
    np.seterr(all="ignore")
    measure_seconds(run_in_process, texts[0], batches)
    gc.disable()
    for run in (run_in_process, run_in_fork):
        print(sum(measure_seconds(run, text, batches) for text in texts))
