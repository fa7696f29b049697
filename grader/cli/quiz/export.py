"""`grader quiz export`: a bank of questions for an LMS."""

from __future__ import annotations

from pathlib import Path

import click

from grader.cli.options import course_option, print_status, show_progress
from grader.cli.quiz.options import (
    force_option,
    load_selected_quiz,
    resolve_seed,
    seed_option,
    title_option,
    topic_option,
)
from grader.core.errors import GraderError
from grader.quiz.study.defaults import MAX_QUESTION_COUNT


@click.command("export")
@click.argument("lms", type=click.Choice(["moodle", "canvas"], case_sensitive=False))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@topic_option
@click.option(
    "--count", "-n", type=click.IntRange(1), help="Keep to so many families, over all the topics."
)
@click.option(
    "--variants",
    type=click.IntRange(1, MAX_QUESTION_COUNT),
    default=20,
    show_default=True,
    help="How many of each family.",
)
@seed_option
@title_option
@force_option
@course_option
def export_bank(
    lms: str,
    file: Path,
    topics: tuple[str, ...],
    count: int | None,
    variants: int,
    seed: str | None,
    title: str,
    force: bool,
) -> None:
    """Write a question bank for Moodle or Canvas.

    It is drawn with your secret, and holds the answers.
    """
    from grader.core.secret import load_instructor_secret
    from grader.quiz.export.question_bank import BankExporter, select_export_families

    exporter, quiz = BankExporter(lms, file), load_selected_quiz()
    quiz.course.require_solutions("`grader quiz export`")
    families = quiz.select_families(topics)
    if count and count > len(families):
        raise GraderError(
            f"A family gives a student one question, so -n is at most {len(families)}."
        )
    secret, seed = load_instructor_secret(print_status), resolve_seed(seed)
    families = select_export_families(families, count, seed, secret)
    for family in show_progress(families, "Drawing the families", len(families)):
        exporter.add_family(quiz, family, variants, seed=seed, secret=secret)
    click.echo(exporter.write_bank(title, replace=force))
