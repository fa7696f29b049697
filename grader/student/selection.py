"""Choosing among a student's candidate submissions, with the messages that a student can act on."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from grader.core.result import Result
from grader.core.text import sanitize_line
from grader.grading.submission.resolution import MERGE_ADVICE, AmbiguousWorkError, Candidates
from grader.grading.submission.selection import Submission


def select_own_submission(
    candidates: Candidates, grade: Callable[[Submission], Result], command: str
) -> Submission:
    """Return the submission, or raise AmbiguousWorkError that says to give `command` a file."""
    try:
        return candidates.select_submission(grade)
    except AmbiguousWorkError as error:
        if error.combined_score is not None:
            raise AmbiguousWorkError(f"{error} {MERGE_ADVICE}", error.example) from None
        path = candidates.submissions[0].local_paths[0]
        with suppress(ValueError):
            path = path.relative_to(Path.cwd())
        example = sanitize_line(f"{command} {shlex.quote(str(path))}")
        raise AmbiguousWorkError(f"{error} Name the file, as in `{example}`.", example) from None
