"""The answer types that consist of numbers: integer, real, shape and matrix."""

from __future__ import annotations

import re
from abc import abstractmethod

from grader.core.schema import Number
from grader.core.text import format_list, pluralize
from grader.quiz.blocks import format_number
from grader.quiz.questions.answers.arithmetic import normalize_input, parse_number
from grader.quiz.questions.answers.base import AnswerParseError, AnswerType, Grade, is_close
from grader.quiz.questions.schema import AnswerValue


class IncompleteMatrixError(AnswerParseError):
    """The input is valid so far, but has fewer rows than the key."""


class NumericAnswer(AnswerType):
    def grade_answer(self, value: AnswerValue) -> Grade:
        if is_close(value, self.key, self.tolerance):
            return Grade(True)
        wrong_indices = self._find_wrong_indices(value)
        for mistake in self.mistakes:
            if is_close(value, mistake["value"], self.tolerance):
                return Grade(False, [mistake["advice"]], mistake["id"], wrong_indices)
        return Grade(False, self._build_hints(value), None, wrong_indices)

    def _find_wrong_indices(self, value: AnswerValue) -> list[tuple[int, int]]:
        return []

    @abstractmethod
    def _build_hints(self, value: AnswerValue) -> list[str]:
        """Return the feedback for an incorrect `value` that matches no known mistake."""

    def _format_element(self, number: float) -> str:
        return format_number(number, 3 if self.decimals is None else self.decimals + 1)


class ScalarAnswer(NumericAnswer):
    value_schema = Number

    def format_answer(self, value: AnswerValue) -> str:
        return self._format_element(value)

    def _normalize_text(self, text: str) -> str:
        return normalize_input(text).removesuffix(self.unit.lower()).strip()

    def _build_hints(self, value: AnswerValue) -> list[str]:
        if is_close(-value, self.key, self.tolerance):
            return ["Check the sign."]
        if is_close(value, self.key, 3 * self.tolerance):
            return ["That is close. Keep more decimals in your working."]
        return []


class IntegerAnswer(ScalarAnswer):
    kind = "integer"

    def _describe_format(self) -> str:
        return "Give a whole number"

    def _parse_text(self, text: str) -> float:
        text = self._normalize_text(text)
        if square := re.fullmatch(r"(\d+) *x *\1", text):  # either a side length or an area
            side = square[1]
            raise AnswerParseError(f"One number is wanted: type {side}, or {side}*{side}.")
        return parse_number(text, is_integer=True)


class RealAnswer(ScalarAnswer):
    kind = "real"

    def _describe_format(self) -> str:
        return "Give a number"

    def _parse_text(self, text: str) -> float:
        return parse_number(self._normalize_text(text))


class ShapeAnswer(NumericAnswer):
    kind = "shape"
    value_schema = list[Number]
    is_composite = True

    def format_answer(self, value: AnswerValue) -> str:
        return " × ".join(map(str, value))

    def _describe_format(self) -> str:
        return f"Give {pluralize(len(self.key), 'size')}"

    def _parse_text(self, text: str) -> list[float]:
        text, rank = normalize_input(text), len(self.key)
        inner = text[1:-1] if re.fullmatch(r"[(\[].*[)\]]", text) else text
        for separator in ("[,;]", "x|by", r"[\s,;x*]+"):
            parts = [part for part in re.split(separator, inner) if part.strip()]
            if len(parts) == rank:
                return [parse_number(part, is_integer=True) for part in parts]
        example = " x ".join(str(size) for size in range(2, rank + 2))
        raise AnswerParseError(
            f"This shape has {pluralize(rank, 'size')}. Type them as in {example}."
        )

    def _build_hints(self, value: AnswerValue) -> list[str]:
        if sorted(value) == sorted(self.key):
            return ["These are the right sizes, in the wrong order."]
        positions = [
            str(position)
            for position, (actual, expected) in enumerate(zip(value, self.key), 1)
            if actual != expected
        ]
        noun = "positions" if len(positions) > 1 else "position"
        return [f"Check {noun} {format_list(positions)} of your shape."]


class MatrixAnswer(NumericAnswer):
    kind = "matrix"
    value_schema = list[list[Number]]
    is_composite = True

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.key), len(self.key[0])

    def get_element_type(self, row: int, column: int) -> ScalarAnswer:
        """Return the answer type for the single element `key[row][column]`."""
        answer_class = IntegerAnswer if self.decimals is None else RealAnswer
        return answer_class(self.key[row][column], self.decimals)

    def format_rows(self, value: AnswerValue) -> list[list[str]]:
        return [[self._format_element(element) for element in row] for row in value]

    def format_answer(self, value: AnswerValue) -> str:
        return "; ".join(" ".join(row) for row in self.format_rows(value))

    def _describe_format(self) -> str:
        height, width = self.shape
        numbers = pluralize(width, "number")
        return f"Give {height} rows of {numbers}" if height > 1 else f"Give {numbers}"

    def _parse_text(self, text: str) -> list[list[float]]:
        text, (height, width) = normalize_input(text), self.shape
        is_integer = self.decimals is None
        if not is_integer and re.fullmatch(r"-?\d+,\d+", text):
            raise AnswerParseError(
                f"{text} could be one number or two. Put a space between numbers."
            )
        lines = [line for line in re.split(r"[;\n\])]", text) if line.strip()]
        is_column = height == 1 and len(lines) > 1
        rows = [row for line in lines if (row := _split_row(line, is_integer, is_column))]
        if len(rows) == 1 and len(rows[0]) == height * width:
            rows = [rows[0][start : start + width] for start in range(0, height * width, width)]
        elif height == 1 and [len(row) for row in rows] == [1] * width:
            rows = [[element for (element,) in rows]]
        expected = f"Type {pluralize(height, 'row')} of {pluralize(width, 'number')}"
        if not rows or len(rows) > height or any(len(row) != width for row in rows):
            row_hint = ", and a semicolon or a new line between the rows" if height > 1 else ""
            raise AnswerParseError(f"{expected}, with spaces between the numbers{row_hint}.")
        matrix = [[parse_number(element, is_integer) for element in row] for row in rows]
        if len(matrix) < height:
            raise IncompleteMatrixError(
                f"{expected}: that is only {pluralize(len(matrix), 'row')}."
            )
        return matrix

    def _find_wrong_indices(self, value: AnswerValue) -> list[tuple[int, int]]:
        return [
            (i, j)
            for i, row in enumerate(self.key)
            for j, expected in enumerate(row)
            if not is_close(value[i][j], expected, self.tolerance)
        ]

    def _build_hints(self, value: AnswerValue) -> list[str]:
        wrong_count, (height, width) = len(self._find_wrong_indices(value)), self.shape
        verb = "is" if wrong_count == 1 else "are"
        return [f"{wrong_count} of your {height * width} numbers {verb} wrong."]


def _split_row(line: str, is_integer: bool, is_column: bool) -> list[str]:
    unbracketed = re.sub(r"[\[(|│]", " ", line)
    elements = [element for word in unbracketed.split() if (element := word.strip(","))]
    commas_are_decimal = not is_integer and (is_column or len(elements) > 1)
    return elements if commas_are_decimal else unbracketed.replace(",", " ").split()
