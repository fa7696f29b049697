"""Grading every candidate submission, and deciding whether the choice between them matters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.text import MAX_LISTED_NAMES, format_list, format_points, sanitize_line
from grader.course.model import Assignment
from grader.grading.submission.selection import FileChoice, Submission
from grader.grading.submission.work import get_work_analyzer

MAX_CANDIDATES = 20
MERGE_ADVICE = "Put all the functions in one file, or import them there from the others."


class AmbiguousWorkError(GraderError):
    """No single file gives the score. `reason` has each candidate's, and the caller adds the fix.

    `example` is a candidate's label. `combined_score` is set if the work is split over files.
    """

    def __init__(self, reason: str, example: str, combined_score: float | None = None) -> None:
        self.example, self.combined_score = example, combined_score
        super().__init__(reason)


@dataclass(frozen=True)
class Candidates:
    assignment: Assignment
    submissions: tuple[Submission, ...]  # at least one; the first is preferred at equal scores
    problems: tuple[str, ...] = ()  # one for each file that may be the work and cannot be graded

    @property
    def is_settled(self) -> bool:
        return len(self.submissions) == 1 and not self.problems

    def select_submission(self, grade: Callable[[Submission], Result]) -> Submission:
        """Return the submission to grade. `grade` is called only if there is a choice.

        Raises AmbiguousWorkError if the choice could change the score.
        """
        if self.is_settled:
            return self.submissions[0]
        labels = [submission.files[0].label for submission in self.submissions]
        if len(labels) > MAX_CANDIDATES:
            raise AmbiguousWorkError(
                f"{len(labels)} different files may be the work, which is over the limit of "
                f"{MAX_CANDIDATES}.",
                labels[0],
            )
        results = [grade(submission) for submission in self.submissions]
        scores = format_list(
            f"{sanitize_line(label, 80)} earns {format_points(result.earned)}"
            if result.earned is not None
            else f"{sanitize_line(label, 80)} could not be marked"
            for label, result in zip(labels, results)
        )
        if self.problems:
            problems = " ".join(self.problems[:MAX_LISTED_NAMES])
            raise AmbiguousWorkError(f"{problems} Of the other files, {scores}.", labels[0])
        work = [self._find_work(submission) for submission in self.submissions]
        earning = {e.name for result in results for e in result.exercises if e.score}
        earning &= set().union(*work)
        totals = {result.earned for result in results}
        for submission, label, names in zip(self.submissions, labels, work):
            if len(totals) == 1 and None not in totals and names >= earning:
                others = tuple(other for other in labels if other is not label)
                choice = FileChoice(label, others, "they earn the same score")
                return replace(submission, file_choices=(*submission.file_choices, choice))
        if None not in totals and sum(map(len, work)) == len(set().union(*work)):
            reason = f"The work is split over files that do not import each other: {scores}."
            raise AmbiguousWorkError(reason, labels[0], _sum_best_scores(results))
        raise AmbiguousWorkError(f"Several files may be the work: {scores}.", labels[0])

    def _find_work(self, submission: Submission) -> set[str]:
        main, *files = submission.files
        modules = dict(zip(submission.modules, files))
        return get_work_analyzer(self.assignment).find_exports(main, modules)


def _sum_best_scores(results: Sequence[Result]) -> float:
    by_exercise = zip(*(result.exercises for result in results))
    return round(sum(max(e.score or 0 for e in exercises) for exercises in by_exercise), 2)
