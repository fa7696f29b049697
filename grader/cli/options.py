"""Options and output helpers that the subcommands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from grader.course.model import Course

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value only.")
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    default="auto",
    help="Where speed checks run. [default: a GPU if there is one]",
)


def _store_course(ctx: click.Context, _: click.Parameter, directory: str | None) -> None:
    if directory:
        ctx.meta["course"] = directory


course_option = click.option(
    "--course",
    metavar="DIR",
    type=click.Path(file_okay=False),
    callback=_store_course,
    expose_value=False,
    help="The course to use. [default: GRADER_COURSE, else the installed one]",
)


def get_selected_course() -> Course:
    return Course.select(click.get_current_context().meta.get("course"))


def print_status(text: str) -> None:
    """Print `text` to stderr, so that stdout can hold only JSON."""
    click.echo(text, err=True)


def require_full_installation(command: str) -> None:
    """Raise GraderError in a handout, which lacks the libraries that `command` imports."""
    from grader.course.model import Course

    Course.get_installed().require_solutions(f"`grader {command}`")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def show_progress[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    with click.progressbar(items, total, label, show_pos=True, width=24, file=sys.stderr) as bar:
        yield from bar


def show_key_progress(exercises: list[str]) -> Iterator[str]:
    return show_progress(exercises, "Generating the test cases (first time only)", len(exercises))
