"""The names that an edit may use, and the kind of value that an expression has."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import FunctionType, ModuleType

from grader.sandbox.worker.repair.tracing import (
    ARRAY,
    FLOAT,
    INTEGER,
    OTHER,
    SEQUENCE,
    classify_value,
)

unparse = cache(ast.unparse)


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, str]  # the kind of each local variable that is bound
    global_kinds: Mapping[str, str]
    functions: Sequence[str]  # the submission's, which take one argument
    unread_names: Collection[str]  # that the function binds and never reads
    indices: Sequence[str]  # the text of the function's subscripts
    library: str  # the name that NumPy or PyTorch is imported under

    def infer_kind(self, node: ast.AST) -> str:
        """Return INTEGER, SEQUENCE, OTHER, or ARRAY for any other numeric value."""
        match node:
            case ast.Name() | ast.Attribute(ast.Name("self")):
                return generalize_kind(self.get_kind(unparse(node)) or ARRAY)
            case ast.Constant(value):
                return {int: INTEGER, float: ARRAY}.get(type(value), OTHER)
            case ast.Tuple() | ast.List() | ast.ListComp() | ast.Attribute(attr="shape"):
                return SEQUENCE
            case ast.UnaryOp(operand=operand):
                return self.infer_kind(operand)
            case ast.BinOp(left, _, right):
                kinds = {self.infer_kind(left), self.infer_kind(right)}
                return next((kind for kind in (SEQUENCE, ARRAY) if kind in kinds), INTEGER)
            case ast.Subscript(ast.Attribute(attr="shape"), index):
                return SEQUENCE if isinstance(index, ast.Slice) else INTEGER
            case ast.Attribute(attr="size" | "ndim") | ast.Call(ast.Name("len" | "int" | "round")):
                return INTEGER
            case ast.Call(ast.Name("max" | "min"), [first, _, *_]):
                return self.infer_kind(first)
            case ast.Call(ast.Name("range" | "reversed" | "enumerate" | "zip" | "list" | "tuple")):
                return SEQUENCE
            case ast.Call() | ast.Subscript() | ast.IfExp() | ast.Attribute(attr="T"):
                return ARRAY
        return OTHER

    def list_indices(self, axis_count: int) -> list[str]:
        """Return subscripts that may suit an array with `axis_count` axes."""
        if axis_count == 1:
            return [name for name, kind in self.variables.items() if kind == INTEGER]
        return [index for index in self.indices if index.count(",") < axis_count]

    def get_kind(self, name: str) -> str | None:
        return self.variables.get(name) or self.global_kinds.get(name)


def build_scope(function: FunctionType, tree: ast.AST, helpers: Collection[FunctionType]) -> Scope:
    """`tree` is the text of `function`. The result has no local variables yet."""
    namespace = function.__globals__
    libraries = {v.__name__: name for name, v in namespace.items() if isinstance(v, ModuleType)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return Scope(
        {},
        {name: classify_value(value) for name, value in (vars(builtins) | namespace).items()},
        [
            name
            for name, value in namespace.items()
            if isinstance(value, FunctionType)
            and value in helpers
            and value.__code__.co_argcount == 1
        ],
        {*function.__code__.co_varnames} - {n.id for n in names if isinstance(n.ctx, ast.Load)},
        sorted(
            {
                unparse(node).removeprefix(unparse(node.value))[1:-1]
                for node in ast.walk(tree)
                if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)
            }
        ),
        libraries.get("torch") or libraries.get("numpy") or "__import__('numpy')",
    )


def generalize_kind(kind: str) -> str:
    return ARRAY if kind == FLOAT or kind.startswith(ARRAY) else kind
