"""The web app's in-memory state. Persistent state is in the progress store."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

from flask import current_app

from grader.quiz.questions.answers.base import Grade
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.study.exam import ExamSession
from grader.quiz.study.practice import PracticeSession
from grader.quiz.study.progress import ProgressStore

HEARTBEAT_TIMEOUT = 90  # seconds; a hidden tab may send only one heartbeat a minute


@dataclass
class WebPracticeSession:
    """A practice session, plus each question's (answer, grade) pairs for redisplay."""

    practice: PracticeSession
    tries: dict[int, list[tuple[AnswerValue, Grade]]] = field(default_factory=dict)  # by number


class ActiveTimeClock:
    """A clock that advances only while an exam page sends heartbeats."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._seconds = clock, 0.0
        self._last_heartbeat: float | None = None

    def __call__(self) -> float:
        return self._seconds

    def record_heartbeat(self) -> None:
        now = self._clock()
        if self._last_heartbeat is not None and now - self._last_heartbeat <= HEARTBEAT_TIMEOUT:
            self._seconds += now - self._last_heartbeat
        self._last_heartbeat = now


class AppState:
    def __init__(self, quiz: Quiz, clock: Callable[[], float] = time.monotonic) -> None:
        self.quiz = quiz
        self.notices: list[str] = []  # shown on the next page
        self.store = ProgressStore(quiz.course, self.notices.append)
        self.practice_sessions: dict[str, WebPracticeSession] = {}
        self.exam_clock = ActiveTimeClock(clock)

    def load_active_exam(self) -> ExamSession | None:
        """Reload the exam, which a terminal may have changed, and store the elapsed time."""
        if exam := ExamSession.resume(self.store, self.exam_clock):
            self.exam_clock.record_heartbeat()
            exam.save()
        return exam

    def pop_notices(self) -> list[str]:
        notices, self.notices[:] = self.notices[:], []
        return notices


def get_state() -> AppState:
    return cast(AppState, current_app.extensions["state"])
