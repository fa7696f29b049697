"""Options and helpers that the quiz subcommands share."""

from __future__ import annotations

import click

from grader.cli.options import get_selected_course, print_status
from grader.core.text import sanitize_line
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.study.defaults import MAX_QUESTION_COUNT


def load_selected_quiz(*, allow_empty: bool = False) -> Quiz:
    return Quiz(get_selected_course(), allow_empty=allow_empty)


def resolve_seed(seed: str | None) -> str:
    """Return `seed`, or generate one and print it if `seed` is None."""
    if seed is None:
        print_status(f"To draw the same again, add --seed {(seed := SeededRandom().token())}")
    return seed


def complete_topic(ctx: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    with ctx.scope(cleanup=False):
        quiz = load_selected_quiz()
    return [name for name in (*quiz.topics, *quiz.families) if name.startswith(prefix)]


topic_option = click.option(
    "--topic",
    "-t",
    "topics",
    metavar="NAME",
    multiple=True,
    shell_complete=complete_topic,
    help="A topic or a family, as `grader quiz topics` lists them. Repeat it for several.",
)
count_option = click.option(
    "--count", "-n", type=click.IntRange(1, MAX_QUESTION_COUNT), help="How many questions."
)
seed_option = click.option(
    "--seed", help="Any text. The same seed gives the same questions. [default: a new one]"
)
title_option = click.option(
    "--title",
    default="Quiz",
    show_default=True,
    callback=lambda _ctx, _option, title: sanitize_line(title, 200).strip() or "Quiz",
    help="What students see it called.",
)
force_option = click.option("--force", is_flag=True, help="Replace files that hold something else.")
