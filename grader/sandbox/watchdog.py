"""Enforcing timeouts on workers."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from grader.sandbox.process import SandboxError, WorkerProcess

POLL_SECONDS = 0.05
REQUEST_TIMEOUT_FACTOR = 30  # request timeout = step timeout * this factor
MAX_WALL_SECONDS = 900


class Deadline:
    def __init__(self, process: WorkerProcess, timeout: float) -> None:
        self.process, self.timeout = process, timeout
        self.timed_out = False
        self.batch_timed_out = False  # the request timed out, and no single step did
        self.wall_clock_exceeded = False  # the worker got too little CPU time for a verdict
        # While the worker exchanges messages with the parent process, sleeping costs it no time.
        self.is_waiting = self.has_waited = False
        self.reference_seconds = 0.0  # CPU time of its calls to the reference, which does count
        self._poll_count, self._was_interrupted = 0, False
        self._step: int | None = None
        self._request_start = self._step_start = 0.0

    def poll(self) -> None:
        usage = self.process.measure_usage(0 if self.has_waited else POLL_SECONDS)
        usage += self.reference_seconds
        step, self.has_waited = self.process.step, self.is_waiting
        if self._step is None:
            self._request_start = usage
        if step != self._step:
            self._step, self._step_start = step, usage
        self._poll_count += 1
        self.wall_clock_exceeded = self._poll_count * POLL_SECONDS > MAX_WALL_SECONDS
        excess = usage - self._step_start - self.timeout
        if 0 < excess <= self.process.compile_seconds:  # compilation has a limit of its own
            self.process.compile_seconds -= excess
            self._step_start, self._request_start = (
                self._step_start + excess,
                self._request_start + excess,
            )
            excess = 0
        step_timed_out = not excess <= 0
        self.batch_timed_out = (
            not step_timed_out
            and usage - self._request_start > self.timeout * REQUEST_TIMEOUT_FACTOR
        )
        self.timed_out = step_timed_out or self.batch_timed_out
        if self.timed_out or self.wall_clock_exceeded:
            self.interrupt()

    def interrupt(self) -> None:
        self._was_interrupted = True
        self.process.interrupt()

    def has_expired(self) -> bool:
        return self._was_interrupted


class Watchdog:
    """Polls all workers from one thread. A request shorter than POLL_SECONDS has no overhead."""

    def __init__(self) -> None:
        self._deadlines: set[Deadline] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._poll_deadlines, daemon=True).start()

    @contextmanager
    def enforce_timeout(self, process: WorkerProcess, timeout: float) -> Iterator[Deadline]:
        deadline = Deadline(process, timeout)
        with self._lock:
            if self._closed.is_set():
                raise SandboxError("the run was interrupted")
            self._deadlines.add(deadline)
        try:
            yield deadline
        finally:
            with self._lock:
                self._deadlines.remove(deadline)

    def close(self) -> None:
        """Stop polling and kill busy workers, so that an interrupted run leaves no process."""
        with self._lock:
            self._closed.set()
            for deadline in self._deadlines:
                deadline.interrupt()

    def _poll_deadlines(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            with self._lock:
                for deadline in self._deadlines:
                    if not (deadline.timed_out or deadline.wall_clock_exceeded):
                        with suppress(OSError):  # the worker exited, which its session detects
                            deadline.poll()
