"""The outputs of the reference, and of each misconception, on an exercise's cases."""

from __future__ import annotations

import inspect
import random
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from grader.core.arrays import TypeDescriptor
from grader.core.comparison import find_difference
from grader.core.errors import GraderError
from grader.core.values import EncodedValue, Raised, decode_value, split_outputs
from grader.course.loading import get_source_location
from grader.course.model import Assignment
from grader.course.variants import Program, SwitchableProgram
from grader.declarations import Arguments, Exercise, Misconception, Predicate
from grader.grading.expected_column import measure_floats
from grader.grading.keys.cases import Case
from grader.grading.keys.scripts import build_script
from grader.grading.verdicts import validate_output
from grader.sandbox.batch import build_call
from grader.sandbox.protocol import Target
from grader.sandbox.worker.adapters import adapt_function, bind_driver

DETECTION_MARGIN = 30  # the error, in tolerances, at which a case detects a misconception
ROUNDING_MARGIN = 2  # the same for the tolerance of a dtype, which is 3% for bfloat16


class Oracle:
    """Caches every output, because case selection requests most of them more than once."""

    def __init__(
        self, assignment: Assignment, exercise: Exercise, variants: Mapping[str, Program]
    ) -> None:
        self.assignment, self.exercise = assignment, exercise
        program = Program(assignment)
        exercises = {
            name: _bind_exercise(assignment, program, declared)[0]
            for name, declared in assignment.exercises.items()
        }
        modules = map(program.get_module, reversed(assignment.student_paths))
        names = {name: value for module in modules for name, value in vars(module).items()}
        self.reference = SimpleNamespace(**names | exercises)
        self.has_driver = exercise.name in program.drivers
        self.source_location = get_source_location(program.find_target(exercise)[1])
        self.function, self.target = _bind_exercise(assignment, program, exercise)
        self.output_names = [*exercise.returns, *(f"{n} after the call" for n in exercise.mutates)]
        if exercise.has_verdicts:
            self.output_names = ["the result"]
        self.script = build_script(
            exercise.name,
            self.target,
            self.target.module or assignment.main_module,
            assignment.drivers_source,
            list(exercise.returns),
        )
        self.signature = inspect.signature(self.function)
        self.parameters = [
            name for name, p in self.signature.parameters.items() if p.kind is not p.KEYWORD_ONLY
        ]
        reachable = program.find_reachable_names({exercise.name, *self.target.qualname.split(".")})
        self.variants: dict[str, Callable[..., Any]] = {
            name: _bind_exercise(assignment, variants[name], exercise)[0]
            for name, misconception in assignment.misconceptions.items()
            if {*misconception.of.rpartition(":")[2].split(".")} <= reachable
            and not exercise.metric
        }
        self._output_cache: dict[tuple[str | None, Case], list[EncodedValue]] = {}

    def bind_arguments(self, case: Case) -> Arguments:
        """Return the arguments in order, with skipped ones defaulted, so all can be positional."""
        arguments = case.copy_arguments()
        last_index = max(
            (n for n, name in enumerate(self.parameters) if name in arguments), default=-1
        )
        parameters = self.signature.parameters
        defaults = {name: parameters[name].default for name in self.parameters[: last_index + 1]}
        return defaults | arguments

    def get_expected(self, case: Case) -> list[EncodedValue]:
        if (None, case) not in self._output_cache:
            self._check_arguments(case)
            if self.exercise.metric:  # training is slow, and `grader verify` runs it
                return [EncodedValue.from_value(None)]
            outputs = self._call_function(self.function, case, self.exercise.raises)
            self._check_outputs(outputs)
            self._output_cache[None, case] = outputs
        return self._output_cache[None, case]

    def get_variant_output(self, misconception: str, case: Case) -> list[EncodedValue]:
        if (misconception, case) not in self._output_cache:
            with warnings.catch_warnings(action="ignore"):
                outputs = self._call_function(self.variants[misconception], case, (Exception,))
            self._output_cache[misconception, case] = outputs
        return self._output_cache[misconception, case]

    def compute_combined_output(self, names: tuple[str, ...], case: Case) -> list[EncodedValue]:
        """Return the outputs with all of `names` applied: keys of `variants` or of a grid."""
        program, function = self._switchable
        program.active = names
        with warnings.catch_warnings(action="ignore"):
            return self._call_function(function, case, (Exception,))

    def expand_grid(self, name: str) -> dict[str, Misconception]:
        """Return misconception `name` with each value of its constant; empty if it has none."""
        misconception = self.assignment.misconceptions[name]
        return {
            f"{name} {value}": replace(misconception, constants={parameter: [value]})
            for parameter, values in misconception.constants.items()
            for value in values
        }

    @cached_property
    def _switchable(self) -> tuple[SwitchableProgram, Callable[..., Any]]:
        misconceptions = {name: self.assignment.misconceptions[name] for name in self.variants}
        for name in self.variants:
            misconceptions |= self.expand_grid(name)
        program = SwitchableProgram(self.assignment, misconceptions)
        return program, _bind_exercise(self.assignment, program, self.exercise)[0]

    def detects_misconception(self, misconception: str, case: Case) -> bool:
        for actual, expected in zip(
            self.get_variant_output(misconception, case), self.get_expected(case)
        ):
            if actual != expected:
                expected_value, tolerance = decode_output(expected), self.exercise.tolerance
                largest, min_tolerance = measure_floats(expected_value) or (0, 0)
                margin = max(DETECTION_MARGIN * tolerance, ROUNDING_MARGIN * min_tolerance)
                absolute_tolerance = margin * max(largest, 1) if tolerance else 0
                if find_difference(decode_output(actual), expected_value, absolute_tolerance):
                    return True
        return False

    def judge_output(self, case: Case, output: Any) -> Any:
        return validate_output(self.exercise, self._bind_with_defaults(case), output)

    def accepts_first_output(self, cases: list[Case]) -> bool:
        """Return whether the reference's output on the first of `cases` is valid for all."""
        [output] = self._compute_outputs(self.function, cases[0], self.exercise.raises)
        return all(self.judge_output(case, decode_output(output)) is None for case in cases)

    def evaluate_predicate(self, predicate: Predicate, case: Case) -> bool:
        try:
            return bool(predicate(**self._bind_with_defaults(case)))
        except TypeError as error:
            raise GraderError(f"{get_source_location(predicate)}: TypeError: {error}") from None

    def find_invariant_violation(self, invariant: Predicate, cases: list[Case]) -> str | None:
        """Return a message if `invariant` has the wrong parameters or fails on the reference."""
        location, name = get_source_location(invariant), self.exercise.name
        try:
            inspect.signature(invariant).bind(self.reference, **self._bind_with_defaults(cases[0]))
        except TypeError as error:
            return f"{location}: this law cannot take the arguments of {name}: {error}."
        if all(invariant(self.reference, **self._bind_with_defaults(case)) for case in cases):
            return None
        return f"{location}: the reference itself breaks this law."

    def check_repeatable(self, case: Case) -> None:
        expected = self.get_expected(case)
        if self._call_function(self.function, case, self.exercise.raises) != expected:
            raise self._build_reference_error("gives different answers to the same call")

    def _bind_with_defaults(self, case: Case) -> Arguments:
        bound = self.signature.bind(**case.copy_arguments())
        bound.apply_defaults()
        return bound.arguments

    def _call_function(
        self,
        function: Callable[..., Any],
        case: Case,
        allowed_exceptions: tuple[type[Exception], ...],
    ) -> list[EncodedValue]:
        if not self.exercise.validators:
            return self._compute_outputs(function, case, allowed_exceptions)
        random.seed(0)  # `function` may be random, and a key must be reproducible
        np.random.seed(0)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(0)
        [output] = self._compute_outputs(function, case, allowed_exceptions)
        verdict = validate_output(
            self.exercise,
            self._bind_with_defaults(case),
            decode_output(output),
            is_reference=function is self.function,
        )
        return [EncodedValue.from_value(verdict)]

    def _compute_outputs(
        self,
        function: Callable[..., Any],
        case: Case,
        allowed_exceptions: tuple[type[Exception], ...],
    ) -> list[EncodedValue]:
        args, kwargs = build_call(case.copy_arguments(), self.parameters)
        try:
            result = function(*args, **kwargs)
        except allowed_exceptions as error:
            result = Raised.from_exception(error)
        return [
            EncodedValue.from_value(output)
            for output in split_outputs(result, len(self.output_names))
        ]

    def _check_arguments(self, case: Case) -> None:
        location = get_source_location(self.exercise.strategy)
        if _contains_opaque(case.encoded.descriptor):
            raise GraderError(
                f"{location}: arguments must be plain values, such as arrays or text."
            )
        try:
            self.signature.bind(**dict(case.encoded.descriptor["dict"]))
        except TypeError as error:
            raise GraderError(
                f"{location}: the case does not fit the reference: {error}."
            ) from None

    def _check_outputs(self, outputs: list[EncodedValue]) -> None:
        if self.exercise.validators and isinstance(verdict := decode_output(outputs[0]), dict):
            location = get_source_location(self.exercise.validators[0])
            raise GraderError(f"{location}: it rejects the reference's output: {verdict['reason']}")
        for name, encoded in zip(self.output_names, outputs):
            if not np.isfinite(np.frombuffer(encoded.data)).all():
                raise self._build_reference_error(f"returns NaN or infinity in {name}")
            if _contains_opaque(encoded.descriptor):
                raise self._build_reference_error(
                    f"does not return {len(outputs)} plain value(s), as declared"
                )

    def _build_reference_error(self, text: str) -> GraderError:
        return GraderError(f"{self.source_location}: the reference {self.exercise.name} {text}.")


