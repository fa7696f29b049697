"""Which global names a top-level statement binds, modifies and reads."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import CodeType

from grader.core.statements import SCOPES, walk_statements

DEFINITIONS = (*SCOPES, ast.Import, ast.ImportFrom)
NAMESPACE_FUNCTIONS = {"globals", "locals", "vars", "dir"}


def find_bound_names(statement: ast.stmt) -> set[str]:
    """Return the names that `statement` may bind. A star import binds "*"."""
    names: set[str] = set()
    for node in walk_statements([statement], enter_scopes=False):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, SCOPES):
            names.add(node.name)
        else:
            names.update(t.id for t in _find_targets(node) if isinstance(t, ast.Name))
            names.update(_find_walrus_names(node))
    return names


def find_modified_names(statement: ast.stmt) -> set[str]:
    """Return the names whose objects `statement` may change, as `a[0] = 1` and `a.sort()` do."""
    names = set()
    for node in walk_statements([statement], enter_scopes=False):
        targets = list(_find_targets(node))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            targets.append(node.value.func)
        for target in targets:
            base = target
            while isinstance(base, ast.Attribute | ast.Subscript):
                base = base.value
            if base is not target and isinstance(base, ast.Name):
                names.add(base.id)
    return names


def find_referenced_names(code: CodeType) -> set[str]:
    """Return the global and attribute names in `code` and in the code nested in it."""
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(_list_lookup_keys(code), *map(find_referenced_names, nested))


def find_probed_names(code: CodeType) -> set[str]:
    """Return the strings that `code` may look up, as `globals().get("a")` does."""
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(_list_lookup_keys(code)).union(*map(find_probed_names, nested))


def _list_lookup_keys(code: CodeType) -> list[str]:
    if NAMESPACE_FUNCTIONS.isdisjoint(code.co_names):
        return []
    return [value for value in code.co_consts if isinstance(value, str) and value.isidentifier()]


def has_nested_function(statement: ast.stmt) -> bool:
    """Return whether a function in `statement` defines another one when it is called."""
    return any(
        isinstance(inner, ast.FunctionDef)
        for outer in walk_statements([statement], enter_scopes=True)
        if isinstance(outer, ast.FunctionDef)
        for inner in walk_statements(outer.body, enter_scopes=False)
    )


def _find_walrus_names(statement: ast.stmt) -> Iterator[str]:
    """Yield the targets of `:=` in `statement`, but not in nested statements."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr | ast.withitem):
            yield from (n.target.id for n in ast.walk(child) if isinstance(n, ast.NamedExpr))


def _find_targets(statement: ast.stmt) -> Iterator[ast.expr]:
    match statement:
        case ast.Assign(targets) | ast.Delete(targets):
            pending = list(targets)
        case ast.AugAssign(target) | ast.AnnAssign(target) | ast.For(target):
            pending = [target]
        case ast.With(items):
            pending = [item.optional_vars for item in items if item.optional_vars]
        case _:
            pending = []
    while pending:
        match node := pending.pop():
            case ast.Tuple(elements) | ast.List(elements):
                pending += elements
            case ast.Starred(value):
                pending.append(value)
            case _:
                yield node
