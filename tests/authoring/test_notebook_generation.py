"""Generating starter notebooks, and stubs that are written as notebooks."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from grader.authoring.handout import write_handout
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.student.notebook.starter import build_starter_notebook, resolve_install_url

STUB = '''\
def median(values: Values):
    """The middle value."""
    raise NotImplementedError'''


def read_sources(data):
    nbformat.validate(notebook := nbformat.reads(data, 4))
    return [cell.source for cell in notebook.cells]


@pytest.fixture
def build_handout(course, tmp_path):
    def build(**options):
        loaded, directory = Course(course), tmp_path / "out"
        write_handout(loaded, [loaded.get_assignment("stats")], directory, variants=1, **options)
        return directory

    return build


@pytest.fixture
def write_stub_notebook(course):
    def write(*cells):
        (course / "assignments/01-stats/stats.py").unlink()
        nbformat.write(new_notebook(cells=list(cells)), course / "assignments/01-stats/stats.ipynb")
        return Course(course).get_assignment("stats")

    return write


def test_start_writes_one_notebook_with_its_figures(grader, course, tmp_path):
    directory = course / "assignments/01-stats"
    (directory / "plot.png").write_bytes(b"image")
    (course / "solutions/private.png").write_bytes(b"private")
    readme = "# Title\n\n## Part\n\n![A](plot.png) ![B](../../solutions/private.png)\n\n$$x^2$$\n"
    (directory / "README.md").write_text(readme + "\n## Check your work\n\n    grader check\n")
    assert grader("start", "stats", "work", "--notebook", "--course", course).returncode == 0
    (file,) = (tmp_path / "work").iterdir()
    text = "\n".join(read_sources(file.read_text()))
    assert "![A](data:image/png;base64,aW1hZ2U=) ![B](../../solutions/private.png)" in text
    assert "$$x^2$$" in text and "grader check" not in text and str(course) in text

    file.write_text("my work")
    assert "Kept" in grader("start", "stats", "work", "--notebook", "--course", course).stdout
    assert file.read_text() == "my work"


def test_handout_notebook_installs_from_the_url(build_handout):
    directory = build_handout(url="https://example.edu/dl/")
    (wheel,) = directory.glob("*.whl")
    install = read_sources((directory / "notebooks/stats.ipynb").read_text())[1]
    assert f'"https://example.edu/dl/{wheel.name.replace("+", "%2B")}"' in install
    assert resolve_install_url("https://example.edu/h.zip", wheel.name).endswith("/h.zip")
    for url in ("nn-grader", 'https://example.edu/"; rm x', "https://example.edu/$HOME"):
        with pytest.raises(GraderError, match="must start with https://"):
            build_handout(url=url)


def test_handout_is_not_written_over_an_edited_notebook(build_handout, edit_file):
    build_handout()
    file = build_handout() / "notebooks/stats.ipynb"
    edit_file(file, '"    raise NotImplementedError', '"    return 1')
    with pytest.raises(GraderError, match=r"holds notebooks/stats\.ipynb"):
        build_handout()


def test_authored_notebook_gives_the_stub_and_the_starter(
    write_stub_notebook, build_handout, tmp_path
):
    output = new_output("stream", text="output of the solution")
    assignment = write_stub_notebook(
        new_markdown_cell("# My lesson"),
        new_code_cell("%matplotlib inline\nimport grader\nimport math\nValues = list[float]"),
        new_code_cell(STUB),
        new_code_cell("values = [median([1])]\ngrader.check()", outputs=[output]),
    )
    assert assignment.stub_source == f"import math\nValues = list[float]\n\n\n{STUB}\n"
    directory = build_handout()
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as wheel:
        assert not any(b"output of the solution" in wheel.read(n) for n in wheel.namelist())
        wheel.extractall(tmp_path / "installed")
    installed = Course(tmp_path / "installed/grader/builtin").get_assignment("stats")
    starter = (directory / "notebooks/stats.ipynb").read_text()
    assert starter == build_starter_notebook(installed, "").decode()
    assert {"# My lesson", STUB} < set(read_sources(starter)) and "of the solution" not in starter


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "def median(values):\n    return sorted(values)[len(values) // 2] if len(values) % 2 "
            "else __import__('statistics').median(values)\nmedian.__doc__ = 'Doc.'",
            "is a solution",
        ),
        ("def median(values):\n    # BEGIN SOLUTION\n    pass", "cell 1 has a solution"),
        ("def median(values:", "cell 1: SyntaxError"),
    ],
)
def test_invalid_authored_notebook_is_refused(source, message, write_stub_notebook, build_handout):
    write_stub_notebook(new_code_cell(source))
    with pytest.raises(GraderError, match=message):
        build_handout()


def test_package_notebook_is_graded_by_the_files_that_it_writes(
    grader, package_course, make_package_files, write_files, tmp_path
):
    cells = [
        {"cell_type": "code", "source": f"%%writefile {option}{path}\n{part}"}
        for path, text in make_package_files().items()
        for option, part in zip(("", "-a "), text.split("\n", 1))
    ]
    (tmp_path / "mine.ipynb").write_text(json.dumps({"cells": cells}))

    def check(*arguments):
        return grader("check", *arguments, "--course", package_course, "--json").json()

    assert (result := check())["score"] == result["max_score"]
    write_files(tmp_path, {"net/layers.py": "class Scale: ..."})
    assert check()["score"] < check("mine.ipynb")["score"] == result["score"]
