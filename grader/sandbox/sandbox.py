"""Launching the workers for one assignment, and verifying their isolation level."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.core.errors import GraderError
from grader.declarations import Limits
from grader.sandbox.devices import Device, select_device
from grader.sandbox.fork_launcher import ForkLauncher
from grader.sandbox.process import Launcher, SandboxError
from grader.sandbox.protocol import NO_ISOLATION, WorkerConfig
from grader.sandbox.spawn_launcher import SpawnLauncher
from grader.sandbox.watchdog import Watchdog

if TYPE_CHECKING:
    from grader.core.source import Source
    from grader.sandbox.session import Interface, WorkerSession


class Sandbox:
    """Thread-safe. Construct early and call `prepare` late: the fork server warms up meanwhile."""

    def __init__(self) -> None:
        self.launcher: Launcher = ForkLauncher() if sys.platform == "linux" else SpawnLauncher()
        self.watchdog = Watchdog()
        self.isolation_level = NO_ISOLATION
        self.closed = False
        self.resources = ExitStack()  # closed with the sandbox

    def prepare(self, limits: Limits, device: str | None = None) -> Self:
        """Configure the workers and run the self-test. Raise GraderError if they cannot run.

        `device` is "auto" or a device kind, or None if the assignment uses no device.
        """
        from grader.sandbox.self_test import explain_device_failure, find_unblocked_operations

        limits.require_packages()
        self.limits = limits
        self.device = select_device(device) if device else Device()
        if limits.kernels and self.device.kind != "cuda":  # the interpreter compiles nothing
            self.limits = limits = replace(limits, compile_seconds=0)
        config = WorkerConfig(
            limits.packages,
            limits.seconds,
            limits.megabytes,
            self.device.kind,
            limits.compile_seconds,
        )
        level = NO_ISOLATION
        try:
            level, self._readable_directories = self.launcher.prepare(config)
            is_isolated = level != NO_ISOLATION and not find_unblocked_operations(
                self.open_session, self.device.kind
            )
        except SandboxError as error:
            if self.device.kind == "cuda" and level != NO_ISOLATION:
                raise GraderError(explain_device_failure(config)) from None
            raise GraderError(f"Submissions cannot be run here: {error}.") from None
        self.isolation_level = level if is_isolated else NO_ISOLATION
        return self

    def open_cpu_sandbox(self) -> Sandbox:
        """Return a sandbox with the same limits on the CPU, which closes with this one."""
        if self.device.kind == "cpu":
            return self
        sandbox = self.resources.enter_context(Sandbox()).prepare(self.limits)
        self._readable_directories = self._readable_directories + sandbox._readable_directories
        if sandbox.isolation_level == NO_ISOLATION:
            self.isolation_level = NO_ISOLATION
        return sandbox

    def open_session(self, sources: Mapping[str, Source], interface: Interface) -> WorkerSession:
        """Return a session for `sources`, which maps module names to code, the main one first."""
        # Deferred, so that NumPy is imported after the fork server has started.
        from grader.sandbox.session import WorkerSession

        return WorkerSession(self.launcher, self.watchdog, self.limits, sources, interface)

    def require_hidden(self, *paths: Path) -> None:
        """Raise GraderError if workers can read any of `paths`."""
        for path in map(Path.resolve, paths):
            for root in self._readable_directories:
                if path.is_relative_to(root) and not any(
                    part.endswith("-packages") for part in path.relative_to(root).parts
                ):
                    raise GraderError(f"Submissions can read all of {root}: move {path} out of it.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        self.watchdog.close()
        self.resources.close()
        self.launcher.close()
