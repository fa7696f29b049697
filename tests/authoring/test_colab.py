"""The commands of a handout, on Python 3.12 with Google Colab's library versions."""

from email import message_from_string
from zipfile import Path as ZipPath

import pytest
from packaging.requirements import Requirement

COLAB_TORCH_VERSION = "2.11.0"
FLIPPED_KERNEL = """
_correct = conv2d_forward
def conv2d_forward(x, w, *args):
    return _correct(x, w[:, :, ::-1, ::-1], *args)
"""


def test_handout_metadata_accepts_colab_torch_and_omits_instructor_packages(builtin_handout):
    (wheel,) = builtin_handout.glob("*.whl")
    (info,) = (path for path in ZipPath(wheel).iterdir() if path.name.endswith(".dist-info"))
    metadata = message_from_string((info / "METADATA").read_text())
    requirements = {r.name: r for r in map(Requirement, metadata.get_all("Requires-Dist"))}
    assert metadata["Requires-Python"] == ">=3.12"
    assert metadata.get_all("Provides-Extra") == ["torch"]
    assert COLAB_TORCH_VERSION in requirements["torch"].specifier
    assert str(requirements["torch"].marker) == 'extra == "torch"'
    assert str(requirements["pyseccomp"].marker) == 'sys_platform == "linux"'
    assert requirements.keys().isdisjoint({"distributed", "python-dateutil", "pyyaml", "ruff"})


def test_pip_replaces_no_colab_package(colab, tmp_path):
    assert colab.run_command("python --version", tmp_path).stdout.startswith("Python 3.12.")
    assert {"numpy==2.1.3", "ipython==7.34.0"} < colab.preinstalled_packages
    assert colab.preinstalled_packages < colab.list_packages()


def test_check_and_submit_work(colab, make_correct_source, grader, tmp_path):
    assert colab.run_command("grader start conv", tmp_path).returncode == 0
    source_file = tmp_path / "conv" / "conv.py"
    directory = source_file.parent

    source_file.write_text(make_correct_source("conv") + FLIPPED_KERNEL)
    assert "flip" in colab.run_command("grader check", directory).stdout
    assert "1 failed, 5 passed" in colab.run_command("python -m pytest", directory).stdout

    source_file.write_text(make_correct_source("conv"))
    assert "Score: 100 / 100" in colab.run_command("grader check", directory).stdout
    assert "Receipt: " in colab.run_command("grader submit --student s1", directory).stdout
    (archive,) = directory.glob("*.zip")
    (tmp_path / "class").mkdir()
    archive.rename(tmp_path / "class" / archive.name)
    (result,) = grader("grade", "conv", "class", "--out", "results", "--json").json()
    assert result["score"] == 100


def test_quiz_records_answers(colab, tmp_path):
    before = colab.run_command("grader quiz progress", tmp_path)
    # Practice is unseeded, so select a family whose every variant accepts an integer.
    command = "grader quiz practice --topic conv-parameters --count 1"
    practice = colab.run_command(command, tmp_path, input="1\n2\n")
    after = colab.run_command("grader quiz progress", tmp_path)
    assert (before.returncode, practice.returncode, after.returncode) == (0, 0, 0)
    assert after.stdout != before.stdout
    assert colab.run_command("python -m grader.quiz.web.server", tmp_path).returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        "verify",
        "grade conv . --out x",
        "gradescope conv",
        "quiz export moodle x.xml",
        "review .",
        "similarity .",
        "term term.toml --out x",
    ],
)
def test_instructor_commands_fail_without_an_import_error(command, colab, tmp_path):
    process = colab.run_command(f"grader {command}", tmp_path)
    assert process.returncode == 2 and "this is a handout" in process.stderr
