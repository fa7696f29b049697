"""The progress report: mastery by topic, due families and the most frequent mistakes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from grader.quiz.drills.store import DrillStore
from grader.quiz.questions.quiz import Quiz
from grader.quiz.study import schedule
from grader.quiz.study.exam import ExamReview
from grader.quiz.study.practice import find_related_families
from grader.quiz.study.progress import CodeMistake, MistakeCount, QuizProgress

MAX_REPORTED_MISTAKES = 5


@dataclass(frozen=True)
class TopicProgress:
    topic: str
    title: str
    families: int
    seen: int
    due: int
    mastery: float  # from 0 to 1; a family never answered counts as 0
    asked: int
    right: int


@dataclass(frozen=True)
class ProgressReport:
    """The field names here and in `TopicProgress` are those of `grader quiz progress --json`."""

    topics: list[TopicProgress]
    next_due: str | None  # the earliest future due time, in ISO 8601
    mistakes: list[MistakeCount]
    findings: list[CodeMistake]
    exam_date: str | None  # None if it is in the past
    exam_under_way: bool
    last_exam: tuple[int, int] | None  # (score, maximum score)


def build_report(quiz: Quiz, progress: QuizProgress, now: datetime) -> ProgressReport:
    families = list(quiz.families.values())
    due_times = {
        family.name: due
        for family in families
        if (due := schedule.get_due_time(progress, family.name))
    }

    def summarize_topic(topic: str, title: str) -> TopicProgress:
        names = [family.name for family in families if family.topic == topic]
        histories = [progress.families[name] for name in names if name in due_times]
        total_mastery = sum(schedule.estimate_mastery(progress, name, now) for name in names)
        return TopicProgress(
            topic,
            title,
            families=len(names),
            seen=len(histories),
            due=sum(due_times[name] <= now for name in names if name in due_times),
            mastery=total_mastery / len(names),
            asked=sum(history["asked"] for history in histories),
            right=sum(history["right"] for history in histories),
        )

    next_due = min((due for due in due_times.values() if due > now), default=None)
    today = now.astimezone().date().isoformat()
    review = ExamReview.from_record(progress.last_exam) if progress.last_exam else None
    return ProgressReport(
        topics=[summarize_topic(topic, title) for topic, title in quiz.topics.items()],
        next_due=next_due.isoformat() if next_due else None,
        mistakes=sorted(progress.mistakes.values(), key=lambda mistake: -mistake["count"])[
            :MAX_REPORTED_MISTAKES
        ],
        findings=[
            mistake
            for mistake in progress.code_mistakes
            if find_related_families(mistake, quiz)
            or mistake["mistake"] in DrillStore(quiz.course, mistake["assignment"]).hints
        ],
        exam_date=progress.exam_date if (progress.exam_date or "") >= today else None,
        exam_under_way=progress.exam is not None,
        last_exam=(review.score, len(review.questions)) if review else None,
    )
