"""Papers and their answer key, each as one printable HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from grader.core.text import sanitize_line
from grader.quiz.export.class_papers import StudentPaper
from grader.quiz.questions.answers.base import flatten_answer
from grader.quiz.questions.variant import Variant
from grader.quiz.render.macros import load_macros
from grader.quiz.render.question_html import STYLESHEET_PATH, render_blocks, render_prompt

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def render_papers_page(papers: Sequence[StudentPaper], title: str) -> bytes:
    """Render the students' page, which contains no variant id, seed or answer."""
    return str(_load_paper_macros().render_papers_page(papers, title, _read_styles())).encode()


def render_key_page(papers: Sequence[StudentPaper], title: str, seed: str | None) -> bytes:
    """Render all answers before the worked solutions, so that they can be printed alone."""
    page = _load_paper_macros().render_key_page(
        papers, f"Key: {title}", sanitize_line(seed or ""), _read_styles()
    )
    return str(page).encode()


@cache
def _load_paper_macros() -> Any:
    return load_macros(
        TEMPLATE_DIRECTORY / "paper.html",
        estimate_working_height=_estimate_working_height,
        flatten_answer=flatten_answer,
        render_blocks=render_blocks,
        render_prompt=_render_printed_prompt,
    )


def _render_printed_prompt(variant: Variant) -> str:
    """Print the grids in place of a figure that replaces them, whose blank cells invite answers."""
    replaces_grids = variant.figure is not None and variant.figure["stands_in"]
    return render_prompt(replace(variant, figure=None) if replaces_grids else variant)


def _read_styles() -> str:
    paths = STYLESHEET_PATH, TEMPLATE_DIRECTORY / "paper.css"
    return "".join(path.read_text("utf-8") for path in paths)


def _estimate_working_height(variant: Variant) -> int:
    """Return the blank space in millimetres, which grows with the worked solution's length."""
    line_count = sum(3 if block["kind"] == "grids" else 1 for block in variant.solution)
    return min(56, 18 + 4 * line_count)
