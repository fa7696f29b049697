"""Linux system calls that Python's `os` module lacks."""

import ctypes
import fcntl
import os
import resource
from typing import Any

MFD_CLOEXEC, MFD_ALLOW_SEALING = 1, 2
F_ADD_SEALS, F_SEAL_SHRINK, F_SEAL_GROW = 1033, 2, 4
PR_SET_PDEATHSIG, PR_SET_NO_NEW_PRIVS = 1, 38
CAPABILITIES_V3 = 0x20080522
CAPSET_HEADER = (ctypes.c_uint32 * 2)(CAPABILITIES_V3, 0)  # PID 0 is the calling process
NO_CAPABILITIES = (ctypes.c_uint32 * 6)()
_libc = ctypes.CDLL(None, use_errno=True)
_functions = {name: getattr(_libc, name) for name in ("capset", "memfd_create", "prctl", "syscall")}


def call_libc(function_name: str, *arguments: Any) -> int:
    c_arguments = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    result: int = _functions[function_name](*c_arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, arg2: Any, arg3: Any = 0) -> int:
    return call_libc("prctl", option, arg2, arg3, 0, 0)


def drop_privileges() -> None:
    """Drop all capabilities. Under no-new-privileges, not even root regains them by `execve`."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call_libc("capset", CAPSET_HEADER, NO_CAPABILITIES)


def set_limit(kind: int, maximum: int) -> None:
    hard_limit = resource.getrlimit(kind)[1]
    maximum = maximum if hard_limit == resource.RLIM_INFINITY else min(maximum, hard_limit)
    resource.setrlimit(kind, (maximum, maximum))


def create_memory_file() -> int:
    """Return an anonymous file's descriptor. Conda's builds of Python have no `os.memfd_create`."""
    return call_libc("memfd_create", b"grader", MFD_CLOEXEC | MFD_ALLOW_SEALING)


def seal_size(memory_fd: int) -> None:
    fcntl.fcntl(memory_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW)
