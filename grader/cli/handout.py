import shlex
from pathlib import Path

import click

from grader.cli.completion import complete_assignment
from grader.cli.options import course_option, device_option, get_selected_course, show_progress
from grader.core.text import format_list


@click.command("handout")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1, shell_complete=complete_assignment)
@click.option(
    "--variants",
    default=100,
    show_default=True,
    type=click.IntRange(1, 10_000),
    help="How many variants of each quiz family to draw.",
)
@click.option(
    "--url",
    default="",
    metavar="URL",
    help="Where you will publish DIR or a zip of it, so that its notebooks need no upload.",
)
@device_option
@course_option
def command(directory: Path, names: tuple[str, ...], variants: int, url: str, device: str) -> None:
    """Write the students' package, which has no solutions, with all assignments or those named."""
    from grader.authoring.handout import write_handout

    course = get_selected_course()
    course.require_solutions("`grader handout`")
    selected_names = {course.get_assignment(name).name for name in names}
    assignments = [
        a for a in course.assignments.values() if a.name in selected_names or not selected_names
    ]
    write_handout(
        course,
        assignments,
        directory,
        variants=variants,
        device=device,
        url=url,
        progress=lambda parts: show_progress(parts, "Drawing cases and questions", len(parts)),
    )
    name_list = format_list(assignment.name for assignment in assignments)
    click.echo(f"Wrote {directory}: {name_list}, of version {course.version}.")
    extra = "[torch]" if any("torch" in a.limits.packages for a in assignments) else ""
    target = shlex.quote(f"./{directory.resolve().name}{extra}")
    click.echo(f"Give out the whole folder. Students install it with `pip install {target}`.")
