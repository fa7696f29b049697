"""Mutual exclusion between threads and processes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.core.errors import GraderError


class LockTimeoutError(GraderError):
    """Another thread or process holds the lock."""


@contextmanager
def lock_file(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold an exclusive lock on `path`. The operating system releases it if the process dies.

    Raises LockTimeoutError after `timeout` seconds. A negative `timeout` waits without a limit.
    """
    import filelock  # it imports asyncio, which is slow

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout)
    except filelock.Timeout:
        raise LockTimeoutError(f"{path} is locked by another nn-grader process.") from None
    try:
        yield
    finally:
        lock.release()
