"""The state that a kernel keeps between commands."""

from __future__ import annotations

import atexit
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import format_list
from grader.course.model import Assignment, Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.submission.local import find_local_candidates
from grader.sandbox.fork_launcher import ForkLauncher
from grader.sandbox.process import SandboxError
from grader.sandbox.sandbox import Sandbox
from grader.student.notebook.history import get_shell

DEVICES = ("auto", "cpu", "cuda", "mps")


class KernelSession:
    def __init__(self) -> None:
        self.prepared_name: str | None = None  # the argument of the last `grader.prepare`
        self._course = Course.get_installed()
        self._sandbox: Sandbox | None = None
        self._grader: Grader | None = None
        self._device = ""
        atexit.register(self.close_sandbox)

    def select_course(self) -> Course:
        """A handout's files do not change, so what was loaded from them is kept."""
        course = Course.select()
        if course.has_solutions or course != self._course:
            self._course = course
        return self._course

    def select_assignment(self, course: Course, name: str | None) -> Assignment:
        """Return the assignment `name`, else the prepared one, else the one that is defined."""
        if name := name or self.prepared_name:
            return course.get_assignment(name)
        namespace = get_shell().user_ns
        defined = {
            assignment: names
            for assignment in course.assignments.values()
            if not assignment.is_package and (names := assignment.stub_names & namespace.keys())
        }
        candidates = [a for a in defined if not any(defined[a] < n for n in defined.values())]
        if len(candidates) > 1:
            names_text = format_list(assignment.name for assignment in candidates)
            raise GraderError(
                f"This notebook has functions of {names_text}: name one, as in "
                f'grader.check("{candidates[-1].name}").'
            )
        with suppress(GraderError):
            return candidates[0] if candidates else find_local_candidates(course, Path()).assignment
        raise GraderError("No function of any assignment is defined yet: run its cell first.")

    @contextmanager
    def open_grader(self, assignment: Assignment, device: str) -> Iterator[Grader]:
        """Yield a practice grader. Its sandbox is slow to start, so the next call reuses it."""
        if device not in DEVICES:
            raise GraderError(f"device is {device!r}: choose {format_list(DEVICES, 'or')}.")
        try:
            grader = self._grader
            key = grader.key if grader and grader.assignment is assignment else load_key(assignment)
            is_current = grader and (grader.key.data, self._device) == (key.data, device)
            if not (grader and is_current and self._sandbox and _is_running(self._sandbox)):
                self.close_sandbox()
                self._sandbox = Sandbox()
                grader = self._grader = Grader(assignment, key, self._sandbox, device)
                self._device = device
            yield grader
        except BaseException:  # an interrupt may leave a worker running, or a reply unread
            self.close_sandbox()
            raise

    def close_sandbox(self) -> None:
        if self._sandbox is not None:
            self._sandbox.__exit__()
        self._sandbox = self._grader = None


def _is_running(sandbox: Sandbox) -> bool:
    """Return False if the fork server has died since the last check, as for lack of memory."""
    try:
        if isinstance(sandbox.launcher, ForkLauncher):
            sandbox.launcher.start().close()
    except SandboxError:
        return False
    return True
