"""The starter notebooks in a real kernel, from an installed handout with Colab's versions."""

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import pytest

from grader.course.model import Course
from grader.student.notebook.starter import build_starter_notebook, resolve_install_url

COURSE = Course.get_installed()
TORCH_NAMES = [name for name, a in COURSE.assignments.items() if "torch" in a.limits.packages]
NUMPY_NAMES = [name for name in COURSE.assignments if name not in TORCH_NAMES]
USE_CONV = """
def cnn_forward(x, w, b, W_out, b_out):
    maps = relu_forward(conv.conv2d_forward(x, w, b, (1, 1), (w.shape[2] // 2,) * 2))
    return maps, dense_forward(conv.max_pool2d_forward(maps, (2, 2), (2, 2)), W_out, b_out)
"""


@pytest.fixture(scope="module")
def kernel(colab, start_kernel):
    with start_kernel(colab.bin_directory / "python") as kernel:
        yield kernel


@pytest.fixture(scope="module")
def make_solved_notebook(root, make_correct_source):
    def make_notebook(name, data):
        notebook, is_first = nbformat.reads(data, 4), True
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            if match := re.match(r"%%writefile (.*)\n", cell.source):
                cell.source = match[0] + (root / "tests/submissions" / name / match[1]).read_text()
            elif "    raise NotImplementedError" in cell.source:
                style = "loops" if name in TORCH_NAMES else "vectorised"
                cell.source = make_correct_source(name, style=style) * is_first
                cell.source += USE_CONV * (is_first and name == "cnn")
                is_first = False
            cell.source = cell.source.replace('student=""', 'student="s1"')
        return notebook

    return make_notebook


def run_notebook(kernel, notebook, directory, is_skipped=lambda source: False):
    """Run all the cells, and return the text that they show."""
    kernel.reset(directory)
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    outputs = [kernel.run_cell(source) for source in sources if not is_skipped(source)]
    assert [output.error for output in outputs if output.error] == []
    return "\n".join(output.text for output in outputs)


def is_slow_cell(source):
    """Submitting checks everything again, and two demos train for many seconds."""
    return source.startswith("grader.check(") or re.match(r'grader\.demo\("(rnn|cnn)', source)


@pytest.mark.parametrize("name", NUMPY_NAMES)
def test_starter_runs_untouched_and_solved_through_to_grade(
    name, kernel, builtin_handout, make_solved_notebook, make_correct_source, grader, tmp_path
):
    data = (builtin_handout / "notebooks" / f"{name}.ipynb").read_text()
    untouched = nbformat.reads(data, 4)
    nbformat.validate(untouched)
    text = run_notebook(kernel, untouched, tmp_path / "untouched", lambda s: "submit(" in s)
    assert "Score: 0 / 100" in text and "Skipped" not in text
    for exercise in COURSE.assignments[name].exercises:  # by itself, and with all the others
        assert len(re.findall(rf"^todo +{exercise} ", text, re.M)) == 2

    work_directory, class_directory = tmp_path / "solved", tmp_path / "class"
    (class_directory / "whole").mkdir(parents=True)
    work_directory.mkdir()
    if earlier := {"cnn": "conv", "lstm": "rnn"}.get(name):
        assert f"Put your {earlier}-ID.zip, {earlier}.ipynb or {earlier}.py in" in text
        earlier_data = (builtin_handout / "notebooks" / f"{earlier}.ipynb").read_text()
        earlier_file = work_directory / f"{earlier}.ipynb"
        nbformat.write(make_solved_notebook(earlier, earlier_data), earlier_file)
    solved = make_solved_notebook(name, data)
    text = run_notebook(kernel, solved, work_directory, is_slow_cell)
    assert "Score: 100 / 100" in text and "scores the same from a cold start" in text
    assert "Warning" not in text and "Error" not in text
    assert (work_directory / "gradients.svg").exists() == (name == "lstm")

    shutil.copy(work_directory / f"{name}-s1.zip", class_directory)
    nbformat.write(solved, class_directory / "whole" / f"{name}.ipynb")
    if name == "cnn":
        shutil.copy(earlier_file, class_directory / "whole")
    nbformat.write(untouched, class_directory / "untouched.ipynb")
    results = {r["student"]: r for r in grader("grade", name, "class", "--out=o", "--json").json()}
    scores = {student: result["score"] for student, result in results.items()}
    assert scores == {"s1": 100, "whole": 100, "untouched": 0}
    assert results["s1"]["receipt"] in text
    assert not any("Skipped" in note for result in results.values() for note in result["notes"])


def test_pytorch_starters_run_untouched(start_kernel, tmp_path):
    """They run on the checkout, since Colab's PyTorch is too large to download for a test."""
    with start_kernel() as kernel:
        for name in TORCH_NAMES:
            notebook = nbformat.reads(build_starter_notebook(COURSE.assignments[name], ""), 4)
            nbformat.validate(notebook)
            text = run_notebook(kernel, notebook, tmp_path / name, lambda s: "submit(" in s)
            statuses = re.findall(r"^(\w+) +\w+ +\S+ / \S+$", text, re.M)
            assert statuses == ["todo"] * 2 * len(COURSE.assignments[name].exercises)


def test_notebook_works_without_landlock_and_imports_an_archive(
    colab, start_kernel, builtin_handout, make_solved_notebook, tmp_path
):
    with start_kernel(colab.bin_directory / "python", has_landlock=False) as kernel:
        for name in ("conv", "cnn"):
            data = (builtin_handout / "notebooks" / f"{name}.ipynb").read_text()
            text = run_notebook(kernel, make_solved_notebook(name, data), tmp_path, is_slow_cell)
            assert "Score: 100 / 100" in text and "not confined" not in text
        assert "Wrote conv.py from conv-s1.zip" in text and "with cnn.ipynb and conv.py" in text
        output = kernel.run_cell("!{__import__('sys').executable} -m grader check conv.py --json")
        assert json.loads(output.text)["confinement"] == "sealed"


@pytest.mark.parametrize("source", ["upload", "url"])
def test_install_cell_installs_the_handout(source, colab, start_kernel, builtin_handout, tmp_path):
    (wheel,) = builtin_handout.glob("*.whl")
    handler = partial(SimpleHTTPRequestHandler, directory=builtin_handout)
    env = {"PIP_NO_INDEX": "1", "PIP_NO_COMPILE": "1", "PIP_NO_DEPS": "1", "no_proxy": "127.0.0.1"}
    env["PYTHONPATH"] = env["PIP_TARGET"] = str(tmp_path / "target")
    (tmp_path / "target").mkdir()
    (installed,) = colab.bin_directory.parent.glob("lib/*/site-packages/grader")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        start_kernel(colab.bin_directory / "python", env) as kernel,
    ):
        url = resolve_install_url(f"http://127.0.0.1:{server.server_port}", wheel.name)
        data = build_starter_notebook(COURSE.assignments["shapes"], url * (source == "url"))
        install, prepare, *_ = (
            cell.source for cell in nbformat.reads(data, 4).cells if cell.cell_type == "code"
        )
        kernel.reset(tmp_path / "work")
        threading.Thread(target=server.serve_forever).start()
        hidden = installed.rename(installed.with_name("hidden"))
        try:
            if source == "upload":
                assert "Upload the handout's nn_grader-" in kernel.run_cell(install).error
                shutil.copy(wheel, tmp_path / "work")
            assert kernel.run_cell(install).error is None
            assert kernel.run_cell(prepare).text == "Ready for shapes."
        finally:
            hidden.rename(installed)
            server.shutdown()
