"""The authoring API for question families. A family takes its variable's or function's name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.quiz.questions.rng import SeededRandom

AuthorFunction = Callable[..., Any]  # receives the parameters, `m` and `dice` by name
ParameterRules = Mapping[str, Sequence[Any] | AuthorFunction]


@dataclass(frozen=True)
class Options:
    """The answer to a question with choices."""

    why: Mapping[str, str]  # each option's explanation
    right: str | Sequence[str]  # one option, or all that apply
    ordered: bool = False  # if true, `right` lists every option in the correct order
    shuffle: bool = True
    scenario: str = ""  # prepended to the prompt


@dataclass(frozen=True, kw_only=True)
class Family:
    prompt: str
    answer: AuthorFunction
    source_location: str
    solution: str = ""
    computed: bool = False
    parameter_rules: ParameterRules = field(default_factory=dict)
    constraint: AuthorFunction | None = None
    about: str = ""
    mistakes: tuple[str, ...] = ()
    distractors: Mapping[str, AuthorFunction] = field(default_factory=dict)
    decimals: int | None = None
    unit: str = ""
    needs_calculator: bool = False
    figure: AuthorFunction | None = None
    frames: AuthorFunction | None = None

    @property
    def assignment(self) -> str:
        return self.about.partition(".")[0]

    @property
    def functions(self) -> list[str]:
        return self.about.partition(".")[2].split()


def question(
    prompt: str,
    *,
    given: ParameterRules,
    where: AuthorFunction | None = None,
    about: str = "",
    mistakes: str = "",
    slips: Mapping[str, AuthorFunction] | None = None,
    decimals: int | None = None,
    unit: str = "",
    calculator: bool | None = None,
    figure: AuthorFunction | None = None,
    frames: AuthorFunction | None = None,
) -> Callable[[AuthorFunction], Family]:
    """Declare a family on the function that computes its key. The docstring is the worked solution.

    given:    per parameter, a sequence of values or a function of `dice`, `m` and earlier ones.
    where:    a predicate on the parameters and `answer`. Parameters that fail it are redrawn.
    about:    "assignment.function ...": selects the reference `m`, and the functions practised.
    mistakes: space-separated ids of that assignment's misconceptions that provide feedback.
    slips:    further distractors, as a mapping from a hint to a function that computes the answer.
    decimals: the required number of decimals. If None, the answer consists of integers.
    unit:     the unit that the prompt asks for, such as "%". A typed number may end in it.
    calculator: whether a paper says that one is needed. By default it does if `decimals` is set.
    figure:   returns the prompt's frame, given the parameters. It is never passed `answer`.
    frames:   returns the frames of the worked solution.
    """
    source_location = _get_caller_location()
    return lambda answer: Family(
        prompt=prompt,
        answer=answer,
        source_location=source_location,
        solution=answer.__doc__ or "",
        computed=True,
        parameter_rules=given,
        constraint=where,
        about=about,
        mistakes=tuple(mistakes.split()),
        distractors=slips or {},
        decimals=decimals,
        unit=unit,
        needs_calculator=decimals is not None if calculator is None else calculator,
        figure=figure,
        frames=frames,
    )


def statements(
    prompt: str,
    *,
    true: Mapping[str, str],
    false: Mapping[str, str],
    show: int = 4,
    about: str = "",
    solution: str = "",
    figure: AuthorFunction | None = None,
    frames: AuthorFunction | None = None,
) -> Family:
    """Declare a select-all-that-apply family that shows `show` statements.

    `true` and `false` map each statement to its explanation. `solution` precedes those.
    """

    def answer(dice: SeededRandom) -> Options:
        count = dice.pick(range(max(1, show - len(false)), min(show - 1, len(true)) + 1))
        correct, incorrect = dice.sample(true, count), dice.sample(false, show - count)
        return Options({text: {**true, **false}[text] for text in correct + incorrect}, correct)

    return Family(
        prompt=prompt,
        answer=answer,
        source_location=_get_caller_location(),
        solution=solution,
        about=about,
        figure=figure,
        frames=frames,
    )


def scenarios(
    prompt: str,
    *,
    options: Mapping[str, tuple[str, Sequence[str]]],
    given: ParameterRules | None = None,
    show: int = 4,
    about: str = "",
    solution: str = "",
    figure: AuthorFunction | None = None,
    frames: AuthorFunction | None = None,
) -> Family:
    """Declare a single-choice family that asks which option matches a scenario.

    `options` maps each option to its explanation and the scenarios for which it is correct.
    """

    def answer(dice: SeededRandom) -> Options:
        correct = dice.pick(
            [text for text, (_, matching_scenarios) in options.items() if matching_scenarios]
        )
        others = dice.sample([text for text in options if text != correct], show - 1)
        why = {text: options[text][0] for text in (correct, *others)}
        return Options(why, correct, scenario=dice.pick(options[correct][1]))

    return Family(
        prompt=prompt,
        answer=answer,
        source_location=_get_caller_location(),
        solution=solution,
        parameter_rules=given or {},
        about=about,
        figure=figure,
        frames=frames,
    )


def ordering(
    prompt: str,
    *,
    steps: Mapping[str, str],
    given: ParameterRules | None = None,
    show: int = 4,
    about: str = "",
) -> Family:
    """Declare a family that asks for the order of `show` of the `steps`.

    `steps` is in the correct order, and maps each step to the explanation of its position.
    """

    def answer(dice: SeededRandom) -> Options:
        chosen = dice.sample(steps, show)
        why = {text: reason for text, reason in steps.items() if text in chosen}
        return Options(why, list(why), ordered=True)

    return Family(
        prompt=prompt,
        answer=answer,
        source_location=_get_caller_location(),
        parameter_rules=given or {},
        about=about,
    )


def grid(
    rows: int, columns: int, values: Sequence[float], *, distinct: bool = False
) -> AuthorFunction:
    """Return a parameter rule that draws a matrix of `values`. See `SeededRandom.grid`."""
    return lambda dice: dice.grid(rows, columns, values, distinct=distinct)


def _get_caller_location() -> str:
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
