"""One pytest item for each exercise. Only the pytest.ini written by `grader start` loads this."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from grader.core.errors import GraderError
from grader.core.exported_scripts import parse_statements
from grader.core.result import ExerciseResult, Result
from grader.core.statements import InvalidStatement
from grader.course.model import Course
from grader.grading.manual_parts import describe_manual_part
from grader.grading.submission.attachments import list_local_files
from grader.grading.submission.files import is_code
from grader.grading.submission.local import find_local_candidates
from grader.grading.submission.resolution import Candidates
from grader.grading.submission.selection import Submission
from grader.sandbox.sandbox import Sandbox
from grader.student.selection import select_own_submission
from grader.student.self_check import PRACTICE_NOTICE, create_practice_grader

COURSE_KEY = pytest.StashKey[Course]()


def pytest_configure(config: pytest.Config) -> None:
    try:
        config.stash[COURSE_KEY] = Course.select()
    except GraderError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_report_header() -> str:
    return PRACTICE_NOTICE


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    """Replace pytest's collector for a submission, since it imports files given as arguments."""
    collectors = yield
    if is_code(file_path) and _is_submission(file_path, parent.session):
        # The setup of a parent package would import the student's __init__.py.
        return [SubmissionCollector.from_parent(parent.session, path=file_path)]
    return collectors


def _is_submission(file: Path, session: pytest.Session) -> bool:
    """Of a directory's candidates, the first stands for all."""
    root, assignments = session.config.rootpath, session.config.stash[COURSE_KEY].assignments
    directories = {(root / path).parent for a in assignments.values() for path in a.roles.student}
    if not session.isinitpath(file) and file.parent not in {root, *directories}:
        return False
    if any(map(file.match, session.config.getini("python_files"))):  # the student's own tests
        return False
    with suppress(GraderError):
        return _find_candidates(file, session).submissions[0].files[0].path.name == file.name
    return file.stem in assignments  # collection reports the error


def _find_candidates(file: Path, session: pytest.Session) -> Candidates:
    """Return `file` alone if it is an argument, or else its directory's work on its assignment."""
    course = session.config.stash[COURSE_KEY]
    candidates = find_local_candidates(course, file)
    if session.isinitpath(file):
        return candidates
    return find_local_candidates(course, file.parent, candidates.assignment.name)


class SubmissionCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            candidates = _find_candidates(self.path, self.session)
            self.assignment = candidates.assignment
            self.submission = select_own_submission(candidates, self._grade_submission, "pytest")
            names, manual_names = self.assignment.exercises, self.assignment.manual_parts
        except GraderError as error:
            raise self.CollectError(str(error)) from None
        yield from (ExerciseItem.from_parent(self, name=name) for name in names)
        yield from (ManualItem.from_parent(self, name=name) for name in manual_names)

    def _grade_submission(self, submission: Submission, only: Collection[str] = ()) -> Result:
        with Sandbox() as sandbox:
            grader = create_practice_grader(self.assignment, sandbox)
            return grader.locate_faults(submission, grader.grade(submission, only))

    @cached_property
    def definition_lines(self) -> dict[str, int]:
        """The line of each name's first top-level definition. Empty for a notebook."""
        source = self.submission.main
        lines: dict[str, int] = {}
        for statement in () if source.cells else parse_statements(source.text):
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                lines.setdefault(statement.name, statement.lineno)
            elif isinstance(statement, InvalidStatement) and statement.defined_name:
                lines.setdefault(statement.defined_name, statement.lineno)
        return lines

    @cached_property
    def result(self) -> Result:
        """The selected exercises, graded together so that feedback can refer to another one."""
        items = (item for item in self.session.items if isinstance(item, ExerciseItem))
        selected_names = [item.name for item in items if item.parent is self]
        return self._grade_submission(self.submission, selected_names)


class ManualItem(pytest.Item):
    parent: SubmissionCollector

    def runtest(self) -> None:
        assignment = self.parent.assignment
        files = list_local_files(assignment, self.parent.submission)
        pytest.skip(describe_manual_part(assignment.manual_parts[self.name], files))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ExerciseItem(pytest.Item):
    parent: SubmissionCollector

    def runtest(self) -> None:
        result = self.parent.result
        exercise = next(e for e in result.exercises if e.name == self.name)
        self.user_properties += [("score", exercise.score), ("max_score", exercise.max_score)]
        self.add_report_section("call", "notes", "\n".join(result.notes))
        if exercise.status != "passed":
            if exercise.call:
                self._replay_if_debugging(exercise)
            pytest.fail(exercise.message, pytrace=False)

    def _replay_if_debugging(self, failed: ExerciseResult) -> None:
        """Replay the failing call in this process, since no debugger can attach to a worker."""
        use_pdb = self.config.getoption("trace", False)
        if use_pdb or "pydevd" in sys.modules:  # the debugger of VS Code and PyCharm
            from grader.student.debugger import replay_failing_call

            collector = self.parent
            capture: Any = self.config.pluginmanager.getplugin("capturemanager")
            capture.suspend(in_=True)
            try:
                replay_failing_call(
                    collector.assignment,
                    collector.submission,
                    failed,
                    use_pdb=use_pdb,
                )
            finally:
                capture.resume()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, GraderError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.parent.definition_lines.get(self.name, 1) - 1, self.name
