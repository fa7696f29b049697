"""Hashing a syntax tree into features that survive the usual disguises of a copy.

A variable hashes as the expression that was assigned to it, as in value numbering, so neither its
name nor the order of independent statements matters. The hashes stop at a fixed depth, so an edit
changes only the features near it.
"""

from __future__ import annotations

import ast
import builtins
import zlib
from array import array
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

# The hash of an expression as written but without its variables' names, and its hashes through
# the variables' definitions to depths 0, 1, 2 and 3.
Value = tuple[int, int, int, int, int]
Function = ast.FunctionDef | ast.AsyncFunctionDef
COMMUTATIVE_OPERATORS = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)
MIRRORED_COMPARISONS = {ast.Gt: "Lt", ast.GtE: "LtE"}
BUILTIN_NAMES = frozenset(dir(builtins))


@lru_cache(maxsize=1 << 14)
def hash_text(text: str) -> int:
    """Unlike `hash`, this is equal in every process, which makes the ranking repeatable."""
    data = text.encode(errors="surrogatepass")
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)


def _build_leaf(label: str) -> Value:
    return (hash_text(label),) * 5


VARIABLE = _build_leaf("variable")
ABSENT = _build_leaf("absent")


class SyntaxHasher:
    """Collects the features of one file, each as its hash followed by its line.

    `signatures` has the parameters of the starter's functions and classes, by qualified name.
    """

    def __init__(self, signatures: Mapping[str, Sequence[str]]) -> None:
        self.structure = array("q")
        self.spelling = array("q")  # names, and the order of statements
        self._signatures = signatures
        self._variables: ChainMap[str, Value] = ChainMap()
        self._imports: dict[str, str] = {}
        self._prefix = ""
        self._line = 0

    def visit_block(self, statements: Iterable[ast.stmt]) -> None:
        previous = None
        for statement in statements:
            if (value := self._visit_statement(statement)) is not None:
                if previous is not None:
                    self.spelling.extend((hash((previous[3], value[3])), statement.lineno))
                previous = value

    def _visit_statement(self, node: ast.stmt) -> Value | None:
        self._line = node.lineno
        match node:
            case ast.Assign(targets, ast.Tuple(items)) if _has_length(targets[0], len(items)):
                values = [self._visit(item) for item in items]
                for target, value in zip(targets[0].elts, values):  # type: ignore[attr-defined]
                    self._bind(target, value)
                return values[0] if values else None
            case ast.Assign(targets, expression):
                value = self._visit(expression)
                for target in targets:
                    self._bind(target, value)
                return value
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self._bind(target, value := self._visit(expression))
                return value
            case ast.AugAssign(target, operator, expression):
                self._bind(target, value := self._visit_operation(operator, target, expression))
                return value
            case ast.For(target, iterable, body, orelse):
                self._bind(target, value := self._combine("for", [self._visit(iterable)]))
                self.visit_block([*body, *orelse])
                return value
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._visit_definition(node)
            case ast.Import(aliases):
                self._imports |= {a.asname or a.name: a.name for a in aliases}
            case ast.ImportFrom(module, aliases):
                self._imports |= {a.asname or a.name: f"{module}.{a.name}" for a in aliases}
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.AnnAssign():
                pass
            case _:
                return self._visit_children(node)
        return None

    def _visit_definition(self, node: Function | ast.ClassDef) -> None:
        prefix, variables, name = self._prefix, self._variables, self._prefix + node.name
        self._prefix, self._variables = f"{name}.", variables.new_child()
        self.spelling.extend((hash_text(node.name), node.lineno))
        if not isinstance(node, ast.ClassDef):
            # By position, since a copy may rename the starter's parameters too.
            labels = iter(self._signatures.get(name, ()))
            for parameter in list_parameters(node):
                self._variables[parameter] = _build_leaf(next(labels, "parameter"))
        try:
            self.visit_block(node.body)
        finally:  # the caller continues after a RecursionError
            self._prefix, self._variables = prefix, variables

    def _bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name) | ast.Attribute(ast.Name("self"), name):
                self._variables[name if isinstance(target, ast.Name) else f".{name}"] = value
                self.spelling.extend((hash((hash_text(name), value[2])), target.lineno))
            case ast.Tuple(items) | ast.List(items):
                for index, item in enumerate(items):
                    self._bind(item, self._combine(f"item {index}", [value], is_feature=False))
            case _:
                self._combine("store", [self._visit(target), value])

    def _visit(self, node: ast.AST | None) -> Value:
        match node:
            case ast.Name(name):
                return self._look_up(name)
            case ast.Constant(int(number)):
                return _build_leaf(hex(number))  # `repr` refuses long integers
            case ast.Constant(constant):
                return _build_leaf(repr(constant))
            case ast.BinOp(left, operator, right):
                return self._visit_operation(operator, left, right)
            case ast.Subscript(container, index):
                return self._combine("[]", [self._visit(container), self._visit(index)])
            case ast.Attribute(ast.Name("self"), name):
                return (VARIABLE[0], *self._variables.get(f".{name}", VARIABLE)[1:])
            case ast.Attribute(owner, name):
                if module := self._get_imported_name(owner):
                    return _build_leaf(f"{module}.{name}")
                return self._combine(f".{name}", [self._visit(owner)])
            case ast.Call():
                return self._visit_call(node)
            case ast.Slice(lower, upper, step):
                bounds = [self._visit(lower), self._visit(upper), self._visit(step)]
                return self._combine(":", bounds, is_feature=bool(lower or upper or step))
            case ast.Compare(left, [comparison], [right]):
                operands = [self._visit(left), self._visit(right)]
                if mirrored := MIRRORED_COMPARISONS.get(type(comparison)):
                    return self._combine(mirrored, operands[::-1])
                is_symmetric = isinstance(comparison, ast.Eq | ast.NotEq)
                return self._combine(type(comparison).__name__, operands, is_symmetric)
            case ast.BoolOp(connective, items):
                return self._combine(type(connective).__name__, [*map(self._visit, items)], True)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._visit_comprehension(node)
            case None:
                return ABSENT
        return self._visit_children(node)

    def _look_up(self, name: str) -> Value:
        if (value := self._variables.get(name)) is not None:
            return (VARIABLE[0], *value[1:])
        if name in self._signatures or name in BUILTIN_NAMES:
            return _build_leaf(name)
        return _build_leaf(self._imports.get(name, "variable"))

    def _get_imported_name(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Name) and node.id not in self._variables:
            return self._imports.get(node.id)
        return None

    def _visit_operation(self, operator: ast.operator, *operands: ast.expr) -> Value:
        is_commutative = isinstance(operator, COMMUTATIVE_OPERATORS)
        nodes = _flatten_operands(operator, operands) if is_commutative else operands
        return self._combine(type(operator).__name__, [*map(self._visit, nodes)], is_commutative)

    def _visit_call(self, node: ast.Call) -> Value:
        function, arguments = node.func, [*map(self._visit, node.args)]
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg or "")
        arguments += (self._visit(keyword.value) for keyword in keywords)
        match function:
            case ast.Attribute(ast.Name("self")):
                label = "method"
            case ast.Attribute(owner, name) if not self._get_imported_name(owner):
                label, arguments = f".{name}", [self._visit(owner), *arguments]
            case _:
                label = str(self._visit(function)[1])
        return self._combine(f"{label}({[keyword.arg for keyword in keywords]})", arguments)

    def _visit_comprehension(self, node: Any) -> Value:
        self._variables = self._variables.new_child()
        parts = []
        for generator in node.generators:
            self._bind(
                generator.target, loop := self._combine("for", [self._visit(generator.iter)])
            )
            parts += [loop, *map(self._visit, generator.ifs)]
        elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        parts += map(self._visit, elements)
        self._variables = self._variables.parents
        return self._combine("comprehension", parts)

    def _visit_children(self, node: ast.AST) -> Value:
        children = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.expr_context)]
        parts = [self._visit(child) for child in children if not isinstance(child, ast.stmt)]
        value = self._combine(type(node).__name__, parts, is_feature=bool(parts))
        self.visit_block(child for child in children if isinstance(child, ast.stmt))
        return value

    def _combine(
        self, label: str, parts: list[Value], is_commutative: bool = False, is_feature: bool = True
    ) -> Value:
        tag = hash_text(label)
        if not parts:
            return (tag,) * 5
        columns: Iterable[Iterable[int]] = zip(*parts)
        written, depth0, depth1, depth2, _ = map(sorted, columns) if is_commutative else columns
        value = (
            hash((tag, 0, *written)),
            tag,
            hash((tag, 1, *depth0)),
            hash((tag, 2, *depth1)),
            hash((tag, 3, *depth2)),
        )
        if is_feature:
            line = self._line
            self.structure.extend((value[0], line, value[2], line, value[3], line, value[4], line))
        return value


def list_parameters(function: Function) -> list[str]:
    arguments = function.args
    return [a.arg for a in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def _has_length(target: ast.expr, length: int) -> bool:
    return isinstance(target, ast.Tuple | ast.List) and len(target.elts) == length


def _flatten_operands(operator: ast.operator, operands: Iterable[ast.expr]) -> Iterator[ast.expr]:
    for operand in operands:
        if isinstance(operand, ast.BinOp) and type(operand.op) is type(operator):
            yield from _flatten_operands(operator, (operand.left, operand.right))
        else:
            yield operand
