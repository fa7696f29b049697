"""Formatting a result as Gradescope's results.json."""

from __future__ import annotations

import json
from typing import Any

from grader.core.result import ExerciseResult, Result
from grader.core.text import format_points


def format_results_json(result: Result, visibility: str, seconds: float, *, rejected: bool) -> str:
    """Return results.json. A grader failure has no score, which Gradescope reports as an error.

    A `rejected` upload scores 0, since the student must fix it and Gradescope shows them the output
    only with a score. Manual parts are named in the output, and are not in the score or maximum.
    """
    manual_parts = [exercise for exercise in result.exercises if exercise.is_manual]
    result = result.automatic_part
    is_graded = result.score is not None
    lines = [f"Marked {result.file}." if is_graded else f"Not marked. {result.unmarked_reason}"]
    lines += ["Put that right, and upload it again."] if rejected else []
    lines += [f"Receipt: {result.receipt}"] if result.receipt else []
    lines += [
        f"{part.name} ({format_points(part.max_score)} points) is not in this score. {part.message}"
        for part in manual_parts
    ]
    document = {
        **({"score": result.score or 0} if is_graded or rejected else {}),
        "execution_time": round(seconds, 2),
        "output": "\n".join([*lines, *result.notes]),
        "output_format": "text",  # the default would render a file's name as HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible" if rejected else visibility,
        "stdout_visibility": "hidden",
        "tests": [_build_test_record(n, e) for n, e in enumerate(result.exercises, 1)]
        if is_graded
        else [],
        "extra_data": {
            "unmarked": not is_graded,
            "key": result.key_fingerprint,
            "level": result.isolation_level,
        },
    }
    return json.dumps(document, indent=2, allow_nan=False)


def format_setup_error(reason: str) -> str:
    """Return a results.json without a score, for an autograder whose own files are invalid."""
    document = {
        "output": f"Not marked. {reason}\nTell the course staff to rebuild the autograder zip.",
        "output_format": "text",
        "tests": [],
        "extra_data": {"unmarked": True},
    }
    return json.dumps(document, indent=2)


def _build_test_record(number: int, exercise: ExerciseResult) -> dict[str, Any]:
    return {
        "name": exercise.name,
        "number": str(number),
        "score": exercise.score,
        "max_score": exercise.max_score,
        "status": "passed" if exercise.status == "passed" else "failed",
        "output": exercise.message,
        "tags": exercise.mistakes,
    }
