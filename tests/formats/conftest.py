"""The files in v1/ were written by release 0.1.0 (commit 334185a). Never regenerate them."""

import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def v1():
    return Path(__file__).with_name("v1")


@pytest.fixture
def term(v1, tmp_path):
    """The course `minimal`, the submissions `class` and their output directory `marks`."""
    with tarfile.open(v1 / "term.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def regrade(grader, term):
    def run(*options):
        return grader("grade", "stats", "class", "--out", "marks", "--course", "minimal", *options)

    return run
