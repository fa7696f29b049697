import io
import shutil
import zipfile
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from grader.authoring import handout
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.grading.speed.benchmark import UnstableTimingError

ASSIGNMENT_DIRECTORY = "assignments/01-stats"


@pytest.fixture
def write_handout(course, tmp_path):
    """Return a function that writes the handout and returns the course files in its wheel."""

    def run(name="stats", directory=tmp_path / "out"):
        loaded_course = Course(course)
        handout.write_handout(
            loaded_course, [loaded_course.get_assignment(name)], directory, variants=3
        )
        (path,) = directory.glob("*.whl")
        with zipfile.ZipFile(path) as wheel:
            parts = {name.partition("grader/builtin/")[2]: name for name in wheel.namelist()}
            return {
                relative_name: wheel.read(name)
                for relative_name, name in parts.items()
                if relative_name
            }

    return run


def test_only_listed_files_are_included(write_handout, course, edit_file):
    for stray in (
        f"{ASSIGNMENT_DIRECTORY}/answers.py",
        f"{ASSIGNMENT_DIRECTORY}/stats.pyc",
        f"{ASSIGNMENT_DIRECTORY}/stats.ipynb",
        "assignments/unused.py",
    ):
        (course / stray).write_text("ANSWER = 42\n")
    (course / "assignments/shared.py").write_text("import deeper\n")
    (course / "assignments/deeper.py").write_text("")
    edit_file(
        course / ASSIGNMENT_DIRECTORY / "checks.py", "from grader", "import shared\nfrom grader"
    )
    assert set(write_handout()) == {
        *(f"{ASSIGNMENT_DIRECTORY}/{name}" for name in ("README.md", "stats.py", "checks.py")),
        f"{ASSIGNMENT_DIRECTORY}/hints.toml",
        *("assignments/shared.py", "assignments/deeper.py", "keys/stats.key", "version"),
        *("quizzes/bank.zip", "quizzes/course.id", "quizzes/drills/stats.json"),
    }


def test_engine_is_included_except_the_minimal_course(write_handout, root, tmp_path):
    write_handout()
    files = (file for file in (root / "grader").rglob("*") if file.is_file())
    engine = {file.relative_to(root).as_posix() for file in files if file.suffix != ".pyc"}
    with zipfile.ZipFile(next(tmp_path.glob("out/*.whl"))) as wheel:
        omitted = engine - set(wheel.namelist())
    assert {name for name in omitted if "/gradescope/scripts/" not in name} == {
        "grader/authoring/minimal.toml"
    }


def test_other_assignments_are_excluded(write_handout, course):
    for part in ("assignments", "solutions"):
        copy = shutil.copytree(course / part / "01-stats", course / part / "02-later")
        (copy / "stats.py").rename(copy / "later.py")
    files = write_handout("later")
    assert not [name for name in files if "stats" in name]
    with zipfile.ZipFile(io.BytesIO(files["quizzes/bank.zip"])) as bank:
        assert not [name for name in bank.namelist() if b"median" in bank.read(name)]


def test_a_newer_handout_replaces_the_older_and_has_another_version(
    write_handout, course, edit_file, tmp_path
):
    def build_wheel_name():
        write_handout()
        return next(tmp_path.glob("out/*.whl")).name

    first = build_wheel_name()
    edit_file(course / ASSIGNMENT_DIRECTORY / "README.md", "Fill in", "Complete")
    assert build_wheel_name() != first


def test_directory_with_unrelated_files_is_not_modified(write_handout, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    with pytest.raises(GraderError, match="no part of a handout"):
        write_handout()
    assert (tmp_path / "out/README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("checks.py", "from grader", "import stats\nfrom grader", r"checks\.py:3: .* imports"),
        ("checks.py", "seconds=2", 'packages=("absent",)', "pip install absent"),
        (
            "stats.py",
            "raise NotImplementedError",
            "import statistics; return statistics.median(values)",
            r"stats\.py:4: the stub of median is a solution",
        ),
    ],
)
def test_a_handout_that_would_leak_or_not_work_is_not_written(
    write_handout, course, edit_file, tmp_path, file, old, new, message
):
    edit_file(course / ASSIGNMENT_DIRECTORY / file, old, new)
    with pytest.raises(GraderError, match=message):
        write_handout()
    assert not (tmp_path / "out").exists()


def test_handout_requires_a_reference_ratio_for_each_timed_exercise(
    write_handout, course, edit_file, tmp_path, monkeypatch
):
    """The speed scorer is a stub, so that the test does not depend on the machine's load."""
    edit_file(
        course / ASSIGNMENT_DIRECTORY / "checks.py",
        "median.cond",
        'median.workload("w", flops=1)\nmedian.cond',
    )
    (course / ASSIGNMENT_DIRECTORY / "anchors.py").write_text("")
    ratios = [1.5]

    def collect_reference_ratios():
        if not ratios:
            raise UnstableTimingError
        return {"median": ratios.pop()}

    scorer = SimpleNamespace(
        collect_reference_ratios=collect_reference_ratios,
        lock_device=nullcontext,
        score_speed=lambda result, _: result,
    )
    grader_class = handout.Grader

    def create_grader(assignment, key, sandbox, _):
        grader = grader_class(assignment, key, sandbox, "cpu")
        grader.speed_scorer = scorer
        return grader

    monkeypatch.setattr(handout, "Grader", create_grader)
    files = write_handout()
    assert (
        files["keys/stats.pace.json"] == b'{"median": 1.5}'
        and f"{ASSIGNMENT_DIRECTORY}/anchors.py" in files
    )
    with pytest.raises(GraderError, match="too noisy"):
        write_handout(directory=tmp_path / "second")
    assert not (tmp_path / "second").exists()
