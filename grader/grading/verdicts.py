"""Judging outputs with a course's validator or metric, in the parent process.

A verdict replaces the output, and is None where that is accepted. So comparison, groups and
diagnosis treat a judged exercise like any other whose expected value is always None.
"""

from __future__ import annotations

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.core.comparison import convert_to_array, describe_type
from grader.core.errors import GraderError
from grader.core.text import sanitize_line
from grader.core.values import Column, EncodedValue, Raised
from grader.course.loading import get_source_location
from grader.declarations import Arguments, Exercise, Metric, Predicate
from grader.sandbox.replies import BatchOutputs

MAX_REASON_CHARS = 600


class Measurement(NamedTuple):
    share: float  # of the points
    text: str


def validate_output(
    exercise: Exercise, arguments: Arguments, output: Any, *, is_reference: bool = False
) -> Any:
    """Return None, or the output with the reason why it is invalid. An exception is kept.

    If a validator raises, the output is invalid, unless `is_reference`: then the error propagates.
    """
    if isinstance(output, Raised):
        return output
    for validator in exercise.validators:
        if reason := _call_validator(validator, *copy.deepcopy((arguments, output)), is_reference):
            return {"reason": sanitize_line(reason, MAX_REASON_CHARS), "output": output}
    return None


def replace_outputs(outputs: BatchOutputs, judge: Callable[[int, Any], Any]) -> BatchOutputs:
    """Return `outputs` with `judge(case, output)` in place of each output."""
    [column] = outputs.columns
    verdicts = (EncodedValue.from_value(judge(case, column[case])) for case in range(len(column)))
    return BatchOutputs([Column.from_encoded(verdicts)], outputs.effects)


def measure_predictions(metric: Metric, predictions: Any, labels: Any) -> Measurement:
    try:
        if metric.score is None:
            value = _compute_accuracy(predictions, np.asarray(labels))
        else:
            value = float(metric.score(predictions, copy.deepcopy(labels)))
    except Exception as error:  # `predictions` may have any type and shape
        # The text of a course's own error could quote the labels.
        reason = type(error).__name__ if metric.score else str(error)
        return Measurement(0, f"Its {metric.label} cannot be computed from its result: {reason}.")
    sign = -1 if metric.minimize else 1
    thresholds = sorted(metric.thresholds.items(), key=lambda pair: sign * pair[0])
    reached = [s for t, s in thresholds if math.isfinite(value) and sign * value >= sign * t]
    share = max(reached, default=0)
    text = f"Its {metric.label} is {value:.6g}."
    for threshold, next_share in thresholds[len(reached) :][:1]:
        bound = "most" if metric.minimize else "least"
        text += f" At {bound} {threshold:g} earns {next_share:.0%} of the points."
    return Measurement(share, text)


def _compute_accuracy(predictions: Any, labels: np.ndarray) -> float:
    is_text = labels.dtype.kind == "U" and isinstance(predictions, list | tuple)
    array = np.array(predictions, dtype=object) if is_text else convert_to_array(predictions)
    if array is None:
        raise ValueError(f"it is {describe_type(predictions)}, not an array of labels")
    if array.shape != labels.shape:
        raise ValueError(f"it has shape {array.shape}, not {labels.shape}")
    return float(np.mean(array == labels))


def _call_validator(
    validator: Predicate, arguments: Arguments, output: Any, is_reference: bool
) -> str | None:
    parameters = inspect.signature(validator).parameters
    named = [name for name, p in parameters.items() if p.kind is not p.VAR_KEYWORD]
    unknown = [
        n for n in named if n not in arguments and parameters[n].default is inspect.Parameter.empty
    ]
    location = get_source_location(validator)
    if len(unknown) != 1:
        raise GraderError(
            f"{location}: a validator takes one parameter for the output, and any of the "
            f"arguments by name: {', '.join(arguments)}."
        )
    if len(named) == len(parameters):
        arguments = {name: value for name, value in arguments.items() if name in named}
    try:
        reason = validator(**arguments, **{unknown[0]: output})
    except Exception as error:
        if is_reference:
            raise
        return (
            f"It cannot be checked, so look at its type and shape. {type(error).__name__}: {error}"
        )
    if reason is not None and not (isinstance(reason, str) and reason.strip()):
        raise GraderError(f"{location}: a validator returns None or a reason, not {reason!r:.40}.")
    return reason
