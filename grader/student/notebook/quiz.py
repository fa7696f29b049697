"""A practice session under a notebook's cell. Questions are HTML, and answers go to `input`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import click

from grader.core.errors import GraderError
from grader.course.model import Course
from grader.quiz.questions.quiz import Quiz
from grader.quiz.render.macros import load_macros
from grader.quiz.render.question_html import STYLESHEET_PATH, render_blocks, render_prompt
from grader.quiz.render.question_text import (
    format_grade,
    format_labelled_answer,
    format_question,
    format_solution,
)
from grader.quiz.render.score_text import format_practice_summary
from grader.quiz.study.defaults import MAX_QUESTION_COUNT, PRACTICE_QUESTION_COUNT
from grader.quiz.study.practice import PracticeSession, QuestionAttempt
from grader.quiz.study.progress import ProgressStore
from grader.quiz.terminal.practice import COMMANDS, HELP_TEXT
from grader.quiz.terminal.prompt import prompt_for_answer
from grader.student.notebook.output import TEMPLATE_DIRECTORY, display_html, display_notes

MACROS = load_macros(TEMPLATE_DIRECTORY / "quiz.html")
# Nested, so that the quiz's rules do not restyle the notebook.
STYLE = f"<style>.nn-grader {{ {STYLESHEET_PATH.read_text('utf-8')} }}</style>"


def run_quiz(course: Course, topics: Sequence[str], count: int | None, mistakes: bool) -> None:
    count = PRACTICE_QUESTION_COUNT if count is None else count
    if not (isinstance(count, int) and 1 <= count <= MAX_QUESTION_COUNT):
        raise GraderError(
            f"count is {count!r}, expected an integer from 1 to {MAX_QUESTION_COUNT}."
        )
    quiz = Quiz(course, allow_empty=mistakes)  # drills need no family
    store, families = ProgressStore(course, print), quiz.select_families(topics)
    session = PracticeSession(quiz, store, families, count, only_mistakes=mistakes)
    if not session.plan:
        display_notes(["No mistakes from `grader.check()` are waiting. Run `grader.quiz()`."])
        return
    display_notes([HELP_TEXT])
    with suppress(KeyboardInterrupt):
        for number, attempt in enumerate(session, 1):
            variant = attempt.variant
            heading = f"{number} of {len(session.plan)} · {variant.topic}"
            html = MACROS.render_question(heading, attempt, render_prompt(variant))
            display_html(STYLE + str(html), f"{heading}\n\n{format_question(variant)}")
            if not _run_attempt(session, attempt):
                break
    print(click.unstyle(format_practice_summary(session.attempts)))


def _run_attempt(session: PracticeSession, attempt: QuestionAttempt) -> bool:
    """Prompt until `attempt` is finished or skipped. Returns False if the student quits."""
    variant = attempt.variant
    while not attempt.is_finished:
        prompt = "Second try: " if attempt.grades else "Answer: "
        result = prompt_for_answer(
            variant, COMMANDS, prompt, _read_input, lambda message: display_notes([message])
        )
        if result.command in ("quit", "skip"):
            return result.command == "skip"
        if result.command == "help":
            display_notes([HELP_TEXT])
        elif result.command == "solution":
            session.reveal_solution(attempt)
        else:
            grade = session.submit_answer(attempt, result.value)
            verdict = "Not right." if attempt.is_finished else "Not yet."
            answer = format_labelled_answer("Read as:", variant, result.value, grade.wrong_indices)
            html = MACROS.render_grade(variant, result.value, grade, verdict)
            display_html(html, f"{answer}\n{format_grade(grade, verdict)}")
    html = MACROS.render_solution(variant, render_blocks(variant.solution))
    display_html(html, format_solution(variant))
    return True


def _read_input(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except (EOFError, NotImplementedError):  # the latter if the notebook runs without a frontend
        return "quit"
