"""The parent process's handle on a worker, independent of the launcher."""

from __future__ import annotations

import mmap
import os
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from grader.sandbox.protocol import STATUS_BUFFER_BYTES, STEP_STRUCT, WorkerConfig

# A worker inherits no other variable, and in particular not the secret.
INHERITED_VARIABLES = (
    *("HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "PATH", "PYTHONHOME", "PYTHONUSERBASE"),
    *("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "CUDA_VISIBLE_DEVICES"),
)
THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "MALLOC_ARENA_MAX",
)
# Retain freed memory, as a GPU allocator does, so that timings do not measure page faults.
MALLOC_VARIABLES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


class SandboxError(Exception):
    """A failure of the grader or the host, which must not lower a score."""


class WorkerProcess(ABC):
    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes], status_fd: int) -> None:
        self.pid, self.requests, self.replies = pid, requests, replies
        self.compile_seconds = 0.0  # that remain, for steps that exceed their timeout
        self.exceeded_quota = False  # of its private directory
        self.status_buffer = mmap.mmap(status_fd, STATUS_BUFFER_BYTES)

    @property
    def step(self) -> int:
        return int(STEP_STRUCT.unpack_from(self.status_buffer)[0])

    @property
    def crash_traceback(self) -> str:
        return self.status_buffer[STEP_STRUCT.size :].rstrip(b"\0").decode("ascii", "replace")

    @abstractmethod
    def measure_usage(self, poll_seconds: float) -> float:
        """Return the seconds counted toward the timeout. Called once every `poll_seconds`."""

    @abstractmethod
    def interrupt(self) -> None:
        """Kill the worker, after it has dumped its traceback where the platform allows."""

    def serve_compiler_request(
        self, header: object, is_cancelled: Callable[[], bool]
    ) -> tuple[int, bytes] | None:
        """Return the compiler's exit status and output, or None if `header` is a normal reply."""
        return None

    def pause(self) -> None:
        if sys.platform != "win32":
            self.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        if sys.platform != "win32":
            self.send_signal(signal.SIGCONT)

    def send_signal(self, signal_number: int) -> None:
        for send in (os.kill, os.killpg):  # the group holds an unisolated worker's children
            with suppress(ProcessLookupError):
                send(self.pid, signal_number)

    def was_killed(self) -> bool:
        """Return whether the worker was killed externally, for example by the OOM killer."""
        return False

    def close(self) -> None:
        for resource in (self.requests, self.replies, self.status_buffer):
            with suppress(OSError):
                resource.close()


class Launcher(Protocol):
    """Starts worker processes."""

    def prepare(self, config: WorkerConfig) -> tuple[str, list[str]]:
        """Return the isolation level, and the directories that workers can read."""

    def start(self) -> WorkerProcess: ...

    def close(self) -> None: ...


def build_python_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def build_worker_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    search_path = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    engine_parent = Path(__file__).resolve().parents[2]
    if engine_parent.name not in (
        "site-packages",
        "dist-packages",
    ):  # a checkout that is not installed
        search_path.append(engine_parent.as_posix())
    fixed = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, search_path)),
        "PYTHONHASHSEED": "0",
    }
    return inherited | fixed | MALLOC_VARIABLES | dict.fromkeys(THREAD_COUNT_VARIABLES, "1")
