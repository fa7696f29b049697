"""Questions and feedback as terminal text. No information is conveyed by colour alone."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from click import style, unstyle

from grader.quiz.blocks import Block, Grid, format_grid_lines, format_number, format_table_lines
from grader.quiz.formulas import format_unicode, split_formulas
from grader.quiz.questions.answers.base import Grade
from grader.quiz.questions.answers.numeric import MatrixAnswer
from grader.quiz.questions.answers.options import LETTERS, ChoiceAnswer
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import Variant

INDENT = "    "
NO_BREAK_SPACE = "\xa0"


def get_screen_width() -> int:
    return min(100, max(40, shutil.get_terminal_size().columns)) - 1


def wrap_prose(text: str, first_indent: str = "", next_indent: str | None = None) -> str:
    """Wrap `text` to the screen width, without breaking short formulas."""
    pieces = (
        format_unicode(piece).replace(" ", NO_BREAK_SPACE if len(piece) < 36 else " ")
        if is_formula
        else piece
        for is_formula, piece in split_formulas(text)
    )
    return _fill_lines(
        "".join(pieces),
        first_indent,
        " " * len(first_indent) if next_indent is None else next_indent,
    )


def format_heading(left: str, right: str = "") -> str:
    line = "─" * max(2, get_screen_width() - len(left) - len(right) - 4 - bool(right))
    return f"── {style(left, bold=True)} {style(f'{line} {right}'.rstrip(), dim=True)}"


def format_blocks(blocks: Sequence[Block]) -> str:
    text = ""
    for previous, block in zip([None, *blocks], blocks):
        is_continuation = previous and previous["kind"] == block["kind"] == "formula"
        text += ("\n" if is_continuation else "\n\n" if previous else "") + _format_block(block)
    return text


def format_question(variant: Variant) -> str:
    options = [
        wrap_prose(option["text"], f"  {letter}) ")
        for letter, option in zip(LETTERS, variant.options)
    ]
    parts = [format_blocks(variant.blocks), "\n".join(options)]
    return "\n\n".join(
        filter(None, [*parts, style(wrap_prose(variant.answer_type.instruction), dim=True)])
    )


def format_labelled_answer(
    label: str, variant: Variant, value: AnswerValue, wrong_indices: Sequence[tuple[int, int]] = ()
) -> str:
    """Format `value` after `label`, with asterisks on matrix elements at `wrong_indices`."""
    answer_type = variant.answer_type
    if isinstance(answer_type, MatrixAnswer):
        lines = (INDENT + line for line in _add_border(_format_matrix(value, wrong_indices)))
        return "\n".join(
            [f"{label} (wrong numbers are starred)" if wrong_indices else label, *lines]
        )
    text = f"{label} {answer_type.format_answer(value)}"
    if isinstance(answer_type, ChoiceAnswer):
        text += f") {answer_type.format_option(value)}"
    return _fill_lines(text, "", INDENT)


def format_grade(grade: Grade, verdict: str = "Not right.") -> str:
    if grade.is_correct:
        return style("✓ Right.", fg="green", bold=True)
    feedback = [wrap_prose(text, "  ") for text in grade.feedback]
    return "\n".join([style(f"✗ {verdict}", fg="red", bold=True), *feedback])


def format_solution(variant: Variant) -> str:
    key = (
        []
        if variant.solution_ends_in_key
        else [format_labelled_answer("Answer:", variant, variant.key)]
    )
    heading = style("Worked solution", bold=True)
    return f"{heading}\n" + "\n\n".join([format_blocks(variant.solution), *key])


def format_paper(paper: Sequence[Variant], with_solutions: bool) -> str:
    """Format `paper`. Ids appear only `with_solutions`, because an id reveals its answer."""
    parts = []
    for number, variant in enumerate(paper, 1):
        parts += [
            format_heading(f"{number}. {variant.topic}", variant.id * with_solutions),
            format_question(variant),
        ]
        parts += [format_solution(variant)] * with_solutions
    return "\n\n".join(parts)


def _format_block(block: Block) -> str:
    if block["kind"] == "grids":
        return _format_grids(block["grids"])
    if block["kind"] == "table":
        heading, *rows = (INDENT + line for line in format_table_lines(block["rows"]))
        return "\n".join([style(heading, bold=True), *rows])
    if block["kind"] == "text":
        return wrap_prose(block["text"])
    # Allow a line break only before an operator or after a comma.
    unbreakable = re.sub(r"(?<!,) (?![-+=≈→] )", NO_BREAK_SPACE, format_unicode(block["text"]))
    return style(_fill_lines(unbreakable, INDENT, 2 * INDENT), fg="cyan")


def _fill_lines(text: str, first_indent: str, next_indent: str) -> str:
    lines = textwrap.fill(
        text,
        get_screen_width(),
        initial_indent=first_indent,
        subsequent_indent=next_indent,
        break_on_hyphens=False,
    )
    return lines.replace(NO_BREAK_SPACE, " ")


def _format_grids(grids: list[Grid]) -> str:
    """Lay out `grids` side by side under their labels, wrapping at the screen width."""
    rows: list[list[list[str]]] = [[]]
    for grid in grids:
        lines = [f" {format_unicode(grid['label'])}", *_add_border(format_grid_lines(grid["rows"]))]
        panel = [line.ljust(max(map(len, lines))) for line in lines]
        used_width = sum(len(INDENT + other[0]) for other in rows[-1])
        if rows[-1] and used_width + len(INDENT + panel[0]) > get_screen_width():
            rows.append([])
        rows[-1].append(panel)
    return "\n".join(
        "".join(INDENT + (part or " " * len(panel[0])) for part, panel in zip(parts, row)).rstrip()
        for row in rows
        for parts in zip_longest(*row)
    )


def _format_matrix(
    matrix: list[list[float]], wrong_indices: Sequence[tuple[int, int]]
) -> list[str]:
    if not wrong_indices:
        return format_grid_lines(matrix)
    width = max(len(format_number(element)) for row in matrix for element in row) + 2

    def format_element(i: int, j: int) -> str:
        text = format_number(matrix[i][j])
        if (i, j) in wrong_indices:
            return style(f"*{text}*".rjust(width), fg="red", bold=True)
        return f"{text} ".rjust(width)

    return [" ".join(format_element(i, j) for j in range(len(row))) for i, row in enumerate(matrix)]


def _add_border(lines: list[str]) -> list[str]:
    edge = "─" * (len(unstyle(lines[0])) + 2)
    return [f"┌{edge}┐", *(f"│ {line} │" for line in lines), f"└{edge}┘"]
