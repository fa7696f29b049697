"""The interface of an answer type, and the result of grading an answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from grader.core.text import pluralize
from grader.quiz.questions.schema import AnswerKind, AnswerValue, KnownMistake, Option

MAX_ANSWER_LENGTH = 2000


class AnswerParseError(Exception):
    """The input is invalid or ambiguous. It is not graded; the message states what to type."""


@dataclass(frozen=True)
class Grade:
    """The result for one answer. A question is worth one point, with no partial credit."""

    is_correct: bool
    feedback: list[str] = field(default_factory=list)  # prose, as in a text block
    mistake: str | None = None  # id of the known mistake that produces this answer
    wrong_indices: list[tuple[int, int]] = field(default_factory=list)  # of matrix elements


@dataclass
class AnswerType(ABC):
    """Parses, grades and formats answers to the question whose correct answer is `key`."""

    kind: ClassVar[AnswerKind]  # the stored name, which is also a CSS class
    value_schema: ClassVar[Any]  # the type of `key` and of a parsed answer
    is_composite: ClassVar[bool] = False  # whether an LMS needs one input field per element

    key: AnswerValue
    decimals: int | None = None  # None if the key is exact
    options: Sequence[Option] = ()
    mistakes: Sequence[KnownMistake] = ()
    unit: str = ""  # a suffix that a typed number may have, such as "%"

    @property
    def tolerance(self) -> float:
        return get_tolerance(self.decimals)

    @property
    def instruction(self) -> str:
        """The sentence that tells the student the expected format and the tolerance."""
        if self.decimals is None:
            return f"{self._describe_format()}."
        return (
            f"{self._describe_format()} to {pluralize(self.decimals, 'decimal')}, keeping "
            f"{self.decimals + 1} in your working. Anything within "
            f"{self.tolerance:.{self.decimals}f} counts."
        )

    def parse_answer(self, text: str) -> AnswerValue:
        """Parse a student's input. Raises AnswerParseError if it is invalid or ambiguous."""
        if len(text) > MAX_ANSWER_LENGTH:
            raise AnswerParseError(f"An answer has at most {MAX_ANSWER_LENGTH} characters.")
        if not text.strip():
            raise AnswerParseError(self.instruction)
        return self._parse_text(text)

    @abstractmethod
    def grade_answer(self, value: AnswerValue) -> Grade:
        """Grade `value`, a result of `parse_answer`."""

    @abstractmethod
    def format_answer(self, value: AnswerValue) -> str:
        """Return `value` as one line that `parse_answer` accepts."""

    def export_key(self) -> AnswerValue:
        """Return the `answer` field of `grader quiz draw --json`."""
        return self.key

    @abstractmethod
    def _describe_format(self) -> str:
        """Return the first clause of `instruction`."""

    @abstractmethod
    def _parse_text(self, text: str) -> AnswerValue:
        """Parse `text`, which is not blank and within MAX_ANSWER_LENGTH."""


def get_tolerance(decimals: int | None) -> float:
    return 0.0 if decimals is None else 10.0**-decimals


def flatten_answer(value: AnswerValue) -> list[float]:
    """Return the elements of `value` in row-major order."""
    if isinstance(value, list):
        return [element for item in value for element in flatten_answer(item)]
    return [value]


def is_close(first: AnswerValue, second: AnswerValue, tolerance: float) -> bool:
    """Compare two answers element by element. The 1e-9 margin absorbs floating-point error."""
    if isinstance(first, list):
        return len(first) == len(second) and all(
            is_close(a, b, tolerance) for a, b in zip(first, second)
        )
    return bool(abs(first - second) <= tolerance + 1e-9)
