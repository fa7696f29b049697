"""Monitoring calls between a submission's exercises, for rule checks and root cause analysis.

This runs in the worker, where a submission could disable it, so it is not a security boundary.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from inspect import getattr_static
from traceback import walk_stack
from types import FunctionType
from typing import Any, NoReturn

from grader.core.values import SourceLocation
from grader.sandbox.protocol import Target, is_student_file


class RuleViolation(BaseException):
    """Not an Exception, so that the student's `except Exception` does not catch it."""


class CallMonitor:
    def __init__(self, targets: Mapping[str, Target]) -> None:
        self._names: dict[tuple[str, str], list[str]] = {}  # several exercises may share a target
        for name, target in targets.items():
            self._names.setdefault((target.module, target.qualname), []).append(name)
        self.target_names = {target.qualname.rpartition(".")[2] for target in targets.values()}
        self._wrappers: dict[int, object] = {}  # by id
        self.start_batch(())

    def start_batch(self, timed_out_names: Collection[str], name: str = "") -> None:
        self.called: set[str] = set()
        self.substitutes: dict[str, Callable[..., Any]] = {}  # by exercise
        self._current_name = name
        self.timed_out_names = timed_out_names
        self.violation = ""
        self.violation_frames: list[SourceLocation] = []

    def report_violation(self, message: str, frames: Iterable[SourceLocation] = ()) -> NoReturn:
        """Cite `frames`, or else the submission's lines on the current stack."""
        self.violation = message  # persists even if the exception is caught
        stack = (
            (frame.f_code.co_filename, lineno) for frame, lineno in walk_stack(sys._getframe())
        )
        self.violation_frames = list(frames) or [f for f in stack if is_student_file(f[0])][3::-1]
        raise RuleViolation(message)

    def wrap_exercises(self, namespace: dict[str, Any]) -> None:
        """Wrap each newly defined exercise in the module `namespace`, under all of its aliases."""
        for (module, qualname), names in self._names.items():
            if module and module != getattr(namespace.get("__spec__"), "name", None):
                continue
            if "." in qualname:
                self._wrap_method(namespace, qualname, names)
            elif self._is_unwrapped(function := namespace.get(qualname)):
                aliases = [alias for alias, value in namespace.items() if value is function]
                namespace.update(dict.fromkeys(aliases, self._wrap_function(names, function)))

    def _wrap_method(self, namespace: dict[str, Any], qualname: str, names: list[str]) -> None:
        class_name, *nested, attribute = qualname.split(".")
        owner = namespace.get(class_name)
        for name in nested:
            owner = getattr_static(owner, name, None)
        if not isinstance(owner, type):
            return
        member = getattr_static(owner, attribute, None)
        if isinstance(member, staticmethod | classmethod):
            if self._is_unwrapped(member.__func__):
                setattr(owner, attribute, type(member)(self._wrap_function(names, member.__func__)))
        elif isinstance(member, FunctionType) and self._is_unwrapped(member):
            setattr(owner, attribute, self._wrap_function(names, member))

    def _is_unwrapped(self, value: object) -> bool:
        """A class is never wrapped, since that would break `isinstance` and its subclasses."""
        return callable(value) and id(value) not in self._wrappers and not isinstance(value, type)

    def _wrap_function(self, names: list[str], function: Any) -> Callable[..., Any]:
        @wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._current_name not in names:
                self.called.update(names)
                for name in self.substitutes.keys() & names if self.substitutes else ():
                    return self.substitutes[name](*args, **kwargs)
                if all(name in self.timed_out_names for name in names):
                    # An infinite loop costs only one timeout.
                    raise TimeoutError(f"{names[0]} does not finish")
            return function(*args, **kwargs)

        if not isinstance(function, FunctionType):  # `wraps` omits methods, such as `cache_clear`
            public_names = (name for name in dir(function) if name[0] != "_")
            vars(wrapper).update({name: getattr(function, name, None) for name in public_names})
        self._wrappers[id(wrapper)] = wrapper
        return wrapper
