"""Excluding a second run from an output directory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from grader.classroom.output_directory import LOCK_FILE, read_run_record
from grader.core.errors import GraderError
from grader.core.locks import LockTimeoutError, lock_file


@contextmanager
def lock_output_directory(path: Path) -> Iterator[None]:
    """Hold the lock of `path`. Raises GraderError at once if another run holds it.

    The lock file is deleted on exit, and so are new directories that stayed empty, so a run that
    is refused leaves nothing behind.
    """
    lock_path = path / LOCK_FILE
    if not lock_path.exists():
        read_run_record(path)  # only to refuse an unrelated directory before writing to it
    new_directories = [parent for parent in lock_path.parents if not parent.exists()]
    with ExitStack() as stack:
        stack.callback(_remove_empty_directories, new_directories)
        try:
            stack.enter_context(lock_file(lock_path, timeout=0))
        except LockTimeoutError:
            raise GraderError(
                f"{path} is in use by another `grader grade`, or `grader review` is updating it: "
                "wait until that ends, or choose another --out."
            ) from None
        try:
            yield
        finally:
            # While it is held, since filelock rejects a lock on a deleted file. On Windows this
            # fails, and filelock deletes the file on release.
            with suppress(OSError):
                lock_path.unlink()


def _remove_empty_directories(directories: list[Path]) -> None:
    with suppress(OSError):
        for directory in directories:
            directory.rmdir()
