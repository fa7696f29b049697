"""Substitution of a variant's parameters into an author's prompt or solution template.

Braces contain Python expressions, as in an f-string. Templates are trusted course code; student
input never reaches this module.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from types import CodeType
from typing import Any

from grader.quiz.blocks import Block, Grid, format_number
from grader.quiz.formulas import INLINE_FORMULA

FIELD = re.compile(r"\{([^{}]+)\}")
# Matches "a" before a number pronounced with an initial vowel: 8, 11, 18, 80, 800, 11,000.
ARTICLE = re.compile(r"\b(a|(?<![\w,] )A)(?= (?:8|1[18](?:\d{3})*(?!\d)))")
Namespace = dict[str, Any]


def to_plain_data(value: Any) -> Any:
    """Convert `value` to JSON-compatible types, with integral floats as integers."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    if isinstance(value, list | tuple | range):
        return [to_plain_data(item) for item in value]
    if isinstance(value, dict):
        return {name: to_plain_data(item) for name, item in value.items()}
    return to_plain_data(value.tolist()) if hasattr(value, "tolist") else value


def value_text(value: Any) -> str:
    brackets = "()" if isinstance(value, tuple) else "[]"
    value = to_plain_data(value)
    if isinstance(value, list):
        return brackets[0] + ", ".join(map(value_text, value)) + brackets[1]
    return format_number(value) if isinstance(value, float) else str(value)


def join(values: Iterable[Any], sign: str = " + ") -> str:
    """Join the numbers in `values` with the operator `sign`, as in 1 + (-2) + 3."""
    first, *rest = map(value_text, _flatten_lists(to_plain_data(list(values))))
    return sign.join(
        [first, *(map(_parenthesize_negative, rest) if sign.strip() in "+-*/" else rest)]
    )


def terms(left: Any, right: Any) -> str:
    """Format the dot product of `left` and `right` term by term, as in 1*2 + (-3)*4."""
    pairs = zip(
        _flatten_lists(to_plain_data(left)), _flatten_lists(to_plain_data(right)), strict=True
    )
    return " + ".join(
        "*".join(_parenthesize_negative(value_text(side)) for side in pair) for pair in pairs
    )


TEMPLATE_BUILTINS = {name: value for name, value in vars(math).items() if not name.startswith("_")}
TEMPLATE_BUILTINS |= {"join": join, "terms": terms}


def fill_template(text: str, namespace: Namespace) -> str:
    def format_field(match: re.Match[str]) -> str:
        value = _evaluate_field(match[1], namespace)
        follows_operator = text[: match.start()].rstrip().endswith(("+", "-", "*", "/"))
        is_operand = follows_operator or text.startswith("^", match.end())
        formatted = value_text(value)
        return (
            _parenthesize_negative(formatted)
            if is_operand and not isinstance(value, str)
            else formatted
        )

    return FIELD.sub(format_field, text)


def fill_prose(text: str, namespace: Namespace) -> str:
    """Fill the template `text`, and correct "a" to "an" before numbers outside formulas."""
    pieces = enumerate(INLINE_FORMULA.split(fill_template(text, namespace)))
    return "".join(
        f"${piece}$" if index % 2 else ARTICLE.sub(r"\1n", piece) for index, piece in pieces
    )


def build_blocks(template: str, namespace: Namespace) -> list[Block]:
    """Return a text block for each paragraph, and display blocks for each line starting `>`."""
    blocks: list[Block] = []
    for is_display, text in _split_template(template):
        if is_display:
            blocks += _build_display_blocks(text, namespace)
        elif paragraph := fill_prose(text, namespace).strip():
            blocks.append({"kind": "text", "text": paragraph})
    return blocks


@cache
def _split_template(template: str) -> list[tuple[bool, str]]:
    parts: list[tuple[bool, str]] = []
    lines = (line.strip() for line in template.splitlines())
    for start, group in groupby(lines, lambda line: ">" if line[:1] == ">" else bool(line)):
        if start == ">":
            parts += [(True, line[1:].strip()) for line in group]
        elif start:
            parts.append((False, " ".join(group)))
    return parts


def _build_display_blocks(line: str, namespace: Namespace) -> list[Block]:
    """Convert `A = {matrix}, B = {matrix}`, a single collection field, or a formula to blocks."""
    *pieces, end = FIELD.split(line)
    labels = pieces[::2]
    if not end and labels == [""]:
        value = to_plain_data(_evaluate_field(pieces[1], namespace))
        if isinstance(value, dict):
            grids = [Grid(label=label, rows=rows) for label, rows in value.items()]
            return [{"kind": "grids", "grids": grids}]
        if _is_matrix(value):
            return [{"kind": "table", "rows": [list(map(value_text, row)) for row in value]}]
        if isinstance(value, list):
            return [{"kind": "formula", "text": fill_template(text, namespace)} for text in value]
    if not end and labels and all(label.endswith(" = ") for label in labels):
        values = [to_plain_data(_evaluate_field(source, namespace)) for source in pieces[1::2]]
        if all(map(_is_matrix, values)):
            grids = [
                Grid(label=label.strip(", ="), rows=rows) for label, rows in zip(labels, values)
            ]
            return [{"kind": "grids", "grids": grids}]
    return [{"kind": "formula", "text": fill_template(line, namespace)}]


def _evaluate_field(source: str, namespace: Namespace) -> Any:
    return namespace[source] if source in namespace else eval(_compile_field(source), namespace)


@cache
def _compile_field(source: str) -> CodeType:
    return compile(source.strip(), f"{{{source}}}", "eval")


def _is_matrix(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _flatten_lists(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flatten_lists(item)
    else:
        yield value


def _parenthesize_negative(number: str) -> str:
    return f"({number})" if number.startswith("-") else number
