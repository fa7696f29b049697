"""Selection of a key's test cases, and computation of their expected outputs.

All keys of an assignment share small base cases, which detect every misconception and make every
condition both true and false. A key's strength therefore does not depend on its seed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from typing import Any

import numpy as np

from grader.core.values import Column, EncodedValue
from grader.course.loading import translate_course_errors
from grader.course.model import Assignment
from grader.course.variants import Program
from grader.declarations import Predicate
from grader.grading.expected_column import ExpectedColumn
from grader.grading.keys.answer_key import AnswerKey, ExerciseKey, MisconceptionSignatures
from grader.grading.keys.cases import Case, CaseGenerator, ChoiceSequence
from grader.grading.keys.groups import build_group_keys, generate_group_cases
from grader.grading.keys.oracle import Oracle, decode_output
from grader.grading.keys.pairs import compute_pair_signatures
from grader.grading.output_signature import compute_output_signature

MIN_DETECTING_CASES = 3  # cases that must detect each misconception
POOL_SIZE = 100  # the number of candidates for the base cases
BASE_CASE_SHARE = 0.4
PRACTICE_SEED = "practice"
ProgressReporter = Callable[[list[str]], Iterable[str]]
VariantOutputs = tuple[str, list[list[EncodedValue]]]  # an id, and its outputs on each case


class KeyGenerator:
    """Generates an assignment's keys, and caches the base cases that they share."""

    def __init__(self, assignment: Assignment, *, with_pairs: bool = True) -> None:
        self.assignment, self._with_pairs = assignment, with_pairs
        assignment.limits.require_packages()
        with translate_course_errors(assignment.course.root):
            variants = {
                name: Program(assignment, misconception)
                for name, misconception in assignment.misconceptions.items()
            }
            self.oracles = {
                name: Oracle(assignment, exercise, variants)
                for name, exercise in assignment.exercises.items()
            }
        self._base_cases: dict[str, list[Case]] = {}
        self._practice_cases: dict[str, list[Case]] = {}

    def generate_key(
        self, secret: str | None = None, progress: ProgressReporter = iter
    ) -> AnswerKey:
        """Return the grading key for `secret`, or the practice key if it is None."""
        with translate_course_errors(self.assignment.course.root):
            exercises = {
                name: self._generate_exercise_key(name, secret)
                for name in progress([*self.oracles])
            }
        return AnswerKey(
            assignment=self.assignment.name,
            limits=self.assignment.limits,
            exercises=exercises,
            hints={
                name: misconception.hint
                for name, misconception in self.assignment.misconceptions.items()
            },
        )

    def find_invariant_violations(self) -> list[str]:
        """Check the reference on the base cases only, so the result is the same for any secret."""
        with translate_course_errors(self.assignment.course.root), np.errstate(all="ignore"):
            problems = (
                oracle.find_invariant_violation(invariant, self._get_base_cases(name))
                for name, oracle in self.oracles.items()
                for invariant in oracle.exercise.laws
            )
            return list(filter(None, problems))

    def _get_base_cases(self, name: str) -> list[Case]:
        if name not in self._base_cases:
            self._base_cases[name] = _select_base_cases(self.oracles[name])
        return self._base_cases[name]

    def _generate_exercise_key(self, name: str, secret: str | None) -> ExerciseKey:
        oracle = self.oracles[name]
        exercise, seed = oracle.exercise, PRACTICE_SEED if secret is None else f"secret {secret}"
        generator = CaseGenerator(exercise, oracle.reference)
        if exercise.metric:
            case, labels = generator.generate_labelled_case(seed)
            public, hidden = ([case], []) if secret is None else ([], [case])
            key = build_exercise_key(oracle, public, hidden)
            return replace(key, labels=labels, timeout=exercise.metric.seconds)
        base_cases = self._get_base_cases(name)
        if secret is None:
            cases = sort_by_size(self._get_practice_cases(name))
            return self._add_pairs(build_exercise_key(oracle, cases, []), cases)
        known_cases = set(self._get_practice_cases(name) if exercise.groups else ())
        hidden = sort_by_size(self._generate_extra_cases(name, seed, known_cases))
        hidden += (
            Case.from_arguments(generator.convert_tensors(e)) for e in exercise.hidden_examples
        )
        public = sort_by_size(base_cases)
        key = build_exercise_key(oracle, public, hidden, known_cases)
        key = replace(key, hidden_example_count=len(exercise.hidden_examples))
        return self._add_pairs(key, public + hidden)

    def _add_pairs(self, key: ExerciseKey, cases: list[Case]) -> ExerciseKey:
        if not self._with_pairs:
            return key
        earlier = takewhile(lambda name: name != key.name, self.oracles)
        inherited = {mistake for name in earlier for mistake in self.oracles[name].variants}
        pairs = compute_pair_signatures(self.oracles[key.name], key, cases, inherited)
        return replace(key, pairs=pairs)

    def _get_practice_cases(self, name: str) -> list[Case]:
        if name not in self._practice_cases:
            base_cases = self._get_base_cases(name)
            extra_cases = self._generate_extra_cases(name, PRACTICE_SEED, set(base_cases))
            self._practice_cases[name] = base_cases + extra_cases
        return self._practice_cases[name]

    def _generate_extra_cases(self, name: str, seed: str, known_cases: set[Case]) -> list[Case]:
        oracle, base_cases = self.oracles[name], self._get_base_cases(name)
        total = oracle.exercise.cases
        count = max(total - len(base_cases), round(total * (1 - BASE_CASE_SHARE)))
        cases = CaseGenerator(oracle.exercise, oracle.reference).generate_cases(
            count, set(base_cases), seed, small_integer_share=0.2, uniform=True
        )
        return cases + generate_group_cases(oracle, cases, known_cases, seed)


