import inspect
import re
import shlex
import subprocess
import zipfile

import pytest

import grader as declarations
from grader import Draw
from grader.authoring.new import create_course
from grader.authoring.verify.assignment import verify_assignment
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.quiz.questions.course_id import read_course_id

CHECKS, STUB = "assignments/01-stats/checks.py", "assignments/01-stats/stats.py"
REFERENCE = "solutions/01-stats/stats.py"


@pytest.fixture
def guide(root):
    return (root / "docs" / "authoring.md").read_text()


def test_guide_works_from_new_to_grade(grader, guide, tmp_path):
    assert grader(*re.search(r"Begin with `grader (.*?)`", guide)[1].split()).returncode == 0
    files = dict(re.findall(r"`(\S+\.py)`:\n\n```python\n(.*?)```", guide, re.DOTALL))
    assert len(files) == 4 and sum(text.count("\n") for text in files.values()) < 25
    for name, text in files.items():
        (tmp_path / "course" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "course" / name).write_text(text)
    title, verify, handout, grade = re.findall(r"^\$ (.*)", guide, re.MULTILINE)
    subprocess.run(title, shell=True, cwd=tmp_path, check=True)
    for command in (verify, handout):
        assert grader(*shlex.split(command)[1:]).returncode == 0

    with zipfile.ZipFile(next(tmp_path.glob("handout/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "unpacked")
    student_environment = {"GRADER_COURSE": str(tmp_path / "unpacked/grader/builtin")}
    (tmp_path / "leap.py").write_text("def is_leap(year):\n    return not year % 4\n")
    submit = ("submit", "leap.py", "--student", "s0042", "--out", "submissions", "--json")
    submitted = grader(*submit, env=student_environment).json()

    (graded,) = grader(*shlex.split(grade)[1:], "--json").json()
    assert (graded["student"], graded["receipt"]) == ("s0042", submitted["receipt"])
    for result in (graded, submitted["result"]):
        assert (result["score"], result["exercises"][0]["mistake"]) == (0, "every-fourth-year")


def test_the_reference_names_every_argument(guide):
    for declared in (declarations.exercise, declarations.Limits):
        assert not [n for n in inspect.signature(declared).parameters if f"| `{n}` |" not in guide]
    assert not [n for n in vars(Draw) if n[0] != "_" and f"`draw.{n}(" not in guide]


def test_new_copies_the_built_in_course_with_a_new_id(tmp_path):
    installed_course = Course.get_installed()
    copy = create_course(tmp_path, installed_course)
    assert copy.digest == installed_course.digest and read_course_id(copy) != read_course_id(
        installed_course
    )
    assert not list(tmp_path.rglob("*.pyc"))
    with pytest.raises(GraderError, match="already has assignments/"):
        create_course(tmp_path, None)


def test_points_and_limits_come_from_the_course(grader, write_submission, course, edit_file):
    edit_file(course / CHECKS, "points=10", "points=7")
    edit_file(course / CHECKS, "seconds=2", "seconds=0.1")
    write_submission("import time\n\ndef median(values):\n    time.sleep(1)\n")
    (exercise,) = grader("check", "--json", "--course", course).json()["exercises"]
    assert (exercise["status"], exercise["max_score"]) == ("timeout", 7)


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "message"),
    [
        (CHECKS, "return {", "1 / 0; return {", 10, "ZeroDivisionError"),
        (CHECKS, '{"values"', '{"numbers"', 8, "does not fit the reference"),
        (CHECKS, "(draw, reference)", "(draw)", 8, "takes (draw, reference)"),
        (CHECKS, "points=10", "points=-1", 8, "points must be"),
        (CHECKS, "points=10", 'points="10"', 8, "points must be"),
        (CHECKS, "points=10", "points=1, cases=0", 8, "cases must be"),
        (CHECKS, "points=10", 'points=1, returns="out"', 8, "returns must be"),
        (CHECKS, "seconds=2", "seconds=0", 5, "seconds must be"),
        (CHECKS, "seconds=2", 'packages="numpy"', 5, "packages must be"),
        (CHECKS, "seconds=2", 'banned="("', 5, "regular expression"),
        (CHECKS, "median.cond", 'median.workload("w", flops=1)\nmedian.cond', 8, "anchors.py"),
        (CHECKS, "median.cond", "median.law(lambda m: True)\nmedian.cond", 13, "cannot take"),
        (REFERENCE, "return (", "return float('nan') * (", 4, "NaN"),
        (REFERENCE, "return (", "import random; return random.random() * (", 4, "different"),
        (REFERENCE, "return (", "raise SystemExit; return (", 6, "SystemExit"),
        (STUB, "(values)", "(numbers)", 4, "the stub takes (numbers)"),
    ],
)
def test_course_error_reports_its_file_and_line(course, edit_file, file, old, new, line, message):
    edit_file(course / file, old, new)
    try:
        (problem,) = verify_assignment(Course(course).get_assignment("stats"), secrets=0).problems
    except GraderError as error:
        problem = str(error)
    assert problem.startswith(f"{course / file}:{line}: ") and message in problem
