"""A timed exam. Every change is saved, and its clock runs only while it is open."""

from __future__ import annotations

import json
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from grader.core.errors import CorruptFileError, GraderError
from grader.core.schema import parse_json, validate
from grader.quiz.questions.answers.base import Grade
from grader.quiz.questions.papers import sample_families
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import FamilyInfo, Variant
from grader.quiz.study import schedule
from grader.quiz.study.progress import ExamRecord, ProgressStore, QuizProgress

Clock = Callable[[], float]


class ExamTimeoutError(Exception):
    """The exam's time limit has expired."""


@dataclass(frozen=True)
class GradedQuestion:
    variant: Variant
    answer: AnswerValue | None
    grade: Grade


@dataclass(frozen=True)
class ExamReview:
    questions: list[GradedQuestion]
    elapsed_seconds: float

    @classmethod
    def from_record(cls, record: ExamRecord) -> ExamReview:
        """Grade every answer in `record`."""
        questions = [
            GradedQuestion(
                variant,
                answer,
                Grade(False) if answer is None else variant.answer_type.grade_answer(answer),
            )
            for variant, answer in zip(_decode_paper(record["paper"]), record["answers"])
        ]
        return cls(questions, record["used"])

    @property
    def score(self) -> int:
        return sum(question.grade.is_correct for question in self.questions)

    @property
    def scores_by_topic(self) -> dict[str, tuple[int, int]]:
        """The (score, maximum score) of each topic."""
        scores: dict[str, tuple[int, int]] = {}
        for question in self.questions:
            score, max_score = scores.get(question.variant.topic, (0, 0))
            scores[question.variant.topic] = score + question.grade.is_correct, max_score + 1
        return scores


class ExamSession:
    """An exam in progress. Its variants are stored, so edits to the course do not affect it."""

    def __init__(self, store: ProgressStore, record: ExamRecord, clock: Clock) -> None:
        self._store, self._record, self._clock = store, record, clock
        self._start_time = clock() - record["used"]
        self.paper = _decode_paper(record["paper"])

    @classmethod
    def start(
        cls,
        quiz: Quiz,
        store: ProgressStore,
        families: Sequence[FamilyInfo],
        count: int,
        minutes: float,
        *,
        rng: SeededRandom | None = None,
        clock: Clock = time.monotonic,
    ) -> ExamSession:
        """Start an exam, replacing any that is in progress."""
        rng = rng or SeededRandom()
        seen = {
            fingerprint
            for fingerprints in store.read().seen.values()
            for fingerprint in fingerprints
        }
        paper = []
        for family_info in sample_families(families, count, rng):
            variant = quiz.draw_variant(family_info.name, rng, seen)
            seen.add(variant.fingerprint)
            paper.append(variant)
        record = ExamRecord(
            id=rng.token(),
            paper=_encode_paper(paper),
            answers=[None] * len(paper),
            seconds=minutes * 60,
            used=0.0,
        )
        with store.update() as progress:
            progress.exam = record
        return cls(store, record, clock)

    @classmethod
    def resume(cls, store: ProgressStore, clock: Clock = time.monotonic) -> ExamSession | None:
        record = store.read().exam
        return cls(store, record, clock) if record else None

    @property
    def id(self) -> str:
        return str(self._record["id"])

    @property
    def answers(self) -> list[AnswerValue | None]:
        return list(self._record["answers"])

    @property
    def is_paused(self) -> bool:
        return self._record.get("paused", False)

    @property
    def remaining_seconds(self) -> float:
        return max(0.0, float(self._record["seconds"] - (self._clock() - self._start_time)))

    def submit_answer(self, index: int, value: AnswerValue | None) -> None:
        """Store `value` as the answer to question `index`. None clears the answer."""
        if not self.remaining_seconds:
            raise ExamTimeoutError
        with self._update_record():
            self._record["answers"][index] = value

    def save(self) -> None:
        """Store the elapsed time, from which `resume` continues."""
        with self._update_record():
            pass

    def set_paused(self, is_paused: bool) -> None:
        """Stop or restart the clock for every window and process that shows this exam."""
        with self._update_record():
            self._record["paused"] = is_paused

    def finish(self) -> ExamReview:
        with self._update_record() as progress:
            review = ExamReview.from_record(self._record)
            for question in review.questions:
                if question.answer is None:
                    schedule.record_seen_variant(progress, question.variant)
                else:
                    schedule.record_answer(
                        progress, question.variant, question.grade, schedule.get_current_time()
                    )
            progress.exam, progress.last_exam = None, self._record
        return review

    @contextmanager
    def _update_record(self) -> Iterator[QuizProgress]:
        with self._store.update() as progress:
            if progress.exam is None or progress.exam["id"] != self._record["id"]:
                raise GraderError("This exam has been finished or replaced in another window.")
            self._record = progress.exam  # includes answers saved by another process
            if self.is_paused:
                self._start_time = self._clock() - self._record["used"]
            elapsed = self._record["seconds"] - self.remaining_seconds
            self._record["used"] = max(self._record["used"], elapsed)
            yield progress


def _encode_paper(paper: Sequence[Variant]) -> str:
    """Compress `paper`, which would dominate a progress file that every answer rewrites."""
    records = [variant.to_record() for variant in paper]
    return b64encode(zlib.compress(json.dumps(records).encode())).decode()


@lru_cache(maxsize=2)  # the current and the last exam, which the web app reads on each request
def _decode_paper(text: str) -> tuple[Variant, ...]:
    source = "The saved exam"
    try:
        data = zlib.decompress(b64decode(text))
    except (ValueError, zlib.error) as error:
        raise CorruptFileError(source, error) from None
    records = validate(parse_json(data, source), list[object], source)
    return tuple(Variant.from_record(record, source) for record in records)
