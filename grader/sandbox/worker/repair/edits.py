"""The candidate edits of one function. Every edit keeps the number of each line."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

from grader.sandbox.worker.repair.expression_rules import (
    Replacement,
    generate_replacements,
    generate_target_replacements,
)
from grader.sandbox.worker.repair.scope import Scope, unparse
from grader.sandbox.worker.repair.statement_rules import change_statement, move_statement

MAX_TWINS = 4
SELECTOR = "_selected_edit"  # a built-in name, which the text of `select_edits` reads
Span = tuple[int, int]  # of characters


class Edit(NamedTuple):
    spans: tuple[Span, ...]  # in ascending order
    texts: tuple[str, ...]  # one for each span
    lines: frozenset[int]
    is_expression: bool  # each span is one, so several edits can share one compilation


class FunctionText:
    def __init__(self, text: str) -> None:
        self.text, self.lines = text, text.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.tree = ast.parse(text)

    def get_span(self, node: ast.stmt | ast.expr) -> Span:
        start = self._get_offset(node.lineno, node.col_offset)
        return start, self._get_offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _get_offset(self, line: int, byte_column: int) -> int:
        return self.offsets[line - 1] + len(self.lines[line - 1].encode()[:byte_column].decode())

    def apply_edit(self, edit: Edit) -> str:
        return self.replace_spans(zip(edit.spans, edit.texts), edit.is_expression)

    def select_edits(self, edits: Sequence[Edit]) -> str:
        """Return a text that applies `edits[SELECTOR]`. All of `edits` have the same spans."""
        choices = (
            "".join(f"({text}) if {SELECTOR} == {index} else " for index, text in enumerate(texts))
            for texts in zip(*(edit.texts for edit in edits))
        )
        return self.replace_spans(zip(edits[0].spans, (f"{c}0" for c in choices)), True)

    def replace_spans(self, changes: Iterable[tuple[Span, str]], is_expression: bool) -> str:
        text = self.text
        for (start, end), new in sorted(changes, reverse=True):
            padding = "\n" * (text.count("\n", start, end) - new.count("\n"))
            new = f"({new}{padding})" if is_expression else new + padding
            text = text[:start] + new + text[end:]
        return text


class EditGenerator:
    """Twins are expressions or lines of the same form, which often share a fault."""

    def __init__(self, text: FunctionText, variables: dict[int, dict[str, str]], scope: Scope):
        """`variables` has the lines that ran. No other line is edited."""
        self.text, self._variables, self._scope = text, variables, scope
        self._pairs = _find_variable_pairs(text.tree)

    def generate_edits(self, cost: int, lines: Collection[int]) -> list[Edit]:
        """Return the edits of `cost` to the statements that start on `lines`."""
        edits: list[Edit] = []
        twins: defaultdict[object, list[Edit]] = defaultdict(list)
        paired: defaultdict[tuple[object, str], list[Edit]] = defaultdict(list)
        for block, index, scope in self._list_statements():
            if block[index].lineno not in lines:
                continue
            for edit, replacement, site in self._edit_statement(block[index], scope, cost):
                edits.append(edit)
                statement, text, *forms = site
                rule = replacement.rule, replacement.variable
                twins[statement, text, rule].append(edit)
                keys = {1: (text, *forms), 2: forms}.get(cost, ())
                for key in keys if replacement.rule != "delete" else ():
                    twins[key, rule].append(edit)
                for form in forms if replacement.variable else ():
                    paired[(form, replacement.rule), replacement.variable].append(edit)
            if cost == 2:
                edits += self._move_statement(block, index)
        groups = list(twins.values())
        for (key, variable), first in paired.items():
            second = paired.get((key, self._pairs.get(variable, "")), [])
            if len(first) == len(second) == 2:
                groups.append([min(first), max(second)])
        return list(dict.fromkeys([*edits, *filter(None, map(_merge_twins, groups))]))

    def _list_statements(self) -> Iterator[tuple[list[ast.stmt], int, Scope]]:
        for block in _list_blocks(self.text.tree):
            for index, statement in enumerate(block):
                body = getattr(statement, "body", None)
                last = max(statement.lineno, body[0].lineno - 1) if body else statement.end_lineno
                lines = self._variables.keys() & range(statement.lineno, (last or 0) + 1)
                if lines and not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                    kinds = {k: v for n in sorted(lines) for k, v in self._variables[n].items()}
                    yield block, index, replace(self._scope, variables=kinds)

    def _edit_statement(
        self, statement: ast.stmt, scope: Scope, cost: int
    ) -> Iterator[tuple[Edit, Replacement, tuple[object, ...]]]:
        """Also yield the site: the statement, the old text, and the forms that twins share."""
        form, span = _get_form(statement), self.text.get_span(statement)
        for replacement in starmap(Replacement, change_statement(statement)):
            if replacement.cost == cost:
                edit = Edit((span,), (replacement.text,), frozenset([statement.lineno]), False)
                yield edit, replacement, (statement, type(statement), form)
        for position, (node, parent, is_index) in enumerate(_walk_expressions(statement)):
            is_load = not isinstance(getattr(node, "ctx", None), ast.Store)
            forms = (form, position), (statement, _get_form(node), type(parent))
            spans = (self.text.get_span(node),)
            for replacement in (
                generate_replacements(node, is_index, scope, cost)
                if is_load
                else generate_target_replacements(node, scope)
            ):
                if replacement.cost == cost:
                    lines = frozenset([_get_changed_line(node, replacement.rule)])
                    edit = Edit(spans, (replacement.text,), lines, is_load)
                    yield edit, replacement, (statement, unparse(node), *forms)

    def _move_statement(self, block: list[ast.stmt], index: int) -> Iterator[Edit]:
        for first, last, text in move_statement(block, index, self.text.lines):
            span = self.text.offsets[first - 1], self.text.offsets[last] - 1
            yield Edit((span,), (text,), frozenset([block[index].lineno]), False)


def _get_changed_line(node: ast.expr, rule: str) -> int:
    """An operation may span lines. Its operator is taken to be on the right operand's."""
    if isinstance(node, ast.BinOp) and rule != "right operand":
        return node.right.lineno
    return node.lineno


