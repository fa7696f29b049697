"""`grader quiz web`."""

from __future__ import annotations

import click

from grader.cli.options import course_option
from grader.cli.quiz.options import load_selected_quiz


@click.command("web")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port on this computer. [default: 8642, or any other if that is taken]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@course_option
def serve_web_app(port: int | None, no_browser: bool) -> None:
    """Practise and sit exams in a browser, with figures."""
    import threading
    import webbrowser

    from grader.quiz.web.server import create_server
    from grader.quiz.web.state import AppState

    server = create_server(AppState(load_selected_quiz()), port)
    url = f"http://{server.host}:{server.port}/"
    click.echo(f"The Quiz Hub is at {url}\nPress Ctrl-C to stop it. Answers are saved as you go.")
    if not no_browser:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.serve_forever()
