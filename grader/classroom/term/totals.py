"""Computing each student's total from the sources that term.toml lists."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.classroom.term.allocation import Category, Item, allocate_slip_days
from grader.classroom.term.config import TermConfig
from grader.classroom.term.directories import read_output_directory
from grader.classroom.term.join import Person, PersonIndex, list_name_forms
from grader.classroom.term.records import AssignmentScores, Score, Source, Status
from grader.classroom.term.tables import (
    list_gradebook_records,
    read_roster_source,
    read_score_table,
)
from grader.core.errors import GraderError
from grader.core.schema import Number
from grader.core.text import format_truncated_list, sanitize_line
from grader.lms.gradebook import Gradebook, RowsByStudent
from grader.lms.submitter import CANVAS


class AssignmentTotal(msgspec.Struct):
    name: str
    status: Status
    score: Number | None  # after its slip days. None if unmarked or excused
    max_score: Number
    slip_days: int = 0
    dropped: bool = False


class StudentTotal(msgspec.Struct):
    student: str
    name: str | None
    total: Number | None  # out of 100. None while any assignment is unmarked
    slip_days: int
    missing: list[str]
    assignments: list[AssignmentTotal]


class Term(NamedTuple):
    config: TermConfig
    assignments: list[AssignmentScores]
    totals: list[StudentTotal]
    scores: list[list[Score]]  # by student as in `totals`, then by assignment
    gradebook_rows: RowsByStudent
    warnings: list[tuple[str, str]]  # (subject, message)


def compute_term(config: TermConfig, base_directory: Path, gradebook: Gradebook | None) -> Term:
    """Read every source and return the totals. Paths are relative to `base_directory`."""
    assignments = [
        read_score_table(base_directory / item.scores, item)
        if item.scores
        else read_output_directory(
            base_directory / (item.results or ""),
            item.label,
            min(item.slip_days, config.slip_days) if item.weight else 0,
        )
        for item in config.assignments
    ]
    sources = [assignment.source for assignment in assignments]  # first, so that indexes agree
    sources += [a.gradebook or Source("", []) for a in assignments]
    if config.roster:
        sources.append(read_roster_source(base_directory / config.roster))
    rows = list(list_gradebook_records(gradebook)) if gradebook else []
    sources.append(Source("the gradebook", [record for _, record in rows], is_roster=bool(rows)))
    index = PersonIndex(sources, config)
    people = [
        person
        for person in index.people
        if any(i < len(assignments) or sources[i].is_roster for i in person.records)
    ]
    _require_group_members(people, assignments)
    excused = [{index.find_person(s, "excused") for s in a.excused} for a in config.assignments]
    rows_by_record = {id(record): row for row, record in rows}
    term = Term(config, assignments, [], [], {}, [])
    for student, person in sorted(_label_people(people, sources).items()):
        scores = [_get_score(person, i, len(assignments), excused[i]) for i in range(len(excused))]
        term.scores.append(scores)
        term.totals.append(_compute_total(term, student, _get_name(person), scores))
        if record := person.records.get(len(sources) - 1):
            term.gradebook_rows[student] = [rows_by_record[id(record)]]
        if config.roster and len(sources) - 2 not in person.records:
            term.warnings.append((student, "Is not in the roster."))
        if all(score.status == "excused" for score in scores):
            term.warnings.append((student, "Is excused from everything, so has no total."))
    return term


def _get_score(person: Person, index: int, assignment_count: int, excused: set[Person]) -> Score:
    record, gradebook_record = (person.records.get(i) for i in (index, assignment_count + index))
    score = (record and record.score) or Score("missing")
    if person in excused or (gradebook_record and gradebook_record.score):
        return Score("excused", mistakes=score.mistakes)
    return score


def _compute_total(term: Term, student: str, name: str, scores: Sequence[Score]) -> StudentTotal:
    config, parts = term.config, []
    indexes_by_category, weights = defaultdict[str, list[int]](list), defaultdict[str, float](float)
    for index, (item, assignment, score) in enumerate(
        zip(config.assignments, term.assignments, scores)
    ):
        points = score.points[0] if score.points else 0 if score.status == "missing" else None
        parts.append(
            AssignmentTotal(assignment.source.label, score.status, points, assignment.max_score)
        )
        weights[item.category] += item.weight
        if item.weight and score.status != "excused":
            indexes_by_category[item.category].append(index)
    missing = [part.name for part in parts if part.status == "missing"]
    if not indexes_by_category or any(score.status == "unmarked" for score in scores):
        return StudentTotal(student, name or None, None, 0, missing, parts)

    def build_item(index: int) -> Item:
        fractions = [points / parts[index].max_score for points in scores[index].points]
        return Item(config.assignments[index].weight, fractions or [0])

    categories = [
        Category(
            weights[category], [*map(build_item, indexes)], config.drop_counts.get(category, 0)
        )
        for category, indexes in indexes_by_category.items()
    ]
    allocation = allocate_slip_days(categories, config.slip_days)
    for indexes, choices in zip(indexes_by_category.values(), allocation.choices):
        for index, days in zip(indexes, choices):
            parts[index].dropped = days is None
            if days:
                parts[index].slip_days, parts[index].score = days, scores[index].points[days]
    total, slip_days = round(100 * allocation.total, 2), sum(part.slip_days for part in parts)
    return StudentTotal(student, name or None, total, slip_days, missing, parts)


def _label_people(people: Sequence[Person], sources: Sequence[Source]) -> dict[str, Person]:
    """Return the people by their first label, with its source where two have the same."""
    counts = Counter(person.first_record[1].label for person in people)
    labelled = {}
    for person in people:
        index, (label, *_) = person.first_record
        labelled[label if counts[label] == 1 else f"{label} ({sources[index].label})"] = person
    if len(labelled) < len(people):
        label = sanitize_line(counts.most_common(1)[0][0])
        raise GraderError(f"Several students are written as '{label}': give each their own id.")
    return labelled


def _get_name(person: Person) -> str:
    """Prefer a name with spaces to one that Canvas has compacted."""
    names = [record.name for _, record in sorted(person.records.items()) if record.name]
    return max(names, key=lambda name: " " in name, default="")


def _require_group_members(people: Sequence[Person], assignments: list[AssignmentScores]) -> None:
    """Refuse a Canvas group assignment without --groups, whose other members would get 0."""
    # Both assignments of a pair disagree, and the one of groups has fewer submissions.
    for index, assignment in sorted(enumerate(assignments), key=lambda a: len(a[1].source.records)):
        matches, has_absent = {}, False
        for person in people:
            if (record := person.records.get(index)) is None:
                has_absent = True
                continue
            name, _, user_id = record.label.rpartition("_")
            others = [r.name for i, r in person.records.items() if i != index and r.name]
            if name and (CANVAS, user_id) in record.keys and others:
                forms = {form for other in others for form in list_name_forms(other)}
                matches[record.label] = bool(forms & list_name_forms(name))
        if has_absent and matches and 2 * sum(matches.values()) <= len(matches):
            labels = format_truncated_list([label for label in matches if not matches[label]])
            raise GraderError(
                f"In {assignment.source.label}, {labels} are not named after their Canvas users, "
                "so they seem to be groups whose other members would get 0. Grade it again with "
                "--groups."
            )
