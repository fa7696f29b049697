"""The student's commands on an assignment that is a package."""

import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

NEGATED_GRADIENT = ("= (dout", "= -(dout")


@pytest.fixture
def write_package(grader, package_course, make_package_files, write_files, tmp_path, monkeypatch):
    """Run `start` in `tmp_path`, and return a function that writes an edited solution there."""
    monkeypatch.setenv("GRADER_COURSE", str(package_course))
    assert grader("start", "mini", ".").returncode == 0
    return lambda *edits: write_files(tmp_path, make_package_files(*edits))


@pytest.fixture
def check_exercises(grader):
    def run(*arguments, **kwargs):
        result = grader("check", "--json", *arguments, **kwargs).json()
        return {exercise["name"]: exercise for exercise in result["exercises"]}

    return run


def test_start_writes_given_files_and_stubs_that_are_todo(
    write_package, check_exercises, find_solution_leaks, tmp_path
):
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    assert {file.name for file in (tmp_path / "net").iterdir()} == {
        *("__init__.py", "constants.py", "offset.txt", "functional.py", "layers.py")
    }
    assert find_solution_leaks(files) == []
    assert [(e["status"], e["score"]) for e in check_exercises().values()] == [("todo", 0)] * 5


def test_a_stub_method_is_todo_while_another_of_its_class_passes(
    write_package, check_exercises, edit_file, tmp_path
):
    edit_file(
        tmp_path / "net/layers.py", "raise NotImplementedError", "return x * self.gain + OFFSET"
    )
    exercises = check_exercises("-k", "scale")
    assert [exercise["status"] for exercise in exercises.values()] == ["passed", "todo"]


@pytest.mark.parametrize(
    ("directory", "arguments"),
    [(".", ()), ("net", ()), (".", ("net",)), (".", ("net/layers.py",)), ("net", ("layers.py",))],
)
def test_check_finds_the_whole_package(write_package, grader, tmp_path, directory, arguments):
    write_package(NEGATED_GRADIENT)
    process = grader("check", "--json", *arguments, cwd=tmp_path / directory)
    assert (process.returncode, process.json()["score"]) == (1, 90)
    assert process.json()["exercises"][1]["mistake"] == "gain-gradient-negated"


def test_validator_accepts_another_valid_output(write_package, check_exercises):
    write_package(("values.index(", "len(values) - 1 - values[::-1].index("))
    assert check_exercises("-k", "maximum")["find_maximum"]["status"] == "passed"


@pytest.mark.parametrize(
    ("output", "expected"), [("0", "values[0] is not a maximum."), ("99", "99"), ("'x'", "'x'")]
)
def test_validator_rejects_an_invalid_output(write_package, check_exercises, output, expected):
    write_package(("values.index(max(values))", output))
    exercise = check_exercises("-k", "maximum")["find_maximum"]
    assert (exercise["status"], exercise["score"]) == ("failed", 0)
    assert expected in exercise["message"]


def test_metric_reports_the_value_and_the_next_threshold(write_package, check_exercises):
    write_package(("BOUNDARY = 0.0", "BOUNDARY = 0.5"))
    exercise = check_exercises("-k", "classify")["classify"]
    assert (exercise["status"], exercise["score"]) == ("failed", 10)
    assert "accuracy" in exercise["message"].lower() and "0.9" in exercise["message"]


@pytest.mark.parametrize(
    "output", ["x[:3] > 0", "(x > 0)[:, None, None] * [1, 1]", "None", "x * 1e999"]
)
def test_metric_rejects_malformed_predictions(write_package, check_exercises, output):
    write_package(("(x > DECISION_BOUNDARY).astype(int)", output))
    assert check_exercises("-k", "classify")["classify"]["score"] == 0


