import signal
import subprocess
import sys

import pytest


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.fixture
def suspended_run(sources_by_score, write_files, sample_course, wait_until, tmp_path):
    """A run into marks/ that is stopped after its first result and before its last."""
    slow_source = "import time\ntime.sleep(0.3)\n" + sources_by_score[60]
    write_files(tmp_path / "first", {f"s{index}.py": slow_source for index in range(4)})
    arguments = ["grade", "toy", "first", "--out", "marks", "--course", sample_course, "-j", "1"]
    with subprocess.Popen([sys.executable, "-m", "grader", *arguments], cwd=tmp_path) as process:
        wait_until(lambda: list(tmp_path.glob("marks/results/*.json")))
        process.send_signal(signal.SIGSTOP)
        yield process
        process.kill()


def test_a_second_run_is_refused_and_changes_nothing(
    suspended_run, grade_class, sources_by_score, tmp_path
):
    before = read_tree(tmp_path / "marks")
    second_run = grade_class({"t1.py": sources_by_score[100]})
    assert second_run.returncode == 2 and "marks is in use by another" in second_run.stderr
    assert read_tree(tmp_path / "marks") == before
    suspended_run.send_signal(signal.SIGCONT)
    assert suspended_run.wait() == 0
    assert len(list(tmp_path.glob("marks/feedback/s*"))) == 4
    assert not list(tmp_path.glob("marks/.*"))


def test_the_lock_is_taken_before_the_run_record_is_read(suspended_run, grade_class, tmp_path):
    (tmp_path / "marks/run.json").write_text("{")
    assert "in use by another" in grade_class({}, source="first").stderr


def test_a_killed_run_releases_the_lock(suspended_run, grade_class):
    suspended_run.kill()
    suspended_run.wait()
    assert list(grade_class({}, source="first").scores.values()) == [60] * 4


def test_no_lock_file_is_created_in_an_unrelated_directory(
    grade_class, sources_by_score, write_files, tmp_path
):
    directory = write_files(tmp_path / "marks", {"thesis.tex": "mine"})
    modification_time = directory.stat().st_mtime_ns
    assert grade_class({"a.py": sources_by_score[100]}).returncode == 2
    assert directory.stat().st_mtime_ns == modification_time


def test_a_refused_first_run_leaves_no_directory(grader, sample_course, tmp_path):
    process = grader("grade", "toy", "missing", "--out", "term/marks", "--course", sample_course)
    assert process.returncode == 2 and not list(tmp_path.iterdir())
