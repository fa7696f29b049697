"""Shell completion. If no course can be selected, it offers nothing instead of failing."""

from contextlib import suppress
from pathlib import Path

import click

from grader.cli.options import get_selected_course
from grader.core.errors import GraderError


def complete_assignment(ctx: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    with ctx.scope(cleanup=False), suppress(GraderError):
        return [name for name in get_selected_course().assignments if name.startswith(prefix)]
    return []


def complete_exercise(ctx: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    """Complete from the current submission's assignment, or else from the whole course."""
    from grader.grading.submission.local import find_local_candidates

    names: list[str] = []
    with ctx.scope(cleanup=False), suppress(GraderError):
        course = get_selected_course()
        assignments = list(course.assignments.values())
        with suppress(GraderError):
            candidates = find_local_candidates(
                course, ctx.params.get("path") or Path(), ctx.params.get("assignment_name")
            )
            assignments = [candidates.assignment]
        names = [name for assignment in assignments for name in assignment.exercises]
    return [name for name in names if name.startswith(prefix)]
