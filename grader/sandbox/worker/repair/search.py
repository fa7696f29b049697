"""A best-first search for edits that make every public case pass.

Its budget counts candidates and calls, so that its result is repeatable. CPU time ends only a
search whose calls spend it inside NumPy or PyTorch, where nothing is counted.
"""

from __future__ import annotations

import builtins
import heapq
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import NamedTuple

from grader.sandbox.worker.repair.cases import CORRECT, DISTANCES, FATAL, CaseRunner, Distances
from grader.sandbox.worker.repair.edits import SELECTOR, Edit, EditGenerator, FunctionText
from grader.sandbox.worker.repair.expression_rules import MAX_COST
from grader.sandbox.worker.repair.functions import EditableFunction
from grader.sandbox.worker.repair.scope import build_scope
from grader.sandbox.worker.repair.tracing import Trace

MAX_CANDIDATES = 12_000
MAX_EVENTS = 1_800_000  # the lines and calls that the candidates run, as estimated from one case
MAX_CPU_SECONDS = 6  # several times what the counts allow
CALL_EVENTS = 40  # the equivalent of a call's fixed cost
MAX_STEPS = 4
MAX_PROBES = 3
MAX_CHILDREN = 2  # partial repairs that are continued, from each group of edits
MAX_SHARED_EDITS = 60  # in one compilation
MAX_REPAIRS = 4
NEARBY_LINES = 1
Line = tuple[EditableFunction, int]


class EditGroup(NamedTuple):
    cost: int
    is_nearby: bool = False  # only edits within NEARBY_LINES of an edited line


class Candidate(NamedTuple):
    function: EditableFunction
    text: FunctionText
    edit: Edit
    code: CodeType
    selector: int


