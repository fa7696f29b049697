import shlex
from pathlib import Path

import click

from grader.core.text import format_list
from grader.course.model import Course


@click.command("new")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option(
    "--minimal", is_flag=True, help="Begin with one exercise, one misconception and one question."
)
def command(directory: Path, minimal: bool) -> None:
    """Create a course of your own: a copy of the built-in one, or a minimal one."""
    from grader.authoring.new import create_course

    installed_course = Course.get_installed()
    installed_course.require_solutions("`grader new`")
    course = create_course(directory, None if minimal else installed_course)
    click.echo(f"Made a course in {directory}, with {format_list(course.assignments)}.")
    click.echo(
        f"After each change, run `grader verify --course {shlex.quote(str(directory))}`. Set "
        "GRADER_COURSE to its path to leave --course out."
    )
