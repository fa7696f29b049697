"""Parsing a date whose month and weekday are named in any language of the Unicode CLDR."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata

from grader.core.text import sanitize_line
from grader.lms.submitter import normalize_identifier

CLOCK_TIME = re.compile(r"(?<!\d)(\d\d?)[:.h](\d\d)(?![\d.:])")
NUMERIC_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?)")
SUFFIXES_OF_24_HOUR_TIMES = ("", "h", "uhr", "uur", "etan")


class CalendarNames(NamedTuple):
    """The normalised names in one language."""

    months: dict[str, int]
    weekdays: dict[str, int]
    hour_offsets: dict[str, int]  # 0 for its "am" and 12 for its "pm"


def parse_localized_time(text: str) -> datetime:
    """Return the time in `text`, which may contain other words.

    Raises ValueError unless every language in which `text` is a valid date gives the same time.
    """
    normalized = normalize_identifier(text)
    times = set()
    if clock := CLOCK_TIME.search(normalized):
        before, after = normalized[: clock.start()], normalized[clock.end() :]
        for day, names in _find_dates(f"{before} {after}"):
            clock_time = _parse_clock_time(int(clock[1]), int(clock[2]), before, after, names)
            if clock_time:  # a related language may have the same month, but another "pm"
                times.add(datetime.combine(day, clock_time))
    if len(times) != 1:
        problem = "has several readings" if times else "is not a date and time that can be read"
        raise ValueError(f"'{sanitize_line(text, 80)}' {problem}")
    return times.pop()


@cache  # a class has few distinct days
def _find_dates(text: str) -> list[tuple[date, CalendarNames]]:
    """Return the readings whose weekday is correct, or else those that have no weekday."""
    confirmed, unconfirmed = [], []
    for names in _load_calendar_names():
        weekdays = {index for name, index in names.weekdays.items() if name in text}
        for year, month, day, is_whole_word in _find_date_fields(text, names):
            with suppress(ValueError):
                if (reading := date(year, month, day)).weekday() in weekdays:
                    confirmed.append((reading, names))
                elif is_whole_word and not weekdays:
                    unconfirmed.append((reading, names))
    return confirmed or unconfirmed


def _find_date_fields(text: str, names: CalendarNames) -> list[tuple[int, int, int, bool]]:
    """Return each (year, month, day), and whether the month's name is free of a case ending."""
    fields = []
    if numeric := NUMERIC_DATE.search(text):
        fields.append((int(numeric[1]), int(numeric[2]), int(numeric[3]), True))
    for name, month in names.months.items():
        if name in text and (match := re.search(rf"(?<!\w){re.escape(name)}(?!\d)", text)):
            remainder = f"{text[: match.start()]} {text[match.end() :]}"
            numbers = sorted(map(int, re.findall(r"\d+", remainder)))
            if len(numbers) == 2 and 1990 < numbers[1] < 2400:  # other calendars are refused
                is_whole_word = not text[match.end() : match.end() + 1].isalpha()
                fields.append((numbers[1], month, numbers[0], is_whole_word))
    return fields


def _parse_clock_time(
    hour: int, minute: int, before: str, after: str, names: CalendarNames
) -> time | None:
    """Return None if the time is invalid, or is followed by an unknown word that may mean "pm"."""
    if 1 <= hour <= 12:
        prefix, suffix = _strip_marker("".join(before.split()[-1:])), _strip_marker(after)
        offset = names.hour_offsets.get(suffix, names.hour_offsets.get(prefix))
        if offset is not None:
            hour = hour % 12 + offset
        elif suffix not in SUFFIXES_OF_24_HOUR_TIMES:
            return None
    return time(hour, minute) if hour < 24 and minute < 60 else None


def _strip_marker(text: str) -> str:
    return re.sub(r"\W", "", normalize_identifier(text))


@cache
def _load_calendar_names() -> list[CalendarNames]:
    languages = []
    for identifier in localedata.locale_identifiers():
        if "_" in identifier:  # a regional variant
            continue
        locale = Locale.parse(identifier)
        months, weekdays = (
            {
                normalize_identifier(name): index
                for context in ("format", "stand-alone")
                for index, name in names[context]["wide"].items()
            }
            for names in (locale.months, locale.days)
        )
        periods = locale.day_periods["format"]["abbreviated"]
        hour_offsets = {"am": 0, "pm": 12}
        hour_offsets |= {_strip_marker(periods.get(key, key)): n for key, n in hour_offsets.items()}
        languages.append(CalendarNames(months, weekdays, hour_offsets))
    return languages
