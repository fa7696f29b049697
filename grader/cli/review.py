"""`grader review`: grade manual parts and settle submissions in a browser."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.options import json_option, print_json, print_status, require_full_installation
from grader.core.errors import GraderError
from grader.core.text import pluralize, sanitize_line

if TYPE_CHECKING:
    from grader.classroom.review.session import ReviewSession


def _parse_share(_context: click.Context, _: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,4}) ?(?:/|of) ?(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it like 2/3, for the second of three graders.")
    return int(match[1]), int(match[2])


@click.command("review")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option("--grader", metavar="NAME", help="Who decides. [default: your login]")
@click.option(
    "--share",
    metavar="K/N",
    default="1/1",
    callback=_parse_share,
    help="Grade only the Kth of N equal shares of the class.",
)
@click.option("--names", "shows_names", is_flag=True, help="Show the students' names.")
@click.option(
    "--merge",
    "merged_paths",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path, exists=True),
    help="Add another grader's decisions, from their file or their copy of DIR, then --update.",
)
@click.option("--update", is_flag=True, help="Only apply the decisions to the files in DIR.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port on this computer. [default: 8643, or any other if that is taken]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@json_option
def command(
    directory: Path,
    grader: str | None,
    share: tuple[int, int],
    shows_names: bool,
    merged_paths: tuple[Path, ...],
    update: bool,
    port: int | None,
    no_browser: bool,
    as_json: bool,
) -> None:
    """Grade manual parts, comment and settle unmarked work, in a browser.

    DIR is an output directory of `grader grade`. Its marks, feedback, report and uploads follow
    your decisions. --json implies --update, and prints the final results.
    """
    require_full_installation("review")
    from grader.classroom.decisions.log import merge_events
    from grader.classroom.final_results import open_output_directory
    from grader.classroom.reports.terminal import format_review
    from grader.classroom.review.export import export_results
    from grader.classroom.review.session import ReviewSession, Share
    from grader.classroom.run_summary import list_changes

    grader = sanitize_line(grader or "", 60).strip() or _get_login()
    session = ReviewSession(directory, grader, Share(*share), shows_names)
    previous_totals = open_output_directory(directory).load_totals_record()
    for path in merged_paths:
        count = merge_events(directory, path, session.directory.assignment, grader)
        print_status(f"Merged {pluralize(count, 'new decision')} from {path}.")
    if not (update or merged_paths or as_json):
        _serve_page(session, port, opens_browser=not no_browser)
    try:
        summary = export_results(directory)
    except GraderError as error:
        raise GraderError(
            f"{error} The decisions are saved, and `grader review {directory} --update` applies "
            "them."
        ) from None
    review = format_review(summary._replace(changes=list_changes(previous_totals, summary.results)))
    graded_count = sum(result.score is not None for result in summary.results)
    text = f"Updated {directory}: {graded_count} of {len(summary.results)} have a total."
    (print_status if as_json else click.echo)(f"{review}\n\n{text}".lstrip())
    if as_json:
        print_json([result.to_json() for result in summary.results])


def _get_login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except OSError:
        raise GraderError("Each decision records its grader: give --grader NAME.") from None


def _serve_page(session: ReviewSession, port: int | None, *, opens_browser: bool) -> None:
    """Return after Ctrl-C or SIGTERM."""
    import secrets
    import signal
    import threading
    import webbrowser

    from grader.classroom.review.exporter import BackgroundExporter
    from grader.classroom.review.server import DEFAULT_PORT, create_app
    from grader.core.local_server import create_local_server

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    token = secrets.token_urlsafe(16)
    with BackgroundExporter(session.path) as exporter:
        exporter.request_export(session.version)
        server = create_local_server(create_app(session, exporter, token), port, DEFAULT_PORT)
        url = f"http://{server.host}:{server.port}/?token={token}"
        click.echo(
            f"Reviewing as {session.grader} at {url}\n"
            "Press Ctrl-C to stop. Decisions are saved as you go."
        )
        if opens_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()
