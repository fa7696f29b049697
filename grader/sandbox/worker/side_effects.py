"""Which globals a top-level statement writes through the functions that it calls."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable

from grader.core.name_analysis import find_bound_names, find_modified_names
from grader.core.statements import SCOPES, walk_statements


class SideEffectFinder:
    def __init__(
        self,
        statements: Iterable[ast.stmt],
        get_full_tree: Callable[[ast.stmt], ast.stmt],
        excluded_names: Collection[str],
    ) -> None:
        """Calls to `excluded_names` are not followed."""
        self._get_full_tree = get_full_tree
        self._definitions = {
            node.name: node
            for node in walk_statements(statements, enter_scopes=False)
            if isinstance(node, SCOPES) and node.name not in excluded_names
        }
        self._effects: dict[str, tuple[set[str], set[str]]] = {}

    def find_written_names(self, statement: ast.stmt) -> set[str]:
        if isinstance(statement, SCOPES) or not self._definitions:
            return set()
        written: set[str] = set()
        pending = list(visited := self._find_callees(statement))
        while pending:
            names, callees = self._analyze_definition(pending.pop())
            written |= names
            pending += callees - visited
            visited |= callees
        return written

    def _find_callees(self, tree: ast.stmt) -> set[str]:
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        return {name for name in names if name in self._definitions}

    def _analyze_definition(self, name: str) -> tuple[set[str], set[str]]:
        """Return the globals that the definition of `name` writes, and the definitions it uses."""
        if name not in self._effects:
            tree = self._get_full_tree(self._definitions[name])
            declared: set[str] = set()
            modified: set[str] = set()
            local = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
            for node in walk_statements([tree], enter_scopes=True):
                if isinstance(node, ast.Global):
                    declared.update(node.names)
                elif isinstance(node, SCOPES):
                    local.update(*map(find_bound_names, node.body))
                    modified.update(*map(find_modified_names, node.body))
            self._effects[name] = declared | (modified - local), self._find_callees(tree)
        return self._effects[name]
