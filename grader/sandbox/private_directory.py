"""The one directory that a worker and its compilers can write to. No other worker can read it."""

from __future__ import annotations

import os
import tempfile

MAX_BYTES, MAX_ENTRIES = 256 << 20, 10_000


class PrivateDirectory:
    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True)
        self.name = os.path.realpath(self._directory.name)

    def exceeds_quota(self) -> bool:
        """Nothing can be deleted or renamed in the directory, so a traversal counts every file."""
        byte_count = entry_count = 0
        pending = [self.name]
        try:
            while pending:
                with os.scandir(pending.pop()) as entries:
                    for entry in entries:
                        byte_count += entry.stat(follow_symlinks=False).st_size
                        entry_count += 1
                        if byte_count > MAX_BYTES or entry_count > MAX_ENTRIES:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
        except OSError:  # a subdirectory that is unreadable or too deep could hold any amount
            return True
        return False

    def cleanup(self) -> None:
        self._directory.cleanup()
