"""Loads the Jinja macros that render block-level HTML."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from grader.core.text import pluralize
from grader.quiz.blocks import format_number
from grader.quiz.questions.answers.numeric import MatrixAnswer, ShapeAnswer
from grader.quiz.questions.answers.options import (
    LETTERS,
    ChoiceAnswer,
    OrderAnswer,
    SelectionAnswer,
)
from grader.quiz.render.inline_html import render_formula, render_prose, replace_minus_signs

# Templates select markup by answer class: `{% if answer_type is instance_of MatrixAnswer %}`.
SHARED_TESTS = {"instance_of": isinstance}
SHARED_GLOBALS: dict[str, Any] = {
    "LETTERS": LETTERS,
    "ChoiceAnswer": ChoiceAnswer,
    "MatrixAnswer": MatrixAnswer,
    "OrderAnswer": OrderAnswer,
    "SelectionAnswer": SelectionAnswer,
    "ShapeAnswer": ShapeAnswer,
}
SHARED_FILTERS: dict[str, Callable[..., str]] = {
    "prose": lambda *args: Markup(render_prose(*args)),
    "formula": lambda *args: Markup(render_formula(*args)),
    "format_number": format_number,
    "pluralize": pluralize,
    "replace_minus_signs": replace_minus_signs,
}


def load_macros(path: Path, **filters: Callable[..., Any]) -> Any:
    """Return an object whose attributes are the macros in the template at `path`.

    Line breaks and indentation are removed from the source, so they add no whitespace to the HTML.
    """
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.tests.update(SHARED_TESTS)
    environment.filters.update(SHARED_FILTERS | filters)
    source = "".join(line.strip() for line in path.read_text("utf-8").splitlines())
    return environment.from_string(source, SHARED_GLOBALS).module
