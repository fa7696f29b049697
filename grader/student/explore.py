"""Random search for a bug that the answer key misses. Findings are worth no points."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle

import hypothesis
import numpy as np
from msgspec import structs

from grader.core.result import ExerciseResult, Result
from grader.course.loading import translate_course_errors
from grader.course.variants import Program
from grader.grading.evaluation import evaluate_submission
from grader.grading.expected_column import ExpectedColumn
from grader.grading.grader import Grader
from grader.grading.interface import build_interface
from grader.grading.keys.cases import HYPOTHESIS_SETTINGS, Case, CaseGenerator
from grader.grading.keys.generation import KeyGenerator, build_exercise_key, sort_by_size
from grader.grading.keys.oracle import Oracle, decode_output
from grader.grading.submission.selection import Submission
from grader.grading.verdicts import replace_outputs
from grader.sandbox.batch import Batch, build_call
from grader.sandbox.replies import BatchOutputs
from grader.sandbox.session import WorkerSession

CASES_PER_SEED = 200
SHRINK_SECONDS = 3.0
SHRINK_SEED_COUNT = 50
MAX_DIAGNOSIS_CASES = 100  # passing cases, and as many failing ones
NONDETERMINISM_MESSAGE = (
    "It failed on a fresh case, and passed the same case later. It is random, or it keeps "
    "something from one call to the next."
)


@dataclass(frozen=True)
class Exploration:
    name: str
    case_count: int  # distinct cases
    finding: ExerciseResult | None


class CaseFailedError(Exception):
    """Signals a failing case to Hypothesis, which then shrinks it."""


class SearchStopped(BaseException):
    """Ends the search. Hypothesis would treat a subclass of Exception as a failing case."""


def explore_inputs(
    grader: Grader, submission: Submission, result: Result, seconds: float
) -> Iterator[Exploration]:
    """Search each correct exercise for an equal share of `seconds`. Shrinking takes extra time."""
    # One that passes with a `cause` does so only with the reference in place of that callee.
    names = [e.name for e in result.exercises if (e.status == "passed" and not e.cause) or e.tier]
    names = [name for name in names if not grader.assignment.exercises[name].metric]
    interface = build_interface(grader.assignment, grader.key)
    for name in names:
        with translate_course_errors(grader.assignment.course.root), np.errstate(all="ignore"):
            with grader.sandbox.open_session(submission.sources_by_module, interface) as session:
                search = InputSearch(grader, name, session, seconds / len(names))
                search.run()
            finding = _diagnose_failure(grader, submission, search) if search.failed_cases else None
        yield Exploration(name, len(search.tried_hashes), finding)


class InputSearch:
    def __init__(self, grader: Grader, name: str, session: WorkerSession, seconds: float) -> None:
        self.assignment, self.session = grader.assignment, session
        self.exercise = grader.assignment.exercises[name]
        self.seconds, self.deadline = seconds, float("inf")
        self.tried_hashes: set[int] = set()
        self.passed_cases: list[Case] = []
        self.failed_cases: dict[Case, None] = {}

    def run(self) -> None:
        placeholder_variants = dict.fromkeys(
            self.assignment.misconceptions, Program(self.assignment)
        )
        with suppress(SearchStopped):
            for uniform in cycle((True, False)):
                # Use a new oracle for each seed, since an oracle caches every output.
                self.oracle = Oracle(self.assignment, self.exercise, placeholder_variants)
                generator = CaseGenerator(self.exercise, self.oracle.reference)
                self._search_one_seed(generator, uniform)
                if self.failed_cases:
                    self._shrink_failure(generator)
                    return

    def _shrink_failure(self, generator: CaseGenerator) -> None:
        """Shrink under many array seeds, since a bug may depend on values as well as shapes."""
        for seed in range(SHRINK_SEED_COUNT):
            smallest = sort_by_size(self.failed_cases)[0]
            if (sequence := smallest.choice_sequence) is not None:
                sequence = sequence._replace(seed=seed) if seed else sequence
                generator.shrink(replace(smallest, choice_sequence=sequence), self._is_failing, {})

    def _search_one_seed(self, generator: CaseGenerator, uniform: bool) -> None:
        def assert_case_passes(case: Case) -> None:
            if self._is_failing(case):
                raise CaseFailedError

        # With `uniform`, sizes come from the seed, so only `_shrink_failure` can reduce them.
        phases = [hypothesis.Phase.generate, *([] if uniform else [hypothesis.Phase.shrink])]
        settings = hypothesis.settings(
            HYPOTHESIS_SETTINGS, max_examples=CASES_PER_SEED, phases=phases
        )
        strategy = generator.build_strategy(
            os.urandom(16).hex(), small_integer_share=0.3, uniform=uniform
        )
        with suppress(CaseFailedError):
            settings(hypothesis.given(strategy)(assert_case_passes))()

    def _is_failing(self, case: Case) -> bool:
        if time.monotonic() > self.deadline:
            raise SearchStopped
        if hash(case) in self.tried_hashes:
            return case in self.failed_cases
        expected = self.oracle.get_expected(case)
        calls = [build_call(case.copy_arguments(), self.oracle.parameters)]
        reply = self.session.run_batch(Batch.from_calls(self.exercise.name, calls, len(expected)))
        if not self.tried_hashes:  # exclude the submission's load time
            self.deadline = time.monotonic() + self.seconds
        self.tried_hashes.add(hash(case))
        if self.exercise.validators and isinstance(reply, BatchOutputs):
            reply = replace_outputs(reply, lambda _, output: self.oracle.judge_output(case, output))
        is_failing = not isinstance(reply, BatchOutputs) or any(
            ExpectedColumn([decode_output(part)], self.exercise.tolerance)
            .find_wrong_cases(column)
            .any()
            for part, column in zip(expected, reply.columns)
        )
        if is_failing:
            if not self.failed_cases:
                self.deadline = time.monotonic() + SHRINK_SECONDS
            self.failed_cases[case] = None
        elif len(self.passed_cases) < MAX_DIAGNOSIS_CASES:
            self.passed_cases.append(case)
        if not isinstance(reply, BatchOutputs):  # each shrink attempt could cost a full timeout
            raise SearchStopped
        return is_failing


def _diagnose_failure(
    grader: Grader, submission: Submission, search: InputSearch
) -> ExerciseResult:
    """Build the standard feedback by grading against a key made of the cases in `search`."""
    name = search.exercise.name
    failed_cases = sort_by_size(search.failed_cases)[:MAX_DIAGNOSIS_CASES]
    cases = sort_by_size([*failed_cases, *search.passed_cases])
    exercise_key = build_exercise_key(KeyGenerator(grader.assignment).oracles[name], cases, [])
    key = replace(grader.key, exercises=grader.key.exercises | {name: exercise_key})
    result = evaluate_submission(grader.assignment, key, submission, grader.sandbox, [name])
    finding = next(exercise for exercise in result.exercises if exercise.name == name)
    if finding.status == "passed":
        finding = structs.replace(finding, status="failed", message=NONDETERMINISM_MESSAGE)
    return structs.replace(finding, score=0, max_score=0)
