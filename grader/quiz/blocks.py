"""The blocks that make up a prompt or a worked solution, and their plain-text format."""

from __future__ import annotations

from itertools import zip_longest
from typing import Literal, TypedDict

from grader.quiz.formulas import format_plain_text, format_unicode


class TextBlock(TypedDict):
    kind: Literal["text", "formula"]  # in a "text" block, dollar signs delimit inline formulas
    text: str


class Grid(TypedDict):
    label: str  # a formula
    rows: list[list[float]]


class GridsBlock(TypedDict):
    kind: Literal["grids"]  # displayed side by side
    grids: list[Grid]


class TableBlock(TypedDict):
    kind: Literal["table"]
    rows: list[list[str]]  # rows[0] is the header


Block = TextBlock | GridsBlock | TableBlock


def format_number(number: float, decimals: int = 3) -> str:
    """Round `number` to `decimals`, unless one more decimal represents it exactly."""
    is_exact = abs(number - round(number, decimals + 1)) < 1e-12
    text = f"{number:.{decimals + is_exact}f}"
    text = text.rstrip("0").rstrip(".") if is_exact else text
    return "0" if float(text) == 0 else text


def format_grid_lines(rows: list[list[float]]) -> list[str]:
    cells = [[format_number(cell) for cell in row] for row in rows]
    width = max(len(cell) for row in cells for cell in row)
    return ["  ".join(cell.rjust(width) for cell in row) for row in cells]


def format_table_lines(rows: list[list[str]]) -> list[str]:
    cells = [[format_plain_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def format_plain_block(block: Block) -> str:
    if block["kind"] == "grids":
        return "\n".join(
            "\n".join([f"{format_unicode(grid['label'])} =", *format_grid_lines(grid["rows"])])
            for grid in block["grids"]
        )
    if block["kind"] == "table":
        return "\n".join(format_table_lines(block["rows"]))
    return (
        format_plain_text(block["text"])
        if block["kind"] == "text"
        else format_unicode(block["text"])
    )


def format_plain_blocks(blocks: list[Block]) -> str:
    return "\n".join(map(format_plain_block, blocks))
