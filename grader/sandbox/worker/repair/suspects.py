"""Faults that show in a run without any repair: a stale global, and a reshape that mixes axes."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from itertools import accumulate, product
from operator import mul
from typing import Any

from grader.sandbox.protocol import MIXED_AXES, STALE_GLOBAL
from grader.sandbox.worker.repair.cases import CaseRunner
from grader.sandbox.worker.repair.edits import FunctionText
from grader.sandbox.worker.repair.functions import EditableFunction
from grader.sandbox.worker.repair.tracing import ARRAY, Trace, classify_value

RESHAPE_OBSERVER = "_observe_reshape"
MIN_MIXING_CASES = 3
Suspect = tuple[str, EditableFunction, int, str]  # the mistake id, the line, and a variable name


def find_stale_globals(
    runner: CaseRunner, functions: list[EditableFunction], case: int
) -> Iterator[Suspect]:
    """Yield each global array that `case` reads, unless its name marks it as a constant."""
    trace = Trace([function.code_filename for function in functions])
    with trace.record():
        runner.measure_case(case)
    for function in functions:
        variables, code = trace.variables[function.code_filename], function.function.__code__
        if not variables or "global " in function.text:
            continue
        tree = ast.parse(function.text)
        local_names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        local_names.update(code.co_varnames, code.co_cellvars, *variables.values())
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.lineno in variables:
                value = function.function.__globals__.get(name := node.id)
                is_constant = (name.isupper() and len(name) > 2) or name.startswith("_")
                if classify_value(value).startswith(ARRAY) and not (
                    name in local_names or is_constant
                ):
                    yield STALE_GLOBAL, function, node.lineno, name


def find_mixing_reshapes(
    runner: CaseRunner, functions: list[EditableFunction]
) -> Iterator[Suspect]:
    """Yield the first reshape that mixes axes, on failing cases only."""
    lines: list[tuple[EditableFunction, int]] = []
    mixing: dict[int, None] = {}  # indices into `lines`, during one case

    def observe_reshape(index: int, array: Any) -> Any:
        def reshape(*args: Any, **kwargs: Any) -> Any:
            result = array.reshape(*args, **kwargs)
            if _mixes_axes(array.shape, result.shape):
                mixing[index] = None
            return result

        return reshape

    for function in functions:
        if "reshape" not in function.text:
            continue
        text = FunctionText(function.text)
        changes = []
        for node in ast.walk(text.tree):
            match node:
                case ast.Call(ast.Attribute(array, "reshape") as method, args):
                    start, end = text.get_span(method)
                    observer = f"{RESHAPE_OBSERVER}({len(lines)}, "
                    lines.append((function, method.end_lineno or 0))
                    if ast.unparse(array) in ("np", "numpy", "torch") and args:
                        call = f"(lambda array, *a, **k: {observer}array)(*a, **k))"
                        changes.append(((start, end), call))
                    elif function.text.startswith(".reshape", dot := end - len(".reshape")):
                        changes += ((start, start), observer), ((dot, end), ")")
        if code := function.compile_text(text.replace_spans(changes, is_expression=False)):
            function.function.__code__ = code
    vars(builtins)[RESHAPE_OBSERVER] = observe_reshape
    failures: dict[int, list[bool]] = {}
    for case in range(len(runner.cases)) if lines else ():
        mixing.clear()
        has_failed = any(runner.measure_case(case))
        for index in mixing:
            failures.setdefault(index, []).append(has_failed)
    faulty = [i for i, cases in failures.items() if all(cases) and len(cases) >= MIN_MIXING_CASES]
    yield from ((MIXED_AXES, *lines[index], "") for index in faulty[:1])


def _mixes_axes(old: tuple[int, ...], new: tuple[int, ...]) -> bool:
    """Where axes are only split and merged, any two of the cumulative sizes divide one another."""
    sizes = product(accumulate(old, mul), accumulate(new, mul))
    return any(a and b and a % b and b % a for a, b in sizes)
