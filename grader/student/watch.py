"""File watching for `grader check --watch`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path

from watchfiles import watch

from grader.grading.submission.files import is_code

DEBOUNCE_MS = 50  # an editor may take several steps to save one file


def watch_saves(directories: Collection[Path]) -> Iterator[None]:
    """Yield immediately, then after each save of a code file, including saves between yields.

    The caller may add to `directories`. They are not watched recursively, since one may hold a
    virtual environment or a data set.
    """
    while True:
        directory_count = len(directories)
        batches = watch(
            *filter(Path.is_dir, directories),
            watch_filter=lambda _, path: is_code(Path(path)),
            recursive=False,
            step=DEBOUNCE_MS,
            rust_timeout=DEBOUNCE_MS,
            yield_on_timeout=True,
        )
        next(batches)  # the watcher starts on the first iteration
        yield
        while len(directories) == directory_count:
            if next(batches):
                yield
        batches.close()
