"""The convolution layers on which `speed` and `kernels` are timed."""

from collections.abc import Iterator
from typing import Any

from grader import Noise

LAYERS = {  # channels, side, filters, kernel, stride, padding, and the batch on a CPU and on a GPU
    "LeNet C3": (6, 14, 16, 5, 1, 0, 48, 8192),
    "VGG 3x3, 64 channels": (64, 28, 64, 3, 1, 1, 2, 256),
    "AlexNet-like 11x11, stride 4": (3, 115, 48, 11, 4, 2, 3, 512),
}


def list_timed_layers(*, gpu: bool) -> Iterator[tuple[str, int, dict[str, Any], tuple[int, ...]]]:
    """Yield each layer's label, FLOPs, arguments except the bias, and output shape."""
    for name, (C, side, F, K, stride, padding, *batches) in LAYERS.items():
        N, out, fan_in = batches[gpu], (side + 2 * padding - K) // stride + 1, C * K * K
        # Weights are scaled as in training. Larger ones magnify float32's rounding.
        arguments = {
            "x": Noise((N, C, side, side)),
            "w": Noise((F, C, K, K), fan_in**-0.5),
            "stride": (stride, stride),
            "padding": (padding, padding),
        }
        yield f"{name}, batch {N}", 2 * N * F * out * out * fan_in, arguments, (N, F, out, out)
