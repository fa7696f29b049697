"""A Canvas quiz's file uploads: `NAMEUSER_question_QUESTION_ATTACHMENT_FILE`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from grader.classroom.downloads.layouts.canvas_uploads import (
    CanvasFile,
    build_entries,
    is_name_in_gradebook,
)
from grader.classroom.downloads.reading import (
    GradebookIds,
    ReadContext,
    Reading,
    Support,
    iterate_matches,
    select_matching,
)
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.lms.submitter import CANVAS

NAMES = ("canvas-quiz",)
# Canvas removes `_NUMBER_` from the name, so a prefix that has one is an assignment's.
PATTERN = re.compile(
    r"(?P<name>(?:(?!_\d+_)[^ .A-Z])*?)(?<!\d)(?P<digits>\d{1,24})"
    r"_question_(?P<question>\d+)_(?P<attachment>\d{1,18})_(?P<file>.+)",
    re.DOTALL,
)


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    return select_matching(PATTERN, [node for node in nodes if "_question_" in node.name])


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    files = []
    for node, match in iterate_matches(PATTERN, remove_duplicates(nodes)):
        name, user_id = _split_user_id(match["name"], match["digits"], context.gradebook_ids)
        file = CanvasFile(node, name, user_id, int(match["attachment"]), match["file"])
        files.append(file._replace(question_id=match["question"]))
    evidence = "names contain _question_ and two ids"
    yield Reading("canvas-quiz", CANVAS, build_entries(files), Support.CONFIRMED, evidence)


def _split_user_id(name: str, digits: str, gradebook_ids: GradebookIds) -> tuple[str, str]:
    """Return the name and the user id. Only the gradebook can show that a name ends in digits."""
    splits = [(name + digits[:index], digits[index:]) for index in range(len(digits))]
    return next((s for s in splits if is_name_in_gradebook(*s, gradebook_ids)), splits[0])
