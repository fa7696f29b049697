"""The `grader` command. Subcommands defer their imports to minimize startup time."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from grader.cli.options import course_option
from grader.core.errors import GraderError

COMMANDS = (
    "list",
    "start",
    "hint",
    "check",
    "submit",
    "quiz",
    "grade",
    "review",
    "similarity",
    "term",
    "gradescope",
    "verify",
    "new",
    "handout",
)


class CommandError(click.ClickException):
    exit_code = 2


class LazyGroup(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        gc.set_threshold(250_000)  # imports and keys allocate many objects but little garbage
        _set_stream_error_handlers()  # before parsing, which prints help and usage errors
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # the `list` submodule shadows the builtin once imported

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"grader.cli.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraderError as error:
            raise CommandError(str(error)) from error
        except BrokenPipeError:
            raise  # Click exits silently when the reader closes the pipe
        except OSError as error:
            prefix = f"{error.filename}: " if error.filename else ""
            raise CommandError(f"{prefix}{error.strerror or error}.") from error


def _set_stream_error_handlers() -> None:
    """Replace invalid bytes in the input, and escape what the output's encoding cannot hold.

    JSON output is ASCII, so it is never escaped here.
    """
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")


def _skip_final_collection() -> None:
    """Shorten the exit, unless PyTorch or key generation may have loaded nanobind extensions.

    Those, such as Triton, report every uncollected object as a leak on stderr.
    """
    if sys.modules.keys().isdisjoint({"torch", "hypothesis"}):
        gc.freeze()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nn-grader")
@course_option
@click.pass_context
def main(ctx: click.Context) -> None:
    """Check, submit and mark programming assignments, and revise with quizzes.

    The exit status is 0 when done, 1 when a check failed, and 2 when the command could not run.
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False
    # The arrays are small, and starting a BLAS thread pool slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(_skip_final_collection)
