from __future__ import annotations

from pathlib import Path

import click

from grader.cli.check import assignment_option, path_argument
from grader.cli.options import (
    course_option,
    device_option,
    get_selected_course,
    json_option,
    print_json,
    print_status,
    show_key_progress,
)
from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line


@click.command("submit")
@path_argument
@click.option(
    "--student",
    "student_id",
    metavar="ID",
    help="Your student id. [default: the one you gave last]",
)
@click.option(
    "--out",
    "output_directory",
    default=".",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where the archive goes. [default: here]",
)
@assignment_option
@device_option
@course_option
@json_option
def command(
    path: Path,
    student_id: str | None,
    output_directory: Path,
    assignment_name: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Check your work, and write the archive to upload. Unfinished work can be submitted too."""
    from grader.grading.feedback.terminal import format_result
    from grader.grading.submission.local import find_local_candidates
    from grader.student.submit import resolve_student_id, write_submission_archive

    course = get_selected_course()
    candidates = find_local_candidates(course, path, assignment_name)
    student_id = resolve_student_id(student_id, _prompt_for_student_id)
    submission, archive_file, receipt, result, warnings, attachments = write_submission_archive(
        candidates, student_id, output_directory, device, show_key_progress
    )
    names = [source.name for source in (submission.main, *submission.modules.values())]
    names += [sanitize_line(name) for name in attachments if name not in names]
    if result and not as_json:
        click.echo(format_result(result) + "\n")
    for warning in warnings:
        print_status(click.style(f"Warning: {warning}", fg="yellow"))
    if as_json:
        archive = {"archive": str(archive_file), "receipt": receipt, "files": names}
        print_json({"student": student_id, **archive, "result": result and result.to_json()})
    else:
        files = format_list(names)
        click.echo(f"Wrote {archive_file}, with {files}, for {student_id}. Now upload it.")
        click.echo(f"Receipt: {receipt}")


def _prompt_for_student_id() -> str:
    try:
        return str(click.prompt("Your student id", err=True))
    except click.Abort:
        raise GraderError("The archive needs your student id: give it with --student.") from None
