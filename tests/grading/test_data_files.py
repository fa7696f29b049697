"""Keys, handouts and the course version depend on the data files that a course reads."""

import os
import shutil
import zipfile
import zlib

import pytest

from grader.authoring.gradescope.bundle import build_autograder_zip
from grader.authoring.handout import write_handout
from grader.core.errors import GraderError
from grader.course.file_sets import read_public_data, write_files
from grader.course.model import Course
from grader.grading.keys.store import load_key

CHECKS = """\
from pathlib import Path
from grader import exercise
SIZE = int((Path(__file__).parent / "{}").read_text())

@exercise(points=10, cases=5)
def double(draw, reference):
    return {{"x": draw.array(SIZE)}}
"""
REFERENCE = """\
from pathlib import Path
import numpy as np
DIRECTORY = Path(__file__).parent

def double(x):
    return x * {}
"""
RATE = 'np.loadtxt(DIRECTORY / "rate.txt")'


@pytest.fixture
def root(tmp_path):
    return tmp_path / "course"


@pytest.fixture
def write_data_course(write_course, root):
    def write(rate=RATE, size_file="data/size.txt"):
        write_course(root, CHECKS.format(size_file), reference=REFERENCE.format(rate))
        files = {
            "assignments/01-toy/data/size.txt": b"2",
            "assignments/01-toy/data/unused.txt": b"notes",
            "solutions/01-toy/rate.txt": b"2",
        }
        write_files(files, root)
        return Course(root).get_assignment("toy")

    return write


def get_rate(root):
    key = load_key(Course(root).get_assignment("toy")).exercises["double"]
    return round(key.expected["the result"].values[0][0] / key.cases[0]["x"][0])


def test_a_key_lists_exactly_what_the_course_read(write_data_course):
    assignment = write_data_course(f'__import__("colorsys").ONE_THIRD * {RATE}')
    assert assignment.exercises  # loads checks.py before the key is generated
    assert {file.path: file.public_reader for file in load_key(assignment).data_files} == {
        "assignments/01-toy/data/size.txt": "assignments/01-toy/checks.py:3",
        "solutions/01-toy/rate.txt": None,
    }


@pytest.mark.parametrize(
    ("rate", "changed_file"),
    [
        (RATE, "solutions/01-toy/rate.txt"),
        ('np.loadtxt(DIRECTORY / "../shared.txt")', "solutions/shared.txt"),
        ('np.loadtxt(DIRECTORY / "../../../outside.txt")', "../outside.txt"),
        ('len([*DIRECTORY.parent.glob("*.txt")])', "solutions/added.txt"),
        ('(2 + (DIRECTORY / "flag").exists())', "solutions/01-toy/flag"),
    ],
)
def test_a_changed_file_invalidates_a_cached_key(rate, changed_file, write_data_course, root):
    write_data_course(rate)
    write_files(
        {"solutions/shared.txt": b"2", "solutions/b.txt": b"", "../outside.txt": b"2"}, root
    )
    assert get_rate(root) == 2
    (root / changed_file).write_text("3")
    assert get_rate(root) == 3


def test_a_readme_changes_neither_key_nor_version_and_data_changes_both(write_data_course, root):
    key, version = load_key(write_data_course()), Course(root).version
    (root / "assignments/01-toy/README.md").write_text("# Edited")
    cached_key = load_key(Course(root).get_assignment("toy"), progress=pytest.fail)
    assert (cached_key.data, Course(root).version) == (key.data, version)
    (root / "assignments/01-toy/data/size.txt").write_text("3")
    assert load_key(Course(root).get_assignment("toy")).fingerprint != key.fingerprint
    assert Course(root).version != version


def test_a_temporary_file_is_not_recorded(write_course, root):
    reference = """
    import tempfile, numpy as np
    def double(x):
        with tempfile.TemporaryDirectory() as directory:
            np.save(f"{directory}/x.npy", x)
            return 2 * np.load(f"{directory}/x.npy")
    """
    write_course(root, reference=reference)
    assert load_key(Course(root).get_assignment("toy")).data_files == ()


