"""Max and average pooling."""

from typing import Any

import numpy as np
import sliding
from planes import extract_windows, make_batch

from grader import Options, grid, question


def working(x: Any, size: int, stride: int, summary: str) -> list[str]:
    return [
        f"{name} = {summary}({', '.join(f'{cell:.0f}' for cell in cells.flat)})"
        f" = {getattr(cells, summary)():g}"
        for name, cells in extract_windows(x, size, stride)
    ]


@question(
    """Apply {size}×{size} max pooling with stride {stride} and no padding.
    > I = {x}""",
    given=dict(
        size=(2, 2, 3),
        stride=(1, 2, 2),
        x=lambda dice, size, stride: dice.grid(size + stride, size + stride, range(-9, 10)),
    ),
    where=lambda answer: len(np.unique(answer)) > 1,
    about="conv.max_pool2d_forward",
    mistakes="maximum-of-magnitudes minimum-for-maximum window-ignores-stride "
    "maximum-starts-at-zero",
    figure=sliding.build_pooling_figure,
    frames=lambda x, size, stride, answer: sliding.build_pooling_frames(
        x, size, stride, answer, "max"
    ),
)
def max_pooling(m: Any, x: Any, size: int, stride: int) -> Any:
    """Each output is the largest value in its window. Compare signed values, not absolute values.
    > {working(x, size, stride, "max")}
    > O = {answer}"""
    return m.max_pool2d_forward(make_batch(x), (size, size), (stride, stride))[0, 0]


@question(
    """Apply 2×2 average pooling with stride 2 and no padding.
    > I = {x}""",
    given=dict(size=[2], stride=[2], x=grid(4, 4, range(10))),
    about="conv.avg_pool2d_forward",
    mistakes="average-not-divided average-divided-by-height maximum-for-average average-floored "
    "window-ignores-stride",
    decimals=2,
    figure=sliding.build_pooling_figure,
    frames=lambda x, size, stride, answer: sliding.build_pooling_frames(
        x, size, stride, answer, "mean"
    ),
    calculator=False,
)
def average_pooling(m: Any, x: Any, size: int, stride: int) -> Any:
    """Each output is its window's sum, divided by its 4 elements.
    > {working(x, size, stride, "mean")}
    > O = {answer}"""
    return m.avg_pool2d_forward(make_batch(x), (size, size), (stride, stride))[0, 0]


@question(
    "A {n}×{n} input with {c} channels goes through {size}×{size} max pooling with stride {stride} "
    "and no padding. What is the output's channels × height × width?",
    given=dict(n=range(9, 57), c=(6, 16, 32, 64), size=(2, 3), stride=(2, 2, 3)),
    where=lambda size, stride, answer: stride <= size and answer[0] != answer[1],
    about="shapes.network_summary",
    mistakes="size-rounds-up size-misses-first-position summary-pool-merges-channels",
    slips={
        "You also reduce the number of channels. Each channel is pooled separately, so that "
        "number does not change.": (lambda answer, stride: (answer[0] // stride, *answer[1:]))
    },
)
def pooled_shape(m: Any, n: int, c: int, size: int, stride: int) -> Any:
    """Pooling keeps all {c} channels, and drops the rows and columns after the last complete
    window.
    > side = floor(({n} - {size}) / {stride}) + 1 = {answer[1]}"""
    return m.network_summary((1, c, n, n), [("pool", (size, size), (stride, stride))])[0][0][1:]


@question(
    "A {4 * size}×{4 * size} feature map is 0 except for a 1 at row {i}, column {j}, counting "
    "from 0. It goes through {size}×{size} max pooling with stride {size}. Which shifts of the "
    "1 leave the output unchanged?",
    given=dict(
        size=(2, 3, 4),
        i=lambda dice, size: dice.pick(range(size, 3 * size)),
        j=lambda dice, size: dice.pick(range(size, 3 * size)),
        steps=lambda dice: dice.picks((1, 1, 2), 4),
    ),
    where=lambda answer: 0 < len(answer.right) < 4,
    about="conv.max_pool2d_forward",
)
def shift_and_pooling(size: int, i: int, j: int, steps: list[int]) -> Options:
    """The output is unchanged only if the 1 stays in its window. That window covers rows
    {i - i % size} to {i - i % size + size - 1} and columns {j - j % size} to
    {j - j % size + size - 1}."""
    directions = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    why, harmless = {}, []
    for step, (name, (down, across)) in zip(steps, directions.items()):
        row, column = i + step * down, j + step * across
        stays = (row // size, column // size) == (i // size, j // size)
        window = "the same" if stays else "another"
        why[f"{step} {name}"] = f"Row {row}, column {column} is in {window} window."
        harmless += [f"{step} {name}"] * stays
    return Options(why, harmless)


@question(
    """A layer applied 2×2 max pooling with stride 2 to the input $I$. Given the gradient $dO$ of
    the output, what is the gradient $dI$ of the input?
    > I = {x}, dO = {dout}""",
    given=dict(
        size=[2],
        stride=[2],
        x=grid(2, 4, range(1, 10), distinct=True),
        dout=grid(1, 2, (-8, -4, 4, 8, 12), distinct=True),
    ),
    about="conv.max_pool2d_backward",
    mistakes="gradient-to-whole-window gradient-shared-evenly gradient-to-window-corner "
    "maximum-passed-back gradient-to-losers",
    figure=sliding.build_pooling_gradient_figure,
    frames=sliding.build_max_gradient_frames,
)
def max_pooling_backward(m: Any, x: Any, dout: Any) -> Any:
    """Only a window's maximum affects its output. So the gradient is {dout[0, 0]} at the position
    of the {x[:, :2].max()}, {dout[0, 1]} at the position of the {x[:, 2:].max()}, and 0 elsewhere.
    > dI = {answer}"""
    return m.max_pool2d_backward(make_batch(dout), make_batch(x), (2, 2), (2, 2))[0, 0]


@question(
    """An input of 2 rows and 3 columns went through 2×2 average pooling with stride 1. Given the
    gradient $dO$ of the output, what is the gradient $dI$ of the input?
    > dO = {dout}""",
    given=dict(size=[2], stride=[1], dout=grid(1, 2, range(-20, 41, 4), distinct=True)),
    where=lambda dout: dout.all(),
    about="conv.avg_pool2d_backward",
    mistakes="average-not-divided average-divided-by-height overlap-overwritten",
)
def average_pooling_backward(m: Any, dout: Any) -> Any:
    """Each element of a window gets 1/4 of that window's upstream gradient. The middle column is in
    both windows.
    > {dout[0, 0]}/4 + {dout[0, 1]}/4 = {answer[0, 1]}
    > dI = {answer}"""
    return m.avg_pool2d_backward(make_batch(dout), np.zeros((1, 1, 2, 3)), (2, 2), (1, 1))[0, 0]
