"""The schemas of what the review page posts."""

from __future__ import annotations

from typing import Annotated

import msgspec

from grader.classroom.final_results import MAX_COMMENT_LENGTH

MAX_ITEM_LENGTH = 500
Points = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class DecisionRequest(msgspec.Struct, frozen=True):
    key: str  # of the submission
    part: str
    work: str  # the digest of the work that the page showed
    replaces: tuple[str, ...]  # the ids of the decisions that the page showed
    items: tuple[str, ...] = ()
    score: Points | None = None
    bonus: Points = 0
    comment: Annotated[str, msgspec.Meta(max_length=MAX_COMMENT_LENGTH)] = ""


class RubricRequest(msgspec.Struct, frozen=True):
    part: str
    text: Annotated[str, msgspec.Meta(max_length=MAX_ITEM_LENGTH)]
    points: Points
    item: str = ""  # empty for a new item
    replaces: tuple[str, ...] = ()
    deleted: bool = False
