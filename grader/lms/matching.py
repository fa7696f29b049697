"""Matching individual submitters to gradebook rows by id. A name alone never matches."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from grader.core.errors import GraderError
from grader.core.text import format_list, sanitize_line
from grader.lms.gradebook import Gradebook, GradebookRow, RowsByStudent
from grader.lms.submitter import CANVAS, MOODLE, Submitter, normalize_identifier

RowIndex = Mapping[str, Mapping[int, GradebookRow]]  # by identifier, then by line


def match_individuals(gradebook: Gradebook, submitters: Sequence[Submitter]) -> RowsByStudent:
    """Return the row of each submitter that has one.

    Raises GraderError if a submitter matches several rows, or a row several submitters.
    """
    rows = gradebook.student_rows
    rows_by_id = _index_rows((row.id, row) for row in rows)
    rows_by_alias = _index_rows((alias, row) for row in rows for alias in _list_aliases(row))
    candidates: RowsByStudent = {}
    external_submitters = []
    for submitter in submitters:
        if submitter.lms == gradebook.lms:
            candidates[submitter.student] = _find_rows(rows_by_id, submitter.ids[:1])
        elif submitter.lms not in (CANVAS, MOODLE):  # their ids are meaningless in another LMS
            candidates[submitter.student] = _find_rows(rows_by_alias, _list_ids(submitter))
            external_submitters.append(submitter)
    if gradebook.lms == CANVAS:
        candidates |= _match_internal_ids(gradebook, external_submitters, candidates, rows_by_id)
    candidates |= _match_logins(external_submitters, candidates, rows_by_alias)
    matches = {student: rows for student, rows in candidates.items() if rows}
    _require_one_to_one(gradebook, matches)
    return matches


def split_name(name: str) -> set[str]:
    """Return the words of `name`, whose order differs between systems."""
    return set(re.findall(r"[^\W_]+", normalize_identifier(name)))


def _list_aliases(row: GradebookRow) -> list[str]:
    return [*row.aliases, *(alias.partition("@")[0] for alias in row.aliases)]


def _list_ids(submitter: Submitter) -> Sequence[str]:
    return submitter.ids or [submitter.student]


def _index_rows(pairs: Iterable[tuple[str, GradebookRow]]) -> RowIndex:
    index = defaultdict[str, dict[int, GradebookRow]](dict)
    for identifier, row in pairs:
        if identifier:
            index[normalize_identifier(identifier)][row.row.line] = row
    return index


def _find_rows(index: RowIndex, identifiers: Iterable[str]) -> list[GradebookRow]:
    rows: dict[int, GradebookRow] = {}
    for identifier in identifiers:
        rows.update(index.get(normalize_identifier(identifier), {}))
    return list(rows.values())


def _match_internal_ids(
    gradebook: Gradebook,
    submitters: Sequence[Submitter],
    by_alias: RowsByStudent,
    rows_by_id: RowIndex,
) -> RowsByStudent:
    """Return the matches by Canvas's own id, if numbered submissions are named by that id.

    If the numbers also match student numbers, one reading must account for every submission.
    """
    numbered = [s.student for s in submitters if not s.lms and s.student.isdecimal()]
    by_id = {student: _find_rows(rows_by_id, [student]) for student in numbered}
    id_matches = [student for student in numbered if by_id[student]]
    alias_count = sum(bool(by_alias[student]) for student in numbered)
    if not alias_count:  # a few numbers of another kind may equal Canvas ids by coincidence
        return by_id if 2 * len(id_matches) > len(numbered) else {}
    conflicts = [student for student in id_matches if by_id[student] != by_alias[student]]
    if not conflicts or len(id_matches) < alias_count == len(numbered):
        return {}
    if alias_count < len(id_matches) == len(numbered):
        return by_id
    student = conflicts[0]
    alias_reading = f" of {by_alias[student][0].label}" if by_alias[student] else ""
    raise GraderError(
        f"The submissions' numbers match both Canvas ids and student numbers in "
        f"{gradebook.table.name}: {student} could be the Canvas id of {by_id[student][0].label} "
        f"or the student number{alias_reading}. Name the submissions by login or email."
    )


def _match_logins(
    submitters: Sequence[Submitter], matches: RowsByStudent, rows_by_alias: RowIndex
) -> RowsByStudent:
    """Match `bo@example.edu` to the login `bo`, in a row that has no email.

    The address must not be a private one: the names must agree, or the domain must be the
    class's only one, or be that of a submitter who matched by another id.
    """
    emails = {
        submitter: normalize_identifier(identifier).partition("@")[::2]
        for submitter in submitters
        for identifier in _list_ids(submitter)
        if "@" in identifier
    }
    rows = {submitter: _find_rows(rows_by_alias, [emails[submitter][0]]) for submitter in emails}
    domains = {domain for _, domain in emails.values()}
    if len(domains) > 1:
        domains = {emails[s][1] for s in emails if rows[s] and rows[s] == matches[s.student]}

    def is_same_person(submitter: Submitter, row: GradebookRow) -> bool:
        has_same_name = bool(row.name) and split_name(submitter.name) == split_name(row.name)
        has_email = any("@" in alias for alias in row.aliases)
        return has_same_name or (emails[submitter][1] in domains and not has_email)

    return {
        submitter.student: [row for row in rows[submitter] if is_same_person(submitter, row)]
        for submitter in emails
        if not matches[submitter.student]
    }


def _require_one_to_one(gradebook: Gradebook, matches: RowsByStudent) -> None:
    students_by_line: dict[int, str] = {}
    for student, rows in matches.items():
        if len(rows) > 1:
            choices = format_list((f"{row.label} on line {row.row.line}" for row in rows[:5]), "or")
            raise GraderError(
                f"In {gradebook.table.name}, '{sanitize_line(student)}' could be {choices}: "
                "correct the id in the submissions, or delete the other row."
            )
        if (other := students_by_line.setdefault(rows[0].row.line, student)) != student:
            raise gradebook.table.build_error(
                rows[0].row,
                f"{rows[0].label} matches two submissions, '{sanitize_line(other)}' and "
                f"'{sanitize_line(student)}': remove or rename one.",
            )
