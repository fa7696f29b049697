"""Validating declarations. Each error names the line of the declaration."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from grader.core.errors import GraderError
from grader.course.loading import get_source_location
from grader.declarations import Exercise, Limits, ManualPart, Metric, Misconception

MAX_METRIC_SECONDS = 600
# A file name with an extension. `grade` opens archives, so one cannot be shown as a file.
ATTACHMENT_PATTERN = r"(?i)[\w*][\w*? .-]*\.(?!(?:zip|tar|t?gz|t?xz|bz2|zst|7z|rar)$)[\w*?]+"
TARGET_PATTERN = r"(\w+(\.\w+)*:)?\w+(\.\w+)*"


def validate_exercise(exercise: Exercise, baselines_file: Path) -> None:
    for error in _find_exercise_errors(exercise, baselines_file):
        raise GraderError(f"{get_source_location(exercise.strategy)}: {exercise.name}: {error}.")
    total_share = 0.0
    for group in exercise.groups:
        if (
            not _is_at_least(group.share, 0)
            or round(total_share := total_share + group.share, 9) > 1
        ):
            raise GraderError(
                f"{get_source_location(group.holds)}: {exercise.name}: share={group.share!r} is "
                "invalid. The shares of its groups must be numbers from 0 to 1 with a sum of at "
                "most 1."
            )


def validate_limits(limits: Limits, file: Path) -> None:
    for error in _find_limit_errors(limits):
        line = file.read_text("utf-8").partition("Limits(")[0].count("\n") + 1
        raise GraderError(f"{file}:{line}: {error}.")


def validate_misconception(misconception: Misconception) -> None:
    if misconception.constants and not _is_constant_grid(misconception.constants):
        raise GraderError(
            f"{get_source_location(misconception.variant)}: {misconception.id}: constants must map "
            'one parameter to a list of ascending numbers, such as {"epsilon": [1e-9, 1e-8]}.'
        )


def _is_constant_grid(constants: object) -> bool:
    match list(constants.items()) if isinstance(constants, Mapping) else None:
        case [(str(), [_, *_] as values)]:
            are_numbers = all(_is_at_least(value, -math.inf) for value in values)
            return are_numbers and all(low < high for low, high in pairwise(values))
    return False


def _find_block_errors(exercise: Exercise) -> Iterator[str]:
    blocks = exercise.blocks if isinstance(exercise.blocks, Mapping) else {"": None}
    for name, layout in blocks.items():
        match layout:
            case (int(), [_, _, *_] as labels) if _are_names(labels):
                if name not in (*exercise.returns, *exercise.mutates):
                    yield f"blocks names {name!r}, which is in neither returns nor mutates"
            case _:
                yield 'blocks must map outputs to an axis and names, such as {"y": (0, ("a", "b"))}'


def validate_manual_part(part: ManualPart, exercise_names: Container[str], file: Path) -> None:
    for error in _find_manual_part_errors(part, exercise_names):
        before = re.split(rf"(?m)^{part.name}\b", file.read_text("utf-8"))[0]
        raise GraderError(f"{file}:{before.count(chr(10)) + 1}: {part.name}: {error}.")


def _find_manual_part_errors(part: ManualPart, exercise_names: Container[str]) -> Iterator[str]:
    if part.name in exercise_names:
        yield "an exercise has the same name"
    if not _is_at_least(part.points, 0):
        yield "points must be a number, 0 or more"
    if not isinstance(part.question, str):
        yield "question must be a string"
    if not _are_names(part.attachments):
        yield 'attachments must be a tuple of different names, such as ("report.pdf",)'
    for name in part.attachments:
        if not re.fullmatch(ATTACHMENT_PATTERN, name) or name.lower() == "manifest.json":
            yield (
                f'the attachment "{name}" must be a file name such as "report.pdf" or "*.png", '
                "with no directory, and not an archive or manifest.json"
            )
    if not isinstance(part.rubric, Mapping) or not all(
        isinstance(text, str) and text.strip() and _is_at_least(points, -part.points)
        for text, points in part.rubric.items()
    ):
        yield f'rubric must map text to at least {-part.points:g} points, as in {{"Clear": 1}}'
    if (highest := max(part.rubric.values(), default=0)) > part.points:
        yield f"a rubric item has {highest:g} points, and the part has {part.points:g}"


def _find_exercise_errors(exercise: Exercise, baselines_file: Path) -> Iterator[str]:
    for name in ("points", "tolerance"):
        if not _is_at_least(getattr(exercise, name), 0):
            yield f"{name} must be a number, 0 or more"
    if not (isinstance(exercise.cases, int) and exercise.cases >= 1):
        yield "cases must be a whole number, 1 or more"
    for name in ("returns", "mutates", "must_call"):
        if not _are_names(getattr(exercise, name)):
            yield f'{name} must be a tuple of different names, such as ("first",)'
    if not (exercise.returns or exercise.mutates):
        yield "returns must name at least one value"
    yield from _find_block_errors(exercise)
    try:
        inspect.signature(exercise.strategy).bind("draw", "reference")
    except TypeError:
        yield "a strategy takes (draw, reference)"
    if exercise.workloads and not baselines_file.is_file():
        yield f"a workload is timed against {baselines_file}, which is missing"
    if not (isinstance(exercise.target, str) and re.fullmatch(TARGET_PATTERN, exercise.target)):
        yield 'of must be "[module:]qualified.name", such as "net.layers:Dense.forward"'
    if exercise.workloads and (exercise.has_verdicts or exercise.mutates or exercise.groups):
        yield "a timed exercise cannot have a validator, a metric, groups or `mutates`"
    if not all(callable(group.holds) for group in exercise.groups):
        yield "a group takes its text, and then a function of the arguments"
    if exercise.metric is not None:
        yield from _find_metric_errors(exercise.metric)
        if exercise.validators or exercise.groups or exercise.examples or exercise.hidden_examples:
            yield "a metric has one case, and so no validator, group or example"


def _find_metric_errors(metric: Metric) -> Iterator[str]:
    thresholds = metric.thresholds if isinstance(metric.thresholds, Mapping) else {}
    are_numbers = all(_is_at_least(n, -math.inf) for pair in thresholds.items() for n in pair)
    order = sorted(thresholds, reverse=metric.minimize) if are_numbers else []
    shares = [thresholds[value] for value in order]
    if not shares or shares != sorted(shares) or shares[0] < 0 or shares[-1] != 1:
        yield "thresholds must map values to shares that rise to 1, such as {0.9: 1.0, 0.8: 0.5}"
    if not (_is_at_least(metric.seconds, 0) and 0 < metric.seconds <= MAX_METRIC_SECONDS):
        yield f"seconds must be a number above 0, and at most {MAX_METRIC_SECONDS}"


def _find_limit_errors(limits: Limits) -> Iterator[str]:
    if not _are_names(limits.packages):
        yield 'packages must be a tuple of different names, such as ("numpy",)'
    if not (_is_at_least(limits.seconds, 0) and limits.seconds):
        yield "seconds must be a number above 0"
    if not (isinstance(limits.megabytes, int) and limits.megabytes >= 1):
        yield "megabytes must be a whole number, 1 or more"
    if not (
        _is_at_least(limits.compile_seconds, 0) and limits.compile_seconds <= MAX_METRIC_SECONDS
    ):
        yield f"compile_seconds must be a number from 0 to {MAX_METRIC_SECONDS}"
    if limits.kernels and not (
        {"torch", "triton"} <= {*limits.packages} and limits.compile_seconds
    ):
        yield 'kernels=True needs "torch" and "triton" in packages, and compile_seconds above 0'
    try:
        re.compile(limits.banned)
    except (re.error, TypeError) as error:
        yield f"banned must be a regular expression: {error}"


def _is_at_least(value: object, minimum: float) -> bool:
    return isinstance(value, int | float) and minimum <= value < math.inf


def _are_names(names: object) -> bool:
    return (
        isinstance(names, tuple | list)
        and all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names)
    )
