import json
import re

import pytest

OVERWRITE_GRADIENT_EDIT = ("left + WW] += w[f] * grad", "left + WW] = w[f] * grad")


def test_a_student_starts_checks_and_passes(grader, make_correct_source, tmp_path):
    assert grader("start", "conv").returncode == 0
    stub_check = grader("check")
    assert (stub_check.returncode, stub_check.stdout.count("todo")) == (1, 6)
    (tmp_path / "conv" / "conv.py").write_text(make_correct_source("conv"))
    assert "Kept" in grader("start", "conv").stdout
    assert grader("check", cwd=tmp_path / "conv").returncode == 0
    assert not list(tmp_path.rglob(".hypothesis"))


def test_json_is_one_record_whatever_the_student_prints(grader, make_correct_source, tmp_path):
    (tmp_path / "CONV (1).py").write_text(
        "print('}')\n" + make_correct_source("conv", OVERWRITE_GRADIENT_EDIT)
    )
    process = grader("check", "--json")
    record = process.json()
    assert (process.returncode, record["assignment"], record["score"]) == (1, "conv", 90)
    fields = {"name", "status", "score", "max_score", "cases", "mistake", "condition", "message"}
    assert all(fields <= exercise.keys() for exercise in record["exercises"])


def test_list_shows_every_exercise(grader):
    entries = {entry["assignment"]: entry for entry in grader("list", "--json").json()}
    assert {"shapes", "conv", "im2col", "rnn", "lstm", "speed"} <= entries.keys()
    assert {entry["max_score"] for entry in entries.values()} == {100}
    assert "conv2d_backward" in grader("list").stdout


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("conv.py", None, "no file"),
        ("conv.py", b" \n", "empty"),
        ("conv.py", b"\x89PNG\0\0", "not a Python text file"),
        ("conv.py", b"#" * 2**21, "over the limit of 1 MB"),
        ("conv.ipynb", b"[" * 100_000, "not a Jupyter notebook"),
        ("essay.py", b"print(1)", "no function of any assignment"),
    ],
    ids=["missing", "empty", "binary", "oversized", "nested", "unrelated"],
)
def test_invalid_file_gets_a_one_line_error(grader, tmp_path, name, data, reason):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    process = grader("check", name, "--json")
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert reason in process.stderr


def test_unknown_assignment_error_lists_the_valid_names(grader):
    process = grader("start", "cnv")
    assert process.returncode == 2
    assert "conv, im2col" in process.stderr


def test_completed_notebook_is_preferred_to_the_unmodified_stub(
    grader, make_correct_source, tmp_path
):
    grader("start", "lstm", ".")
    cells = [{"cell_type": "code", "source": make_correct_source("lstm")}]
    (tmp_path / "Untitled.ipynb").write_text(json.dumps({"cells": cells}))
    record = grader("check", "--json").json()
    assert (record["score"], record["notes"]) == (
        100,
        ["Marked Untitled.ipynb, not lstm.py: nothing is written there."],
    )


def test_completed_file_is_selected_despite_leftover_placeholders(
    grader, make_correct_source, tmp_path
):
    finished = re.sub(
        r"\n    return .*", r"\g<0>\n    raise NotImplementedError", make_correct_source("conv")
    )
    (tmp_path / "final.py").write_text(finished)
    (tmp_path / "conv.py").write_text("def conv2d_forward(x):\n    raise NotImplementedError")
    assert grader("check", "--json").json()["score"] == 100


def test_old_draft_beside_an_incomplete_main_file_is_a_rival(grader, make_correct_source, tmp_path):
    (tmp_path / "conv.py").write_text(
        make_correct_source("conv", ("def avg_pool2d_backward", "def later"))
    )
    (tmp_path / "conv_old.py").write_text(
        make_correct_source("conv").replace("return ", "return None and ")
    )
    assert "conv.py earns 90 and conv_old.py earns 20" in grader("check").stderr


def test_a_file_that_a_notebook_writes_is_imported_from_the_notebook(
    grader, make_correct_source, tmp_path
):
    grader("start", "conv", ".")
    cells = [
        "%%writefile conv.py\n" + make_correct_source("conv"),
        "import conv\nfrom conv import *",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (tmp_path / "work.ipynb").write_text(json.dumps(notebook))
    assert grader("check", "--json").json()["score"] == 100


def test_a_file_that_a_notebook_only_writes_replaces_no_work(grader, make_correct_source, tmp_path):
    cells = [make_correct_source("conv"), "%%writefile scratch.py\nconv2d_forward = None"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (tmp_path / "work.ipynb").write_text(json.dumps(notebook))
    assert grader("check", "--json").json()["score"] == 100


@pytest.mark.parametrize("name", ["layers.py", "Layers (1).py", "layers.ipynb"])
def test_implementation_in_another_file_is_found_and_passes_call_rules(
    grader, make_correct_source, tmp_path, name
):
    cells = [{"cell_type": "code", "source": make_correct_source("im2col")}]
    text = make_correct_source("im2col") if name.endswith(".py") else json.dumps({"cells": cells})
    (tmp_path / name).write_text(text)
    (tmp_path / "im2col.py").write_text("import math; from layers import *")
    assert grader("check", "im2col.py", "--json").json()["score"] == 100


def test_a_student_may_import_their_own_files(grader, make_correct_source, tmp_path):
    (tmp_path / "layers.py").write_text(make_correct_source("lstm"))
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    (tmp_path / "lstm.py").write_text("from layers import *")
    record = grader("check", "lstm.py", "--json").json()
    assert (record["score"], record["notes"]) == (100, [])


def test_course_is_never_loaded_from_the_working_directory(grader, write_course, tmp_path):
    write_course(tmp_path, checks="raise SystemExit('ran')")
    process = grader("list")
    assert process.returncode == 2
    assert "--course" in process.stderr
    write_course(tmp_path)
    assert "toy" in grader("list", env={"GRADER_COURSE": "."}).stdout


def test_a_cached_check_imports_nothing_slow(grader, make_correct_source, tmp_path):
    invariant_violation = ("+= w[f] * grad", "+= w[f] ** 3 * grad")
    (tmp_path / "conv.py").write_text(make_correct_source("conv", invariant_violation))
    grader("check")
    process = grader("check", launcher=("-X", "importtime", "-m", "grader"))
    imported = set(re.findall(r"\| +(\w+)$", process.stderr, re.MULTILINE))
    assert "This check fails" in " ".join(process.stdout.split())
    assert "numpy" in imported
    assert not imported & {"hypothesis", "torch", "rich"}
