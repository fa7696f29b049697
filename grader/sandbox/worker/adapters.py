"""Adapting an exercise's function to take and return plain values, in workers and for keys."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from grader.core.values import split_outputs
from grader.sandbox.protocol import Target, WorkerConfig

DEVICE_MEMORY_SHARE = 0.45


def initialize_device(config: WorkerConfig) -> None:
    """Run an operation on the device, so that its driver initialises before seccomp applies."""
    if "torch" in config.packages:
        import torch

        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        if config.device == "cuda":  # the baseline's worker shares the device
            torch.cuda.set_per_process_memory_fraction(DEVICE_MEMORY_SHARE)
        square = torch.randn(64, 64, device=config.device)
        (square @ square).tanh().cpu()


def has_cuda_error() -> bool:
    """Return whether a kernel has failed, after which every CUDA call in this process fails."""
    try:
        sys.modules["torch"].cuda.synchronize()
    except RuntimeError:
        return True
    return False


def takes_module(driver: Callable[..., Any] | None) -> bool:
    code = getattr(driver, "__code__", None)
    return code is not None and code.co_varnames[: code.co_argcount][:1] == ("module",)


def bind_driver(
    driver: Callable[..., Any] | None, module: object, function: Callable[..., Any]
) -> Callable[..., Any]:
    if driver is None:
        return function
    return partial(driver, module if takes_module(driver) else function)


def adapt_function(
    function: Callable[..., Any],
    target: Target,
    takes_tensors: bool,
    device: str = "cpu",
    use_float64: bool = False,
) -> Callable[..., Any]:
    if target.mutated:
        function = _return_mutated_arguments(function, target)
    if not takes_tensors and "torch._C" not in sys.modules:
        return function
    from grader.sandbox.worker.tensors import wrap_array_outputs, wrap_tensor_inputs

    if takes_tensors:
        function = wrap_tensor_inputs(function, device, use_float64)
    # Where PyTorch is allowed, any function may return a tensor.
    return wrap_array_outputs(function)


def _return_mutated_arguments(function: Callable[..., Any], target: Target) -> Callable[..., Any]:
    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        outputs = split_outputs(result, target.return_count) if target.return_count else []
        outputs += (args[i] if 0 <= i < len(args) else kwargs.get(n) for i, n in target.mutated)
        return tuple(outputs) if len(outputs) > 1 else outputs[0]

    return wrapper
