"""Canvas's roster of a group set. A download names only one member of each group."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import sanitize_line
from grader.lms.id_columns import IdColumns, Identity, find_titled_column, has_title
from grader.lms.submitter import CANVAS, Submitter, normalize_identifier
from grader.lms.table import read_table

GROUP_TITLES = ("groupname", "group")
EXPECTED_FORMAT = "a roster of Canvas groups, with the columns canvas_user_id and group_name"


def match_groups(path: Path, submitters: Sequence[Submitter]) -> dict[str, tuple[Identity, ...]]:
    """Return the members of each submitter that is a group.

    Raises GraderError unless the download and the roster agree on each group's name and member.
    """
    members_by_group = _read_groups(path)
    groups_by_user = {m.canvas_id: g for g, members in members_by_group.items() for m in members}
    group_names = set(map(_compact_name, members_by_group))
    students_by_group: dict[str, str] = {}
    for student, _, lms, ids, *_ in submitters:
        if lms != CANVAS:
            continue
        name, label = _compact_name(student.removesuffix(ids[0])), f"'{sanitize_line(student)}'"
        if (group := groups_by_user.get(ids[0])) is None:
            if name in group_names:
                raise GraderError(
                    f"{label} is named after a group, but user {ids[0]} is in no group in "
                    f"{path}: correct the roster."
                )
            if name + ids[0] in group_names:
                raise GraderError(f"{label} is a group's name: give --layout canvas-groups.")
        elif name != _compact_name(group):
            raise GraderError(
                f"{label} is not named after '{sanitize_line(group)}', the group of user {ids[0]} "
                f"in {path}. Give this assignment's group set, or --groups none if Canvas grades "
                "its members individually."
            )
        elif (other := students_by_group.setdefault(group, student)) != student:
            raise GraderError(
                f"'{sanitize_line(other)}' and {label} are both submissions of the group "
                f"'{sanitize_line(group)}': remove one."
            )
    if not students_by_group:
        raise GraderError(
            f"No submission is from a group in {path}. --groups needs a Canvas download that is "
            "not anonymous."
        )
    return {student: tuple(members_by_group[g]) for g, student in students_by_group.items()}


def _read_groups(path: Path) -> dict[str, list[Identity]]:
    table = read_table(path, lambda cells: has_title(cells, GROUP_TITLES), EXPECTED_FORMAT)
    columns, group_column = IdColumns(table), find_titled_column(table, GROUP_TITLES)
    if not columns.canvas_ids:
        raise GraderError(f"{table.name} is not {EXPECTED_FORMAT}.")
    members_by_group, groups_by_user = defaultdict(list), dict[str, str]()
    for row in table.rows:
        member, group = columns.read_identity(row), row.get_cell(group_column)
        if not (member and group):
            continue
        if not (user_id := normalize_identifier(member.canvas_id)).isdecimal():
            raise table.build_error(row, "its canvas_user_id is not a number.")
        if user_id not in groups_by_user:
            members_by_group[group].append(member._replace(canvas_id=user_id))
        if (other := groups_by_user.setdefault(user_id, group)) != group:
            raise table.build_error(
                row, f"user {user_id} is also in '{sanitize_line(other)}': keep one group."
            )
    return members_by_group


def _compact_name(name: str) -> str:
    return "".join(filter(str.isalnum, normalize_identifier(name)))
