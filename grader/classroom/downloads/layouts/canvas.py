"""A Canvas assignment: `NAME[_LATE]_USER_ATTACHMENT_FILE`.

A group's name may end in a number and a file's name may begin with one, so `group_7_13_503_a.py`
has two splits. A plain class with a common prefix, such as `hw_1_1001_a.py`, also fits.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from grader.classroom.downloads.layouts.canvas_uploads import (
    CanvasFile,
    build_entries,
    group_by_user,
    is_name_in_gradebook,
)
from grader.classroom.downloads.names import is_generic
from grader.classroom.downloads.reading import (
    GradebookIds,
    ReadContext,
    Reading,
    Support,
    iterate_matches,
    select_matching,
)
from grader.classroom.downloads.sections import find_rivals
from grader.classroom.downloads.tree import Node, remove_duplicates
from grader.core.text import format_truncated_list, sanitize_line
from grader.lms.submitter import CANVAS

NAMES = ("canvas", "canvas-groups")
PATTERN = re.compile(
    r"(?:(?P<name>[^ .A-Z-]*?)_)??(?P<late>LATE_)?(?P<id>[1-9]\d*|anon_[A-Za-z0-9]+)"
    r"_(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
GROUP_NUMBER = re.compile(r"_\d+$")
NUMBERED_FILE = re.compile(r"(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?:text|link)\.html", re.S)


def match_nodes(nodes: Sequence[Node]) -> list[Node]:
    return select_matching(PATTERN, nodes)


def find_readings(nodes: Sequence[Node], context: ReadContext) -> Iterator[Reading]:
    """Yield one reading, or both if the gradebook has the user id of both splits of a name."""
    files_by_user = group_by_user(
        CanvasFile(
            node,
            match["name"] or "",
            match["id"],
            int(match["attachment"] or 0),
            match["file"] or match["page"],
            bool(match["late"]),
        )
        for node, match in iterate_matches(PATTERN, remove_duplicates(nodes))
    )
    shifted_by_user = {user: _shift_splits(own) for user, own in files_by_user.items()}
    # A name is shared only by users that could be its numbered groups, such as `group_8_LATE_14`.
    name_counts = Counter(
        name if shifted else GROUP_NUMBER.sub("", name) if GROUP_NUMBER.search(name) else user_id
        for (name, user_id), shifted in shifted_by_user.items()
    )
    short_files, long_files, undecided_names = [], [], []
    for user, own_files in files_by_user.items():
        shifted = shifted_by_user[user]
        is_group = bool(shifted) and _is_numbered_group(
            own_files, shifted, name_counts, context.gradebook_ids
        )
        short_files += shifted if is_group else own_files
        is_requested = bool(shifted) and context.requested_layout == "canvas-groups"
        long_files += shifted if is_requested or is_group is not False else own_files
        if is_group is None:
            undecided_names.append(own_files[0].node.name)
    support, evidence = _assess_names(short_files, context)
    if undecided_names:
        example = sanitize_line(undecided_names[0], 80)
        evidence = f"the first number in {example} is the user id"
    yield Reading("canvas", CANVAS, build_entries(short_files), support, evidence)
    if undecided_names or context.requested_layout == "canvas-groups":
        evidence = "the first number ends a group's name"
        yield Reading("canvas-groups", CANVAS, build_entries(long_files), support, evidence)


def _shift_splits(files: Sequence[CanvasFile]) -> list[CanvasFile]:
    """Return `files` with the user id moved into the name, or none unless all allow that."""
    shifted = []
    for file in files:
        match = NUMBERED_FILE.fullmatch(file.file_name)
        if not (match and file.attachment_id and file.user_id.isdecimal()) or file.is_late:
            return []
        name = f"{file.name}_{file.user_id}" if file.name else file.user_id
        attachment_id, file_name = int(match["attachment"] or 0), match["file"] or match[0]
        shifted.append(
            CanvasFile(file.node, name, str(file.attachment_id), attachment_id, file_name)
        )
    # A group appears under one member's id in each download.
    user_count = len({(file.node.parent, file.user_id) for file in shifted})
    return shifted if user_count == len({file.node.parent for file in shifted}) else []


def _is_numbered_group(
    files: Sequence[CanvasFile],
    shifted: Sequence[CanvasFile],
    name_counts: Counter[str],
    gradebook_ids: GradebookIds,
) -> bool | None:
    """Return whether `shifted` is the correct split of one user's `files`, or None if unknown."""
    name, user_id = files[0].name, files[0].user_id
    if is_name_in_gradebook(name, user_id, gradebook_ids):
        return False
    if _repeats_attachment_id(files):
        return True
    is_name_shared = name_counts[name] > 1  # two groups never have one name
    if not gradebook_ids.canvas_names:  # both splits give the group the same files and score
        return is_name_shared and len(name_counts) == 1
    is_listed = user_id in gradebook_ids.canvas_names
    if shifted[0].user_id in gradebook_ids.canvas_names:
        return True if is_name_shared or not is_listed else None
    return None if is_listed and is_name_shared else False


