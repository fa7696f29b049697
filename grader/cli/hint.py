from __future__ import annotations

from pathlib import Path

import click

from grader.cli.check import assignment_option
from grader.cli.completion import complete_exercise
from grader.cli.options import course_option, get_selected_course, json_option, print_json
from grader.course.model import Assignment


@click.command("hint")
@click.argument("name", shell_complete=complete_exercise)
@click.option(
    "--level",
    "-l",
    default=1,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="Show the first N hints. Each is more specific than the one before.",
)
@assignment_option
@course_option
@json_option
def command(name: str, level: int, assignment_name: str | None, as_json: bool) -> None:
    """Show a hint for the exercise NAME. Hints cost no points."""
    from grader.student.hints import find_hints

    course = get_selected_course()

    def detect_assignment() -> Assignment:
        from grader.grading.submission.local import find_local_candidates

        return find_local_candidates(course, Path()).assignment

    example = "grader hint {exercise} -a {assignment}"
    found = find_hints(course, name, assignment_name, detect_assignment, example)
    count = len(found.hints)
    if as_json:
        print_json({**found._asdict(), "hints": found.hints[:level], "count": count})
        return
    for number, hint in enumerate(found.hints[:level], 1):
        click.secho(f"Hint {number} of {count} for {found.exercise}", bold=True)
        click.echo(click.wrap_text(hint, initial_indent="    ", subsequent_indent="    "))
    if level < count:
        click.echo(f"\nFor the next hint, run this again with --level {level + 1}.")
