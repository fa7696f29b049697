"""The worker's side of a timed trial. Only the parent process measures time."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch

OFFSET_COUNT = 1 << 14
ALIGNMENT = 64  # in elements, as an allocator gives. Triton compiles for each alignment
REDUCED_SIZE = 4096  # approximate; a larger result would take a measurable time to send
GPU_GROUP_SIZE = 16  # unsigned sums average rounding errors out, so these have few terms


def run_trial(
    function: Callable[..., Any],
    device: str,
    parameters: list[str],
    settings: dict[str, Any],
    array_specs: dict[str, tuple[tuple[int, ...], float]],
    call_count: int,
    seed: int,
    use_float64: bool,
    copies_inputs: bool,
) -> Any:
    """Call `function` `call_count` times on inputs derived from `seed`; sum the reduced outputs."""
    rng = random.Random(seed)

    def sample_tensor(shape: tuple[int, ...], scale: float) -> torch.Tensor:
        """Return a slice of a pool. Generating or copying values could take as long as the call."""
        size, start = math.prod(shape), rng.randrange(OFFSET_COUNT) * ALIGNMENT
        values = _create_random_pool(device, size, scale)[start : start + size].view(shape)
        if use_float64:  # Apple's GPUs have no float64
            return values.to("cpu" if device == "mps" else device).double()
        return values.clone() if copies_inputs else values

    totals: list[Any] = []
    for _ in range(call_count):
        arguments = settings | {name: sample_tensor(*spec) for name, spec in array_specs.items()}
        args = [arguments.pop(name) for name in parameters if name in arguments]
        result = function(*args, **arguments)
        outputs = result if isinstance(result, tuple | list) else [result]
        reduced = [_reduce_output(torch.as_tensor(o), device, sample_tensor) for o in outputs]
        totals = [a + b for a, b in zip(totals, reduced, strict=True)] if totals else reduced
    if device == "cuda":  # work pending on another stream would slow the baseline's trial
        torch.cuda.synchronize()
    return totals if len(totals) > 1 else totals[0]


@lru_cache(maxsize=16)
def _create_random_pool(device: str, size: int, scale: float) -> torch.Tensor:
    generator = torch.Generator("cuda" if device == "cuda" else "cpu").manual_seed(size)
    pool = torch.empty(
        size + OFFSET_COUNT * ALIGNMENT, dtype=torch.float32, device=generator.device
    )
    return pool.normal_(0, scale, generator=generator).to(device)


def _reduce_output(
    output: torch.Tensor, device: str, sample_tensor: Callable[..., torch.Tensor]
) -> torch.Tensor:
    """Reduce `output` to about REDUCED_SIZE elements with a random weighted sum.

    The reduction is non-linear, so no product can be skipped. Signed weights keep rounding visible.
    """
    output = output.detach()
    if device == "cuda" and output.is_floating_point() and not output.numel() % GPU_GROUP_SIZE:
        # One pass over the output, where `abs` and the product would take three.
        magnitudes = torch.linalg.vector_norm(output.reshape(GPU_GROUP_SIZE, -1), 1, 0)
    else:
        magnitudes = output.abs()
    size = magnitudes.numel()
    row_count = math.gcd(size, 1 << (size // REDUCED_SIZE).bit_length() >> 1 or 1)
    weights = sample_tensor((row_count,), 1.0)
    reduced: torch.Tensor = weights @ magnitudes.to(weights).reshape(row_count, -1)
    return reduced
