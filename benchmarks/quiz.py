"""Time to the quiz's first question, beside the start-up of `import numpy`.

Cold runs have empty data and cache directories. Warm ones follow 100 answers. Each figure is a
median, and the commands are interleaved so that background load affects all of them equally.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import print_table, use_temporary_directory

from grader.course.model import Course
from grader.quiz.questions.bank import write_bank

RUN_COUNT = 21
QUIZ_COMMAND = [sys.executable, "-u", "-m", "grader", "quiz"]
NUMPY_COMMAND = [sys.executable, "-u", "-c", "import numpy; print('ready')"]


def build_environment(home: Path) -> dict[str, str]:
    directories = {"XDG_DATA_HOME": str(home / "data"), "XDG_CACHE_HOME": str(home / "cache")}
    return {**os.environ, **directories, "OPENBLAS_NUM_THREADS": "1"}  # which `grader` sets too


def time_until_output(suffix: bytes, command: list[str], home: Path) -> float:
    start, output = time.perf_counter(), b""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=build_environment(home)) as process:
        assert process.stdout
        while not output.endswith(suffix):
            if not (chunk := os.read(process.stdout.fileno(), 65536)):
                raise SystemExit(f"{command} exited before printing {suffix!r}.")
            output += chunk
        seconds = time.perf_counter() - start
        process.communicate()
    return seconds


def main(directory: Path) -> None:
    course, handout, warm = Course.get_installed(), directory / "handout", directory / "warm"
    shutil.copytree(course.root / "assignments", handout / "assignments")
    write_bank(course, handout)
    answers = b"solution\n" * 100
    subprocess.run(
        [*QUIZ_COMMAND, "-n", "100"],
        input=answers,
        capture_output=True,
        env=build_environment(warm),
        check=True,
    )
    commands = {
        "course": QUIZ_COMMAND,
        "course, heaviest topic": [*QUIZ_COMMAND, "-t", "convolution"],
        "handout": [*QUIZ_COMMAND, "--course", str(handout)],
    }
    times: dict[str, list[float]] = {}
    for _ in range(RUN_COUNT):
        times.setdefault("import numpy", []).append(time_until_output(b"\n", NUMPY_COMMAND, warm))
        for name, command in commands.items():
            for state, home in (("cold", Path(tempfile.mkdtemp(dir=directory))), ("warm", warm)):
                seconds = time_until_output(b"\n> ", command, home)
                times.setdefault(f"{name}, {state}", []).append(seconds)
    baseline = median(times["import numpy"])
    print_table(
        ["Until the first question", "ms", "Times `import numpy`"],
        [
            [name, f"{median(samples) * 1000:.0f}", f"{median(samples) / baseline:.2f}"]
            for name, samples in times.items()
        ],
        f"Medians of {RUN_COUNT} alternating runs.",
    )


if __name__ == "__main__":
    with use_temporary_directory() as temporary:
        main(temporary)
