"""`grader grade`: grade a class."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.completion import complete_assignment
from grader.cli.options import (
    course_option,
    device_option,
    get_selected_course,
    json_option,
    print_status,
    show_key_progress,
    show_progress,
)
from grader.core.errors import GraderError

if TYPE_CHECKING:
    from grader.classroom.run import GradingRun
    from grader.classroom.run_summary import RunSummary

RESUME_HINT = "What was marked is kept, and the same command carries on from there."


@click.command("grade")
@click.argument("name", metavar="ASSIGNMENT", shell_complete=complete_assignment)
@click.argument("submissions", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where marks and feedback go. Give the same one again to resume or regrade.",
)
@click.option(
    "--layout",
    metavar="NAME",
    help="How SUBMISSIONS is named: plain, sections, canvas, canvas-groups, canvas-quiz, moodle, "
    "gradescope, blackboard or brightspace. [default: detected]",
)
@click.option(
    "--gradebook", metavar="FILE", help="Your Canvas gradebook or Moodle worksheet, to fill a copy."
)
@click.option("--column", metavar="TITLE", help="The assignment's column in a Canvas gradebook.")
@click.option(
    "--scale",
    metavar="PERCENTAGES",
    help="Where each item of a Moodle scale begins, such as 0,50,70.",
)
@click.option("--deadline", metavar="TIME", help="Such as '2026-10-14 23:59 Europe/Paris'.")
@click.option("--grace", metavar="DURATION", help="Time after the deadline that is free: 15m, 2h.")
@click.option(
    "--late-penalty",
    metavar="AMOUNT",
    help="10% of full marks once, 10%/day, 2%/hour or '5 points/day'.",
)
@click.option("--late-cap", metavar="AMOUNT", help="The largest penalty: 50% or '20 points'.")
@click.option("--times", metavar="FILE", help="A table of submission times, which Canvas omits.")
@click.option("--groups", metavar="FILE", help="Canvas's roster of the assignment's group set.")
@click.option(
    "--adjustments",
    metavar="FILE",
    multiple=True,
    help="Extensions and manual changes, merged with DIR/adjustments.csv. May be repeated.",
)
@click.option(
    "--only",
    "only_students",
    metavar="STUDENT",
    multiple=True,
    help="Grade this student, and keep the other results in DIR. Repeatable.",
)
@click.option(
    "--new-key", is_flag=True, help="Replace the test cases in DIR with those from your secret."
)
@click.option("--cluster", metavar="ADDRESS", help="Mark on the workers of this Dask scheduler.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1, 256), help="Submissions at once. [default: all cores]"
)
@click.option("--unconfined", is_flag=True, help="Mark even where submissions cannot be confined.")
@device_option
@course_option
@json_option
def command(
    name: str,
    submissions: Path,
    out: Path,
    only_students: tuple[str, ...],
    new_key: bool,
    cluster: str | None,
    jobs: int | None,
    unconfined: bool,
    device: str,
    as_json: bool,
    **options: str | tuple[str, ...] | None,
) -> None:
    """Mark a class, and write its marks, feedback and report.

    SUBMISSIONS is a folder or a zip: a download from Canvas, Moodle, Gradescope, Blackboard or
    Brightspace, or a folder or a file for each student. DIR remembers the layout, gradebook,
    groups, late policy and adjustments for the next run, until you give another or `none`.
    """
    course = get_selected_course()
    course.require_solutions("`grader grade`")  # before imports that a handout cannot satisfy
    from grader.classroom.workflow import finish_run, open_run
    from grader.core.secret import load_instructor_secret

    with open_run(
        course.get_assignment(name),
        submissions,
        out,
        options,
        only_students=only_students,
        cluster_address=cluster,
        device=device,
        unconfined=unconfined,
        print_status=print_status,
    ) as run:
        secret = load_instructor_secret(print_status)
        try:
            run.prepare(secret, print_status, show_key_progress, new_key=new_key)
            entry_count = len(run.config.download.entries)
            entries = list(show_progress(run.grade_all(jobs), "Marking", entry_count))
            _print_summary(run, finish_run(run, entries), as_json)
        except KeyboardInterrupt:
            raise GraderError(f"Interrupted. {RESUME_HINT}") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise GraderError(
                f"{error.filename or out}: {error.strerror}. {RESUME_HINT}"
            ) from error


def _print_summary(run: GradingRun, summary: RunSummary, as_json: bool) -> None:
    from grader.classroom.reports.terminal import format_footer, format_review, format_statistics

    review = format_review(summary)
    if as_json:
        if review:
            print_status(review)
        # Results are serialised one at a time, since a class can be large.
        for prefix, result in zip("[" + "," * len(summary.results), summary.results):
            click.echo(prefix + json.dumps(result.to_json(), indent=2, allow_nan=False), nl=False)
        click.echo("]")
    else:
        footer = format_footer(run.config, summary, run.executor.isolation_level)
        click.echo("\n\n".join(filter(None, [format_statistics(summary), review, footer])))
