"""The self-check's interfaces: watch mode, pytest, the debugger, completion and exploration."""

import runpy
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from grader.core.result import Result
from grader.course.model import Course
from grader.grading.keys.store import load_key
from grader.grading.submission.local import find_local_candidates
from grader.student.self_check import build_footer
from grader.student.start import write_starter_files

PYTEST = ("-m", "pytest")
RARE_BUG_TEMPLATE = """\
import statistics

def median(values):
    {} if len(values) > 5 else None
    return statistics.median(values)
"""


@pytest.fixture
def starter_files(write_submission, minimal_course, tmp_path):
    write_starter_files(Course(minimal_course).get_assignment("stats"), tmp_path)


@pytest.fixture
def weak_key_environment(course, edit_file):
    """Variables selecting a course whose key lacks the long lists that its strategy generates."""
    checks = course / "assignments/01-stats/checks.py"
    edit_file(checks, "draw.integer(1, 9)", "draw.integer(1, 9 if 'LONG' in os.environ else 5)")
    edit_file(checks, "from grader", "import os\nfrom grader")
    load_key(Course(course).get_assignment("stats"))
    return {"GRADER_COURSE": str(course), "LONG": "1"}


def test_check_suggests_quiz_practice_and_imports_nothing_slow(grader, write_submission):
    write_submission(write_submission.unsorted_source)
    stdout = grader("check").stdout
    assert "Grading uses more cases of the same kinds" in stdout
    assert "`grader quiz practice --mistakes`" in stdout
    imports = grader("check", launcher=("-X", "importtime", "-m", "grader")).stderr
    names = {line.split("|")[-1].strip().partition(".")[0] for line in imports.splitlines()}
    assert "numpy" in names and not names & {"hypothesis", "torch", "rich", "pytest", "watchfiles"}


@pytest.mark.parametrize(("level", "notice_count"), [("none", 1), ("landlock", 0)])
def test_footer_warns_when_there_is_no_isolation(minimal_course, level, notice_count):
    result = Result(assignment="stats", exercises=(), key_fingerprint="", isolation_level=level)
    footer = build_footer(Course(minimal_course), result)
    assert sum("not confined" in line for line in footer) == notice_count


def test_start_copies_figures_and_shared_modules_but_no_private_file(course, edit_file, tmp_path):
    directory = course / "assignments/01-stats"
    (course / "assignments/tools.py").write_text("ONE = 1\n")
    (directory / "figure.svg").write_text("<svg/>")
    edit_file(directory / "stats.py", "def ", "import tools\ndef ")
    edit_file(
        directory / "README.md", "Fill", "![](figure.svg) [x](../../solutions/01-stats/stats.py) "
    )
    written = write_starter_files(Course(course).get_assignment("stats"), tmp_path / "mine")
    names = {path.name for path in written}
    assert names == {"stats.py", "tools.py", "README.md", "figure.svg", "pytest.ini"}
    assert "NotImplementedError" in (tmp_path / "mine/stats.py").read_text()


def test_starter_drivers_are_not_selected_as_the_submission(course, tmp_path):
    driver = "def median(function, values):\n    return function(values)\n"
    (course / "assignments/01-stats/drivers.py").write_text(driver)
    write_starter_files(Course(course).get_assignment("stats"), tmp_path / "mine")
    (submission,) = find_local_candidates(Course(course), tmp_path / "mine").submissions
    assert (submission.main.name, submission.notes) == ("stats.py", ())
    assert runpy.run_path(tmp_path / "mine/drivers.py")["median"](max, [1, 2]) == 2


