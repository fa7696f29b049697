"""An instructor's test of one function on stored cases. Every peer uses its comparison."""

import os
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np


@cache
def load_cases() -> dict[str, list[tuple[Any, Any, Any]]]:
    stored: dict[str, list[Any]] = pickle.loads(Path(os.environ["STORED_CASES"]).read_bytes())
    return stored


def assert_close(actual: Any, expected: Any) -> None:
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair)
    else:
        assert np.shape(actual) == expected.shape, (
            f"shape {np.shape(actual)}, expected {expected.shape}"
        )
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-8)


def check_function(name: str, function: Callable[..., Any]) -> None:
    """Raise AssertionError at the first failing case."""
    for args, kwargs, expected in load_cases()[name]:
        assert_close(function(*args, **kwargs), expected)
