"""Converting test cases to calls, and serialising the calls for a worker."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.core.nested import map_leaves
from grader.core.values import Column
from grader.declarations import Arguments

Call = tuple[tuple[Any, ...], Arguments]


class Batch(NamedTuple):
    """Calls to one function."""

    name: str
    calls: bytes  # pickled
    size: int
    output_count: int  # values returned by each call
    expected_columns: Sequence[Column] = ()  # never sent to the worker
    traced_indices: Sequence[int] = ()  # calls checked for numerical differentiation
    traces_lines: bool = False  # those calls are checked at each line, not only at each call
    timed: bool = False
    timeout: float | None = None  # for one call, if not the assignment's
    # Unless None, changes to arguments are reported, and the functions named receive copies.
    isolated_names: Sequence[str] | None = None

    @classmethod
    def from_calls(cls, name: str, calls: Sequence[Call], output_count: int) -> Batch:
        return cls(name, pickle_calls(calls), len(calls), output_count)

    def build_request(self) -> dict[str, Any]:
        return dict(
            name=self.name,
            calls=self.calls,
            output_count=self.output_count,
            timed=self.timed,
            traced_indices=self.traced_indices,
            traces_lines=self.traces_lines,
            isolated_names=self.isolated_names,
        )

    def slice_calls(self, indices: range) -> Batch:
        calls = pickle.loads(self.calls)[indices.start : indices.stop]
        return self._replace(
            calls=pickle_calls(calls),
            size=len(calls),
            expected_columns=[column.slice_cases(indices) for column in self.expected_columns],
            traced_indices=[indices.index(i) for i in self.traced_indices if i in indices],
        )


def build_call(arguments: Arguments, parameters: list[str]) -> Call:
    """Return `(args, kwargs)`, positional where possible because students rename parameters."""
    kwargs = dict(arguments)
    args = []
    for name in parameters:
        if name not in kwargs:
            break
        args.append(kwargs.pop(name))
    return tuple(args), kwargs


def pickle_calls(calls: Sequence[Call]) -> bytes:
    """Serialise `calls` so that each array loads writable and C-contiguous."""
    pickler = pickle.Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {np.ndarray: _reduce_array}
    # A value that is passed twice must load as two. The memo is kept, since it shares each dtype.
    pickler.dump(map_leaves(_detach_array, calls))
    return file.getvalue()


def _detach_array(value: Any) -> Any:
    return value.view() if isinstance(value, np.ndarray) else value


def _reduce_array(array: np.ndarray) -> tuple[Any, ...]:
    """NumPy's own reduction keeps Fortran order and the read-only flag, and loads half as fast."""
    return np.ndarray, (array.shape, array.dtype, bytearray(array.tobytes()))
