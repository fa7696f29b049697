"""The worker that runs `anchors.py`. It is trusted, so one serves every submission."""

from __future__ import annotations

import math
import time
from functools import cached_property
from statistics import median
from typing import NamedTuple

from grader.core.source import Source
from grader.course.model import Assignment
from grader.declarations import Workload
from grader.grading.interface import build_interface
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.submission.course_files import load_course_submission
from grader.sandbox.batch import Batch
from grader.sandbox.process import SandboxError
from grader.sandbox.protocol import Target
from grader.sandbox.replies import BatchOutputs, WorkerFailure
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.session import Interface, WorkerSession

TIMED_PREFIX = "timed_"  # of a function in anchors.py that is timed in place of its namesake
TRIAL_SECONDS = 0.012  # of a baseline trial: over ten times the duration of an empty trial
MIN_CALLS, MAX_CALLS = 2, 200
BASELINE_TIMEOUT_SECONDS = 60
PEAK_SIZES = {"cpu": 512, "cuda": 4096, "mps": 2048}  # of a square matrix product
PEAK_SOURCE = Source("peak.py", "def multiply(a, b): return a @ b")


class Trial(NamedTuple):
    workload: Workload
    call_count: int
    seed: int = 0
    use_float64: bool = False
    copies_inputs: bool = False

    def build_batch(self, name: str, parameters: list[str], output_count: int) -> Batch:
        arguments = (parameters, self.workload.settings, self.workload.arrays, *self[1:])
        return Batch.from_calls(name, [(arguments, {})], output_count)._replace(timed=True)


def time_batch(session: WorkerSession, batch: Batch) -> tuple[float, BatchOutputs | WorkerFailure]:
    """Time one trial. A worker is paused otherwise, so it cannot precompute or interfere."""
    with session.resume_temporarily():
        start_time = time.perf_counter()
        reply = session.run_batch(batch)
        return time.perf_counter() - start_time, reply


class Baseline:
    def __init__(self, assignment: Assignment, key: AnswerKey, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        names = [prefix + name for name in key.exercises for prefix in ("", TIMED_PREFIX)]
        interface = build_interface(assignment, key)._replace(
            tensor_names=names,
            analytic_names=(),
            banned="",
            targets={name: Target(name) for name in names},
            requires_kernels=False,
        )
        sources = load_course_submission(assignment, assignment.baselines_file).sources_by_module
        self._session = sandbox.resources.enter_context(sandbox.open_session(sources, interface))

    def run_trial(self, exercise: ExerciseKey, trial: Trial) -> tuple[float, BatchOutputs]:
        """Return the seconds and the outputs. Raises SandboxError if the baseline fails."""
        with self._session.resume_temporarily():  # loads it
            name = TIMED_PREFIX + exercise.name
        if trial.use_float64 or name not in self._session.load_report.functions:
            name = exercise.name
        batch = trial.build_batch(name, exercise.parameters, len(exercise.expected))
        return _time_trusted_batch(self._session, batch)

    def calibrate(self, exercise: ExerciseKey, workload: Workload) -> tuple[int, float]:
        """Return the number of calls for a trial, and the seconds that such a trial takes."""
        self.run_trial(exercise, Trial(workload, 1))  # allocates the inputs and warms the caches
        seconds = min(self.run_trial(exercise, Trial(workload, MIN_CALLS))[0] for _ in range(2))
        call_count = min(MAX_CALLS, max(MIN_CALLS, math.ceil(TRIAL_SECONDS * MIN_CALLS / seconds)))
        trial = Trial(workload, call_count)
        return call_count, median(self.run_trial(exercise, trial)[0] for _ in range(3))

    @cached_property
    def peak_flops(self) -> float:
        """The FLOP/s of PyTorch's float32 product of two large matrices on the device."""
        size = PEAK_SIZES[self._sandbox.device.kind]
        arrays = dict.fromkeys("ab", ((size, size), 1.0))
        trial = Trial(Workload("peak", 2 * size**3, False, {}, dict(arrays)), call_count=3)
        batch = trial.build_batch("multiply", ["a", "b"], 1)
        interface = Interface({"multiply": Target("multiply")}, tensor_names=["multiply"])
        with self._sandbox.open_session({"peak": PEAK_SOURCE}, interface) as session:
            seconds = min(_time_trusted_batch(session, batch)[0] for _ in range(5))
        return trial.workload.flops * trial.call_count / seconds


def _time_trusted_batch(session: WorkerSession, batch: Batch) -> tuple[float, BatchOutputs]:
    seconds, reply = time_batch(session, batch._replace(timeout=BASELINE_TIMEOUT_SECONDS))
    if isinstance(reply, WorkerFailure) or reply.columns[0].raised.any():
        cause = reply.reason if isinstance(reply, WorkerFailure) else reply.columns[0][0].message
        session.stop_worker()  # a CUDA error persists in its process
        raise SandboxError(f"the anchor of {batch.name} does not run ({cause})")
    return seconds, reply
