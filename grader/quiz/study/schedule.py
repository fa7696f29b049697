"""Spaced repetition. The unit of scheduling is the family; each review draws a new variant."""

from __future__ import annotations

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from grader.core.errors import GraderError
from grader.quiz.questions.answers.base import Grade
from grader.quiz.questions.variant import Variant
from grader.quiz.study.progress import (
    CardRecord,
    FamilyHistory,
    MistakeCount,
    ProgressStore,
    QuizProgress,
)

if TYPE_CHECKING:
    from fsrs import Card, Scheduler

RETRY_INTERVAL = timedelta(minutes=10)  # after a wrong answer
RECENT_ANSWER_COUNT = 3  # answers that `estimate_mastery` uses
MAX_SEEN_VARIANTS = 60  # fingerprints stored per family to avoid repeats


def get_current_time() -> datetime:
    return datetime.now(UTC)


@cache
def _get_scheduler() -> Scheduler:
    from fsrs import Scheduler  # not needed until the first answer

    return Scheduler(
        learning_steps=[RETRY_INTERVAL], relearning_steps=[RETRY_INTERVAL], enable_fuzzing=False
    )


def _load_card(history: FamilyHistory) -> Card:
    from fsrs import Card

    return Card.from_dict(cast(Any, history["card"]))


def record_answer(progress: QuizProgress, variant: Variant, grade: Grade, now: datetime) -> None:
    """Update `progress` with the `grade` of a first try at `variant`."""
    if not variant.is_drill:
        _review_family(progress, variant, grade, now)
    record_seen_variant(progress, variant)
    if grade.mistake:
        initial = MistakeCount(advice=grade.feedback[0], topic=variant.topic, count=0)
        progress.mistakes.setdefault(grade.mistake, initial)["count"] += 1


def _review_family(progress: QuizProgress, variant: Variant, grade: Grade, now: datetime) -> None:
    from fsrs import Card, Rating

    previous = progress.families.get(variant.family)
    card = _load_card(previous) if previous else Card(card_id=0)
    card, _ = _get_scheduler().review_card(
        card, Rating.Good if grade.is_correct else Rating.Again, now
    )
    progress.families[variant.family] = FamilyHistory(
        card=cast(CardRecord, card.to_dict()),
        asked=(previous["asked"] if previous else 0) + 1,
        right=(previous["right"] if previous else 0) + grade.is_correct,
        recent=[*(previous["recent"] if previous else ()), grade.is_correct][-RECENT_ANSWER_COUNT:],
    )


def record_seen_variant(progress: QuizProgress, variant: Variant) -> None:
    seen = progress.seen.get(variant.family, [])
    progress.seen[variant.family] = [*seen, variant.fingerprint][-MAX_SEEN_VARIANTS:]


def get_due_time(progress: QuizProgress, family: str) -> datetime | None:
    """Return when `family` is due, or None if it was never answered.

    If an exam date is set, every family is due once more by the day before it.
    """
    if family not in progress.families:
        return None
    card = progress.families[family]["card"]
    scheduled = datetime.fromisoformat(card["due"])
    if progress.exam_date:
        day_before = datetime.combine(date.fromisoformat(progress.exam_date) - timedelta(1), time())
        if datetime.fromisoformat(card["last_review"]) < day_before.astimezone():
            return min(scheduled, day_before.astimezone(UTC))
    return scheduled


def estimate_mastery(progress: QuizProgress, family: str, now: datetime) -> float:
    """Return the fraction of recent answers that were correct, times the recall probability."""
    if (history := progress.families.get(family)) is None:
        return 0.0
    recall = _get_scheduler().get_card_retrievability(_load_card(history), now)
    return float(recall) * sum(history["recent"]) / len(history["recent"])


def set_exam_date(store: ProgressStore, exam_date: date) -> None:
    """Store `exam_date`. Raises GraderError unless it is within the next ten years."""
    if not 0 <= (exam_date - date.today()).days <= 3650:
        raise GraderError(f"{exam_date} is not within the next ten years.")
    with store.update() as progress:
        progress.exam_date = exam_date.isoformat()
