import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

# Each disables one kernel feature that Gradescope's container may lack.
NO_LANDLOCK = "linux/landlock.py", "\ndef create_ruleset(*_): return None\n"
NO_SECCOMP = "linux/seccomp.py", "\ndef compile_filter(**_): return None\n"

# Python 3.12 as `python3`, with a pip that installs MOCK_UV instead of downloading uv.
MOCK_PYTHON3 = """#!/bin/sh
[ "$*" = "-m pip install --target tools uv" ] || exec "{python}" "$@"
mkdir -p tools/bin && cp "$(dirname "$0")/mock-uv" tools/bin/uv
"""
MOCK_UV = """#!/bin/sh
[ "$*" = "venv --seed --python {version} venv" ] && exec "{python}" -m venv venv
"""
FAULTY_CALLEE = """
def avg_pool2d_forward(x, size, stride):
    return x[:0]
_unpool = avg_pool2d_backward
def avg_pool2d_backward(dout, x, size, stride):
    return _unpool(dout.reshape(avg_pool2d_forward(x, size, stride).shape), x, size, stride)
"""


def extract_zip(zip_file, directory):
    with zipfile.ZipFile(zip_file) as archive:
        for entry in archive.infolist():
            Path(archive.extract(entry, directory)).chmod(entry.external_attr >> 16)


def build_autograder_image(tmp_path_factory, assignment, *options):
    """Gradescope's directory after setup.sh. It uses the tests' packages, so none is downloaded."""
    root = tmp_path_factory.mktemp("autograder")
    command = [sys.executable, "-P", "-m", "grader", "gradescope", assignment, *options]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    extract_zip(root / f"{assignment}-autograder.zip", root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    environment = {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(tmp_path_factory.mktemp("home")),
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
    }
    subprocess.run(["bash", root / "source" / "setup.sh"], env=environment, check=True)
    return root, environment


@pytest.fixture(scope="module")
def autograder_image(tmp_path_factory, shared_cache):
    return build_autograder_image(tmp_path_factory, "conv")


@pytest.fixture
def run_autograder(autograder_image, write_files):
    root, environment = autograder_image

    def run(files, patch=None):
        for directory in ("submission", "results"):
            shutil.rmtree(root / directory, ignore_errors=True)
            (root / directory).mkdir()
        write_files(root / "submission", files)
        name, suffix = patch or ("linux/seccomp.py", "")
        original = (module := root / "source/engine/grader/sandbox" / name).read_text()
        module.write_text(original + suffix)
        try:
            subprocess.run(["./run_autograder"], cwd=root, env=environment, check=True)
        finally:
            module.write_text(original)
        return json.loads((root / "results" / "results.json").read_text())

    return run


def test_the_zip_contains_a_key_and_the_reference_and_no_secret(autograder_image):
    with zipfile.ZipFile(autograder_image[0] / "conv-autograder.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert {"setup.sh", "run_autograder", "course/keys/conv.key"} <= files.keys()
    assert json.loads(files["course/keys/conv.reference"]).keys() == {"conv"}
    names = [name for name in files if not name.startswith("engine/") or "builtin" in name]
    assert not [name for name in names if "solutions" in name or "misconceptions" in name]
    assert b"torch" not in files["requirements.txt"]
    for data in files.values():
        assert os.environ["GRADER_SECRET"].encode() not in data


def test_scores_equal_those_of_the_grade_command(
    run_autograder, grader, make_correct_source, write_files, tmp_path
):
    text = make_correct_source("conv") + "\n_right = conv2d_backward\ndef conv2d_backward(*a):\n"
    text += "    dx, dw, db = _right(*a)\n    return dx, dw, db * float('nan')\n"
    text += FAULTY_CALLEE
    results = run_autograder({"hw/<b>conv.py": text})
    write_files(tmp_path, {"class/a/<b>conv.py": text})
    (local,) = grader("grade", "conv", "class", "--out", "marks", "--json").json()
    assert results["score"] == local["score"] == 80
    assert local["exercises"][5]["cause"] == "avg_pool2d_forward"
    assert results["extra_data"]["key"] == local["key"] and results["output_format"] == "text"
    assert [(t["name"], t["score"], t["output"]) for t in results["tests"]] == [
        (e["name"], e["score"], e["message"]) for e in local["exercises"]
    ]


@pytest.mark.parametrize("patch", [None, NO_LANDLOCK])
def test_the_key_and_the_results_are_inaccessible(patch, run_autograder, autograder_image):
    key, results = (
        autograder_image[0] / "source/course/keys/conv.key",
        autograder_image[0] / "results/results.json",
    )
    text = f"def conv2d_forward(*_):\n    raise ValueError(open('{key}', 'rb').read())\n"
    text += f"def conv2d_backward(*_):\n    open('{results}', 'w')\n"
    text += f"def avg_pool2d_forward(*_):\n    open('{key.with_suffix('.reference')}')\n"
    text += "def max_pool2d_forward(*_):\n    import os; os._exit(0)\n"
    text += "def max_pool2d_backward(*_):\n    return bytearray(1 << 30)\n"
    results_json = run_autograder({"conv.py": text}, patch)
    assert results_json["score"] == 0 and (
        results_json["extra_data"]["level"] == "sealed" or not patch
    )
    assert all(
        "PermissionError" in test["output"]
        for test in map(results_json["tests"].__getitem__, (0, 1, 4))
    )


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        (NO_SECCOMP, "cannot confine"),
        (("protocol.py", "\nimport os; os.kill(os.getpid(), 9)\n"), "was stopped"),
    ],
)
def test_a_grader_failure_gets_no_score(patch, reason, run_autograder, make_correct_source):
    results_json = run_autograder({"conv.py": make_correct_source("conv")}, patch)
    assert (
        "score" not in results_json
        and results_json["tests"] == []
        and reason in results_json["output"]
    )


