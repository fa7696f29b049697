"""Pre-generated variants for a handout. Each family is decompressed on first use."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from grader.core.errors import CorruptFileError, GraderError
from grader.core.schema import decode_record, parse_json, validate
from grader.core.storage import write_atomically
from grader.course.model import Course
from grader.quiz.questions.course_id import get_course_id_path, read_course_id
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.variant import FamilyInfo, Variant

FORMAT_VERSION = 1
INDEX_NAME = "index.json"


class BankIndex(msgspec.Struct):
    """The schema of index.json."""

    format: int
    topics: dict[str, str]
    families: list[FamilyInfo]
    equivalent_misconceptions: dict[str, list[list[str]]] = msgspec.field(name="twins")


class VariantHeader(msgspec.Struct):
    id: str


def get_bank_path(root: Path) -> Path:
    return root / "quizzes" / "bank.zip"


def write_bank(
    course: Course,
    root: Path,
    variants: int = 100,
    progress: Callable[[list[str]], Iterable[str]] = iter,
    assignments: Container[str] | None = None,
) -> list[Path]:
    """Write up to `variants` distinct variants of each family into the handout at `root`.

    Returns the paths written, which is none for a course without a quiz. The output is
    deterministic. Families about an assignment that is not in `assignments` are omitted, because
    they would leak its answers.
    """
    from grader.core.archives import build_zip
    from grader.quiz.questions.generation import VariantGenerator

    course.require_solutions("Drawing a handout's questions")
    generator = VariantGenerator(course)
    if not generator.families:
        return []
    allowed = course.assignments if assignments is None else assignments
    families = [
        family
        for family in generator.families.values()
        if not family.assignment or family.assignment in allowed
    ]
    topics = {family.topic: generator.topics[family.topic] for family in families}
    equivalents = {
        assignment: generator.get_equivalent_misconceptions(assignment)
        for assignment in sorted({family.assignment for family in families if family.mistakes})
    }
    index = BankIndex(FORMAT_VERSION, topics, families, equivalents)
    members = {INDEX_NAME: _encode_json(msgspec.to_builtins(index))}
    for name in progress([family.name for family in families]):
        distinct: dict[str, Variant] = {}
        for token in islice(
            generator.generate_tokens(name, SeededRandom("bank", name)), 2 * variants
        ):
            variant = generator.get_variant(name, token)
            distinct.setdefault(variant.fingerprint, variant)
            if len(distinct) == variants:
                break
        records = [variant.to_record() for variant in distinct.values()]
        members[f"families/{name}.json"] = _encode_json(records)
    write_atomically(get_bank_path(root), build_zip(members.items()))
    write_atomically(get_course_id_path(root), f"{read_course_id(course)}\n".encode())
    return [get_bank_path(root), get_course_id_path(root)]


def _encode_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


class Bank:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records_by_family: dict[str, dict[str, Any]] = {}
        index = decode_record(self._read_member(INDEX_NAME), BankIndex, FORMAT_VERSION, path)
        self.topics = index.topics
        self.families = {family_info.name: family_info for family_info in index.families}
        self._equivalent_misconceptions = index.equivalent_misconceptions

    def get_equivalent_misconceptions(self, assignment: str) -> list[list[str]]:
        return self._equivalent_misconceptions.get(assignment, [])

    def generate_tokens(self, family: str, rng: SeededRandom) -> list[str]:
        return rng.shuffled(self._load_records(family))

    def get_variant(self, family: str, token: str) -> Variant:
        if token not in self._load_records(family):
            raise GraderError(f"{family}.{token} is not among this handout's questions.")
        return Variant.from_record(self._load_records(family)[token], self._path)

    def _load_records(self, family: str) -> dict[str, Any]:
        if family not in self._records_by_family:
            records = parse_json(self._read_member(f"families/{family}.json"), self._path)
            if not (headers := validate(records, list[VariantHeader], self._path)):
                raise CorruptFileError(self._path, f"it has no variant of {family}")
            tokens = (header.id.partition(".")[2] for header in headers)
            self._records_by_family[family] = dict(zip(tokens, records))
        return self._records_by_family[family]

    def _read_member(self, name: str) -> bytes:
        try:
            with zipfile.ZipFile(self._path) as archive:
                return archive.read(name)
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError):
            raise GraderError(f"{self._path} is damaged: install the handout again.") from None
