"""Sliding-window geometry: strategies, fixed examples and conditions for image layers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader import Draw
from grader.declarations import Exercise

Pair = tuple[int, int]
# A student's loops iterate over each window of each sample and channel, or filter. This limit
# lets any two of those sizes be 3 or more together; the fixed examples have them all large at once.
MAX_WINDOWS = 12


class Axis(NamedTuple):
    """The window geometry along one spatial axis."""

    size: int
    kernel: int
    stride: int
    padding: int

    @property
    def max_offset(self) -> int:
        """The largest offset at which the window fits in the padded input."""
        return self.size + 2 * self.padding - self.kernel

    @property
    def output_size(self) -> int:
        return self.max_offset // self.stride + 1


class WindowGeometry(NamedTuple):
    shape: tuple[int, ...]
    kernel: Pair
    stride: Pair
    padding: Pair = (0, 0)

    @property
    def axes(self) -> list[Axis]:
        return list(map(Axis, self.shape[2:], self.kernel, self.stride, self.padding))

    @property
    def output_shape(self) -> Pair:
        vertical, horizontal = self.axes
        return vertical.output_size, horizontal.output_size

    def count_windows(self, channel_count: int) -> int:
        return self.shape[0] * channel_count * math.prod(self.output_shape)


def draw_axis(draw: Draw, padded: bool) -> Axis:
    """Draw the size last, so that every axis is valid and few have many windows to loop over."""
    kernel = draw.choice(1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5)
    stride = draw.choice(1, 1, 1, 1, 2, 2, 2, 3, 4)
    step_count = draw.choice(0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3)
    span = kernel + step_count * stride + draw.integer(0, stride - 1)
    padding = min(draw.choice(0, 0, 1, 1, 2, 2, 3), (span - 1) // 2) if padded else 0
    return Axis(span - 2 * padding, kernel, stride, padding)


def draw_count(draw: Draw) -> int:
    """Draw a sample, channel or filter count. A student's loops multiply them, so few are 3."""
    return draw.choice(1, 1, 1, 1, 2, 2, 2, 2, 3)


def draw_geometry(draw: Draw, *, padded: bool = True) -> WindowGeometry:
    horizontal = draw_axis(draw, padded)
    # Code that assumes square shapes must pass some case, or no condition could be inferred.
    square = draw.choice(False, False, False, False, True)
    vertical = horizontal if square else draw_axis(draw, padded)
    size, kernel, stride, padding = zip(vertical, horizontal)
    geometry = WindowGeometry((draw_count(draw), draw_count(draw), *size), kernel, stride, padding)
    draw.assume(geometry.count_windows(geometry.shape[1]) <= MAX_WINDOWS)
    return geometry


def draw_layer(draw: Draw) -> dict[str, Any]:
    """Draw the arguments of a convolution's forward pass."""
    geometry, filters = draw_geometry(draw), draw_count(draw)
    draw.assume(geometry.count_windows(filters) <= MAX_WINDOWS)
    return {
        "x": draw.array(*geometry.shape),
        "w": draw.array(filters, geometry.shape[1], *geometry.kernel),
        "b": draw.array(filters),
        "stride": geometry.stride,
        "padding": geometry.padding,
    }


def draw_layer_gradient(draw: Draw, forward: Callable[..., Any]) -> dict[str, Any]:
    """Draw the arguments of a convolution's backward pass."""
    layer = draw_layer(draw)
    dout = draw.array(*forward(**layer).shape)
    del layer["b"]
    return {"dout": dout, **layer}


# Small random cases seldom combine every feature, so every key gets these: two with overlaps,
# leftovers and sizes that differ, one whose windows reach the ends of a wide padding, and one whose
# padding is much larger than its kernel.
EDGE_CASE_GEOMETRIES = [
    WindowGeometry((2, 3, 4, 7), (3, 4), (2, 3), (1, 2)),
    WindowGeometry((3, 2, 4, 6), (4, 3), (3, 2), (2, 1)),
    WindowGeometry((1, 1, 2, 3), (5, 7), (3, 4), (3, 4)),
    WindowGeometry((1, 1, 1, 1), (1, 1), (3, 3), (3, 3)),
]


