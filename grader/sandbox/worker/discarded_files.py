"""Letting a submission write a log or a dump. The sandbox refuses every real write."""

from __future__ import annotations

import builtins
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.lib import _datasource


def discard_local_writes(null_fd: int) -> None:
    """Make writing succeed on os.devnull and on a local path, and discard what is written."""
    open_file, open_descriptor, open_source = io.open, os.open, _datasource.open

    def open_or_discard(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        is_null = isinstance(file, str | os.PathLike) and os.fspath(file) == os.devnull
        if is_null or (set(mode) & set("wax") and _is_local(file)):
            if "b" in mode and not is_null:
                return io.BytesIO()  # `zipfile` seeks, and os.devnull keeps no position
            file = os.dup(null_fd)
        return open_file(file, mode, *args, **kwargs)

    def open_descriptor_or_null(path: Any, *args: Any, **kwargs: Any) -> int:
        return os.dup(null_fd) if path == os.devnull else open_descriptor(path, *args, **kwargs)

    def open_source_or_discard(path: Any, mode: Any = "r", **kwargs: Any) -> Any:
        """`np.savetxt` opens its file here, and requires that it exists."""
        return (open_or_discard if "w" in mode else open_source)(path, mode, **kwargs)

    builtins.open = io.open = open_or_discard
    os.open = open_descriptor_or_null
    vars(_datasource)["open"] = open_source_or_discard
    for name in ("mkdir", "remove", "unlink", "rmdir"):
        setattr(os, name, _ignore_local_paths(getattr(os, name)))


def _ignore_local_paths(function: Callable[..., None]) -> Callable[..., None]:
    def wrapper(path: Any, *args: Any, **kwargs: Any) -> None:
        if not _is_local(path):
            function(path, *args, **kwargs)

    return wrapper


def _is_local(file: object) -> bool:
    """Return whether `file` is relative, or is a relative path made absolute, as `logging` does.

    The working directory may be the root, so an absolute path must start with a new name.
    """
    if not isinstance(file, str | os.PathLike):
        return False
    path = Path(os.fsdecode(file))
    if ".." in path.parts or not path.is_absolute():
        return ".." not in path.parts
    parts = path.relative_to(Path.cwd()).parts if path.is_relative_to(Path.cwd()) else ()
    return bool(parts) and not os.path.exists(parts[0])  # noqa: PTH110
