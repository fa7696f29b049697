"""The schema of a question, as a handout's bank and a saved exam store it."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict

from grader.core.schema import validate
from grader.quiz.blocks import GridsBlock, TableBlock, TextBlock
from grader.quiz.figures import Arrow, Box, Cells

AnswerKind = Literal["integer", "real", "shape", "matrix", "choice", "multi", "order"]
AnswerValue = Any  # `AnswerType.value_schema` gives the type for each kind
Tagged = Any  # msgspec cannot validate a union of TypedDicts, so `validate_variant` selects one


class Option(TypedDict):
    text: str
    why: str


class KnownMistake(TypedDict):
    id: str
    advice: str
    value: AnswerValue


class FrameRecord(TypedDict):
    caption: str
    panels: list[Tagged]
    stands_in: bool


class DiagramRecord(TypedDict):
    description: str
    shapes: list[Tagged]


class VariantRecord(TypedDict):
    id: str
    topic: str
    kind: AnswerKind
    givens: dict[str, Any]
    figure: Any  # a FrameRecord, or None
    blocks: list[Tagged]
    options: list[Option]
    key: AnswerValue
    decimals: int | None
    unit: NotRequired[str]
    calculator: NotRequired[bool]
    mistakes: list[KnownMistake]
    solution: list[Tagged]
    frames: list[Any]  # of FrameRecord


class BlockTag(TypedDict):
    kind: Literal["text", "formula", "grids", "table"]


class PanelTag(TypedDict):
    kind: Literal["cells", "diagram"]


class ShapeTag(TypedDict):
    kind: Literal["box", "arrow"]


TAGGED_SCHEMAS: dict[str, Any] = {
    "text": TextBlock,
    "formula": TextBlock,
    "grids": GridsBlock,
    "table": TableBlock,
    "cells": Cells,
    "diagram": DiagramRecord,
    "box": Box,
    "arrow": Arrow,
}


def validate_variant(value: object, source: object) -> VariantRecord:
    """Validate every field of a `VariantRecord` except the answer values.

    Raises CorruptFileError, naming `source`.
    """

    def validate_tagged(items: list[Tagged], tag_schema: Any) -> None:
        for item in items:
            validate(item, TAGGED_SCHEMAS[validate(item, tag_schema, source)["kind"]], source)

    record = validate(value, VariantRecord, source)
    validate_tagged(record["blocks"] + record["solution"], BlockTag)
    for frame in record["frames"] + ([] if record["figure"] is None else [record["figure"]]):
        validate_tagged(panels := validate(frame, FrameRecord, source)["panels"], PanelTag)
        for panel in panels:
            validate_tagged(panel["shapes"] if panel["kind"] == "diagram" else [], ShapeTag)
    return record
