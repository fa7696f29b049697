"""Having a worker search for repairs, verifying them on every case, and choosing the lines."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import takewhile

import numpy as np

from grader.core.result import ExerciseResult, Result
from grader.core.source import Source
from grader.core.values import SourceLocation
from grader.course.model import Assignment
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.exercise_runs import ExerciseRunner
from grader.grading.interface import build_interface
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey
from grader.grading.submission.selection import Submission
from grader.sandbox.batch import pickle_calls
from grader.sandbox.protocol import RepairCase, format_student_filename
from grader.sandbox.repair_report import Repair, RepairReport
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.session import WorkerSession

# Budgets, as shares of a full search.
SUBMISSION_BUDGET, MIN_SEARCH_BUDGET = 1.25, 0.2
MAX_LINES = 6  # in one repair


@dataclasses.dataclass
class Fault:
    exercise: str
    suspects: list[tuple[str, SourceLocation, str]]  # as in `RepairReport`
    lines: tuple[SourceLocation, ...] = ()  # that are claimed to be faulty
    is_complete: bool = False  # a repair makes every case pass
    alternatives: tuple[SourceLocation, ...] = ()  # other lines of the likeliest repairs
    also_repaired: tuple[str, ...] = ()  # exercises


class FaultLocator:
    """Each verified repair is kept, so that a caller is searched with its callees repaired."""

    def __init__(
        self, assignment: Assignment, key: AnswerKey, submission: Submission, sandbox: Sandbox
    ) -> None:
        self._assignment, self._key, self._sandbox = assignment, key, sandbox
        self._submission = submission

    def find_faults(self, result: Result, names: Collection[str]) -> Iterator[Fault]:
        """Search the exercises `names`, in the order of `result`."""
        results = {exercise.name: exercise for exercise in result.exercises}
        correct = {name for name, e in results.items() if e.status == "passed" and not e.cause}
        failing = {name for name, e in results.items() if e.status != "passed"}
        budget = SUBMISSION_BUDGET
        for name, exercise in results.items():
            if name not in names or name not in failing or exercise.cause in failing:
                continue
            with self._open_session(self._submission) as session:
                if session.load_submission() or self._is_blocked(session, exercise, failing):
                    continue
                share = max(MIN_SEARCH_BUDGET, min(1, budget))
                report = self._search_repairs(session, self._key.exercises[name], correct, share)
            budget -= report.spent_budget
            checked = [other for other in results if other in failing | correct]
            with np.errstate(all="ignore"):
                fault = self._verify_report(name, report, checked, correct, session)
            if fault.is_complete:
                failing -= {name, *fault.also_repaired}
            if fault.lines or fault.alternatives or fault.suspects:
                yield fault

    def _is_blocked(
        self, session: WorkerSession, result: ExerciseResult, failing: set[str]
    ) -> bool:
        """Return whether it depends on an earlier exercise that still fails.

        Dependencies are found by name and may be spurious, so a later one never blocks.
        """
        function = session.load_report.functions.get(result.name)
        earlier = takewhile(lambda name: name != result.name, self._key.exercises)
        others = (self._key.exercises[name].target.qualname for name in earlier if name in failing)
        own = self._key.exercises[result.name].target.qualname
        return function is None or not function.dependencies.isdisjoint({*others} - {own})

    def _search_repairs(
        self, session: WorkerSession, exercise: ExerciseKey, correct: set[str], budget: float
    ) -> RepairReport:
        file_count = 1 + len(self._submission.modules)  # the given modules follow
        correct_names = {self._key.exercises[name].target.qualname for name in correct}
        return session.search_repairs(
            exercise.name,
            budget=budget,
            cases=_build_repair_cases(exercise),
            filenames=list(map(format_student_filename, range(file_count))),
            correct_names=correct_names - {exercise.target.qualname},
        )

    def _verify_report(
        self,
        name: str,
        report: RepairReport,
        checked: list[str],
        correct: set[str],
        session: WorkerSession,
    ) -> Fault:
        repairs = [repair for repair in report.repairs if 0 < len(repair.locations) <= MAX_LINES]
        repairs = _select_likeliest(repairs, self._submission)
        unrepaired = Fault(name, report.suspects[:MAX_LINES])
        if not repairs:
            return unrepaired
        if not repairs[0].is_complete:
            return Fault(name, unrepaired.suspects, repairs[0].certain_lines)
        # Only the exercises that share a function with this one can be affected.
        functions, helpers = session.load_report.functions, session.load_report.function_names
        shared = functions[name].dependencies & helpers
        checked = [
            n
            for n in checked
            if n == name or (n in functions and functions[n].dependencies & shared)
        ]
        verified = []
        for repair in repairs:
            patched = _apply_patches(self._submission, repair)
            passed = {n for n, e in self._evaluate(patched, checked).items() if e.passed}
            if name in passed and correct.intersection(checked) <= passed:
                verified.append((repair, patched, passed))
        if not verified:
            return unrepaired
        _, self._submission, passed = verified[0]
        lines = tuple(sorted({line for other, *_ in verified for line in other.locations}))
        certain = set(lines).intersection(*(other.certain_lines for other, *_ in verified))
        return dataclasses.replace(
            unrepaired,
            lines=tuple(sorted(certain)),
            is_complete=True,
            alternatives=tuple(line for line in lines if line not in certain),
            also_repaired=tuple(n for n in checked if n in passed - correct - {name}),
        )

    def _evaluate(self, submission: Submission, names: list[str]) -> dict[str, ExerciseEvaluation]:
        with self._open_session(submission) as session:
            runner = ExerciseRunner(self._assignment, self._key, submission, session)
            return runner.run_exercises([self._key.exercises[name] for name in names])

    def _open_session(self, submission: Submission) -> WorkerSession:
        interface = build_interface(self._assignment, self._key)
        return self._sandbox.open_session(submission.sources_by_module, interface)


@lru_cache(maxsize=32)
def _build_repair_cases(exercise: ExerciseKey) -> list[RepairCase]:
    columns = exercise.expected.values()
    return [
        RepairCase(
            pickle_calls([exercise.get_call(case)]),
            [column.values[case] for column in columns],
            [float(column.absolute_tolerances[case]) for column in columns],
        )
        for case in range(exercise.public_count)
    ]


def _select_likeliest(repairs: list[Repair], submission: Submission) -> list[Repair]:
    """Prefer fewer lines, and then no `return`, where almost any earlier fault can be undone."""

    def rank_repair(repair: Repair) -> tuple[int, bool]:
        texts = [source.get_line(n) for source, n in submission.find_lines(repair.locations)]
        return len(texts), any(text.startswith("return") for text in texts)

    best = min(map(rank_repair, repairs), default=None)
    return [repair for repair in repairs if rank_repair(repair) == best][:MAX_LINES]


def _apply_patches(submission: Submission, repair: Repair) -> Submission:
    def patch_source(index: int, source: Source) -> Source:
        lines = source.text.split("\n")
        for filename, first, new_lines in repair.patches:
            if filename == format_student_filename(index):
                lines[first - 1 : first - 1 + len(new_lines)] = new_lines
        return dataclasses.replace(source, text="\n".join(lines))

    modules = enumerate(submission.modules.items(), 1)
    return dataclasses.replace(
        submission,
        main=patch_source(0, submission.main),
        modules={name: patch_source(index, source) for index, (name, source) in modules},
    )
