"""Stored cases under unittest. Writes results.json to the current (submission) directory."""

import importlib
import os
import sys
import unittest
from pathlib import Path
from typing import Any

import stored
from gradescope_utils.autograder_utils import (  # type: ignore[import-not-found]
    decorators,
    json_test_runner,
)


def make_test(name: str) -> Any:
    def test(self: unittest.TestCase) -> None:
        submission = importlib.import_module(os.environ["ASSIGNMENT"])
        stored.check_function(name, getattr(submission, name))

    test.__doc__ = name
    return decorators.weight(1)(test)


if __name__ == "__main__":
    sys.path.append(".")
    tests = {f"test_{name}": make_test(name) for name in stored.load_cases()}
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(
        type("Tests", (unittest.TestCase,), tests)
    )
    with Path("results.json").open("w") as results:
        json_test_runner.JSONTestRunner(stream=results).run(suite)
