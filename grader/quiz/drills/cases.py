"""Cases of an exercise that are small enough to compute by hand."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grader.core.nested import map_leaves
from grader.core.storage import get_cache_directory
from grader.course.draw import CaseRejected, Draw
from grader.declarations import Arguments, Exercise

DRAW_COUNT = 600
SAMPLE_COUNT = 20  # values generated from each Hypothesis strategy
MAX_ELEMENT_COUNT = 48  # over all arguments of a case


class SmallCase(NamedTuple):
    effort: float  # an estimate, in array elements
    arguments: Arguments


def generate_small_cases(exercise: Exercise, reference: Any) -> list[SmallCase]:
    """Return distinct cases in ascending order of effort. No secret or hidden example is used."""
    cases, hidden = {}, set(map(_format_case, exercise.hidden_examples))
    for arguments in [*exercise.examples, *_draw_arguments(exercise, reference)]:
        if exercise.tensors:
            from grader.sandbox.worker.tensors import convert_tensor

            arguments = map_leaves(convert_tensor, arguments)
        elements = list(_list_elements(arguments))
        if len(elements) > MAX_ELEMENT_COUNT or not all(map(_is_short, elements)):
            continue
        arguments = map_leaves(_round_floats, arguments)
        if (text := _format_case(arguments)) not in cases and text not in hidden:
            effort = sum(map(_estimate_effort, _list_elements(arguments)))
            cases[text] = SmallCase(effort, arguments)
    return sorted(cases.values(), key=lambda case: case.effort)


def _draw_arguments(exercise: Exercise, reference: Any) -> Iterator[Arguments]:
    rng, array_rng = random.Random(exercise.name), np.random.default_rng(0)
    samples_by_strategy: dict[str, list[Any]] = {}

    def choose_integer(zero_probability: float, maximum: int) -> int:
        """A choice of 0 gives the smallest case, so most choices are 0 or close to it."""
        if rng.random() < zero_probability:
            return 0
        return min(rng.randint(0, maximum), rng.choice((1, 2, 4, maximum)))

    def sample_strategy(strategy: Any) -> Any:
        if (name := repr(strategy)) not in samples_by_strategy:
            samples_by_strategy[name] = _generate_samples(strategy)
        return rng.choice(samples_by_strategy[name])

    for _ in range(DRAW_COUNT):
        choose = partial(choose_integer, rng.uniform(0, 0.8))
        with suppress(CaseRejected):
            yield exercise.strategy(Draw(choose, sample_strategy, array_rng, True), reference)


def _generate_samples(strategy: Any) -> list[Any]:
    import hypothesis
    from hypothesis.configuration import set_hypothesis_home_dir

    set_hypothesis_home_dir(get_cache_directory() / "hypothesis")  # not the working directory
    samples = []

    @hypothesis.seed(0)
    @hypothesis.settings(
        database=None,
        deadline=None,
        max_examples=SAMPLE_COUNT,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect_sample(value: Any) -> None:
        samples.append(value)

    collect_sample()
    return samples


def _format_case(arguments: Arguments) -> str:
    def convert_array(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    return repr(sorted(map_leaves(convert_array, arguments).items()))


def _list_elements(value: Any) -> Iterator[Any]:
    match value:
        case np.ndarray() | np.generic():
            yield from value.ravel()[: MAX_ELEMENT_COUNT + 1].tolist()
        case dict() | list() | tuple():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _list_elements(item)
        case _:
            yield value


def _is_short(element: Any) -> bool:
    return not isinstance(element, str) or (element.isprintable() and len(element) <= 60)


def _round_floats(value: Any) -> Any:
    """Round `value` as a question displays it, so that the key follows from what is shown."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        rounded = [_round_floats(element) for element in value.ravel().tolist()]
        return np.array(rounded, value.dtype).reshape(value.shape)
    if isinstance(value, float):  # a constant such as 1e-8 keeps one significant digit
        return round(value, 3) if abs(value) >= 1e-3 else float(f"{value:.0e}")
    return value


def _estimate_effort(element: Any) -> float:
    if isinstance(element, str):
        return 1 + len(element) / 10
    if isinstance(element, int):  # a size or a stride, mostly
        return 0.5 + min(abs(element), 100) / 10
    return 1 + len(f"{element:g}".lstrip("-")) / 4 if isinstance(element, float) else 1
