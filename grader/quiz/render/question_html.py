"""Prompts and worked solutions as HTML. All course text is escaped."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from grader.quiz.blocks import Block
from grader.quiz.questions.variant import Variant
from grader.quiz.render.figure_html import render_frame
from grader.quiz.render.inline_html import (
    MathFormat,
)
from grader.quiz.render.macros import load_macros

STYLESHEET_PATH = Path(__file__).with_name("templates") / "quiz.css"
MACROS = load_macros(STYLESHEET_PATH.with_name("blocks.html"))


def render_blocks(blocks: Sequence[Block], math_format: MathFormat = "mathml") -> str:
    return str(MACROS.render_blocks(blocks, math_format))


def render_prompt(variant: Variant) -> str:
    """Render the prompt and its figure, omitting the grids and tables that the figure replaces."""
    blocks, figure = variant.blocks, variant.figure
    if figure and figure["stands_in"]:
        blocks = [block for block in blocks if block["kind"] in ("text", "formula")]
    return render_blocks(blocks) + (render_frame(figure) if figure else "")
