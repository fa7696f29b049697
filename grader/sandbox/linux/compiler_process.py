"""Isolates itself, and then executes a compiler. Its one argument is a `CompilerJob` as JSON."""

from __future__ import annotations

import json
import os
import resource
import signal
import sys

from grader.sandbox.linux import landlock, seccomp
from grader.sandbox.linux.syscalls import PR_SET_PDEATHSIG, drop_privileges, prctl, set_limit
from grader.sandbox.protocol import MAX_FILE_BYTES, CompilerJob

MAX_MEMORY_BYTES = 4 << 30  # for each process


def main() -> None:
    job = CompilerJob(*json.loads(sys.argv[1]))
    ruleset_fd = landlock.create_ruleset(
        job.readable_paths,
        writable_paths=[os.devnull],
        executable_paths=job.executable_paths,
        private_directory=job.directory,
    )
    syscall_filter = seccomp.compile_filter(
        may_open=True, on_cuda=False, may_write=True, may_execute=True
    )
    if ruleset_fd is None or syscall_filter is None:
        sys.exit("a compiler cannot be isolated without Landlock and seccomp")
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    set_limit(resource.RLIMIT_AS, MAX_MEMORY_BYTES)
    set_limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    set_limit(resource.RLIMIT_CPU, job.seconds)  # also ends a child if the grader is killed
    set_limit(resource.RLIMIT_CORE, 0)
    drop_privileges()
    landlock.restrict_self(ruleset_fd)
    seccomp.load_filter(syscall_filter)
    search_path = os.pathsep.join(dict.fromkeys(map(os.path.dirname, job.executable_paths)))
    os.execve(job.command[0], job.command, {"PATH": search_path, "TMPDIR": job.directory})


if __name__ == "__main__":
    main()
