"""Generation of drills: the smallest cases on which a misconception differs from the reference."""

from __future__ import annotations

import ast
import inspect
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from grader.core.values import EncodedValue, Raised, decode_value, split_outputs
from grader.course.model import Assignment
from grader.course.variants import Program
from grader.declarations import Arguments, Exercise
from grader.quiz.drills.cases import SmallCase, generate_small_cases
from grader.quiz.drills.differences import find_differences
from grader.quiz.drills.wording import FailingCase, build_variant
from grader.quiz.questions.variant import Variant
from grader.sandbox.batch import build_call
from grader.sandbox.protocol import Target
from grader.sandbox.worker.adapters import adapt_function, bind_driver

VARIANT_COUNT = 2  # as many as one practice session asks
MAX_COST_RATIO = 2  # of the last variant to the first


class PreparedCall(NamedTuple):
    arguments: Arguments  # in the signature's order, with its defaults
    pickled: bytes  # a function may mutate its arguments, and unpickling is the fastest copy
    expected: list[EncodedValue]


class DrillGenerator:
    """Generates the drills of one exercise, which share its cases and the reference's outputs."""

    def __init__(self, assignment: Assignment, exercise: Exercise) -> None:
        self._assignment, self._exercise = assignment, exercise
        self._program = Program(assignment)
        self._function = _bind_exercise(self._program, exercise)
        self._parameters = inspect.signature(self._function).parameters
        self._output_names = [*exercise.returns, *(f"{n} after the call" for n in exercise.mutates)]
        self._calls: dict[int, PreparedCall] = {}  # by index into `_cases`
        self._qualname = exercise.target.rpartition(":")[2]

    def generate_variants(self, mistake: str) -> list[Variant]:
        """Return up to VARIANT_COUNT variants, the easiest first."""
        if self._exercise.has_verdicts or self._exercise.drills == ():
            return []  # a validator or a metric has no single correct output
        misconception = self._assignment.misconceptions[mistake]
        faulty_function = _bind_exercise(Program(self._assignment, misconception), self._exercise)
        best: list[tuple[float, FailingCase]] = []  # by cost: the effort times the penalty
        max_cost = float("inf")
        with _limit_torch_threads(), warnings.catch_warnings(action="ignore"):
            for index, case in enumerate(self._cases):
                if case.effort >= max_cost:
                    break
                failures = self._find_failures(index, faulty_function)
                if failure := min(failures, key=lambda f: f.difference.penalty, default=None):
                    best.append((case.effort * failure.difference.penalty, failure))
                    best = sorted(best, key=itemgetter(0))[:VARIANT_COUNT]
                    max_cost = MAX_COST_RATIO * best[0][0]
                    if len(best) == VARIANT_COUNT:
                        max_cost = min(max_cost, best[-1][0])
        return [
            build_variant(self._assignment.name, self._introduction, misconception, failure)
            for cost, failure in best
            if cost <= max_cost
        ]

    @cached_property
    def _cases(self) -> list[SmallCase]:
        modules = map(self._program.get_module, reversed(self._assignment.student_paths))
        names = {name: value for module in modules for name, value in vars(module).items()}
        for name, exercise in self._assignment.exercises.items():
            names[name] = _bind_exercise(self._program, exercise)
        return generate_small_cases(self._exercise, SimpleNamespace(**names))

    @cached_property
    def _introduction(self) -> str:
        """Name the function and the files that specify it, using only text that students have."""
        module, _ = self._assignment.resolve_target(self._exercise.target, self._exercise.name)
        path, source = self._assignment.student_paths[module], self._assignment.stubs[module]
        text = f"Consider {self._qualname}, as {path} specifies it."
        text += _quote_summary(source, self._qualname)
        if self._exercise.name in self._program.drivers:
            text += f" It is run through {self._exercise.name} in drivers.py."
            text += _quote_summary(self._assignment.drivers_source, self._exercise.name)
        return text

    def _find_failures(self, index: int, function: Callable[..., Any]) -> Iterator[FailingCase]:
        if index not in self._calls:
            self._calls[index] = self._prepare_call(self._cases[index].arguments)
        arguments, pickled_call, expected_outputs = self._calls[index]
        outputs = zip(self._output_names, expected_outputs, self._run_call(function, pickled_call))
        for name, *encoded in outputs:
            is_drilled = self._exercise.drills is None or name in self._exercise.drills
            if is_drilled and encoded[0] != encoded[1]:
                expected, actual = (
                    decode_value(e.descriptor, np.frombuffer(e.data))[0] for e in encoded
                )
                if _is_undeclared_exception(expected, self._exercise):
                    return  # rounding the arguments has broken a precondition
                for difference in find_differences(name, expected, actual):
                    yield FailingCase(arguments, name, expected, actual, difference)

    def _prepare_call(self, drawn: Arguments) -> PreparedCall:
        values = {n: p.default for n, p in self._parameters.items() if p.default is not p.empty}
        values |= drawn
        arguments = {name: values[name] for name in self._parameters if name in values} | drawn
        positional = [n for n, p in self._parameters.items() if p.kind is not p.KEYWORD_ONLY]
        pickled_call = pickle.dumps(build_call(arguments, positional))
        return PreparedCall(arguments, pickled_call, self._run_call(self._function, pickled_call))

    def _run_call(self, function: Callable[..., Any], pickled_call: bytes) -> list[EncodedValue]:
        args, kwargs = pickle.loads(pickled_call)
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            result = Raised.from_exception(error)
        return list(map(EncodedValue.from_value, split_outputs(result, len(self._output_names))))


@contextmanager
def _limit_torch_threads() -> Iterator[None]:
    """On tiny tensors, PyTorch's thread pool costs far more than it saves."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def _bind_exercise(program: Program, exercise: Exercise) -> Callable[..., Any]:
    function = bind_driver(program.drivers.get(exercise.name), *program.find_target(exercise))
    names = list(inspect.signature(function).parameters) if exercise.mutates else []
    mutated = [(names.index(name), name) for name in exercise.mutates]
    target = Target(exercise.name, "", mutated, len(exercise.returns))
    return adapt_function(function, target, exercise.tensors, use_float64=True)


def _is_undeclared_exception(output: Any, exercise: Exercise) -> bool:
    declared = {exception_class.__name__ for exception_class in exercise.raises}
    return isinstance(output, Raised) and declared.isdisjoint(output.classes)


def _quote_summary(source: str, qualname: str) -> str:
    """Return the first paragraph of the docstring of `qualname`, quoted after a space, or ""."""
    node: Any = ast.parse(source)
    for name in qualname.split("."):
        node = next((child for child in node.body if getattr(child, "name", "") == name), None)
        if node is None:
            return ""
    summary = " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
    return f' "{summary}"' if summary else ""
