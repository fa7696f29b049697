"""Worker isolation on Linux: prepared once in the fork server, and applied in each fork."""

from __future__ import annotations

import os
import resource
import signal
from collections.abc import Sequence

from grader.sandbox.linux import cuda, landlock, seccomp
from grader.sandbox.linux.syscalls import PR_SET_PDEATHSIG, drop_privileges, prctl, set_limit
from grader.sandbox.protocol import (
    LANDLOCK,
    MAX_FILE_BYTES,
    NO_ISOLATION,
    SECCOMP_ONLY,
    STATUS_BUFFER_BYTES,
    WorkerConfig,
)
from grader.sandbox.worker.adapters import initialize_device

# `torch.compile` selects its vector instructions from this.
COMPILER_READABLE_PATHS = ("/proc/cpuinfo",)


class Isolation:
    """The strongest isolation level that the kernel supports, determined by probing it."""

    def __init__(
        self, config: WorkerConfig, packages: set[str], extra_permissions: Sequence[str] = ()
    ) -> None:
        """`extra_permissions` are system calls and absolute paths, for `denials.py` alone."""
        self.config, self.fork_server_pid = config, os.getpid()
        self.on_cuda, self.may_write = config.device == "cuda", bool(config.compile_seconds)
        self.extra_paths = [name for name in extra_permissions if name.startswith("/")]
        self.readable_directories = landlock.find_readable_roots(packages)
        self.ruleset_fd = landlock.create_ruleset(self.readable_directories, self.extra_paths)
        may_open = self.ruleset_fd is not None
        self.filter = None
        if may_open or not (self.on_cuda or self.may_write):  # drivers and compilers open files
            self.filter = seccomp.compile_filter(
                may_open=may_open,
                on_cuda=self.on_cuda,
                may_write=self.may_write,
                extra_syscalls=[name for name in extra_permissions if not name.startswith("/")],
            )
        self.level = NO_ISOLATION if self.filter is None else LANDLOCK if may_open else SECCOMP_ONLY

    def apply(self, private_directory: str = "") -> None:
        os.setpgid(0, 0)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self.fork_server_pid:  # it exited before PR_SET_PDEATHSIG was set
            raise ProcessLookupError
        statm_fd = os.open("/proc/self/statm", os.O_RDONLY)
        if self.filter is not None:
            self._restrict_files(private_directory)
        # After Landlock, which restricts only this thread and its descendants, and before seccomp.
        initialize_device(self.config)
        self._limit_resources(os.read(statm_fd, 256).split())
        os.close(statm_fd)
        if self.filter is not None:
            seccomp.load_filter(self.filter)

    def _restrict_files(self, private_directory: str) -> None:
        drop_privileges()
        if (ruleset_fd := self.ruleset_fd) is not None and (self.on_cuda or self.may_write):
            os.close(ruleset_fd)
            readable_paths = [*self.readable_directories, *COMPILER_READABLE_PATHS]
            writable_paths = list(self.extra_paths)
            if self.on_cuda:
                readable_paths += cuda.READABLE_PATHS
                writable_paths += cuda.list_writable_paths()
            ruleset_fd = landlock.create_ruleset(
                readable_paths, writable_paths, private_directory=private_directory
            )
            assert ruleset_fd is not None
        if ruleset_fd is not None:
            # In each fork: workers that shared a domain could open each other's pipes in /proc.
            landlock.restrict_self(ruleset_fd)

    def _limit_resources(self, page_counts: list[bytes]) -> None:
        # CUDA reserves terabytes of address space, so on CUDA only writable memory is counted.
        kind, statm_index = (resource.RLIMIT_DATA, 5) if self.on_cuda else (resource.RLIMIT_AS, 0)
        used_bytes = int(page_counts[statm_index]) * resource.getpagesize()
        set_limit(kind, used_bytes + (self.config.megabytes << 20))
        set_limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES if self.may_write else STATUS_BUFFER_BYTES)
        set_limit(resource.RLIMIT_NOFILE, 512)
        set_limit(resource.RLIMIT_CORE, 0)
