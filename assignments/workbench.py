"""What the demos share: checking and loading your files, a progress bar, and an optimiser."""

import copy
import importlib
import io
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress

WORK_DIRECTORY = Path(__file__).resolve().parents[1]  # the parent of demos/


def find_student_file(name: str) -> Path:
    """Return `name`.py from this assignment's directory, or from the sibling directory `name`."""
    for file in WORK_DIRECTORY / f"{name}.py", WORK_DIRECTORY.parent / name / f"{name}.py":
        if file.is_file():
            return file
    sys.exit(
        f"This needs your {name}.py: put it in {WORK_DIRECTORY}. Export a notebook as a .py file."
    )


def run_grader(*arguments: str) -> Any:
    command = [sys.executable, "-P", "-m", "grader", *arguments, "--json"]
    process = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not process.stdout:  # the error is already on stderr
        sys.exit(2)
    return json.loads(process.stdout)


def describe_failures(file: Path, functions: str) -> list[str]:
    """Return a line for each of the functions that does not pass `grader check`."""
    if all(entry["assignment"] != file.stem for entry in run_grader("list")):
        print(f"{file.name} is used unchecked: your handout has no {file.stem}.", file=sys.stderr)
        return []
    only = (f"-k{function}" for function in functions.split())
    return [
        f"  {file.name}, {result['name']}: " + result["message"].partition("\n")[0]
        for result in run_grader("check", str(file), "-a", file.stem, *only)["exercises"]
        if result["status"] != "passed"
    ]


def load_checked_functions(**required: str) -> list[Any]:
    """Return the named functions of each module, or exit with a list of those that fail."""
    files = {name: find_student_file(name) for name in required}
    if failures := [
        line for name in required for line in describe_failures(files[name], required[name])
    ]:
        lines = [
            "These functions must pass first:",
            *failures,
            "`grader check FILE` shows the details.",
        ]
        sys.exit("\n".join(lines))
    loaded = []
    for name, file in files.items():
        sys.path.insert(0, str(file.parent))
        with redirect_stdout(io.StringIO()):
            module = importlib.import_module(name)
        functions = {f: isolate_side_effects(getattr(module, f)) for f in required[name].split()}
        loaded.append(SimpleNamespace(**functions))
    return loaded


def isolate_side_effects(function: Callable[..., Any]) -> Callable[..., Any]:
    """Copy the arguments and discard stdout, since a correct function may mutate or print."""

    def call(*arguments: Any) -> Any:
        with redirect_stdout(io.StringIO()):
            return function(*copy.deepcopy(arguments))

    return call


def track_training(steps: int, seconds: float) -> Iterator[float]:
    """Yield the fraction done, with a progress bar. Slow code gets fewer steps, not more time."""
    start = time.monotonic()
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=1)
        for step in range(steps):
            fraction_done = max(step / steps, (time.monotonic() - start) / seconds)
            if fraction_done >= 1:
                break
            progress.update(task, completed=fraction_done)
            yield fraction_done
        progress.update(task, completed=1)


class Adam:
    """Steps each weight by its average gradient over its root mean square, in place."""

    def __init__(self, weights: list[np.ndarray]) -> None:
        self.slots = [(w, np.zeros(w.shape), np.zeros(w.shape)) for w in weights]
        self.steps = 0

    def step(self, gradients: list[Any], rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5 / (1 - 0.8**self.steps)  # the averages start at 0
        for (weight, mean, square), gradient in zip(self.slots, gradients):
            mean += 0.2 * (gradient - mean)
            square += 0.01 * (np.square(gradient) - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)
