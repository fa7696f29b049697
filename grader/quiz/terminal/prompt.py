"""Prompts in the terminal until the input is an answer or a command."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import click

from grader.core.text import sanitize_line
from grader.quiz.formulas import escape_prose
from grader.quiz.questions.answers.base import AnswerParseError
from grader.quiz.questions.answers.numeric import IncompleteMatrixError
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import Variant
from grader.quiz.render.question_text import wrap_prose

QUIT_COMMANDS = {"quit": "quit", "q": "quit", "exit": "quit"}


@dataclass(frozen=True)
class PromptResult:
    command: str | None = None
    value: AnswerValue = None


def read_line(prompt: str) -> str:
    """Read one line of input. Returns "quit" on end of file or Ctrl-C."""
    is_interactive = sys.stdin is not None and sys.stdin.isatty()
    if is_interactive and sys.stdout.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (enables line editing in `input`)
    try:
        text = input(prompt) if sys.stdin else "quit"
    except (EOFError, KeyboardInterrupt):
        click.echo()
        return "quit"
    if not is_interactive:
        click.echo(sanitize_line(text))
    return text.strip()


def print_parse_error(message: str) -> None:
    click.secho(wrap_prose(escape_prose(message)), fg="yellow")


def prompt_for_answer(
    variant: Variant,
    commands: Mapping[str, str],
    prompt: str = "> ",
    read_input: Callable[[str], str] = read_line,
    show_error: Callable[[str], None] = print_parse_error,
) -> PromptResult:
    """Read an answer or a command. A matrix may be entered one row per line.

    `commands` maps each accepted spelling to its command.
    """
    rows: list[str] = []
    while True:
        text = read_input(f"row {len(rows) + 1}> " if rows else prompt)
        command = {**QUIT_COMMANDS, **commands}.get(" ".join(text.lower().split()))
        if command and (text or not rows):
            return PromptResult(command)
        try:
            return PromptResult(value=variant.answer_type.parse_answer("\n".join([*rows, text])))
        except IncompleteMatrixError:
            rows += [text] if text else []
        except AnswerParseError as error:
            restart_hint = " Start again from the first row." if rows else ""
            rows = []
            show_error(f"{error}{restart_hint}")
