"""Shared benchmark helpers: temporary directories, timing and table output."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from grader.sandbox.devices import count_cores, select_device

GRADER = (sys.executable, "-P", "-m", "grader")
SECRET = "a secret for the benchmarks"


@contextmanager
def use_temporary_directory() -> Iterator[Path]:
    """Yield a temporary directory, which also holds the cache and data of child processes."""
    with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as name:
        directory = Path(name)
        os.environ.pop("GRADER_COURSE", None)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else each start would compile our source
        os.environ.update(
            XDG_CACHE_HOME=str(directory / "cache"),
            XDG_DATA_HOME=str(directory / "data"),
            GRADER_SECRET=SECRET,
        )
        yield directory


def run_command(
    *command: object,
    cwd: Path,
    allowed_exit_codes: Sequence[int] = (0,),
    stdin: str = "",
    **env: str,
) -> str:
    """Return the command's stdout, or exit if its code is not in `allowed_exit_codes`."""
    arguments = list(map(str, command))
    process = subprocess.run(
        arguments, cwd=cwd, input=stdin, env=os.environ | env, capture_output=True, text=True
    )
    if process.returncode not in allowed_exit_codes:
        output = process.stdout + process.stderr
        sys.exit(f"{' '.join(arguments)} exited with code {process.returncode}:\n{output}")
    return process.stdout


def measure_seconds[T](function: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], method: str) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print(f"\n{method}\n{describe_hardware()}\n", flush=True)


def describe_hardware() -> str:
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"Hardware: {select_device('cpu').name}, {count_cores()} cores; {system}."
