"""A practice session: the student's code mistakes first, then due families, then new ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import cycle, islice, zip_longest
from typing import Literal

from grader.quiz.drills.store import DrillStore
from grader.quiz.formulas import escape_prose
from grader.quiz.questions.answers.base import Grade
from grader.quiz.questions.papers import interleave_topics
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.questions.schema import AnswerValue
from grader.quiz.questions.variant import FamilyInfo, Variant
from grader.quiz.study import schedule
from grader.quiz.study.defaults import PRACTICE_QUESTION_COUNT
from grader.quiz.study.progress import CodeMistake, ProgressStore, QuizProgress

MAX_TRIES = 2
QUESTIONS_PER_MISTAKE = 2
SelectionReason = Literal["mistake", "due", "new", "early"]


@dataclass(frozen=True)
class PlannedQuestion:
    family: str | None  # None if the question is one of `drills`
    reason: SelectionReason
    code_mistakes: Sequence[CodeMistake] = ()
    hints: Sequence[str] = ()  # prose that names `code_mistakes`
    drills: Sequence[Variant] = ()


@dataclass
class QuestionAttempt:
    """One question of a practice session, and the student's tries at it."""

    plan: PlannedQuestion
    variant: Variant
    grades: list[Grade] = field(default_factory=list)  # one for each try
    is_finished: bool = False  # the solution may be shown only if true


def find_matching_mistake_ids(code_mistake: CodeMistake, quiz: Quiz) -> set[str]:
    """Return the mistake ids used by families that are equivalent to `code_mistake`."""
    assignment, mistake = code_mistake["assignment"], code_mistake["mistake"]
    used_ids = {
        mistake_id
        for family in quiz.families.values()
        if family.assignment == assignment
        for mistake_id in family.mistakes
    }
    if not (used_ids and mistake):
        return set()
    equivalents = (
        group for group in quiz.source.get_equivalent_misconceptions(assignment) if mistake in group
    )
    return used_ids.intersection(next(equivalents, [mistake]))


def find_related_families(code_mistake: CodeMistake, quiz: Quiz) -> list[FamilyInfo]:
    """Return the families with the same mistake, else the same function, else the assignment."""
    candidates = [
        family
        for family in quiz.families.values()
        if family.assignment == code_mistake["assignment"]
    ]
    ids = find_matching_mistake_ids(code_mistake, quiz)
    same_mistake = [family for family in candidates if ids.intersection(family.mistakes)]
    same_function = [
        family for family in candidates if code_mistake["function"] in family.functions
    ]
    return same_mistake or same_function or candidates


def plan_code_mistakes(
    quiz: Quiz, code_mistakes: Sequence[CodeMistake], families: Sequence[FamilyInfo], count: int
) -> list[PlannedQuestion]:
    """Return the questions for the first `count` of `code_mistakes` that concern `families`.

    Every mistake gets its first question before any gets its second.
    """
    load_drills = cache(partial(DrillStore, quiz.course))
    plans = (
        _plan_code_mistake(quiz, load_drills(code_mistake["assignment"]), code_mistake, families)
        for code_mistake in code_mistakes
    )
    planned: dict[object, PlannedQuestion] = {}  # a family is asked once for all its mistakes
    for row in zip_longest(*islice(filter(None, plans), count)):
        for item in filter(None, row):
            key = item.family or len(planned)
            if earlier := planned.get(key):
                hints = list(dict.fromkeys([*earlier.hints, *item.hints]))
                merged = [*earlier.code_mistakes, *item.code_mistakes]
                item = replace(item, code_mistakes=merged, hints=hints)
            planned[key] = item
    return list(planned.values())


def _plan_code_mistake(
    quiz: Quiz, store: DrillStore, code_mistake: CodeMistake, families: Sequence[FamilyInfo]
) -> list[PlannedQuestion]:
    """Prefer one family with this wrong answer, then generated drills, then related families."""
    related = find_related_families(code_mistake, quiz)
    selected = [family for family in families if family in related]
    if not selected and len(families) < len(quiz.families):
        return []
    mistake, ids = code_mistake["mistake"], find_matching_mistake_ids(code_mistake, quiz)
    hints = [escape_prose(store.hints[mistake])] if mistake and mistake in store.hints else []
    drills = store.load_variants(code_mistake["function"], mistake) if mistake else []
    if drills:
        selected = [family for family in selected if ids.intersection(family.mistakes)][:1]
    return [
        *(PlannedQuestion(family.name, "mistake", [code_mistake], hints) for family in selected),
        *[PlannedQuestion(None, "mistake", [code_mistake], hints, drills)] * len(drills),
    ][:QUESTIONS_PER_MISTAKE]


