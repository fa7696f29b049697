"""The features of a submission's own code, without those of the starter code."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from grader.classroom.similarity.identical import collect_lines, normalize_line
from grader.classroom.similarity.syntax_features import (
    Function,
    SyntaxHasher,
    hash_text,
    list_parameters,
)
from grader.classroom.stored_work import CodeFile
from grader.core.exported_scripts import parse_statements

COMMENT_CHUNK_LENGTH = 8  # a comment has a feature for each chunk, so a long one weighs more


class Features(NamedTuple):
    """Parallel arrays, with an element for each occurrence of a feature."""

    hashes: np.ndarray
    lines: np.ndarray  # indices into the concatenated lines of all files


class CodeFeatures(NamedTuple):
    structure: Features  # unchanged by renaming, reordering and reformatting
    spelling: Features  # names, comments, whole lines and the order of statements
    line_functions: np.ndarray  # for each line, its function's index; 0 outside every function


class FeatureExtractor:
    def __init__(self, starter_files: Sequence[CodeFile]) -> None:
        self._signatures = {
            name: [] if isinstance(node, ast.ClassDef) else list_parameters(node)
            for file in starter_files
            for name, node in _list_definitions(_parse_file(file))
        }
        self._starter_lines: set[str] = set()
        self._starter_hashes = np.empty(0, np.int64)
        structure, spelling, _ = self.extract_features(starter_files)
        self._starter_lines = collect_lines(starter_files)
        self._starter_hashes = np.unique(np.concatenate([structure.hashes, spelling.hashes]))

    def extract_features(self, files: Sequence[CodeFile]) -> CodeFeatures:
        structure, spelling = [_to_rows([])], []
        lines: list[str] = []
        spans = []
        for file in files:
            statements, hasher = _parse_file(file), SyntaxHasher(self._signatures)
            offset = len(lines) - 1
            for statement in statements:
                with suppress(RecursionError):  # its lines are still compared as text
                    hasher.visit_block([statement])
            structure.append(_to_rows(hasher.structure, offset))
            spelling.append(_to_rows(hasher.spelling, offset))
            spans += [
                slice(node.lineno + offset, (node.end_lineno or 0) + offset + 1)
                for _, node in _list_definitions(statements)
                if not isinstance(node, ast.ClassDef)
            ]
            lines += map(normalize_line, file.text.split("\n"))
        spelling.append(_to_rows([*_hash_lines(lines)]))
        line_functions = np.zeros(len(lines), np.int32)
        for index, span in enumerate(spans, 1):
            line_functions[span] = index
        is_own = np.array([line not in self._starter_lines for line in lines], bool)
        return CodeFeatures(
            self._select_own(structure, is_own), self._select_own(spelling, is_own), line_functions
        )

    def _select_own(self, rows: list[np.ndarray], is_own_line: np.ndarray) -> Features:
        hashes, lines = np.concatenate(rows).T
        lines = lines.clip(0, len(is_own_line) - 1)  # the parser also breaks lines at a lone \r
        is_own = is_own_line[lines] & ~np.isin(hashes, self._starter_hashes)
        return Features(hashes[is_own], lines[is_own].astype(np.int32))


def _to_rows(features: Sequence[object], line_offset: int = 0) -> np.ndarray:
    """Return a row of (hash, line + `line_offset`) for each feature."""
    return np.array(features, np.int64).reshape(-1, 2) + np.array([0, line_offset])


def _parse_file(file: CodeFile) -> list[ast.stmt]:
    return [s for s in parse_statements(*file.source.segments) if isinstance(s, ast.stmt)]


def _list_definitions(
    statements: Iterable[ast.stmt], prefix: str = ""
) -> Iterator[tuple[str, Function | ast.ClassDef]]:
    """Yield the functions, classes and methods, with their qualified names."""
    for node in statements:
        if isinstance(node, Function | ast.ClassDef):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _list_definitions(node.body, f"{prefix}{node.name}.")


def _hash_lines(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """These also cover comments, docstrings and code that has a syntax error."""
    for index, line in enumerate(lines):
        code, _, comment = line.partition("#")
        if code and not code.startswith(("import", "def")):  # the assignment dictates those
            yield hash_text(code), index
        for start in range(len(comment) // COMMENT_CHUNK_LENGTH):
            chunks = comment[start * COMMENT_CHUNK_LENGTH : (start + 2) * COMMENT_CHUNK_LENGTH]
            yield hash_text(f"#{chunks.lower()}"), index
