"""Triton's interpreter, with a bounds check on every memory access and a GPU's TF32 rounding.

Unmodified, it dereferences real addresses, so a missing mask corrupts the process.
"""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch

# Each buffer has its own range of virtual addresses, so that no overrun reaches another buffer.
BUFFER_BITS = 44
BUFFER_START = 1 << (BUFFER_BITS - 1)  # within its range, which leaves room for negative offsets
TF32_MASK = np.uint32(0xFFFF_E000)
COMPILED_PRECISIONS = ("tf32", "tf32x3", "ieee", "bf16x3", "bf16x6")
LIBDEVICE_FUNCTIONS = (
    "tanh",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log1p",
    "sqrt",
    "sinh",
    "cosh",
)


class Buffer(NamedTuple):
    name: str
    address: int
    byte_count: int
    element_size: int


@dataclass
class LaunchState:
    buffers: list[Buffer] = field(default_factory=list)  # of the current launch
    names: dict[int, str] = field(default_factory=dict)  # parameter names, by tensor id
    extends_grid: bool = False  # add a program on each axis, and skip out-of-bounds accesses


state = LaunchState()


@cache
def enable_interpreter() -> None:
    """Make `triton.jit` interpret. Call this before Triton is imported, since it uses `jit` too."""
    os.environ["TRITON_INTERPRET"] = "1"
    interpreter: Any = import_module("triton.runtime.interpreter")
    interpreter.triton.knobs.runtime.interpret = True  # even if a submission resets the variable
    language = interpreter.tl
    # Triton would patch `tl` again for each launch and each nested call, at about 2 ms each.
    interpreter._patch_lang(SimpleNamespace(__globals__={"tl": language, "core": language.core}))
    interpreter._patch_lang = lambda _: SimpleNamespace(restore=lambda: None)
    # Triton 3.6 converts a one-element array with `int`, which current NumPy refuses.
    language.tensor.__index__ = lambda scalar: int(scalar.handle.data.item())
    # Autotuning needs a device, so the first configuration is used.
    sys.modules["triton.runtime.autotuner"].Autotuner._bench = _skip_benchmark
    _patch_launch(interpreter)
    _patch_memory_access(interpreter)
    _patch_dot(interpreter)
    libdevices = ("triton.language.extra.libdevice", "triton.language.extra.cuda.libdevice")
    for module in map(import_module, libdevices):
        for name in LIBDEVICE_FUNCTIONS:
            setattr(module, name, partial(_apply_elementwise, interpreter, getattr(np, name)))


def _skip_benchmark(*_: Any, **__: Any) -> list[float]:
    return [0.0]


def _apply_elementwise(interpreter: Any, function: Callable[..., Any], block: Any) -> Any:
    handle = interpreter.TensorHandle(function(block.handle.data), block.handle.dtype)
    return interpreter.tl.tensor(handle, block.type)


def _patch_launch(interpreter: Any) -> None:
    executor, convert = interpreter.GridExecutor, interpreter._implicit_cvt
    launch = executor.__call__

    def convert_argument(argument: Any) -> Any:
        converted = convert(argument)
        if isinstance(argument, torch.Tensor):
            storage, name = argument.untyped_storage(), state.names.get(id(argument), "a tensor")
            offset = argument.data_ptr() - storage.data_ptr() if argument.numel() else 0
            converted.handle.data[0] = (len(state.buffers) << BUFFER_BITS) + BUFFER_START + offset
            state.buffers.append(
                Buffer(name, storage.data_ptr(), storage.nbytes(), argument.element_size())
            )
        return converted

    def launch_checked(self: Any, *args: Any, **kwargs: Any) -> None:
        parameters = inspect.signature(self.fn).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()}
        arguments = defaults | dict(zip(parameters, args)) | kwargs
        state.buffers, state.names = [], {id(value): name for name, value in arguments.items()}
        grid = self.grid(arguments) if callable(self.grid) else self.grid
        self.grid = tuple(size + state.extends_grid for size in grid)
        try:
            with np.errstate(all="ignore"):
                launch(self, *args, **kwargs)
        except interpreter.InterpreterError as wrapper:
            error: BaseException = wrapper
            while isinstance(error, interpreter.InterpreterError) and error.__cause__:
                error = error.__cause__  # it has the kernel's own line
            raise error from None

    executor.__call__, interpreter._implicit_cvt = launch_checked, convert_argument
    # The tensors are already on the host, so nothing is copied.
    executor._init_args_hst = lambda _, args, kwargs: (args, kwargs)
    executor._restore_args_dev = lambda *_: None