def plan_session(
    quiz: Quiz,
    progress: QuizProgress,
    families: Sequence[FamilyInfo],
    rng: SeededRandom,
    now: datetime,
    count: int = PRACTICE_QUESTION_COUNT,
) -> list[PlannedQuestion]:
    """Return the drills for a session of `count`, and each of `families` once, by priority."""
    shuffled = interleave_topics(families, rng)
    for_mistakes = plan_code_mistakes(quiz, progress.code_mistakes, shuffled, count)
    planned_names = {item.family for item in for_mistakes}
    remaining = [family for family in shuffled if family.name not in planned_names]
    due_times = sorted(
        (due, family.name)
        for family in remaining
        if (due := schedule.get_due_time(progress, family.name))
    )
    new = interleave_topics(
        (family for family in remaining if family.name not in progress.families), rng
    )
    return [
        *for_mistakes,
        *(PlannedQuestion(family, "due") for due, family in due_times if due <= now),
        *(PlannedQuestion(family.name, "new") for family in new),
        *(PlannedQuestion(family, "early") for due, family in due_times if due > now),
    ]


class PracticeSession:
    """Iteration yields the attempts. Advancing without an answer skips one without penalty."""

    def __init__(
        self,
        quiz: Quiz,
        store: ProgressStore,
        families: Sequence[FamilyInfo],
        count: int,
        *,
        only_mistakes: bool = False,
        rng: SeededRandom | None = None,
    ) -> None:
        self._quiz, self._store, self._rng = quiz, store, rng or SeededRandom()
        progress = store.read()
        self._seen = {fingerprint for seen in progress.seen.values() for fingerprint in seen}
        now = schedule.get_current_time()
        planned = plan_session(quiz, progress, families, self._rng, now, count)
        if only_mistakes:
            self.plan = [item for item in planned if item.code_mistakes][:count]
        else:
            repeats = cycle(
                PlannedQuestion(item.family, "early") for item in planned if item.family
            )
            self.plan = [*planned[:count], *islice(repeats, max(0, count - len(planned)))]
        self.attempts: list[QuestionAttempt] = []
        self._cleared: list[CodeMistake] = []
        self._missed: list[CodeMistake] = []  # no later answer in this session clears these

    def __iter__(self) -> Iterator[QuestionAttempt]:
        for planned in self.plan[len(self.attempts) :]:
            self.attempts.append(QuestionAttempt(planned, self._draw_variant(planned)))
            yield self.attempts[-1]

    def submit_answer(self, attempt: QuestionAttempt, value: AnswerValue) -> Grade:
        """Grade `value`. If a try remains, only the first feedback item is returned."""
        if attempt.is_finished:
            return attempt.grades[-1]
        grade = attempt.variant.answer_type.grade_answer(value)
        self._record_try(attempt, grade)
        # With two options, a second try could not be wrong.
        max_tries = 1 if len(attempt.variant.options) == 2 else MAX_TRIES
        attempt.is_finished = grade.is_correct or len(attempt.grades) == max_tries
        return grade if attempt.is_finished else replace(grade, feedback=grade.feedback[:1])

    def reveal_solution(self, attempt: QuestionAttempt) -> None:
        """Finish `attempt`. If it has no try yet, the family is scheduled as answered wrongly."""
        if not attempt.grades:
            self._record_try(attempt, Grade(False))
        attempt.is_finished = True

    def _record_try(self, attempt: QuestionAttempt, grade: Grade) -> None:
        """Append `grade` to `attempt`. Only the first try changes the schedule."""
        if not attempt.grades:  # saved immediately, so an interruption cannot lose it
            with self._store.update() as progress:
                schedule.record_answer(
                    progress, attempt.variant, grade, schedule.get_current_time()
                )
                self._update_code_mistakes(progress, attempt, grade)
        attempt.grades.append(grade)

    def _update_code_mistakes(
        self, progress: QuizProgress, attempt: QuestionAttempt, grade: Grade
    ) -> None:
        """A correct answer clears the mistakes that it drills, and a wrong one restores them."""
        drilled, stored = attempt.plan.code_mistakes, progress.code_mistakes
        if not grade.is_correct:
            self._missed += drilled
            stored += [
                code_mistake
                for code_mistake in self._cleared
                if code_mistake not in stored
                and (
                    code_mistake in drilled
                    or grade.mistake in find_matching_mistake_ids(code_mistake, self._quiz)
                )
            ]
            return
        cleared = [
            code_mistake
            for code_mistake in drilled
            if code_mistake in stored
            and code_mistake not in self._missed
            and self._is_exposed(code_mistake, attempt.variant)
        ]
        self._cleared += cleared
        progress.code_mistakes = [mistake for mistake in stored if mistake not in cleared]

    def _is_exposed(self, code_mistake: CodeMistake, variant: Variant) -> bool:
        """Return False if the family has this wrong answer, but `variant` does not."""
        if variant.is_drill:
            return True
        ids = find_matching_mistake_ids(code_mistake, self._quiz)
        ids &= set(self._quiz.families[variant.family].mistakes)
        return not ids or any(mistake["id"] in ids for mistake in variant.mistakes)

    def _draw_variant(self, planned: PlannedQuestion) -> Variant:
        """Draw a variant, preferably a new one that exposes the student's own code mistakes."""
        if planned.family is None:
            asked = [attempt.variant for attempt in self.attempts]
            variant = min(planned.drills, key=lambda v: (v in asked, v.fingerprint in self._seen))
        else:
            variant = self._quiz.draw_variant(
                planned.family,
                self._rng,
                self._seen,
                lambda variant: all(self._is_exposed(m, variant) for m in planned.code_mistakes),
            )
        self._seen.add(variant.fingerprint)
        return variant
