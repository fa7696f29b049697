"""Dependency analysis of the top-level statements in a notebook's execution history."""

from __future__ import annotations

import ast
import symtable
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from grader.core.exported_scripts import parse_statements
from grader.core.name_analysis import DEFINITIONS, find_bound_names, find_modified_names
from grader.core.statements import walk_statements


@dataclass(frozen=True, eq=False)
class ExecutedStatement:
    """A top-level statement, with the global names that it reads and binds."""

    cell_index: int
    lines: range
    reads: frozenset[str]
    binds: frozenset[str]  # contains "*" for a wildcard import
    modifies: frozenset[str]  # whose objects it changes directly, as `a.b = 1` does
    deferred_writes: frozenset[str]  # that the functions in it bind or change when they are called
    calls: bool  # it is not a definition, or it has a decorator
    is_definition: bool
    is_import: bool
    overwrites: bool  # the values that it binds do not depend on those names' previous values


def extract_required_code(
    cells: Sequence[str], names: Collection[str], *, keep_line_numbers: bool = False
) -> list[str]:
    """Return each of `cells` with only the statements that `names` depend on, or "" for none."""
    required = find_required_statements(cells, names)
    linenos: dict[int, set[int]] = defaultdict(set)
    for statement in required:
        linenos[statement.cell_index].update(statement.lines)
    return [
        _keep_lines(cell, linenos[index], keep_line_numbers) if index in linenos else ""
        for index, cell in enumerate(cells)
    ]


def _keep_lines(cell: str, linenos: set[int], keep_line_numbers: bool) -> str:
    lines = enumerate(cell.split("\n"), 1)
    if keep_line_numbers:
        return "\n".join(text * (lineno in linenos) for lineno, text in lines)
    runs = groupby(lines, lambda line: line[0] in linenos)
    return "\n\n\n".join("\n".join(text for _, text in run) for is_kept, run in runs if is_kept)


def find_required_statements(
    cells: Sequence[str], names: Collection[str]
) -> set[ExecutedStatement]:
    """Return the statements of `cells` that the current values of `names` depend on."""
    history = [s for index, cell in enumerate(cells) for s in _analyze_cell(index, cell)]
    writers, overwrites = _index_writers(history)
    required: set[int] = set()
    pending = [index for index, statement in enumerate(history) if "*" in statement.binds]
    visited_ends: dict[tuple[str, int], int] = {}  # so that each writer is queued once

    def require_writers(name: str, end: int) -> None:
        """Queue the writers of `name` before index `end`, from its last overwrite onwards."""
        count = bisect_left(overwrites[name], end)
        start = overwrites[name][count - 1] if count else 0
        first = visited_ends.get((name, start), start)
        visited_ends[name, start] = max(first, end)
        indices = writers[name]
        pending.extend(indices[bisect_left(indices, first) : bisect_left(indices, end)])

    for name in names:
        require_writers(name, len(history))
    while pending:
        if (index := pending.pop()) not in required:
            required.add(index)
            # A statement reads a name when it runs, but a function body reads the current value.
            for name in history[index].reads:
                require_writers(name, index)
                require_writers(name, len(history))
    return {history[index] for index in required}


def _index_writers(
    history: list[ExecutedStatement],
) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """Map each name to the statements that may write it, and to those that overwrite it."""
    writers: dict[str, list[int]] = defaultdict(list)
    overwrites: dict[str, list[int]] = defaultdict(list)
    variables: set[str] = set()  # unlike a definition, any statement that reads one may mutate it
    modules: set[str] = set()  # `np.save()` does not change `np`
    effects: dict[str, frozenset[str]] = {}  # the names that calling each name may write
    for index, statement in enumerate(history):
        called = frozenset().union(*(effects.get(name, ()) for name in statement.reads))
        written = statement.modifies | called if statement.calls else frozenset()
        if not statement.overwrites:
            written |= statement.reads & variables
        for name in (written - modules) | statement.binds:
            writers[name].append(index)
        for name in statement.binds:
            if statement.overwrites:
                overwrites[name].append(index)
            effects[name] = statement.deferred_writes | called
            (variables.discard if statement.is_definition else variables.add)(name)
            (modules.add if statement.is_import else modules.discard)(name)
    return writers, overwrites


