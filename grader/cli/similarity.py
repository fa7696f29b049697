"""`grader similarity`: rank the pairs of a graded class."""

from __future__ import annotations

import json
from pathlib import Path

import click

from grader.cli.options import json_option, print_status, require_full_installation

EXISTING_PATH = click.Path(path_type=Path, exists=True)


@click.command("similarity")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--source",
    "source_paths",
    multiple=True,
    type=EXISTING_PATH,
    help="Also compare with an earlier term's output directory, a public solution, or a directory "
    "or zip of solutions. Repeatable.",
)
@click.option(
    "--ignore",
    "ignored_paths",
    multiple=True,
    type=EXISTING_PATH,
    help="Code that students were allowed to copy, such as a lecture's. Repeatable.",
)
@click.option(
    "--top",
    "max_pairs",
    metavar="N",
    type=click.IntRange(1),
    help="The number of pairs to keep. [default: the number of submissions, at least 100]",
)
@json_option
def command(
    directory: Path,
    source_paths: tuple[Path, ...],
    ignored_paths: tuple[Path, ...],
    max_pairs: int | None,
    as_json: bool,
) -> None:
    """Rank pairs of submissions by the rare code and wrong outputs that they share.

    DIR is the output directory of `grader grade`. The pairs are shown side by side in
    DIR/similarity.html, and listed in the class report. No score changes.
    """
    require_full_installation("similarity")
    import msgspec

    from grader.classroom.similarity.workflow import compare_class

    pairs, summary = compare_class(directory, source_paths, ignored_paths, max_pairs, print_status)
    click.echo(json.dumps(msgspec.to_builtins(pairs), indent=2) if as_json else summary)
