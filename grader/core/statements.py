"""Splitting source into top-level statements, so that a syntax error costs only one of them."""

from __future__ import annotations

import ast
import re
import threading
import tokenize
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

CONTINUATION_KEYWORDS = ("else", "elif", "except", "finally")
# The tokenizer may read this many times the text's length, which keeps recovery linear in time.
SCAN_BUDGET_FACTOR = 8
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_warnings_lock = threading.Lock()


class InvalidStatement(NamedTuple):
    lineno: int
    reason: str
    defined_name: str | None  # of the function or class whose definition it is


class Block(NamedTuple):
    """The lines of one top-level statement."""

    start: int  # the index of its first line
    text: str
    tree: ast.Module | SyntaxError  # with line numbers that count from `start`


def parse_text(text: str) -> ast.Module | SyntaxError:
    """Return the syntax tree of `text`, or the error. Warnings about the text are not printed."""
    try:
        with _warnings_lock, warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("too deeply nested, or not Python")


def parse_segments(*segments: str) -> Iterator[ast.stmt | InvalidStatement]:
    """Yield the statements of a script or of a notebook's cells, with consecutive line numbers."""
    offset = 0
    for text in segments:
        if isinstance(tree := parse_text(text), ast.Module):
            yield from (ast.increment_lineno(tree, offset) if offset else tree).body
        else:
            for block in split_blocks(text):
                yield from _recover_statements(block, offset + block.start)
        offset += text.count("\n") + 1


def find_unindented_lines(lines: list[str]) -> list[int]:
    """Return the line indices that start a statement, unless a string or bracket is open."""
    indices, is_decorated = [], False
    for index, line in enumerate(lines):
        if index == 0 or (line[:1] not in " \t" and _starts_statement(line)):
            if not is_decorated:
                indices.append(index)
            is_decorated = line.startswith("@")
    return indices


def split_blocks(text: str) -> Iterator[Block]:
    """Yield blocks that cover all the lines of `text`, which may have syntax errors."""
    lines = text.split("\n")
    starts = [*find_unindented_lines(lines), len(lines)]
    start, budget = 0, SCAN_BUDGET_FACTOR * len(text) + 100_000
    while start < len(lines):
        end = starts[bisect_right(starts, start)]
        block = _parse_block(lines, start, end)
        if isinstance(block.tree, SyntaxError) and budget > 0:
            # An unindented line may be inside a string or a bracket.
            last, scanned = _scan_statement(lines, start, end)
            budget -= scanned
            if last is not None and last >= end:
                joined_end = starts[bisect_right(starts, last)]
                if isinstance((joined := _parse_block(lines, start, joined_end)).tree, ast.Module):
                    block, end = joined, joined_end
        yield block
        start = end


def walk_statements(statements: Iterable[ast.AST], *, enter_scopes: bool) -> Iterator[ast.stmt]:
    """Yield `statements` and those nested in them. It is much faster than `ast.walk`.

    With `enter_scopes`, that includes the bodies of functions and classes.
    """
    for node in statements:
        if isinstance(node, ast.stmt):
            yield node
        if enter_scopes or not isinstance(node, SCOPES):
            for field in ("body", "handlers", "cases", "orelse", "finalbody"):
                if children := getattr(node, field, None):
                    yield from walk_statements(children, enter_scopes=enter_scopes)


def _starts_statement(line: str) -> bool:
    if not line or line[0].isspace() or line[0] in "#)]}":
        return False
    return not line.startswith(CONTINUATION_KEYWORDS) or _read_words(line)[:1] not in [
        [keyword] for keyword in CONTINUATION_KEYWORDS
    ]


def _parse_block(lines: list[str], start: int, end: int) -> Block:
    text = "\n".join(lines[start:end])
    return Block(start, text, parse_text(text + "\n"))


