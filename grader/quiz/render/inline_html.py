"""Prose and formulas as inline HTML. All course text is escaped."""

from __future__ import annotations

import re
from functools import lru_cache
from html import escape
from typing import Literal

from grader.quiz.formulas import format_latex, split_formulas

# "mathml" needs `quiz.css`. "tex" is for an LMS, which typesets `\( \)` and drops style sheets.
MathFormat = Literal["mathml", "tex"]


def replace_minus_signs(text: str) -> str:
    """Replace each hyphen that precedes a number with U+2212."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def render_prose(text: str, math_format: MathFormat = "mathml") -> str:
    """Render `text`, such as an option or feedback, without an enclosing paragraph."""
    is_lms = math_format == "tex"  # an LMS input field accepts only a hyphen in a copied number
    return "".join(
        render_formula(piece, math_format) if is_formula else _render_text(piece, is_lms)
        for is_formula, piece in split_formulas(text)
    )


def _render_text(text: str, keep_hyphens: bool) -> str:
    """Escape `text`. Backticks delimit code, as in a misconception's hint."""
    return "".join(
        f"<code>{escape(piece)}</code>"
        if index % 2
        else escape(piece if keep_hyphens else replace_minus_signs(piece))
        for index, piece in enumerate(re.split(r"`([^`]+)`", text))
    )


@lru_cache(4096)
def render_formula(formula: str, math_format: MathFormat = "mathml") -> str:
    if math_format == "tex":
        return escape(rf"\({format_latex(formula)}\)")
    from grader.quiz.render.mathml import render_mathml

    return render_mathml(formula)
