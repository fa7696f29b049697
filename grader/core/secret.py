"""The instructor's secret, which seeds the hidden cases and graded quizzes."""

from __future__ import annotations

import os
from collections.abc import Callable

from grader.core.errors import GraderError
from grader.core.storage import get_data_directory, write_atomically


def load_instructor_secret(print_status: Callable[[str], None]) -> str:
    """Return `GRADER_SECRET`, else the stored secret, which is created on first use."""
    if secret := os.environ.get("GRADER_SECRET", "").strip():
        return secret
    path = get_data_directory() / "secret"
    if not path.exists():
        write_atomically(path, os.urandom(16).hex().encode() + b"\n", private=True)
        print_status(
            f"Made your marking secret, {path}. Keep it from students. A second marker gets the "
            "same cases by setting GRADER_SECRET to its contents."
        )
    if secret := path.read_text().strip():
        return secret
    raise GraderError(f"{path} is empty: restore it, or delete it to get a new secret.")