def _bind_exercise(
    assignment: Assignment, program: Program, exercise: Exercise
) -> tuple[Callable[..., Any], Target]:
    """Return a function that takes and returns plain values, and its description for a worker."""
    location = get_source_location(exercise.strategy)
    module_name, qualname = assignment.resolve_target(exercise.target, location)
    if module_name not in assignment.student_paths:
        raise GraderError(f"{location}: students do not edit {module_name} in this assignment.")
    function = bind_driver(program.drivers.get(exercise.name), *program.find_target(exercise))
    mutated = []
    for name in exercise.mutates:
        parameters = inspect.signature(function).parameters
        if name not in parameters:
            raise GraderError(f"{location}: mutates names {name}, which is no parameter.")
        mutated.append((list(parameters).index(name), name))
    module_name = module_name if assignment.is_package else ""
    target = Target(qualname, module_name, mutated, len(exercise.returns))
    return adapt_function(function, target, exercise.tensors, use_float64=True), target


def _contains_opaque(descriptor: TypeDescriptor) -> bool:
    match descriptor:
        case {"opaque": _}:
            return True
        case {"tuple": items} | {"list": items}:
            return any(map(_contains_opaque, items))
        case {"dict": pairs}:
            return any(_contains_opaque(item) for _, item in pairs)
    return False


def decode_output(encoded: EncodedValue) -> Any:
    return decode_value(encoded.descriptor, np.frombuffer(encoded.data))[0]
