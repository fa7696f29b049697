"""The notebook API, in a real kernel."""

import base64
import json
import math
import re
import runpy
import zipfile

import pytest

from grader.course.model import Course
from grader.student.notebook.prerequisites import import_prerequisite

CHECK_CELL = "import grader; grader.check()"
SELECT_COURSE = "import os, grader; os.environ['GRADER_COURSE'] = {!r}"
SUBMIT_CELL = "import grader; grader.submit(student='s1')"


@pytest.fixture(scope="module")
def shared_kernel(start_kernel, minimal_course):
    with start_kernel(env={"GRADER_COURSE": str(minimal_course)}) as kernel:
        yield kernel


@pytest.fixture
def kernel(shared_kernel, write_submission, tmp_path):
    shared_kernel.reset(tmp_path)
    data_directory = str(tmp_path / "data")
    code = f"__import__('os').environ['XDG_DATA_HOME'] = {data_directory!r}"
    shared_kernel.run_cell(code, silent=True)
    return shared_kernel


@pytest.fixture
def run_cells(kernel):
    """Return a function that runs cells, and returns the output of the last."""
    return lambda *sources: [kernel.run_cell(source) for source in sources][-1]


def test_each_check_uses_the_latest_definitions(run_cells, write_submission):
    incorrect = run_cells(write_submission.unsorted_source, CHECK_CELL)
    for rendering in (incorrect.text, incorrect.html):
        assert "You take the middle of the list as it is given" in rendering
    assert 'grader.hint("median")' in incorrect.text
    assert "grader.quiz(mistakes=True)" in incorrect.text
    raising = run_cells(
        "%%time\nimport math\n\ndef median(values):\n    return math.nothing", CHECK_CELL
    )
    assert "cell 3, line 5" in raising.text
    correct = run_cells(
        "from statistics import median as middle\nimport os",
        "WAYS = {}\nWAYS['best'] = middle\nos.mkdir('would be refused in a worker')",
        "def median(values):\n    return WAYS['best'](values)\n\nprint(os.getcwd())",
        "first = median\ndef median(values):\n    return first(values)",
        "def median(values:\n    return 0",
        "%%writefile draft.py\ndef median(values):\n    return 0",
        CHECK_CELL,
    )
    assert "Score: 10 / 10" in correct.html and "Skipped" not in correct.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("check()", "run its cell first"),
        ("check('stats')", "run its cell first"),
        ("submit('stats', student='s1')", "run its cell first"),
        ("submit('stats')", 'as in grader.submit("stats", student="s0042")'),
        ("submit('stats', student='a/b')", "cannot be a student id"),
        ("prepare('statistics')", "choose stats"),
        ("hint('mean')", "choose median"),
        ("demo('stats')", "stats has no demo"),
        ("quiz(count=0)", "count is 0"),
    ],
)
def test_invalid_call_prints_an_error_without_a_traceback(call, message, run_cells):
    output = run_cells(f"import grader; grader.{call}")
    assert output.error is None and message in output.text


def test_students_text_stays_text(run_cells):
    markup = "<img src=x onerror=alert(1)>"
    source = f"def median(values):\n    print('`{markup}`')\n    raise ValueError('`{markup}`')"
    html = run_cells(source, CHECK_CELL).html
    assert "<img" not in html and html.count("&lt;img src=x") >= 2


def test_wrong_elements_and_the_faulty_line_are_highlighted(
    run_cells, write_course, minimal_course, tmp_path
):
    course = write_course(tmp_path / "course")
    source = "def double(x):\n    y = x * 2\n    y[0, 0] = x[0, 0] * 3\n    return y"
    try:
        html = run_cells(SELECT_COURSE.format(str(course)), source, CHECK_CELL).html
    finally:
        run_cells(SELECT_COURSE.format(str(minimal_course)))
    actual, expected = re.findall(r"<td><(?:mark|b)>(.*?)<", html)
    assert float(actual) == pytest.approx(1.5 * float(expected), rel=1e-3)
    assert "<mark>toy.ipynb, cell 2, line 3: y[0, 0] = x[0, 0] * 3</mark>" in html
    assert html.count("Score:") == 1 and f"*{actual}*" not in html


def test_timings_are_drawn_as_a_chart(run_cells, root):
    html = run_cells(
        "import json, pathlib\n"
        "from grader.core.result import Result\n"
        "from grader.student.notebook.output import display_result\n"
        f"text = pathlib.Path({str(root)!r}, 'tests/formats/v1/timed-result.json').read_text()\n"
        "display_result(Result.from_json(json.loads(text)));"
    ).html
    first_chart = html.partition('class="chart"')[2]
    assert re.findall(r"width: ([\d.]+)%", first_chart)[:2] == ["100.0", "26.7"]
    assert html.count('class="chart"') == 7 and "####" not in html


def test_check_works_after_the_fork_server_is_killed(run_cells, write_submission):
    run_cells(write_submission.correct_source, CHECK_CELL)
    run_cells(
        "from grader.student.notebook.commands import _session\n"
        "(server := _session._sandbox.launcher._fork_server).kill(); server.wait()"
    )
    assert "Score: 10 / 10" in run_cells(CHECK_CELL).text


