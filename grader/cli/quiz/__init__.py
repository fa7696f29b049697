"""`grader quiz`, and the student's terminal subcommands."""

from __future__ import annotations

from datetime import datetime

import click

from grader.cli.options import course_option, json_option, print_json, print_status
from grader.cli.quiz.draw import draw_questions
from grader.cli.quiz.export import export_bank
from grader.cli.quiz.options import count_option, load_selected_quiz, topic_option
from grader.cli.quiz.web import serve_web_app
from grader.core.errors import GraderError
from grader.quiz.study.defaults import (
    EXAM_QUESTION_COUNT,
    MAX_EXAM_MINUTES,
    MINUTES_PER_QUESTION,
    PRACTICE_QUESTION_COUNT,
)


class DefaultPracticeGroup(click.Group):
    """A group that runs `practice`, with its options, if no subcommand is given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        remaining = args[2:] if args[:1] == ["--course"] else args
        remaining = (
            remaining[1:] if remaining[:1] and remaining[0].startswith("--course=") else remaining
        )
        has_subcommand = remaining and (
            remaining[0] in ctx.help_option_names or not remaining[0].startswith("-")
        )
        return super().parse_args(ctx, args if has_subcommand else ["practice", *args])


@click.group(
    "quiz", cls=DefaultPracticeGroup, commands=[serve_web_app, draw_questions, export_bank]
)
@course_option
def command() -> None:
    """Test yourself on fresh questions. By itself, `grader quiz` practises."""


@command.command("practice")
@topic_option
@count_option
@click.option("--mistakes", is_flag=True, help="Only drill what `grader check` found in your code.")
@course_option
def start_practice(topics: tuple[str, ...], count: int | None, mistakes: bool) -> None:
    """Answer 10 questions, with feedback and a second try."""
    from grader.quiz.study.practice import PracticeSession
    from grader.quiz.study.progress import ProgressStore
    from grader.quiz.terminal.practice import run_practice

    quiz = load_selected_quiz(allow_empty=True)  # drills need no family
    store = ProgressStore(quiz.course, print_status)
    families, count = quiz.select_families(topics), count or PRACTICE_QUESTION_COUNT
    session = PracticeSession(quiz, store, families, count, only_mistakes=mistakes)
    if not (session.plan or mistakes):
        quiz.require_families()
    run_practice(session)


@command.command("exam")
@topic_option
@count_option
@click.option(
    "--minutes", "-m", type=float, help="The time allowed. [default: 2 for each question]"
)
@click.option("--new", is_flag=True, help="Give up an unfinished exam, and start another.")
@click.option("--review", is_flag=True, help="Go through your last exam again.")
@course_option
def start_exam(
    topics: tuple[str, ...], count: int | None, minutes: float | None, new: bool, review: bool
) -> None:
    """Sit a timed paper of 20 questions, or resume one."""
    from grader.quiz.study.exam import ExamReview, ExamSession
    from grader.quiz.study.progress import ProgressStore
    from grader.quiz.terminal.exam import run_exam, show_review

    if minutes is not None and not 0 < minutes <= MAX_EXAM_MINUTES:
        raise click.BadParameter(
            f"it must be above 0, and at most {MAX_EXAM_MINUTES}.", param_hint="--minutes"
        )
    quiz = load_selected_quiz()
    store, families = ProgressStore(quiz.course, print_status), quiz.select_families(topics)
    if review:
        if (last_exam := store.read().last_exam) is None:
            raise GraderError("You have not finished an exam yet: sit one with `grader quiz exam`.")
        show_review(ExamReview.from_record(last_exam), include_correct=True)
    elif not new and (unfinished := ExamSession.resume(store)):
        click.echo("Resuming your unfinished exam. For another one, quit and add --new.")
        run_exam(unfinished)
    else:
        count = count or EXAM_QUESTION_COUNT
        minutes = minutes or MINUTES_PER_QUESTION * count
        run_exam(ExamSession.start(quiz, store, families, count, minutes))


@command.command("progress")
@click.option(
    "--exam-date",
    metavar="YYYY-MM-DD",
    type=click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y"]),
    help="Bring every review forward to before this day.",
)
@course_option
@json_option
def show_progress_report(exam_date: datetime | None, as_json: bool) -> None:
    """Show your mastery, what is due, and your commonest mistakes."""
    from dataclasses import asdict

    from grader.quiz.render.report_text import format_progress_report
    from grader.quiz.study.progress import ProgressStore
    from grader.quiz.study.report import build_report
    from grader.quiz.study.schedule import get_current_time, set_exam_date

    quiz = load_selected_quiz()
    store = ProgressStore(quiz.course, print_status)
    if exam_date:
        set_exam_date(store, exam_date.date())
    progress_report = build_report(quiz, store.read(), get_current_time())
    if as_json:
        print_json(asdict(progress_report))
    else:
        click.echo(format_progress_report(progress_report))


@command.command("topics")
@course_option
@json_option
def list_topics(as_json: bool) -> None:
    """List the topics, and the families of questions in each."""
    from grader.quiz.render.score_text import format_topics

    quiz = load_selected_quiz()
    if as_json:
        print_json(quiz.describe_topics())
    else:
        click.echo(format_topics(quiz))
