"""Generation of an exercise's test cases with Hypothesis, and shrinking."""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers

from grader.core.errors import GraderError
from grader.core.nested import map_leaves
from grader.core.storage import get_cache_directory
from grader.core.values import EncodedValue, decode_value
from grader.course.draw import CaseRejected, Draw
from grader.course.loading import get_source_location
from grader.declarations import Arguments, Exercise

HYPOTHESIS_SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)
# Hypothesis mixes in constants from whatever local modules happen to be imported, and has no
# setting against it. A key must depend on the course and the seed alone.
vars(providers)["is_local_module_file"] = lambda _: False
if _collected := vars(providers).get("_local_constants"):  # such as by its pytest plugin
    providers._local_constants = type(_collected)()
    providers.CONSTANTS_CACHE.cache.clear()

MAX_ATTEMPTS = 6  # to generate enough distinct cases before a strategy counts as exhausted


class ChoiceSequence(NamedTuple):
    """The random inputs of one strategy run, which shrinking replays with smaller choices."""

    small_integers: bool
    seed: int
    choices: tuple[int, ...]


@dataclass(frozen=True)
class Case:
    identity: tuple[str, bytes]
    encoded: EncodedValue = field(compare=False)
    size: float = field(compare=False)
    choice_sequence: ChoiceSequence | None = field(compare=False)

    @classmethod
    def from_arguments(
        cls, arguments: Arguments, choice_sequence: ChoiceSequence | None = None
    ) -> Case:
        encoded = EncodedValue.from_value(arguments, keep_scalar_types=True)
        # Prefer a larger case to one with long decimals or large magnitudes.
        has_small_magnitudes = np.abs(np.frombuffer(encoded.data)).max(initial=0) < 50
        is_readable = has_small_magnitudes and (
            choice_sequence is None or choice_sequence.small_integers
        )
        size = _estimate_size(arguments) * (1 if is_readable else 3)
        return cls((json.dumps(encoded.descriptor), encoded.data), encoded, size, choice_sequence)

    def copy_arguments(self) -> Arguments:
        """Return a deep copy of the arguments, which the callee may mutate."""
        numbers = np.frombuffer(bytearray(self.encoded.data))
        copy: Arguments = decode_value(self.encoded.descriptor, numbers)[0]
        return copy


def _estimate_size(value: Any) -> float:
    """Estimate the effort of computing with `value` manually."""
    match value:
        case np.ndarray():
            return value.size
        case dict():
            return _estimate_size(list(value.values()))
        case list() | tuple():
            return len(value) / 4 + sum(map(_estimate_size, value))
        case int():
            return min(abs(value), 10**9) / 2
        case str():
            return len(value)
    return 1


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])


