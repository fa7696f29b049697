"""Parsing dates and times that users type. Ambiguous ones are rejected."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from grader.core.text import sanitize_line

# A field that differs between parses with these two defaults is missing from the text.
EARLY_DEFAULT, LATE_DEFAULT = datetime(2000, 1, 1), datetime(2004, 3, 3, 23, 59, 59)
# Such as US/Eastern, Etc/GMT+5 or Japan, but no abbreviation: CET and EST are also zones' names.
ZONE_NAME = re.compile(r"\s\(?([A-Za-z]{2,}(?:/[A-Za-z][\w+-]*)+|[A-Z][a-z]{3,})\)?$")
FORMAT_HINT = "write it like 2026-10-14 23:59, perhaps followed by +02:00 or Europe/Paris"


def parse_time(text: str, *, inclusive: bool = False) -> datetime:
    """Parse `text`. Raises ValueError with a message for the user.

    If `inclusive`, return the last second of the named day or minute, as for a deadline.
    """
    display_text = sanitize_line(text, 60)
    text, named_zone = _split_zone_name(" ".join(text.split()))
    text = re.sub(r"(?:UTC|GMT)(?=[-+]\d)", "", text)  # POSIX inverts that sign
    day_first = not re.match(r"\d{4}", text)
    try:
        early, late, swapped = (
            parser.parse(text, default=default, dayfirst=first, tzinfos=_resolve_zone)
            for default, first in (
                (EARLY_DEFAULT, False),
                (LATE_DEFAULT, False),
                (EARLY_DEFAULT, day_first),
            )
        )
    except (ValueError, OverflowError):
        raise ValueError(f"'{display_text}' is not a date and time: {FORMAT_HINT}") from None
    if early.date() != late.date() or not 1990 < early.year < 3000:
        raise ValueError(f"'{display_text}' is not a whole date: {FORMAT_HINT}")
    if early != swapped:
        raise ValueError(f"'{display_text}' could have the day or the month first: {FORMAT_HINT}")
    if inclusive:
        early = late if early.hour != late.hour else early.replace(second=late.second)
    return early.replace(tzinfo=named_zone or early.tzinfo)


def _split_zone_name(text: str) -> tuple[str, ZoneInfo | None]:
    if match := ZONE_NAME.search(text):
        with suppress(KeyError, ValueError, OSError):
            return text[: match.start()], ZoneInfo(match[1])
        if name := _list_zone_names().get(match[1].lower()):
            return text[: match.start()], ZoneInfo(name)
    return text, None


@cache
def _list_zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _resolve_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:  # abbreviations such as IST and CST are ambiguous
        raise ValueError(name)
    return None if offset is None else timezone(timedelta(seconds=offset)) if offset else UTC
