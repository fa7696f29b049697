"""`grader verify` and `grader handout` on an assignment that is a package."""

import shutil
import zipfile

import pytest

from grader.course.model import Course
from grader.grading.keys.store import load_key

CHECKS, DRIVERS = "assignments/01-mini/checks.py", "assignments/01-mini/drivers.py"
LAYERS, MISCONCEPTIONS = "solutions/01-mini/net/layers.py", "solutions/01-mini/misconceptions.py"


def test_the_course_passes_verification(grader, package_course):
    process = grader("verify", "mini", "--course", package_course)
    assert process.returncode == 0, process.stdout + process.stderr


def test_handout_has_no_private_line_and_checks_a_submission(
    grader, package_course, make_package_files, find_solution_leaks, write_files, tmp_path
):
    assert grader("handout", "handout", "mini", "--course", package_course).returncode == 0
    with zipfile.ZipFile(next(tmp_path.glob("handout/*.whl"))) as wheel:
        assert find_solution_leaks({name: wheel.read(name) for name in wheel.namelist()}) == []
        wheel.extractall(tmp_path / "unpacked")
    handout_course = tmp_path / "unpacked/grader/builtin"
    key = load_key(Course(handout_course).get_assignment("mini"))
    assert {case["stride"] for case in key.exercises["subsample"].cases} == {1, 2, 3}

    environment = {"PYTHONPATH": str(tmp_path / "unpacked")}
    assert grader("start", "mini", env=environment).returncode == 0
    stub_result = grader("check", "mini", "--json", env=environment).json()
    assert {exercise["status"] for exercise in stub_result["exercises"]} == {"todo"}
    write_files(tmp_path / "mini", make_package_files(("= (dout", "= -(dout")))
    result = grader("check", "mini", "--json", env=environment).json()
    assert (result["score"], result["exercises"][1]["mistake"]) == (90, "gain-gradient-negated")


def test_a_package_gives_out_no_backup_or_marked_solution(grader, package_course, tmp_path):
    course = shutil.copytree(package_course, tmp_path / "course")
    package = course / "assignments/01-mini/net"
    for name in ("layers.py~", "layers.py.bak", "layers copy.py"):
        shutil.copy(course / LAYERS, package / name)
    assert grader("start", "mini", "--course", course).returncode == 0
    assert [file.name for file in tmp_path.glob("mini/net/layers*")] == ["layers.py"]
    shutil.copy(course / LAYERS, package / "answers.py")
    process = grader("handout", "handout", "mini", "--course", course)
    assert process.returncode == 2 and "answers.py:" in process.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "location", "expected"),
    [
        (CHECKS, "layers:Scale.forward", "layer:Scale.forward", "checks.py:6", "net.layer"),
        (CHECKS, "Scale.forward", "Scale.foward", "checks.py:6", "foward"),
        (CHECKS, "layers:Scale.forward", "layers:Scale:forward", "checks.py:6", "of"),
        (CHECKS, "layers:Scale.forward", "constants:OFFSET", "checks.py:6", "net.constants"),
        (DRIVERS, "def scale_forward", "def run_forward", "checks.py:6", "driver"),
        (DRIVERS, "layer.dgain", "layer.gradient", "drivers.py:8", "gradient"),
        (LAYERS, "        # END SOLUTION\n", "", "layers.py:1", "SOLUTION"),
        (LAYERS, "        # BEGIN SOLUTION\n", "", "layers.py:12", "SOLUTION"),
        (CHECKS, "!= max(values)", "!= min(values)", "checks.py:31", "is not a maximum"),
        (CHECKS, "!= max(values)", "!= largest", "checks.py:33", "largest"),
        (CHECKS, "share=0.4", "share=1.4", "checks.py:22", "share"),
        (
            CHECKS,
            "share=0.4)",
            "share=0.4)\nsubsample.group('odd', lambda stride, **_: stride % 2, share=0.7)",
            "checks.py:23",
            "share",
        ),
        (CHECKS, "stride=7919", "step=7919", "checks.py:17", "stride"),
        (CHECKS, "{0.9: 1.0,", "{1.5: 1.0,", "functional.py:20", "1.5"),
        (CHECKS, '{"x": x}, (x > 0).astype(int)', '{"x": x}', "checks.py:38", "labels"),
        (
            CHECKS,
            "draw.rng.",
            "__import__('numpy').random.default_rng(0).",
            "checks.py:38",
            "labels",
        ),
        (MISCONCEPTIONS, "Scale.backward", "Scale.back", "misconceptions.py:4", "Scale.back"),
    ],
)
def test_a_course_error_is_reported_with_its_location(
    grader, package_course, edit_file, tmp_path, file, old, new, location, expected
):
    course = shutil.copytree(package_course, tmp_path / "course")
    edit_file(course / file, old, new)
    process = grader("verify", "mini", "--course", course)
    assert process.returncode == 1 and "Traceback" not in process.stdout
    assert location in process.stdout and expected in process.stdout, process.stdout
