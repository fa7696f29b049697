"""A loopback server that rejects cross-site requests, since any open page can reach it."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Iterable
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, make_server

from grader.core.errors import GraderError

HOST = "127.0.0.1"
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
MAX_REQUEST_BYTES = 256 * 1024


def create_local_server(app: Flask, port: int | None, default_port: int) -> BaseWSGIServer:
    """Bind to loopback. If `port` is None, prefer `default_port` so that bookmarks work."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    lock = threading.Lock()

    def handle_serially(environ: Any, start_response: Any) -> Iterable[bytes]:
        # Threads stop idle connections from blocking others, but an app's state is not thread-safe.
        with lock:
            return app(environ, start_response)

    with _open_listener(port, default_port) as listener:
        return make_server(
            HOST, listener.getsockname()[1], handle_serially, True, fd=listener.fileno()
        )


def _open_listener(port: int | None, default_port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, default_port if port is None else port))
    except OSError:
        if port is None:
            return socket.create_server((HOST, 0))
        raise GraderError(f"Port {port} is taken or not allowed: choose another.") from None


def install_request_guard(app: Flask) -> None:
    # TRUSTED_HOSTS prevents DNS rebinding: such a request still has the other site's Host.
    app.config.update(
        TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES
    )
    app.before_request(_reject_cross_site_request)
    app.after_request(_add_headers)


def _reject_cross_site_request() -> None:
    own_origin = request.host_url.rstrip("/")
    is_same_origin = request.headers.get("Origin", own_origin) == own_origin
    is_same_origin &= request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    is_navigation = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    if not is_same_origin and not (is_navigation and request.path == "/"):
        abort(403, "This page takes no requests from other sites.")


def _add_headers(response: Response) -> Response:
    for name, value in SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers.setdefault("Cache-Control", "no-store")  # so Back reloads the page
    return response
