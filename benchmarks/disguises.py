"""Planting copies: seeded edits that hide a copy and keep its behaviour."""

import ast
import random
from collections.abc import Callable, Iterator
from itertools import count

NEW_NAMES = ("val", "tmp", "cur", "acc", "res", "buf", "arr", "mat", "vec", "item", "data", "aux")
INSERTED_STATEMENTS = (
    "{new} = 0",
    "{new} = []",
    "{new} = np.isscalar({parameter})",
    "{new} = type({parameter}).__name__",
    "assert {parameter} is not None",
    "if {parameter} is None:\n    raise ValueError('missing input')",
    "{new} = [len(str(k)) for k in range({number})]",
    "{new} = np.ones({number}).sum() * {number}",
)


def _generate_names(rng: random.Random) -> Iterator[str]:
    return (f"{rng.choice(NEW_NAMES)}{number}" for number in count(rng.randrange(1, 10**4)))


def _list_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def _list_blocks(function: ast.FunctionDef) -> list[list[ast.stmt]]:
    return [n.body for n in ast.walk(function) if isinstance(n, ast.FunctionDef | ast.For | ast.If)]


def rename_variables(tree: ast.Module, rng: random.Random) -> None:
    names = _generate_names(rng)
    for function in _list_functions(tree):
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        nodes = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        assigned = {node.id for node in nodes if isinstance(node.ctx, ast.Store)} - parameters
        new_names = dict(zip(sorted(assigned), names))
        for node in nodes:
            node.id = new_names.get(node.id, node.id)


def reorder_statements(tree: ast.Module, rng: random.Random) -> None:
    """Shuffle the functions, and swap adjacent assignments that do not depend on each other."""
    functions = _list_functions(tree)
    others = [node for node in tree.body if node not in functions]
    tree.body = [*others, *rng.sample(functions, len(functions))]
    for block in (block for function in functions for block in _list_blocks(function)):
        for index in rng.choices(range(len(block)), k=4 * len(block)):
            if index and _are_independent(block[index - 1], block[index]):
                block[index - 1], block[index] = block[index], block[index - 1]


def _are_independent(first: ast.stmt, second: ast.stmt) -> bool:
    def collect_names(*nodes: ast.AST) -> set[str]:
        return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}

    for statement, other in ((first, second), (second, first)):
        match statement:
            case ast.Assign(targets) if not collect_names(*targets) & collect_names(other):
                pass
            case ast.AugAssign(target) if not collect_names(target) & collect_names(other):
                pass
            case _:
                return False
    return True


def swap_operands(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(left, ast.Add() | ast.Mult(), right) if rng.random() < 0.7:
                if not any(isinstance(n, ast.List | ast.Tuple) for n in (left, right)):
                    node.left, node.right = right, left
            case ast.Compare(left, [ast.Eq()], [right]):
                node.left, node.comparators = right, [left]
            case ast.Compare(left, [ast.Gt()], [right]):
                node.left, node.ops, node.comparators = right, [ast.Lt()], [left]


def insert_statements(tree: ast.Module, rng: random.Random) -> None:
    """Insert an unused statement before a third of the statements."""
    names = _generate_names(rng)
    for function in _list_functions(tree):
        for block in _list_blocks(function):
            for index in reversed(range(len(block))):
                if rng.random() < 1 / 3:
                    parameter = rng.choice(function.args.args).arg
                    text = rng.choice(INSERTED_STATEMENTS).format(
                        new=next(names), parameter=parameter, number=rng.randrange(2, 99)
                    )
                    block[index:index] = ast.parse(text).body


def restructure_statements(tree: ast.Module, rng: random.Random) -> None:
    """Move operands into temporary variables, and rewrite some `for` loops as `while` loops."""
    names = _generate_names(rng)
    for block in (block for function in _list_functions(tree) for block in _list_blocks(function)):
        for index, statement in reversed(list(enumerate(block))):
            if rng.random() < 0.5:
                continue
            name = next(names)
            match statement:
                case (
                    ast.Assign(value=ast.BinOp() as operation)
                    | ast.AugAssign(value=ast.BinOp() as operation)
                    | ast.Return(ast.BinOp() as operation)
                ):
                    block[index:index] = ast.parse(f"{name} = {ast.unparse(operation.left)}").body
                    operation.left = ast.Name(name)
                case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [stop]), body) if (
                    _count_assignments(statement, counter) == 1
                ):
                    condition = ast.parse(f"{counter} < {ast.unparse(stop)}", mode="eval").body
                    body += ast.parse(f"{counter} += 1").body
                    start = ast.parse(f"{counter} = 0").body
                    block[index : index + 1] = [*start, ast.While(condition, body)]


def _count_assignments(statement: ast.stmt, name: str) -> int:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return sum(node.id == name and isinstance(node.ctx, ast.Store) for node in names)


# Each level also has the edits of those above it. All of them lose the comments and the layout.
LEVELS: dict[str, Callable[[ast.Module, random.Random], None]] = {
    "renamed": rename_variables,
    "reordered": reorder_statements,
    "operands swapped": swap_operands,
    "statements inserted": insert_statements,
    "restructured": restructure_statements,
}


def disguise_source(text: str, level: str, rng: random.Random) -> str:
    tree = ast.parse(text)
    for edit in list(LEVELS.values())[: list(LEVELS).index(level) + 1]:
        edit(tree, rng)
    return ast.unparse(tree) + "\n"


def copy_longest_function(original: str, own: str, rng: random.Random) -> str:
    """Return `own` with one function of `original`, and its helpers, at the level of swaps."""
    copied = ast.parse(disguise_source(original, "operands swapped", rng))
    tree = ast.parse(own)
    own_names = {function.name for function in _list_functions(tree)}
    shared = (function for function in _list_functions(copied) if function.name in own_names)
    longest = max(shared, key=lambda function: len(list(ast.walk(function))))
    used_names = {node.id for node in ast.walk(longest) if isinstance(node, ast.Name)} - own_names
    imports = [node for node in copied.body if isinstance(node, ast.Import | ast.ImportFrom)]
    helpers = [function for function in _list_functions(copied) if function.name in used_names]
    kept = [longest if getattr(node, "name", "") == longest.name else node for node in tree.body]
    return ast.unparse(ast.Module([*imports, *helpers, *kept])) + "\n"