def sort_by_size(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: case.size)


def _select_base_cases(oracle: Oracle) -> list[Case]:
    exercise = oracle.exercise
    generator = CaseGenerator(exercise, oracle.reference)
    pinned = [
        Case.from_arguments(generator.convert_tensors(example)) for example in exercise.examples
    ]
    pool = generator.generate_cases(POOL_SIZE // 2, set(pinned), "core", small_integer_share=0.9)
    excluded = {*pinned, *pool}
    pool += generator.generate_cases(
        POOL_SIZE, excluded, "core", small_integer_share=0.7, uniform=True
    )
    pool = sort_by_size(pool)
    for case in pinned + pool[-3:]:
        oracle.check_repeatable(case)

    def has_condition_value(condition: Predicate, value: bool, case: Case) -> bool:
        return oracle.evaluate_predicate(condition, case) is value

    detectors = [partial(oracle.detects_misconception, name) for name in oracle.variants]
    condition_predicates = [
        partial(has_condition_value, condition, value)
        for condition in exercise.conditions.values()
        for value in (True, False)
    ]
    base_cases = dict.fromkeys(pinned + generator.generate_simplest_cases())
    replay_cache: dict[ChoiceSequence, Any] = {}
    for predicate in detectors + condition_predicates:
        if match := next(filter(predicate, pool), None):
            base_cases[generator.shrink(match, predicate, replay_cache)] = None
    for detects in detectors:
        candidates = dict.fromkeys([*base_cases, *pool])
        base_cases.update(dict.fromkeys(islice(filter(detects, candidates), MIN_DETECTING_CASES)))
    unused = (case for case in pool if case not in base_cases)
    missing_count = max(0, round(exercise.cases * BASE_CASE_SHARE) - len(base_cases))
    return [*base_cases, *islice(unused, missing_count)]


def build_exercise_key(
    oracle: Oracle, public: list[Case], hidden: list[Case], known_cases: Collection[Case] = ()
) -> ExerciseKey:
    """`known_cases` are those whose answers a student can have memorised."""
    exercise, cases = oracle.exercise, public + hidden
    parameters = oracle.signature.parameters
    expected = {
        name: ExpectedColumn(
            [decode_output(oracle.get_expected(case)[output_index]) for case in cases],
            exercise.tolerance,
        )
        for output_index, name in enumerate(oracle.output_names)
    }
    variant_outputs = list(_compute_variant_outputs(oracle, cases))
    return ExerciseKey(
        name=exercise.name,
        parameters=oracle.parameters,
        defaults={n: p.default for n, p in parameters.items() if p.default is not p.empty},
        points=exercise.points,
        must_call=exercise.must_call,
        analytic=exercise.analytic,
        tensors=exercise.tensors,
        has_driver=oracle.has_driver,
        tiers=exercise.tiers,
        workloads=exercise.workloads,
        has_invariants=bool(exercise.laws),
        cases=[oracle.bind_arguments(case) for case in cases],
        public_count=len(public),
        conditions={
            text: np.array([oracle.evaluate_predicate(holds, case) for case in cases])
            for text, holds in exercise.conditions.items()
        },
        expected=expected,
        signatures={
            name: _compute_misconception_signatures(variant_outputs, output_index, expected[name])
            for output_index, name in enumerate(oracle.output_names)
        },
        pairs=None,
        blocks={
            output_name: exercise.blocks[name]
            for name, output_name in zip(
                [*exercise.returns, *exercise.mutates], oracle.output_names
            )
            if name in exercise.blocks
        },
        target=oracle.target,
        script=oracle.script,
        groups=build_group_keys(oracle, cases, known_cases),
        hidden_example_count=0,
        has_verdicts=exercise.has_verdicts,
        labels=None,
        timeout=None,
    )


def _compute_variant_outputs(oracle: Oracle, cases: list[Case]) -> Iterator[VariantOutputs]:
    for name in oracle.variants:
        if not (grid := oracle.expand_grid(name)):
            yield name, [oracle.get_variant_output(name, case) for case in cases]
        for point in grid:
            yield name, [oracle.compute_combined_output((point,), case) for case in cases]


def _compute_misconception_signatures(
    variant_outputs: list[VariantOutputs], output_index: int, expected: ExpectedColumn
) -> MisconceptionSignatures:
    ids, rows = [], []
    for name, outputs_by_case in variant_outputs:
        column = Column.from_encoded(outputs[output_index] for outputs in outputs_by_case)
        differs = expected.find_wrong_cases(column)
        # A misconception that raises on every case would match any crash.
        if differs.any() and not column.raised.all():
            ids.append(name)
            rows.append([differs, *compute_output_signature(column, expected)[:2]])
    differs, shape_hashes, weighted_sums = (
        np.array(rows).reshape(len(ids), 3, len(expected.values)).swapaxes(0, 1)
    )
    return MisconceptionSignatures(ids, differs.astype(bool), shape_hashes, weighted_sums)
