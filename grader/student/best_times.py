"""The fastest time of each exercise in a student's own checks. Losing one loses no work."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress

from grader.core.result import Result
from grader.core.storage import get_cache_directory, write_atomically
from grader.grading.speed.scoring import compute_time_ratio


def record_best_times(result: Result) -> Iterator[str]:
    """Store each time ratio that is a new minimum, and yield a comparison with the previous one."""
    for exercise in (exercise for exercise in result.exercises if exercise.timings):
        workloads = [timing.workload for timing in exercise.timings]
        identity = (result.assignment, exercise.name, result.device_name, workloads)
        digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:20]
        path = get_cache_directory() / "best-times" / digest
        ratio, best_ratio = compute_time_ratio(exercise.timings), None
        with suppress(OSError, ValueError):
            best_ratio = float(path.read_text())
        if best_ratio is not None and best_ratio <= ratio:
            yield f"{exercise.name}: your best so far is {best_ratio:.2f} times PyTorch's time."
            continue
        with suppress(OSError):
            write_atomically(path, str(ratio).encode())
        if best_ratio is not None:
            yield f"{exercise.name}: {ratio:.2f} is your best ratio so far, after {best_ratio:.2f}."
