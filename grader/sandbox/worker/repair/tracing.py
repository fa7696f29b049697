"""Recording which lines a call runs, and the kind of each variable there."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import FrameType
from typing import Any

INTEGER, FLOAT, SEQUENCE, ARRAY, OTHER = "integer", "float", "sequence", "array", "other"
MAX_VISITS = 3  # of one line that are inspected


def classify_value(value: Any) -> str:
    """Return one of the kinds above. That of an array ends with its number of axes."""
    if isinstance(value, Integral):
        return INTEGER
    if isinstance(value, Real):
        return FLOAT
    if isinstance(value, tuple | list):
        return SEQUENCE
    return f"{ARRAY}{value.ndim}" if hasattr(type(value), "ndim") else OTHER


class Trace:
    def __init__(self, filenames: Collection[str]) -> None:
        # By file and line: the kind of each variable that is bound when the line starts.
        self.variables: dict[str, dict[int, dict[str, str]]] = {name: {} for name in filenames}
        self.event_count = 0  # a repeatable measure of the work done
        self._visits: defaultdict[tuple[str, int], int] = defaultdict(int)

    @contextmanager
    def record(self) -> Iterator[None]:
        sys.settrace(self._trace_call)
        try:
            yield
        finally:
            sys.settrace(None)

    def _trace_call(self, frame: FrameType, *_: object) -> Any:
        self.event_count += 1
        return self._trace_line if frame.f_code.co_filename in self.variables else None

    def _trace_line(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self.event_count += 1
            filename, line = frame.f_code.co_filename, frame.f_lineno
            self._visits[filename, line] += 1
            if self._visits[filename, line] <= MAX_VISITS:
                kinds = self.variables[filename].setdefault(line, {})
                for name, value in frame.f_locals.items():
                    if name.isidentifier():
                        kinds.setdefault(name, classify_value(value))
                    if name == "self":
                        for attribute, item in getattr(value, "__dict__", {}).items():
                            if not attribute.startswith("_"):
                                kinds.setdefault(f"self.{attribute}", classify_value(item))
        return self._trace_line
