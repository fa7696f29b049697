from __future__ import annotations

from pathlib import Path

import click

from grader.cli.completion import complete_assignment, complete_exercise
from grader.cli.options import (
    course_option,
    device_option,
    get_selected_course,
    json_option,
    print_json,
    show_key_progress,
)
from grader.core.errors import GraderError
from grader.core.text import format_list
from grader.sandbox.sandbox import Sandbox

path_argument = click.argument("path", default=".", type=click.Path(path_type=Path, readable=False))
assignment_option = click.option(
    "--assignment",
    "-a",
    "assignment_name",
    metavar="NAME",
    shell_complete=complete_assignment,
    help="Which assignment the file is for. [default: the one whose functions it has]",
)


@click.command("check")
@path_argument
@assignment_option
@click.option(
    "-k",
    "only",
    metavar="NAME",
    multiple=True,
    shell_complete=complete_exercise,
    help="Check only this function.",
)
@click.option("--watch", is_flag=True, help="Check again on every save, until Ctrl-C.")
@click.option("--debug", is_flag=True, help="Step through the first failing call in pdb.")
@click.option("--explore", is_flag=True, help="Also search fresh inputs for a failure.")
@click.option(
    "--seconds",
    default=10,
    show_default=True,
    type=click.IntRange(1, 3600),
    help="How long --explore searches.",
)
@device_option
@course_option
@json_option
def command(
    path: Path,
    assignment_name: str | None,
    only: tuple[str, ...],
    watch: bool,
    debug: bool,
    explore: bool,
    seconds: int,
    device: str,
    as_json: bool,
) -> None:
    """Check your work: a .py file, a notebook, or the folder that holds it."""
    modes = {"--watch": watch, "--debug": debug, "--json": as_json}
    if sum(modes.values()) > 1:
        raise GraderError(f"Choose one of {format_list(name for name in modes if modes[name])}.")
    with Sandbox() as sandbox:
        # Imported here so that the fork server starts in parallel with these slow imports.
        from grader.grading.submission.local import find_local_candidates
        from grader.student.check import Checker
        from grader.student.self_check import create_practice_grader

        course = get_selected_course()
        if explore:
            course.require_solutions("`grader check --explore`")
        candidates = find_local_candidates(course, path, assignment_name)
        grader = create_practice_grader(candidates.assignment, sandbox, device, show_key_progress)
        checker = Checker(grader, path, only, explore_seconds=seconds if explore else 0)
        if watch:
            raise SystemExit(checker.watch_submission(candidates))
        submission = checker.select_submission(candidates)
        report = checker.check_submission(submission, quiet=as_json)
        if as_json:
            print_json(report.record)
    if debug:
        checker.debug_first_failure(submission, report.result)
    raise SystemExit(report.exit_code)
