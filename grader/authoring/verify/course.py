"""Verification of a whole course, with one process per core."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from grader.authoring.verify.assignment import Verification, verify_assignment
from grader.authoring.verify.quiz import verify_quiz
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.sandbox.devices import count_cores

QUIZ_SUBJECT = "quiz"


def verify_course(
    course: Course, names: Sequence[str], secrets: int, variants: int
) -> Iterator[Verification]:
    """Verify each assignment or "quiz" in `names`, in order, or all if `names` is empty."""
    subjects = [
        QUIZ_SUBJECT if name.lower() == QUIZ_SUBJECT else course.get_assignment(name).name
        for name in names
    ]
    subjects = subjects or [*course.assignments, QUIZ_SUBJECT]
    verify = partial(_verify_subject, course.root, secrets, variants)
    if len(subjects) == 1:
        yield verify(*subjects)
        return
    # With the default handler, SIGINT terminates the pool's processes without tracebacks.
    reset_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with ProcessPoolExecutor(
        min(len(subjects), count_cores()), get_context("spawn"), reset_sigint
    ) as pool:
        yield from pool.map(verify, subjects)


def _verify_subject(root: Path, secrets: int, variants: int, subject: str) -> Verification:
    course = Course(root)
    try:
        if subject == QUIZ_SUBJECT:
            return verify_quiz(course, variants)
        return verify_assignment(course.get_assignment(subject), secrets)
    except GraderError as error:
        return Verification(subject, "no key can be drawn", [str(error)])