def _patch_memory_access(interpreter: Any) -> None:
    native = interpreter._interpreter

    def load(pointers: np.ndarray, mask: np.ndarray, *rest: Any) -> Any:
        return native.load(*_translate_pointers("tl.load reads", pointers, mask), *rest)

    def store(pointers: np.ndarray, values: np.ndarray, mask: np.ndarray) -> Any:
        addresses, mask = _translate_pointers("tl.store writes", pointers, mask)
        return native.store(addresses, values, mask)

    def atomic_rmw(operation: Any, pointers: np.ndarray, values: Any, mask: Any, order: Any) -> Any:
        addresses, mask = _translate_pointers("an atomic operation writes", pointers, mask)
        return native.atomic_rmw(operation, addresses, values, mask, order)

    def atomic_cas(pointers: np.ndarray, *rest: Any) -> Any:
        addresses, mask = _translate_pointers("tl.atomic_cas writes", pointers, np.array(True))
        if not mask.all():
            raise IndexError("tl.atomic_cas writes out of bounds")
        return native.atomic_cas(addresses, *rest)

    checked = dict(load=load, store=store, atomic_rmw=atomic_rmw, atomic_cas=atomic_cas)
    interpreter._interpreter = SimpleNamespace(**vars(native) | checked)


def _translate_pointers(
    access: str, pointers: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the real addresses and the mask. Raise IndexError for a lane out of bounds."""
    virtual = pointers.astype(np.int64)
    mask = np.broadcast_to(mask, virtual.shape).astype(bool)
    table = np.array([(b.address, b.byte_count) for b in state.buffers] or [(0, 0)])
    indices = np.clip(virtual >> BUFFER_BITS, 0, len(table) - 1)
    offsets = virtual - (indices << BUFFER_BITS) - BUFFER_START
    is_inside = (offsets >= 0) & (offsets < table[indices, 1])
    if (is_invalid := mask & ~is_inside).any() and not state.extends_grid:
        buffer = state.buffers[indices[is_invalid][0]]
        is_unmasked = mask.all() and is_inside.any()
        raise IndexError(
            f"{access} out of bounds{', with no lane masked' if is_unmasked else ''}: element "
            f"{offsets[is_invalid][0] // buffer.element_size} of {buffer.name}, whose size is "
            f"{buffer.byte_count // buffer.element_size}"
        )
    return (table[indices, 0] + offsets).astype(np.uint64), mask & is_inside


def _patch_dot(interpreter: Any) -> None:
    builder = interpreter.interpreter_builder
    builder.options = replace(
        builder.options,
        allowed_dot_input_precisions=COMPILED_PRECISIONS,
        sanitize_overflow=False,  # it takes half of the time, and reports only in debug mode
    )
    create_dot = type(builder).create_dot

    def truncate_to_tf32(handle: Any) -> Any:
        if handle.data.dtype != np.float32:
            return handle
        return replace(handle, data=(handle.data.view(np.uint32) & TF32_MASK).view(np.float32))

    def create_rounded_dot(
        self: Any, a: Any, b: Any, total: Any, precision: Any, *rest: Any
    ) -> Any:
        if precision.name == "TF32":
            a, b = truncate_to_tf32(a), truncate_to_tf32(b)
        return create_dot(self, a, b, total, precision, *rest)

    type(builder).create_dot = create_rounded_dot