def test_watch_checks_each_save_and_continues_after_an_error(write_submission, tmp_path):
    write_submission(write_submission.unsorted_source)
    command = [sys.executable, "-m", "grader", "check", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watcher:

        def read_until(text):
            return any(text in line for line in watcher.stdout)

        try:
            assert read_until("Score: 0 / 10") and read_until("Waiting")
            write_submission("")
            assert read_until("is empty") and read_until("Waiting")
            write_submission(write_submission.correct_source, ".draft").replace(
                tmp_path / "stats.py"
            )  # atomic save
            assert read_until("Score: 10 / 10") and read_until("Waiting")
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait(30) == 0


def test_pytest_reports_the_same_message_and_runs_student_tests(
    grader, write_submission, starter_files, tmp_path
):
    write_submission(write_submission.unsorted_source)
    write_submission(write_submission.unsorted_source + "# An old copy.\n", "old.py")
    write_submission("def test_mine():\n    assert 1 + 1 == 2\n", "test_stats.py")
    assert grader("--junitxml=out.xml", launcher=PYTEST).returncode == 1
    exercise_case, student_case = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    assert (exercise_case.get("name"), student_case.get("name")) == ("median", "test_mine")
    (exercise,) = grader("check", "--json").json()["exercises"]
    assert exercise_case.find("failure").text == exercise["message"]


def test_pytest_does_not_import_a_submission_given_as_an_argument(
    grader, write_submission, starter_files
):
    write_submission(write_submission.correct_source + "\nimport os\nos._exit(7)\n")
    process = grader("stats.py::median", launcher=PYTEST)
    assert process.returncode == 0 and "1 passed" in process.stdout


def test_pytest_reports_the_line_of_the_definition(grader, write_submission, starter_files):
    write_submission('"""\ndef median is below.\n"""\n' + write_submission.unsorted_source)
    write_submission("def pytest_itemcollected(item):\n    print(item.location)\n", "conftest.py")
    assert "('stats.py', 3, 'median')" in grader("--collect-only", "-s", launcher=PYTEST).stdout


def test_pytest_reports_an_unreadable_submission(grader, write_submission, starter_files):
    write_submission("")
    process = grader(launcher=PYTEST)
    assert process.returncode == 2 and "stats.py is empty" in process.stdout


def test_pytest_ignores_a_directory_without_starter_files(grader, write_submission):
    write_submission(write_submission.correct_source)
    assert grader(launcher=PYTEST).returncode == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.parametrize("command", [("-m", "grader", "check", "--debug"), (*PYTEST, "--trace")])
def test_the_debugger_opens_inside_the_failing_call(
    grader, write_submission, starter_files, command
):
    write_submission("import missing\n" + write_submission.unsorted_source)
    process = grader(launcher=command, input="n\np 'length', n\nc\n")
    assert process.returncode == 1
    assert "stats.py(3)median()" in process.stdout and "('length', 3)" in process.stdout


@pytest.mark.parametrize(
    ("body", "user_input", "prompt_count"),
    [("return 1 / 0", "q", 1), ("return None", "c", 1), ("return 1 / 0", "c", 2)],
)
def test_only_the_students_exception_opens_the_debugger_again(
    grader, course, edit_file, tmp_path, body, user_input, prompt_count
):
    edit_file(
        course / "assignments/01-stats/checks.py", "points=10", 'points=10, returns=("a", "b")'
    )
    (course / "solutions/01-stats/stats.py").write_text("def median(values):\n    return 1, 2\n")
    (tmp_path / "stats.py").write_text(f"def median(values):\n    {body}\n")
    process = grader("check", "--debug", "--course", course, input=f"{user_input}\nq\n")
    assert process.stdout.count("(Pdb)") == prompt_count


def test_ide_debugger_gets_the_call_in_its_own_process(grader, write_submission, starter_files):
    write_submission(
        "import sys\ndef median(values):\n    print('attached:', 'pydevd' in sys.modules)\n"
    )
    write_submission("", "pydevd.py")
    process = grader("-p", "pydevd", launcher=PYTEST, env={"PYTHONPATH": "."})
    assert "attached: True" in process.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [("sub", "submit"), ("start s", "stats"), ("check -k m", "median"), ("start --course x s", "")],
)
def test_shell_completion(grader, write_submission, words, expected):
    variables = {"COMP_WORDS": f"grader {words}", "COMP_CWORD": str(len(words.split()))}
    process = grader(env={"_GRADER_COMPLETE": "bash_complete", **variables})
    assert process.stdout.strip().removeprefix("plain,") == expected


def test_explore_shrinks_a_missed_failure_and_keeps_the_score(
    grader, write_submission, weak_key_environment
):
    write_submission(RARE_BUG_TEMPLATE.format("1 / 0"))
    process = grader("check", "--explore", "--json", env=weak_key_environment)
    finding = process.json()["explored"][0]["finding"]
    assert (process.returncode, process.json()["score"], finding["max_score"]) == (1, 10, 0)
    assert "ZeroDivisionError" in finding["message"] and "stats.py, line 4" in finding["message"]
    assert finding["call"].count(",") == 5


def test_a_finding_of_explore_can_be_debugged(grader, write_submission, weak_key_environment):
    write_submission(RARE_BUG_TEMPLATE.format("return 0"))
    process = grader("check", "--explore", "--debug", input="c\n", env=weak_key_environment)
    assert process.returncode == 1 and "The call returned." in process.stdout


def test_explore_reports_a_worker_crash(grader, write_submission, weak_key_environment):
    write_submission(RARE_BUG_TEMPLATE.format("__import__('os')._exit(1)"))
    process = grader("check", "--explore", env=weak_key_environment)
    assert process.returncode == 1 and "Smallest failing call" in process.stdout


def test_explore_terminates_without_findings_on_correct_code(grader, write_submission):
    write_submission(write_submission.correct_source)
    process = grader("check", "--explore", "--seconds", 1, "--json")
    (explored,) = process.json()["explored"]
    assert process.returncode == 0 and explored["finding"] is None and explored["cases"] > 1
