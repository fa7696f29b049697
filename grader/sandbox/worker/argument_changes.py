"""Finding the submission's functions that change an argument in place."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np

from grader.core.nested import map_leaves
from grader.core.values import EncodedValue
from grader.sandbox.worker.introspection import get_student_function


@contextmanager
def watch_arguments(
    namespaces: Sequence[dict[str, Any]], isolated_names: Collection[str]
) -> Iterator[dict[tuple[str, str], None]]:
    """Collect each (function, parameter) that is changed, for calls through a global name.

    The functions in `isolated_names` receive copies, so that their callers see no change.
    """
    changes: dict[tuple[str, str], None] = {}
    originals = [
        (namespace, name, value)
        for namespace in namespaces
        for name, value in namespace.items()
        if isinstance(value, FunctionType) and get_student_function(value)
    ]
    for namespace, name, function in originals:
        namespace[name] = _wrap_function(function, changes, isolated_names)
    try:
        yield changes
    finally:
        for namespace, name, function in originals:
            namespace[name] = function


def _wrap_function(
    function: Callable[..., Any],
    changes: dict[tuple[str, str], None],
    isolated_names: Collection[str],
) -> Callable[..., Any]:
    inner = get_student_function(function)
    assert inner is not None
    name, parameters = inner.__name__, inner.__code__.co_varnames[: inner.__code__.co_argcount]

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if name in isolated_names:
            args, kwargs = map_leaves(_copy_array, (args, kwargs))
        arguments = dict(zip(parameters, args)) | kwargs
        before = {parameter: _encode_argument(value) for parameter, value in arguments.items()}
        result = function(*args, **kwargs)
        for parameter, value in arguments.items():
            if _encode_argument(value) != before[parameter]:
                changes[name, parameter] = None
        return result

    vars(wrapper).update(vars(function))
    return wrapper


def _is_tensor(value: Any) -> bool:
    return "torch._C" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _copy_array(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.clone() if _is_tensor(value) else value


def _encode_argument(value: Any) -> EncodedValue:
    return EncodedValue.from_value(map_leaves(lambda v: v.tolist() if _is_tensor(v) else v, value))