@dataclass(frozen=True)
class CaseGenerator:
    exercise: Exercise
    reference: Any

    def build_strategy(
        self, seed: str, small_integer_share: float, uniform: bool = False
    ) -> st.SearchStrategy[Case]:
        """Return a strategy in which a share `small_integer_share` of cases has small integers.

        Hypothesis favours boundary values and mutations of its last case. That finds small
        failures, but sixty such cases can miss a common feature, so `uniform` samples the sizes
        uniformly from `seed` instead.
        """
        # By default, Hypothesis writes to the working directory.
        set_hypothesis_home_dir(get_cache_directory() / "hypothesis")

        @st.composite
        def draw_case(draw: st.DrawFn) -> Case:
            array_seed = derive_seed(seed, self.exercise.name, draw(st.integers(0, 2**32)))
            rng = random.Random(array_seed)
            choices: list[int] = []
            replayable = True

            def choose_integer(maximum: int) -> int:
                choices.append(
                    rng.randint(0, maximum) if uniform else draw(st.integers(0, maximum))
                )
                return choices[-1]

            def sample_strategy(strategy: st.SearchStrategy[Any]) -> Any:
                nonlocal replayable
                replayable = False
                return draw(strategy)

            small_integers = rng.random() < small_integer_share
            arguments = self._run_strategy(
                Draw(
                    choose_integer,
                    sample_strategy,
                    np.random.default_rng(array_seed),
                    small_integers,
                )
            )
            if arguments is None:
                hypothesis.reject()
            sequence = ChoiceSequence(small_integers, array_seed, tuple(choices))
            return Case.from_arguments(arguments, sequence if replayable else None)

        return draw_case()

    def generate_cases(
        self,
        count: int,
        excluded: set[Case],
        seed: str,
        small_integer_share: float,
        uniform: bool = False,
    ) -> list[Case]:
        """Return up to `count` distinct cases that are not in `excluded`."""
        cases: dict[Case, None] = {}

        def collect_case(case: Case) -> None:
            if case not in excluded:
                cases[case] = None

        for attempt in range(MAX_ATTEMPTS):
            if (missing_count := count - len(cases)) <= 0:
                break
            settings = hypothesis.settings(
                HYPOTHESIS_SETTINGS, max_examples=(missing_count + 5) * 2**attempt
            )
            strategy = self.build_strategy(seed, small_integer_share, uniform)
            test = settings(hypothesis.given(strategy)(collect_case))
            try:
                hypothesis.seed(derive_seed(seed, self.exercise.name, attempt))(test)()
            except hypothesis.errors.Unsatisfiable:
                location = get_source_location(self.exercise.strategy)
                raise GraderError(f"{location}: the strategy rejects every case.") from None
        return list(cases)[-count:]  # the first cases are the simplest, whatever the seed

    def shrink(
        self, case: Case, predicate: Callable[[Case], bool], replay_cache: dict[ChoiceSequence, Any]
    ) -> Case:
        """Return the smallest case reachable from `case` that satisfies `predicate`.

        Hypothesis takes about a second to shrink one case. Replaying the strategy on lower choices
        takes milliseconds, so a key can hold a minimal case for every misconception.
        """
        while case.choice_sequence is not None:
            for choice_sequence in _generate_simpler_sequences(case.choice_sequence):
                if choice_sequence not in replay_cache:
                    replay_cache[choice_sequence] = self._replay(choice_sequence)
                candidate = replay_cache[choice_sequence]
                if (
                    candidate
                    and _get_shrink_order(candidate) < _get_shrink_order(case)
                    and predicate(candidate)
                ):
                    case = candidate
                    break
            else:
                break
        return case

    def generate_simplest_cases(self) -> list[Case]:
        """Return the simplest case and those one choice away: minimal cases for unknown faults."""
        simplest = self._replay(ChoiceSequence(True, 0, ()))
        if simplest is None or simplest.choice_sequence is None:
            return []
        steps = [(0,) * index + (1,) for index in range(len(simplest.choice_sequence.choices))]
        return [
            simplest,
            *filter(None, (self._replay(ChoiceSequence(True, 0, step)) for step in steps)),
        ]

    def _replay(self, choice_sequence: ChoiceSequence) -> Case | None:
        remaining, used = iter(choice_sequence.choices), []

        def choose_integer(maximum: int) -> int:
            used.append(min(next(remaining, 0), maximum))
            return used[-1]

        def sample_strategy(_: object) -> None:
            raise CaseRejected

        draw = Draw(
            choose_integer,
            sample_strategy,
            np.random.default_rng(choice_sequence.seed),
            choice_sequence.small_integers,
        )
        arguments = self._run_strategy(draw)
        if arguments is None:
            return None
        return Case.from_arguments(arguments, choice_sequence._replace(choices=tuple(used)))

    def generate_labelled_case(self, seed: str) -> tuple[Case, Any]:
        """Return the one case of a metric, and its labels."""
        rng = np.random.default_rng(derive_seed(seed, self.exercise.name))
        location = get_source_location(self.exercise.strategy)

        def sample_strategy(_: object) -> None:
            raise GraderError(f"{location}: a metric cannot draw from a Hypothesis strategy.")

        draw = Draw(lambda maximum: int(rng.integers(maximum + 1)), sample_strategy, rng, False)
        drawn: Any = self.exercise.strategy(draw, self.reference)
        if not (isinstance(drawn, tuple) and len(drawn) == 2 and isinstance(drawn[0], dict)):
            raise GraderError(f"{location}: a metric returns (arguments, labels).")
        converted = self.convert_tensors({"arguments": drawn[0], "labels": drawn[1]})
        return Case.from_arguments(converted["arguments"]), converted["labels"]

    def _run_strategy(self, draw: Draw) -> Arguments | None:
        try:
            arguments = self.exercise.strategy(draw, self.reference)
        except CaseRejected:
            return None
        if not isinstance(arguments, dict):
            location = get_source_location(self.exercise.strategy)
            raise GraderError(f"{location}: a strategy returns a dict of the function's arguments.")
        return self.convert_tensors(arguments)

    def convert_tensors(self, arguments: Arguments) -> Arguments:
        """Replace tensors by arrays, if the exercise takes tensors. NumPy has no bfloat16."""
        if not self.exercise.tensors:
            return arguments
        from grader.sandbox.worker.tensors import convert_tensor

        converted: Arguments = map_leaves(convert_tensor, arguments)
        return converted


def _get_shrink_order(case: Case) -> tuple[float, int, int]:
    assert case.choice_sequence is not None
    return case.size, sum(case.choice_sequence.choices), case.choice_sequence.seed


def _generate_simpler_sequences(choice_sequence: ChoiceSequence) -> Iterator[ChoiceSequence]:
    # A common seed lets different misconceptions shrink to the same few cases.
    yield ChoiceSequence(True, 0, ())
    yield ChoiceSequence(True, 0, choice_sequence.choices)
    choices = choice_sequence.choices
    for decrease in (lambda n: 0, lambda n: n // 2, lambda n: n - 1):
        for index in reversed(range(len(choices))):
            if choices[index]:
                changed = (*choices[:index], decrease(choices[index]), *choices[index + 1 :])
                yield choice_sequence._replace(choices=changed)
