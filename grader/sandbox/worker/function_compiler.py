"""Compiling plain functions from their text. Going through a syntax tree takes twice as long."""

from __future__ import annotations

import ast
import sys
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from grader.core.exported_scripts import Statement, parse_statements
from grader.core.statements import InvalidStatement, find_unindented_lines
from grader.sandbox.protocol import SourceFile

MAX_LINES = 5000  # each function is padded to its own line, which is slow in a huge file
# The runner inspects or rewrites the tree of a function that has one of these.
TREE_KEYWORDS = ("import", "NotImplementedError")
HAS_EAGER_ANNOTATIONS = sys.version_info < (3, 14)


class CompiledFunction(NamedTuple):
    code: CodeType  # of the `def` statement
    text: str  # padded to its line


def parse_file(file: SourceFile) -> tuple[list[Statement], dict[ast.stmt, CompiledFunction]]:
    """Return the top-level statements. Those in the dict are placeholders, with an empty body."""
    segments = [segment.split("\n") for segment in file.segments]
    if sum(map(len, segments)) <= MAX_LINES and not any("__future__" in s for s in file.segments):
        functions: dict[int, CompiledFunction] = {}
        offset = 0
        for lines in segments:
            functions |= _extract_functions(lines, offset, file.filename)
            offset += len(lines)
        statements = parse_statements(*map("\n".join, segments))
        found: dict[ast.stmt, CompiledFunction] = {
            node: functions[node.lineno]
            for node in statements
            if isinstance(node, ast.FunctionDef)
            and node.lineno in functions
            and not node.decorator_list
        }
        # Otherwise a `def` was decorated or inside a string, or a syntax error may extend into it.
        if len(found) == len(functions) and InvalidStatement not in map(type, statements):
            return statements, found
    return parse_statements(*file.segments), {}


def _extract_functions(lines: list[str], offset: int, filename: str) -> dict[int, CompiledFunction]:
    """Replace each plain function in `lines` with a placeholder, and return them by line number."""
    functions = {}
    for start, end in pairwise([*find_unindented_lines(lines), len(lines)]):
        if not lines[start].startswith("def "):
            continue
        text = "\n" * (offset + start) + "\n".join(lines[start:end])
        has_nested_function = HAS_EAGER_ANNOTATIONS and " def " in text.expandtabs()
        if not (has_nested_function or any(keyword in text for keyword in TREE_KEYWORDS)):
            try:
                code = compile(text, filename, "exec", dont_inherit=True)
            except (SyntaxError, ValueError, RecursionError):
                continue
            functions[offset + start + 1] = CompiledFunction(code, text)
            header = f"{lines[start].partition('(')[0]}(): 0"
            lines[start:end] = [header, *[""] * (end - start - 1)]
    return functions
