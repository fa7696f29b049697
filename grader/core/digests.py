"""Content hashes of files and of the engine, for use in cache keys."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

ENGINE_DIRECTORY = Path(__file__).resolve().parents[1]


def compute_files_digest(files: Iterable[Path], root: Path) -> str:
    return _compute_digest((file.relative_to(root).as_posix() for file in files), root)


def compute_values_digest(*values: object) -> str:
    """Return a hash of the representations of `values`."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def list_engine_files() -> list[Path]:
    """Return every file of the engine, without the course inside an installed engine."""
    return sorted(ENGINE_DIRECTORY / name for name in _list_engine_names())


@cache
def compute_engine_digest() -> str:
    return _compute_digest(_list_engine_names(), ENGINE_DIRECTORY)


def _list_engine_names(prefix: str = "") -> Iterator[str]:
    """Yield relative names as strings: every check hashes these files, and `Path` is slow."""
    for entry in os.scandir(f"{ENGINE_DIRECTORY}/{prefix}"):
        name = prefix + entry.name
        if not (entry.name.startswith(".") or entry.name == "__pycache__" or name == "builtin"):
            yield from _list_engine_names(f"{name}/") if entry.is_dir() else [name]


def _compute_digest(names: Iterable[str], root: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(names):
        with io.FileIO(f"{root}/{name}") as file:
            digest.update(name.encode() + hashlib.sha256(file.readall()).digest())
    return digest.hexdigest()[:16]
