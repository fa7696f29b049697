"""Figures and formulas as HTML."""

from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest

from grader.core.errors import GraderError
from grader.quiz.blocks import format_number
from grader.quiz.figures import box, cells, diagram, frame
from grader.quiz.questions.generation import VariantGenerator
from grader.quiz.render.figure_html import render_frame
from grader.quiz.render.inline_html import render_formula
from grader.quiz.render.question_html import render_blocks


@pytest.fixture(scope="module")
def variants(quiz):
    return [quiz.replay_variant(f"{name}.web{n}") for name in quiz.families for n in range(4)]


def parse_html(html):
    return fromstring(f"<div>{html.replace('<wbr>', '')}</div>")


def test_every_formula_is_typeset_and_every_frame_is_well_formed(variants):
    for variant in variants:
        blocks = parse_html(render_blocks(variant.blocks + variant.solution))
        assert all(len(formula) for formula in blocks.iterfind("p[@class='formula']")), variant.id
        assert "\\" not in "".join(blocks.itertext()), variant.id
        for figure in filter(None, [variant.figure, *variant.frames]):
            assert len(parse_html(render_frame(figure)).find("figure/div")) == len(figure["panels"])


def test_a_figure_that_stands_in_shows_every_given_grid(variants):
    replacing = [v for v in variants if v.figure and v.figure["stands_in"]]
    grids = [(v, g) for v in replacing for block in v.blocks for g in block.get("grids", [])]
    assert grids
    for variant, grid in grids:
        (panel,) = [p for p in variant.figure["panels"] if p["label"] == grid["label"]]
        inside = slice(panel["padding"], -panel["padding"] or None)
        shown = [row[inside] for row in panel["rows"][inside]]
        assert shown == [[format_number(cell) for cell in row] for row in grid["rows"]]


def test_the_last_frame_of_a_matrix_is_its_key(variants):
    stepped = [v for v in variants if v.kind == "matrix" and v.frames[1:] and v.topic != "im2col"]
    assert stepped
    for variant in stepped:
        rows = variant.frames[-1]["panels"][-1]["rows"]
        assert [[float(cell) for cell in row] for row in rows] == variant.key, variant.id


def test_a_prompts_figure_is_not_given_the_answer(quiz):
    generator = VariantGenerator(quiz.course)
    family = generator.declarations["output-size"]
    generator.declarations["output-size"] = replace(
        family, figure=lambda answer: frame(str(answer))
    )
    with pytest.raises(GraderError, match="answer"):
        generator.get_variant("output-size", "a")


@pytest.mark.parametrize("text", ["<img src=x>", r"$\text{<img/>}$", "$a < b & c_$", "$x^{$"])
def test_course_text_is_escaped(text):
    formula = text.strip("$")
    figure = frame(text, cells(formula, [[text]]), diagram(text, box(text, 0, 0)))
    blocks = [{"kind": "text", "text": text}, {"kind": "table", "rows": [[text]]}]
    for html in (render_frame(figure), render_blocks(blocks), render_blocks(blocks, "tex")):
        assert parse_html(html).find(".//img") is None


def test_a_long_formula_can_wrap_but_keeps_short_brackets_whole():
    pieces = parse_html(render_formula("y = 2*(1 + 3 + 5) + 4"))
    assert ["".join(math.itertext()) for math in pieces] == ["y=2×(1+3+5)", "+4"]
