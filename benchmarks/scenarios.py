"""Usage scenarios, run in the working directory. Each yields the seconds of successive runs."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener

import corpus
from harness import GRADER, measure_seconds, run_command

from grader.sandbox.devices import count_cores

Timings = Generator[float]
WORKING_DIRECTORY = Path()
GRADE_ARGUMENTS = ("grade", "rnn", "download.zip", "--out", "marks", "--gradebook", "canvas.csv")
IPYTHON_SCRIPT = """
import json, sys, time
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for cell in json.load(sys.stdin):
    shell.run_cell(cell, store_history=True)
while True:
    start = time.perf_counter()
    shell.run_cell("import grader; grader.check()", store_history=True).raise_error()
    print("seconds", time.perf_counter() - start, flush=True)
"""


def time_repeatedly(function: Callable[[], object]) -> Timings:
    while True:
        yield measure_seconds(function)[0]


def time_command(*arguments: object, stdin: str = "") -> Timings:
    return time_repeatedly(
        partial(run_command, *GRADER, *arguments, cwd=WORKING_DIRECTORY, stdin=stdin)
    )


@contextmanager
def run_in_background(*command: object) -> Iterator[subprocess.Popen[str]]:
    arguments, pipe = [sys.executable, *map(str, command)], subprocess.PIPE
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def time_new_course(_: object) -> Timings:
    for number in count():
        yield next(time_command("new", f"course{number}"))


def make_cells(submission_name: str) -> list[str]:
    """Return a correct submission's cells. A notebook repeats them, to simulate nine drafts."""
    cells = corpus.read_correct_sources(Path(submission_name).stem)["loops"].split("\n\n\n")
    return cells * (10 if submission_name.endswith(".ipynb") else 1)


def time_submission_command(*arguments: str) -> Timings:
    """`arguments` is a module to run, its arguments, and finally the submission name."""
    *command, submission_name = arguments
    name = Path(submission_name).stem
    run_command(*GRADER, "start", name, ".", cwd=WORKING_DIRECTORY)
    if submission_name.endswith(".ipynb"):
        Path(f"{name}.py").unlink()
        Path(submission_name).write_text(
            corpus.build_notebook(make_cells(submission_name), image_bytes=100_000)
        )
    else:
        Path(f"{name}.py").write_text("\n\n\n".join(make_cells(submission_name)))
    return time_repeatedly(
        partial(run_command, sys.executable, "-m", *command, cwd=WORKING_DIRECTORY)
    )


def time_notebook_check(submission_name: str) -> Timings:
    with run_in_background("-c", IPYTHON_SCRIPT) as shell:
        assert shell.stdin and shell.stdout
        json.dump(make_cells(submission_name), shell.stdin)
        shell.stdin.close()
        output = ""
        for line in shell.stdout:
            if line.startswith("seconds"):
                assert "Score: 100 / 100" in output, output
                yield float(line.split()[1])
                output = ""
            output += line


def time_quiz_progress(question_count: int) -> Timings:
    next(time_command("quiz", "-n", question_count, stdin="solution\n" * question_count))
    return time_command("quiz", "progress", "--json")


def time_terminal_exam(question_count: int) -> Timings:
    return time_command(
        "quiz", "exam", "-n", question_count, stdin="1\nnext\n" * question_count + "finish\ny\n"
    )


def request_page(url: str, **form: object) -> str:
    """GET `url`, or POST `form` to it, and return the URL after redirects."""
    data = urlencode(form).encode() if form else None
    with build_opener(ProxyHandler({})).open(url, data) as page:
        page.read()
        return str(page.url)


def time_web_session(run_session: Callable[[str], None]) -> Timings:
    """Time server startup, the home page request and `run_session` together."""

    def run_once() -> None:
        with run_in_background(
            "-u", "-m", "grader", "quiz", "web", "--no-browser", "--port", 0
        ) as server:
            assert server.stdout
            run_session(request_page(server.stdout.readline().split()[-1]))

    return time_repeatedly(run_once)


def time_web_practice(question_count: int) -> Timings:
    def run_session(home_url: str) -> None:
        first = request_page(urljoin(home_url, "practice"), count=question_count)
        for number in range(1, question_count + 1):
            request_page(request_page(urljoin(first, str(number))), solution="")
        request_page(urljoin(first, "summary"))

    return time_web_session(run_session)


def time_web_exam(question_count: int) -> Timings:
    def run_session(home_url: str) -> None:
        page = request_page(urljoin(home_url, "exam"), count=question_count)
        for number in range(1, question_count + 1):
            request_page(f"{page}/save", answer="1")
            page = request_page(page, go=number + 1)
        assert request_page(page, go="finish").endswith("review")

    return time_web_session(run_session)


def time_grading(student_count: int, *options: str) -> Timings:
    corpus.write_canvas_class(WORKING_DIRECTORY, "rnn", student_count)
    for seconds in time_command(*GRADE_ARGUMENTS, *options):
        yield seconds
        shutil.rmtree("marks")


def time_regrading(student_count: int) -> Timings:
    next(time_grading(student_count))
    return time_command(*GRADE_ARGUMENTS, "--json")


def time_cluster_grading(student_count: int) -> Timings:
    """Use a local scheduler and one worker, both started before timing begins."""
    options = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    os.environ.update(DASK_LOGGING__DISTRIBUTED="error", DASK_TEMPORARY_DIRECTORY=str(Path.cwd()))
    dask, file = ("-m", "dask"), Path("scheduler.json")
    with run_in_background(*dask, "scheduler", "--port", 0, "--scheduler-file", file, *options):
        while not (file.exists() and file.read_text().strip().endswith("}")):
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        worker = ("worker", address, "--nthreads", count_cores() + 1, "--no-nanny")
        with run_in_background(*dask, *worker, *options):
            from distributed import Client

            with Client(address) as client:  # type: ignore[no-untyped-call]
                client.wait_for_workers(1)
            yield from time_grading(student_count, "--cluster", address)
