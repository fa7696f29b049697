"""Answering a request for repairs. The worker is unfit for any other request afterwards."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from grader.sandbox.protocol import RepairCase
from grader.sandbox.worker.repair.cases import CaseRunner
from grader.sandbox.worker.repair.functions import find_functions
from grader.sandbox.worker.repair.search import RepairSearch, State
from grader.sandbox.worker.repair.suspects import find_mixing_reshapes, find_stale_globals

MIN_CORRECTED = 10  # outputs, over all cases


def build_repair_report(
    function: Callable[..., Any],
    namespaces: Iterable[dict[str, Any]],
    set_step: Callable[[int], None],
    *,
    budget: float,
    cases: Sequence[RepairCase],
    filenames: Collection[str],
    correct_names: Collection[str],
    fatal_steps: Collection[int],
) -> dict[str, Any]:
    """Edit the functions of `filenames`, except `correct_names`. The reply is a `RepairReport`."""
    functions = [
        editable
        for editable in find_functions(namespaces)
        if editable.filename in filenames
        and editable.function.__code__.co_qualname not in correct_names
    ]
    runner = CaseRunner(function, cases, set_step, fatal_steps)
    search = RepairSearch(runner, functions)
    if not search.root.failing:
        return {}
    suspects = list(find_stale_globals(runner, functions, search.root.failing[0]))
    search.run(budget)
    suspects += find_mixing_reshapes(runner, functions)
    return {
        "repairs": list(map(_describe_repair, search.complete or _select_partial_repairs(search))),
        "spent_budget": search.spent_budget,
        "suspects": [
            (mistake, (f.filename, f.first_line + line - 2), name)
            for mistake, f, line, name in suspects
        ],
    }


def _select_partial_repairs(search: RepairSearch) -> list[State]:
    """Return the best state if it corrects an output on every case, or half of all wrong outputs.

    An edit that corrects fewer may only fit degenerate cases, such as a sequence of length 1.
    """
    root, best = search.root, min(search.partial, key=lambda s: s.wrong_count, default=search.root)
    corrected_count = root.wrong_count - best.wrong_count
    before, after = (sum(map(any, zip(*state.distances))) for state in (root, best))
    is_reliable = after < before or 2 * corrected_count >= root.wrong_count
    return [best] * (is_reliable and corrected_count >= MIN_CORRECTED)


def _describe_repair(state: State) -> dict[str, Any]:
    return {
        "locations": sorted((f.filename, f.first_line + line - 2) for f, line in state.lines),
        "doubtful": [(f.filename, f.first_line + line - 2) for f, line in state.doubtful_lines],
        "patches": [
            (f.filename, f.first_line, text.split("\n")[1:-1])
            for f, text in state.texts.items()
            if text != f.text
        ],
        "is_complete": not state.failing,
    }
