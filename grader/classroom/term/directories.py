"""Reading an output directory's final scores, and every id that it holds for each student."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.final_results import load_final_results, open_output_directory
from grader.classroom.late_penalty import LatePenalty
from grader.classroom.output_directory import GRADEBOOK_FILE, KEY_FILE
from grader.classroom.partial_run import restore_entry
from grader.classroom.reports.mistake_counts import list_mistakes
from grader.classroom.schema import StoredOptions
from grader.classroom.stored_results import StoredResult
from grader.classroom.term.records import AssignmentScores, PersonRecord, Score, Source
from grader.classroom.term.tables import list_gradebook_records
from grader.core.errors import GraderError
from grader.core.text import sanitize_line
from grader.lms.detection import open_gradebook
from grader.lms.gradebook import EXEMPTIONS, GradebookRow
from grader.lms.submitter import BRIGHTSPACE, CANVAS, MOODLE, Submitter, normalize_identifier

# A result without `slip_penalties` has its lateness only in the reason that the student reads.
LATE_DAYS = re.compile(r"Handed in .*, up to (\d+) days? after the deadline")


def read_output_directory(path: Path, label: str, slip_days: int) -> AssignmentScores:
    """Return the scores, each with its value after up to `slip_days` slip days."""
    results, directory = load_final_results(path), open_output_directory(path)
    if not (directory.run_record and (key := directory.load_key())):
        raise GraderError(f"{path / KEY_FILE} is missing or damaged: run `grader grade` again.")
    options = directory.run_record.options
    if any(stored.result.key_fingerprint != key.fingerprint for stored in results.values()):
        raise GraderError(f"A regrade of {path} was interrupted: run `grader grade` again.")
    submitters = {s: _restore_submitter(stored) for s, stored in results.items()}
    rows_by_student, gradebook_source, grade_column = {}, None, None
    if options.gradebook and not (path / GRADEBOOK_FILE).is_file():
        raise GraderError(
            f"{path / GRADEBOOK_FILE} is missing, and it says who is excused and who is in each "
            f"group. Restore {options.gradebook} and run `grader review {path} --update`, or run "
            "`grader grade` again with --gradebook."
        )
    if (path / GRADEBOOK_FILE).is_file():
        gradebook = open_gradebook(path / GRADEBOOK_FILE, directory.assignment, options.column)
        rows_by_student = gradebook.match_rows([*submitters.values()])
        grade_column = gradebook.grade_column
        gradebook_source = Source(
            f"the gradebook of {label}",
            [
                record._replace(
                    keys=[*record.keys, _get_row_key(label, row)],
                    score=Score("excused")
                    if row.row.get_cell(grade_column).lower() in EXEMPTIONS
                    else None,
                )
                for row, record in list_gradebook_records(gradebook)
            ],
        )
    class_record = directory.load_class_record()
    records: list[PersonRecord] = []
    for student, stored in results.items():
        rows = rows_by_student.get(student, [])
        score = _read_score(stored, options, slip_days, label)
        if rows and rows[0].draft_status and class_record:
            score = score if student in class_record.accepted_drafts else Score("unmarked")
        people = _list_people(stored, submitters[student], rows, label)
        records += (person._replace(score=score) for person in people)
    max_score = next(iter(results.values())).result.max_score
    if not max_score:
        raise GraderError(f"{path} is out of no points: remove it from the term.")
    return AssignmentScores(Source(label, records), max_score, gradebook_source, key.hints)


def _restore_submitter(stored: StoredResult) -> Submitter:
    """Version 0.1.0 stored no LMS. Canvas writes a name in lower case without spaces."""
    prefix = (stored.result.student or "").rpartition("_")[0]
    is_canvas = " " not in prefix and prefix == prefix.lower()
    return restore_entry(stored, None, CANVAS if is_canvas else MOODLE).submitters[0]


def _get_row_key(label: str, row: GradebookRow) -> tuple[str, str]:
    return f"row of {label}", str(row.row.line)


def _list_people(
    stored: StoredResult, submitter: Submitter, rows: list[GradebookRow], label: str
) -> Iterator[PersonRecord]:
    """Yield the student, or each member of the group."""
    student, name, lms, ids = submitter
    if stored.entry and stored.entry.members:
        for name, canvas_id, aliases in stored.entry.members:
            keys = [(CANVAS, canvas_id)]
            yield PersonRecord([*aliases, canvas_id][0], name, aliases, keys, is_group_member=True)
    elif len(rows) > 1:
        for row in rows:
            keys = [_get_row_key(label, row)]
            yield PersonRecord([*row.aliases, row.label][0], row.name, (), keys, None, True)
    else:
        keys = [_get_row_key(label, row) for row in rows]
        if lms in (CANVAS, BRIGHTSPACE) and ids and ids[0].isdecimal():
            keys.append((lms, normalize_identifier(ids[0])))
        own_ids = () if lms in (CANVAS, MOODLE, BRIGHTSPACE) else ids
        yield PersonRecord(student, name, [student, *own_ids], keys)


def _read_score(stored: StoredResult, options: StoredOptions, slip_days: int, label: str) -> Score:
    result = stored.result
    mistakes = list_mistakes(result)
    if result.score is None:
        return Score("unmarked", mistakes=mistakes)
    if not (result.late and slip_days and result.adjustments[-1].points):
        return Score("marked", [result.score], mistakes)
    *adjustments, penalty = result.adjustments
    if not (penalties := stored.entry and stored.entry.slip_penalties):
        if not (match := LATE_DAYS.match(penalty.reason)):
            raise GraderError(
                f"{label} says that {sanitize_line(result.student or '')} was late, but not by how "
                "many days. Grade it again with --times and --deadline, or give that assignment "
                "`slip_days = 0`."
            )
        rule, day_counts = LatePenalty(options.late_penalty), range(int(match[1]), -1, -1)
        penalties = tuple(rule.compute_points(days, result.max_score) for days in day_counts)
    variants = (
        replace(result, adjustments=(*adjustments, replace(penalty, points=-points)))
        for points in penalties[: slip_days + 1]
    )
    return Score("marked", [variant.score or 0 for variant in variants], mistakes)
