"""The schema of a key file: zlib-compressed packets, the first with one encoded `KeyRecord`.

Format 2 adds the descriptors that keep dtypes, the optional fields, and a second
 packet that lists each `DataFile`.
"""

from __future__ import annotations

from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from grader.core.schema import Number

FORMAT = 2


class LimitsRecord(TypedDict):
    packages: tuple[str, ...]
    seconds: Number
    megabytes: int
    banned: str
    compile_seconds: NotRequired[Number]
    kernels: NotRequired[bool]


class WorkloadRecord(TypedDict):
    name: str
    flops: Number
    gpu: bool
    settings: dict[str, Any]
    arrays: dict[str, tuple[tuple[int, ...], Number]]


class SignaturesRecord(TypedDict):
    ids: list[str]
    differs: np.ndarray
    outlines: np.ndarray
    sums: np.ndarray


class PairsRecord(TypedDict):
    ids: list[str]
    members: np.ndarray
    cases: np.ndarray
    outlines: np.ndarray
    sums: np.ndarray


class GroupRecord(TypedDict):
    text: str
    share: Number
    cases: np.ndarray
    outputs: list[str]


class TargetRecord(TypedDict):
    qualname: str
    module: str
    mutated: list[tuple[int, str]]
    return_count: int


class ExerciseRecord(TypedDict):
    name: str
    parameters: list[str]
    defaults: dict[str, Any]
    points: Number
    must_call: tuple[str, ...]
    analytic: bool
    tensors: bool
    driven: bool
    tiers: tuple[tuple[Number, Number], ...]
    workloads: list[WorkloadRecord]
    has_laws: bool
    cases: list[dict[str, Any]]
    public: int
    conditions: dict[str, np.ndarray]
    expected: dict[str, tuple[list[Any], Number]]  # the value for each case, and the tolerance
    catalogues: dict[str, SignaturesRecord]
    rounded: NotRequired[bool]  # whether `expected` comes from format 1, which lacks this field
    # Format 1 lacks these too.
    target: NotRequired[TargetRecord]
    script: NotRequired[str]
    groups: NotRequired[list[GroupRecord]]
    hidden_examples: NotRequired[int]
    has_verdicts: NotRequired[bool]
    labels: NotRequired[Any]
    seconds: NotRequired[Number | None]
    pairs: NotRequired[PairsRecord]
    blocks: NotRequired[dict[str, tuple[int, tuple[str, ...]]]]


class KeyRecord(NamedTuple):
    assignment: str
    limits: LimitsRecord
    exercises: list[ExerciseRecord]
    hints: dict[str, str]  # by misconception id
