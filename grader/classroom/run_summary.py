"""The summary of a finished run: the files to upload, and what the instructor should review."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.classroom.output_directory import (
    CANVAS_FEEDBACK_FILE,
    GRADEBOOK_FILE,
    MOODLE_FEEDBACK_FILE,
    build_totals_record,
)
from grader.classroom.run import GradedEntry
from grader.classroom.run_config import RunConfig
from grader.classroom.schema import TotalsRecord
from grader.classroom.similarity.report_section import SimilaritySection, load_similarity_section
from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.text import format_list, format_points, pluralize
from grader.lms.canvas_feedback import build_feedback_zip
from grader.lms.submitter import MOODLE

if TYPE_CHECKING:
    from grader.lms.gradebook import Gradebook


class ScoreChange(NamedTuple):
    student: str
    before: str
    after: str


class RunSummary(NamedTuple):
    title: str
    results: list[Result]
    hints: Mapping[str, str]  # by misconception id
    similarity: SimilaritySection
    changes: list[ScoreChange]  # since the last run that finished
    warnings: list[tuple[str, str]]  # (student or file name, message)
    notices: list[tuple[str, str]]  # (student, message): graded normally, but worth a review
    uploads: dict[str, bytes]  # by file name
    filled_row_count: int  # of the gradebook
    reused_count: int  # of the results


def summarize_run(
    config: RunConfig, entries: Sequence[GradedEntry], hints: Mapping[str, str]
) -> RunSummary:
    graded = [(result, entry.choice_notes) for entry in entries for result in entry.results]
    results = [result for result, _ in graded]
    warnings = config.warnings + [
        (student, "Had a damaged stored result, which was replaced.")
        for student in sorted(config.output_directory.corrupt_students)
    ]
    warnings += [
        (result.student or "", f"Not marked. {result.unmarked_reason}")
        for result in results
        if result.score is None and not result.awaits_staff
    ]
    warnings[:0] = _list_pending_parts(results, config.output_directory.path)
    uploads, filled_row_count = {}, 0
    if config.gradebook:
        fractions = {r.student or "": r.score and r.score / r.max_score for r in results}
        filled = config.gradebook.fill_scores(
            config.gradebook_rows, fractions, config.accepted_drafts, _open_previous_copy(config)
        )
        uploads[GRADEBOOK_FILE], filled_row_count = filled.data, filled.grade_count
        warnings += filled.warnings
    if participants := list(_list_moodle_participants(config)):
        uploads[MOODLE_FEEDBACK_FILE] = _build_moodle_feedback(config, participants)
    if feedback := list(_list_canvas_feedback(config, results)):
        uploads[CANVAS_FEEDBACK_FILE] = build_feedback_zip(feedback)
    changes = list_changes(config.output_directory.load_totals_record(), results)
    notices = [
        (result.student or "", notice)
        for result, choice_notes in graded
        for notice in _collect_review_notices(result, choice_notes)
    ]
    return RunSummary(
        title=config.assignment.title,
        results=results,
        hints=hints,
        similarity=load_similarity_section(config.output_directory.path),
        changes=changes,
        warnings=warnings,
        notices=notices,
        uploads=uploads,
        filled_row_count=filled_row_count,
        reused_count=sum(len(entry.results) for entry in entries if entry.reused),
    )


def list_changes(previous: TotalsRecord, results: list[Result]) -> list[ScoreChange]:
    """Return who has another total, another maximum, or without a total another subtotal."""
    current = build_totals_record(results)
    shows_maximum = previous.max_score not in (None, current.max_score)

    def format_total(record: TotalsRecord, student: str, shows_subtotal: bool) -> str:
        if (total := record.totals[student]) is not None:
            return format_points(total) + f" / {format_points(record.max_score)}" * shows_maximum
        subtotal = record.subtotals.get(student) if shows_subtotal else None
        return "unmarked" if subtotal is None else f"unmarked ({format_points(subtotal)} so far)"

    changes = []
    for student in filter(previous.totals.__contains__, current.totals):
        has_no_total = previous.totals[student] is None and current.totals[student] is None
        before, after = (format_total(r, student, has_no_total) for r in (previous, current))
        if before != after:
            changes.append(ScoreChange(student, before, after))
    return changes


def _list_pending_parts(results: list[Result], path: Path) -> Iterator[tuple[str, str]]:
    for parts in zip(*(result.exercises for result in results)):
        count = sum(p.score is None and r.score is None for p, r in zip(parts, results))
        if parts[0].is_manual and count:
            students = pluralize(count, "student")
            yield parts[0].name, f"Is not graded for {students}: run `grader review {path}`."


def _collect_review_notices(result: Result, choice_notes: Sequence[str]) -> Iterator[str]:
    yield from choice_notes
    if timed_out := [e.name for e in result.exercises if e.status == "timeout" and not e.cause]:
        yield f"Ran out of time in {format_list(timed_out)}."
    if all(exercise.status == "todo" for exercise in result.automatic_exercises):
        yield "Nothing is written in it, so it may be the wrong file."
    elif result.automatic_part.earned == 0:
        yield "Earned nothing, which one slip may explain."


def _open_previous_copy(config: RunConfig) -> Gradebook | None:
    """Return the Moodle worksheet that the last run filled, which may have been uploaded."""
    from grader.lms.detection import open_gradebook

    if config.gradebook and config.gradebook.lms == MOODLE:
        with suppress(OSError, GraderError):
            return open_gradebook(config.output_directory.path / GRADEBOOK_FILE, assignment="")
    return None


def _list_canvas_feedback(
    config: RunConfig, results: Sequence[Result]
) -> Iterator[tuple[str, str, bytes]]:
    """Yield (user id, attachment, feedback) for each final score: no upload replaces a comment."""
    graded_students = {result.student for result in results if result.score is not None}
    for entry in config.download.entries:
        submitter = entry.submitters[0]
        if entry.attachment and submitter.student in graded_students:
            path = config.output_directory.get_feedback_path(submitter.student)
            yield submitter.ids[0], entry.attachment, path.read_bytes()


def _list_moodle_participants(config: RunConfig) -> Iterator[tuple[str, str, str]]:
    """Yield (student, name, participant id). For a group, Moodle needs the id in the download."""
    gradebook = config.gradebook
    if config.download.lms == MOODLE:
        for submitter in (s for s in config.download.submitters if s.lms == MOODLE):
            if submitter.ids:  # Moodle's default group has no id, and takes no feedback files
                yield submitter.student, submitter.name, submitter.ids[0]
    elif (
        gradebook
        and gradebook.lms == MOODLE
        and not any(row.groups for row in gradebook.student_rows)
    ):
        for student, (row,) in config.gradebook_rows.items():
            yield student, row.name, row.id


def _build_moodle_feedback(config: RunConfig, participants: list[tuple[str, str, str]]) -> bytes:
    files = []
    for student, name, id in participants:
        # Moodle parses the text after the first underscore as the participant id.
        label = re.sub(r"[\W_]+", " ", name).strip()[:60] or "Participant"
        path = f"{label}_{id}_assignsubmission_file_/{config.assignment.name}-feedback.txt"
        files.append((path, config.output_directory.get_feedback_path(student).read_bytes()))
    return build_zip(files)
