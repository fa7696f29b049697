"""The user's cache and data directories, and atomic writes."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

APPLICATION = "nn-grader"
TEMPORARY_FILE_PATTERN = f".{'[0-9a-f]' * 12}.partial"  # of `write_atomically`


def get_cache_directory() -> Path:
    """Return the directory for files that can be regenerated."""
    return platformdirs.user_cache_path(APPLICATION, appauthor=False)


def get_data_directory() -> Path:
    """Return the directory for the secret and quiz progress, which cannot be regenerated."""
    return platformdirs.user_data_path(APPLICATION, appauthor=False)


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = path.with_name(f".{os.urandom(6).hex()}.partial")
    mode = 0o600 if private else 0o666
    try:
        with open(
            temporary_file, "xb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            file.write(data)
        temporary_file.replace(path)
    except BaseException:
        temporary_file.unlink(missing_ok=True)
        raise


def delete_temporary_files(directory: Path) -> None:
    """Delete what `write_atomically` left in `directory` when its process was killed."""
    for file in directory.glob(TEMPORARY_FILE_PATTERN):
        file.unlink(missing_ok=True)
