"""The answer types with lettered options: choice, multi and order. Values are option indices."""

from __future__ import annotations

import re
from abc import abstractmethod
from itertools import pairwise
from typing import Any, ClassVar

from grader.quiz.formulas import format_plain_text
from grader.quiz.questions.answers.base import AnswerParseError, AnswerType, Grade
from grader.quiz.questions.schema import AnswerValue

LETTERS = "ABCDEFGH"


class OptionAnswer(AnswerType):
    value_schema: ClassVar[Any] = list[int]
    separator: ClassVar[str] = ", "

    def grade_answer(self, value: AnswerValue) -> Grade:
        return Grade(True) if value == self.key else Grade(False, self._explain_errors(value))

    def format_answer(self, value: AnswerValue) -> str:
        return self.separator.join(LETTERS[index] for index in value)

    def export_key(self) -> AnswerValue:
        return [self.format_option(index) for index in self.key]

    def format_option(self, index: int) -> str:
        return format_plain_text(self.options[index]["text"])

    @abstractmethod
    def _explain_errors(self, value: AnswerValue) -> list[str]:
        """Return the feedback for an incorrect `value`."""

    @property
    def _letter_range(self) -> str:
        return f"from A to {LETTERS[len(self.options) - 1]}"

    def _parse_indices(self, text: str) -> list[int]:
        """Parse letters, or the full text of one option. Returns [] for an unknown letter."""
        letters = LETTERS[: len(self.options)]
        texts = [self.format_option(index).casefold().rstrip(".") for index in range(len(letters))]
        selected = re.sub(r"\b(AND|THEN)\b|[\s,;.&+()\[\]>→-]", "", text.upper())
        normalized = text.strip().casefold().rstrip(".")
        if normalized in texts and not (len(selected) == 1 and selected in letters):
            return [texts.index(normalized)]
        indices = [letters.find(letter) for letter in selected]
        return [] if -1 in indices else indices


class SelectionAnswer(OptionAnswer):
    """An answer that selects options without ordering them."""


class ChoiceAnswer(SelectionAnswer):
    kind = "choice"
    value_schema = int

    def format_answer(self, value: AnswerValue) -> str:
        return super().format_answer([value])

    def export_key(self) -> str:
        return self.format_option(self.key)

    def _describe_format(self) -> str:
        return "Choose one"

    def _parse_text(self, text: str) -> int:
        if len(indices := self._parse_indices(text)) != 1:
            raise AnswerParseError(f"Type one letter, {self._letter_range}.")
        return indices[0]

    def _explain_errors(self, value: AnswerValue) -> list[str]:
        return [self.options[value]["why"]]


class MultiChoiceAnswer(SelectionAnswer):
    kind = "multi"

    def _describe_format(self) -> str:
        return "Choose all that apply"

    def _parse_text(self, text: str) -> list[int]:
        indices = self._parse_indices(text)
        if not indices or re.search(r"\w\s*-\s*\w", text):  # "A-C" might be a range
            raise AnswerParseError(
                f"Type each letter that applies, {self._letter_range}, with spaces between them."
            )
        return sorted(set(indices))

    def _explain_errors(self, value: AnswerValue) -> list[str]:
        extra = [index for index in value if index not in self.key]
        missing = [index for index in self.key if index not in value]
        return [
            *(f"{LETTERS[index]} does not apply. {self.options[index]['why']}" for index in extra),
            *(f"You left out {LETTERS[index]}. {self.options[index]['why']}" for index in missing),
        ]


class OrderAnswer(OptionAnswer):
    kind = "order"
    is_composite = True
    separator = " → "

    def _describe_format(self) -> str:
        return "Put them all in order"

    def _parse_text(self, text: str) -> list[int]:
        if sorted(indices := self._parse_indices(text)) != list(range(len(self.options))):
            raise AnswerParseError(f"Type each letter {self._letter_range} once, in your order.")
        return indices

    def _explain_errors(self, value: AnswerValue) -> list[str]:
        return [
            f"{LETTERS[first]} comes after {LETTERS[second]}. {self.options[first]['why']}"
            for first, second in pairwise(value)
            if self.key.index(second) < self.key.index(first)
        ]
