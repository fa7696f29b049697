import shlex
from pathlib import Path

import click

from grader.cli.completion import complete_assignment
from grader.cli.options import course_option, get_selected_course
from grader.core.text import format_list
from grader.student.start import get_default_directory, write_starter_files


@click.command("start")
@click.argument("name", metavar="ASSIGNMENT", shell_complete=complete_assignment)
@click.argument("directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--notebook", is_flag=True, help="Write one Jupyter notebook instead.")
@course_option
def command(name: str, directory: Path | None, notebook: bool) -> None:
    """Write an assignment's stubs and README into DIR.

    DIR is a folder named after the assignment unless you give one. Only an empty file is replaced.
    """
    assignment = get_selected_course().get_assignment(name)
    directory = directory or get_default_directory(assignment)
    has_course_option = "course" in click.get_current_context().meta
    if notebook:
        from grader.student.notebook.starter import write_starter_notebook

        _print_written_files(write_starter_notebook(assignment, directory, has_course_option))
        click.echo("Open it in Jupyter, or upload it to Colab, and run its cells from the top.")
        return
    _print_written_files(write_starter_files(assignment, directory))
    check_command = "grader check"
    if has_course_option:
        check_command += f" --course {shlex.quote(str(assignment.course.root))}"
    paths = [path for path in assignment.roles.student if not path.endswith("__init__.py")]
    stub_files = format_list(str(directory / path) for path in paths)
    location = f"in {directory}" if assignment.is_package else "beside it"
    click.echo(f"Fill in {stub_files}, then run `{check_command}` {location}.")


def _print_written_files(is_written_by_path: dict[Path, bool]) -> None:
    for path, is_written in is_written_by_path.items():
        click.echo(f"Wrote {path}" if is_written else f"Kept {path}, which was already there")
