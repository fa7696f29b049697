"""Correct code keeps its points around decorators, unavailable packages, guards and magics."""

import json
import textwrap

import pytest


def build_function(one, prelude=""):
    """Return a `receptive_field` that is correct if the expression `one` equals 1."""
    return f"""def receptive_field(layers):
{textwrap.indent(prelude, "    ")}
    field = jump = {one}
    for kernel, stride in layers:
        field += (kernel - 1) * jump
        jump *= stride
    return field
"""


USES_ONE = build_function("ONE")
ADD = "def add(n):\n    return lambda f: lambda layers: f(layers) + n\n"
ONE_TOO_SMALL = build_function("1").replace("return field", "return field - 1")
COLAB = "# Commented out IPython magic to ensure Python compatibility.\n# %matplotlib inline\n"
MARIMO = "import marimo\napp = marimo.App()\n"
SUBMISSIONS = {
    "decorator on several lines": f"{ADD}@add(\n    1\n)\n{ONE_TOO_SMALL}",
    "decorator with an unindented argument": f"{ADD}@add(\n1\n)\n{ONE_TOO_SMALL}",
    "comment after a decorator": f"{ADD}@add(1)\n# why\n{ONE_TOO_SMALL}",
    "decorator in a file with a syntax error": f"{ADD}x = = 1\n@add(1)\n\n{ONE_TOO_SMALL}",
    "unavailable method decorator": "import torch\nclass C:\n    one = 1\n"
    "    @torch.no_grad()\n    def show(self): pass\n" + build_function("C.one"),
    "unavailable member in a dict": "import matplotlib.pyplot as plt\n"
    "C = {'one': 1, 'cmap': plt.cm.gray}\n" + build_function("C['one']"),
    "unavailable type": "import torch\n" + build_function("1 + isinstance(layers, torch.Tensor)"),
    "annotated nested function": build_function("g()", "def g() -> Missing: return 1"),
    "function inside try": "try:\n"
    + textwrap.indent(build_function("1", "import matplotlib"), " ")
    + "except NameError: pass\n",
    "nested try": "try:\n try:\n  import matplotlib, math\n finally: pass\n"
    "except ImportError: pass\n" + build_function("math.prod([])"),
    "suppress in a function": "import contextlib\n"
    + build_function(
        "1", "with contextlib.suppress(ImportError):\n import scipy\n return scipy.f()"
    ),
    "find_spec": "from importlib.util import find_spec\n"
    + build_function("bool(find_spec('numpy')) + bool(find_spec('numba'))"),
    "guard with in": "if __name__ in ('__main__', 'a'):\n    ONE = 1\n" + USES_ONE,
    "compound guard in a notebook": ["if __name__ == '__main__' and 1:\n    ONE = 1", USES_ONE],
    "timeit inside capture": ["ONE = 1", USES_ONE, "%%capture\n%%timeit\nONE = 0"],
    "indented body of time": ["%%time\n  ONE = 1", USES_ONE],
    "magics in an exported cell": "get_ipython().run_cell_magic("
    "'capture', '', 'for i in [1]:\\n    !ls\\n    ONE = 1\\n')\n"
    "get_ipython().run_cell_magic('capture', '', '%%timeit\\nONE = 0\\n')\n" + USES_ONE,
    "percent in a Colab comment": COLAB + build_function("1").replace("    ret", "# % of\n    ret"),
    "operator that Colab commented out": COLAB
    + build_function("(1\nMOD\n)").replace("MOD", "#   % 2"),
    "private names in marimo": f"{MARIMO}@app.cell\ndef _():\n    _a = 1\n"
    "    def one(): return _a\n    return (one,)\n@app.cell\ndef _():\n    _a = 2\n    return\n"
    "@app.function\n" + build_function("one()"),
    "asynchronous marimo cell": f"{MARIMO}@app.cell\nasync def _():\n    ONE = 1\n"
    f"    return (ONE,)\n@app.function\n{USES_ONE}",
}


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_a_correct_variant_passes(name, grade_source):
    text, file = SUBMISSIONS[name], "shapes.py"
    if isinstance(text, list):
        cells = [{"cell_type": "code", "source": cell} for cell in text]
        text, file = json.dumps({"cells": cells}), "shapes.ipynb"
    (exercise,) = grade_source("shapes", text, file=file, only=["receptive_field"]).exercises
    assert exercise.status == "passed", exercise.message


@pytest.mark.parametrize(
    "use", ["2 * scipy.pi", "np.ones(2) * scipy.pi", "np.asarray(scipy.e)", "max(scipy.shape)"]
)
def test_computing_with_an_unavailable_value_names_its_package(use, grade_source):
    text = "import scipy, numpy as np\n" + build_function(use)
    (exercise,) = grade_source("shapes", text, only=["receptive_field"]).exercises
    assert exercise.score == 0 and "scipy is not available" in exercise.message
