import csv
import io
import time
import zipfile
from pathlib import Path

import pytest

# A course whose key is quick to generate, for tests that do not need convolutions.
STUB = 'def double(x):\n    """Twice x."""\n    raise NotImplementedError\n\n\n' + (
    'def square(x):\n    """x times x."""\n    raise NotImplementedError\n'
)
SOLUTION = "def double(x):\n    return 2 * x\n\n\ndef square(x):\n    return x * x\n"
CHECKS = """
from grader import exercise

@exercise(points=60, cases=10)
def double(draw, reference):
    return {"x": draw.array(3)}

@exercise(points=40, cases=10)
def square(draw, reference):
    return {"x": draw.array(3)}
"""
MISCONCEPTIONS = '''
from grader import misconception

@misconception(of="square")
def square_doubles(right, x):
    """You double instead of squaring."""
    return 2 * x
'''


def _build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.fixture(scope="session")
def build_test_zip():
    return _build_zip


@pytest.fixture(scope="session")
def sources_by_score():
    """Submissions to the sample course, by the score that they earn."""
    return {
        100: SOLUTION,
        60: SOLUTION.replace("x * x", "x + x"),
        40: SOLUTION.replace("2 * x", "x**3 + 7"),
        0: STUB,
    }


@pytest.fixture(scope="session")
def sample_course_files():
    return {
        "assignments/01-toy/toy.py": STUB,
        "assignments/01-toy/checks.py": CHECKS,
        "assignments/01-toy/README.md": "# Toy functions\n",
        "solutions/01-toy/toy.py": SOLUTION,
        "solutions/01-toy/misconceptions.py": MISCONCEPTIONS,
    }


@pytest.fixture(scope="session")
def sample_course(tmp_path_factory, sample_course_files, write_files):
    return write_files(tmp_path_factory.mktemp("course"), sample_course_files)


@pytest.fixture
def grade_class(grader, sample_course, write_files, tmp_path):
    """Write `files` into class/, and grade `source` into marks/."""

    def run(files, *options, source="class", course=sample_course, **kwargs):
        write_files(tmp_path / "class", files)
        arguments = ("grade", "toy", source, "--out", "marks", "--course", course, *options)
        process = grader(*arguments, **kwargs)
        if process.returncode == 0:
            with (tmp_path / "marks" / "grades.csv").open(encoding="utf-8-sig") as file:
                process.rows = {row["student"]: row for row in csv.DictReader(file)}
            process.scores = {
                student: float(row["score"]) if row["score"] else None
                for student, row in process.rows.items()
            }
        return process

    return run


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        for _ in range(6000):
            if value := condition():
                return value
            time.sleep(0.01)
        raise AssertionError(f"{condition} was still false after 60 seconds")

    return wait


@pytest.fixture(scope="session")
def find_processes():
    """Return the live processes whose HOME is `home`, which sandboxed ones also inherit."""

    def find(home):
        command_lines = {}
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if f"HOME={home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                    command_lines[int(process.name)] = (process / "cmdline").read_bytes().decode()
            except OSError:
                pass
        return command_lines

    return find
