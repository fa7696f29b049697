"""Session summaries, exam reviews and the topic list as terminal text."""

from __future__ import annotations

import math
from collections.abc import Sequence

from click import style

from grader.core.text import format_list
from grader.quiz.questions.quiz import Quiz
from grader.quiz.render.question_text import (
    format_grade,
    format_heading,
    format_labelled_answer,
    format_question,
    format_solution,
    wrap_prose,
)
from grader.quiz.study.exam import GradedQuestion
from grader.quiz.study.practice import QuestionAttempt


def format_duration(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(math.ceil(seconds), 60))


def format_practice_summary(attempts: Sequence[QuestionAttempt]) -> str:
    answered = [attempt for attempt in attempts if attempt.grades]
    if not answered:
        return "Nothing was answered, so your progress is as it was."
    missed = [attempt for attempt in answered if not attempt.grades[0].is_correct]
    second_try_count = sum(attempt.grades[-1].is_correct for attempt in missed)
    score = f"{len(answered) - len(missed)} of {len(answered)} right at the first try"
    lines = [
        format_heading("Round over"),
        score + (f", and {second_try_count} at the second." if second_try_count else "."),
    ]
    if families := [attempt.plan.family for attempt in missed if attempt.plan.family]:
        names = format_list(dict.fromkeys(families))
        lines.append(wrap_prose(f"Coming back soon, with new numbers: {names}."))
    if any(attempt.plan.code_mistakes for attempt in missed):
        lines.append("The mistakes that you missed stay in `grader quiz --mistakes`.")
    return "\n".join([*lines, "See where you stand with `grader quiz progress`."])


def format_graded_question(number: int, question: GradedQuestion) -> str:
    variant, grade = question.variant, question.grade
    if question.answer is None:
        verdict = format_grade(grade, "Not answered.")
    else:
        answer_text = format_labelled_answer(
            "Your answer:", variant, question.answer, grade.wrong_indices
        )
        verdict = f"{answer_text}\n{format_grade(grade)}"
    heading = format_heading(f"Review of {number} · {variant.topic}", variant.id)
    return "\n\n".join([heading, format_question(variant), verdict, format_solution(variant)])


def format_topics(quiz: Quiz) -> str:
    lines = []
    for topic, title in quiz.topics.items():
        families = ", ".join(family.name for family in quiz.select_families([topic]))
        lines += [f"{style(topic, bold=True)}: {title}", wrap_prose(families, "    ")]
    return "\n".join(lines)
