"""The Flask application, its home page and its server."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any

from flask import Flask, Response, render_template, send_file
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import Forbidden, HTTPException, SecurityError
from werkzeug.serving import BaseWSGIServer

from grader.core.errors import GraderError
from grader.core.local_server import create_local_server, install_request_guard
from grader.core.text import format_list
from grader.quiz.render import question_html
from grader.quiz.render.figure_html import render_frame
from grader.quiz.render.macros import SHARED_FILTERS, SHARED_GLOBALS, SHARED_TESTS
from grader.quiz.render.score_text import format_duration
from grader.quiz.study import defaults
from grader.quiz.study.exam import ExamSession
from grader.quiz.study.report import build_report
from grader.quiz.study.schedule import get_current_time
from grader.quiz.web import exam, practice
from grader.quiz.web.fields import format_fields
from grader.quiz.web.state import AppState, get_state

DEFAULT_PORT = 8642
STATIC_MAX_AGE = 300  # seconds for which a browser may cache static files


def create_app(state: AppState) -> Flask:
    app = Flask(__name__)
    app.extensions["state"] = state
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = STATIC_MAX_AGE
    install_request_guard(app)
    app.add_url_rule("/", view_func=show_home)
    app.add_url_rule("/quiz.css", view_func=send_stylesheet)
    app.register_blueprint(practice.blueprint)
    app.register_blueprint(exam.blueprint)
    for error_class in (HTTPException, GraderError, OSError):
        app.register_error_handler(error_class, show_error)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.tests.update(SHARED_TESTS)
    app.jinja_env.globals.update(
        SHARED_GLOBALS, state=state, defaults=defaults, format_fields=format_fields
    )
    app.jinja_env.filters.update(
        SHARED_FILTERS,
        blocks=_mark_safe(question_html.render_blocks),
        prompt=_mark_safe(question_html.render_prompt),
        frame=_mark_safe(render_frame),
        format_duration=format_duration,
        format_list=format_list,
        format_local_time=lambda iso: f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}",
    )
    return app


def show_home() -> ResponseReturnValue:
    unfinished = ExamSession.resume(get_state().store, get_state().exam_clock)
    if unfinished and not unfinished.is_paused:
        unfinished.set_paused(True)
    report = build_report(get_state().quiz, get_state().store.read(), get_current_time())
    return render_template("home.html", report=report, exam=unfinished)


def send_stylesheet() -> Response:
    return send_file(question_html.STYLESHEET_PATH, "text/css")


def show_error(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        if isinstance(error, Forbidden | SecurityError):
            return error  # a rejected origin gets no application page
        return render_template("error.html", text=error.description), error.code or 500
    return render_template("error.html", text=str(error)), 409


def create_server(state: AppState, port: int | None) -> BaseWSGIServer:
    return create_local_server(create_app(state), port, DEFAULT_PORT)


def _mark_safe(render: Callable[[Any], str]) -> Callable[[Any], Markup]:
    """Wrap `render`, which escapes its own output, as a Jinja filter."""
    return lambda value: Markup(render(value))
