"""One question as a QTI item.

Canvas Classic accepts every typed answer that it imports, regardless of its score, so the values of
known mistakes appear only in the feedback text.
"""

from __future__ import annotations

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

from grader.quiz.export.lms_html import (
    render_lms_prose,
    render_mistakes,
    render_option,
    render_question,
    render_solution,
)
from grader.quiz.export.markup import build_element, build_text_element, format_decimal
from grader.quiz.questions.answers.base import flatten_answer, is_close
from grader.quiz.questions.answers.numeric import MatrixAnswer, RealAnswer
from grader.quiz.questions.answers.options import LETTERS, ChoiceAnswer, OrderAnswer
from grader.quiz.questions.variant import Variant

RESPONSE_ID = "response1"


class ItemParts(NamedTuple):
    type: str
    text: str
    responses: list[Element]
    conditions: list[Element]
    feedback: dict[str, str]  # HTML by identifier, in addition to the general feedback


class SelectedElement(NamedTuple):
    flat_index: int  # row-major
    mistake_count: int  # known mistakes that change this element


def is_single_element_question(variant: Variant) -> bool:
    """Canvas compares blanks as text with no tolerance, so a real matrix asks for one element."""
    return isinstance(variant.answer_type, MatrixAnswer) and variant.decimals is not None


def select_element(variant: Variant) -> SelectedElement:
    """Return the element that the most mistakes change.

    Ties go to the last, because later elements depend on earlier ones.
    """
    mistake_values = [flatten_answer(mistake["value"]) for mistake in variant.mistakes]
    candidates = []
    for index, key in enumerate(flatten_answer(variant.key)):
        matches = [is_close(value[index], key, 2 * variant.tolerance) for value in mistake_values]
        candidates.append(SelectedElement(index, matches.count(False)))
    return max(reversed(candidates), key=lambda candidate: candidate.mistake_count)


def build_item(variant: Variant, ident: str, title: str) -> Element:
    if variant.answer_type.is_composite and not is_single_element_question(variant):
        parts = _build_composite_parts(variant)
    else:
        parts = _build_choice_parts(variant) if variant.options else _build_numerical_parts(variant)
    metadata = (
        build_element(
            "qtimetadatafield",
            build_text_element("fieldlabel", label),
            build_text_element("fieldentry", value),
        )
        for label, value in (("question_type", parts.type), ("points_possible", 1))
    )
    score = build_element("decvar", maxvalue=100, minvalue=0, varname="SCORE", vartype="Decimal")
    feedback = {"general_fb": render_solution(variant) + render_mistakes(variant), **parts.feedback}
    return build_element(
        "item",
        build_element("itemmetadata", build_element("qtimetadata", *metadata)),
        build_element(
            "presentation", _build_html_material(f"<div>{parts.text}</div>"), *parts.responses
        ),
        build_element(
            "resprocessing",
            build_element("outcomes", score),
            _build_feedback_condition("general_fb", build_element("other")),
            *parts.conditions,
        ),
        *(
            build_element(
                "itemfeedback", build_element("flow_mat", _build_html_material(html)), ident=name
            )
            for name, html in feedback.items()
        ),
        ident=ident,
        title=title,
    )


def _build_numerical_parts(variant: Variant) -> ItemParts:
    key, instruction = variant.key, ""
    if is_single_element_question(variant):
        row, column = divmod(select_element(variant).flat_index, len(key[0]))
        position = f"row {row + 1} and column {column + 1}" if key[1:] else f"position {column + 1}"
        key = key[row][column]
        instruction = (
            f"Of your answer, only the number in {position} is wanted, counting from 1. "
            + RealAnswer(key, variant.decimals).instruction
        )
    bounds = build_element(
        "and",
        build_text_element(
            "vargte", format_decimal(key, -variant.tolerance), respident=RESPONSE_ID
        ),
        build_text_element("varlte", format_decimal(key, variant.tolerance), respident=RESPONSE_ID),
    )
    field = build_element(
        "render_fib", build_element("response_label", ident="answer1"), fibtype="Decimal"
    )
    return ItemParts(
        "numerical_question",
        render_question(variant, instruction=instruction),
        [build_element("response_str", field, ident=RESPONSE_ID, rcardinality="Single")],
        [
            _build_score_condition(
                build_element("or", _build_equality_test(format_decimal(key)), bounds)
            )
        ],
        {},
    )