def _assess_names(files: Sequence[CanvasFile], context: ReadContext) -> tuple[Support, str]:
    """Return how well `files` fit Canvas, rather than a plain class whose names have numbers."""
    files_by_user, gradebook_ids = group_by_user(files), context.gradebook_ids
    evidence = "names have a user id and an attachment id"
    if any(is_name_in_gradebook(*user, gradebook_ids) for user in files_by_user):
        return Support.CONFIRMED, evidence
    directory_count = len({file.node.parent for file in files})
    is_nested_alone = directory_count > 1 or _has_outer_code(files[0].node, context)
    if is_nested_alone and len({(f.node.parent, f.name) for f in files}) == directory_count:
        return Support.CONTRADICTED, "each directory holds one student"
    name_counts = Counter(name for name, _ in files_by_user)
    repeating = {user: own for user, own in files_by_user.items() if _repeats_file_name(own)}
    if len(name_counts) > 1:
        is_prefix = any(name_counts[name] > 1 for name, _ in repeating)
        if not (is_prefix or len(repeating) == len(files_by_user)):
            return Support.CONFIRMED, evidence
        rivals = [file.node for file in next(iter(repeating.values()))]
    else:
        if repeating or any(map(_repeats_attachment_id, files_by_user.values())):
            return Support.CONTRADICTED, "Canvas never repeats a file name or an attachment id"
        all_rivals = (
            find_rivals(context.assignment, {f.original_name: f.node for f in own}.values())
            for own in files_by_user.values()
            if len(own) > 1
        )
        if not (rivals := next(filter(None, all_rivals), [])):
            return Support.CONFIRMED, evidence
        if not files[0].name or all(node.is_directory for node in rivals):
            return Support.CONTRADICTED, "Canvas writes files that begin with a name"
    names = format_truncated_list([node.name for node in rivals])
    return Support.POSSIBLE, f"{names} are one student's uploads"


def _has_outer_code(node: Node, context: ReadContext) -> bool:
    """Return whether a directory above `node` has a sibling that may be a student."""
    directory = node.parent
    while directory and directory.parent:
        siblings = (child for child in directory.parent.candidates if child is not directory)
        if any(s.may_contain_code and not is_generic(s, context.assignment.name) for s in siblings):
            return True
        directory = directory.parent
    return False


def _repeats_file_name(files: Sequence[CanvasFile]) -> bool:
    """Canvas adds a suffix to a repeated name, so one download has no repeat for one user."""
    return len({(file.node.parent, file.file_name) for file in files}) < len(files)


def _repeats_attachment_id(files: Sequence[CanvasFile]) -> bool:
    """An archive and its extracted directory have one stem, and count as one attachment."""
    return len({file.attachment_id for file in files}) < len({file.node.stem for file in files})
