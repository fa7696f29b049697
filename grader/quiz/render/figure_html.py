"""A figure's frame as HTML tables and inline SVG, from `templates/figure.html`."""

from __future__ import annotations

import math
import re
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from grader.quiz.figures import Arrow, Box, Cells, Diagram, Frame
from grader.quiz.formulas import SCRIPT, format_unicode, split_formulas
from grader.quiz.render.macros import load_macros

DIAGRAM_MARGIN = 4  # pixels


def render_frame(frame: Frame) -> str:
    return str(_load_figure_macros().render_frame(frame))


@cache
def _load_figure_macros() -> Any:
    return load_macros(
        Path(__file__).with_name("templates") / "figure.html",
        px="{:g}".format,
        build_styled_rows=_build_styled_rows,
        compute_head_angle=_compute_head_angle,
        compute_view_box=_compute_view_box,
        render_svg_text=_render_svg_text,
    )


def _build_styled_rows(grid: Cells) -> list[list[tuple[str, str, str | None]]]:
    """Return (text, CSS classes, note) for each element of `grid`."""
    rows = grid["rows"]
    notes = {(i, j): note for (i, j), note in zip(grid["lit"], grid["notes"])}

    def get_classes(i: int, j: int) -> str:
        edge_distance = min(i, j, len(rows) - 1 - i, len(rows[i]) - 1 - j)
        classes = {
            "padded": edge_distance < grid["padding"],
            "lit": [i, j] in grid["lit"],
            "picked": [i, j] in grid["picked"],
        }
        return " ".join(name for name, applies in classes.items() if applies)

    return [
        [(text, get_classes(i, j), notes.get((i, j))) for j, text in enumerate(row)]
        for i, row in enumerate(rows)
    ]


def _compute_view_box(diagram: Diagram) -> tuple[float, float, float, float]:
    """Return (left, top, width, height) of the shapes' bounding box, plus DIAGRAM_MARGIN."""
    xs, ys = zip(*(point for shape in diagram["shapes"] for point in _get_extent(shape)))
    width, height = (max(values) - min(values) + 2 * DIAGRAM_MARGIN for values in (xs, ys))
    return min(xs) - DIAGRAM_MARGIN, min(ys) - DIAGRAM_MARGIN, width, height


def _get_extent(shape: Box | Arrow) -> list[list[float]]:
    if shape["kind"] == "arrow":
        return shape["points"]
    (x, y), (width, height) = shape["centre"], shape["size"]
    return [[x - width / 2, y - height / 2], [x + width / 2, y + height / 2]]


def _compute_head_angle(arrow: Arrow) -> float:
    (from_x, from_y), (x, y) = arrow["points"][-2:]
    return math.degrees(math.atan2(y - from_y, x - from_x))


def _render_svg_text(prose: str) -> str:
    """Render `prose` with `tspan` italics and scripts, because SVG text cannot hold MathML."""

    def italicize(text: str) -> str:
        pieces = re.split(r"(\b[A-Za-z]{1,2}\b)", text.replace("-", "−"))
        return "".join(
            f'<tspan class="letter">{piece}</tspan>' if index % 2 else escape(piece)
            for index, piece in enumerate(pieces)
        )

    def render_scripts(text: str) -> str:
        first, *rest = SCRIPT.split(format_unicode(text))
        markup = italicize(first)
        for script_sign, grouped, bare, after in zip(*[iter(rest)] * 4):
            shift = 4 if script_sign == "_" else -5
            markup += (
                f'<tspan class="script" dy="{shift}">{italicize(grouped or bare or "")}</tspan>'
            )
            # `dy` needs a character to apply to, so add a zero-width space.
            markup += f'<tspan dy="{-shift}">&#x200b;{italicize(after)}</tspan>'
        return markup

    return "".join(
        render_scripts(text) if is_formula else escape(text)
        for is_formula, text in split_formulas(prose)
    )
