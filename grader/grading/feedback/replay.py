"""Comparing the outputs of a call that was replayed in the debugger with the expected ones."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from textwrap import indent
from typing import Any

import numpy as np

from grader.core.comparison import find_difference
from grader.core.nested import map_leaves
from grader.core.text import sanitize_line
from grader.core.values import Column, EncodedValue, split_outputs
from grader.grading.feedback.counterexample import format_call, format_comparison
from grader.grading.keys.answer_key import ExerciseKey


def format_replay(
    exercise: ExerciseKey, call: str, value: Any, variables: Mapping[str, Any]
) -> str:
    """`call` returned `value`, and left its arguments in `variables`."""
    cases = (case for case in range(exercise.public_count) if format_call(exercise, case) == call)
    if (case := next(cases, None)) is None:  # `--explore` found it, so the key does not have it
        return "\nThe call returned. Its expected value is shown above."
    count, mutated = exercise.target.return_count, exercise.target.mutated
    outputs = split_outputs(value, count) if count and mutated else []
    outputs += (variables.get(name) for _, name in mutated)
    outputs = outputs or split_outputs(value, len(exercise.expected))
    if "torch" in sys.modules:
        from grader.sandbox.worker.tensors import convert_tensor

        outputs = map_leaves(convert_tensor, outputs)
    column = Column.from_encoded(map(EncodedValue.from_value, outputs))
    lines = ["", "The call returned. Compared with the expected value:"]
    for index, (name, expected) in enumerate(exercise.expected.items()):
        arguments = column[index], expected.values[case], expected.absolute_tolerances[case]
        with np.errstate(all="ignore"):
            difference = find_difference(*arguments)
            lines.append(f"{name} {sanitize_line(difference.text) if difference else 'is right'}.")
            if difference and (comparison := format_comparison(name, *arguments)):
                lines.append(indent(comparison, "    "))
    return "\n".join(lines)
