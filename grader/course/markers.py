"""Removing what students must not receive from a course's source: solutions and hidden examples."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.statements import walk_statements

MARKER = re.compile(r"#[ \t]*(BEGIN|END)[ \t_-]*SOLUTION", re.IGNORECASE)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@lru_cache(maxsize=64)
def generate_stub(text: str, reference_file: Path) -> str:
    """Return `text` without its solution regions. One in a function raises instead."""
    lines = text.split("\n")
    tree = _parse_source(text, reference_file, "")
    statements = walk_statements(tree.body, enter_scopes=True)
    functions = [node for node in statements if isinstance(node, FUNCTIONS)]
    for start, end in reversed(list(_find_regions(lines, reference_file))):
        first = next((i for i in range(start, end) if lines[i].partition("#")[0].strip()), None)
        replacement = []
        if first is not None and (indent := lines[first].removesuffix(lines[first].lstrip())):
            is_in_function = any(f.lineno <= first < (f.end_lineno or 0) for f in functions)
            replacement = [indent + ("raise NotImplementedError" if is_in_function else "pass")]
        lines[start : end + 1] = replacement
    stub = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).rstrip() + "\n"
    _parse_source(stub, reference_file, "without its solution regions, ")
    return stub


def remove_hidden_examples(source: bytes) -> bytes:
    """Blank each statement that adds a hidden example, with any loop around it."""
    if b"hidden_example" not in source:
        return source
    lines, pending = source.splitlines(keepends=True), list(ast.parse(source).body)
    while pending:
        if isinstance(statement := pending.pop(), FUNCTIONS):
            pending += statement.body
        elif any(getattr(node, "attr", "") == "hidden_example" for node in ast.walk(statement)):
            start, end = statement.lineno - 1, statement.end_lineno or statement.lineno
            prefix = lines[start][: statement.col_offset]
            lines[start:end] = [
                prefix + b"pass\n" if prefix else b"\n",
                *[b"\n"] * (end - start - 1),
            ]
    return b"".join(lines)


def _find_regions(lines: list[str], file: Path) -> Iterator[tuple[int, int]]:
    """Yield the indices of each pair of marker lines."""
    start = None
    for index, line in enumerate(lines):
        if (match := MARKER.search(line)) is None:
            continue
        if not line.lstrip().startswith("#"):
            raise GraderError(f"{file}:{index + 1}: a solution marker needs a line of its own.")
        if (match[1].upper() == "BEGIN") != (start is None):
            expected = "BEGIN" if start is None else "END"
            raise GraderError(f"{file}:{index + 1}: expected `# {expected} SOLUTION` before this.")
        if start is not None:
            yield start, index
        start = index if start is None else None
    if start is not None:
        raise GraderError(f"{file}:{start + 1}: this marker has no `# END SOLUTION`.")


def _parse_source(text: str, file: Path, context: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise GraderError(f"{file}:{error.lineno}: {context}SyntaxError: {error.msg}") from None
