"""The answer key and its serialization. A key has no solution code and loads without pickle."""

from __future__ import annotations

import hashlib
import io
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from grader.core.arrays import unwrap_scalar
from grader.core.errors import CorruptFileError, GraderError
from grader.core.nested import map_leaves
from grader.core.packets import encode_packet, read_packet
from grader.core.schema import require_format, validate
from grader.core.text import format_list, sanitize_line
from grader.core.values import EncodedValue, decode_value
from grader.course.data_files import DataFile
from grader.declarations import Arguments, Blocks, Limits, Tiers, Workload
from grader.grading.expected_column import ExpectedColumn
from grader.grading.keys.schema import (
    FORMAT,
    ExerciseRecord,
    GroupRecord,
    KeyRecord,
    LimitsRecord,
    PairsRecord,
    SignaturesRecord,
    TargetRecord,
    WorkloadRecord,
)
from grader.sandbox.batch import Batch, Call, build_call, pickle_calls
from grader.sandbox.protocol import Target
from grader.sandbox.worker.finite_differences import select_traced_cases


@dataclass(frozen=True, eq=False)
class MisconceptionSignatures:
    """Signatures of the misconceptions that change one output, as (misconception, case) arrays.

    A misconception with a free constant has adjacent rows, one for each value, with the same id.
    """

    ids: list[str]
    differs: np.ndarray  # whether the output differs from the reference's
    shape_hashes: np.ndarray
    weighted_sums: np.ndarray


class PairSignatures(NamedTuple):
    """Signatures of two misconceptions applied together, of all outputs, on a few probe cases."""

    ids: list[str]
    members: np.ndarray  # (pair, 2) indices into `ids`
    cases: np.ndarray  # (pair, probe) indices of cases, as the other arrays are shaped
    shape_hashes: np.ndarray
    weighted_sums: np.ndarray


class GroupKey(NamedTuple):
    text: str
    share: float
    cases: np.ndarray  # a mask
    outputs: list[str]  # those that can earn it


@dataclass(frozen=True, kw_only=True, eq=False)
class ExerciseKey:
    name: str
    parameters: list[str]
    defaults: Arguments
    points: float
    must_call: tuple[str, ...]
    analytic: bool
    tensors: bool
    has_driver: bool  # called through the assignment's drivers
    tiers: Tiers
    workloads: list[Workload]
    has_invariants: bool
    cases: list[Arguments]  # the public cases, then the hidden ones; each group sorted by size
    public_count: int  # the number of cases that feedback may quote
    conditions: dict[str, np.ndarray]  # a case mask for each condition
    expected: dict[str, ExpectedColumn]  # by output name
    signatures: dict[str, MisconceptionSignatures]
    pairs: PairSignatures | None
    blocks: Blocks
    target: Target
    script: str  # from `build_script`
    groups: list[GroupKey]
    hidden_example_count: int  # they are the last cases
    has_verdicts: bool  # `expected` is then one column of None
    labels: Any  # of a metric
    timeout: float | None  # of a metric

    @cached_property
    def misconception_ids(self) -> set[str]:
        return {mistake for known in self.signatures.values() for mistake in known.ids}

    def get_call(self, case: int) -> Call:
        return build_call(self.cases[case], self.parameters)

    @cached_property
    def batches(self) -> list[Batch]:
        """The public batch and the hidden batch, pickled once for all submissions."""
        traced_cases = select_traced_cases(self.cases) if self.analytic else set()
        return [
            Batch(
                self.name,
                pickle_calls([self.get_call(case) for case in cases]),
                size=len(cases),
                output_count=len(self.expected),
                expected_columns=[
                    expected.column.slice_cases(cases) for expected in self.expected.values()
                ],
                traced_indices=[cases.index(case) for case in traced_cases if case in cases],
                timeout=self.timeout,
            )
            for cases in (range(self.public_count), range(self.public_count, len(self.cases)))
        ]


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswerKey:
    assignment: str
    limits: Limits
    exercises: dict[str, ExerciseKey]
    hints: dict[str, str]  # by misconception id
    data_files: tuple[DataFile, ...] = ()  # what the course read while the key was generated
    data: bytes = b""  # the file that the key was loaded from
    fingerprint: str = ""  # a hash of the decompressed `data`, without `data_files`

    @property
    def is_timed(self) -> bool:
        return any(exercise.workloads for exercise in self.exercises.values())

    def select_exercises(self, names: Collection[str]) -> list[ExerciseKey]:
        """Return the exercises that `names` match exactly or by substring; all if it is empty.

        Raises GraderError if a name matches no exercise.
        """
        selected = set() if names else set(self.exercises)
        for name in names:
            matching = {name} & self.exercises.keys() or {n for n in self.exercises if name in n}
            if not matching:
                choices = format_list(self.exercises, "or")
                raise GraderError(
                    f"There is no exercise '{sanitize_line(name)}': choose {choices}."
                )
            selected |= matching
        return [exercise for name, exercise in self.exercises.items() if name in selected]

    def to_bytes(self) -> bytes:
        limits = LimitsRecord(
            packages=self.limits.packages,
            seconds=self.limits.seconds,
            megabytes=self.limits.megabytes,
            banned=self.limits.banned,
        )
        if self.limits.compile_seconds or self.limits.kernels:
            limits["compile_seconds"] = self.limits.compile_seconds
            limits["kernels"] = bool(self.limits.kernels)
        exercises = list(map(_encode_exercise, self.exercises.values()))
        record = KeyRecord(
            self.assignment, map_leaves(unwrap_scalar, limits), exercises, self.hints
        )
        descriptor, numbers = EncodedValue.from_value(record, keep_scalar_types=True)
        contents = encode_packet({"format": FORMAT, "form": descriptor}, numbers)
        return zlib.compress(contents + encode_packet(msgspec.to_builtins(self.data_files)), 1)

    @classmethod
    def from_bytes(cls, data: bytes, source: object = "The key") -> AnswerKey:
        """Decode `data`. Raises CorruptFileError, naming `source`, on a bad checksum or schema."""
        try:
            packets = zlib.decompress(data)
            stream, size = io.BytesIO(packets), len(packets)
            header, numbers = read_packet(stream, size, size)
            fingerprint = hashlib.sha256(packets[: stream.tell()]).hexdigest()[:12]
            version = require_format(header, FORMAT, source)
            data_files = read_packet(stream, size, 0)[0] if version >= 2 else []
            record = decode_value(header["form"], np.frombuffer(bytearray(numbers)))[0]
            assignment, limits, exercises, hints = validate(record, KeyRecord, source)
            return cls(
                assignment=assignment,
                limits=Limits(**limits),  # its field names are fixed by the authoring API
                exercises={record["name"]: _decode_exercise(record) for record in exercises},
                hints=hints,
                data_files=validate(data_files, tuple[DataFile, ...], source),
                data=data,
                fingerprint=fingerprint,
            )
        except (zlib.error, EOFError, ValueError, TypeError, LookupError, AttributeError) as error:
            raise CorruptFileError(source, str(error) or "it is truncated") from None


