"""`grader term`: total a term."""

from __future__ import annotations

from pathlib import Path

import click

from grader.cli.options import json_option, print_json, print_status, require_full_installation


@click.command("term")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where the totals and the page of misconceptions go.",
)
@click.option(
    "--gradebook",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Your Canvas gradebook or Moodle worksheet, to fill a copy.",
)
@click.option("--column", metavar="TITLE", help="The total's column in a Canvas gradebook.")
@click.option(
    "--scale",
    metavar="PERCENTAGES",
    help="Where each item of a Moodle scale begins, such as 0,50,70.",
)
@json_option
def command(
    file: Path,
    out: Path,
    gradebook: Path | None,
    column: str | None,
    scale: str | None,
    as_json: bool,
) -> None:
    """Total a term, with weights, dropped scores and slip days.

    FILE is TOML. It lists output directories of `grader grade` and tables of other scores:

    \b
        slip_days = 3
        [[assignment]]
        results = "conv"
        weight = 30
        [[assignment]]
        scores = "quiz.csv"
        max_score = 20
        weight = 10
    """
    require_full_installation("term")
    import msgspec

    from grader.classroom.term.outputs import run_term

    summary = run_term(file, out, gradebook, column, scale)
    if not as_json:
        click.echo("\n\n".join(filter(None, [summary.review, summary.footer])))
        return
    if summary.review:
        print_status(summary.review)
    print_json(msgspec.to_builtins(summary.totals))
