"""Exported notebooks, the notes about skipped statements, and imports at each isolation level."""

import json
import sys
import textwrap

import pytest

from grader.core.exported_scripts import parse_statements
from grader.core.source import read_source
from grader.core.source_analysis import find_defined_names, find_imports
from grader.core.statements import InvalidStatement

FUNCTION = """def receptive_field(layers):
    field = jump = ONE
    for kernel, stride in layers:
        field += (kernel - 1) * jump
        jump *= math.prod([stride])
    return field
"""
SETUP = "import math\nONE = 1\n"
DISABLE_LANDLOCK = (
    "import errno, runpy, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); "
    "f.add_rule(s.ERRNO(errno.ENOSYS), 444); f.load(); "
    "runpy.run_module('grader', run_name='__main__')"
)


def build_notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.fixture
def grade_field(grade_source):
    def run(text, file="shapes.py"):
        result = grade_source("shapes", text, file=file, only=["receptive_field"])
        return result.exercises[0], result.notes

    return run


EXPORTS = {
    "jupyter": f"get_ipython().run_line_magic('matplotlib', 'inline')\n{SETUP}"
    f"get_ipython().system('ls')\nget_ipython().run_cell_magic('time', '', {FUNCTION!r})\n"
    "get_ipython().run_cell_magic('timeit', '', 'ONE = 0')\n",
    "colab": f"!pip install numpy\n{SETUP}\n"
    "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
    + textwrap.indent(FUNCTION, "# ")
    + "\n# Commented out IPython magic to ensure Python compatibility.\nif ONE:\n#   %pwd\n",
    "marimo": "import marimo\napp = marimo.App()\nwith app.setup:\n    import math\n"
    "@app.cell\ndef _(ZERO):\n    ONE = ZERO + 1\n    return (ONE,)\n"
    "@app.cell(hide_code=True)\ndef _():\n    ZERO = 0\n    return (ZERO,)\n"
    f"@app.cell\ndef _(ONE):\n{textwrap.indent(FUNCTION, '    ')}    return (receptive_field,)\n"
    "if __name__ == '__main__':\n    app.run()\n",
    "marimo function": f"import marimo\napp = marimo.App()\n{SETUP}@app.function\n{FUNCTION}",
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_exported_notebook_is_recognised_and_passes(tool, grade_field):
    assert grade_field(EXPORTS[tool])[0].status == "passed"
    assert "receptive_field" in find_defined_names(read_source("a.py", EXPORTS[tool].encode()).text)


def test_lines_keep_their_numbers_after_a_continued_magic(grade_field):
    cell = "\n\n!echo a \\\n  b \\\n  c\ndef receptive_field(layers):\n    1 / 0"
    assert "cell 1, line 7: 1 / 0" in grade_field(build_notebook(cell), "a.ipynb")[0].message


def test_only_skipped_statements_that_a_function_uses_are_listed(grade_field):
    noise = [f"import pandas as pd{n}\ndata{n} = pd{n}.read_csv('a')" for n in range(15)]
    notebook = build_notebook(*noise, "import math\nONE = int(open('one.txt').read())", FUNCTION)
    exercise, notes = grade_field(notebook, "a.ipynb")
    assert exercise.status == "error" and len(notes) == 2
    assert notes[0].startswith("Skipped a.ipynb, cell 16, line 2: ")
    assert notes[1].startswith("Skipped 30 statements that no graded function uses.")


def test_a_failed_decorator_is_reported_and_the_others_are_kept(grade_field):
    noise = "".join(f"{n} / 0\n" for n in range(30))
    decorators = "add_one = lambda f: lambda layers: f(layers) + 1\n@add_one\n@missing\n"
    exercise, notes = grade_field(
        noise + SETUP + decorators + FUNCTION.replace("return field", "return field - 1")
    )
    assert exercise.status == "passed"
    assert "line 35: the decorator of receptive_field raises NameError" in notes[0]


def test_using_an_unavailable_package_names_it(grade_field):
    exercise, notes = grade_field(f"import scipy as math\nONE = 1\n{FUNCTION}")
    assert "scipy is not available" in exercise.message and "line 1" in notes[0]


@pytest.mark.parametrize(
    "later", ["ONE = 0", "def receptive_field(layers):\n    raise NotImplementedError"]
)
def test_a_cell_that_replaces_a_definition_is_named(later, grade_field):
    notebook = build_notebook("import math\nclass ONE: pass", FUNCTION, "pass", later)
    exercise, _ = grade_field(notebook, "a.ipynb")
    assert "replaced at a.ipynb, cell 4, line 1" in exercise.message


@pytest.mark.parametrize("line", ["x = (1,", "x = [", "'''", "def f(:", "x = 1 +\\", "%x = ("])
def test_thousands_of_broken_lines_cost_only_themselves(line, grade_field):
    assert grade_field(SETUP + FUNCTION + f"{line}\n" * 3001)[0].status == "passed"


def test_recovery_keeps_statements_with_unindented_lines():
    text = (
        'a = """\ndef f():\n"""\nb = (\n1,\n)\nc = = 1\nelsewhere = 2\nclass D:\n  x = (\ne = 3\n'
    )
    statements = parse_statements(text)
    assert [statement.lineno for statement in statements] == [1, 4, 7, 8, 10, 11]
    invalid = [s.defined_name for s in statements if isinstance(s, InvalidStatement)]
    assert invalid == [None, "D"]


def test_every_form_of_import_is_found():
    text = (
        "lazy from a.b import (\n    c,\n)\ndef f():\n    import d as e\nfrom .g import h\n"
        "x = importlib.import_module('i')\n# import no\ny = 'import no'\n"
    )
    assert find_imports(text, "p") == {
        **{"a": 1, "a.b": 1, "a.b.c": 1, "d": 5},
        **{"p": 6, "p.g": 6, "p.g.h": 6, "i": 7},
    }


def test_plain_python_does_not_load_ipython(monkeypatch):
    monkeypatch.setattr("grader.core.ipython_syntax._load_transformer", None)
    text = 'a = (7\n% 2)\nb = """\n>>> 1\n!\n"""\n'
    assert read_source("a.py", text.encode()).text == text
    assert read_source("a.ipynb", build_notebook(text).encode()).text == text


@pytest.mark.skipif(sys.platform != "linux", reason="requires seccomp")
def test_without_landlock_an_allowed_import_works_or_is_unmarked(grader, tmp_path):
    modules = ["numpy.matlib", "numpy.lib.recfunctions", "unittest.mock", "xml.dom.minidom", "venv"]
    (tmp_path / "class").mkdir()
    for module in [*modules, "numpy.missing"]:
        text = SETUP + FUNCTION.replace("\n", f"\n    exec('import {module}')\n", 1)
        (tmp_path / "class" / f"{module.replace('.', '_')}.py").write_text(text)
    arguments = "grade", "shapes", "class", "--out", "out", "--json"
    results = grader(*arguments, launcher=("-c", DISABLE_LANDLOCK)).json()
    scores = {result["student"]: result["score"] for result in results}
    assert results[0]["confinement"] == "sealed"
    assert (scores.pop("venv"), scores.pop("numpy_missing")) == (None, 0)
    assert list(scores.values()) == [15] * 4


@pytest.mark.parametrize("name", ["shapes", "helper"])
@pytest.mark.parametrize("last_cell", ["pass", "ONE = 0", "import {}", "from {} import *"])
def test_work_in_a_written_file_replaces_a_stub_and_has_its_own_globals(
    name, last_cell, grade_field
):
    stub = "def receptive_field(layers):\n    raise NotImplementedError"
    cells = [stub, f"%%writefile {name}.py\n{SETUP}{FUNCTION}", last_cell.format(name)]
    assert grade_field(build_notebook(*cells), "a.ipynb")[0].status == "passed"


def test_an_error_in_a_written_file_cites_its_cell(grade_field):
    cells = ["pass", "%%writefile a.py\ndef receptive_field(layers):\n    1 / 0"]
    assert "cell 2, line 3: 1 / 0" in grade_field(build_notebook(*cells), "a.ipynb")[0].message


def test_an_exported_written_file_rebinds_no_name_of_the_script(grade_field):
    magic = "get_ipython().run_cell_magic('writefile', 'a.py', 'ONE = 0')\nimport a\n"
    assert grade_field(f"{SETUP}{magic}ONE += a.ONE\n{FUNCTION}")[0].status == "passed"


@pytest.mark.parametrize("statement", ["import work", "from work import *"])
def test_an_imported_written_file_is_preferred_to_a_later_one(statement, grade_field):
    draft = "%%writefile draft.py\ndef receptive_field(layers):\n    return 0"
    cells = [f"%%writefile work.py\n{SETUP}{FUNCTION}", statement, draft]
    assert grade_field(build_notebook(*cells), "a.ipynb")[0].status == "passed"