def _encode_exercise(exercise: ExerciseKey) -> ExerciseRecord:
    record = ExerciseRecord(
        name=exercise.name,
        parameters=exercise.parameters,
        defaults={},
        points=exercise.points,
        must_call=exercise.must_call,
        analytic=bool(exercise.analytic),
        tensors=bool(exercise.tensors),
        driven=exercise.has_driver,
        tiers=exercise.tiers,
        workloads=[
            WorkloadRecord(
                name=w.name, flops=w.flops, gpu=bool(w.gpu), settings=w.settings, arrays=w.arrays
            )
            for w in exercise.workloads
        ],
        has_laws=exercise.has_invariants,
        cases=[],
        public=exercise.public_count,
        conditions=exercise.conditions,
        expected={},
        catalogues={
            name: SignaturesRecord(
                ids=c.ids, differs=c.differs, outlines=c.shape_hashes, sums=c.weighted_sums
            )
            for name, c in exercise.signatures.items()
        },
        rounded=any(column.is_format_1 for column in exercise.expected.values()),
        target=TargetRecord(
            qualname=exercise.target.qualname,
            module=exercise.target.module,
            mutated=list(exercise.target.mutated),
            return_count=exercise.target.return_count,
        ),
        script=exercise.script,
        groups=[
            GroupRecord(text=g.text, share=g.share, cases=g.cases, outputs=g.outputs)
            for g in exercise.groups
        ],
        hidden_examples=exercise.hidden_example_count,
        has_verdicts=exercise.has_verdicts,
        labels=exercise.labels,
        seconds=exercise.timeout,
        blocks={name: (axis, tuple(labels)) for name, (axis, labels) in exercise.blocks.items()},
    )
    # A course may declare `points` or `flops` as a NumPy scalar. Only test values keep that type.
    stored: ExerciseRecord = map_leaves(unwrap_scalar, record)
    stored["defaults"], stored["cases"] = exercise.defaults, exercise.cases
    if p := exercise.pairs:
        stored["pairs"] = PairsRecord(
            ids=p.ids,
            members=p.members,
            cases=p.cases,
            outlines=p.shape_hashes,
            sums=p.weighted_sums,
        )
    for name, column in exercise.expected.items():
        stored["expected"][name] = (column.values, unwrap_scalar(column.tolerance))
    return stored


def _decode_exercise(record: ExerciseRecord) -> ExerciseKey:
    case_count = len(record["cases"])
    lengths = {len(values) for values, _ in record["expected"].values()}
    if lengths != {case_count} or not 0 <= record["public"] <= case_count:
        raise ValueError(f"{record['name']} does not have an answer for each of {case_count} cases")
    return ExerciseKey(
        name=record["name"],
        parameters=record["parameters"],
        defaults=record["defaults"],
        points=record["points"],
        must_call=record["must_call"],
        analytic=record["analytic"],
        tensors=record["tensors"],
        has_driver=record["driven"],
        tiers=record["tiers"],
        workloads=[
            Workload(w["name"], w["flops"], w["gpu"], w["settings"], w["arrays"])
            for w in record["workloads"]
        ],
        has_invariants=record["has_laws"],
        cases=record["cases"],
        public_count=record["public"],
        conditions=record["conditions"],
        expected={
            name: ExpectedColumn(values, tolerance, is_format_1=record.get("rounded", True))
            for name, (values, tolerance) in record["expected"].items()
        },
        signatures={
            name: MisconceptionSignatures(c["ids"], c["differs"], c["outlines"], c["sums"])
            for name, c in record["catalogues"].items()
        },
        pairs=PairSignatures(p["ids"], p["members"], p["cases"], p["outlines"], p["sums"])
        if (p := record.get("pairs"))
        else None,
        blocks=record.get("blocks", {}),
        target=Target(**record["target"]) if "target" in record else Target(record["name"]),
        script=record.get("script", ""),
        groups=[GroupKey(**group) for group in record.get("groups", [])],
        hidden_example_count=record.get("hidden_examples", 0),
        has_verdicts=record.get("has_verdicts", False),
        labels=record.get("labels"),
        timeout=record.get("seconds"),
    )
