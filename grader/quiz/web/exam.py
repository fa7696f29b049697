"""The pages of a timed exam and of its review."""

from __future__ import annotations

import json
from collections.abc import Sequence

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from grader.quiz.questions.answers.base import AnswerParseError
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import Variant
from grader.quiz.study import defaults
from grader.quiz.study.exam import ExamReview, ExamSession
from grader.quiz.web.fields import format_fields, parse_fields, parse_question_count, parse_setting
from grader.quiz.web.state import get_state

blueprint = Blueprint("exam", __name__, url_prefix="/exam")


@blueprint.post("")
def start_exam() -> ResponseReturnValue:
    if get_state().store.read().exam and "replace" not in request.form:
        get_state().notices.append("An exam is already under way. Resume it, or replace it.")
        return redirect("/", 303)
    families = get_state().quiz.select_families(request.form.getlist("topic"))
    count = parse_question_count(defaults.EXAM_QUESTION_COUNT, field_index=-1)
    minutes = parse_setting(
        "minutes", defaults.MINUTES_PER_QUESTION * count, defaults.MAX_EXAM_MINUTES
    )
    state = get_state()
    exam = ExamSession.start(
        state.quiz, state.store, families, count, minutes, clock=state.exam_clock
    )
    exam.set_paused(True)  # until its first page is requested
    return redirect(url_for(".show_question", exam_id=exam.id, number=1), 303)


@blueprint.get("")
def resume_exam() -> ResponseReturnValue:
    if (exam := ExamSession.resume(get_state().store)) is None:
        return redirect("/")
    if None in exam.answers:
        return redirect(
            url_for(".show_question", exam_id=exam.id, number=exam.answers.index(None) + 1)
        )
    return redirect(url_for(".show_answers", exam_id=exam.id))


@blueprint.route("/<exam_id>/<int:number>", methods=["GET", "POST"])
def show_question(exam_id: str, number: int) -> ResponseReturnValue:
    exam = _require_running_exam(exam_id)
    variant, parse_error = _get_variant(exam, number), None
    fields = format_fields(variant, exam.answers[number - 1])
    if request.method == "POST":
        fields = request.form.getlist("answer")
        _, parse_error = _store_posted_answer(exam, number)
    # An invalid answer blocks navigation once; the second submission proceeds without it.
    if request.method == "POST" and parse_error in (None, request.form.get("warned")):
        return _navigate_to(exam, request.form.get("go", ""))
    return render_template(
        "exam.html",
        exam=exam,
        number=number,
        fields=fields,
        baseline=json.dumps(_parse_answer(variant, fields)[0]),
        parse_error=parse_error,
    )


@blueprint.post("/<exam_id>/<int:number>/save")
def save_answer(exam_id: str, number: int) -> ResponseReturnValue:
    """Autosave from the page's script, so that typed input counts when the time limit expires."""
    exam = _require_active_exam(exam_id)
    value, parse_error = _store_posted_answer(exam, number)
    answer_type, saved = exam.paper[number - 1].answer_type, exam.answers[number - 1]
    return _describe_clock(exam) | {
        "saved": None if saved is None else answer_type.format_answer(saved),
        "baseline": json.dumps(value),
        "problem": parse_error,
    }


@blueprint.post("/<exam_id>/clock")
def record_heartbeat(exam_id: str) -> ResponseReturnValue:
    return _describe_clock(_require_active_exam(exam_id))


@blueprint.route("/<exam_id>/answers", methods=["GET", "POST"])
def show_answers(exam_id: str) -> ResponseReturnValue:
    exam = _require_running_exam(exam_id)
    if request.method == "POST":
        return _navigate_to(exam, request.form.get("go", ""))
    return render_template("answers.html", exam=exam)


@blueprint.get("/review")
def show_review() -> ResponseReturnValue:
    if (last_exam := get_state().store.read().last_exam) is None:
        abort(404, "You have not finished an exam yet.")
    return render_template(
        "review.html", review=ExamReview.from_record(last_exam), time_limit=last_exam["seconds"]
    )


def _require_active_exam(exam_id: str) -> ExamSession:
    """Return the exam `exam_id`. If it has finished, abort with a redirect to its review."""
    exam = get_state().load_active_exam()
    if exam and exam.id == exam_id:
        if exam.remaining_seconds:
            return exam
        exam.finish()
    if (last_exam := get_state().store.read().last_exam) and last_exam["id"] == exam_id:
        abort(redirect(url_for(".show_review"), 303))
    abort(404, "This exam has been replaced in another window.")


def _require_running_exam(exam_id: str) -> ExamSession:
    """Return the exam `exam_id`, unpaused. A script's background request must not call this."""
    if (exam := _require_active_exam(exam_id)).is_paused:
        exam.set_paused(False)
    return exam


def _describe_clock(exam: ExamSession) -> dict[str, object]:
    return {"left": exam.remaining_seconds, "paused": exam.is_paused}


def _get_variant(exam: ExamSession, number: int) -> Variant:
    if not 1 <= number <= len(exam.paper):
        abort(404, "This exam has no such question.")
    return exam.paper[number - 1]


def _parse_answer(variant: Variant, fields: Sequence[str]) -> tuple[AnswerValue, str | None]:
    """Return (answer, error message). The answer is None if `fields` is blank or invalid."""
    try:
        return parse_fields(variant, fields), None
    except AnswerParseError as error:
        return None, str(error)


def _store_posted_answer(exam: ExamSession, number: int) -> tuple[AnswerValue, str | None]:
    """Parse the posted answer as `_parse_answer` does, and store it if the student changed it.

    Invalid input clears the stored answer, which would otherwise be an autosaved prefix of it.
    The field `baseline` is the answer that the page last loaded or sent. Comparing with it keeps
    a stale page from overwriting what another window has stored since.
    """
    is_cleared = request.form.get("go") == "clear"
    fields = [] if is_cleared else request.form.getlist("answer")
    value, parse_error = _parse_answer(_get_variant(exam, number), fields)
    if is_cleared or json.dumps(value) != request.form.get("baseline"):
        exam.submit_answer(number - 1, value)
    return value, parse_error


def _navigate_to(exam: ExamSession, target: str) -> Response:
    if target == "finish":
        exam.finish()
        return redirect(url_for(".show_review"), 303)
    if target == "pause":
        exam.set_paused(True)
        return redirect("/", 303)
    if target in map(str, range(1, len(exam.paper) + 1)):
        return redirect(url_for(".show_question", exam_id=exam.id, number=int(target)), 303)
    return redirect(
        request.path if target == "clear" else url_for(".show_answers", exam_id=exam.id), 303
    )
