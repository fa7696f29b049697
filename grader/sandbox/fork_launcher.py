"""Launching workers on Linux as forks of the fork server."""

from __future__ import annotations

import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.sandbox.process import (
    SandboxError,
    WorkerProcess,
    build_python_command,
    build_worker_environment,
)
from grader.sandbox.protocol import (
    COMPILER_REQUEST,
    MAX_MESSAGE_BYTES,
    STATUS_BUFFER_BYTES,
    WorkerConfig,
)

if TYPE_CHECKING:
    from grader.sandbox.private_directory import PrivateDirectory
    from grader.sandbox.toolchain import Toolchain

MAX_THREADS = 64
CUDA_LOAD_SECONDS = 10  # cuDNN and cuBLAS load, and may compile, their kernels on first use
DUMP_POLL_SECONDS, MAX_DUMP_POLLS = 0.005, 20
# Field indices in /proc/PID/stat, counted from the field after the command name.
STATE, CPU_TIMES, THREAD_COUNT, BLOCKED_SIGNALS, EXIT_CODE = 0, slice(11, 13), 17, 29, 49


class ForkLauncher:
    """Starts the fork server immediately, so that it imports NumPy while the answer key loads."""

    def __init__(self) -> None:
        self._socket, server_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._lock = threading.Lock()
        self._is_prepared = False
        self.toolchain: Toolchain | None = None
        with server_socket:
            self._fork_server = subprocess.Popen(
                build_python_command("grader.sandbox.linux.fork_server"),
                stdin=server_socket.fileno(),
                stdout=subprocess.DEVNULL,
                env=build_worker_environment(),
                cwd="/",
                start_new_session=True,  # only the parent process receives Ctrl-C
            )

    def prepare(self, config: WorkerConfig) -> tuple[str, list[str]]:
        """Return the isolation level, and the directories that workers can read."""
        reply = self._send_request(json.dumps(config))
        self._is_prepared = True
        self._compile_seconds, readable = config.compile_seconds, reply["readable"]
        if config.device == "cuda":
            self._compile_seconds += CUDA_LOAD_SECONDS
        if config.compile_seconds:
            from grader.sandbox.toolchain import Toolchain

            self.toolchain = Toolchain(readable, config.compile_seconds)
            readable = self.toolchain.readable_paths
        return reply["level"], readable

    def start(self) -> WorkerProcess:
        from grader.sandbox.linux.syscalls import create_memory_file, seal_size  # Linux only

        (worker_requests, requests), (replies, worker_replies) = os.pipe(), os.pipe()
        status_fd = create_memory_file()
        fds_to_close = worker_fds = [worker_requests, worker_replies, status_fd]
        directory = None
        try:
            if self.toolchain:
                from grader.sandbox.private_directory import PrivateDirectory

                directory = PrivateDirectory()
            os.ftruncate(status_fd, STATUS_BUFFER_BYTES)
            if directory:  # this worker can truncate files, and a truncated mapping raises SIGBUS
                seal_size(status_fd)
            pid = self._send_request(json.dumps(directory.name if directory else ""), worker_fds)
            process = ForkedProcess(self, pid, requests, replies, status_fd, directory)
            process.compile_seconds = self._compile_seconds
            return process
        except BaseException:
            if directory:
                directory.cleanup()
            fds_to_close = [*worker_fds, requests, replies]
            raise
        finally:
            for fd in fds_to_close:
                os.close(fd)

    def reap(self, pid: int) -> None:
        with self._lock, suppress(OSError):
            self._socket.send(str(pid).encode())

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        if not self._is_prepared:  # it may still be importing, and has no worker to reap
            self._fork_server.kill()
        self._fork_server.wait()
        with self._lock:
            self._socket.close()

    def _send_request(self, request: str, fds: Sequence[int] = ()) -> Any:
        with self._lock, suppress(OSError):
            socket.send_fds(self._socket, [request.encode()], fds)
            if reply := self._socket.recv(MAX_MESSAGE_BYTES):
                return json.loads(reply)
        raise SandboxError("the process that starts submissions has stopped")


class ForkedProcess(WorkerProcess):
    def __init__(
        self,
        launcher: ForkLauncher,
        pid: int,
        requests: int,
        replies: int,
        status_fd: int,
        directory: PrivateDirectory | None,
    ) -> None:
        super().__init__(pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), status_fd)
        self._launcher, self._directory = launcher, directory
        self._idle_seconds = 0.0

    def measure_usage(self, poll_seconds: float) -> float:
        """Return CPU time plus time with every thread asleep. Run-queue time is excluded."""
        fields = self._read_process_stat()
        if int(fields[THREAD_COUNT]) > MAX_THREADS:  # RLIMIT_NPROC is per user, and exempts root
            return float("inf")
        if self._exceeds_quota():
            return float("inf")
        if not any(thread[STATE] in b"RD" for thread in self._read_thread_stats()):
            self._idle_seconds += poll_seconds
        return sum(map(int, fields[CPU_TIMES])) / os.sysconf("SC_CLK_TCK") + self._idle_seconds

    def serve_compiler_request(
        self, header: object, is_cancelled: Callable[[], bool]
    ) -> tuple[int, bytes] | None:
        if not (self._directory and (toolchain := self._launcher.toolchain)):
            return None
        if self._exceeds_quota():  # a request may end before the watchdog's first poll
            raise EOFError
        if not (isinstance(header, dict) and COMPILER_REQUEST in header):
            return None
        return toolchain.run_compiler(header[COMPILER_REQUEST], self._directory.name, is_cancelled)

    def _exceeds_quota(self) -> bool:
        self.exceeded_quota |= bool(self._directory and self._directory.exceeds_quota())
        return self.exceeded_quota

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGUSR1)  # the fork server registers faulthandler for it
            for _ in range(MAX_DUMP_POLLS):
                time.sleep(DUMP_POLL_SECONDS)
                if self._is_traceback_complete():
                    break
        self.send_signal(signal.SIGKILL)

    def was_killed(self) -> bool:
        try:
            return int(self._read_process_stat()[EXIT_CODE]) == signal.SIGKILL
        except OSError:  # the fork server died, which kills its workers
            return True

    def close(self) -> None:
        self.send_signal(signal.SIGKILL)
        super().close()
        if self._directory:
            self._wait_for_exit()  # until then it could create another file
            self._directory.cleanup()
        self._launcher.reap(self.pid)

    def _wait_for_exit(self) -> None:
        with suppress(OSError):
            for _ in range(MAX_DUMP_POLLS):
                if self._read_process_stat()[STATE] == b"Z":
                    break
                time.sleep(DUMP_POLL_SECONDS)

    def _is_traceback_complete(self) -> bool:
        """Return whether the SIGUSR1 handler has started to write, and has since returned.

        The kernel blocks a signal while its handler runs. Waiting for the worker to exit would
        not work: seccomp denies the `raise` with which faulthandler ends a process.
        """
        mask = 1 << (signal.SIGUSR1 - 1)
        return bool(self.crash_traceback) and not any(
            int(thread[BLOCKED_SIGNALS]) & mask for thread in self._read_thread_stats()
        )

    def _read_process_stat(self) -> list[bytes]:
        return _read_stat_fields(Path(f"/proc/{self.pid}/stat"))

    def _read_thread_stats(self) -> Iterator[list[bytes]]:
        for file in Path(f"/proc/{self.pid}/task").glob("*/stat"):
            with suppress(OSError):  # the thread has just exited
                yield _read_stat_fields(file)


def _read_stat_fields(stat_file: Path) -> list[bytes]:
    return stat_file.read_bytes().rpartition(b")")[2].split()
