"""`check`, `submit`, pytest and `grade` select the same files."""

import json
import os
import signal
import subprocess
import sys
import zipfile

import pytest

from grader.core.errors import GraderError
from grader.course.model import Course
from grader.grading.submission.local import find_local_candidates
from grader.student.start import write_starter_files

HELPER = "from statistics import median as middle\n"
WRAPPER = "\ndef median(values):\n    return middle(values)\n"
# The main file's imports, the other files, and their paths in the archive.
LAYOUTS = {
    "namespace": ("from utils.h import middle", {"utils/h.py": HELPER}, ["utils/h.py"]),
    "package": (
        "from utils import middle",
        {"utils/__init__.py": "from .a.h import middle", "utils/a/h.py": HELPER},
        ["utils/__init__.py", "utils/a/h.py"],
    ),
    "empty_init": (
        "from utils import h\nmiddle = h.middle",
        {"utils/__init__.py": "", "utils/h.py": HELPER, "utils/unused.py": "a = 1"},
        ["utils/__init__.py", "utils/h.py"],
    ),
    "sys_path": (
        "import os, sys\nsys.path.append(os.path.join(os.getcwd(), 'src', 'lib'))\nfrom h import *",
        {"src/lib/h.py": HELPER, "old/h.py": "middle = max"},
        ["src/lib/h.py"],
    ),
    "colab_path": (
        "import sys\nsys.path.append('/content/drive/MyDrive/hw/lib')\nfrom h import middle",
        {"lib/h.py": HELPER},
        ["lib/h.py"],
    ),
    "parent": (
        "import sys\nsys.path.insert(0, '../common')\nfrom h import middle",
        {"../common/h.py": HELPER},
        ["h.py"],
    ),
    "own_package": ("from hw.h import middle", {"h.py": HELPER}, ["hw/h.py"]),
    "lazy": ("lazy from h import middle", {"h.py": HELPER}, ["h.py"]),
}


def write_files(directory, files):
    for name, text in files.items():
        path = directory.joinpath(name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return directory


def test_helpers_are_checked_packed_and_graded(grader, write_submission, tmp_path):
    receipts = {}
    for index, (imports, files, paths) in enumerate(LAYOUTS.values()):
        student = f"s{index}"
        directory = tmp_path / "directories" / student / "hw"
        write_files(directory, files | {"stats.py": imports + WRAPPER})
        record = grader("submit", directory, "--student", student, "--out", "zips", "--json").json()
        assert record["result"]["score"] == 10, imports
        with zipfile.ZipFile(tmp_path / record["archive"]) as archive:
            assert archive.namelist() == ["manifest.json", *sorted(["stats.py", *paths])]
        receipts[student] = record["receipt"]
    for source in ("directories", "zips"):
        results = grader("grade", "stats", source, "--out", f"{source}-out", "--json").json()
        assert {r["student"]: r["score"] for r in results} == dict.fromkeys(receipts, 10)
    assert {r["student"]: r["receipt"] for r in results} == receipts


def test_an_import_that_fits_different_files_is_an_error(minimal_course, tmp_path):
    main = "import os, sys\nsys.path += os.listdir()\nfrom h import middle" + WRAPPER
    write_files(tmp_path / "hw", {"stats.py": main, "a/h.py": HELPER, "b/h.py": "middle = max"})
    with pytest.raises(GraderError, match=r"`import h` fits a/h\.py and b/h\.py"):
        find_local_candidates(Course(minimal_course), tmp_path / "hw")


def test_subdirectories_are_not_listed(minimal_course, tmp_path, monkeypatch):
    imports, files, _ = LAYOUTS["sys_path"]
    write_files(tmp_path, files | {"stats.py": imports + WRAPPER, "venv/lib/a.py": ""})
    course, listed, scandir = Course(minimal_course), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    (submission,) = find_local_candidates(course, tmp_path).submissions
    assert submission.modules["h"].name == "src/lib/h.py"
    assert [path for path in listed if path.startswith(f"{tmp_path}/")] == []


@pytest.mark.parametrize(
    ("command", "example"),
    [
        (("-m", "grader", "check"), "grader check stats.py"),
        (("-m", "grader", "submit", "--student", "s1"), "grader submit stats.py"),
        (("-m", "pytest"), "pytest stats.py"),
    ],
)
def test_rivals_must_be_named(grader, write_submission, minimal_course, tmp_path, command, example):
    write_starter_files(Course(minimal_course).get_assignment("stats"), tmp_path)
    write_submission(write_submission.unsorted_source)
    write_submission(write_submission.correct_source, "final.py")
    process = grader(launcher=command)
    output = process.stdout + process.stderr
    assert process.returncode == 2 and not list(tmp_path.glob("*.zip"))
    assert "stats.py earns 0 and final.py earns 10" in output and f"`{example}`" in output
    assert grader("final.py", launcher=command).returncode == 0


def test_check_ignores_files_that_are_not_code(grader, write_submission):
    write_submission("def median(values):\n    raise NotImplementedError\n")
    for name in ("lecture.pdf", "stats-s1.zip", "notes.txt", "stats.json"):
        write_submission(json.dumps({"name": "median"}), name)
    assert grader("check", "--json").json()["exercises"][0]["status"] == "todo"


def test_watch_follows_a_new_import_into_a_subdirectory(write_submission, tmp_path):
    write_submission(write_submission.correct_source)
    write_files(tmp_path, {"utils/h.py": "middle = max"})
    command = [sys.executable, "-m", "grader", "check", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watcher:

        def read_until(text):
            return any(text in line for line in watcher.stdout)

        try:
            assert read_until("Score: 10 / 10") and read_until("Waiting")
            write_submission("from utils.h import middle" + WRAPPER)
            assert read_until("Score: 0 / 10") and read_until("Waiting")
            write_files(tmp_path, {"utils/h.py": HELPER})
            assert read_until("Score: 10 / 10") and read_until("Waiting")
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait(30) == 0
