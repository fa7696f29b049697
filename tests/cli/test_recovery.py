"""`start` and `handout` recover after a kill or a full disk."""

import signal
from pathlib import Path

import pytest

# Sends itself SIGKILL at the audit event for its Nth rename or file creation in out/.
KILL_AT_STEP = """
import itertools, os, signal, sys
from grader.cli import main
steps = itertools.count()
def kill_at_step(event, args):
    is_write = event == "os.rename" or (event == "open" and args[2] & os.O_CREAT)
    if is_write and str(args[0]).startswith("out") and next(steps) == {step}:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_at_step)
main()
"""
# From the first file in out/ on, the kernel cuts each write short, as on a full disk.
LIMIT_FILE_SIZE = """
import resource, sys
from grader.cli import main
def limit_file_size(event, args):
    if event == "open" and str(args[0]).startswith("out/"):
        resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
sys.addaudithook(limit_file_size)
main()
"""
COMMANDS = {"start": ("start", "stats", "out"), "handout": ("handout", "out", "--variants", "1")}


def read_files(directory):
    files = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(params=COMMANDS)
def run_command(request, grader, minimal_course, tmp_path):
    """Return a function that runs the command in a subdirectory, optionally through `script`."""

    def run(name, script=None):
        (directory := tmp_path / name).mkdir(exist_ok=True)
        launcher = ("-c", script) if script else ("-m", "grader")
        arguments = (*COMMANDS[request.param], "--course", minimal_course)
        process = grader(*arguments, cwd=directory, launcher=launcher)
        process.files = read_files(directory / "out")
        return process

    return run


def test_a_kill_at_any_step_is_recovered(run_command):
    expected_files = run_command("expected").files
    # The odd steps are the renames, before which a temporary file exists.
    for step in range(1, 2 * len(expected_files), 2):
        killed = run_command(f"step{step}", KILL_AT_STEP.format(step=step))
        assert killed.returncode == -signal.SIGKILL and killed.files != expected_files
        resumed = run_command(f"step{step}")
        assert resumed.returncode == 0 and resumed.files == expected_files


@pytest.mark.parametrize("size", [0, 40])
def test_a_full_disk_leaves_no_truncated_file(size, run_command):
    failed = run_command("full", LIMIT_FILE_SIZE.format(size=size))
    assert failed.returncode == 2 and "File too large" in failed.stderr and not failed.files
    assert run_command("full").files == run_command("expected").files


def test_start_fills_an_empty_file_and_keeps_any_other(grader, minimal_course, tmp_path):
    (tmp_path / "stats.py").write_text("")
    (tmp_path / "README.md").write_text("#")
    (tmp_path / ".notes.partial").write_text("mine")
    grader("start", "stats", ".", "--course", minimal_course)
    files = read_files(tmp_path)
    assert b"def median" in files["stats.py"]
    assert (files["README.md"], files[".notes.partial"]) == (b"#", b"mine")
