"""Finding exercises that fail for one reason: a helper, a missing name or a syntax error."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.core.result import ExerciseResult
from grader.core.values import Raised
from grader.grading.exercise_evaluation import ExerciseEvaluation
from grader.grading.exercise_runs import ExerciseRunner
from grader.grading.keys.answer_key import AnswerKey


class SharedCause(NamedTuple):
    names: Sequence[str]  # of the exercises, in order
    helpers: Sequence[str] = ()  # the suspects
    is_certain: bool = True  # only the first exercise then keeps its message


def find_shared_causes(
    runner: ExerciseRunner,
    evaluations: Mapping[str, ExerciseEvaluation],
    results: Mapping[str, ExerciseResult],
) -> Iterator[SharedCause]:
    report, key = runner.session.load_report, runner.key
    failed = [n for n, result in results.items() if evaluations[n].wrong_cases and not result.cause]
    failed = [name for name in failed if not evaluations[name].is_stub]
    if len(failed) < 2:
        return
    groups: defaultdict[object, list[str]] = defaultdict(list)
    for name in failed:
        match evaluations[name].first_public_exception:
            case Raised(("NameError", *_), message):
                groups[message].append(name)
            case Raised(("SyntaxError", *_), frames=frames):
                groups[frames[-1:]].append(name)
    yield from (SharedCause(names) for names in groups.values() if len(names) > 1)
    remaining = [n for n in failed if not any(n in g and len(g) > 1 for g in groups.values())]

    helpers = report.function_names - {e.target.qualname for e in key.exercises.values()}
    for name, evaluation in evaluations.items():
        if evaluation.passed and not evaluation.is_rerun:
            helpers -= report.functions[name].dependencies
    while len(remaining) > 1:
        first, *others = remaining
        users = {
            helper: [
                name
                for name in others
                if helper in report.functions[name].dependencies
                and _fail_alike(evaluations[first], evaluations[name])
                and {*results[name].mistakes} & key.hints.keys() <= {*results[first].mistakes}
            ]
            for helper in sorted(helpers & report.functions[first].dependencies)
        }
        if names := max(users.values(), key=len, default=[]):
            suspects = [helper for helper in users if users[helper] == names]
            evidence = {_get_evidence(evaluations[n], results[n], key) for n in (first, *names)}
            yield SharedCause([first, *names], suspects, len(evidence) == 1 and all(evidence))
        remaining = [name for name in others if name not in names]


def _get_evidence(evaluation: ExerciseEvaluation, result: ExerciseResult, key: AnswerKey) -> object:
    """Return the line that raises, or else the misconceptions. It is false if there is neither."""
    if error := evaluation.first_public_exception:
        return error.frames[-1:]
    return frozenset(key.hints.keys() & result.mistakes)


def _fail_alike(first: ExerciseEvaluation, second: ExerciseEvaluation) -> bool:
    """Exceptions that are raised on different lines on every case are separate faults."""
    if not (first.raising_cases.all() or second.raising_cases.all()):
        return True
    errors = first.first_public_exception, second.first_public_exception
    return len({error and error.frames[-1:] for error in errors}) == 1
