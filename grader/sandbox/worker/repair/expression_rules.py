"""The replacements that are tried for one expression.

A rule's cost, from 1 to MAX_COST, orders the search. A costlier rule adds more new code, so it is
likelier to compensate for a fault on another line.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

from grader.sandbox.worker.repair.scope import Scope, generalize_kind, unparse
from grader.sandbox.worker.repair.tracing import ARRAY, INTEGER, OTHER, SEQUENCE

MAX_COST = 4
OPERATORS: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+", "*"),
    ast.Mult: ("+", "/", "@", "//"),
    ast.Div: ("*", "//", "-"),
    ast.FloorDiv: ("/", "*", "%"),
    ast.Mod: ("//",),
    ast.Pow: ("*",),
    ast.MatMult: ("*",),
}
RELATED_FUNCTIONS = (
    ("sum", "mean", "max", "min", "prod"),
    ("max", "argmax", "argmin"),
    ("maximum", "minimum", "max", "min"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like", "copy"),
    ("floor", "ceil", "round"),
    ("std", "var"),
    ("hstack", "vstack", "stack", "concatenate"),
    ("repeat", "tile"),
    ("dot", "outer", "multiply"),
    ("tanh", "exp", "log", "sqrt", "square", "abs"),
    ("any", "all"),
    ("flip", "transpose"),
    ("reshape", "transpose"),
)
REDUCTIONS = {"sum", "mean", "max", "min", "amax", "std", "var", "argmax", "concatenate", "stack"}
# In a template, `{0}` is the expression and `{1}` a variable.
INTEGER_TEMPLATES = ("{0} + 1", "{0} - 1", "2 * {0}", "{0} // 2", "-{0}", "int({0})", "max({0}, 0)")
NUMBER_TEMPLATES = (
    *("-{0}", "1 - {0}", "{0} ** 2", "{0} ** 0.5", "2 * {0}", "{0} / 2", "1 / {0}", "0 * {0}"),
    *("1 + {0}", "{0} * 1.0", "{np}.tanh({0})", "{np}.exp({0})", "{np}.log({0})", "abs({0})"),
)
ARRAY_TEMPLATES = (
    *("{0}.T", "{0}.swapaxes(0, 1)", "{0}.swapaxes(-1, -2)", "{0}[..., ::-1, ::-1]", "{0}[::-1]"),
    *("{0}.sum(0)", "{0}.sum(-1)", "{0}.sum()", "{0}.mean(0)", "{0}[1:]", "{0}[:-1]", "{0}[-1]"),
    *("{0}[:, None]", "{0}[:, None, None]", "{0}[None]", "{0}.squeeze()", "{0}.ravel()"),
    *("{np}.moveaxis({0}, 1, -1)", "{np}.moveaxis({0}, -1, 1)", "{0} / len({0})"),
)
TEMPLATES = {
    INTEGER: INTEGER_TEMPLATES,
    ARRAY: NUMBER_TEMPLATES + ARRAY_TEMPLATES,
    SEQUENCE: ("list({0})[::-1]", "list({0})[1:]", "list({0})[:-1]"),
}
VARIABLE_TEMPLATES = {  # by the kinds of the expression and of the variable
    (INTEGER, INTEGER): (
        *((3, t) for t in ("{0} * {1}", "{0} + {1}", "{0} - {1}", "{0} // {1}")),
        *((4, t) for t in ("{1}", "{0} + 2 * {1}", "{0} - 2 * {1}", "{0} % {1}")),
    ),
    (INTEGER, SEQUENCE): tuple(
        (cost, template.replace("{1}", f"{{1}}[{index}]"))
        for cost, template in ((3, "{0} * {1}"), (3, "{0} + {1}"), (4, "{1}"), (4, "{0} + 2 * {1}"))
        for index in (0, 1)
    ),
    (ARRAY, SEQUENCE): ((3, "{1}[-1]"), (4, "{1}[0]")),
    (ARRAY, INTEGER): ((3, "{0} * {1}"), (3, "{0} / {1}"), (4, "{0}[{1}]")),
    (ARRAY, ARRAY): (
        *((3, t) for t in ("{0} + {1}", "{0} * {1}")),
        *((4, t) for t in ("{1}", "{0} - {1}", "{0} / {1}", "{0} @ {1}", "{0} @ {1}.T")),
        *((4, t) for t in ("{0} * (1 - {1})", "{0} / (1 - {1})", "{0} * (1 - {1} ** 2)")),
        *((4, t) for t in ("({0} + {1}) ** 0.5", "{0} + {1}[:, None]", "{0} + {1}[:, None, None]")),
        (4, "{0}.reshape({1}.shape)"),
    ),
}


Change = tuple[int, str, str] | tuple[int, str, str, str]  # the fields of a `Replacement`


class Replacement(NamedTuple):
    cost: int
    rule: str  # equal for the same change to another expression
    text: str
    variable: str = ""  # that it introduces


def generate_replacements(
    node: ast.expr, is_index: bool, scope: Scope, cost: int
) -> Iterator[Replacement]:
    """Yield the replacements of `cost`, and perhaps others."""
    if cost < MAX_COST:
        yield from (Replacement(*change) for change in _change_node(node, scope))
    text, kind = _format(node), scope.infer_kind(node)
    if is_index and kind == ARRAY and not isinstance(node, ast.Name):
        kind = INTEGER
    if cost == 2 and not isinstance(node, ast.Constant):
        calls = [f"{name}({{0}})" for name in scope.functions if kind == ARRAY]
        for template in (*TEMPLATES.get(kind, ()), *calls):
            yield Replacement(cost, template, template.format(text, np=scope.library))
    for name, other_kind in scope.variables.items():
        is_unread = name in scope.unread_names  # which suggests that it was left out
        if (cost != 1) if is_unread else (cost < 3):
            continue
        for rule_cost, template in VARIABLE_TEMPLATES.get((kind, generalize_kind(other_kind)), ()):
            if (is_unread or rule_cost == cost) and not (template == "{1}" and text.isidentifier()):
                yield Replacement(cost, template, template.format(text, name), name)
        if is_unread and kind == ARRAY and other_kind.startswith(ARRAY):
            for index, symbol in product(scope.list_indices(int(other_kind[len(ARRAY) :])), "+*"):
                yield Replacement(
                    cost, f"{symbol} [{index}]", f"{text} {symbol} {name}[{index}]", name
                )


def generate_target_replacements(node: ast.expr, scope: Scope) -> Iterator[Replacement]:
    """Yield the replacements of an expression that is assigned to."""
    match node:
        case ast.Tuple(items):
            for rule, texts in _rearrange_items(list(map(unparse, items))):
                if len(texts) == len(items):
                    yield Replacement(1, rule, f"({', '.join(texts)})")
        case ast.Subscript(value, index):
            for rule, text in _change_index(index):
                yield Replacement(1, rule, f"{unparse(value)}[{text}]")
            for base in generate_target_replacements(value, scope):
                yield base._replace(cost=2, text=f"{base.text}[{unparse(index)}]")
        case ast.Name(name):
            for other, kind in scope.variables.items():
                if other != name and kind == scope.variables.get(name):
                    yield Replacement(3, "swap", other, other)


def _change_node(node: ast.expr, scope: Scope) -> Iterator[Change]:
    match node:
        case ast.Name() | ast.Attribute(ast.Name("self")):
            yield from _swap_variable(unparse(node), scope)
        case ast.Constant(value):
            yield from ((1, f"to {new!r}", repr(new)) for new in _list_constants(value))
        case ast.BinOp():
            yield from _change_operation(node)
        case ast.UnaryOp(operand=operand):
            yield 1, "operand", _format(operand)
            if isinstance(operand, ast.Constant):
                yield 1, "to 0", "0"
        case ast.BoolOp(op, values):
            other = " or " if isinstance(op, ast.And) else " and "
            yield 1, other, other.join(map(_format, values))
            yield from ((1, f"operand {i}", _format(value)) for i, value in enumerate(values))
        case ast.Compare(left, [_], [right]):
            yield 2, "lower bound", f"0 <= {unparse(node)}"
            for symbol in ("<", "<=", ">", ">=", "==", "!="):
                yield 1, symbol, f"{_format(left)} {symbol} {_format(right)}"
        case ast.IfExp(test, body, orelse):
            yield 1, "true branch", _format(body)
            yield 1, "false branch", _format(orelse)
            yield 1, "negate", f"{_format(orelse)} if {_format(test)} else {_format(body)}"
        case ast.Tuple(items) | ast.List(items):
            brackets = "[{}]" if isinstance(node, ast.List) else "({},)"
            for rule, texts in _rearrange_items(list(map(unparse, items))):
                yield 1, rule, brackets.format(", ".join(texts))
        case ast.Attribute(value, "T"):
            yield 1, "operand", _format(value)
        case ast.Subscript(value, index):
            yield 1, "operand", _format(value)
            for rule, text in _change_index(index):
                yield 1, rule, f"{_format(value)}[{text}]"
        case ast.Slice():
            yield from _change_slice(node, scope)
        case ast.Call():
            yield from _change_call(node, scope)


def _swap_variable(name: str, scope: Scope) -> Iterator[Change]:
    kind = scope.get_kind(name)
    for other, other_kind in scope.variables.items():
        if other != name and other_kind != OTHER:
            if kind in (other_kind, None):
                yield 1, "swap", other, other
            elif kind != OTHER and SEQUENCE not in (kind, other_kind):
                yield 3, "swap", other, other
    if kind == INTEGER:
        yield from ((2, f"to {constant}", constant) for constant in "01")


def _list_constants(value: object) -> list[object]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        candidates = [0, 1, value + 1, value - 1, -value, -1, value * 2, float("-inf")]
        return [number for number in dict.fromkeys(candidates) if number != value]
    if isinstance(value, str) and "->" in value and len(value) < 40:  # the subscripts of einsum
        return [
            f"{value[:i]}{value[j]}{value[i + 1 : j]}{value[i]}{value[j + 1 :]}"
            for i, j in combinations(range(len(value)), 2)
            if value[i : j + 1].isalpha()
        ]
    return []


def _change_operation(node: ast.BinOp) -> Iterator[tuple[int, str, str]]:
    left, right = _format(node.left), _format(node.right)
    yield 1, "left operand", left
    yield 1, "right operand", right
    for symbol in OPERATORS.get(type(node.op), ()):
        yield 1, symbol, f"{left} {symbol} {right}"
    if not isinstance(node.op, ast.Add | ast.Mult):
        yield 1, "swap operands", unparse(ast.BinOp(node.right, node.op, node.left))
    if isinstance(node.op, ast.Mult | ast.BitXor) and isinstance(node.right, ast.Constant):
        yield 1, "**", f"{left} ** {right}"
    if isinstance(node.op, ast.FloorDiv):
        yield 2, "round up", f"-(-{left} // {right})"
    if isinstance(node.op, ast.MatMult):
        yield 2, "transpose product", f"{right}.T @ {left}.T"
        yield 2, "swap and transpose right", f"{right} @ {left}.T"
        yield 2, "swap and transpose left", f"{right}.T @ {left}"
    if isinstance(inner := node.left, ast.BinOp):
        regrouped = ast.BinOp(inner.left, inner.op, ast.BinOp(inner.right, node.op, node.right))
        yield 1, "group right", unparse(regrouped)
    if isinstance(inner := node.right, ast.BinOp):
        regrouped = ast.BinOp(ast.BinOp(node.left, node.op, inner.left), inner.op, inner.right)
        yield 1, "group left", unparse(regrouped)
    if isinstance(call := node.left, ast.Call) and len(call.args) == 1:
        moved = ast.Call(call.func, [ast.BinOp(call.args[0], node.op, node.right)], call.keywords)
        yield 1, "move into call", unparse(moved)


def _change_index(index: ast.expr) -> Iterator[tuple[str, str]]:
    """Yield the changes to a subscript that replace no single expression in it."""
    texts = list(map(unparse, index.elts if isinstance(index, ast.Tuple) else [index]))
    for rule, changed in _rearrange_items(texts):
        yield rule, ", ".join(changed)
    for axis, text in enumerate(texts):
        if ":" not in text:
            yield f"whole axis {axis}", ", ".join([*texts[:axis], ":", *texts[axis + 1 :]])


def _change_slice(node: ast.Slice, scope: Scope) -> Iterator[Change]:
    start, stop, step = (_format(n) if n else "None" for n in (node.lower, node.upper, node.step))
    if node.lower:
        yield 1, "no start", f"slice(None, {stop}, {step})"
    if node.upper:
        yield 1, "no stop", f"slice({start}, None, {step})"
    if isinstance(node.upper, ast.UnaryOp):
        yield 1, "no stop if 0", f"slice({start}, {stop} or None, {step})"
    yield 1 if node.step else 2, "step", f"slice({start}, {stop}, {1 if node.step else -1})"
    for name in (name for name, kind in scope.variables.items() if kind == INTEGER):
        cost = 2 if name in scope.unread_names else 3
        yield cost, "index", name, name
        yield cost, "stride", f"slice({start}, {stop}, {name})", name
        offset = f"{start} + {name}" if node.lower else name
        yield cost, "shift", f"slice({offset}, {stop} + {name}, {step})", name
        yield cost, "length", f"slice({start}, {offset}, {step})", name
        if not (node.lower or node.upper):
            yield cost, "crop", f"slice({name}, -{name} or None, {step})", name


def _rearrange_items(texts: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield `texts` with two items exchanged, and with one removed."""
    for i, j in combinations(range(min(len(texts), 8)), 2):
        if texts[i] != texts[j]:
            swapped = list(texts)
            swapped[i], swapped[j] = texts[j], texts[i]
            yield f"swap {i} {j}", swapped
    if 2 < len(texts) <= 4 and all(map(str.isdigit, texts)):  # the axes of a transposition
        yield from ((f"order {order}", list(order)) for order in permutations(texts))
    for i in range(len(texts)) if len(texts) > 1 else ():
        yield f"remove {i}", texts[:i] + texts[i + 1 :]


