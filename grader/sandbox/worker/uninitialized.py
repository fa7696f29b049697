"""Filling `np.empty` with a recognisable NaN, so that no score depends on leftover memory."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from grader.core.values import SourceLocation
from grader.sandbox.protocol import UNINITIALIZED_BITS, is_student_file

UNINITIALIZED_NAN = np.uint64(UNINITIALIZED_BITS).view(np.float64)
UNINITIALIZED_BYTE = 0x55


def poison_empty_arrays(locations: dict[SourceLocation, None]) -> None:
    """Replace `np.empty` and `np.empty_like`. Each line that calls one is added to `locations`."""

    def wrap_allocator(allocate: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(allocate)
        def allocate_poisoned(*args: Any, **kwargs: Any) -> Any:
            array, caller = allocate(*args, **kwargs), sys._getframe(1)
            if (
                is_student_file(filename := caller.f_code.co_filename)
                and array.dtype.kind in "fciu"
            ):
                array.fill(UNINITIALIZED_NAN if array.dtype.kind in "fc" else UNINITIALIZED_BYTE)
                locations[filename, caller.f_lineno] = None
            return array

        return allocate_poisoned

    vars(np).update(empty=wrap_allocator(np.empty), empty_like=wrap_allocator(np.empty_like))
