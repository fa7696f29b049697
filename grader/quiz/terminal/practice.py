"""A practice session in the terminal."""

from __future__ import annotations

import sys
from contextlib import suppress

import click

from grader.core.text import format_list
from grader.quiz.render.question_text import (
    format_grade,
    format_heading,
    format_labelled_answer,
    format_question,
    format_solution,
    wrap_prose,
)
from grader.quiz.study.practice import PracticeSession, QuestionAttempt
from grader.quiz.terminal.prompt import QUIT_COMMANDS, prompt_for_answer, read_line

COMMANDS = {"skip": "skip", "s": "skip", "solution": "solution", "help": "help", "?": "help"}
HELP_TEXT = (
    "Type your answer, or: skip (s), solution, help (?), quit (q). Arithmetic such as 3*3*16 or "
    "1/4 is fine. A matrix goes in row by row, or as 1 2; 3 4, and choices as letters: c a b."
)


def run_practice(session: PracticeSession) -> None:
    if not session.plan:
        click.echo("No mistakes from `grader check` are waiting. Practise with `grader quiz`.")
        return
    click.secho(wrap_prose(HELP_TEXT), dim=True)
    with suppress(KeyboardInterrupt):
        for number, attempt in enumerate(session, 1):
            _show_question(attempt, f"{number} of {len(session.plan)}")
            if not _run_attempt(session, attempt) or not _wait_for_enter(
                attempt, number == len(session.plan)
            ):
                break

    from grader.quiz.render.score_text import format_practice_summary

    click.echo(f"\n{format_practice_summary(session.attempts)}")


def _show_question(attempt: QuestionAttempt, position: str) -> None:
    variant = attempt.variant
    replay_id = "" if variant.is_drill else variant.id
    click.echo(f"\n{format_heading(f'{position} · {variant.topic}', replay_id)}")
    if attempt.plan.code_mistakes:
        functions = format_list(
            dict.fromkeys(code_mistake["function"] for code_mistake in attempt.plan.code_mistakes)
        )
        click.secho(
            wrap_prose(f"Because `grader check` found a fault in {functions}."), fg="yellow"
        )
    for hint in attempt.plan.hints:
        click.secho(wrap_prose(hint, "  "), fg="yellow")
    click.echo(f"\n{format_question(variant)}")


def _run_attempt(session: PracticeSession, attempt: QuestionAttempt) -> bool:
    """Prompt until `attempt` is finished or skipped. Returns False if the student quits."""
    variant = attempt.variant
    while not attempt.is_finished:
        result = prompt_for_answer(variant, COMMANDS, "second try> " if attempt.grades else "> ")
        if result.command in ("quit", "skip"):
            return result.command == "skip"
        if result.command == "help":
            click.echo(wrap_prose(HELP_TEXT))
        elif result.command == "solution":
            session.reveal_solution(attempt)
        else:
            grade = session.submit_answer(attempt, result.value)
            click.echo(
                format_labelled_answer("Read as:", variant, result.value, grade.wrong_indices)
            )
            click.echo(format_grade(grade, "Not right." if attempt.is_finished else "Not yet."))
    click.echo(f"\n{format_solution(variant)}")
    return True


def _wait_for_enter(attempt: QuestionAttempt, is_last: bool) -> bool:
    """Keep the solution on screen until Enter is pressed. Returns False if the student quits."""
    if is_last or not attempt.is_finished or not sys.stdin.isatty():
        return True
    return read_line("\nPress Enter for the next question. ").lower() not in QUIT_COMMANDS
