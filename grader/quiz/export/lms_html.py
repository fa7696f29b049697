"""A question as the HTML that Moodle and Canvas embed, from `templates/lms.html`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from grader.quiz.questions.variant import Variant
from grader.quiz.render.inline_html import render_prose
from grader.quiz.render.macros import load_macros
from grader.quiz.render.question_html import render_blocks

MACROS = load_macros(
    Path(__file__).with_name("templates") / "lms.html",
    blocks=lambda blocks: Markup(render_blocks(blocks, "tex")),
)


def render_lms_prose(text: str) -> str:
    return render_prose(text, "tex")


def render_question(variant: Variant, fields: Sequence[str] = (), instruction: str = "") -> str:
    """`fields` are the LMS's placeholders for input fields, in row-major order."""
    instruction = instruction or variant.answer_type.instruction
    return str(MACROS.render_question(variant, fields, instruction))


def render_option(variant: Variant, index: int) -> str:
    return str(MACROS.render_option(variant, index))


def render_solution(variant: Variant) -> str:
    return str(MACROS.render_solution(variant))


def render_mistakes(variant: Variant) -> str:
    return str(MACROS.render_mistakes(variant))
