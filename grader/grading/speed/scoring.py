"""Speed scores, from a submission's time ratio and the reference's on the same device."""

from __future__ import annotations

import hashlib
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from msgspec.structs import replace

from grader.core.digests import compute_engine_digest
from grader.core.errors import CorruptFileError, GraderError
from grader.core.locks import lock_file
from grader.core.result import ExerciseResult, Result, Timing
from grader.core.schema import parse_json, validate
from grader.core.storage import get_cache_directory, write_atomically
from grader.course.model import Assignment
from grader.declarations import Workload
from grader.grading.interface import build_interface
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.speed.baseline import Baseline
from grader.grading.speed.benchmark import PairedBenchmark, UnstableTimingError, WorkloadError
from grader.grading.speed.messages import (
    NO_GPU_MESSAGE,
    UNSTABLE_TIMING_MESSAGE,
    describe_workload_error,
    format_timings,
)
from grader.grading.submission.course_files import load_reference_submission
from grader.grading.submission.selection import Submission
from grader.sandbox.process import SandboxError
from grader.sandbox.sandbox import Sandbox

REMEASURE_MARGIN = 1.2  # a ratio within this factor above a limit is remeasured; the best counts
MAX_REMEASUREMENTS = 2


def get_handout_ratios_path(root: Path, assignment: Assignment) -> Path:
    return root / "keys" / f"{assignment.name}.pace.json"


def compute_time_ratio(timings: tuple[Timing, ...]) -> float:
    return geometric_mean(timing.seconds / timing.baseline_seconds for timing in timings)