@dataclass(eq=False)
class State:
    """The functions after some edits."""

    texts: dict[EditableFunction, str]
    codes: dict[EditableFunction, CodeType]
    distances: list[Distances]  # by case
    lines: frozenset[Line] = frozenset()  # that were edited
    # Of those, the ones where an equally cheap edit of another line had the same effect.
    doubtful_lines: frozenset[Line] = frozenset()
    penalty: int = 0  # added to the cost of its edits, to order the search
    step_count: int = 0
    # Where an edit changed a correct output or ended a worker. No costlier edit is tried there.
    settled_sites: set[object] = field(default_factory=set)
    generators: dict[EditableFunction, EditGenerator] | None = None
    candidates: dict[EditGroup, list[Candidate]] = field(default_factory=dict)

    @cached_property
    def wrong_count(self) -> int:
        return sum(distance != CORRECT for case in self.distances for distance in case)

    @cached_property
    def failing(self) -> list[int]:
        return [case for case, distances in enumerate(self.distances) if any(distances)]

    @cached_property
    def probes(self) -> list[int]:
        """The smallest failing case of each kind of failure, and then other small ones."""
        kinds = {self.distances[case]: case for case in reversed(self.failing)}
        others = self.failing[:: max(1, len(self.failing) // 8)]
        return list(dict.fromkeys([*sorted(kinds.values()), *others]))[:MAX_PROBES]

    @cached_property
    def checked_cases(self) -> list[int]:
        """The cases that rank a candidate. A case that refutes one is added."""
        passing = [case for case, distances in enumerate(self.distances) if not any(distances)]
        middle = [cases[len(cases) // 2] for cases in (passing, self.failing) if cases]
        return list(dict.fromkeys([*self.probes, *middle]))


class RepairSearch:
    def __init__(self, runner: CaseRunner, functions: Sequence[EditableFunction]) -> None:
        self._runner = runner
        codes = {f: code for f in functions if (code := f.compile_text(f.text))}
        self.root = self._create_state({f: f.text for f in codes}, codes)
        self.complete: list[State] = []
        self.partial: list[State] = []
        self._candidate_count, self._events_per_call, self._budget = 0, 0, 0.0
        self._start = time.process_time()

    @property
    def spent_budget(self) -> float:
        if time.process_time() - self._start > MAX_CPU_SECONDS * self._budget:
            return self._budget
        events = self._runner.call_count * self._events_per_call
        return max(self._candidate_count / MAX_CANDIDATES, events / MAX_EVENTS)

    def run(self, budget: float) -> None:
        """Fill `complete` with the cheapest repairs on different lines, and `partial`.

        `budget` is a share of MAX_CANDIDATES, MAX_EVENTS and MAX_CPU_SECONDS.
        """
        self._budget = budget
        queue: list[tuple[int, int, State, EditGroup, bool]] = []
        order = itertools.count()

        def schedule(state: State, group: EditGroup, priority: int) -> None:
            for is_first_probe in (True, False):
                total = priority + 3 * (not is_first_probe) + state.penalty
                heapq.heappush(queue, (total, next(order), state, group, is_first_probe))

        def schedule_all(state: State) -> None:
            for cost in range(1, MAX_COST + 1):
                schedule(state, EditGroup(cost), 2 * cost)

        schedule_all(self.root)
        while queue and not self.complete:
            _, _, state, group, is_first_probe = heapq.heappop(queue)
            probes = state.probes[:1] if is_first_probe else state.probes[1:]
            for child in self._try_edits(state, group, probes) if probes else ():
                self.partial.append(child)
                # A wrong value in place of an exception or a wrong shape is weak evidence.
                is_clear = child.wrong_count <= 0.9 * state.wrong_count
                child.penalty = state.penalty + (0 if is_clear else 2 + 2 * group.cost)
                if child.step_count < MAX_STEPS:
                    schedule_all(child)
                    if group.cost > 1:  # the same mistake is often made again nearby
                        schedule(child, EditGroup(group.cost, is_nearby=True), 0)
            if not self._has_budget():
                break
        self._install(self.root)

    def _has_budget(self) -> bool:
        return self.spent_budget < self._budget

    def _try_edits(self, state: State, group: EditGroup, probes: list[int]) -> list[State]:
        """Record the complete repairs in `group`, and return the best partial ones."""
        ranked: list[tuple[int, int, int, Candidate]] = []
        self._install(state)
        for candidate in self._list_candidates(state, group):
            if not self._has_budget() or len(self.complete) >= MAX_REPAIRS:
                break
            lines = state.lines | {(candidate.function, line) for line in candidate.edit.lines}
            self._candidate_count += 1
            if any(repair.lines <= lines for repair in self.complete):
                continue
            candidate.function.function.__code__ = candidate.code
            vars(builtins)[SELECTOR] = candidate.selector
            measured: dict[int, Distances] = {}
            distance = self._rank_candidate(state, probes, measured)
            for before, after in zip(state.distances[probes[0]], measured[probes[0]]):
                if (before == CORRECT and after == DISTANCES["numbers"]) or after == FATAL:
                    state.settled_sites.add((candidate.function, candidate.edit.spans))
            if distance == 0 and (child := self._create_child(state, candidate)):
                self.complete.append(self._restore_needless_lines(child))
                self._install(state)
            elif distance is not None:
                ranked.append((distance, len(candidate.edit.spans), len(ranked), candidate))
            candidate.function.function.__code__ = state.codes[candidate.function]
        by_lines = {(c.function, c.edit.lines): (rank, c) for *rank, c in sorted(ranked)[::-1]}
        best = [] if self.complete else sorted(by_lines.values())[:MAX_CHILDREN]
        children = (self._create_child(state, candidate) for _, candidate in best)
        seen = [other.distances for other in (self.root, *self.partial)]
        new: list[State] = []
        for child in filter(None, children):
            if twin := next((other for other in new if other.distances == child.distances), None):
                is_rival = len(child.lines) == len(twin.lines)
                twin.doubtful_lines |= twin.lines - child.lines if is_rival else set()
            elif child.distances not in seen:
                new.append(child)
        return new

    def _rank_candidate(
        self, state: State, probes: list[int], measured: dict[int, Distances]
    ) -> int | None:
        """Return the total distance, or None if no probe improves or a correct output changes."""

        def keeps_correct_outputs(case: int) -> bool:
            if case not in measured:
                measured[case] = self._runner.measure_case(case)
            return not _has_regression(state.distances[case], measured[case])

        for case in probes:
            if not keeps_correct_outputs(case):
                return None
            if (change := sum(measured[case]) - sum(state.distances[case])) > 0:
                return None
            if change < 0:
                break
        else:
            return None
        if not all(map(keeps_correct_outputs, state.checked_cases)):
            return None
        if not any(map(any, measured.values())):
            for case in range(len(state.distances)):
                if not keeps_correct_outputs(case) or any(measured[case]):
                    state.checked_cases.append(case)
                    return 1 if keeps_correct_outputs(case) else None
        return sum(map(sum, measured.values()))

    def _create_child(self, state: State, candidate: Candidate) -> State | None:
        function, text = candidate.function, candidate.text.apply_edit(candidate.edit)
        if (code := function.compile_text(text)) is None:
            return None
        child = self._create_state(state.texts | {function: text}, state.codes | {function: code})
        child.lines = state.lines | {(function, line) for line in candidate.edit.lines}
        child.step_count, child.doubtful_lines = state.step_count + 1, state.doubtful_lines
        self._install(state)
        return None if any(map(_has_regression, state.distances, child.distances)) else child

    def _restore_needless_lines(self, state: State) -> State:
        """Restore each edited line that the repair does not need."""
        for line in sorted(state.lines, key=lambda line: (line[0].first_line, line[1])):
            function, number = line
            lines = state.texts[function].split("\n")
            lines[number - 1] = function.text.split("\n")[number - 1]
            if len(state.lines) > 1 and (code := function.compile_text(text := "\n".join(lines))):
                restored = self._create_state(
                    state.texts | {function: text}, state.codes | {function: code}
                )
                if not restored.failing:
                    restored.doubtful_lines = state.doubtful_lines
                    restored.lines, state = state.lines - {line}, restored
        return state

    def _create_state(
        self, texts: dict[EditableFunction, str], codes: dict[EditableFunction, CodeType]
    ) -> State:
        self._install(state := State(texts, codes, []))
        state.distances += map(self._runner.measure_case, range(len(self._runner.cases)))
        return state

    def _install(self, state: State) -> None:
        for function, code in state.codes.items():
            function.function.__code__ = code

    def _list_candidates(self, state: State, group: EditGroup) -> Iterator[Candidate]:
        if group in state.candidates:
            yield from state.candidates[group]
            return
        candidates = state.candidates[group] = []
        for function, generator in self._get_generators(state).items():
            text, lines = generator.text, set(range(len(generator.text.lines)))
            if group.is_nearby:
                offsets = range(-NEARBY_LINES, NEARBY_LINES + 1)
                lines = {n + offset for f, n in state.lines if f is function for offset in offsets}
            by_spans: defaultdict[object, list[Edit]] = defaultdict(list)
            for edit in generator.generate_edits(group.cost, lines):
                if (function, edit.spans) not in state.settled_sites:
                    by_spans[edit.spans if edit.is_expression else edit].append(edit)
            for edits in sorted(by_spans.values(), key=lambda edits: len(edits[0].lines)):
                for batch in itertools.batched(edits, MAX_SHARED_EDITS):
                    is_shared = batch[0].is_expression
                    source = text.select_edits(batch) if is_shared else text.apply_edit(batch[0])
                    if code := function.compile_text(source):
                        for selector, edit in enumerate(batch):
                            candidates.append(Candidate(function, text, edit, code, selector))
                            yield candidates[-1]

    def _get_generators(self, state: State) -> dict[EditableFunction, EditGenerator]:
        if state.generators is None:
            trace = Trace([function.code_filename for function in state.texts])
            with trace.record():
                for case in state.probes:
                    self._runner.measure_case(case)
            if state is self.root:
                self._events_per_call = trace.event_count // len(state.probes) + CALL_EVENTS
            state.generators, helpers = {}, {function.function for function in state.texts}
            for function, source in state.texts.items():
                if variables := trace.variables[function.code_filename]:
                    text = FunctionText(source)
                    scope = build_scope(function.function, text.tree, helpers)
                    state.generators[function] = EditGenerator(text, variables, scope)
        return state.generators


def _has_regression(before: Distances, after: Distances) -> bool:
    return any(old == CORRECT != new for old, new in zip(before, after))