def _build_choice_parts(variant: Variant) -> ItemParts:
    is_single = isinstance(variant.answer_type, ChoiceAnswer)
    correct_indices = flatten_answer(variant.key)
    names = [f"option{letter}" for letter in LETTERS[: len(variant.options)]]
    labels = (
        build_element(
            "response_label", _build_html_material(render_option(variant, index)), ident=name
        )
        for index, name in enumerate(names)
    )
    response = build_element(
        "response_lid",
        build_element("render_choice", *labels),
        ident=RESPONSE_ID,
        rcardinality="Single" if is_single else "Multiple",
    )
    tests = [
        _build_equality_test(name)
        if index in correct_indices
        else build_element("not", _build_equality_test(name))
        for index, name in enumerate(names)
    ]
    return ItemParts(
        "multiple_choice_question" if is_single else "multiple_answers_question",
        render_question(variant),
        [response],
        [
            *(
                _build_feedback_condition(f"{name}_fb", _build_equality_test(name))
                for name in names
            ),
            _build_score_condition(
                tests[variant.key] if is_single else build_element("and", *tests)
            ),
        ],
        {
            f"{name}_fb": render_lms_prose(option["why"])
            for name, option in zip(names, variant.options)
        },
    )


def _build_composite_parts(variant: Variant) -> ItemParts:
    """Build a dropdown of all letters, or a blank with all accepted spellings, per element."""
    keys, is_dropdown = flatten_answer(variant.key), isinstance(variant.answer_type, OrderAnswer)
    names = [f"box{number}" for number in range(1, len(keys) + 1)]
    hundredths = math.ceil(10_000 / len(keys))  # so that the total reaches its cap of 100
    partial_score = build_text_element("setvar", hundredths / 100, varname="SCORE", action="Add")
    responses, conditions = [], []
    for name, key in zip(names, keys):
        texts = list(LETTERS[: len(keys)]) if is_dropdown else _list_spellings(int(key))
        labels = (
            build_element("response_label", _build_text_material(text), ident=f"{name}_{index}")
            for index, text in enumerate(texts)
        )
        choices, response = build_element("render_choice", *labels), f"response_{name}"
        responses.append(
            build_element("response_lid", _build_text_material(name), choices, ident=response)
        )
        test = build_element(
            "conditionvar", _build_equality_test(f"{name}_{key if is_dropdown else 0}", response)
        )
        conditions.append(build_element("respcondition", test, partial_score, continue_="Yes"))
    question_type = (
        "multiple_dropdowns_question" if is_dropdown else "fill_in_multiple_blanks_question"
    )
    return ItemParts(
        question_type,
        render_question(variant, [f"[{name}]" for name in names]),
        responses,
        conditions,
        {},
    )


def _list_spellings(number: int) -> list[str]:
    signs = ("-", "−", "- ") if number < 0 else ("", "+") if number else ("", "-")
    endings = ("", ".", ".0", ".00", ",0")
    return [f"{sign}{abs(number)}{ending}" for sign in signs for ending in endings]


def _build_equality_test(value: str, response: str = RESPONSE_ID) -> Element:
    return build_text_element("varequal", value, respident=response)


def _build_score_condition(test: Element) -> Element:
    score = build_text_element("setvar", 100, action="Set", varname="SCORE")
    return build_element(
        "respcondition", build_element("conditionvar", test), score, continue_="No"
    )


def _build_feedback_condition(feedback: str, test: Element) -> Element:
    link = build_element("displayfeedback", feedbacktype="Response", linkrefid=feedback)
    return build_element(
        "respcondition", build_element("conditionvar", test), link, continue_="Yes"
    )


def _build_html_material(html: str) -> Element:
    return build_element("material", build_text_element("mattext", html, texttype="text/html"))


def _build_text_material(text: str) -> Element:
    return build_element("material", build_text_element("mattext", text, texttype="text/plain"))
