"""Timing of one function against its baseline (`anchors.py`), in alternating trials."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from grader.core.result import Timing
from grader.core.values import Raised
from grader.declarations import Workload
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.speed.baseline import Baseline, Trial, time_batch
from grader.sandbox.replies import BatchOutputs, WorkerFailure
from grader.sandbox.session import WorkerSession

PAIR_COUNT, MIN_PAIR_COUNT = 9, 3
SLOW_SECONDS = 1.0  # of student trials on one workload, after which MIN_PAIR_COUNT suffices
TARGET_STANDARD_ERROR, MAX_STANDARD_ERROR = 0.05, 0.10  # relative to the time ratio
MAX_SLOWDOWN = 1.5  # of the baseline between student trials, relative to its isolated time
MAX_GPU_SLOWDOWN = 1.25
MAX_ATTEMPTS = 3
MAX_RELATIVE_ERROR = 2e-5  # in the L2 norm; float32 is under a tenth of it, float16 over it

_rng = random.SystemRandom()


class UnstableTimingError(Exception):
    """The baseline's times vary too much for a reliable ratio."""


@dataclass
class WorkloadError(Exception):
    """A student trial returned no output, or a wrong one."""

    workload: str
    cause: WorkerFailure | Raised | float  # a float is the relative error


class PairedBenchmark:
    def __init__(self, exercise: ExerciseKey, session: WorkerSession, baseline: Baseline) -> None:
        self.exercise, self.session, self.baseline = exercise, session, baseline
        self.max_relative_error = 0.0  # against float64
        self._copies_inputs = False
        self._checked_names: set[str] = set()  # of workloads
        self._gpu_calibrations: dict[str, tuple[int, float]] = {}  # by workload name

    def calibrate_gpu(self, workloads: list[Workload]) -> None:
        """Time the baseline before the student's code is loaded.

        Pausing a worker does not stop the kernels that it has queued, which slow the baseline.
        """
        self._gpu_calibrations = {
            w.name: self.baseline.calibrate(self.exercise, w) for w in workloads
        }

    def time_workload(self, workload: Workload) -> Timing:
        """Return the time per call. Raises WorkloadError, UnstableTimingError or SandboxError."""
        if workload.name not in self._checked_names:
            self.check_workload(workload)
        ratios: list[float] = []
        baseline_times: list[float] = []  # per call
        gpu_calibration = self._gpu_calibrations.get(workload.name)
        max_slowdown = MAX_GPU_SLOWDOWN if gpu_calibration else MAX_SLOWDOWN
        for _ in range(MAX_ATTEMPTS):
            call_count, isolated_time = gpu_calibration or self.baseline.calibrate(
                self.exercise, workload
            )
            student_times, paired_times = self._run_paired_trials(workload, call_count)
            if median(paired_times) <= max_slowdown * isolated_time:
                ratios += [a / b for a, b in zip(student_times, paired_times)]
                baseline_times += [seconds / call_count for seconds in paired_times]
            if _estimate_relative_standard_error(baseline_times) <= TARGET_STANDARD_ERROR:
                break
        if _estimate_relative_standard_error(baseline_times) > MAX_STANDARD_ERROR:
            raise UnstableTimingError
        baseline_seconds = median(baseline_times)
        seconds = median(ratios) * baseline_seconds
        return Timing(workload.name, workload.flops, seconds, baseline_seconds)

    def check_workload(self, workload: Workload) -> None:
        """Run one untimed trial, which also compiles. Raises WorkloadError if it is wrong."""
        trial = Trial(workload, 1, _rng.getrandbits(64), copies_inputs=self._copies_inputs)
        if self._verify_outputs(trial, self._run_student_trial(trial)[1]):
            self._checked_names.add(workload.name)
        else:
            self.check_workload(workload)

    def _run_paired_trials(
        self, workload: Workload, call_count: int
    ) -> tuple[list[float], list[float]]:
        student_times: list[float] = []
        baseline_times: list[float] = []
        while len(student_times) < (
            MIN_PAIR_COUNT if sum(student_times) > SLOW_SECONDS else PAIR_COUNT
        ):
            trial = Trial(
                workload, call_count, _rng.getrandbits(64), copies_inputs=self._copies_inputs
            )
            if student_first := _rng.random() < 0.5:
                student_seconds, outputs = self._run_student_trial(trial)
            baseline_seconds, baseline_outputs = self.baseline.run_trial(self.exercise, trial)
            if not student_first:
                student_seconds, outputs = self._run_student_trial(trial)
            # float64 takes several times as long, so it decides only the outputs that differ.
            is_close = _measure_relative_error(outputs, baseline_outputs) <= MAX_RELATIVE_ERROR / 2
            if not (is_close or self._verify_outputs(trial, outputs)):
                self.check_workload(workload)
                return self._run_paired_trials(workload, call_count)
            student_times.append(student_seconds)
            baseline_times.append(baseline_seconds)
        return student_times, baseline_times

    def _run_student_trial(self, trial: Trial) -> tuple[float, BatchOutputs]:
        exercise = self.exercise
        batch = trial.build_batch(exercise.name, exercise.parameters, len(exercise.expected))
        seconds, reply = time_batch(self.session, batch)
        if isinstance(reply, WorkerFailure):
            raise WorkloadError(trial.workload.name, reply)
        if isinstance(error := reply.columns[0][0], Raised):
            raise WorkloadError(trial.workload.name, error)
        return seconds, reply

    def _verify_outputs(self, trial: Trial, outputs: BatchOutputs) -> bool:
        """Compare `outputs` with float64. Return False if the trial must be repeated on copies.

        Inputs are views of a pool, which correct code may modify or address by storage offset.
        So WorkloadError is raised only for outputs that are wrong on copies of the inputs too.
        """
        expected = self.baseline.run_trial(self.exercise, trial._replace(use_float64=True))[1]
        if (error := _measure_relative_error(outputs, expected)) <= MAX_RELATIVE_ERROR:
            self.max_relative_error = max(self.max_relative_error, error)
            return True
        if self._copies_inputs:
            raise WorkloadError(trial.workload.name, error)
        self._copies_inputs, self._checked_names = True, set()
        self.session.stop_worker()
        return False


def _measure_relative_error(actual: BatchOutputs, expected: BatchOutputs) -> float:
    """Return the largest relative L2 error of any output, or infinity if a shape differs."""
    errors = [
        np.linalg.norm(a.numbers - b.numbers) / np.linalg.norm(b.numbers)
        if a.descriptors == b.descriptors
        else math.inf
        for a, b in zip(actual.columns, expected.columns)
    ]
    return float(np.nan_to_num(np.max(errors), nan=math.inf, posinf=math.inf))


def _estimate_relative_standard_error(times: list[float]) -> float:
    """Estimate the error of the median ratio from ratios of consecutive baseline `times`."""
    if not times:
        return math.inf
    deviation = median(abs(math.log(a / b)) for a, b in pairwise(times))
    return 1.86 * deviation / math.sqrt(len(times))  # 1.86 assumes Gaussian noise
