"""Small networks for questions, in the form that `network_summary` takes."""

from typing import Any

from grader.quiz.figures import Arrow, Box, Frame, arrow, box, diagram, frame

Layers = list[tuple[Any, ...]]


def make_conv_layer(filters: int, kernel: int, padding: int = 0) -> tuple[Any, ...]:
    return "conv", filters, (kernel, kernel), (1, 1), (padding, padding)


POOL = "pool", (2, 2), (2, 2)


def describe_layer(layer: tuple[Any, ...]) -> str:
    if layer[0] == "conv":
        _, filters, (kernel, _), _, (padding, _) = layer
        return f"{filters} filters of {kernel}×{kernel}, stride 1, padding {padding}"
    return "2×2 max pooling, stride 2" if layer == POOL else f"dense, {layer[1]} units"


def listing(layers: Layers) -> list[list[str]]:
    return [
        ["Layer", "What"],
        *([str(n), describe_layer(layer)] for n, layer in enumerate(layers, 1)),
    ]


def summary(m: Any, channels: int, side: int, layers: Layers) -> list[list[str]]:
    rows = zip(*m.network_summary((1, channels, side, side), layers))
    return [
        ["Layer", "Output", "Values", "Parameters"],
        *(
            [str(number), "×".join(map(str, shape[1:])), str(values), str(parameters)]
            for number, (shape, parameters, values) in enumerate(rows, 1)
        ),
    ]


def build_stack_figure(n: int, layers: Layers, outputs: list[str] | None = None) -> Frame:
    """Draw `layers` below an RGB input. A prompt omits `outputs`, their output shapes."""
    shapes: list[Box | Arrow] = [box(f"image, 3×{n}×{n}", 0, 0, 140, 28, "plain", rounded=True)]
    names = [f"{number}. {describe_layer(layer)}" for number, layer in enumerate(layers, 1)]
    for row, layer in enumerate(layers):
        y = 46 * (row + 1)
        shapes += [
            arrow((0, y - 32), (0, y - 15)),
            box(str(row + 1), -150, y, 16, tone="bare"),
            box(describe_layer(layer), 0, y, 270, 28, "plain" if layer == POOL else "lit"),
        ]
        if outputs:
            shapes += [arrow((135, y), (150, y)), box(outputs[row], 192, y, 82, 28, "picked")]
    caption = "Each layer's output, as channels × height × width." if outputs else ""
    return frame(caption, diagram("; ".join(names), *shapes), stands_in=True)


def build_stack_solution_frames(m: Any, n: int, layers: Layers) -> list[Frame]:
    return [build_stack_figure(n, layers, [row[1] for row in summary(m, 3, n, layers)[1:]])]
