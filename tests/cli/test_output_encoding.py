"""No character gives a traceback in any output encoding, and JSON output stays lossless."""

import json
import os
import subprocess
import sys

import pytest

TEXT = "Łucja 王 ✅ 😀"
SOURCE = f"def median(values):\n    raise ValueError({TEXT!r})\n"
ENCODINGS = ["cp1252", "cp437", "shift_jis", "ascii", "utf-8:strict", "utf-16"]


@pytest.fixture(params=ENCODINGS)
def run_encoded(request, write_submission, tmp_path):
    """Return a function that runs a command with its streams in one encoding."""
    write_submission("").write_text(SOURCE, "utf-8")

    def run(*arguments):
        process = subprocess.run(
            [sys.executable, "-m", "grader", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": request.param},
            input="",
            capture_output=True,
            encoding=request.param.partition(":")[0],
            errors="backslashreplace",
        )
        assert "Traceback" not in process.stderr, process.stderr
        return process

    return run


def test_text_output_escapes_what_the_encoding_lacks(run_encoded):
    process = run_encoded("check", "stats.py")
    assert process.returncode == 1 and "Score: 0" in process.stdout
    assert any(form in process.stdout for form in ("✅", "\\u2705", "\\xe2\\x9c\\x85"))
    assert run_encoded("start", "stats", os.fsdecode(TEXT.encode() + b"\xff")).returncode == 0
    assert run_encoded(TEXT).returncode == 2


def test_json_output_is_lossless(run_encoded, tmp_path):
    for student in (TEXT, "bo"):
        (tmp_path / "class" / student).mkdir(parents=True)
        (tmp_path / "class" / student / "stats.py").write_text(SOURCE, "utf-8")
    _, result = json.loads(run_encoded("grade", "stats", "class", "--out", TEXT, "--json").stdout)
    assert result["student"] == TEXT and TEXT in result["exercises"][0]["message"]
