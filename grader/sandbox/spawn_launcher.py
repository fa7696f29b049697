"""Launching workers on Windows and macOS: one interpreter each, with timeouts but no isolation."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

from grader.sandbox.process import WorkerProcess, build_python_command, build_worker_environment
from grader.sandbox.protocol import NO_ISOLATION, STATUS_BUFFER_BYTES, WorkerConfig

# Only wall-clock time is portable, so it is scaled down to allow for a loaded host.
WALL_CLOCK_RATE = 0.4


class SpawnLauncher:
    def prepare(self, config: WorkerConfig) -> tuple[str, list[str]]:
        self._command = build_python_command("grader.sandbox.worker.spawned", json.dumps(config))
        self._compile_seconds = config.compile_seconds
        return NO_ISOLATION, []

    def start(self) -> WorkerProcess:
        process = SpawnedProcess(self._command)
        process.compile_seconds = self._compile_seconds
        return process

    def close(self) -> None:
        """Do nothing: each session closes its own worker."""


class SpawnedProcess(WorkerProcess):
    def __init__(self, command: list[str]) -> None:
        self._elapsed_seconds = 0.0
        self._directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        with (Path(self._directory.name) / "status").open("w+b") as status_file:
            status_file.truncate(STATUS_BUFFER_BYTES)
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=status_file,
                env=build_worker_environment(),
                cwd=self._directory.name,  # `np.save` must not overwrite the student's files
            )
            assert self._child.stdin and self._child.stdout
            super().__init__(
                self._child.pid, self._child.stdin, self._child.stdout, status_file.fileno()
            )

    def measure_usage(self, poll_seconds: float) -> float:
        self._elapsed_seconds += poll_seconds
        return self._elapsed_seconds * WALL_CLOCK_RATE

    def interrupt(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        super().close()
        self._directory.cleanup()
