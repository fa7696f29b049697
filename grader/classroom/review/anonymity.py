"""Hiding a student's name and ids in what the review page shows of their work."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from grader.classroom.stored_results import StoredResult

PLACEHOLDER = "[student]"
MIN_ID_LENGTH = 5  # a shorter id, such as `x1` or `100`, could be part of the code


def create_mask(members: Iterable[StoredResult]) -> Callable[[str], str]:
    """Return a function that replaces the full names and ids of `members` in a text.

    One word or a short id is replaced only in a path, since `max` may be a student or a function.
    """
    anywhere, in_paths = set[str](), set[str]()
    for result, _, entry in members:
        student, name = result.student or "", result.name or ""
        surname, _, given_name = name.partition(",")
        ids = [student, *(entry.ids if entry else ())]
        for text in filter(None, map(str.strip, (*ids, name, f"{given_name} {surname}"))):
            is_distinctive = len(text) >= MIN_ID_LENGTH and not text.isalpha()
            (anywhere if is_distinctive else in_paths).add(text)
        in_paths.update(re.findall(r"[^\W_]{3,}", f"{student} {name}"))
    path_end = (
        r"(?=[\w() -]{0,80}(?:/\w[^\s/]{0,80})*\.(?:py|ipynb|pdf|md|txt|zip|png|jpe?g|docx?)\b)"
    )
    patterns = [
        rf"(?<![^\W_]){re.escape(text)}(?![^\W_]){'' if text in anywhere else path_end}"
        for text in sorted(anywhere | in_paths, key=len, reverse=True)
    ]
    pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
    return lambda text: pattern.sub(PLACEHOLDER, text)
