"""The reference layers applied to a single image, and their worked arithmetic."""

from typing import Any

import numpy as np

from grader.quiz.templates import terms, value_text

PIXELS = range(0, 6)
SIGNED = (-3, -2, -1, 1, 2, 3)
WEIGHTS = (-2, -1, 0, 1, 2, 3)


def make_batch(planes: Any) -> Any:
    """Convert an (H, W) or (C, H, W) array to a batch of one."""
    return np.array(planes, dtype=float, ndmin=4)


def convolve_image(m: Any, x: Any, w: Any, b: float = 0, stride: int = 1, padding: int = 0) -> Any:
    layer = np.array([float(b)]), (stride, stride), (padding, padding)
    return m.conv2d_forward(make_batch(x), make_batch(w), *layer)[0, 0]


def extract_windows(x: Any, side: int, stride: int) -> list[tuple[str, Any]]:
    """Return each output element's label and its input window."""
    tops, lefts = (range(0, length - side + 1, stride) for length in x.shape)
    return [
        (f"O({i},{j})", x[top : top + side, left : left + side])
        for i, top in enumerate(tops)
        for j, left in enumerate(lefts)
    ]


def sums(x: Any, w: Any, stride: int = 1, b: int = 0, name: str = "O") -> list[str]:
    """Format each output's sum of products."""
    bias = f" {'-' if b < 0 else '+'} {abs(b)}" if b else ""
    return [
        f"{name}{label[1:]} = {terms(window, w)}{bias} = {value_text((window * w).sum() + b)}"
        for label, window in extract_windows(x, len(w), stride)
    ]
