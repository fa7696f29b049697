"""Describing a loaded submission to the parent process, which validates it as a `LoadReport`."""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

from grader.sandbox.protocol import MAX_SKIPPED_STATEMENTS, is_student_file
from grader.sandbox.worker.loader import Loader

METHOD_TYPES = (FunctionType, staticmethod, classmethod)


def build_load_report(
    loader: Loader, functions: Mapping[str, Callable[..., Any]]
) -> dict[str, Any]:
    related: list[tuple[int, str]] = []
    unrelated: list[tuple[int, str]] = []
    skipped_by_step = {skipped.step: skipped for skipped in reversed(loader.context.skipped)}
    for step, skipped in sorted(skipped_by_step.items()):
        (related if loader.affects_exercises(skipped) else unrelated).append((step, skipped.reason))
    student_functions = {
        name
        for namespace in loader.namespaces
        for name, value in namespace.items()
        if isinstance(value, FunctionType) and get_student_function(value)
    }
    return {
        "functions": {
            name: {
                "dependencies": list(loader.dependencies[name]),
                "signature": _describe_signature(function),
                "locations": _list_locations(function),
                "calls_student_code": len(loader.dependencies[name] & student_functions) > 1,
            }
            for name, function in functions.items()
        },
        "skipped": related[:MAX_SKIPPED_STATEMENTS],
        "function_names": list(student_functions),
        "unrelated_count": len(unrelated),
        "first_unrelated": unrelated[0] if unrelated else None,
        "replacements": loader.context.replacements,
    }


def get_student_function(function: Callable[..., Any]) -> FunctionType | None:
    """Return the submission's own function behind any decorators, or None if there is none."""
    inner = inspect.unwrap(function)
    if isinstance(inner, FunctionType) and is_student_file(inner.__code__.co_filename):
        return inner
    return None


def _list_locations(target: Callable[..., Any]) -> list[tuple[str, int]]:
    """Code that is not the submission's has no file. A class with no function has no location."""
    if isinstance(target, type):
        members: list[Any] = [m for m in vars(target).values() if isinstance(m, METHOD_TYPES)]
        functions = list(filter(None, map(get_student_function, members)))
    elif function := get_student_function(target):
        functions = [function]
    else:
        return [("", 0)]
    return [(f.__code__.co_filename, f.__code__.co_firstlineno) for f in functions]


def _describe_signature(function: Callable[..., Any]) -> dict[str, Any] | None:
    """`inspect.signature` would evaluate annotations, which may name an unavailable package."""
    if (inner := get_student_function(function)) is None:
        return None
    code = inner.__code__
    parameters = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(reversed(parameters), reversed(inner.__defaults__ or ())))
    return {
        "parameters": parameters,
        "defaults": {name: reprlib.repr(value) for name, value in defaults.items()},
        "location": (code.co_filename, code.co_firstlineno),
        "is_variadic": bool(code.co_flags & inspect.CO_VARARGS),
    }
