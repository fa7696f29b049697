"""Formatting text for messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

MAX_LISTED_NAMES = 5
# Control characters, lone surrogates and direction overrides, but not a new line.
UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def sanitize_text(text: str, limit: int = 300) -> str:
    """Truncate untrusted `text` to `limit` characters, and escape its control characters."""
    truncated = text if len(text) <= limit else text[:limit] + "..."
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], truncated.expandtabs(4))


def sanitize_line(text: str, limit: int = 300) -> str:
    return sanitize_text(text, limit).replace("\n", " ")


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def format_truncated_list(names: Sequence[str]) -> str:
    """List the first MAX_LISTED_NAMES of the untrusted `names`, and count the rest."""
    shown = [sanitize_line(name, 80) for name in names[:MAX_LISTED_NAMES]]
    return format_list(
        [*shown, f"{len(names) - MAX_LISTED_NAMES} more"] if names[MAX_LISTED_NAMES:] else shown
    )


def pluralize(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def format_points(score: float | None) -> str:
    return "-" if score is None else f"{round(score, 2):g}"
