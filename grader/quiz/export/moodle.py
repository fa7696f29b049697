"""Export as Moodle XML, with a category for each family and feedback for each mistake."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from xml.etree.ElementTree import Element

from grader.quiz.export.lms_html import render_lms_prose, render_question, render_solution
from grader.quiz.export.markup import (
    build_element,
    build_text_element,
    format_decimal,
    serialize_xml,
)
from grader.quiz.export.pools import VariantPool
from grader.quiz.formulas import format_plain_text
from grader.quiz.questions.answers.base import flatten_answer, is_close
from grader.quiz.questions.answers.numeric import ScalarAnswer
from grader.quiz.questions.answers.options import (
    LETTERS,
    ChoiceAnswer,
    MultiChoiceAnswer,
    OrderAnswer,
    SelectionAnswer,
)
from grader.quiz.questions.variant import Variant

SUFFIX = ".xml"
IMPORT_INSTRUCTIONS = (
    "Import it into a question bank as Moodle XML, with 'Get category from file' on. Then add one "
    "random question from each family's category to a quiz."
)
CLOZE_ESCAPES = str.maketrans({character: f"&#{ord(character)};" for character in "{}~\\\n"})


def is_suitable(variant: Variant) -> bool:
    return True


def get_unsupported_reason(variant: Variant) -> str | None:
    if isinstance(variant.answer_type, MultiChoiceAnswer) and not variant.key:
        return "Moodle gives marks only for ticks, and here none may be right"
    return None


def get_grading_note(variant: Variant) -> str | None:
    if variant.answer_type.is_composite or isinstance(variant.answer_type, MultiChoiceAnswer):
        return "Part marks, since Moodle marks each box by itself"
    return None


def build_bank(pools: Iterable[VariantPool], title: str) -> bytes:
    quiz = build_text_element("quiz", "\n")
    for pool in pools:
        path = "/".join(map(_escape_category, (title, pool.topic, pool.family)))
        category = build_element("category", build_text_element("text", f"$course$/top/{path}"))
        quiz.append(build_element("question", category, type="category"))
        for number, variant in enumerate(pool.variants, 1):
            quiz.append(_build_question(variant, f"{pool.family} {number}"))
    for question in quiz:
        question.tail = "\n"
    return serialize_xml(quiz)


def _escape_category(name: str) -> str:
    """Double the slashes in `name`. Outer ones are removed: they would pair with a separator."""
    return name.strip("/ ").replace("/", "//") or "Quiz"


def _build_question(variant: Variant, name: str) -> Element:
    fields: list[str] = []
    answers: list[Element] = []
    match variant.answer_type:
        case ScalarAnswer():
            question_type, answers = "numerical", list(_build_numerical_answers(variant))
        case SelectionAnswer():
            question_type, answers = "multichoice", list(_build_choice_answers(variant))
        case OrderAnswer():
            question_type, fields = "cloze", list(_format_dropdown_fields(variant))
        case _:
            question_type, fields = "cloze", list(_format_numerical_fields(variant))
    return build_element(
        "question",
        build_element("name", build_text_element("text", name)),
        _build_html_element("questiontext", render_question(variant, fields)),
        _build_html_element("generalfeedback", render_solution(variant)),
        build_text_element("defaultgrade", 1),
        build_text_element("penalty", 1),  # only a first try counts
        *answers,
        type=question_type,
    )


def _build_html_element(tag: str, html: str) -> Element:
    return build_element(tag, build_text_element("text", html), format="html")


def _build_numerical_answers(variant: Variant) -> Iterator[Element]:
    """Yield the key first, because Moodle uses the first answer that matches."""
    tolerance = build_text_element("tolerance", format_decimal(variant.tolerance))
    values = [variant.key, *(mistake["value"] for mistake in variant.mistakes), -variant.key]
    for value in dict.fromkeys(values):
        grade = variant.answer_type.grade_answer(value)
        feedback = _build_html_element("feedback", " ".join(map(render_lms_prose, grade.feedback)))
        text = build_text_element("text", format_decimal(value))
        yield build_element("answer", text, tolerance, feedback, fraction=100 * grade.is_correct)
    yield build_element(
        "answer", build_text_element("text", "*"), _build_html_element("feedback", ""), fraction=0
    )


def _build_choice_answers(variant: Variant) -> Iterator[Element]:
    correct_indices = flatten_answer(variant.key)
    is_single = isinstance(variant.answer_type, ChoiceAnswer)
    wrong_fraction = 0 if is_single else -100
    yield build_text_element("single", str(is_single).lower())
    # The options are already shuffled, and the solution refers to their letters.
    yield build_text_element("shuffleanswers", "false")
    yield build_text_element("answernumbering", "ABCD")
    yield build_text_element("showstandardinstruction", 0)
    for index, option in enumerate(variant.options):
        # One incorrect selection cancels all correct ones. Moodle clamps the total at 0.
        fraction = (
            round(100 / len(correct_indices), 5) if index in correct_indices else wrong_fraction
        )
        text = build_text_element("text", render_lms_prose(option["text"]))
        feedback = _build_html_element("feedback", render_lms_prose(option["why"]))
        yield build_element(
            "answer", text, feedback, fraction=format_decimal(fraction), format="html"
        )


def _format_numerical_fields(variant: Variant) -> Iterator[str]:
    """Yield a cloze field per element, with the hint of each mistake that changes that element."""
    tolerance = format_decimal(variant.tolerance)
    mistakes = [
        (flatten_answer(mistake["value"]), mistake["advice"]) for mistake in variant.mistakes
    ]
    for index, key in enumerate(flatten_answer(variant.key)):
        wrong_values = [
            (values[index], feedback)
            for values, feedback in mistakes
            if not is_close(values[index], key, variant.tolerance)
        ]
        alternatives = [f"={format_decimal(key)}:{tolerance}"]
        for value in dict(wrong_values):
            hints = {
                feedback: None
                for other, feedback in wrong_values
                if is_close(other, value, variant.tolerance)
            }
            feedback = _escape_cloze_feedback(" Or: ".join(hints))
            alternatives.append(f"%0%{format_decimal(value)}:{tolerance}#{feedback}")
        yield f"{{1:NUMERICAL:{'~'.join(alternatives)}}}"


def _format_dropdown_fields(variant: Variant) -> Iterator[str]:
    explanations = [_escape_cloze_feedback(option["why"]) for option in variant.options]
    for key in variant.key:
        alternatives = (
            f"{'=' if index == key else '%0%'}{LETTERS[index]}#{explanation}"
            for index, explanation in enumerate(explanations)
        )
        yield f"{{1:MULTICHOICE:{'~'.join(alternatives)}}}"


def _escape_cloze_feedback(text: str) -> str:
    """Escape `text` twice: Moodle decodes a field's feedback once, then renders it as HTML."""
    escaped = escape(escape(format_plain_text(text), quote=False), quote=False)
    return escaped.translate(CLOZE_ESCAPES)
