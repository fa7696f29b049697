"""Parsing and validating a worker's replies. A malformed reply raises ValueError."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

import msgspec
import numpy as np

from grader.core.arrays import TypeDescriptor
from grader.core.descriptors import count_numbers
from grader.core.packets import parse_json
from grader.core.values import Column, SourceLocation
from grader.sandbox.batch import Batch
from grader.sandbox.load_report import LoadReport

FailureReason = Literal["absent", "rule", "timeout", "crash", "memory", "oversized", "garbled"]


class SideEffects(msgspec.Struct, frozen=True):
    """What a batch did besides returning values."""

    called: set[str] = set()  # exercises
    printed: list[tuple[int, str]] = []  # with the case index
    changed_globals: set[str] = set()
    changed_arguments: list[tuple[str, str]] = []  # the function and its parameter
    empty_locations: list[SourceLocation] = []  # the lines that called `np.empty`
    has_blocked_import: bool = False


class BatchHeader(SideEffects, frozen=True):
    descriptors: list[str] = []  # for each output, a JSON list with one for each case
    rule: str | None = None  # that was broken, in which case there are no outputs
    frames: tuple[SourceLocation, ...] = ()  # where it was broken


@dataclass(frozen=True)
class BatchOutputs:
    columns: list[Column]  # one for each returned value
    effects: SideEffects = field(default_factory=SideEffects)

    def __add__(self, later: BatchOutputs) -> BatchOutputs:
        """Append the outputs of `later`, which may be of hidden cases, without any of its text."""
        effects = msgspec.structs.replace(
            self.effects,
            called=self.effects.called | later.effects.called,
            has_blocked_import=self.effects.has_blocked_import or later.effects.has_blocked_import,
        )
        return BatchOutputs([a + b for a, b in zip(self.columns, later.columns)], effects)


@dataclass(frozen=True)
class WorkerFailure:
    """The reason why a request produced no outputs."""

    reason: FailureReason
    step: int = -1  # the current case index or load step, as reported by the worker
    frames: tuple[SourceLocation, ...] = ()
    text: str = ""
    batch_timed_out: bool = False  # the whole batch timed out, and no single call did


def parse_load_reply(header: Any, _body: bytes) -> LoadReport:
    return msgspec.convert(header, LoadReport)


def parse_batch_reply(header: Any, body: bytes, batch: Batch) -> BatchOutputs | WorkerFailure:
    reply = msgspec.convert(header, BatchHeader)
    if reply.rule is not None:
        return WorkerFailure("rule", frames=reply.frames, text=reply.rule)
    if len(reply.descriptors) != batch.output_count:
        raise ValueError(
            f"reply has {len(reply.descriptors)} outputs, expected {batch.output_count}"
        )
    return BatchOutputs(_decode_columns(reply.descriptors, np.frombuffer(body), batch), reply)


def _decode_columns(descriptor_texts: list[str], numbers: np.ndarray, batch: Batch) -> list[Column]:
    columns = []
    for text, expected in zip_longest(descriptor_texts, batch.expected_columns):
        descriptors, sizes = _parse_descriptors(text, batch.size, expected)
        number_count = int(sizes.sum())
        if number_count > len(numbers):
            raise ValueError(
                f"reply body has {len(numbers)} float64 values left, expected {number_count}"
            )
        columns.append(Column(descriptors, numbers[:number_count], sizes))
        numbers = numbers[number_count:]
    if len(numbers):
        raise ValueError(f"reply body has {len(numbers)} trailing float64 values, expected 0")
    return columns


def _parse_descriptors(
    text: str, case_count: int, expected: Column | None
) -> tuple[list[TypeDescriptor], np.ndarray]:
    """Return the descriptors and their element counts. Those equal to `expected` are valid."""
    if expected is not None and text == expected.descriptors_json:
        return expected.descriptors, expected.sizes
    descriptors = parse_json(text)
    if not isinstance(descriptors, list) or len(descriptors) != case_count:
        raise ValueError(f"reply column is not a list of {case_count} type descriptors")
    if expected is None:
        return descriptors, np.array([count_numbers(descriptor) for descriptor in descriptors])
    sizes = expected.sizes.copy()
    for index, expected_descriptor in enumerate(expected.descriptors):
        if descriptors[index] == expected_descriptor:
            descriptors[index] = expected_descriptor  # the worker's may hold 2.0 for 2
        else:
            sizes[index] = count_numbers(descriptors[index])
    return descriptors, sizes
