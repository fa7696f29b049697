"""Single-token mutations of a source file: operators, comparisons, constants, indices and names."""

import ast
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

OPERATOR_REPLACEMENTS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.Div),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.USub: (ast.UAdd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}


class Mutant(NamedTuple):
    function: str
    line: str  # after the mutation
    text: str


def generate_mutants(source: str, rng: random.Random) -> list[Mutant]:
    tree = ast.parse(source)
    original = ast.unparse(tree).splitlines()
    mutants = []
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        for node, field, new in list(_generate_mutations(function, rng)):
            old = getattr(node, field)
            setattr(node, field, new)
            text = ast.unparse(tree)
            setattr(node, field, old)
            line = next(a for a, b in zip(text.splitlines(), original) if a != b)
            mutants.append(Mutant(function.name, line.strip(), text))
    return mutants


def _generate_mutations(
    function: ast.FunctionDef, rng: random.Random
) -> Iterator[tuple[ast.AST, str, Any]]:
    nodes = list(ast.walk(function))
    first_binding_lines = {node.arg: 0 for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            first_binding_lines[node.id] = min(
                node.lineno, first_binding_lines.get(node.id, node.lineno)
            )
    for node in nodes:
        match node:
            case ast.BinOp() | ast.AugAssign() | ast.UnaryOp() | ast.BoolOp():
                yield from (
                    (node, "op", new()) for new in OPERATOR_REPLACEMENTS.get(type(node.op), ())
                )
            case ast.Compare(ops=[op]):
                yield from (
                    (node, "ops", [new()]) for new in OPERATOR_REPLACEMENTS.get(type(op), ())
                )
            case ast.Constant(value=bool(value)):
                yield node, "value", not value
            case ast.Constant(value=int(number) | float(number)):
                yield from ((node, "value", number + step) for step in (1, -1))
            case ast.Name(ctx=ast.Load()) if node.id in first_binding_lines:
                # A name that is not bound yet would only raise UnboundLocalError.
                candidates = [
                    n
                    for n, line in first_binding_lines.items()
                    if line < node.lineno and n != node.id
                ]
                if candidates:
                    yield node, "id", rng.choice(candidates)