def test_an_upload_without_code_scores_zero_with_a_reason(run_autograder):
    results_json = run_autograder({"conv.pdf": ""})
    assert results_json["score"] == 0 and results_json["extra_data"]["unmarked"]
    assert "only conv.pdf" in results_json["output"] and "upload it again" in results_json["output"]


@pytest.mark.parametrize(
    "statement", ["lazy import numpy", "try:\n    pass\nexcept KeyError, ValueError:\n    pass"]
)
def test_new_syntax_scores_the_same_as_in_grade(
    statement, run_autograder, grader, make_correct_source, write_files, tmp_path
):
    source = f"{make_correct_source('conv')}\n{statement}\n"
    write_files(tmp_path, {"class/a/conv.py": source})
    (local,) = grader("grade", "conv", "class", "--out", "marks", "--json").json()
    assert run_autograder({"conv.py": source})["score"] == local["score"] == 100


def test_setup_does_not_use_a_different_python3(autograder_image, colab_directory, tmp_path):
    root, environment = autograder_image
    version = sysconfig.get_python_version()
    extract_zip(root / "conv-autograder.zip", tmp_path / "source")
    for name, script in {
        "python3": MOCK_PYTHON3.format(python=colab_directory / "bin" / "python"),
        "mock-uv": MOCK_UV.format(python=sys.executable, version=version),
    }.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    environment = environment | {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    subprocess.run(["bash", tmp_path / "source" / "setup.sh"], env=environment, check=True)
    output = subprocess.check_output([tmp_path / "source/venv/bin/python", "--version"], text=True)
    assert output.startswith(f"Python {version}.")


def test_settings_use_format_1(autograder_image):
    settings = json.loads((autograder_image[0] / "source" / "settings.json").read_bytes())
    assert settings == {"format": 1, "assignment": "conv", "visibility": "visible"}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("settings.json", b'{"format": 1, "assi', "settings.json is missing or invalid"),
        ("settings.json", b'{"assignment": "\xff"}', "settings.json is missing or invalid"),
        ("settings.json", b'{"format": 1, "assignment": "conv"}', "`visibility`"),
        ("settings.json", b'{"format": 1, "assignment": 7}', "`$.assignment`"),
        ("settings.json", b'{"format": 2}', "`$.format`"),
        ("settings.json", b'{"format": 1, "assignment": "xyz", "visibility": "hidden"}', "xyz"),
        ("course/keys/conv.key", b"", "conv.key"),
    ],
)
def test_a_corrupt_autograder_file_gives_no_score(
    name, content, expected, autograder_image, run_autograder, capfd
):
    original = (path := autograder_image[0] / "source" / name).read_bytes()
    path.write_bytes(content)
    try:
        results_json = run_autograder({"conv.py": ""})
    finally:
        path.write_bytes(original)
    assert "score" not in results_json and results_json["extra_data"]["unmarked"]
    assert expected in results_json["output"] and "Traceback" not in capfd.readouterr().err


def test_rival_files_are_rejected_with_their_scores(run_autograder, make_correct_source):
    draft = "def conv2d_forward(*_):\n    return 0\n"
    results_json = run_autograder({"conv.py": draft, "final.py": make_correct_source("conv")})
    assert results_json["extra_data"]["unmarked"]
    assert "conv.py earns 0 and final.py earns 100" in results_json["output"]


def test_a_package_scores_the_same_as_in_grade(
    grader, package_course, make_package_files, find_solution_leaks, write_files, tmp_path_factory
):
    root, environment = build_autograder_image(tmp_path_factory, "mini", "--course", package_course)
    with zipfile.ZipFile(root / "mini-autograder.zip") as archive:
        leaks = find_solution_leaks({name: archive.read(name) for name in archive.namelist()})
    # Students cannot read this zip.
    assert {line for path, line in leaks if not path.endswith(".reference")} <= {"stride=7919"}

    files = make_package_files(("= (dout", "= -(dout"), ("::stride", "::2"))
    write_files(root / "submission", files)
    (root / "results").mkdir()
    subprocess.run(["./run_autograder"], cwd=root, env=environment, check=True)
    results = json.loads((root / "results" / "results.json").read_text())
    write_files(root / "class/s1", files)
    command = ("grade", "mini", "class", "--out", "out", "--json", "--course", package_course)
    (local,) = grader(*command, cwd=root).json()
    assert results["score"] == local["score"] == 72
    assert [(t["name"], t["score"], t["output"]) for t in results["tests"]] == [
        (e["name"], e["score"], e["message"]) for e in local["exercises"]
    ]
