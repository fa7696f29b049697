"""The logic of `grader check`: a single check, watch mode and debug mode."""

from __future__ import annotations

__lazy_modules__ = ["grader.grading.manual_parts"]

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.result import Result
from grader.grading.feedback.terminal import format_first_failure, format_locations, format_result
from grader.grading.grader import Grader
from grader.grading.manual_parts import add_local_manual_parts
from grader.grading.submission.local import find_local_candidates
from grader.grading.submission.resolution import Candidates
from grader.grading.submission.selection import Submission
from grader.student.selection import select_own_submission
from grader.student.self_check import build_footer


class CheckReport(NamedTuple):
    result: Result  # includes the findings of `--explore`, which are worth no points
    record: dict[str, Any]  # the output of `--json`

    @property
    def exit_code(self) -> int:
        return 2 if self.result.automatic_part.score is None else 0 if self.result.passed else 1


@dataclass(frozen=True)
class Checker:
    grader: Grader
    path: Path  # the command's PATH argument
    only: tuple[str, ...]  # exercise names; empty for all
    explore_seconds: int  # 0 disables exploration

    def select_submission(self, candidates: Candidates) -> Submission:
        return select_own_submission(candidates, self.grader.grade, "grader check")

    def check_submission(
        self, submission: Submission, *, quiet: bool = False, is_watching: bool = False
    ) -> CheckReport:
        """Grade `submission` with the practice key, and print the feedback unless `quiet`."""
        result = self.grader.grade(submission, self.only)
        if quiet:
            result = self.grader.locate_faults(submission, result)
        else:
            result = self._print_result(submission, result, is_watching)
        record = self._add_manual_parts(result, submission).to_json()
        if seconds := self.explore_seconds:
            from grader.student.explore import explore_inputs
            from grader.student.explore_output import format_explorations, serialize_explorations

            click.echo(f"Exploring the functions that are right, for up to {seconds} s.", err=True)
            explorations = list(explore_inputs(self.grader, submission, result, seconds))
            record["explored"] = serialize_explorations(explorations, result)
            findings = (each.finding for each in explorations if each.finding)
            result = replace(result, exercises=(*result.exercises, *findings))
            if not quiet:
                click.echo(format_explorations(explorations))
        # Built even when quiet, because that records the mistakes for the quiz.
        footer = "\n".join(build_footer(self.grader.assignment.course, result))
        if not quiet:
            click.echo(footer)
        return CheckReport(result, record)

    def _add_manual_parts(self, result: Result, submission: Submission) -> Result:
        if self.only or not (assignment := self.grader.assignment).manual_parts:
            return result
        return add_local_manual_parts(assignment, result, submission)

    def _print_result(self, submission: Submission, result: Result, is_watching: bool) -> Result:
        """Print `result` at once and then its faulty lines, and return it with them."""
        format_feedback = format_first_failure if is_watching else format_result
        # Only the search can tell whether one message about a helper replaces several.
        if sum(bool(exercise.helpers and not exercise.cause) for exercise in result.exercises) > 1:
            located = self.grader.locate_faults(submission, result)
            click.echo(format_feedback(self._add_manual_parts(located, submission)))
            return located
        click.echo(format_feedback(self._add_manual_parts(result, submission)))
        located = self.grader.locate_faults(submission, result)
        if text := format_locations(result, located, only_first=is_watching):
            click.echo(text)
        return located

    def watch_submission(self, initial: Candidates) -> int:
        """Check after every save until Ctrl-C, and return the last check's exit code."""
        from grader.student.watch import watch_saves

        self.grader.key.select_exercises(self.only)  # raises now, since no save fixes a bad name
        course, exit_code = self.grader.assignment.course, 2
        directories = _list_directories(initial)
        with suppress(KeyboardInterrupt):
            for _ in watch_saves(directories):
                click.clear()
                try:
                    candidates = find_local_candidates(course, self.path, initial.assignment.name)
                    directories |= _list_directories(candidates)
                    submission = self.select_submission(candidates)
                    exit_code = self.check_submission(submission, is_watching=True).exit_code
                except GraderError as error:
                    exit_code = 2
                    click.echo(f"Error: {error}")
                click.echo(f"\nChecked at {time.strftime('%X')}. Waiting for a save; Ctrl-C stops.")
        return exit_code

    def debug_first_failure(self, submission: Submission, result: Result) -> None:
        from grader.grading.feedback.replay import format_replay
        from grader.student.debugger import replay_failing_call

        failed = next((exercise for exercise in result.exercises if exercise.call), None)
        if failed is None:
            click.echo("There is no failing call to step through.")
            return
        click.echo(
            f"\nStepping through the failing call of {failed.name}, with no confinement or time "
            "limit.\nn runs a line, s steps into a call, p x prints x, c continues, and q quits."
        )
        exercise = self.grader.key.exercises[failed.name]
        replay = replay_failing_call(self.grader.assignment, submission, failed, use_pdb=True)
        if replay and failed.call and not exercise.has_verdicts:
            click.echo(format_replay(exercise, failed.call, replay.value, replay.variables))


def _list_directories(candidates: Candidates) -> set[Path]:
    return {path.parent for s in candidates.submissions for path in s.local_paths}
