"""The checks that `grader verify` runs on timed exercises."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from grader.course.loading import get_source_location
from grader.grading.speed.benchmark import MAX_RELATIVE_ERROR, WorkloadError
from grader.grading.speed.messages import describe_workload_error
from grader.grading.speed.scoring import SpeedScorer
from grader.grading.submission.course_files import load_reference_submission
from grader.sandbox.process import SandboxError


def find_speed_problems(scorer: SpeedScorer) -> Iterator[str]:
    """Report indistinguishable tiers, and a reference that fails or has a large rounding error."""
    assignment, key = scorer.assignment, scorer.key
    reference = load_reference_submission(assignment)
    for name, exercise in key.exercises.items():
        prefix = f"{get_source_location(assignment.exercises[name].strategy)}: {name}"
        if any(upper < 2 * lower for (lower, _), (upper, _) in pairwise(exercise.tiers)):
            yield f"{prefix} has tiers that are less than a factor of 2 apart."
        for workload in scorer.select_workloads(exercise) if scorer.can_time else ():
            try:
                with scorer.lock_device(), scorer.open_benchmark(exercise, reference) as benchmark:
                    benchmark.check_workload(workload)
            except WorkloadError as error:
                yield f"{prefix}: {describe_workload_error(error, reference, key.limits).message}"
            except SandboxError as error:
                yield f"{prefix}: {error}."
            else:
                if benchmark.max_relative_error > MAX_RELATIVE_ERROR / 10:
                    yield f"{prefix} rounds too much on {workload.name}: scale its inputs down."