class SpeedScorer:
    def __init__(self, assignment: Assignment, key: AnswerKey, sandbox: Sandbox) -> None:
        self.assignment, self.key, self.sandbox = assignment, key, sandbox
        # The reference's time ratio to the baseline, by exercise name.
        self.reference_ratios: dict[str, float] = {}
        self.can_time = sandbox.device.kind == "cuda" or not key.limits.kernels

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self.assignment, self.key, self.sandbox)

    def lock_device(self) -> AbstractContextManager[None]:
        """Return a non-reentrant lock that serializes this user's grading on the device.

        Its name includes the host, because a cluster's hosts may share a home directory.
        """
        kind = self.sandbox.device.kind
        visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES", "") if kind == "cuda" else ""
        name = f"{socket.gethostname()}-{kind}-{visible_devices}".replace("/", "-")
        return lock_file(get_cache_directory() / "locks" / name)

    def collect_reference_ratios(self) -> dict[str, float]:
        """Lock the device, and return the reference ratio of each timed exercise by name.

        Raises UnstableTimingError or SandboxError if a measurement fails. A retry reuses the
        ratios that were already measured.
        """
        timed = [exercise for exercise in self.key.exercises.values() if exercise.workloads]
        if not self.can_time:
            return {}
        with self.lock_device():
            return {exercise.name: self.get_reference_ratio(exercise) for exercise in timed}

    def score_speed(self, result: Result, submission: Submission) -> Result:
        """Return `result` with each passed timed exercise rescored. Hold `lock_device` to call."""
        exercises = tuple(
            self._refer_to_untimed(exercise, result) or self._score_exercise(exercise, submission)
            if self.key.exercises[exercise.name].workloads
            else exercise
            for exercise in result.exercises
        )
        if result.device is None:  # the grader failed
            return result
        device, level = self.sandbox.device, self.sandbox.isolation_level
        return replace(
            result,
            exercises=exercises,
            device=device.kind,
            device_name=device.name or None,
            isolation_level=level,
        )

    def _refer_to_untimed(self, timed: ExerciseResult, result: Result) -> ExerciseResult | None:
        """Return `timed` with a score of 0, if an untimed exercise finds its function wrong."""
        target = self.key.exercises[timed.name].target
        for other in result.exercises:
            exercise = self.key.exercises[other.name]
            is_wrong = other.status not in ("passed", "todo", "unmarked")
            if is_wrong and exercise.target == target and not exercise.workloads:
                return ExerciseResult(
                    name=timed.name,
                    status="failed",
                    score=0,
                    max_score=timed.max_score,
                    cases=timed.cases,
                    cause=other.name,
                    message=f"It is timed once {other.name} passes.",
                )
        return None

    def select_workloads(self, exercise: ExerciseKey) -> list[Workload]:
        on_gpu = self.sandbox.device.kind != "cpu"
        matching = [workload for workload in exercise.workloads if workload.gpu == on_gpu]
        return matching or exercise.workloads

    @contextmanager
    def open_benchmark(
        self, exercise: ExerciseKey, submission: Submission
    ) -> Iterator[PairedBenchmark]:
        """Yield a benchmark in new workers. They have seen no hidden case, so they are quotable."""
        interface = build_interface(self.assignment, self.key)
        with self.sandbox.open_session(submission.sources_by_module, interface) as session:
            benchmark = PairedBenchmark(exercise, session, self.baseline)
            if self.sandbox.device.kind != "cpu":
                benchmark.calibrate_gpu(self.select_workloads(exercise))
            yield benchmark

    def _score_exercise(self, result: ExerciseResult, submission: Submission) -> ExerciseResult:
        exercise = self.key.exercises[result.name]
        if result.status != "passed":
            return result
        if not self.can_time:
            return replace(result, status="unmarked", score=None, message=NO_GPU_MESSAGE)
        try:
            with self.open_benchmark(exercise, submission) as benchmark:
                # Check first, so that a wrong output is reported even if timing is unstable.
                for workload in self.select_workloads(exercise):
                    benchmark.check_workload(workload)
                reference_ratio = self.get_reference_ratio(exercise)
                tiers = [(reference_ratio * limit, share) for limit, share in exercise.tiers]
                timings = self._time_workloads(benchmark)
                for _ in range(MAX_REMEASUREMENTS):
                    ratio = compute_time_ratio(timings)
                    if any(limit < ratio <= REMEASURE_MARGIN * limit for limit, _ in tiers):
                        timings = min(
                            timings, self._time_workloads(benchmark), key=compute_time_ratio
                        )
            peak_flops = self.baseline.peak_flops
        except UnstableTimingError:
            return replace(result, status="unmarked", score=None, message=UNSTABLE_TIMING_MESSAGE)
        except SandboxError as error:
            return replace(result, status="unmarked", score=None, message=f"Not timed: {error}.")
        except WorkloadError as error:
            feedback = describe_workload_error(error, submission, self.key.limits)
            score = (exercise.tiers[-1][1] if feedback.earns_lowest_tier else 0) * exercise.points
            return replace(result, status=feedback.status, score=score, message=feedback.message)
        ratio = compute_time_ratio(timings)
        tier = next(
            (index for index, (limit, _) in enumerate(tiers) if ratio <= limit), len(tiers) - 1
        )
        scores = [(limit, round(share * exercise.points, 2)) for limit, share in tiers]
        return replace(
            result,
            status="failed" if tier else "passed",
            score=scores[tier][1],
            message=format_timings(timings, ratio, tier, scores, peak_flops),
            tier=tier + 1,
            timings=timings,
        )

    def _time_workloads(self, benchmark: PairedBenchmark) -> tuple[Timing, ...]:
        return tuple(map(benchmark.time_workload, self.select_workloads(benchmark.exercise)))

    def get_reference_ratio(self, exercise: ExerciseKey) -> float:
        """Return the reference's time ratio. A handout has no reference, and stores an estimate."""
        if exercise.name not in self.reference_ratios:
            if self.assignment.course.has_solutions:
                self.reference_ratios[exercise.name] = self._load_cached_ratio(exercise)
            else:
                self.reference_ratios = self._read_handout_ratios(exercise)
        return self.reference_ratios[exercise.name]

    def _read_handout_ratios(self, required: ExerciseKey) -> dict[str, float]:
        path = get_handout_ratios_path(self.assignment.course.root, self.assignment)
        ratios = validate(parse_json(path.read_bytes(), path), dict[str, float], path)
        if self.key.limits.kernels and not ratios:  # the handout was built without a GPU
            return dict.fromkeys(self.key.exercises, 1.0)
        if required.name not in ratios:
            raise CorruptFileError(path, f"it has no ratio for {required.name}")
        return ratios

    def _load_cached_ratio(self, exercise: ExerciseKey) -> float:
        """Read this device's ratio from the cache, or measure and cache it."""
        device = self.sandbox.device
        cache_key = (self.assignment.digest, compute_engine_digest(), device, version("torch"))
        digest = hashlib.sha256(repr(cache_key).encode()).hexdigest()[:20]
        path = get_cache_directory() / "paces" / f"{exercise.name}-{digest}"
        with suppress(OSError, ValueError):
            return float(path.read_text())
        ratio = self._measure_reference_ratio(exercise)
        with suppress(OSError):
            write_atomically(path, str(ratio).encode())
        return ratio

    def _measure_reference_ratio(self, exercise: ExerciseKey) -> float:
        reference = load_reference_submission(self.assignment)
        try:
            with self.open_benchmark(exercise, reference) as benchmark:
                return compute_time_ratio(self._time_workloads(benchmark))
        except WorkloadError as error:
            text = describe_workload_error(error, reference, self.key.limits).message
            raise GraderError(f"The reference {exercise.name} cannot be timed. {text}") from None
