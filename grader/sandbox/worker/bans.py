"""Banning PyTorch's built-in operations and autograd, through whichever API they are called.

Code in this process could undo either, so this is a rule check and not security.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from grader.sandbox.worker.call_monitor import CallMonitor

BACKENDS = ("CPU", "MkldnnCPU", "CUDA", "MPS")
AUTOGRAD_MESSAGE = "It uses autograd. Work out the gradients yourself."
Library: Any = torch.library.Library
_libraries: dict[str, Any] = {}  # a kernel override lasts only as long as its Library object


def ban_operations(pattern: str, monitor: CallMonitor) -> None:
    """Override kernels matching `pattern`. A dispatch mode misses fused layers and threads."""

    def reject_operation(name: str, *_: Any, **__: Any) -> NoReturn:
        message = f"It uses PyTorch's built-in {name}, which this assignment rules out."
        monitor.report_violation(message)

    for operation in filter(re.compile(pattern).search, torch._C._dispatch_get_all_op_names()):
        namespace, name = operation.split("::")
        if namespace not in _libraries:
            _libraries[namespace] = Library(namespace, "IMPL")
        for backend in BACKENDS:
            # Skip the kernels that PyTorch itself registers from Python.
            if f"{namespace}/{name}/{backend}" not in torch.library._impls:
                kernel = partial(reject_operation, name.partition(".")[0])
                _libraries[namespace].impl(name, kernel, backend)


def forbid_autograd(function: Callable[..., Any], monitor: CallMonitor) -> Callable[..., Any]:
    """Wrap `function` to reject recording a graph on this thread, or running one on any thread."""
    rejecting_engine = SimpleNamespace(
        run_backward=lambda *_, **__: monitor.report_violation(AUTOGRAD_MESSAGE)
    )
    variable: Any = torch.autograd.Variable

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        sequence_number = torch._C._autograd._get_sequence_nr()
        engine, variable._execution_engine = variable._execution_engine, rejecting_engine
        try:
            result = function(*args, **kwargs)
        finally:
            variable._execution_engine = engine
        if torch._C._autograd._get_sequence_nr() != sequence_number:
            monitor.report_violation(AUTOGRAD_MESSAGE)
        return result

    return wrapper
