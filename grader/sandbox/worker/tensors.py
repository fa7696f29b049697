"""Calling a PyTorch function on arrays. Only assignments that use tensors import this."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch

from grader.core.arrays import BFLOAT16, get_dtype_name
from grader.core.nested import map_leaves

OUT_OF_MEMORY_MESSAGES = ("out of memory", "can't allocate memory", "bad_alloc")


def wrap_tensor_inputs(
    function: Callable[..., Any], device: str, use_float64: bool
) -> Callable[..., Any]:
    """Pass arrays as tensors. `use_float64` selects between single and double precision."""
    real_dtype = torch.float64 if use_float64 else torch.float32
    dtypes = {
        **dict.fromkeys(("float32", "float64"), real_dtype),
        **dict.fromkeys(("complex64", "complex128"), real_dtype.to_complex()),
        "bfloat16": torch.bfloat16,
    }

    def to_tensor(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        return torch.tensor(value, dtype=dtypes.get(get_dtype_name(value.dtype)), device=device)

    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(*map_leaves(to_tensor, args), **map_leaves(to_tensor, kwargs))

    return wrapper


def wrap_array_outputs(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return map_leaves(convert_tensor, function(*args, **kwargs))
        except RuntimeError as error:
            if any(message in str(error) for message in OUT_OF_MEMORY_MESSAGES):
                raise MemoryError from error
            raise

    return wrapper


def convert_tensor(value: Any) -> Any:
    """Return a tensor as an array, and any other `value` unchanged.

    float32 becomes float64, because a student's float32 corresponds to the reference's float64.
    """
    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().cpu()
    if tensor.dtype == torch.bfloat16:
        return tensor.float().numpy(force=True).view(BFLOAT16)
    if tensor.is_complex():
        tensor = tensor.to(torch.complex128)
    elif tensor.is_floating_point() and tensor.dtype != torch.float16:
        tensor = tensor.double()
    return tensor.numpy(force=True)  # `force` resolves a lazy conjugate
