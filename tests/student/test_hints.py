import pytest

from grader.authoring.verify.assignment import find_stub_problems
from grader.core.errors import GraderError
from grader.course.hints import read_hints
from grader.course.model import Course
from grader.student.hints import find_hints

COURSE = Course.get_installed()


@pytest.mark.parametrize("name", COURSE.assignments)
def test_each_builtin_exercise_has_two_or_three_hints_without_reference_code(name):
    assignment = COURSE.assignments[name]
    hints = read_hints(assignment)
    assert hints.keys() == assignment.exercises.keys()
    assert {len(texts) for texts in hints.values()} <= {2, 3}
    text = assignment.hints_file.read_text()
    for file in assignment.private_modules.values():
        expressions = (
            line.strip().removeprefix("return ").rpartition(" = ")[2]
            for line in file.read_text().split("\n")
        )
        assert [code for code in expressions if len(code) > 15 and code in text] == []


def test_each_level_adds_a_hint(grader):
    first, second, third = read_hints(COURSE.assignments["rnn"])["bptt"]
    output = " ".join(grader("hint", "bptt").stdout.split())
    assert first in output and second not in output and "--level 2" in output
    record = grader("hint", "bptt", "--level", 9, "--json").json()
    assert record["hints"] == [first, second, third]


def test_shared_name_is_resolved_by_the_work_in_the_directory(grader, tmp_path):
    process = grader("hint", "dense_forward")
    assert process.returncode == 2 and "grader hint dense_forward -a framework" in process.stderr
    (tmp_path / "cnn.py").write_text(COURSE.assignments["cnn"].stub_source)
    assert grader("hint", "dense_forward", "--json").json()["assignment"] == "cnn"


def test_method_name_selects_its_exercise():
    assert find_hints(COURSE, "Adam.step", "framework", None, "").exercise == "adam_step"


@pytest.mark.parametrize(
    ("text", "message"),
    [('median = "one"', "Expected `array`"), ("median = [", "TOML"), ("", "no hints for median")],
)
def test_invalid_or_missing_hints_are_reported(text, message, course):
    (course / "assignments/01-stats/hints.toml").write_text(text)
    with pytest.raises(GraderError, match=message):
        find_hints(Course(course), "median", None, None, "")


def test_hints_are_verified_and_change_no_course_version(course):
    version = Course(course).version
    (course / "assignments/01-stats/hints.toml").write_text('medain = ["Sort it."]')
    (problem,) = find_stub_problems(Course(course).get_assignment("stats"))
    assert "medain is not an exercise" in problem and Course(course).version == version
