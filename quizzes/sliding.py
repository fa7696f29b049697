"""Figures of a window that slides over a grid. Those for a prompt leave the output as "?"."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from planes import sums

from grader.quiz.figures import Cells, Frame, box, cells, diagram, frame
from grader.quiz.templates import join, value_text


def get_window_indices(side: int, stride: int, i: int, j: int) -> list[tuple[int, int]]:
    """Return the input indices that output (i, j) reads."""
    return [(i * stride + down, j * stride + across) for down, across in np.ndindex(side, side)]


def format_factors(w: Any) -> list[str]:
    return [f"×({weight:g})" if weight < 0 else f"×{weight:g}" for weight in w.flat]


def build_unknown_output(
    x: Any, side: int, stride: int, i: int = 0, j: int = 0, name: str = "O"
) -> Cells:
    rows = np.full([(length - side) // stride + 1 for length in x.shape], "")
    rows[i, j] = "?"
    return cells(name, rows, picked=[(i, j)])


def build_partial_output(name: str, output: Any, i: int, j: int) -> Cells:
    """Return the output grid, filled in row by row as far as (i, j)."""
    rows = [
        [v if (r, c) <= (i, j) else "" for c, v in enumerate(row)] for r, row in enumerate(output)
    ]
    return cells(name, rows, picked=[(i, j)])


def build_kernel_figure(
    x: Any, w: Any, stride: int = 1, padding: int = 0, i: int = 0, j: int = 0
) -> Frame:
    x, window = np.pad(x, padding), get_window_indices(len(w), stride, i, j)
    return frame(
        f"The window of $O({i},{j})$." + " Dashed elements are padding." * bool(padding),
        cells("I", x, padding=padding, lit=window),  # factors would show whether K is flipped
        cells("K", w),
        build_unknown_output(x, len(w), stride, i, j),
        stands_in=True,
    )


def build_convolution_frames(
    x: Any, w: Any, answer: Any, stride: int = 1, padding: int = 0, b: int = 0, names: str = "K O"
) -> Iterator[Frame]:
    x, (kernel_name, output_name) = np.pad(x, padding), names.split()
    for (i, j), equation in zip(np.ndindex(answer.shape), sums(x, w, stride, b, output_name)):
        window = get_window_indices(len(w), stride, i, j)
        yield frame(
            f"${equation}$",
            cells("I", x, padding=padding, lit=window, notes=format_factors(w)),
            cells(kernel_name, w, lit=np.ndindex(w.shape)),
            build_partial_output(output_name, answer, i, j),
        )


def build_relu_frames(x: Any, w: Any, b: int, output: Any, answer: Any) -> Iterator[Frame]:
    yield from build_convolution_frames(x, w, output, b=b)
    negative = np.argwhere(output < 0)
    yield frame(
        "The ReLU turns each negative value into 0.",
        cells("O", output, lit=negative),
        cells("ReLU(O)", answer, picked=negative),
    )


def build_input_gradient_frames(w: Any, dout: Any, answer: Any) -> Iterator[Frame]:
    """Each output's gradient is added to its own window of the input's."""
    total = np.zeros(answer.shape)
    for i, j in np.ndindex(dout.shape):
        part = dout[i, j] * w
        total[i : i + len(w), j : j + len(w)] += part
        notes = [f"{value:+g}" for value in part.flat]
        yield frame(
            f"Add $dO({i},{j}) = {dout[i, j]:g}$ times $K$ to the window of that output.",
            cells("dO", dout, picked=[(i, j)]),
            cells("K", w, lit=np.ndindex(w.shape)),
            cells("dI", total, lit=get_window_indices(len(w), 1, i, j), notes=notes),
        )


def build_pooling_figure(x: Any, size: int, stride: int) -> Frame:
    first = cells("I", x, lit=get_window_indices(size, stride, 0, 0))
    caption = f"The first window. It moves by {stride} at a time."
    return frame(caption, first, build_unknown_output(x, size, stride), stands_in=True)


def build_pooling_frames(
    x: Any, size: int, stride: int, answer: Any, summary: str
) -> Iterator[Frame]:
    for i, j in np.ndindex(answer.shape):
        lit = get_window_indices(size, stride, i, j)
        values = join([x[index] for index in lit], ", ")
        largest = [index for index in lit if summary == "max" and x[index] == answer[i, j]]
        yield frame(
            f"$O({i},{j}) = {summary}({values}) = {value_text(answer[i, j])}$",
            cells("I", x, lit=lit, picked=largest),
            build_partial_output("O", answer, i, j),
        )


def build_pooling_gradient_figure(x: Any, size: int, stride: int, dout: Any) -> Frame:
    first = cells("I", x, lit=get_window_indices(size, stride, 0, 0))
    caption = "The first window, and the gradient of its output."
    return frame(caption, first, cells("dO", dout, lit=[(0, 0)]), stands_in=True)


def build_max_gradient_frames(
    x: Any, size: int, stride: int, dout: Any, answer: Any
) -> Iterator[Frame]:
    filled = np.full(x.shape, "", object)
    for i, j in np.ndindex(dout.shape):
        lit = get_window_indices(size, stride, i, j)
        largest = max(lit, key=lambda index: x[index])
        for index in lit:
            filled[index] = answer[index]
        yield frame(
            f"The maximum is {x[largest]:g}. It gets the whole gradient, ${dout[i, j]:g}$.",
            cells("I", x, lit=lit, picked=[largest]),
            cells("dO", dout, picked=[(i, j)]),
            cells("dI", filled, lit=lit, picked=[largest]),
        )


def build_patch_figure(x: Any, size: int, stride: int) -> Frame:
    first = cells("I", x, lit=get_window_indices(size, stride, 0, 0))
    return frame("The patch that goes into column 0.", first, stands_in=True)


def build_im2col_frames(x: Any, size: int, stride: int, column: int) -> Iterator[Frame]:
    across, columns = (len(x) - size) // stride + 1, []
    for number in range(column + 1):
        lit = get_window_indices(size, stride, *divmod(number, across))
        columns.append([x[index] for index in lit])
        yield frame(
            f"Patch {number}, in row-major order, is column {number}.",
            cells("I", x, lit=lit),
            cells("columns", zip(*columns), picked=[(row, number) for row in range(len(lit))]),
        )


def build_row_figure(n: int, k: int, stride: int = 1, padding: int = 0) -> Frame:
    """Draw one row of the image, to scale, under the kernel's first two positions."""
    unit = min(22, 380 / (n + 2 * padding))
    edge, width, reach = padding * unit, (n + 2 * padding) * unit, (stride + k) * unit
    shapes = [
        box("", k * unit / 2, 36, k * unit, 16, "lit"),
        box(f"$F = {k}$", reach + 32, 36, tone="bare"),
        box("", reach - k * unit / 2, 14, k * unit, 16, "picked"),
        box(f"moved by $S = {stride}$", reach + 68, 14, 130, tone="bare"),
        *(box("", edge + (index + 0.5) * unit, 60, unit, 20) for index in range(n)),
        box(f"$W = {n}$", width / 2, 86, tone="bare"),
    ]
    caption = "One row of the image, and the kernel's first two positions."
    if padding:
        shapes += [box("", x, 60, edge, 20, "dashed") for x in (edge / 2, width - edge / 2)]
        shapes += [box(f"$P = {padding}$", x, 86, 44, tone="bare") for x in (20, width - 20)]
        caption += " The dashed ends are padding."
    return frame(caption, diagram(f"A kernel {k} wide, on a row of {n} pixels", *shapes))
