"""Causes of a failure that lie in how the code is written or run, and not in its mathematics."""

from __future__ import annotations

import ast
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grader.core.comparison import find_difference
from grader.core.source_analysis import list_statements
from grader.core.text import format_list, sanitize_line
from grader.core.values import SourceLocation
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.stubs import find_definition
from grader.grading.submission.selection import Submission
from grader.sandbox.batch import Batch
from grader.sandbox.load_report import format_step
from grader.sandbox.protocol import PROCESS_STATE, UNINITIALIZED_BITS
from grader.sandbox.replies import BatchOutputs
from grader.sandbox.session import WorkerSession

LEFTOVER_RAISE = "leftover-raise"
UNDEFINED_NAME = re.compile(r"name '(?!xrange)(\w+)' is not defined")
RERUN_CASE_COUNT = 3
MAX_SUSPECTS = 4  # functions that are each given copies in one rerun


class CodeCause(NamedTuple):
    id: str
    hint: str
    locations: tuple[SourceLocation, ...] = ()
    # The wrong values say nothing about the mathematics, so no misconception may be named.
    excludes_misconceptions: bool = False
    exercise: str | None = None  # the other exercise that has to be fixed
    is_located: bool = False  # `locations` are faulty, and not only involved


@dataclass(frozen=True)
class CodeCauseFinder:
    submission: Submission
    session: WorkerSession
    evaluations: Mapping[str, ExerciseEvaluation]

    def find_causes(self, evaluation: ExerciseEvaluation) -> list[CodeCause]:
        if evaluation.exercise.name not in self.session.load_report.functions:
            return []
        causes = [self._find_replacement(evaluation)]
        if evaluation.is_stub:
            causes.append(self._find_leftover_raise(evaluation))
        elif evaluation.wrong_cases:
            causes.append(
                self._find_signature_mismatch(evaluation)
                or self._find_uninitialized_array(evaluation)
                or self._find_shared_global(evaluation)
                or self._find_undefined_name(evaluation)
                or self._find_failed_assertion(evaluation)
                or self._find_changed_argument(evaluation)
            )
        return [cause for cause in causes if cause]

    def _find_replacement(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        report, sources = self.session.load_report, self.submission.sources
        dependencies = report.functions[evaluation.exercise.name].dependencies
        sentences = [
            f"`{sanitize_line(name, 60)}` is defined at {format_step(old, sources)}, and replaced "
            f"at {format_step(new, sources)}."
            for name, (old, new) in report.replacements.items()
            if name in dependencies
        ]
        if not sentences:
            return None
        hint = " ".join([*sentences[:3], "Cells run in order, so the later one is used."])
        return CodeCause("replaced-by-later-cell", hint)

    def _find_leftover_raise(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        frames = evaluation.get_exception(0).frames
        definition = find_definition(self.submission, evaluation.exercise)
        if len(frames) != 1 or not isinstance(definition, ast.FunctionDef):
            return None
        is_inside = definition.lineno <= frames[0][1] <= (definition.end_lineno or 0)
        if not is_inside or len(list_statements(definition)) == 1:
            return None
        hint = "It still has the stub's `raise NotImplementedError`. Delete that line."
        return CodeCause(LEFTOVER_RAISE, hint, frames, is_located=True)

    def _find_signature_mismatch(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        exercise = evaluation.exercise
        signature = self.session.load_report.functions[exercise.name].signature
        if signature is None or exercise.has_driver:
            return None
        actual, expected = signature.parameters, exercise.parameters
        case = int(evaluation.failing_cases.argmax())
        error = evaluation.get_exception(case) if evaluation.raising_cases[case] else None
        is_unbound = error is not None and "TypeError" in error.classes and not error.frames
        is_reordered = actual != expected and sorted(actual) == sorted(expected)
        has_other_default = any(
            name not in exercise.cases[case] and signature.defaults.get(name, shown) != shown
            for name, value in exercise.defaults.items()
            if (shown := reprlib.repr(value))
        )
        if not (is_unbound or is_reordered or has_other_default):
            return None
        defaults = {name: reprlib.repr(value) for name, value in exercise.defaults.items()}
        hint = (
            f"Its parameters are ({_format_parameters(actual, signature.defaults)}), and the "
            f"stub's are ({_format_parameters(expected, defaults)}). Keep the stub's parameters, "
            "in their order and with their defaults."
        )
        return CodeCause("wrong-signature", hint, (signature.location,), is_located=True)

    def _find_uninitialized_array(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        locations = tuple(evaluation.effects.empty_locations)
        payloads = (
            evaluation.actual[name].numbers.view(np.uint64) & np.uint64(2**63 - 1)  # either sign
            for name in evaluation.wrong_cases
        )
        if not (locations and any((bits == UNINITIALIZED_BITS).any() for bits in payloads)):
            return None
        hint = (
            "It uses elements of an `np.empty` array that were never assigned, shown here as NaN. "
            "Assign every element, or start from `np.zeros`."
        )
        return CodeCause("uninitialized-array", hint, locations, excludes_misconceptions=True)

    def _find_shared_global(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        name = evaluation.exercise.name
        dependencies = self.session.load_report.functions[name].dependencies - {PROCESS_STATE}
        dependencies -= evaluation.effects.changed_globals  # such as a memo that both fill
        for other_name, other in self.evaluations.items():
            shared = dependencies & other.effects.changed_globals
            if shared and other_name not in {name, *evaluation.calls}:
                hint = (
                    f"It depends on the global `{sanitize_line(min(shared), 60)}`, which "
                    f"{other_name} sets. Each function is tested by itself, so {other_name} has "
                    "not run: compute what you need from the arguments."
                )
                return CodeCause("shared-global", hint, excludes_misconceptions=True)
        return None

    def _find_undefined_name(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        error = evaluation.first_public_exception
        name = error and error.classes[0] == "NameError" and UNDEFINED_NAME.match(error.message)
        # A skipped statement may have defined it, and then that statement is at fault.
        if not (error and name) or self.session.load_report.skipped:
            return None
        hint = (
            f"`{sanitize_line(name[1], 60)}` is not defined. Check its spelling and your imports. "
            "If it came from a deleted or an earlier notebook cell, compute it from the arguments."
        )
        return CodeCause("undefined-name", hint, error.frames[-1:], True, is_located=True)

    def _find_failed_assertion(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        error = evaluation.first_public_exception
        if not (error and error.classes[0] == "AssertionError" and error.frames):
            return None
        if not any(
            source.get_line(line).startswith("assert")
            for source, line in self.submission.find_lines(error.frames[-1:])
        ):
            return None
        hint = (
            "An `assert` of yours fails, although the input is valid. Either its condition is too "
            "strict, or a value that it tests is wrong."
        )
        return CodeCause("failed-assertion", hint)

    def _find_changed_argument(self, evaluation: ExerciseEvaluation) -> CodeCause | None:
        """Rerun failing cases, giving copies to each function that changes an argument."""
        exercise = evaluation.exercise
        is_caller = self.session.load_report.functions[exercise.name].calls_student_code
        if not is_caller or exercise.has_verdicts or exercise.target.mutated:
            return None
        failing = np.flatnonzero(evaluation.failing_cases[: exercise.public_count]).tolist()
        if not (cases := failing[:RERUN_CASE_COUNT]):
            return None
        calls = list(map(exercise.get_call, cases))
        batch = Batch.from_calls(exercise.name, calls, len(exercise.expected))

        def rerun(*isolated_names: str) -> BatchOutputs | None:
            reply = self.session.run_batch(batch._replace(isolated_names=isolated_names))
            return reply if isinstance(reply, BatchOutputs) else None

        if not ((observed := rerun()) and observed.effects.changed_arguments):
            return None
        self.session.stop_worker()  # names are quoted, so they come from a worker without secrets
        changes = (observed := rerun()) and observed.effects.changed_arguments
        for function in list(dict(changes or ()))[:MAX_SUSPECTS]:
            if observed is None or (isolated := rerun(function)) is None:
                continue
            is_repaired = not any(
                find_difference(
                    column[index], expected.values[case], expected.absolute_tolerances[case]
                )
                for column, expected in zip(isolated.columns, exercise.expected.values())
                for index, case in enumerate(cases)
            )
            # A private helper may be meant to fill its argument, but an exercise is not.
            is_exercise = function in self.evaluations
            if is_exercise and self.evaluations[function].exercise.target.mutated:
                continue
            if is_repaired or (is_exercise and _outputs_differ(isolated, observed)):
                parameters = format_list(
                    f"`{sanitize_line(parameter, 60)}`"
                    for name, parameter in observed.effects.changed_arguments
                    if name == function
                )
                hint = (
                    f"{sanitize_line(function, 60)} changes its argument {parameters} in place, "
                    "which overwrites an array that its caller still uses. An operator such as "
                    "`*=` does that: write `a = a * b`, or copy the argument first."
                )
                return CodeCause(
                    "argument-changed-in-place",
                    hint,
                    excludes_misconceptions=True,
                    exercise=function if is_exercise else None,
                )
        return None


def _outputs_differ(first: BatchOutputs, second: BatchOutputs) -> bool:
    return any(
        a.numbers.tobytes() != b.numbers.tobytes() for a, b in zip(first.columns, second.columns)
    )


def _format_parameters(names: list[str], defaults: Mapping[str, str]) -> str:
    texts = (f"{name}={defaults[name]}" if name in defaults else name for name in names)
    return sanitize_line(", ".join(texts))
