"""Finding the system calls and paths that trusted code needs, and that the sandbox denies.

A driver reports a denial as an unrelated error, and the kernel's audit log needs privileges. So
this program runs the code in isolated forks, and bisects over additional permissions.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from grader.sandbox.linux import seccomp
from grader.sandbox.linux.isolation import Isolation
from grader.sandbox.protocol import WorkerConfig
from grader.sandbox.worker.imports import import_packages

ATTEMPT_TIMEOUT_SECONDS = 30
MAX_DEPTH = 4  # of a reported path


def find_denials(config: WorkerConfig, source: str) -> list[str]:
    """Return a minimal list of the system calls and absolute paths without which `source` fails.

    The list is empty if no permission makes a difference.
    """
    packages = import_packages(config)

    def succeeds(permissions: Sequence[str]) -> bool:
        isolation = Isolation(config, packages, permissions)
        if (pid := os.fork()) == 0:
            try:
                signal.alarm(ATTEMPT_TIMEOUT_SECONDS)
                isolation.apply()
                exec(source, {})
                os._exit(0)
            finally:
                os._exit(1)
        if isolation.ruleset_fd is not None:
            os.close(isolation.ruleset_fd)
        return os.waitpid(pid, 0)[1] == 0

    candidates = [*seccomp.list_denied_syscalls(), "/"]
    if not succeeds(candidates):
        return []
    required = _minimize(candidates, [], succeeds)
    for _ in range(MAX_DEPTH):
        for directory in [name for name in required if name.startswith("/")]:
            others = [name for name in required if name != directory]
            with suppress(OSError):
                children = sorted(str(c) for c in Path(directory).iterdir() if not c.is_symlink())
                if succeeds(others + children):
                    required = others + _minimize(children, others, succeeds)
    return required


def _minimize(
    candidates: list[str], granted: list[str], succeeds: Callable[[Sequence[str]], bool]
) -> list[str]:
    """Return the `candidates` that are required besides `granted`. All together must succeed."""
    required: list[str] = []
    while candidates and not succeeds(granted + required):
        low, high = 0, len(candidates)  # prefix lengths that fail and succeed
        while high - low > 1:
            middle = (low + high) // 2
            if succeeds(granted + required + candidates[:middle]):
                high = middle
            else:
                low = middle
        required.append(candidates[low])
        candidates = candidates[:low]
    return required


if __name__ == "__main__":
    print(json.dumps(find_denials(WorkerConfig(*json.loads(sys.argv[1])), sys.argv[2])))
