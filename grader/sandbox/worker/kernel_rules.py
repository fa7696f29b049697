"""The rule that Triton kernels compute a function's result, and write all of it.

Code in this process could disable it, so this is a rule check and not security.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from traceback import walk_stack
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from grader.sandbox.worker import kernel_interpreter, reference_calls
from grader.sandbox.worker.call_monitor import CallMonitor

UNINITIALIZED_ALLOCATORS = {
    "empty",
    "empty_like",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
}
ALLOWED_OPERATIONS = UNINITIALIZED_ALLOCATORS | {
    *("zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full"),
    *("zero_", "fill_", "_unsafe_view", "lift_fresh"),
}
COPYING_OPERATIONS = {"clone", "copy_", "_to_copy"}
EXPORTING_METHODS = {"numpy", "tolist", "__array__", "__dlpack__"}
POISON_BITS = 0x7FD2_D2D0  # a quiet NaN in float32
RULE = "PyTorch may only allocate, fill and make views, so that your kernels do the work."


class OperationRule(TorchDispatchMode):
    """Rejects each operation that reads floating-point elements."""

    def __init__(self, monitor: CallMonitor, poisons: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._monitor, self._poisons = monitor, poisons

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # importing torch._dynamo takes seconds

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = function.overloadpacket.__name__
        is_view = function.is_view and function is not torch.ops.aten.view.dtype
        if not (is_view or name in ALLOWED_OPERATIONS) and any(
            map(_is_floating_tensor, tree_leaves((args, kwargs)))
        ):
            action = f"calls PyTorch's {name}"
            if name in COPYING_OPERATIONS:
                action = "copies a tensor in PyTorch, as `contiguous`, `reshape` and `to` may"
            _report_violation(self._monitor, action)
        result = function(*args, **kwargs or {})
        if self._poisons and name in UNINITIALIZED_ALLOCATORS:
            if result.dtype == torch.float32:
                result.view(torch.int32).fill_(POISON_BITS)
            else:  # so that no score depends on leftover memory
                result.fill_(torch.nan if result.is_floating_point() else 1)
        return result


class ExportRule(TorchFunctionMode):
    """Rejects the methods that give a CPU tensor's elements to Python without an operation."""

    def __init__(self, monitor: CallMonitor) -> None:
        self._monitor = monitor

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name in EXPORTING_METHODS and args and _is_floating_tensor(args[0]):
            _report_violation(self._monitor, f"reads a tensor with `{name}`")
        return function(*args, **kwargs or {})


def require_kernels(
    function: Callable[..., Any], monitor: CallMonitor, device: str
) -> Callable[..., Any]:
    """Wrap `function` in the rule. In the interpreter, an unwritten output raises RuntimeError."""

    def call_compiled(*args: Any, **kwargs: Any) -> Any:
        with OperationRule(monitor, poisons=False):
            return function(*args, **kwargs)

    def call_poisoned(*args: Any, **kwargs: Any) -> Any:
        with OperationRule(monitor, poisons=True), ExportRule(monitor):
            return function(*args, **kwargs)

    def call_interpreted(*args: Any, **kwargs: Any) -> Any:
        result = call_poisoned(*args, **kwargs)
        if (description := _describe_unwritten(result)) is None:
            return result
        kernel_interpreter.state.extends_grid = True
        try:
            with suppress(Exception):
                if _describe_unwritten(call_poisoned(*args, **kwargs)) is None:
                    description += "; a larger grid writes them"
        finally:
            kernel_interpreter.state.extends_grid = False
        raise RuntimeError(description)

    return call_interpreted if device == "cpu" else call_compiled


def _report_violation(monitor: CallMonitor, action: str) -> None:
    """A substitute for a faulty callee may read its arguments, to send them to the reference."""
    if all(
        frame.f_code.co_filename != reference_calls.__file__
        for frame, _ in walk_stack(sys._getframe())
    ):
        monitor.report_violation(f"It {action}. {RULE}")


def _is_floating_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _describe_unwritten(result: Any) -> str | None:
    for output in filter(_is_floating_tensor, tree_leaves(result)):
        if output.dtype == torch.float32 and len(
            indices := (output.view(torch.int32) == POISON_BITS).nonzero()
        ):
            return (
                f"no kernel wrote {len(indices)} of the {output.numel()} elements of an output, "
                f"starting at index {indices[0].tolist()}"
            )
    return None
