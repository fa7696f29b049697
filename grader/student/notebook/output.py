"""Rich output under a cell. Each output also has a plain-text form, for a terminal's IPython."""

from __future__ import annotations

import base64
import mimetypes
import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2
from click import unstyle
from markupsafe import Markup, escape

from grader.core.result import Result
from grader.core.text import format_points
from grader.grading.feedback.terminal import format_result, format_status, format_subtotal
from grader.student.hints import ExerciseHints
from grader.student.notebook.message_blocks import split_message

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
WIDTH = 100
CODE_SPAN = re.compile(r"`([^`]+)`")


def display_html(html: str, text: str, replaces: str | None = None) -> str:
    """Show `html`, or `text` where that cannot be. Return an id for a later call's `replaces`."""
    bundle = {
        "text/html": str(_load_macros().render_frame(Markup(html))),
        "text/plain": unstyle(text) if os.environ.get("NO_COLOR") else text,
    }
    display, display_id = import_module("IPython.display").display, replaces or os.urandom(8).hex()
    display(bundle, raw=True, display_id=display_id, update=bool(replaces))
    return display_id


def display_result(result: Result, footer: Sequence[str] = (), replaces: str | None = None) -> str:
    text = "\n".join([format_result(result, WIDTH), *footer])
    return display_html(_load_macros().render_result(result, footer), text, replaces)


def display_notes(notes: Sequence[str], warnings: Sequence[str] = ()) -> None:
    text = "\n".join([*(f"Warning: {warning}" for warning in warnings), *notes])
    display_html(_load_macros().render_notes(notes, warnings), text)


def display_hints(found: ExerciseHints) -> None:
    text = f"Hint 1 of {len(found.hints)} for {found.exercise}: {found.hints[0]}"
    if found.hints[1:]:
        text += f"\nFor the next, run `!grader hint {found.exercise} -a {found.assignment} -l 2`."
    display_html(_load_macros().render_hints(found), text)


def display_image(name: str, data: bytes) -> None:
    display_html(_load_macros().render_image(name, _build_data_uri(name, data)), f"Wrote {name}.")


def offer_download(file: Path) -> None:
    uri = _build_data_uri(file.name, file.read_bytes())
    display_html(_load_macros().render_download(file.name, uri), f"The file is {file.resolve()}.")
    if "google.colab" in sys.modules:
        import_module("google.colab.files").download(str(file))


def _build_data_uri(name: str, data: bytes) -> str:
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _render_prose(text: str) -> Markup:
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


@cache
def _load_macros() -> Any:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=_render_prose, points=format_points, blocks=split_message)
    environment.filters.update(status=format_status, subtotal=format_subtotal)
    return environment.get_template("output.html").module
