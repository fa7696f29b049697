"""One question as plain data, which is all that grading and the renderers need."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from grader.core.schema import validate
from grader.quiz.blocks import Block, format_plain_blocks
from grader.quiz.figures import Frame
from grader.quiz.formulas import format_plain_text
from grader.quiz.questions.answers.base import AnswerType
from grader.quiz.questions.answers.registry import ANSWER_TYPES
from grader.quiz.questions.schema import (
    AnswerKind,
    AnswerValue,
    KnownMistake,
    Option,
    VariantRecord,
    validate_variant,
)

DRILL_PREFIX = "drill:"  # of the id of a variant that is generated from a misconception


class FamilyInfo(msgspec.Struct, frozen=True):
    """A family's metadata, which is available without generating a variant. Banks store it."""

    name: str
    topic: str
    computed: bool
    assignment: str
    functions: list[str]
    mistakes: list[str]


@dataclass(frozen=True, kw_only=True)
class Variant:
    id: str  # "family.token"; `Quiz.replay_variant` regenerates the variant from it
    topic: str
    kind: AnswerKind  # selects the class of `answer_type`
    parameters: dict[str, Any]
    figure: Frame | None  # shown with the prompt
    blocks: list[Block]
    options: list[Option]
    key: AnswerValue
    decimals: int | None  # None if the key is exact
    unit: str = ""
    needs_calculator: bool = False
    mistakes: list[KnownMistake]
    solution: list[Block]
    frames: list[Frame]  # shown with the solution

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]

    @property
    def is_drill(self) -> bool:
        """Whether this comes from a misconception. It then has no family, and no id to replay."""
        return self.id.startswith(DRILL_PREFIX)

    @cached_property
    def answer_type(self) -> AnswerType:
        """The parser, grader and formatter for this variant's answers."""
        return ANSWER_TYPES[self.kind](
            self.key, self.decimals, self.options, self.mistakes, self.unit
        )

    @property
    def tolerance(self) -> float:
        return self.answer_type.tolerance

    @property
    def fingerprint(self) -> str:
        """A hash of the prompt and the options that ignores the order of the options."""
        content = [self.blocks, sorted(option["text"] for option in self.options)]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]

    @property
    def solution_ends_in_key(self) -> bool:
        """Whether the solution's last block is the key's grid, so the key need not be repeated."""
        last_blocks = self.solution[-1:]
        return any(
            block["kind"] == "grids" and block["grids"][-1]["rows"] == self.key
            for block in last_blocks
        )

    def to_json(self) -> dict[str, Any]:
        """Return the record, plus the prompt, choices, answer and explanation as plain text."""
        choices = [format_plain_text(option["text"]) for option in self.options]
        return {
            "family": self.family,
            "prompt": f"{format_plain_blocks(self.blocks)}\n{self.answer_type.instruction}",
            "choices": choices or None,
            "answer": self.answer_type.export_key(),
            "tolerance": self.tolerance,
            "explanation": format_plain_blocks(self.solution),
            **self.to_record(),
        }

    def to_record(self) -> VariantRecord:
        return VariantRecord(
            id=self.id,
            topic=self.topic,
            kind=self.kind,
            givens=self.parameters,
            figure=self.figure,
            blocks=self.blocks,
            options=self.options,
            key=self.key,
            decimals=self.decimals,
            unit=self.unit,
            calculator=self.needs_calculator,
            mistakes=self.mistakes,
            solution=self.solution,
            frames=self.frames,
        )

    @classmethod
    def from_record(cls, value: object, source: object) -> Variant:
        """Raises CorruptFileError, naming `source`, if `value` does not match the schema."""
        record = validate_variant(value, source)
        for answer in (record["key"], *(mistake["value"] for mistake in record["mistakes"])):
            validate(answer, ANSWER_TYPES[record["kind"]].value_schema, source)
        return cls(
            id=record["id"],
            topic=record["topic"],
            kind=record["kind"],
            parameters=record["givens"],
            figure=record["figure"],
            blocks=record["blocks"],
            options=record["options"],
            key=record["key"],
            decimals=record["decimals"],
            unit=record.get("unit", ""),
            needs_calculator=record.get("calculator", record["decimals"] is not None),
            mistakes=record["mistakes"],
            solution=record["solution"],
            frames=record["frames"],
        )