@lru_cache(maxsize=4096)  # each check in a notebook analyzes the whole history
def _analyze_cell(cell_index: int, text: str) -> list[ExecutedStatement]:
    with suppress(SyntaxError):  # IPython runs no part of a cell that has a syntax error
        return [_analyze_statement(cell_index, statement) for statement in parse_statements(text)]
    return []


def _analyze_statement(cell_index: int, statement: object) -> ExecutedStatement:
    if not isinstance(statement, ast.stmt):
        raise SyntaxError
    # Only the compiler reports some syntax errors, such as `return` outside a function.
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    compile(ast.Module([statement], []), "", "exec", flags, True)
    first_line = min(n.lineno for n in [statement, *getattr(statement, "decorator_list", ())])
    lines = range(first_line, (statement.end_lineno or first_line) + 1)
    reads, binds = _find_global_names(statement)
    is_definition = isinstance(statement, DEFINITIONS)
    is_assignment = isinstance(statement, ast.Assign) and bool(binds)  # `a[0] = 1` binds nothing
    overwrites = is_definition or (is_assignment and not reads & binds)
    nested = list(walk_statements([statement], enter_scopes=True))
    bodies = [s for node in nested if isinstance(node, ast.FunctionDef) for s in node.body]
    declared = {name for node in nested if isinstance(node, ast.Global) for name in node.names}
    decorators = [ast.Expr(ast.Call(d, [], [])) for d in getattr(statement, "decorator_list", ())]
    return ExecutedStatement(
        cell_index,
        lines,
        reads,
        binds,
        modifies=reads & set().union(*map(find_modified_names, [statement, *decorators])),
        deferred_writes=reads & set().union(*map(find_modified_names, bodies)) | declared,
        calls=not is_definition or bool(decorators),
        is_definition=is_definition,
        is_import=isinstance(statement, ast.Import | ast.ImportFrom),
        overwrites=overwrites,
    )


def _find_global_names(statement: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    """Return the global names that `statement` reads, and those that it binds."""
    source = ast.unparse(ast.fix_missing_locations(_ScopeNormalizer().visit(statement)))
    # An annotation that fails costs nothing, so the names in it are not dependencies.
    header = "from __future__ import annotations as __annotations_feature__"
    table = symtable.symtable(f"{header}\n{source}", "", "exec")
    binds = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    binds |= find_bound_names(statement) & {"*"}
    return frozenset(_find_global_reads(table)), frozenset(binds - {"__annotations_feature__"})


def _find_global_reads(table: symtable.SymbolTable) -> Iterator[str]:
    is_function = isinstance(table, symtable.Function)
    for symbol in table.get_symbols():
        # A class body falls back to the global for a local that it has not bound yet.
        is_global = symbol.is_global() or not (is_function or symbol.is_free())
        if is_global and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _find_global_reads(child)


class _ScopeNormalizer(ast.NodeTransformer):
    """Rewrites, in place, the syntax that `symtable` rejects or attributes to the wrong scope."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match node := super().generic_visit(node):
            # IPython allows asynchronous syntax at the top level, and `symtable` does not.
            case ast.Await():
                return node.value
            case ast.AsyncFor():
                return ast.For(node.target, node.iter, node.body, node.orelse)
            case ast.AsyncWith():
                return ast.With(node.items, node.body)
            case ast.comprehension():
                node.is_async = 0
            # An inlined comprehension's variables would appear as bindings of the module.
            case ast.ListComp() | ast.SetComp():
                return ast.GeneratorExp(node.elt, node.generators)
            case ast.DictComp():
                item = ast.Tuple([part for part in (node.key, node.value) if part], ast.Load())
                return ast.GeneratorExp(item, node.generators)
            # The code of `%time` is a string.
            case ast.Call(
                ast.Attribute(attr="run_line_magic"),
                [ast.Constant("time"), ast.Constant(str(code))],
            ):
                with suppress(SyntaxError):
                    return ast.parse(code.strip(), mode="eval").body
            # `name += 1` would not appear as a read.
            case ast.AugAssign(target=ast.Name(id=name)):
                node.value = ast.BinOp(ast.Name(name, ast.Load()), node.op, node.value)
            # `del name` would appear as a binding.
            case ast.Delete():
                node.targets = [t for t in node.targets if not isinstance(t, ast.Name)]
                return node if node.targets else ast.Pass()
        return node
