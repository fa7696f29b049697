"""Serving an assignment's given data files from memory, since a worker may open no file."""

from __future__ import annotations

import builtins
import io
import os
import stat
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from numpy.lib import _datasource


def provide_data_files(files: Mapping[str, bytes]) -> None:
    """Make `open` and `os.stat` find `files`, whose paths are relative to the working directory."""
    open_file, get_status = io.open, os.stat
    contents = {os.path.abspath(path): data for path, data in files.items()}  # noqa: PTH100
    parents = (parent for path in files for parent in PurePosixPath(path).parents)
    directories = set(map(os.path.abspath, parents))

    def normalize_path(file: object) -> str:
        is_path = isinstance(file, str | os.PathLike)
        return os.path.abspath(os.fsdecode(file)) if is_path else ""  # type: ignore[arg-type] # noqa: PTH100

    def open_data(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if (data := contents.get(normalize_path(file))) is None or set(mode) & set("wax+"):
            return open_file(file, mode, *args, **kwargs)
        if "b" in mode:
            return io.BytesIO(data)
        options = dict(zip(("buffering", "encoding", "errors", "newline"), args)) | kwargs
        options = {name: options.get(name) for name in ("encoding", "errors", "newline")}
        return io.TextIOWrapper(io.BytesIO(data), **options)

    def get_data_status(path: Any, *args: Any, **kwargs: Any) -> os.stat_result:
        if (name := normalize_path(path)) not in contents and name not in directories:
            return get_status(path, *args, **kwargs)
        mode = stat.S_IFREG | 0o444 if name in contents else stat.S_IFDIR | 0o555
        return os.stat_result((mode, 0, 0, 1, 0, 0, len(contents.get(name, b"")), 0, 0, 0))

    builtins.open = io.open = open_data
    os.stat = get_data_status
    vars(_datasource)["_file_openers"]._file_openers[None] = open_data  # for `np.loadtxt`