def test_archive_has_only_the_latest_work(run_cells, write_submission, grader, tmp_path):
    write_submission("from statistics import median as middle", "helpers.py")
    source = "from helpers import middle\n\n\ndef median(values):\n    return middle(values)"
    first = run_cells(write_submission.unsorted_source, "TOKEN = 'private'", source, SUBMIT_CELL)
    data = (tmp_path / "stats-s1.zip").read_bytes()
    assert base64.b64decode(re.search(r'base64,([^"]+)" download', first.html)[1]) == data
    with zipfile.ZipFile(tmp_path / "stats-s1.zip") as archive:
        assert archive.namelist() == ["manifest.json", "helpers.py", "stats.ipynb"]
        (cell,) = json.loads(archive.read("stats.ipynb"))["cells"]
    assert "".join(cell["source"]).split() == source.split()
    assert "scores the same from a cold start" in first.text

    run_cells("median([1])", "grader.submit()")
    assert (tmp_path / "stats-s1.zip").read_bytes() == data


def test_submit_warns_if_the_archive_scores_differently(run_cells, write_submission, tmp_path):
    # In the archive, the `return` is on line 5. In the history, four empty cells precede it.
    source = write_submission.correct_source.replace(
        "(values)\n", "(values) * (__import__('sys')._getframe().f_lineno > 7)\n"
    )
    output = run_cells("1", "2", "3", "4", source, SUBMIT_CELL)
    assert "score differently on median" in output.text and "Score: 0 / 10" in output.text
    assert (tmp_path / "stats-s1.zip").exists()


def test_colab_starts_the_download(run_cells, write_submission):
    stub = (
        "import sys, types\n"
        "for name in 'google', 'google.colab', 'google.colab.files':\n"
        "    sys.modules[name] = types.ModuleType(name)\n"
        "sys.modules[name].download = lambda path: print('downloading', path)"
    )
    output = run_cells(stub, write_submission.correct_source, SUBMIT_CELL)
    run_cells("del sys.modules['google'], sys.modules['google.colab'], sys.modules[name]")
    assert "downloading stats-s1.zip" in output.text


def test_hints_after_the_first_are_collapsed(run_cells):
    html = run_cells("import grader; grader.hint('median')").html
    assert re.findall("<details[^>]*>", html) == ["<details open>", "<details>"]


def test_start_writes_the_starter_notebook_once(run_cells, tmp_path):
    assert 'download="stats.ipynb"' in run_cells("import grader; grader.start('stats')").html
    (tmp_path / "stats" / "stats.ipynb").write_text("my work")
    assert "Kept" in run_cells("grader.start('stats')").text
    assert (tmp_path / "stats" / "stats.ipynb").read_text() == "my work"


def test_quiz_grades_answers_and_records_progress(kernel, grader, tmp_path):
    def read_progress():
        return grader("quiz", "progress", "--json", env={"XDG_DATA_HOME": str(tmp_path / "data")})

    before = read_progress().stdout
    assert kernel.run_cell("import grader; grader.quiz()").error is None  # it has no stdin
    assert read_progress().stdout == before
    output = kernel.run_cell("grader.quiz(count=2)", answers=["<b>", "0", "-1", "quit"])
    assert output.error is None and "What is the median of" in output.html
    assert re.findall("Not yet.|Not right.|Worked solution|2 of 2", output.html) == [
        "Not yet.",
        "Not right.",
        "Worked solution",
        "2 of 2",
    ]
    assert read_progress().stdout != before


def test_prepare_keeps_edits_that_writefile_would_overwrite(
    kernel, run_cells, package_course, minimal_course, tmp_path
):
    try:
        run_cells(SELECT_COURSE.format(str(package_course)), "grader.prepare('mini')")
        run_cells("%%writefile net/layers.py\nin_a_cell = 1")
        (tmp_path / "net" / "functional.py").write_text("in_an_editor = 1\n")
        assert "net/functional.py has edits" in run_cells("grader.prepare('mini')").text
    finally:
        run_cells(SELECT_COURSE.format(str(minimal_course)))
    assert [file.read_text() for file in tmp_path.glob("net/*.bak")] == ["in_an_editor = 1\n"]


def test_earlier_work_is_updated_unless_its_module_was_edited(monkeypatch, tmp_path):
    def save_notebook(body):
        source = f"import math\n\ndef conv2d_forward(x: Missing):\n    {body}\n\nprint(1 / 0)"
        notebook = {"cells": [{"cell_type": "code", "source": source}]}
        (tmp_path / "conv.ipynb").write_text(json.dumps(notebook))
        return import_prerequisite(conv)

    conv, module_file = Course.get_installed().get_assignment("conv"), tmp_path / "conv.py"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conv-s1.zip").write_text("half an upload")
    assert "upload it again" in import_prerequisite(conv)
    (tmp_path / "conv-s1.zip").unlink()
    assert "not here yet" in save_notebook("raise NotImplementedError")
    for value in ("pi", "e"):
        assert save_notebook(f"return math.{value}") == "Wrote conv.py from conv.ipynb."
        assert runpy.run_path(str(module_file))["conv2d_forward"](0) == getattr(math, value)
    module_file.write_text(edited := module_file.read_text() + "# mine\n")
    assert save_notebook("return 1") == "Using your conv.py." and module_file.read_text() == edited


def test_notebook_calls_are_no_ops_in_a_graded_notebook(grader, write_submission):
    calls = "grader.prepare('stats'); grader.hint('median'); grader.quiz(); grader.demo()"
    sources = (write_submission.correct_source, CHECK_CELL, calls, SUBMIT_CELL)
    notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources]}
    write_submission(json.dumps(notebook), "mine.ipynb")
    result = grader("check", "--json").json()
    assert (result["score"], result["notes"]) == (10, [])