def make_distinct_array(*shape: int) -> np.ndarray:
    """Return fixed, distinct values of both signs: cubing permutes the residues modulo 1013."""
    cubes = (np.arange(np.prod(shape)) + 100 * sum(shape)) ** 3 % 1013
    return (cubes.reshape(shape) - 506.5) / 200


def add_edge_case_examples(forward: Exercise, backward: Exercise) -> None:
    filters = 4
    for geometry in EDGE_CASE_GEOMETRIES:
        shape, kernel, stride, padding = geometry
        x, w = make_distinct_array(*shape), make_distinct_array(filters, shape[1], *kernel)
        forward.example(x=x, w=w, b=make_distinct_array(filters), stride=stride, padding=padding)
        dout = make_distinct_array(shape[0], filters, *geometry.output_shape)
        backward.example(dout=dout, x=x, w=w, stride=stride, padding=padding)


Conditions = dict[str, Callable[[WindowGeometry], bool]]

WINDOW_CONDITIONS: Conditions = {
    "there is more than one sample": lambda s: s.shape[0] > 1,
    "there is more than one channel": lambda s: s.shape[1] > 1,
    "there is more than one window": lambda s: max(s.output_shape) > 1,
    "the input is not square": lambda s: s.shape[2] != s.shape[3],
    "the output is not square": lambda s: s.output_shape[0] != s.output_shape[1],
    "the window is not square": lambda s: s.kernel[0] != s.kernel[1],
    "the window has more than one element": lambda s: max(s.kernel) > 1,
    "a stride is more than 1": lambda s: max(s.stride) > 1,
    "the stride differs between the axes": lambda s: s.stride[0] != s.stride[1],
    "windows overlap": lambda s: any(a.stride < a.kernel and a.output_size > 1 for a in s.axes),
    "the last window ends before the edge of the input": lambda s: any(
        a.max_offset % a.stride for a in s.axes
    ),
}
PADDING_CONDITIONS: Conditions = {
    "the padding is 0 on an axis": lambda s: 0 in s.padding,
    "there is padding": lambda s: max(s.padding) > 0,
    "the padding is more than 1": lambda s: max(s.padding) > 1,
    "the padding differs between the axes": lambda s: s.padding[0] != s.padding[1],
    "the padding is at least the kernel size": lambda s: any(a.padding >= a.kernel for a in s.axes),
}


GROUPS: Conditions = {
    "both strides are 1": lambda s: s.stride == (1, 1),
    "the strides are equal": lambda s: s.stride[0] == s.stride[1],
    "the window is square": lambda s: s.kernel[0] == s.kernel[1],
}
GROUP_SHARE = 0.2


def add_groups(exercise: Exercise, get_geometry: Callable[..., WindowGeometry]) -> None:
    """Give partial credit to code that handles only the common geometries."""
    for text, predicate in GROUPS.items():
        exercise.group(
            text,
            lambda predicate=predicate, **arguments: predicate(get_geometry(**arguments)),
            share=GROUP_SHARE,
        )


def add_conditions(
    exercise: Exercise, conditions: Conditions, get_geometry: Callable[..., WindowGeometry]
) -> None:
    """Declare `conditions`. `get_geometry` maps the exercise's arguments to their geometry."""
    for text, predicate in conditions.items():
        exercise.condition(
            text, lambda predicate=predicate, **arguments: predicate(get_geometry(**arguments))
        )


def get_layer_geometry(x: Any, w: Any, stride: Pair, padding: Pair, **_: Any) -> WindowGeometry:
    return WindowGeometry(x.shape, w.shape[2:], stride, padding)


def add_layer_conditions(exercise: Exercise) -> None:
    add_conditions(exercise, WINDOW_CONDITIONS | PADDING_CONDITIONS, get_layer_geometry)
    exercise.condition("there is more than one filter", lambda w, **_: len(w) > 1)