def _scan_statement(lines: list[str], start: int, end: int) -> tuple[int | None, int]:
    """Return the last line of the statement at `start`, and the number of characters read.

    The statement spans at least `lines[start:end]`. The line is None if tokenizing fails.
    """
    index, scanned = start, 0

    def read_line() -> str:
        nonlocal index, scanned
        if index == len(lines):
            return ""
        index, scanned = index + 1, scanned + len(lines[index]) + 1
        return lines[index - 1] + "\n"

    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        is_complete = False  # the last token ended a logical line
        for token in tokenize.generate_tokens(read_line):
            row = start + token.start[0] - 1
            if token.type == tokenize.ENDMARKER:
                return len(lines) - 1, scanned
            if is_complete and row >= end and token.string and _starts_statement(lines[row]):
                return row - 1, scanned
            if token.type not in (tokenize.NL, tokenize.COMMENT, tokenize.DEDENT):
                is_complete = token.type == tokenize.NEWLINE
    return None, scanned


def _recover_statements(block: Block, offset: int) -> Iterator[ast.stmt | InvalidStatement]:
    if isinstance(block.tree, ast.Module):
        yield from ast.increment_lineno(block.tree, offset).body
        return
    lineno, lines = block.tree.lineno or 1, block.text.split("\n")
    above, rest = lines[: lineno - 1], lines[lineno - 1 :]
    # A line that is indented by accident joins the block above it, which is not at fault.
    is_stray = not _find_defined_name(above) or (
        _find_defined_name(rest[:1]) and not _is_method_header(rest[0], above)
    )
    if is_stray and isinstance(tree := parse_text("\n".join(above)), ast.Module):
        yield from ast.increment_lineno(tree, offset).body
        lines = rest
    elif isinstance(tree := parse_text(_replace_invalid_methods(lines)), ast.Module):
        yield from ast.increment_lineno(tree, offset).body
    yield InvalidStatement(offset + lineno, _get_reason(block.tree), _find_defined_name(lines))


def _is_method_header(line: str, above: list[str]) -> bool:
    """Return whether the definition on `line` has the indentation of a class that is `above`."""
    indent = line.removesuffix(line.lstrip())
    match parse_text("\n".join([*above, f"{indent}def _(): pass"])):
        case ast.Module([*_, ast.ClassDef(body=[*_, ast.FunctionDef("_")])]):
            return True
    return False


def _replace_invalid_methods(lines: list[str]) -> str:
    """Return the text of a class in which each invalid method raises its error, at its line."""
    words = {i: line.split(None, 1)[0] for i, line in enumerate(lines) if line.strip()}
    starts = [i for i, word in words.items() if word == "def" or word.startswith("@")]
    methods = [i for i in starts if words[i] == "def"]
    if not methods or not any(line.startswith("class ") for line in lines[: methods[0]]):
        return "\n".join(lines)
    indent, lines = lines[methods[0]].partition("def")[0], lines.copy()
    starts = [i for i in starts if lines[i].startswith(indent + words[i])]
    for start, end in pairwise([*starts, len(lines)]):
        if name := _find_defined_name(lines[start : start + 1]):
            error = parse_text("\n".join(["class _:", *lines[start:end], ""]))
            if isinstance(error, SyntaxError):
                index = min(max(start, start + (error.lineno or 0) - 2), end - 1)
                body = f"raise SyntaxError({_get_reason(error)!r})"
                lines[start:end] = [""] * (end - start)
                lines[index] = f"{indent}def {name}(*_, **__): {body}"
    return "\n".join(lines)


def _get_reason(error: SyntaxError) -> str:
    """Return the message without its line numbers, which count from the start of a block."""
    return re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)


def _find_defined_name(lines: list[str]) -> str | None:
    for line in lines:
        if line.lstrip().startswith(("def", "class")):
            match _read_words(line):
                case ["def" | "class", name, *_] if name.isidentifier():
                    return name
    return None


def _read_words(line: str) -> list[str]:
    """Return the first two tokens of `line`, or fewer if it cannot be tokenized that far."""
    words = []
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        tokens = tokenize.generate_tokens(iter([line.strip() + "\n", ""]).__next__)
        for _, token in zip(range(2), tokens):
            words.append(token.string)
    return words
