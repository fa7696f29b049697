"""The system calls that a worker may make. All others fail with EPERM.

Landlock alone permits chmod, UDP, Unix sockets, other processes' limits and detached children.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

from grader.sandbox.linux import cuda
from grader.sandbox.linux.syscalls import call_libc, create_memory_file, prctl

ALLOWED_SYSCALLS = """
    read readv pread64 write writev lseek close dup getdents64 getcwd
    stat lstat fstat newfstatat statx access faccessat faccessat2
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    clock_gettime clock_getres gettimeofday time times getrusage
    nanosleep clock_nanosleep select pselect6 poll ppoll
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo exit exit_group
"""
WRITE_SYSCALLS = "mkdir mkdirat flock ftruncate fsync pwrite64 readlink readlinkat umask"
# These succeed and do nothing. An unlinked file would take space that the quota does not count.
IGNORED_SYSCALLS = "unlink unlinkat rmdir chmod fchmod fchmodat"
EXECUTE_SYSCALLS = """
    execve vfork fork wait4 pipe pipe2 dup2 dup3 arch_prctl set_tid_address getrlimit
"""
CLONE_NAMESPACES, CLONE_PARENT = 0x7E02_0000, 0x8000
O_TMPFILE_BIT, FIOCLEX = 0o20000000, 0x5451
MAX_SYSCALL_NUMBER = 512
CLONE_THREAD = 0x10000
SET_MODE_FILTER = FLAG_TSYNC = 1
PR_SET_SECCOMP, MODE_FILTER = 22, 2


class BpfProgram(ctypes.Structure):
    _fields_ = (("instruction_count", ctypes.c_ushort), ("code", ctypes.c_char_p))


class CompiledFilter(NamedTuple):
    program: BpfProgram
    syscall_number: int  # the number of `seccomp` itself on this architecture


def import_libseccomp() -> Any:
    """Return the pyseccomp module, or None if libseccomp is not installed."""
    with suppress(ImportError, OSError, RuntimeError):
        return import_module("pyseccomp")


def list_denied_syscalls() -> list[str]:
    """Return this architecture's system calls that are denied, at least with some arguments."""
    seccomp, names = import_libseccomp(), []
    for number in range(MAX_SYSCALL_NUMBER):
        with suppress(ValueError, OSError):
            names.append(seccomp.resolve_syscall(seccomp.Arch.NATIVE, number).decode())
    return [name for name in names if name not in ALLOWED_SYSCALLS.split()]


def compile_filter(
    *,
    may_open: bool,
    on_cuda: bool,
    may_write: bool = False,
    may_execute: bool = False,
    extra_syscalls: Sequence[str] = (),
) -> CompiledFilter | None:
    """Return the filter, or None if libseccomp is missing or the kernel has no filter mode."""
    try:
        prctl(PR_SET_SECCOMP, MODE_FILTER, None)
    except OSError as error:
        if (
            error.errno != errno.EFAULT
        ):  # a kernel with filter mode returns EFAULT for a null filter
            return None
    if (seccomp := import_libseccomp()) is None:
        return None

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def add_rule(name: str, *conditions: object, action: int = seccomp.ALLOW) -> None:
        if name in extra_syscalls:
            conditions, action = (), seccomp.ALLOW
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # architectures differ
            rules.add_rule(action, name, *conditions)

    for name in (*ALLOWED_SYSCALLS.split(), *extra_syscalls):
        add_rule(name)
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        add_rule("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    add_rule("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    add_rule("clone3", action=seccomp.ERRNO(errno.ENOSYS))  # flags unreadable; libc retries clone
    if may_open:
        for mask, flags in _list_open_conditions(on_cuda=on_cuda, may_write=may_write):
            add_rule("openat", seccomp.Arg(2, seccomp.MASKED_EQ, mask, flags))
            add_rule("open", seccomp.Arg(1, seccomp.MASKED_EQ, mask, flags))
    if may_write:
        for name in WRITE_SYSCALLS.split():
            add_rule(name)
        add_rule("ioctl", seccomp.Arg(1, seccomp.EQ, FIOCLEX))  # as `tempfile` calls it
        for name in IGNORED_SYSCALLS.split():
            add_rule(name, action=seccomp.ERRNO(0))
    if may_execute:
        for name in EXECUTE_SYSCALLS.split():
            add_rule(name)
        add_rule("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_NAMESPACES | CLONE_PARENT, 0))
        add_rule("prlimit64", seccomp.Arg(0, seccomp.EQ, 0))  # its own limits only
    if on_cuda:
        for name in cuda.SYSCALLS.split():
            if not (may_write and name == "memfd_create"):  # the quota would not count its files
                add_rule(name)
        for ioctl_type in cuda.IOCTL_TYPES:
            add_rule("ioctl", seccomp.Arg(1, seccomp.MASKED_EQ, 0xFF00, ioctl_type << 8))
    with os.fdopen(create_memory_file(), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        code = file.read()
    syscall_number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")
    return CompiledFilter(BpfProgram(len(code) // 8, code), syscall_number)


def _list_open_conditions(*, on_cuda: bool, may_write: bool) -> list[tuple[int, int]]:
    """Return the allowed flags of `open`, each as a mask and the value under it."""
    if not may_write:
        return [(O_TMPFILE_BIT | os.O_CREAT | os.O_TRUNC | (0 if on_cuda else os.O_ACCMODE), 0)]
    # Before its ABI 3, Landlock lets O_RDONLY | O_TRUNC truncate a file that is only readable.
    writing = [(O_TMPFILE_BIT | os.O_ACCMODE, mode) for mode in (os.O_WRONLY, os.O_RDWR)]
    return [(O_TMPFILE_BIT | os.O_TRUNC, 0), *writing]


def load_filter(compiled_filter: CompiledFilter) -> None:
    """Apply the filter to every thread, since a GPU driver may already have started some."""
    program = ctypes.byref(compiled_filter.program)
    syscall_number = compiled_filter.syscall_number
    if thread_id := call_libc("syscall", syscall_number, SET_MODE_FILTER, FLAG_TSYNC, program):
        raise OSError(f"the seccomp filter could not be applied to thread {thread_id}")