def _change_call(node: ast.Call, scope: Scope) -> Iterator[tuple[int, str, str]]:
    function = unparse(node.func) if not isinstance(node.func, ast.Lambda) else ""
    owner, dot, name = function.rpartition(".")
    args, keywords = list(map(unparse, node.args)), list(map(unparse, node.keywords))

    def format_call(*arguments: str, callee: str = function) -> str:
        return f"{callee}({', '.join(arguments)})"

    is_method = isinstance(node.func, ast.Attribute) and scope.infer_kind(node.func.value) != OTHER
    if is_method:
        yield 1, "receiver", owner
    for index, argument in enumerate(node.args[:2]):
        if not isinstance(argument, ast.Starred):
            # In place of a new array, the argument is an alias, which can hide another fault.
            yield 3 if name.endswith("_like") else 1, f"argument {index}", _format(argument)
    for rule, texts in _rearrange_items(args):
        yield 1, rule, format_call(*texts, *keywords)
    if is_method and len(args) == 1:
        yield 1, "remove 0", format_call(*keywords)
    for index, keyword in enumerate(node.keywords):
        yield (
            1,
            f"remove {keyword.arg}",
            format_call(*args, *keywords[:index], *keywords[index + 1 :]),
        )
    for other in (other for group in RELATED_FUNCTIONS if name in group for other in group):
        if other != name:
            yield 1, f"call {other}", format_call(*args, *keywords, callee=f"{owner}{dot}{other}")
    if len(args) == 1 and not is_method:
        activations = [*scope.functions, f"{scope.library}.tanh"] if name != "round" else ["int"]
        for other in activations:
            yield 1, f"call {other}", format_call(*args, *keywords, callee=other)
        if isinstance(inner := node.args[0], ast.BinOp):
            call = ast.Call(node.func, [inner.left], node.keywords)
            yield 1, "move out of call", unparse(ast.BinOp(call, inner.op, inner.right))
            call = ast.Call(node.func, [inner.right], node.keywords)
            yield 1, "move out of call left", unparse(ast.BinOp(inner.left, inner.op, call))
    if name in REDUCTIONS:
        others = [text for text in keywords if not text.startswith(("axis=", "dim="))]
        operands = args[: not is_method]
        for axis in ("0", "1", "-1", "(0, 1)", "(-2, -1)", "(0, 2)", "(0, 2, 3)", "(1, 2, 3)"):
            yield 2, f"axis {axis}", format_call(*operands, f"axis={axis}", *others)
        if not any(text.startswith("keepdim") for text in keywords):
            yield 2, "keepdims", format_call(*args, *keywords, "keepdims=True")
    if name in ("zeros_like", "ones_like", "empty_like") and not keywords:
        yield 2, "float dtype", format_call(*args, "dtype=float")


def _format(node: ast.expr) -> str:
    """Return the text of `node` as an operand."""
    return node.id if isinstance(node, ast.Name) else f"({unparse(node)})"
