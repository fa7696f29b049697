"""The sizes of a recurrent layer's cases, and the conditions that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader import Draw
from grader.declarations import Exercise


def draw_sizes(draw: Draw) -> tuple[int, int, int]:
    """Draw N, D and H, often equal, so that swapped axes give values to diagnose, not an error."""
    return draw.choice(1, 1, 2, 2, 3, 4), draw.choice(1, 2, 2, 3, 3, 5), draw.choice(1, 2, 2, 3, 4)


def draw_step_count(draw: Draw) -> int:
    """Draw T. A few values are large enough to expose truncated backpropagation."""
    return draw.choice(*[1] * 8, *[2] * 11, *[3] * 4, 4, 7)


def make_long_sequence() -> np.ndarray:
    """Return a (T, 1, 1) array, longer than the common truncation length of 25 steps."""
    wave: np.ndarray = np.sin(np.arange(1.0, 28.0)).round(1)
    return wave.reshape(-1, 1, 1)


def add_size_conditions(exercise: Exercise, inputs: str, state: str) -> None:
    """Declare the conditions on sizes, given the names of the input and state arguments."""

    def add_condition(text: str, predicate: Callable[[int, int, int], bool]) -> None:
        def evaluate_predicate(**arguments: np.ndarray) -> bool:
            N, H = arguments[state].shape
            return predicate(N, arguments[inputs].shape[-1], H)

        exercise.condition(text, evaluate_predicate)

    add_condition("the batch has more than one sample", lambda N, D, H: N > 1)
    add_condition("there is more than one hidden unit", lambda N, D, H: H > 1)
    add_condition("there is more than one input feature", lambda N, D, H: D > 1)
    add_condition("the input size D differs from the hidden size H", lambda N, D, H: D != H)
    add_condition("the batch size N differs from the hidden size H", lambda N, D, H: N != H)
    add_condition("the batch has one sample", lambda N, D, H: N == 1)
    add_condition("one of N, D and H is 1", lambda N, D, H: 1 in (N, D, H))


def add_time_conditions(exercise: Exercise) -> None:
    """Declare the conditions on the length of the argument x."""
    exercise.condition("there is only one time step", lambda x, **_: len(x) == 1)
    exercise.condition("there is more than one time step", lambda x, **_: len(x) > 1)
    exercise.condition("there are more than two time steps", lambda x, **_: len(x) > 2)
    exercise.condition(
        "the number of steps T differs from the batch size N", lambda x, **_: len(x) != x.shape[1]
    )


def is_close(actual: Any, expected: Any) -> bool:
    """Return whether two of the student's own outputs have equal shapes and close values."""
    return np.shape(actual) == np.shape(expected) and np.allclose(actual, expected, atol=1e-6)
