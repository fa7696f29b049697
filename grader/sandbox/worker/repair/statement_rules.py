"""The changes that are tried for a whole statement: its operator, its presence and its position."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

SIMPLE_STATEMENTS = ast.Assign | ast.AugAssign | ast.Expr | ast.Return
LOOPS = ast.For | ast.While


def change_statement(statement: ast.stmt) -> Iterator[tuple[int, str, str]]:
    """Yield the cost, the rule and the new text."""
    match statement:
        case ast.Assign([target], value) if not isinstance(target, ast.Tuple):
            for symbol in ("+=", "*="):
                yield 1, symbol, f"{ast.unparse(target)} {symbol} {ast.unparse(value)}"
        case ast.AugAssign(target, op, value):
            name, operand = ast.unparse(target), ast.unparse(value)
            for symbol in ("=", "+=", "-=", "*=", "/="):
                yield 1, symbol, f"{name} {symbol} {operand}"
            yield 1, "copy", f"{name} = {ast.unparse(ast.BinOp(target, op, value))}"
            if isinstance(target, ast.Subscript) and isinstance(op, ast.Add):
                array, index = ast.unparse(target.value), ast.unparse(target.slice)
                numpy = "__import__('numpy')"  # repeated indices add only through `add.at`
                yield 2, "add.at", f"{numpy}.add.at({array}, {numpy}.s_[{index}], {operand})"
        case ast.Expr(ast.Constant()):
            return
        case ast.Expr(value):
            yield 1, "return", f"return {ast.unparse(value)}"
        case ast.Return(ast.Call() as value):
            yield 1, "raise", f"raise {ast.unparse(value)}"
    if isinstance(statement, SIMPLE_STATEMENTS | ast.Assert | ast.Raise | ast.Break | ast.Continue):
        yield 1, "delete", "pass"


def move_statement(
    block: Sequence[ast.stmt], index: int, lines: Sequence[str]
) -> Iterator[tuple[int, int, str]]:
    """Yield the first and last of the `lines` that a new text replaces."""
    statement = block[index]
    if not isinstance(statement, SIMPLE_STATEMENTS):
        return
    first, last, column = statement.lineno, statement.end_lineno or 0, statement.col_offset
    own = lines[first - 1 : last]
    if not own[0][:column].isspace():  # it shares its line
        return

    def indent_to(width: int) -> list[str]:
        return [" " * width + own[0].lstrip(), *own[1:]]

    if index == len(block) - 1:  # into each enclosing block, or the preceding loop
        widths = {len(line) - len(line.lstrip()) for line in lines[2 : first - 1] if line.strip()}
        for width in sorted(widths - {column}):
            yield first, last, "\n".join(indent_to(width))
    if index + 1 < len(block):
        following = block[index + 1]
        end = following.end_lineno or 0
        yield first, end, "\n".join([*lines[last:end], *own])
        if isinstance(following, LOOPS):
            body = following.body[0]
            moved = [*lines[last : body.lineno - 1], *indent_to(body.col_offset)]
            yield first, body.lineno - 1, "\n".join(moved)
    for header in range(first - 1, 2, -1):  # to before the enclosing header
        width = len(lines[header - 1]) - len(lines[header - 1].lstrip())
        if lines[header - 1].strip() and width < column:
            yield header, last, "\n".join([*indent_to(width), *lines[header - 1 : first - 1]])
            break
