"""The pages of a practice session."""

from __future__ import annotations

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.quiz.questions.answers.base import AnswerParseError
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.study.defaults import PRACTICE_QUESTION_COUNT
from grader.quiz.study.practice import PracticeSession, QuestionAttempt
from grader.quiz.web.fields import format_fields, parse_fields, parse_question_count
from grader.quiz.web.state import WebPracticeSession, get_state

blueprint = Blueprint("practice", __name__, url_prefix="/practice")


@blueprint.post("")
def start_practice() -> ResponseReturnValue:
    # A topic's own button posts `only`, which overrides the selected checkboxes.
    names = request.form.getlist("only") or request.form.getlist("topic")
    families = get_state().quiz.select_families(names)
    count, only_mistakes = parse_question_count(PRACTICE_QUESTION_COUNT), "mistakes" in request.form
    practice = PracticeSession(
        get_state().quiz, get_state().store, families, count, only_mistakes=only_mistakes
    )
    if not practice.plan:
        get_state().notices.append("No mistakes from grader check are waiting.")
        return redirect("/", 303)
    session_id = SeededRandom().token()
    get_state().practice_sessions[session_id] = WebPracticeSession(practice)
    return redirect(url_for(".show_question", session_id=session_id, number=1), 303)


@blueprint.route("/<session_id>/<int:number>", methods=["GET", "POST"])
def show_question(session_id: str, number: int) -> ResponseReturnValue:
    session = _get_session(session_id)
    attempt, tries = _get_attempt(session.practice, number), session.tries.setdefault(number, [])
    fields, parse_error = format_fields(attempt.variant, tries[-1][0] if tries else None), None
    if request.method == "POST":
        fields = request.form.getlist("answer")
        try:
            _submit_try(session, attempt, number, fields)
            return redirect(request.path, 303)  # so a reload does not repeat the POST
        except AnswerParseError as error:
            parse_error = str(error)
    return render_template(
        "practice.html",
        session_id=session_id,
        number=number,
        practice=session.practice,
        attempt=attempt,
        tries=tries,
        fields=fields,
        parse_error=parse_error,
    )


@blueprint.get("/<session_id>/summary")
def show_summary(session_id: str) -> ResponseReturnValue:
    return render_template(
        "summary.html", session_id=session_id, attempts=_get_session(session_id).practice.attempts
    )


def _get_session(session_id: str) -> WebPracticeSession:
    if session_id not in get_state().practice_sessions:
        refusal = "This answer was not checked or saved. " if request.method == "POST" else ""
        reason = "The round ended when the hub was stopped. Answers checked before that are saved."
        abort(404, refusal + reason)
    return get_state().practice_sessions[session_id]


def _get_attempt(practice: PracticeSession, number: int) -> QuestionAttempt:
    if number == len(practice.attempts) + 1:
        next(iter(practice), None)
    if not 1 <= number <= len(practice.attempts):
        abort(404, "This round has not come to that question.")
    return practice.attempts[number - 1]


def _submit_try(
    session: WebPracticeSession, attempt: QuestionAttempt, number: int, fields: list[str]
) -> None:
    if attempt.is_finished:
        return
    if "solution" in request.form:
        session.practice.reveal_solution(attempt)
        return
    if (value := parse_fields(attempt.variant, fields)) is None:
        raise AnswerParseError("There is no answer to check yet.")
    tries = session.tries[number]
    if not tries or tries[-1][0] != value:  # a double click must not use up the second try
        tries.append((value, session.practice.submit_answer(attempt, value)))
