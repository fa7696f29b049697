"""Detecting the state that a call leaves behind, so that no other exercise runs in it."""

from __future__ import annotations

import builtins
import pickle
import sys
import threading
import warnings
import zlib
from collections.abc import Collection, Sequence
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.protocol import PROCESS_STATE, is_student_file

UNTRACKED_TYPES = (ModuleType, int, float, str)  # compared by identity alone


class StateTracker:
    def __init__(self, namespaces: Sequence[dict[str, Any]], names: Collection[str]) -> None:
        """Track the globals called `names` in `namespaces`, and the process's settings."""
        self._namespaces, self._names = namespaces, names
        self._globals = self._capture_globals()
        values = (value for entries in self._globals.values() for value, _ in entries)
        modules = {value for value in values if isinstance(value, ModuleType)}
        # Of a library, only the attributes that the submission names are tracked, by identity.
        self._libraries = [vars(m) for m in {builtins, *modules} if not self._is_students(m)]
        self._attributes = self._capture_attributes()
        self._settings = _capture_settings()

    def collect_changes(self) -> list[str]:
        """Return the globals that changed since the last call, and PROCESS_STATE if it did."""
        before, self._globals = self._globals, self._capture_globals()
        changed = [
            name
            for name in before.keys() | self._globals.keys()
            if not _are_equal(before.get(name, []), self._globals.get(name, []))
        ]
        attributes = self._capture_attributes()
        is_patched = len(attributes) != len(self._attributes) or not all(
            map(is_, attributes, self._attributes)
        )
        return changed + [PROCESS_STATE] * (is_patched or self._settings != _capture_settings())

    def _capture_globals(self) -> dict[str, list[tuple[Any, object]]]:
        captured: dict[str, list[tuple[Any, object]]] = {}
        for namespace in self._namespaces:
            for name in namespace.keys() & self._names:
                value = namespace[name]
                captured.setdefault(name, []).append((value, _compute_checksum(value)))
        return captured

    def _capture_attributes(self) -> list[Any]:
        """Modules are left out, since a package gains one whenever a submodule is imported."""
        return [
            library[name]
            for library in self._libraries
            for name in self._names
            if name in library and type(library[name]) is not ModuleType
        ]

    def _is_students(self, module: ModuleType) -> bool:
        return any(vars(module) is namespace for namespace in self._namespaces)


def _are_equal(old: list[tuple[Any, object]], new: list[tuple[Any, object]]) -> bool:
    return len(old) == len(new) and all(a[0] is b[0] and a[1] == b[1] for a, b in zip(old, new))


def _capture_settings() -> list[object]:
    settings: list[object] = [
        *(sys.stdin, sys.stdout, sys.stderr, sys.getrecursionlimit(), list(warnings.filters)),
        *[getattr(stream, "closed", False) for stream in (sys.stdin, sys.stdout, sys.stderr)],
        *(np.geterr(), np.get_printoptions(), threading.active_count()),
    ]
    if torch := sys.modules.get("torch"):
        settings += torch.get_default_dtype(), torch.is_grad_enabled(), torch.get_default_device()
    return settings


def _compute_checksum(value: Any) -> object:
    """Return an object that compares unequal once anything inside `value` has changed."""
    if isinstance(value, FunctionType):
        if not (value := _list_function_state(value)):
            return None
    elif isinstance(value, UNTRACKED_TYPES):
        return None
    checksum = _Checksum()
    try:
        _StatePickler(checksum, pickle.HIGHEST_PROTOCOL).dump(value)
    except Exception:  # a generator or a lock, for example, which may have changed
        return object()
    return checksum.value


def _list_function_state(function: FunctionType) -> list[Any]:
    """Return the attributes, default values and closure of `function` and of what it wraps."""
    attributes = dict(vars(function))
    wrapped = attributes.pop("__wrapped__", None)
    state: list[Any] = [attributes]
    if is_student_file(function.__code__.co_filename):
        state += function.__defaults__, function.__kwdefaults__, function.__closure__
    state += _list_function_state(wrapped) if isinstance(wrapped, FunctionType) else [wrapped]
    return list(filter(None, state))


def _is_class_data(name: str) -> bool:
    """Python, `enum` and `abc` keep their own attributes under the names that this excludes."""
    return not (name[:1] == name[-1:] == "_" or name == "_abc_impl")


class _Checksum:
    value = 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)


class _StatePickler(pickle.Pickler):
    """Writes code objects by identity, with the mutable data attached to them. Nothing loads it."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return int, (id(value),), _list_function_state(value)
        if isinstance(value, type) and value.__module__ not in ("builtins", "numpy"):
            data = [item for name, item in vars(value).items() if _is_class_data(name)]
            return int, (id(value),), data * (value.__module__ not in sys.stdlib_module_names)
        if isinstance(value, ModuleType | property | staticmethod | classmethod):
            return int, (id(value),)
        if type(value).__name__ == "cell":
            return int, (id(value),), [value.cell_contents]
        if type(value).__name__ == "_lru_cache_wrapper":
            return int, (value.cache_info().currsize,)
        return NotImplemented
