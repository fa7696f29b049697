"""Feedback for an exercise that did not pass.

Inputs, printed output and exception text are quoted from public cases only.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from textwrap import indent

import numpy as np
from msgspec.structs import replace

from grader.core.result import NOT_IMPLEMENTED_MESSAGE, ExerciseResult, Grid
from grader.core.source_analysis import find_defined_names
from grader.core.text import format_list, sanitize_line, sanitize_text
from grader.declarations import Limits
from grader.grading.diagnosis.code_causes import LEFTOVER_RAISE, CodeCause
from grader.grading.diagnosis.diagnosis import Diagnosis
from grader.grading.diagnosis.invariants import InvariantResult
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.feedback.counterexample import (
    format_call,
    format_call_summary,
    format_comparison,
    format_value,
)
from grader.grading.feedback.tracebacks import (
    convert_locations,
    format_exception,
    format_source_lines,
    format_worker_failure,
    get_exception_name,
)
from grader.grading.stubs import find_definition
from grader.grading.submission.selection import Submission
from grader.sandbox.replies import WorkerFailure

STAGE_TEMPLATES = {
    "type": "{has} the wrong type",
    "shape": "{has} the wrong shape",
    "finite": "{holds} NaN or infinity",
}


@dataclass(frozen=True)
class FeedbackBuilder:
    result: ExerciseResult
    evaluation: ExerciseEvaluation
    submission: Submission
    limits: Limits
    exercise_names: Collection[str]

    def explain_failure(
        self, diagnosis: Diagnosis, invariant: InvariantResult | None = None
    ) -> ExerciseResult:
        evaluation = self.evaluation
        if evaluation.failure:
            return self._explain_worker_failure(evaluation.failure)
        if evaluation.is_stub:
            frames = evaluation.get_exception(0).frames
            lines = ["It calls something that is not written yet."]
            lines += format_source_lines(frames[-2:], self.submission)
            is_callee = frames[1:] or (frames and self._is_outside_target(frames[0][1]))
            return replace(
                self.result, message="\n".join(lines) if is_callee else NOT_IMPLEMENTED_MESSAGE
            )
        rule_violations = [
            f"It must call your {name}, and never does." for name in evaluation.missing_calls
        ]
        if not evaluation.wrong_cases:
            message = " ".join(["Its answers are right, but it breaks a rule.", *rule_violations])
            return replace(self.result, message=message)
        if (
            evaluation.raising_cases[0]
            and "SyntaxError" in (error := evaluation.get_exception(0)).classes
        ):
            lines = [
                f"It has a syntax error: {sanitize_line(error.message)}.",
                *format_source_lines(error.frames, self.submission),
            ]
            locations = convert_locations(error.frames[-1:], self.submission)
            return replace(self.result, message="\n".join(lines), locations=locations)

        outputs = sorted(diagnosis.outputs.values(), key=lambda output: not output.is_misconception)
        case = _get_first_case(outputs[0].cases)
        if not outputs[0].is_misconception and evaluation.raising_cases.any():
            case = _get_first_case(evaluation.raising_cases)
        summary = [
            *self._summarize_diagnosis(diagnosis),
            *([] if evaluation.raising_cases.any() else rule_violations),
        ]
        cause = None
        if invariant:
            summary += self._describe_invariant(invariant, bool(diagnosis.misconception_ids))
            if invariant.holds and not invariant.partner_passed:
                cause = invariant.partner
        grids: list[Grid] = []
        outcome = self._describe_outcome(case, grids)
        return replace(
            self._attach_counterexample(case, summary, outcome),
            grids=tuple(grids),
            mistakes=tuple({mistake: None for output in outputs for mistake in output.hints}),
            condition=next((output.condition.text for output in outputs if output.condition), None),
            cause=cause,
            failure_signature=diagnosis.failure_signature,
        )

    def add_code_causes(self, result: ExerciseResult, causes: list[CodeCause]) -> ExerciseResult:
        """Return `result` with `causes` first, since they are the first things to fix."""
        if not causes:
            return result
        lines = [
            line
            for cause in causes
            for line in (cause.hint, *format_source_lines(cause.locations, self.submission))
        ]
        faulty_lines = [line for cause in causes if cause.is_located for line in cause.locations]
        ids = tuple(cause.id for cause in causes)
        message = [] if result.message == NOT_IMPLEMENTED_MESSAGE else [result.message]
        return replace(
            result,
            status="error" if LEFTOVER_RAISE in ids else result.status,
            message="\n".join(lines + message),
            mistakes=result.mistakes + ids,
            locations=convert_locations(faulty_lines, self.submission),
            cause=next((cause.exercise for cause in causes if cause.exercise), result.cause),
        )

    def _is_outside_target(self, lineno: int) -> bool:
        exercise = self.evaluation.exercise
        node = find_definition(self.submission, exercise) if exercise.has_driver else None
        return node is not None and not node.lineno <= lineno <= (node.end_lineno or 0)

    def _summarize_diagnosis(self, diagnosis: Diagnosis) -> Iterator[str]:
        evaluation, case_count = self.evaluation, len(self.evaluation.failing_cases)

        def format_frequency(cases: np.ndarray) -> str:
            return "on every case" if cases.all() else f"on {cases.sum()} of {case_count} cases"

        groups: dict[tuple[str, ...], list[str]] = {}
        for name, output in diagnosis.outputs.items():
            wrong = evaluation.wrong_cases[name] & ~evaluation.raising_cases
            hints = [*output.hints.values()]
            hints += [output.condition.sentence] if output.condition else []
            hints += [output.blocks_sentence] if output.blocks_sentence else []
            template = self._select_stage_template(name, wrong) if wrong.any() else ""
            groups.setdefault((template, *hints), []).append(name)

        seen_hints: set[str] = set()
        if evaluation.raising_cases.any():
            error = evaluation.get_exception(_get_first_case(evaluation.raising_cases))
            frequency = format_frequency(evaluation.raising_cases)
            yield f"It raises {get_exception_name(error)} {frequency}."
        for (template, *hints), names in groups.items():
            verbs = ("is", "has", "holds") if len(names) == 1 else ("are", "have", "hold")
            wrong = (
                np.any([evaluation.wrong_cases[name] for name in names], axis=0)
                & ~evaluation.raising_cases
            )
            phrase = template.format_map(dict(zip(("is", "has", "holds"), verbs)))
            subject = _capitalize_article(format_list(names))
            lead = [f"{subject} {phrase} {format_frequency(wrong)}."] if template else []
            if sentences := lead + [sentence for sentence in hints if sentence not in seen_hints]:
                yield " ".join(sentences)
            seen_hints.update(hints)
        if correct := [name for name in evaluation.actual if name not in evaluation.wrong_cases]:
            subject = _capitalize_article(format_list(correct))
            yield f"{subject} {'is' if len(correct) == 1 else 'are'} right."
        if unaffected := evaluation.unaffected_outputs:
            yield f"It earns the points of {format_list(unaffected)}: the other cases pass them."
        outputs_by_group: dict[str, list[str]] = {}
        for name in evaluation.wrong_cases if evaluation.score else ():
            for group in evaluation.list_earned_groups(name) if name not in unaffected else ():
                outputs_by_group.setdefault(group.text, []).append(name)
        for text, names in outputs_by_group.items():
            suffix = f", for {format_list(names)}" if len(evaluation.actual) > 1 else ""
            yield f'It earns the points of the cases "{text}"{suffix}.'

    def _select_stage_template(self, name: str, wrong: np.ndarray) -> str:
        """Return the template of the comparison stage that all `wrong` cases share, if any."""
        if self.evaluation.exercise.has_verdicts:
            return "{is} not valid"
        expected, actual = self.evaluation.exercise.expected[name], self.evaluation.actual[name]
        cases = np.flatnonzero(wrong).tolist()
        differences = (expected.find_difference(actual, case) for case in cases)
        stages = (difference.stage if difference else "" for difference in differences)
        first = next(stages)
        if first in STAGE_TEMPLATES and all(stage == first for stage in stages):
            return STAGE_TEMPLATES[first]
        return "{is} wrong"

    def _describe_invariant(self, invariant: InvariantResult, has_misconception: bool) -> list[str]:
        partner = invariant.partner
        if invariant.holds and not invariant.partner_passed:
            return [f"It agrees with your {partner}, which is wrong, so look at {partner} first."]
        if invariant.holds or has_misconception:
            return []
        state = "right" if invariant.partner_passed else "wrong too"
        return [
            f"It disagrees with your own {partner}, which is {state}, so there is a fault in this "
            f'function or in what it calls. This check fails: "{invariant.description}"'
        ]

    def _describe_outcome(self, case: int, grids: list[Grid]) -> list[str]:
        """Describe the call's exception, outputs and printed text. A hidden case is not quoted."""
        evaluation, parts = self.evaluation, []
        is_public = case < evaluation.exercise.public_count
        if evaluation.raising_cases[case]:
            error = evaluation.get_exception(case)
            parts.append("\n".join(format_exception(error, self.submission, is_public)))
        elif is_public:
            names = [name for name, cases in evaluation.wrong_cases.items() if cases[case]]
            parts += filter(None, (self._format_output(name, case, grids) for name in names))
        if is_public and (printed := evaluation.printed.get(case, "").rstrip()):
            lines = sanitize_text(printed, 600).split("\n")[:10]
            parts.append("It printed:\n" + indent("\n".join(lines), "    | ", lambda _: True))
        return parts

    def _format_output(self, name: str, case: int, grids: list[Grid]) -> str:
        expected, actual = self.evaluation.exercise.expected[name], self.evaluation.actual[name]
        if self.evaluation.exercise.has_verdicts and isinstance(verdict := actual[case], dict):
            return f"{verdict['reason']}\n    got  {format_value(verdict['output'])}"
        difference = expected.find_difference(actual, case)
        tolerance = expected.absolute_tolerances[case]
        comparison = format_comparison(name, actual[case], expected.values[case], tolerance, grids)
        comparison = indent(comparison, "    ")
        if difference is None or difference.stage in ("numbers", "finite"):
            return comparison
        sentence = f"{_capitalize_article(name)} {sanitize_line(difference.text)}."
        return f"{sentence}\n{comparison}".rstrip()

    def _explain_worker_failure(self, failure: WorkerFailure) -> ExerciseResult:
        target = self.evaluation.exercise.target
        summary = format_worker_failure(
            failure,
            self.submission,
            self.limits,
            self.evaluation.is_failure_quotable,
            target.module,
            "it" if target.qualname == self.result.name else target.qualname,
        )
        if failure.reason == "absent":
            summary += self._suggest_rename()
        if (
            failure.step < 0
            or failure.batch_timed_out
            or failure.reason in ("oversized", "garbled")
        ):
            return replace(self.result, message="\n".join(summary))
        return self._attach_counterexample(failure.step, summary, [])

    def _suggest_rename(self) -> list[str]:
        from difflib import get_close_matches

        target = self.evaluation.exercise.target
        name = target.qualname
        defined = find_defined_names(self.submission.get_source(target.module).text)
        others = {other.lower(): other for other in defined if other not in self.exercise_names}
        return [
            f"It has {others[match]}: if that is this function, name it {name}."
            for match in get_close_matches(name.lower(), others, 1, 0.85)
        ]

    def _attach_counterexample(
        self, case: int, summary: list[str], outcome: list[str]
    ) -> ExerciseResult:
        exercise = self.evaluation.exercise
        code = format_call(exercise, case) if case < exercise.public_count else None
        if code:
            call = f"Smallest failing call:\n{indent(code, '    ')}"
        elif case >= len(exercise.cases) - exercise.hidden_example_count:
            call = "It fails on a hidden example."
        else:
            call = f"It fails on a hidden case with {format_call_summary(exercise, case)}."
        message = "\n\n".join(["\n".join(summary), call, *outcome])
        return replace(self.result, message=message, call=code)


def _get_first_case(cases: np.ndarray) -> int:
    """Return the first index in the mask `cases`: the smallest case, public if there is one."""
    return int(np.argmax(cases))


def _capitalize_article(names: str) -> str:
    """Capitalize a leading "the", as in "the result", but not an identifier such as `dx`."""
    return "T" + names[1:] if names.startswith("the ") else names