def test_failing_calls_run_when_pasted(write_package, check_exercises, tmp_path):
    write_package(
        ("self.dgain = (dout", "print('called')\n        self.dgain = -(dout"),
        ("return x[::stride]", "print('called')\n    return x[::2]"),
        ("return values.index(max(values))", "print('called')\n    return 0"),
    )
    calls = [exercise["call"] for exercise in check_exercises().values() if exercise["call"]]
    assert len(calls) == 3
    for call in calls:
        command = [sys.executable, "-c", f"import numpy as np\n{call}"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == "called\n"


def test_an_exception_is_reported_with_its_module_and_line(write_package, check_exercises):
    write_package(("dout * self.gain", "dout * self.missing"))
    exercise = check_exercises("-k", "backward")["scale_backward"]
    assert exercise["status"] == "error" and "net/layers.py, line 19" in exercise["message"]


@pytest.mark.parametrize(
    ("old", "new", "line", "expected_statuses"),
    [
        ("dout * self.gain", "dout * * self.gain", 19, ["passed", "error"]),
        ("input).sum()", "input.sum()", 18, ["passed", "error"]),
        ("(self, dout):", "(self, dout)", 15, ["passed", "error"]),
        ("        return dout", "      return dout", 19, ["passed", "error"]),
        ("class Scale:", "class Scale", 4, ["error", "error"]),
        ("return dout * self.gain", "break", 19, ["error", "error"]),
    ],
)
def test_a_syntax_error_in_a_class_is_reported_with_its_line(
    write_package, check_exercises, old, new, line, expected_statuses
):
    write_package((old, new))
    exercises = check_exercises("-k", "scale")
    assert [exercise["status"] for exercise in exercises.values()] == expected_statuses
    (message,) = (e["message"] for e in exercises.values() if e["message"] and not e["cause"])
    assert message.startswith("It has a syntax error") and f"net/layers.py, line {line}:" in message


def test_a_missing_method_is_reported_by_its_qualified_name(write_package, check_exercises):
    write_package(("def backward", "def gradient"))
    message = check_exercises("-k", "backward")["scale_backward"]["message"]
    assert message == "net/layers.py does not define Scale.backward."


def test_watch_checks_each_save_of_any_module(write_package, edit_file, tmp_path):
    write_package(NEGATED_GRADIENT, ("BOUNDARY = 0.0", "BOUNDARY = 0.5"))
    command = ["timeout", "60", sys.executable, "-m", "grader", "check", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watcher:

        def read_until(text):
            return any(text in line for line in watcher.stdout)

        try:
            assert read_until("Score: 80 / 100") and read_until("Waiting")
            edit_file(tmp_path / "net/layers.py", "-(dout", "(dout")
            assert read_until("Score: 90 / 100") and read_until("Waiting")
            edit_file(tmp_path / "net/functional.py", "0.5", "0.0")
            assert read_until("Score: 100 / 100") and read_until("Waiting")
        finally:
            watcher.send_signal(signal.SIGINT)


@pytest.mark.parametrize(
    "launcher", [("-m", "grader", "check", "--debug"), ("-m", "pytest", "--trace")]
)
def test_the_debugger_opens_inside_the_failing_method(write_package, grader, launcher):
    write_package(NEGATED_GRADIENT)
    process = grader(launcher=launcher, input="p 'saved', hasattr(self, 'saved_input')\nc\n")
    assert process.returncode == 1
    assert "layers.py(18)backward()" in process.stdout and "('saved', True)" in process.stdout


def test_pytest_reports_the_same_message_as_check(write_package, grader, check_exercises, tmp_path):
    write_package(NEGATED_GRADIENT)
    assert grader("--junitxml=out.xml", launcher=("-m", "pytest")).returncode == 1
    test_cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    assert {case.get("name"): case.findtext("failure") for case in test_cases} == {
        name: exercise["message"] if name == "scale_backward" else None
        for name, exercise in check_exercises().items()
    }


def test_submit_prints_the_receipt_that_grade_reports(write_package, grader):
    write_package(NEGATED_GRADIENT)
    submitted = grader("submit", "--student", "s0042", "--out", "class", "--json").json()
    (graded,) = grader("grade", "mini", "class", "--out", "out", "--json").json()
    assert (graded["student"], graded["receipt"]) == ("s0042", submitted["receipt"])
    assert graded["score"] == submitted["result"]["score"] == 90
