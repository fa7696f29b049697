"""The prompt and the solution of a drill. They hold arguments and outputs, and no code."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from grader.core.values import Raised
from grader.declarations import Arguments, Misconception
from grader.quiz.blocks import Block, Grid, GridsBlock, TableBlock, TextBlock
from grader.quiz.drills.differences import MAX_TEXT_LENGTH, Difference, format_value
from grader.quiz.formulas import escape_prose
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.schema import KnownMistake, Option
from grader.quiz.questions.variant import DRILL_PREFIX, Variant


class FailingCase(NamedTuple):
    arguments: Arguments
    output_name: str
    expected: Any  # the whole output, of which `difference` is one part
    actual: Any
    difference: Difference


def build_variant(
    topic: str, introduction: str, misconception: Misconception, case: FailingCase
) -> Variant:
    """`introduction` is plain text that names the function."""
    difference, hint = case.difference, escape_prose(misconception.hint)
    key, options, mistakes = difference.expected, [], []
    blocks = [
        _build_text(introduction),
        *_describe_arguments(case.arguments),
        _build_text(f"For these arguments, what is {difference.subject}?"),
    ]
    if difference.kind == "choice":
        correct = Option(text=escape_prose(key), why="That follows the specification.")
        incorrect = Option(text=escape_prose(difference.mistaken), why=hint)
        options = SeededRandom(misconception.id, blocks).shuffled([correct, incorrect])
        key = options.index(correct)
    elif difference.mistaken is not None:
        mistakes = [KnownMistake(id=misconception.id, advice=hint, value=difference.mistaken)]
    return Variant(
        id=f"{DRILL_PREFIX}{misconception.id}.",
        topic=topic,
        kind=difference.kind,
        parameters={},
        figure=None,
        blocks=blocks,
        options=options,
        key=key,
        decimals=difference.decimals,
        mistakes=mistakes,
        solution=[
            *_describe_output("By the specification", case.output_name, case.expected),
            *_describe_output("With the mistake", case.output_name, case.actual),
        ],
        frames=[],
    )


def _build_text(text: str) -> Block:
    return TextBlock(kind="text", text=escape_prose(text))


def _build_grids(name: str, value: Any) -> list[Grid]:
    """Return a grid for each matrix in `value`, or [] if one line of text shows it better."""
    if not (isinstance(value, np.ndarray) and value.ndim >= 2 and value.dtype.kind in "fiu"):
        return []
    if value.shape[-2] < 2 or not value.size or not np.isfinite(value).all():
        return []
    if ((abs(value) < 1e-3) & (abs(value) > 1e-12)).any():
        return []  # a grid would show 1e-8 as 0
    return [
        Grid(label=f"{name}{list(index) or ''}", rows=value[index].round(6).tolist())
        for index in np.ndindex(value.shape[:-2])
    ]


def _describe_arguments(arguments: Arguments) -> list[Block]:
    rows = [["Argument", "Shape", "Value"]]
    grids: list[Grid] = []
    for name, value in arguments.items():
        shape, text = "", format_value(value)
        if isinstance(value, np.ndarray):
            shape = repr(value.shape)
            if own_grids := _build_grids(name, value):
                text, grids = "below", grids + own_grids
        rows.append([name, shape, escape_prose(text)])
    if not any(shape for _, shape, _ in rows[1:]):
        rows = [row[::2] for row in rows]
    table = TableBlock(kind="table", rows=rows)
    return [table, GridsBlock(kind="grids", grids=grids)] if grids else [table]


def _describe_output(opening: str, name: str, value: Any) -> list[Block]:
    if isinstance(value, Raised):
        return [_build_text(f"{opening}, the call raises {value.classes[0]}.")]
    shape = f"has shape {value.shape}" if isinstance(value, np.ndarray) else ""
    if grids := _build_grids(name, value):
        return [_build_text(f"{opening}, {name} {shape}:"), GridsBlock(kind="grids", grids=grids)]
    text = format_value(value)
    if shape and (not value.size or len(text) > 2 * MAX_TEXT_LENGTH):
        return [_build_text(f"{opening}, {name} {shape}.")]
    suffix = f", and {shape}" if shape else ""
    return [_build_text(f"{opening}, {name} is {text}{suffix}.")]
