from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli.options import course_option, get_selected_course, json_option, print_json
from grader.core.text import format_points

if TYPE_CHECKING:
    from grader.course.model import Assignment


@click.command("list")
@course_option
@json_option
def command(as_json: bool) -> None:
    """Show the assignments, their exercises and points."""
    assignments = get_selected_course().assignments.values()
    if as_json:
        print_json(
            [
                {
                    "assignment": assignment.name,
                    "title": assignment.title,
                    "max_score": sum(points for _, points, _ in _list_parts(assignment)),
                    "exercises": [
                        {"name": name, "max_score": points}
                        | ({"manual": True} if is_manual else {})
                        for name, points, is_manual in _list_parts(assignment)
                    ],
                }
                for assignment in assignments
            ]
        )
        return
    for assignment in assignments:
        click.echo(f"{click.style(assignment.name, bold=True)}: {assignment.title}")
        for name, points, is_manual in _list_parts(assignment):
            click.echo(f"    {name:32} {format_points(points):>4}{'  graded by staff' * is_manual}")


def _list_parts(assignment: Assignment) -> list[tuple[str, float, bool]]:
    """Return the name and points of each exercise and manual part, and whether it is manual."""
    return [(e.name, e.points, False) for e in assignment.exercises.values()] + [
        (part.name, part.points, True) for part in assignment.manual_parts.values()
    ]
