"""Feedback for timed exercises."""

from __future__ import annotations

from statistics import geometric_mean
from typing import NamedTuple

from grader.core.result import Status, Timing
from grader.core.text import format_points
from grader.core.values import Raised
from grader.declarations import Limits
from grader.grading.feedback.tracebacks import format_exception, format_worker_failure
from grader.grading.speed.benchmark import WorkloadError
from grader.grading.submission.selection import Submission
from grader.sandbox.replies import WorkerFailure

BAR_WIDTH = 24
NO_GPU_MESSAGE = "It is right in Triton's interpreter. Timing it needs an NVIDIA GPU."
UNSTABLE_TIMING_MESSAGE = (
    "It is right, but this machine is too noisy to time it: PyTorch's own time keeps changing. "
    "Close what else is running, and try again."
)


class WorkloadFeedback(NamedTuple):
    status: Status
    earns_lowest_tier: bool
    message: str


def format_timings(
    timings: tuple[Timing, ...],
    ratio: float,
    tier: int,
    tiers: list[tuple[float, float]],
    peak_flops: float,
) -> str:
    """Format a bar chart. `tier` indexes `tiers`, whose items are (ratio limit, score)."""
    lines = [
        f"It is right, and takes {ratio:.2f} times PyTorch's time: tier {tier + 1} of {len(tiers)}."
    ]
    if tier:
        limit, score = tiers[tier - 1]
        milliseconds = 1e3 * geometric_mean(timing.seconds for timing in timings)
        lines.append(
            f"Tier {tier} earns {format_points(score)} points and needs {limit:.2f} times or "
            f"less: {milliseconds * limit / ratio:.2f} ms a call, where yours takes "
            f"{milliseconds:.2f} ms{' (geometric means)' if len(timings) > 1 else ''}."
        )
    for timing in timings:
        lines.append(f"  {timing.workload}")
        max_seconds = max(timing.seconds, timing.baseline_seconds)
        for label, seconds in (("yours", timing.seconds), ("PyTorch", timing.baseline_seconds)):
            bar = "#" * max(1, round(BAR_WIDTH * seconds / max_seconds))
            flops = timing.flops / seconds
            lines.append(
                f"    {label:8}{bar:{BAR_WIDTH}} {seconds * 1e3:8.2f} ms {flops / 1e9:9.1f} GFLOP/s"
                f" {flops / peak_flops:5.0%} of peak"
            )
    lines.append(
        f"The peak is {peak_flops / 1e9:.0f} GFLOP/s, measured on a large float32 matrix product."
    )
    return "\n".join(lines)


def describe_workload_error(
    error: WorkloadError, submission: Submission, limits: Limits
) -> WorkloadFeedback:
    cause, location = error.cause, f"on {error.workload}"
    if isinstance(cause, Raised):
        lines = [
            f"It is right on small cases, and fails {location}.",
            *format_exception(cause, submission),
        ]
        return WorkloadFeedback("error", False, "\n".join(lines))
    if not isinstance(cause, WorkerFailure):
        size = f", by {cause:.1e} of their size" if cause < 1 else ""
        message = (
            f"It is right on small cases, but its results are wrong {location}{size}. Every call "
            "must be computed in full, in float32, and be finished when it returns."
        )
        return WorkloadFeedback("failed", False, message)
    if cause.reason == "timeout":
        message = f"It is right, but too slow to time {location}: the lowest tier."
        return WorkloadFeedback("failed", True, message)
    if cause.reason == "memory":
        message = (
            f"It is right, but runs out of memory {location}: the lowest tier. "
            "Work in smaller parts."
        )
        return WorkloadFeedback("error", True, message)
    lines = [
        f"It is right on small cases, but not {location}.",
        *format_worker_failure(cause, submission, limits),
    ]
    status: Status = "failed" if cause.reason == "rule" else "error"
    return WorkloadFeedback(status, False, "\n".join(lines))
