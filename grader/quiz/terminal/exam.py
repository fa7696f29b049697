"""An exam session in the terminal."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from grader.core.text import format_list, pluralize
from grader.quiz.render.question_text import (
    format_heading,
    format_labelled_answer,
    format_question,
    wrap_prose,
)
from grader.quiz.render.score_text import format_duration, format_graded_question
from grader.quiz.study.exam import ExamReview, ExamSession, ExamTimeoutError
from grader.quiz.terminal.prompt import QUIT_COMMANDS, prompt_for_answer, read_line

COMMANDS = {
    **dict.fromkeys(("", "next", "n", "skip", "s"), "next"),
    **dict.fromkeys(("previous", "prev", "p", "back"), "previous"),
    **dict.fromkeys(("list", "l"), "list"),
    **dict.fromkeys(("finish", "submit", "done"), "finish"),
    **dict.fromkeys(("help", "?"), "help"),
    "clear": "clear",
}
HELP_TEXT = (
    "Type your answer, or: next (Enter), previous (p), go NUMBER, list (l), clear, finish, help "
    "(?). You can change any answer until you finish. quit (q) stops the clock and keeps the exam."
)


def run_exam(exam: ExamSession) -> None:
    click.secho(wrap_prose(HELP_TEXT), dim=True)
    try:
        is_submitted = _run_question_loop(exam)
    except KeyboardInterrupt:
        is_submitted = False
    except ExamTimeoutError:
        exam.save()  # another window may have paused the exam before the timeout
        is_submitted = not exam.remaining_seconds
        click.secho("\nTime is up." if is_submitted else "\nPaused in another window.", bold=True)
    if is_submitted:
        show_review(exam.finish(), include_correct=False)
    else:
        exam.set_paused(True)
        remaining = format_duration(exam.remaining_seconds)
        click.echo(f"The exam is saved, with {remaining} left. Resume it with `grader quiz exam`.")


def show_review(review: ExamReview, include_correct: bool) -> None:
    from grader.quiz.render.report_text import format_exam_score  # imports Rich, which is slow

    click.echo(f"\n{format_exam_score(review)}")
    shown = [
        (number, question)
        for number, question in enumerate(review.questions, 1)
        if include_correct or not question.grade.is_correct
    ]
    for number, question in shown:
        prompt = f"\nPress Enter to review question {number}, or q to stop. "
        if sys.stdin and sys.stdin.isatty() and read_line(prompt).lower() in QUIT_COMMANDS:
            break
        click.echo(f"\n{format_graded_question(number, question)}")
    if not include_correct:
        click.echo("\nGo through the whole paper again with `grader quiz exam --review`.")


def _run_question_loop(exam: ExamSession) -> bool:
    """Return True when the student submits the exam, and False if they pause it."""
    question_count = len(exam.paper)
    jump_commands = {
        f"{word}{index + 1}": str(index)
        for index in range(question_count)
        for word in ("go ", "go", "#")
    }
    index = exam.answers.index(None) if None in exam.answers else question_count
    while True:
        exam.set_paused(False)  # also stores the elapsed time
        with _enforce_time_limit(exam):
            if index < question_count:
                _show_question(exam, index)
                result = prompt_for_answer(exam.paper[index], COMMANDS | jump_commands)
                command = result.command
            else:
                command = _prompt_at_overview(exam, jump_commands)
            if command == "finish" and not _confirm_submission(exam):
                continue
        if command in ("finish", "quit"):
            return command == "finish"
        if command is None:
            exam.submit_answer(index, result.value)
            click.echo(format_labelled_answer("Saved:", exam.paper[index], result.value))
        elif command == "clear":
            exam.submit_answer(index, None)
        if command == "help":
            click.echo(wrap_prose(HELP_TEXT))
        elif command in (None, "next", "previous"):
            index = max(0, index - 1) if command == "previous" else index + 1
        elif command != "clear":
            index = question_count if command == "list" else int(command or 0)


def _show_question(exam: ExamSession, index: int) -> None:
    variant, answer = exam.paper[index], exam.answers[index]
    title = f"{index + 1} of {len(exam.paper)} · {variant.topic}"
    click.echo(f"\n{format_heading(title, f'{format_duration(exam.remaining_seconds)} left')}")
    click.echo(f"\n{format_question(variant)}")
    if answer is not None:
        click.echo(format_labelled_answer("Your answer so far:", variant, answer))


def _prompt_at_overview(exam: ExamSession, jump_commands: dict[str, str]) -> str:
    click.echo(
        f"\n{format_heading('Your answers', f'{format_duration(exam.remaining_seconds)} left')}\n"
    )
    topic_width = max(len(variant.topic) for variant in exam.paper)
    for number, (variant, answer) in enumerate(zip(exam.paper, exam.answers), 1):
        text = "(not answered)" if answer is None else variant.answer_type.format_answer(answer)
        click.echo(wrap_prose(text, f"{number:4}  {variant.topic:{topic_width}}  "))
    commands = QUIT_COMMANDS | jump_commands
    commands |= {text: name for text, name in COMMANDS.items() if name in ("previous", "finish")}
    while True:
        text = read_line("\nType a question's number to go back to it, finish or quit.\n> ").lower()
        if command := commands.get(text) or commands.get(f"go {text}"):
            return command


def _confirm_submission(exam: ExamSession) -> bool:
    unanswered = [str(number) for number, answer in enumerate(exam.answers, 1) if answer is None]
    if not unanswered:
        return True
    summary = f"{pluralize(len(unanswered), 'question')} without an answer"
    click.echo(wrap_prose(f"{summary}: {format_list(unanswered)}."))
    return read_line("Finish all the same? [y/N] ").lower() in ("y", "yes")


@contextmanager
def _enforce_time_limit(exam: ExamSession) -> Iterator[None]:
    """Raise ExamTimeoutError in the block when the time limit expires.

    Windows has no SIGALRM, so there the limit is checked at the next answer.
    """

    def raise_timeout(*_: object) -> None:
        raise ExamTimeoutError

    if not (seconds := exam.remaining_seconds):
        raise ExamTimeoutError
    if sys.platform == "win32":
        yield
        return
    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
