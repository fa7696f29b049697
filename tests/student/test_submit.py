import hashlib
import json
import shutil
import zipfile

import pytest

from grader.classroom.downloads.expansion import expand_members
from grader.classroom.downloads.members import list_members
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.grading.submission.archive import (
    build_archive,
    format_archive_name,
    parse_archive_name,
    parse_student_id,
    recompute_receipt,
)
from grader.grading.submission.candidates import find_candidates
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.local import find_local_candidates


def find_submission(course, path):
    (submission,) = find_local_candidates(course, path).submissions
    return submission


@pytest.fixture
def assignment(minimal_course):
    return Course(minimal_course).get_assignment("stats")


@pytest.fixture
def archive_file(assignment, write_submission, tmp_path):
    """An archive of two source files, in an otherwise empty directory."""
    write_submission("from statistics import median as middle\n", "tools.py")
    write_submission("print('not imported')\n", "scratch.py")
    file = write_submission(
        "from tools import middle\n\ndef median(values):\n    return middle(values)\n"
    )
    path = tmp_path / "upload" / "stats-s0042.zip"
    path.parent.mkdir()
    path.write_bytes(build_archive(assignment, find_submission(assignment.course, file), "s0042"))
    return path


def find_receipt(directory, assignment):
    index = FileIndex(expand_members(list_members(directory)))
    (submission,) = find_candidates(assignment, index).submissions
    return recompute_receipt(index, submission)


def hash_file(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_submit_warns_of_a_failure_and_prints_the_hash_of_the_archive(
    grader, write_submission, tmp_path
):
    write_submission(write_submission.unsorted_source)
    process = grader("submit", input="s0042\n")
    assert process.returncode == 0 and "Warning: failing: median." in process.stderr
    assert f"Receipt: {hash_file(tmp_path / 'stats-s0042.zip')}" in process.stdout

    write_submission("def median(values):\n    raise NotImplementedError\n")
    resubmission = grader("submit", "--json")  # uses the saved id
    assert "not written yet: median" in resubmission.stderr
    assert (
        resubmission.json()["receipt"]
        == hash_file(tmp_path / "stats-s0042.zip")
        not in process.stdout
    )


def test_submit_never_guesses_an_id(grader, write_submission, tmp_path):
    write_submission(write_submission.correct_source)
    process = grader("submit")
    assert process.returncode == 2 and "--student" in process.stderr
    assert not list(tmp_path.glob("*.zip"))


def test_submit_writes_the_archive_when_the_check_cannot_run(
    grader, write_submission, course, edit_file, tmp_path
):
    edit_file(course / "assignments/01-stats/checks.py", "seconds=2", 'packages=("absent",)')
    write_submission(write_submission.correct_source)
    process = grader("submit", "--student", "s1", "--course", course)
    assert "not checked" in process.stderr and (tmp_path / "stats-s1.zip").is_file()


def test_manifest_lists_the_main_file_and_its_imports(archive_file, assignment, tmp_path):
    with zipfile.ZipFile(archive_file) as archive:
        assert archive.namelist() == ["manifest.json", "stats.py", "tools.py"]
        assert json.loads(archive.read("manifest.json")) == {
            "format": 1,
            "assignment": "stats",
            "course_version": assignment.course.digest,
            "student": "s0042",
            "files": {name: hash_file(tmp_path / name) for name in ("stats.py", "tools.py")},
        }
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_receipt_is_unchanged_by_unzipping_and_rezipping(archive_file, assignment, tmp_path):
    shutil.unpack_archive(archive_file, tmp_path / "unpacked" / "inner")
    rezipped = shutil.make_archive(tmp_path / "again" / "lms", "zip", tmp_path / "unpacked")
    assert hash_file(tmp_path / rezipped) != hash_file(archive_file)
    for directory in ("upload", "unpacked", "again"):
        assert find_receipt(tmp_path / directory, assignment) == hash_file(archive_file)


@pytest.mark.parametrize("name", ["stats.py", "tools.py", "manifest.json"])
def test_the_receipt_changes_with_any_file(archive_file, assignment, tmp_path, name):
    shutil.unpack_archive(archive_file, directory := tmp_path / "unpacked")
    (directory / name).write_text((directory / name).read_text() + "\n")
    assert find_receipt(directory, assignment) not in (None, hash_file(archive_file))


@pytest.mark.parametrize("manifest", [None, "", "[]", '{"name": "an app"}', "[" * 5000])
def test_there_is_no_receipt_without_a_valid_manifest(
    assignment, write_submission, tmp_path, manifest
):
    write_submission(write_submission.correct_source)
    if manifest is not None:
        write_submission(manifest, "manifest.json")
    assert find_receipt(tmp_path, assignment) is None


def test_file_that_grading_would_ignore_is_renamed(assignment, write_submission, tmp_path):
    data = build_archive(
        assignment,
        find_submission(
            assignment.course, write_submission(write_submission.correct_source, "mine.txt")
        ),
        "s1",
    )
    (tmp_path / "a.zip").write_bytes(data)
    assert find_receipt(tmp_path, assignment) == hashlib.sha256(data).hexdigest()


def test_grading_selects_the_file_that_was_submitted(assignment, write_submission, tmp_path):
    write_submission(write_submission.unsorted_source)
    importer = write_submission(
        "import stats\n\ndef median(v):\n    return stats.median(sorted(v))\n", "v2.py"
    )
    data = build_archive(assignment, find_submission(assignment.course, importer), "s1")
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload/a.zip").write_bytes(data)
    assert find_receipt(tmp_path / "upload", assignment) == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("student", ["s0042", "7", "a.b-c_d", "s1@example.org", "é9"])
def test_student_id_round_trips_through_the_archive_name(assignment, student):
    name = format_archive_name(assignment, parse_student_id(f" {student}\n"))
    assert parse_archive_name(name, assignment) == student
    assert parse_archive_name(name.replace(".zip", " (2).ZIP"), assignment) == student
    assert parse_archive_name(name.replace("stats", "other"), assignment) is None


@pytest.mark.parametrize("text", ["", "../s1", "a b", "=1+1", "s" * 65])
def test_student_id_that_is_unsafe_in_a_file_name_is_rejected(text):
    with pytest.raises(GraderError, match="cannot be a student id"):
        parse_student_id(text)
