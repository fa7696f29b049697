"""`grader quiz draw`: a paper as text or JSON, or papers to print."""

from __future__ import annotations

from pathlib import Path

import click

from grader.cli.options import course_option, json_option, print_json, print_status, show_progress
from grader.cli.quiz.options import (
    count_option,
    force_option,
    load_selected_quiz,
    resolve_seed,
    seed_option,
    title_option,
    topic_option,
)
from grader.quiz.questions.variant import Variant
from grader.quiz.study.defaults import PRACTICE_QUESTION_COUNT


@click.command("draw")
@topic_option
@count_option
@click.option("--all", "all_families", is_flag=True, help="One question of every family.")
@seed_option
@click.option("--id", "ids", metavar="ID", multiple=True, help="Replay this question.")
@click.option("--solutions", is_flag=True, help="Add each question's id and worked solution.")
@click.option("--public", is_flag=True, help="Leave out your secret, for a paper without marks.")
@click.option(
    "--out",
    "output_directory",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write papers.html and key.html there, to print.",
)
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A paper for each student in this list, gradebook or worksheet.",
)
@click.option("--copies", type=click.IntRange(1, 10_000), help="So many papers, without names.")
@title_option
@force_option
@course_option
@json_option
def draw_questions(
    topics: tuple[str, ...],
    count: int | None,
    all_families: bool,
    seed: str | None,
    ids: tuple[str, ...],
    solutions: bool,
    public: bool,
    output_directory: Path | None,
    roster: Path | None,
    copies: int | None,
    title: str,
    force: bool,
    as_json: bool,
) -> None:
    """Draw a paper, or print one for each student.

    It has 10 questions, drawn with your secret.
    """
    from grader.core.secret import load_instructor_secret
    from grader.quiz.questions.papers import draw_paper
    from grader.quiz.render.question_text import format_paper

    if all_families and count:
        raise click.UsageError("Give --all or --count, not both.")
    if ids and (topics or count or all_families or roster or copies or seed is not None):
        raise click.UsageError("An id settles its question: leave out the options that choose one.")
    if roster and copies:
        raise click.UsageError("Give --roster or --copies, not both.")
    if (roster or copies) and not output_directory:
        raise click.UsageError("Say with --out DIR where the papers and their key go.")
    if output_directory and (solutions or as_json):
        raise click.UsageError("--out writes the key by itself: leave out --solutions and --json.")
    quiz = load_selected_quiz()
    families, secret = quiz.select_families(topics), None
    if not (ids or public):
        quiz.course.require_solutions("Without --public, `grader quiz draw`")
        secret = load_instructor_secret(print_status)
    resolved_seed = "" if ids else resolve_seed(seed)
    count = None if all_families else count or PRACTICE_QUESTION_COUNT

    def draw_student_paper(student: str = "") -> list[Variant]:
        if ids:
            return [quiz.replay_variant(variant_id) for variant_id in ids]
        return draw_paper(
            quiz, families, count=count, seed=resolved_seed, secret=secret, student=student
        )

    if output_directory:
        from grader.quiz.export.printing import draw_class_papers, write_papers

        question_count = count or len(families)
        papers = draw_class_papers(
            draw_student_paper, roster, copies, question_count, show_progress, print_status
        )
        click.echo(write_papers(output_directory, papers, title, resolved_seed, replace=force))
    elif as_json:
        print_json([variant.to_json() for variant in draw_student_paper()])
    else:
        click.echo(format_paper(draw_student_paper(), solutions))
