"""Conversion between an HTML form's fields and an answer. The answer type does the parsing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from flask import abort, request

from grader.quiz.questions.answers.base import AnswerParseError, flatten_answer
from grader.quiz.questions.answers.numeric import MatrixAnswer, ShapeAnswer
from grader.quiz.questions.answers.options import LETTERS, OrderAnswer, SelectionAnswer
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import Variant
from grader.quiz.study.defaults import MAX_QUESTION_COUNT


def parse_fields(variant: Variant, fields: Sequence[str]) -> AnswerValue | None:
    """Parse the form's `answer` fields. Returns None if all are blank.

    `fields` holds matrix elements in row-major order, selected letters, or each option's position.
    """
    filled = [field for field in fields if field.strip()]
    if not filled:
        return None
    match answer_type := variant.answer_type:
        case MatrixAnswer():
            return _parse_matrix_fields(answer_type, fields, filled)
        case OrderAnswer():
            option_count = len(variant.options)
            if sorted(fields) != [str(index + 1) for index in range(option_count)]:
                raise AnswerParseError(f"Give each a place of its own, from 1 to {option_count}.")
            filled = [letter for _, letter in sorted(zip(fields, LETTERS))]
    # The commas prevent a sequence of letters from matching the text of an option.
    return answer_type.parse_answer(", ".join(filled))


def format_fields(variant: Variant, value: AnswerValue | None) -> list[str]:
    """Return the field values that `parse_fields` converts back to `value`."""
    if value is None:
        return []
    match variant.answer_type:
        case OrderAnswer():
            return [str(value.index(option) + 1) for option in range(len(value))]
        case SelectionAnswer():
            return [LETTERS[int(index)] for index in flatten_answer(value)]
        case ShapeAnswer():
            return [variant.answer_type.format_answer(value)]
        case _:
            return [f"{number:.15g}" for number in flatten_answer(value)]


def _parse_matrix_fields(
    answer_type: MatrixAnswer, fields: Sequence[str], filled: Sequence[str]
) -> AnswerValue:
    height, width = answer_type.shape
    if len(filled) == 1 and len(filled[0].replace(";", " ").split()) >= height * width > 1:
        return answer_type.parse_answer(filled[0])  # the whole matrix is in one field
    if not len(fields) == len(filled) == height * width:
        raise AnswerParseError("Put a number in every box.")

    def parse_element(row: int, column: int) -> AnswerValue:
        element_type = answer_type.get_element_type(row, column)
        try:
            return element_type.parse_answer(fields[row * width + column])
        except AnswerParseError as error:
            raise AnswerParseError(f"Row {row + 1}, box {column + 1}: {error}") from None

    return [[parse_element(row, column) for column in range(width)] for row in range(height)]


def parse_setting(name: str, default: float, maximum: float, field_index: int = 0) -> float:
    """Return the form field `name`, or `default`. Aborts unless it is in (0, `maximum`]."""
    text = (request.form.getlist(name) or [""])[field_index].strip()
    with suppress(ValueError):
        if 0 < (value := float(text or default)) <= maximum:
            return value
    abort(400, f"The {name} must be above 0, and at most {maximum:g}.")


def parse_question_count(default: int, field_index: int = 0) -> int:
    """The home page's form has two `count` fields: for practice, then for the exam."""
    return max(1, round(parse_setting("count", default, MAX_QUESTION_COUNT, field_index)))
