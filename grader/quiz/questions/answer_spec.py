"""Inference of the answer type and the key from the value that a family's function returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.quiz.questions.answers.base import AnswerType, flatten_answer, get_tolerance
from grader.quiz.questions.answers.numeric import (
    IntegerAnswer,
    MatrixAnswer,
    RealAnswer,
    ShapeAnswer,
)
from grader.quiz.questions.answers.options import (
    LETTERS,
    ChoiceAnswer,
    MultiChoiceAnswer,
    OrderAnswer,
)
from grader.quiz.questions.family import Options
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.templates import to_plain_data


@dataclass(frozen=True)
class AnswerSpec:
    answer_class: type[AnswerType]
    key: AnswerValue
    decimals: int | None = None
    options: Sequence[tuple[str, str]] = ()  # (text, explanation) pairs
    scenario: str = ""
    solution: str = ""

    @property
    def is_degenerate(self) -> bool:
        """Whether the key is zero, which many mistakes produce and which is easy to guess."""
        return all(
            abs(element) <= 2 * get_tolerance(self.decimals) for element in flatten_answer(self.key)
        )


def build_numeric_spec(answer: Any, decimals: int | None) -> AnswerSpec:
    """Treat a tuple as a shape, a list or an array as a matrix, and anything else as a number."""
    value = to_plain_data(answer)
    if isinstance(answer, tuple):
        return AnswerSpec(ShapeAnswer, [_round_answer(size, None) for size in value])
    if isinstance(value, list):
        rows = value if isinstance(value[0], list) else [value]
        return AnswerSpec(
            MatrixAnswer,
            [[_round_answer(element, decimals) for element in row] for row in rows],
            decimals,
        )
    return AnswerSpec(
        IntegerAnswer if decimals is None else RealAnswer, _round_answer(value, decimals), decimals
    )


def build_option_spec(answer: Options, rng: SeededRandom) -> AnswerSpec:
    if not 2 <= len(answer.why) <= len(LETTERS):
        raise ValueError(f"a question has from 2 to {len(LETTERS)} options, not {len(answer.why)}")
    texts = rng.shuffled(answer.why) if answer.shuffle else list(answer.why)
    while answer.ordered and texts == list(answer.right):
        texts = rng.shuffled(texts)
    answer_class: type[AnswerType]
    if isinstance(answer.right, str):
        answer_class, key = ChoiceAnswer, [texts.index(answer.right)]
        explanations = [answer.why[answer.right]]
    elif answer.ordered:
        answer_class, key = OrderAnswer, [texts.index(text) for text in answer.right]
        explanations = [f"{LETTERS[index]}: {answer.why[texts[index]]}" for index in key]
    else:
        answer_class, key = MultiChoiceAnswer, sorted(texts.index(text) for text in answer.right)
        explanations = [
            f"{LETTERS[index]}, {'yes' if index in key else 'no'}: {answer.why[text]}"
            for index, text in enumerate(texts)
        ]
    return AnswerSpec(
        answer_class,
        key[0] if answer_class is ChoiceAnswer else key,
        options=[(text, answer.why[text]) for text in texts],
        scenario=answer.scenario,
        solution="\n\n".join(explanations),
    )


def have_same_shape(first: AnswerValue, second: AnswerValue) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(have_same_shape, first, second))
    return not isinstance(first, list) and not isinstance(second, list)


def _round_answer(number: float, decimals: int | None) -> float:
    """Round well within the tolerance, dropping the low bits that differ between machines."""
    if not math.isfinite(number):
        raise ValueError(f"the answer is {number}")
    if decimals is not None:
        return round(number, decimals + 4) + 0
    if abs(number - round(number)) > 1e-9:
        raise ValueError(f"the answer is {number}, so the family needs `decimals=`")
    return round(number)
