"""Grading on a Dask cluster. Workers receive every input, so no shared disk is needed."""

from __future__ import annotations

import asyncio
import concurrent.futures
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.classroom.executors.protocol import ReferenceRatios
from grader.core.digests import compute_engine_digest
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.text import format_list, pluralize, sanitize_line
from grader.course.file_sets import read_public_data, read_public_files, read_reference_files
from grader.course.model import Assignment
from grader.grading.evaluation import build_unmarked_result
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.submission.selection import Submission
from grader.grading.substitution import load_reference

try:
    import distributed

    from grader.classroom.executors import dask_worker
except ModuleNotFoundError:
    raise GraderError("--cluster needs Dask: run `pip install distributed`.") from None

GPU_RESOURCE = "GPU"
CONNECT_TIMEOUT_SECONDS = 15
MIN_JOBS, MAX_JOBS = 64, 1024  # enough pending tasks for workers that join later
CONNECTION_ERRORS = (asyncio.CancelledError, concurrent.futures.CancelledError, OSError)


class Client(distributed.Client):
    def __del__(self) -> None:
        """Do nothing: Dask's finalizer blocks for a minute if the client never connected."""


@contextmanager
def connect_cluster(
    address: str, device: str, unconfined: bool, print_status: Callable[[str], None]
) -> Iterator[ClusterExecutor]:
    logging.disable(logging.ERROR)  # Dask logs tracebacks for errors that we report
    try:
        client: Any = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = sanitize_line(str(error))
        raise GraderError(
            f"No Dask scheduler can be reached at {sanitize_line(address)}: {reason}"
        ) from None
    executor = ClusterExecutor(client, device, unconfined, print_status)
    try:
        yield executor
    finally:
        executor.closed = True
        client.close()


class ClusterExecutor:
    def __init__(
        self, client: Any, device: str, unconfined: bool, print_status: Callable[[str], None]
    ) -> None:
        self._client, self._requested_device, self._unconfined, self._print_status = (
            client,
            device,
            unconfined,
            print_status,
        )
        self.closed = False

    def prepare(
        self, assignment: Assignment, key: AnswerKey, private_paths: Iterable[Path]
    ) -> None:
        """Send the job to the workers. `private_paths` is unused: no submission runs here."""
        self._assignment, self._key = assignment, key
        if not self._get_workers():
            self._print_status("Waiting for a worker to join the cluster.")
            self._client.wait_for_workers(1)
        workers = self._get_workers()
        gpu_workers = {
            name: info for name, info in workers.items() if info["resources"].get(GPU_RESOURCE)
        }
        self._resources = None
        if key.is_timed and gpu_workers and self._requested_device != "cpu":
            workers, self._resources = gpu_workers, {GPU_RESOURCE: 1}
        job = dask_worker.JobSpec(
            assignment.name,
            read_public_files(assignment)
            | read_public_data(assignment.course.root, key.data_files),
            key.data,
            load_reference(assignment),
            compute_engine_digest(),
            self._requested_device,
            self._unconfined,
        )
        self._job_future = self._client.submit(dask_worker.retain_job, job, pure=False)
        futures = [
            self._submit_task(dask_worker.describe_worker, workers=[name], allow_other_workers=True)
            for name in workers
        ]
        levels, devices = map(set, zip(*map(self._get_required_result, futures)))
        if len(devices) > 1:
            names = format_list(sorted(" ".join(device) for device in devices))
            raise GraderError(
                f"One class must be timed on one kind of device, and the workers have {names}: "
                f"give `--resources {GPU_RESOURCE}=1` only to workers of one kind."
            )
        self.isolation_level, self.device = "/".join(sorted(levels)), devices.pop()
        thread_count = sum(info["nthreads"] for info in workers.values())
        self.job_count = min(MAX_JOBS, max(MIN_JOBS, 2 * thread_count))
        self._print_status(f"Marking on {pluralize(len(workers), 'worker')}.")

    def resolve_reference_ratios(self, stored_ratios: ReferenceRatios | None) -> ReferenceRatios:
        self._reference_ratios = stored_ratios or {}
        if self._key.is_timed and not stored_ratios:
            references = read_reference_files(self._assignment)
            self._reference_ratios = self._get_required_result(
                self._submit_task(dask_worker.measure_reference_ratios, references, self.device)
            )
        return self._reference_ratios

    def grade(self, submission: Submission) -> Result:
        future = self._submit_task(
            dask_worker.grade_submission,
            self.device,
            self._reference_ratios,
            replace(submission, files=()),
        )
        try:
            with self._translate_connection_errors():
                result: Result = future.result()
        except distributed.KilledWorker:
            return build_unmarked_result(self._key, "Each worker that began to mark it died.")
        return result

    def _get_workers(self) -> dict[str, Any]:
        return dict(self._client.scheduler_info(n_workers=-1)["workers"])

    def _submit_task(self, function: Callable[..., Any], *args: Any, **placement: Any) -> Any:
        with self._translate_connection_errors():
            return self._client.submit(
                function,
                self._job_future,
                *args,
                pure=False,
                resources=self._resources,
                **placement,
            )

    def _get_required_result(self, future: Any) -> Any:
        """Return the result of a task that the run depends on. Any failure raises GraderError."""
        try:
            with self._translate_connection_errors():
                return future.result()
        except GraderError:
            raise
        except Exception as error:
            raise GraderError(
                f"The cluster cannot run nn-grader ({sanitize_line(repr(error))}): install the "
                "same version on the scheduler and on every worker."
            ) from None

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except (*CONNECTION_ERRORS, distributed.client.ClosedClientError) as error:
            raise GraderError(
                f"The cluster was lost ({type(error).__name__}). What was marked is kept, and the "
                "same command carries on from there."
            ) from None
