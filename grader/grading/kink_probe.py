"""Detecting finite differences of an element-wise, piecewise linear function, such as ReLU.

Such a difference can be exact on every test case. It shows at magnitudes that no case has: inside
the step around the kink, and where the step is lost to rounding. An analytic gradient with an
epsilon also changes near the kink, so that alone is no evidence.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

# Returns one output, as a row for each of the magnitudes given to every element of one argument.
Probe = Callable[[Sequence[float]], np.ndarray]

MODERATE_MAGNITUDES = tuple(1.1 + 0.137 * index for index in range(12))
SMALL_MAGNITUDES = tuple(2.0**-power for power in range(60))
HUGE_MAGNITUDE = 2.0**55  # absorbs any step below 1, and its square fits in float32
SUBNORMAL_MAGNITUDE = 2.0**-1030  # its reciprocal overflows, but a relative step is not yet 0
TINY_MAGNITUDE = 2.0**-1070
SCREENING_MAGNITUDES = (1.1, 1100.0, TINY_MAGNITUDE)
MIN_RAMP_LEVELS = 6  # a threshold gives 2
MIN_NOISE, MAX_NOISE = 1e-14, 3e-8  # relative: above float64's rounding, and below float32's


def is_finite_difference(probe: Probe) -> bool:
    base, large, tiny = probe(SCREENING_MAGNITUDES)
    if not base.any() or not _is_close(large, base) or _is_close(tiny, base):
        return False
    subnormal, huge = probe((SUBNORMAL_MAGNITUDE, HUGE_MAGNITUDE))
    if _is_close(subnormal, base) and np.isnan(tiny[base != 0]).all():
        return True  # a relative step underflows, which gives 0 / 0
    levels = np.unique(np.nan_to_num(probe(SMALL_MAGNITUDES)), axis=0)
    return len(levels) >= MIN_RAMP_LEVELS and (
        not np.nan_to_num(huge).any() or _has_cancellation_noise(probe(MODERATE_MAGNITUDES), base)
    )


def _is_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    return bool(np.abs(actual - expected).max() < 0.01 * np.abs(expected).max())


def _has_cancellation_noise(rows: np.ndarray, base: np.ndarray) -> bool:
    """Noise goes both up and down. The bias that an epsilon causes is monotonic."""
    changes = np.diff(rows, axis=0)[:, base != 0] / base[base != 0]
    is_noisy = (changes > MIN_NOISE).any(axis=0) & (changes < -MIN_NOISE).any(axis=0)
    return bool(is_noisy.any() and np.abs(changes).max() < MAX_NOISE)
