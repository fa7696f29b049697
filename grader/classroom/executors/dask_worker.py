"""The tasks that run on a Dask worker. Each job gets a `LocalExecutor` there."""

from __future__ import annotations

import threading
import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import get_worker

from grader.classroom.executors.local import LocalExecutor
from grader.classroom.executors.protocol import ReferenceRatios
from grader.core.digests import compute_engine_digest
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.course.file_sets import FileSet, write_files
from grader.course.model import Course
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.submission.selection import Submission
from grader.grading.substitution import ReferenceSources
from grader.sandbox.devices import Device
from grader.sandbox.sandbox import Sandbox


@dataclass(frozen=True, eq=False)
class JobSpec:
    """Everything that a worker receives about a run. `key` and `reference` stay in memory."""

    assignment: str
    files: FileSet
    key: bytes
    reference: ReferenceSources | None
    engine_digest: str
    device: str
    unconfined: bool


# An executor is closed when Dask releases its job, so even a killed client leaks nothing.
_executors: weakref.WeakKeyDictionary[JobSpec, LocalExecutor] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def retain_job(job: JobSpec) -> JobSpec:
    """Return `job`. Unlike scattered data, a task result is recomputed if its worker dies."""
    return job


def describe_worker(job: JobSpec) -> tuple[str, Device]:
    """Return this worker's isolation level and device."""
    executor = _get_executor(job)
    return executor.isolation_level, executor.device


def measure_reference_ratios(job: JobSpec, references: FileSet, device: Device) -> ReferenceRatios:
    """Time `references`, which are deleted from the worker's disk afterwards."""
    with ExitStack() as stack:
        executor = _create_executor(job, job.files | references, stack)
        _require_device(executor, device)
        return executor.resolve_reference_ratios(None)


def grade_submission(
    job: JobSpec, device: Device, ratios: ReferenceRatios, submission: Submission
) -> Result:
    executor = _get_executor(job)
    _require_device(executor, device)
    executor.resolve_reference_ratios(ratios)
    return executor.grade(submission)


def _get_executor(job: JobSpec) -> LocalExecutor:
    with _lock:
        if job not in _executors:
            with ExitStack() as stack:
                _executors[job] = _create_executor(job, job.files, stack)
                weakref.finalize(job, stack.pop_all().close)
        return _executors[job]


def _create_executor(job: JobSpec, files: FileSet, stack: ExitStack) -> LocalExecutor:
    worker = get_worker()
    try:
        if job.engine_digest != compute_engine_digest():
            raise GraderError("Its nn-grader differs from yours: install the same, and restart it.")
        root = Path(stack.enter_context(TemporaryDirectory(dir=worker.local_directory)))
        write_files(files, root)
        executor = LocalExecutor(
            stack.enter_context(Sandbox()), job.device, job.unconfined, job.reference
        )
        assignment = Course(root).get_assignment(job.assignment)
        executor.prepare(assignment, AnswerKey.from_bytes(job.key), ())
    except GraderError as error:
        raise GraderError(f"The worker {worker.address} cannot mark. {error}") from None
    return executor


def _require_device(executor: LocalExecutor, device: Device) -> None:
    if executor.device != device:
        raise GraderError(
            f"The worker {get_worker().address} has {' '.join(executor.device)}, and this class is "
            f"being timed on {' '.join(device)}: retire it, and run the same command again."
        )
