"""The lists that a grader works through, as JSON: one for each part, and two across parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from grader.classroom.decisions.events import Decision
from grader.classroom.decisions.state import Resolution
from grader.classroom.review.session import ReviewedSubmission, ReviewSession
from grader.core.result import ExerciseResult
from grader.core.text import sanitize_line

# No part has these names, since they are not identifiers.
UNMARKED_QUEUE, CONFLICTS_QUEUE = "Unmarked submissions", "To settle"
LABEL_LENGTH = 6

Entry = tuple[ReviewedSubmission, ExerciseResult]


def build_queue(session: ReviewSession, name: str | None) -> dict[str, Any]:
    """Return the queue `name`, or else the first with open work, and every queue's counts."""
    queues = _collect_queues(session)
    tabs = [
        {"name": tab, "count": len(entries), "open": sum(_is_open(session, *e) for e in entries)}
        for tab, entries in queues.items()
    ]
    if name not in queues:
        name = str(max(tabs, key=lambda tab: bool(tab["open"]))["name"])
    rows = [_build_row(session, *entry, name) for entry in queues[name]]
    if name not in (UNMARKED_QUEUE, CONFLICTS_QUEUE):
        sizes = Counter(row["group"] for row in rows if row["group"])
        rows.sort(key=lambda row: (row["status"] == "passed", -sizes[row["group"]], row["group"]))
    number, total = session.share
    return {
        "title": session.title,
        "grader": session.grader + f", share {number} of {total}" * (total > 1),
        "version": session.version,
        "name": name,
        "tabs": tabs,
        "rows": rows,
        "parts": {part: _build_part(session, part) for part in {row["part"] for row in rows}},
    }


def _build_row(
    session: ReviewSession, submission: ReviewedSubmission, exercise: ExerciseResult, queue: str
) -> dict[str, Any]:
    resolution = session.resolve_part(submission, exercise.name)
    group, group_label = _find_group(session, submission, exercise, queue)
    return {
        "key": submission.key,
        "part": exercise.name,
        "label": format_label(session, submission),
        "work": session.get_digest(submission, exercise.name),
        "status": exercise.status,
        "automaticScore": exercise.score,
        "maxScore": exercise.max_score,
        "score": resolution.score,
        "isOpen": _is_open(session, submission, exercise),
        "group": group,
        "groupLabel": group_label,
        "problem": resolution.problem,
        "decision": _build_current_decision(resolution),
        "decisions": [build_decision_record(decision) for decision in resolution.decisions],
    }


def build_decision_record(decision: Decision) -> dict[str, Any]:
    fields = ("id", "grader", "time", "items", "score", "bonus", "comment")
    return {field: getattr(decision, field) for field in fields}


def format_label(session: ReviewSession, submission: ReviewedSubmission) -> str:
    if not session.shows_names:
        return submission.key[:LABEL_LENGTH]
    results = (member.result for member in submission.members)
    return sanitize_line(", ".join(result.name or result.student or "" for result in results), 80)


def _collect_queues(session: ReviewSession) -> dict[str, list[Entry]]:
    """Conflicts are listed for the whole class, since they cross the graders' shares."""
    exercises = next(iter(session.submissions.values())).result.exercises
    queues: dict[str, list[Entry]] = {CONFLICTS_QUEUE: list(_find_problems(session))}
    queues |= {exercise.name: [] for exercise in exercises if exercise.is_manual}
    queues |= {UNMARKED_QUEUE: []} | {e.name: [] for e in exercises if not e.is_manual}
    for submission in session.list_own_share():
        for exercise in submission.result.exercises:
            queues.setdefault(exercise.name, []).append((submission, exercise))
            if exercise.score is None and not exercise.is_manual:
                queues[UNMARKED_QUEUE].append((submission, exercise))
    special = (UNMARKED_QUEUE, CONFLICTS_QUEUE)
    return {name: entries for name, entries in queues.items() if entries or name not in special}


def _find_problems(session: ReviewSession) -> Iterator[Entry]:
    for submission in session.submissions.values():
        if submission.students[0] in session.finalizer.state.students:
            for exercise in submission.result.exercises:
                if session.resolve_part(submission, exercise.name).problem:
                    yield submission, exercise


def _is_open(
    session: ReviewSession, submission: ReviewedSubmission, exercise: ExerciseResult
) -> bool:
    """Return whether it needs a decision. It needs none if the adjustments give its score."""
    resolution = session.resolve_part(submission, exercise.name)
    is_adjusted = all(
        any(
            adjustment.exercise in (None, exercise.name)
            and (adjustment.drops or adjustment.score is not None)
            for adjustment in member.result.adjustments
        )
        for member in submission.members
    )
    return bool(resolution.problem) or (resolution.score is None and not is_adjusted)


def _build_current_decision(resolution: Resolution) -> dict[str, Any]:
    applied = resolution.applied
    return {
        "items": applied.items if applied else (),
        "score": applied.score if applied else None,
        "bonus": applied.bonus if applied else 0,
        "comment": resolution.comment,
    }


def _build_part(session: ReviewSession, name: str) -> dict[str, Any]:
    state, part = session.finalizer.state, session.finalizer.parts.get(name)
    counts = Counter(
        item.id
        for submission in session.submissions.values()
        for item in session.resolve_part(submission, name).items
    )
    return {
        "isManual": part is not None,
        "question": part.question if part else "",
        "startsAtMaximum": state.starts_at_maximum(name),
        "items": [
            {
                "id": item.id,
                "text": item.text,
                "points": item.points,
                "count": counts[item.id],
                "edits": [
                    {"id": e.id, "grader": e.grader, "points": None if e.deleted else e.points}
                    for e in item.edits
                ],
            }
            for item in state.get_rubric(name).values()
        ],
    }


def _find_group(
    session: ReviewSession, submission: ReviewedSubmission, exercise: ExerciseResult, queue: str
) -> tuple[str, str]:
    """Return the id and the label of the rows that one decision can serve, or empty strings."""
    if queue == CONFLICTS_QUEUE:
        return "", ""
    if queue == UNMARKED_QUEUE:
        return submission.key, "The unmarked exercises of one submission"
    if exercise.is_manual:
        return session.get_digest(submission, exercise.name), "Identical work"
    if hints := sorted({session.hints[id] for id in exercise.mistakes if id in session.hints}):
        return " ".join(hints), " ".join(hints)
    if exercise.failure_signature:
        return exercise.failure_signature, "The same wrong outputs"
    return ("todo", "Not written") if exercise.status == "todo" else ("", "")