def test_a_handout_has_the_public_data_and_no_trace_of_the_private(write_data_course, grader, root):
    assignment = write_data_course()
    write_handout(assignment.course, [assignment], root.parent / "handout")
    with zipfile.ZipFile(next(root.parent.glob("handout/*.whl"))) as wheel:
        wheel.extractall(root.parent / "installed")
    installed = root.parent / "installed/grader/builtin"
    assert [file.name for file in installed.rglob("*.txt")] == ["size.txt"]
    assert b"rate.txt" not in zlib.decompress((installed / "keys/toy.key").read_bytes())
    (root.parent / "toy.py").write_text("def double(x): return x + x")
    result = grader("check", "toy.py", "--course", installed, "--json").json()
    assert (result["score"], result["key"]) == (10, load_key(assignment).fingerprint)


def test_the_gradescope_zip_has_the_public_data(write_data_course, tmp_path):
    assignment = write_data_course()
    file = tmp_path / "autograder.zip"
    file.write_bytes(build_autograder_zip(assignment, load_key(assignment, "s"), "visible"))
    with zipfile.ZipFile(file) as archive:
        names = [n for n in archive.namelist() if n.startswith("course/") and n.endswith(".txt")]
    assert names == ["course/assignments/01-toy/data/size.txt"]


@pytest.mark.parametrize("size_file", ["../../solutions/01-toy/rate.txt", "../../size", "link"])
def test_a_public_read_outside_assignments_is_refused(size_file, write_data_course, root):
    assignment = write_data_course(size_file=size_file)
    (root / "size").write_text("2")
    (assignment.directory / "link").symlink_to(root / "solutions/01-toy/rate.txt")
    with pytest.raises(GraderError, match=r"checks\.py:3: this public file reads "):
        read_public_data(root, load_key(assignment).data_files)


def test_a_reference_may_read_private_data_through_a_public_helper(write_data_course, root):
    assignment = write_data_course('__import__("tables").read(DIRECTORY / "rate.txt")')
    (root / "assignments/tables.py").write_text("def read(path): return int(path.read_text())")
    files = read_public_data(root, load_key(assignment).data_files)
    assert list(files) == ["assignments/01-toy/data/size.txt"]


def test_changed_data_replaces_an_output_directorys_key(write_data_course, grader, root):
    write_data_course()
    sources = {f"class/{n}.py": f"def double(x): return {n} * x".encode() for n in (2, 3)}
    write_files(sources, root.parent)

    def grade_class(course):
        process = grader("grade", "toy", "class", "--out", "out", "--course", course, "--json")
        return [result["score"] for result in process.json()], process.stderr

    assert grade_class(root)[0] == [10, 0]
    copy = shutil.copytree(root, root.with_name("copy"))
    assert "changed" not in grade_class(copy)[1]
    (copy / "solutions/01-toy/rate.txt").write_text("3")
    scores, messages = grade_class(copy)
    assert scores == [0, 10] and "solutions/01-toy/rate.txt has changed" in messages


def test_key_is_generated_by_an_engine_behind_a_symlink(grader, root, write_submission, tmp_path):
    write_submission(write_submission.correct_source)
    (tmp_path / "link").symlink_to(root)
    course = shutil.copytree(os.environ["GRADER_COURSE"], tmp_path / "course")
    (course / "assignments/shared.py").write_text("")
    checks_file = course / "assignments/01-stats/checks.py"
    checks_file.write_text(checks_file.read_text() + "\nimport shared\n")
    process = grader(
        "check", "stats.py", "--course", course, env={"PYTHONPATH": f"{tmp_path}/link"}
    )
    assert "Score: 10 / 10" in process.stdout, process.stderr
