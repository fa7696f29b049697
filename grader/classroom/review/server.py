"""The Flask application of the review page."""

from __future__ import annotations

import io
import secrets
from pathlib import Path, PurePosixPath

import msgspec
from flask import Blueprint, Flask, Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from grader.classroom.review.documents import build_detail, detect_media_type
from grader.classroom.review.exporter import BackgroundExporter
from grader.classroom.review.pdf import build_inert_pdf
from grader.classroom.review.queues import build_queue, format_label
from grader.classroom.review.requests import DecisionRequest, RubricRequest
from grader.classroom.review.session import ReviewSession
from grader.classroom.stored_attachments import get_attachment_path
from grader.core.errors import GraderError
from grader.core.local_server import SECURITY_HEADERS, install_request_guard
from grader.core.source import MEGABYTE

DEFAULT_PORT = 8643
MAX_REQUEST_BYTES = 32 * MEGABYTE  # a decision on a group repeats its comment for each member
POLICY_HEADER = "Content-Security-Policy"
PAGE_POLICY = f"{SECURITY_HEADERS[POLICY_HEADER]}; img-src 'self' data:"  # a notebook's figures
ATTACHMENT_POLICY = "default-src 'none'; frame-ancestors 'self'"


def create_app(session: ReviewSession, exporter: BackgroundExporter, token: str) -> Flask:
    """Only a request with `token` gets data, since other users of the machine can reach a port."""
    app = Flask(__name__)
    install_request_guard(app)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.register_blueprint(_create_api(session, exporter, token), url_prefix="/api")

    @app.get("/")
    def send_page() -> Response:
        response = app.send_static_file("review.html")
        response.headers[POLICY_HEADER] = PAGE_POLICY
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(GraderError)
    @app.errorhandler(OSError)
    @app.errorhandler(msgspec.DecodeError)
    def send_error(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": str(error)}, 400

    return app


def _create_api(session: ReviewSession, exporter: BackgroundExporter, token: str) -> Blueprint:
    api = Blueprint("api", __name__)

    @api.before_request
    def refresh_session() -> None:
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that `grader review` printed last.")
        session.refresh()
        exporter.request_export(session.version)

    @api.get("/status")
    def send_status() -> ResponseReturnValue:
        return {
            "version": session.version,
            "isCurrent": exporter.is_current,
            "exportError": exporter.error,
        }

    @api.get("/queue")
    def send_queue() -> ResponseReturnValue:
        return build_queue(session, request.args.get("name"))

    @api.get("/detail")
    def send_detail() -> ResponseReturnValue:
        submission = session.get_submission(request.args["key"])
        return build_detail(session, submission, request.args["part"])

    @api.get("/attachment/<key>/<int:index>")
    def send_attachment(key: str, index: int) -> Response:
        submission = session.get_submission(key)
        if not submission.work or index >= len(submission.work.attachments):
            abort(404)
        attachment = submission.work.attachments[index]
        suffix = PurePosixPath(attachment.path).suffix
        response = _send_inert_file(
            get_attachment_path(session.path, attachment.digest).resolve(),
            format_label(session, submission) + suffix * suffix[1:].isalnum(),
        )
        response.headers[POLICY_HEADER] = ATTACHMENT_POLICY
        return response

    @api.post("/decisions")
    def record_decisions() -> ResponseReturnValue:
        changes = msgspec.json.decode(request.get_data(), type=list[DecisionRequest])
        session.record_decisions(changes)
        exporter.request_export(session.version)
        return {}

    @api.post("/rubric")
    def record_rubric_edit() -> ResponseReturnValue:
        session.record_rubric_edit(msgspec.json.decode(request.get_data(), type=RubricRequest))
        exporter.request_export(session.version)
        return {}

    return api


def _send_inert_file(path: Path, name: str) -> Response:
    """Send an image, or a PDF without its scripts. Any other file is only a download."""
    with path.open("rb") as file:
        media_type = detect_media_type(file.read(16))
    if media_type is None or "download" in request.args:
        return send_file(path, "application/octet-stream", as_attachment=True, download_name=name)
    if media_type != "application/pdf":
        return send_file(path, media_type, download_name=name)
    try:
        return send_file(io.BytesIO(build_inert_pdf(path)), media_type, download_name=name)
    except GraderError as error:
        return Response(str(error), mimetype="text/plain")
