"""Finding whether the running code is inside a statement that would catch an ImportError."""

from __future__ import annotations

import ast
import linecache
import sys
from functools import cache
from inspect import CO_OPTIMIZED
from traceback import walk_stack

from grader.core.exported_scripts import parse_statements
from grader.core.statements import walk_statements
from grader.sandbox.protocol import is_student_file

CAUGHT_NAMES = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def is_caller_guarded() -> bool:
    """The search ends at a module's top level, whose own imports never fail its importer."""
    for frame, lineno in walk_stack(sys._getframe()):
        if is_student_file(filename := frame.f_code.co_filename):
            if any(lineno in lines for lines in _list_guarded_lines(filename)):
                return True
            if not frame.f_code.co_flags & CO_OPTIMIZED:
                break
    return False


@cache
def _list_guarded_lines(filename: str) -> list[range]:
    statements = parse_statements("".join(linecache.getlines(filename)))
    valid = (statement for statement in statements if isinstance(statement, ast.stmt))
    return [
        range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1)
        for node in walk_statements(valid, enter_scopes=True)
        if isinstance(node, ast.Try | ast.With) and _catches_import_error(node)
    ]


def _catches_import_error(statement: ast.Try | ast.With) -> bool:
    types: list[ast.expr | None] = (
        [handler.type for handler in statement.handlers]
        if isinstance(statement, ast.Try)
        else [item.context_expr for item in statement.items if "suppress(" in ast.unparse(item)]
    )
    return any(
        tree is None or any(getattr(node, "id", "") in CAUGHT_NAMES for node in ast.walk(tree))
        for tree in types
    )
