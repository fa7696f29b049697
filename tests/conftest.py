import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Generate each key once per test session, outside the user's own directories."""
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("GRADER_TEST_CACHE") or tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("GRADER_SECRET", "a secret for the tests")
        for name in ("GRADER_COURSE", "NO_COLOR", "COLUMNS"):
            patch.delenv(name, raising=False)
        yield Path(cache)


@pytest.fixture(autouse=True)
def isolate_data_directory(shared_cache, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def colab_directory():
    """The output of `make colab`: Python 3.12 at bin/python, and wheels for it in wheels/."""
    directory = ROOT / "build" / "colab"
    if not (directory / ".downloaded").exists():
        pytest.skip("requires `make colab`, which requires Python 3.12")
    return directory


@pytest.fixture
def grader(tmp_path):
    """Return a function that runs the command in a subprocess, by default in `tmp_path`."""

    def run(*arguments, input="", cwd=tmp_path, env=None, launcher=("-m", "grader")):
        process = subprocess.run(
            [sys.executable, "-P", *launcher, *map(str, arguments)],
            input=input,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert "Traceback" not in process.stderr, process.stderr
        process.json = lambda: json.loads(process.stdout)
        return process

    return run


# Landlock's first system call fails as on a kernel without it, in the kernel and its children.
DISABLE_LANDLOCK = (
    "import errno, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); "
    "f.add_rule(s.ERRNO(errno.ENOSYS), 444); f.load(); "
)
LAUNCH_KERNEL = "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"


class CellOutput:
    def __init__(self):
        self.text, self.html, self.error = "", "", None


class Kernel:
    """A real ipykernel, driven through Jupyter's protocol."""

    def __init__(self, python, directory, env, has_landlock):
        from jupyter_client import KernelManager

        self._manager = KernelManager(connection_file=str(directory / "connection.json"))
        code = DISABLE_LANDLOCK * (not has_landlock) + LAUNCH_KERNEL
        self._manager.kernel_spec.argv = [str(python), "-Pc", code, "-f", "{connection_file}"]
        env = env | {"IPYTHONDIR": str(directory), "NO_COLOR": "1", "OPENBLAS_NUM_THREADS": "1"}
        self._manager.start_kernel(cwd=directory, env=env)
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(120)

    def run_cell(self, code, answers=None, *, silent=False):
        """Run `code`. Each `input` call gets the next of `answers`."""
        output, displays = CellOutput(), {}

        def record_message(message):
            content, kind = message["content"], message["msg_type"]
            if kind == "error":
                output.error = f"{content['ename']}: {content['evalue']}"
            elif kind == "stream" or "data" in content:
                key = content.get("transient", {}).get("display_id", len(displays))
                displays[key] = content.get("data") or {"text/plain": content["text"]}

        pending = iter(answers or ())
        self._client.execute_interactive(
            code,
            silent=silent,
            allow_stdin=answers is not None,
            stop_on_error=False,
            timeout=600,
            output_hook=record_message,
            stdin_hook=lambda _: self._client.input(next(pending)),
        )
        output.text = "\n".join(data["text/plain"] for data in displays.values())
        output.html = "\n".join(data.get("text/html", "") for data in displays.values())
        return output

    def reset(self, directory):
        """Clear the namespace and the history, and change to `directory`."""
        directory.mkdir(parents=True, exist_ok=True)
        code = (
            f"__import__('os').chdir({str(directory)!r}); get_ipython().reset()\n"
            "import sys\n"
            "if module := sys.modules.get('grader.student.notebook.commands'):\n"
            "    module._session.prepared_name = None"
        )
        assert self.run_cell(code, silent=True).error is None

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel()


@pytest.fixture(scope="session")
def start_kernel(shared_cache, tmp_path_factory):
    """Return a context manager that runs a kernel, by default on the checkout."""

    def start(python=None, env=None, has_landlock=True):
        variables = {k: v for k, v in os.environ.items() if not (python and k == "PYTHONPATH")}
        directory = tmp_path_factory.mktemp("kernel")
        variables |= {"XDG_DATA_HOME": str(directory / "data"), **(env or {})}
        return closing(Kernel(python or sys.executable, directory, variables, has_landlock))

    return start


@pytest.fixture(scope="session")
def make_correct_source():
    """Return a function that reads a correct submission and applies `(old, new)` edits."""

    def make_source(assignment, *edits, style="loops"):
        source = (ROOT / "tests" / "submissions" / assignment / f"{style}.py").read_text()
        for old, new in edits:
            assert old in source, old
            source = source.replace(old, new, 1)
        return source

    return make_source


@pytest.fixture(scope="session")
def grade_source(shared_cache):
    """Return a function that grades source text in a sandboxed worker, without the CLI."""
    from grader.core.source import read_source
    from grader.course.model import Course
    from grader.grading.evaluation import evaluate_submission
    from grader.grading.keys.store import load_key
    from grader.grading.submission.selection import Submission
    from grader.sandbox.sandbox import Sandbox

    course, keys, sandboxes = Course.get_installed(), {}, {}

    def run(name, text, *, secret=None, file=None, only=(), sandbox=None):
        assignment = course.get_assignment(name)
        if (name, secret) not in keys:
            keys[name, secret] = load_key(assignment, secret)
        key = keys[name, secret]
        if sandbox is None and key.limits not in sandboxes:
            sandboxes[key.limits] = Sandbox().prepare(key.limits)
        data = text if isinstance(text, bytes) else text.encode()
        submission = Submission(name, read_source(file or f"{name}.py", data), {})
        return evaluate_submission(
            assignment, key, submission, sandbox or sandboxes[key.limits], only
        )

    yield run
    for sandbox in sandboxes.values():
        sandbox.__exit__()


CHECKS = """
from grader import Limits, exercise

limits = Limits(seconds=0.4, megabytes=200)

@exercise(points=100, returns=("y",), cases=40)
def double(draw, reference):
    return {"x": draw.array(draw.integer(1, 4), draw.integer(1, 4))}
"""
STUB = '''
def double(x):
    """Twice x."""
    raise NotImplementedError
'''
REFERENCE = """
def double(x):
    return 2 * x
"""


@pytest.fixture(scope="session")
def write_course():
    """Return a function that writes a course with one assignment, `toy`, into a directory."""

    def write(directory, checks=CHECKS, stub=STUB, reference=REFERENCE, misconceptions=""):
        files = {
            "assignments/01-toy/README.md": "# Toy",
            "assignments/01-toy/checks.py": checks,
            "assignments/01-toy/toy.py": stub,
            "solutions/01-toy/toy.py": reference,
            "solutions/01-toy/misconceptions.py": "from grader import misconception\n"
            + dedent(misconceptions),
        }
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(dedent(text))
        return directory

    write.checks = CHECKS
    return write


@pytest.fixture(scope="session")
def write_files():
    def write(root, files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return root

    return write


@pytest.fixture(scope="session")
def package_course():
    """A course whose one assignment, `mini`, is a package. Tests must not modify it."""
    return ROOT / "tests" / "package_course"


@pytest.fixture(scope="session")
def make_package_files(package_course):
    """Return a function that maps paths to correct sources for `mini`, with `(old, new)` edits."""

    def make_files(*edits):
        directory = package_course / "solutions" / "01-mini"
        files = {f"net/{file.name}": file.read_text() for file in directory.glob("net/*.py")}
        for old, new in edits:
            (name,) = (name for name, source in files.items() if old in source)
            files[name] = files[name].replace(old, new, 1)
        return files

    return make_files


@pytest.fixture(scope="session")
def find_solution_leaks(make_package_files):
    """Return a function that lists the private lines of `mini` that occur in a {path: bytes}."""
    regions = re.findall(
        r"# BEGIN SOLUTION\n(.*?) *# END SOLUTION", "".join(make_package_files().values()), re.S
    )
    private_lines = [line.strip() for region in regions for line in region.splitlines()]
    assert len(private_lines) == 8
    private_lines += ["stride=7919", "self.dgain = -self.dgain"]
    return lambda files: [
        (path, line)
        for path, data in files.items()
        for line in private_lines
        if line.encode() in data
    ]


@pytest.fixture(scope="session")
def index_by_name():
    return lambda result: {exercise.name: exercise for exercise in result.exercises}


@pytest.fixture(scope="session")
def get_failing_statuses():
    return lambda result: {e.name: e.status for e in result.exercises if e.status != "passed"}


CORRECT_SOURCE = """\
import statistics


def median(values):
    return statistics.median(values)
"""
UNSORTED_SOURCE = """\
def median(values):
    n = len(values)
    return (values[n // 2] + values[(n - 1) // 2]) / 2
"""


@pytest.fixture(scope="session")
def minimal_course(tmp_path_factory):
    """The minimal course, which is shared, so tests must not modify it."""
    from grader.authoring.new import create_course

    return create_course(tmp_path_factory.mktemp("minimal"), None).root


@pytest.fixture
def course(minimal_course, tmp_path):
    """A copy of the minimal course that the test may modify."""
    return shutil.copytree(minimal_course, tmp_path / "course")


@pytest.fixture
def write_submission(minimal_course, tmp_path, monkeypatch):
    """Select the minimal course, and return a function that writes a file into `tmp_path`."""
    monkeypatch.setenv("GRADER_COURSE", str(minimal_course))

    def write_file(text, name="stats.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    write_file.correct_source, write_file.unsorted_source = CORRECT_SOURCE, UNSORTED_SOURCE
    return write_file


@pytest.fixture(scope="session")
def edit_file():
    def replace(file, old, new):
        text = file.read_text()
        assert old in text, old
        file.write_text(text.replace(old, new, 1))

    return replace


@pytest.fixture
def run_server():
    """Return a function that runs a server until the test ends, and returns its URL."""
    servers = []

    def run(server):
        servers.append((server, threading.Thread(target=server.serve_forever, args=[0.01])))
        servers[-1][1].start()
        return f"http://127.0.0.1:{server.server_address[1]}"

    yield run
    for server, thread in servers:
        server.shutdown()
        thread.join()
        server.server_close()


@pytest.fixture(scope="module")
def browser():
    """Chromium, or Firefox under `make firefox`."""
    name = os.environ.get("GRADER_TEST_BROWSER", "chromium")
    commands = (name, f"{name}-browser", f"{name}-esr")
    if not (executable := next(filter(None, map(shutil.which, commands)), None)):
        pytest.skip(f"there is no {name}")
    from playwright.sync_api import sync_playwright

    # This channel drives an unpatched Firefox through WebDriver BiDi.
    channel = "moz-firefox" if name == "firefox" else None
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=executable, channel=channel)
        yield browser
        browser.close()
