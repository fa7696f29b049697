from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.completion import complete_assignment
from grader.cli.options import course_option, get_selected_course, print_status, show_key_progress

if TYPE_CHECKING:
    from grader.classroom.autograder_settings import Visibility


@click.command("gradescope")
@click.argument("name", metavar="ASSIGNMENT", shell_complete=complete_assignment)
@click.option(
    "--out",
    "-o",
    "output_file",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The zip to write. [default: ASSIGNMENT-autograder.zip]",
)
@click.option(
    "--visibility",
    type=click.Choice(["visible", "after_due_date", "after_published", "hidden"]),
    default="visible",
    show_default=True,
    help="When students see their marks and feedback.",
)
@course_option
def command(name: str, output_file: Path | None, visibility: Visibility) -> None:
    """Write the autograder zip for Gradescope."""
    from grader.authoring.gradescope.bundle import build_autograder_zip
    from grader.core.secret import load_instructor_secret
    from grader.core.storage import write_atomically
    from grader.core.text import format_points
    from grader.grading.keys.store import load_key

    course = get_selected_course()
    course.require_solutions("`grader gradescope`")
    assignment = course.get_assignment(name)
    key = load_key(assignment, load_instructor_secret(print_status), show_key_progress)
    output_file = output_file or Path(f"{assignment.name}-autograder.zip")
    write_atomically(output_file, build_autograder_zip(assignment, key, visibility), private=True)
    total_points = format_points(sum(exercise.points for exercise in key.exercises.values()))
    click.echo(
        f"Wrote {output_file}. Upload it to a programming assignment of {total_points} points. "
        "It holds the marking key, so keep it from students."
    )
    for part in assignment.manual_parts.values():
        click.echo(
            f"The autograder does not score {part.name}: add a question of "
            f"{format_points(part.points)} points to the outline, or grade the export with "
            "`grader grade` and `grader review`."
        )
    if "torch" in key.limits.packages:
        click.echo("This assignment uses PyTorch: raise the container's memory in its settings.")