def _merge_twins(edits: list[Edit]) -> Edit | None:
    if not 1 < len(edits) <= MAX_TWINS or len({edit.is_expression for edit in edits}) > 1:
        return None
    spans, texts = zip(*sorted((edit.spans[0], edit.texts[0]) for edit in edits))
    if any(first[1] > second[0] for first, second in pairwise(spans)):
        return None
    lines = frozenset[int]().union(*(edit.lines for edit in edits))
    return Edit(spans, texts, lines, edits[0].is_expression)


def _find_variable_pairs(tree: ast.AST) -> dict[str, str]:
    """Map each variable to one that is assigned right after it, such as a height to a width."""
    candidates = [node.elts[-2:] for node in ast.walk(tree) if isinstance(node, ast.Tuple)]
    candidates += (
        [first.targets[0], second.targets[0]]
        for block in _list_blocks(tree)
        for first, second in pairwise(block)
        if isinstance(first, ast.Assign) and isinstance(second, ast.Assign)
        if _get_form(first) == _get_form(second)
    )
    pairs: dict[str, str] = {}
    for nodes in candidates:
        match nodes:
            case [ast.Name(first, ast.Store()), ast.Name(second, ast.Store())]:
                pairs[first] = second
    return pairs


def _list_blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for field in ("body", "orelse"):
            if isinstance(block := getattr(node, field, None), list):
                yield block


def _walk_expressions(
    parent: ast.AST, is_index: bool = False
) -> Iterator[tuple[ast.expr, ast.AST, bool]]:
    """Yield each replaceable expression of a statement, its parent, and whether it is an index."""
    for node in () if isinstance(parent, ast.Raise) else ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.JoinedStr | ast.pattern):
            continue
        has_index = is_index and not isinstance(parent, ast.Subscript | ast.Call)
        is_replaceable = not isinstance(node, ast.Starred)
        match parent:
            case ast.Subscript(slice=index) if node is index:
                has_index, is_replaceable = True, not isinstance(node, ast.Tuple)
            case ast.Subscript(ctx=ast.Store()):  # an operator here would discard the assignment
                is_replaceable = False
            case ast.Call(function) if node is function:
                is_replaceable = False
            case ast.Call(ast.Name("range")):
                has_index = True
        if isinstance(node, ast.expr) and is_replaceable:
            yield node, parent, has_index
        yield from _walk_expressions(node, has_index)


@cache
def _get_form(node: ast.AST) -> int:
    """Return a hash of the node types of `node`, without its nested statements."""
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt))
    return hash((type(node).__name__, *map(_get_form, children)))
