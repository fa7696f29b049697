"""The schema of term.toml, and its validation."""

from __future__ import annotations

import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from grader.classroom.late_policy import MAX_SLIP_DAYS
from grader.core.errors import GraderError
from grader.core.schema import require_format
from grader.core.source import MEGABYTE
from grader.core.text import pluralize, sanitize_line

CONFIG_FORMAT = 1
MAX_ASSIGNMENTS = 200

Count = Annotated[int, Meta(ge=0)]
SlipDays = Annotated[int, Meta(ge=0, le=MAX_SLIP_DAYS)]
StudentSet = Annotated[tuple[str, ...], Meta(min_length=2)]


class AssignmentConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    weight: Annotated[float, Meta(ge=0, le=1e6)]
    results: str | None = None  # an output directory
    scores: str | None = None  # a table
    column: str | None = None
    max_score: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    name: str | None = None
    category: str = ""
    slip_days: SlipDays = MAX_SLIP_DAYS  # the most that it accepts
    excused: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.results) == bool(self.scores):
            raise ValueError("Expected either `results` or `scores`")
        if self.results and (self.column or self.max_score):
            raise ValueError("`column` and `max_score` apply only to `scores`")

    @property
    def label(self) -> str:
        path = Path(self.results or self.scores or "")
        default = path.stem if self.scores else path.as_posix()
        return sanitize_line(self.name or self.column or default, 100)


class TermConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    assignments: Annotated[
        tuple[AssignmentConfig, ...], Meta(min_length=1, max_length=MAX_ASSIGNMENTS)
    ] = msgspec.field(name="assignment")
    format: int = CONFIG_FORMAT
    slip_days: SlipDays = 0
    drop_lowest: Count | dict[str, Count] = 0
    roster: str | None = None
    match_names: bool = False
    same: tuple[StudentSet, ...] = ()
    different: tuple[StudentSet, ...] = ()

    def __post_init__(self) -> None:
        if not any(assignment.weight for assignment in self.assignments):
            raise ValueError("Expected an assignment whose `weight` is above 0")
        ((label, count),) = Counter(a.label for a in self.assignments).most_common(1)
        if count > 1:
            raise ValueError(f"{count} assignments are named '{label}': give each a `name`")
        sizes = Counter(a.category for a in self.assignments if a.weight)
        for category, drop_count in self.drop_counts.items():
            if drop_count and drop_count >= sizes[category]:
                scope = f"the category '{sanitize_line(category)}'" if category else "no category"
                raise ValueError(
                    f"`drop_lowest` drops {drop_count} of "
                    f"{pluralize(sizes[category], 'assignment')} with {scope}, and one must remain"
                )

    @property
    def drop_counts(self) -> dict[str, int]:
        """By category. A plain number applies to the assignments that have none."""
        return {"": self.drop_lowest} if isinstance(self.drop_lowest, int) else self.drop_lowest


def load_config(path: Path) -> TermConfig:
    """Raises GraderError, naming the line or the key, if `path` is not a valid term.toml."""
    with path.open("rb") as file:
        data = file.read(MEGABYTE + 1)
    if len(data) > MEGABYTE:
        raise GraderError(f"{path} is over the limit of 1 MB.")
    try:
        record = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise GraderError(f"{path} is not UTF-8: save it in that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GraderError(f"{path} is not valid TOML: {sanitize_line(str(error))}.") from None
    if isinstance(record.get("format"), int):
        require_format(record, CONFIG_FORMAT, path)
    try:
        return msgspec.convert(record, TermConfig)
    except msgspec.ValidationError as error:
        raise GraderError(f"{path}: {sanitize_line(str(error))}.") from None
