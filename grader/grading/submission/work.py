"""Which of an assignment's functions a file implements, found without running it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib.util import resolve_name

from grader.core.errors import GraderError
from grader.core.exported_scripts import Statement, parse_statements
from grader.core.source import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, Source
from grader.core.source_analysis import dump_body, find_function_and_class_names, is_stub
from grader.core.statements import InvalidStatement, split_blocks, walk_statements
from grader.course.model import Assignment
from grader.grading.submission.files import SubmittedFile, is_code
from grader.grading.submission.imports import get_package

NOTEBOOK_START = re.compile(rb'\W{0,20}\{\s*"(?:cells|metadata|nbformat\w*|worksheets)"')
HEAD_BYTES = 256


@cache
def get_work_analyzer(assignment: Assignment) -> WorkAnalyzer:
    return WorkAnalyzer(assignment)


class WorkAnalyzer:
    def __init__(self, assignment: Assignment) -> None:
        self._stub_source, self._names = assignment.stub_source, assignment.stub_names
        names = "|".join(sorted(self._names))
        self._encoded_names = [name.encode() for name in self._names]
        self._definition = re.compile(rf"\b(?:def|class)\s+(?:{names})\b|\b(?:{names})\s*[=:]")

    def may_mention_names(self, file: SubmittedFile) -> bool:
        """Return False only if the bytes of `file` show that it has none of the stub's names."""
        try:
            if is_code(file.path) or NOTEBOOK_START.match(file.read(HEAD_BYTES)):
                data = file.data
                is_opaque = b"\0" in data or len(data) > MAX_NOTEBOOK_BYTES
                return is_opaque or any(name in data for name in self._encoded_names)
            if file.path.suffix.lower() == ".json":
                return False
            data = file.read(MAX_CODE_BYTES).replace(b"\0", b"")  # UTF-16 has one after each letter
        except GraderError:
            return is_code(file.path)
        return any(b"def " + name in data for name in self._encoded_names)

    def may_define_names(self, file: SubmittedFile) -> bool:
        """Return False only if `file` defines none of the stub's names. It parses nothing."""
        return self.may_mention_names(file) and self._definition.search(file.text) is not None

    def find_definitions(self, file: SubmittedFile) -> dict[str, bool]:
        """Map each of the stub's names that `file` defines to whether the student wrote it."""
        definitions: dict[str, bool] = {}
        is_prose = not (is_code(file.path) or (file.text and file.source.cells))
        for statement in _list_statements(file) if self._definition.search(file.text) else ():
            if is_prose and not isinstance(statement, ast.FunctionDef):
                continue  # a log or a README may quote a name or a signature
            if (name := _get_defined_name(statement)) in self._names:
                definitions[name] = definitions.get(name) or self._is_written(statement)
        return definitions

    def is_first_definition_written(self, file: SubmittedFile) -> bool:
        """Return True only if `file` has work. Nothing after its first function is parsed."""
        for block in split_blocks(file.text):
            for statement in block.tree.body if isinstance(block.tree, ast.Module) else ():
                if isinstance(statement, ast.FunctionDef) and statement.name in self._names:
                    return self._is_written(statement)
        return False

    def find_exports(self, main: SubmittedFile, modules: Mapping[str, SubmittedFile]) -> set[str]:
        """Return the stub's names that are bound to the student's work once `main` has run."""
        bindings_by_module: dict[str, dict[str, bool]] = {}

        def find_bindings(module: str, file: SubmittedFile) -> dict[str, bool]:
            if module in bindings_by_module:
                return bindings_by_module[module]
            bindings = bindings_by_module[module] = {}
            for statement in _list_statements(file):
                if isinstance(statement, ast.ImportFrom):
                    origin = _resolve_import(statement, get_package(module, file))
                    names = [alias.asname or alias.name for alias in statement.names]
                    if origin in modules:
                        imported = find_bindings(origin, modules[origin])
                        bindings |= imported if names == ["*"] else {}
                        bindings |= {n: imported.get(n, True) for n in self._names & {*names}}
                elif (name := _get_defined_name(statement)) in self._names:
                    # `f = f(x)` in a script that imports `f` is a result, and hides the function.
                    is_result = isinstance(statement, ast.Assign) and bindings.get(name, False)
                    bindings[name] = self._is_written(statement) and not is_result
            return bindings

        return {name for name, is_written in find_bindings("", main).items() if is_written}

    def _is_written(self, definition: Statement) -> bool:
        if not isinstance(definition, ast.FunctionDef):
            return True
        if is_stub(definition):
            return False
        given = self._given_functions.get(definition.name)
        return given is None or dump_body(definition) != dump_body(given)

    @cached_property
    def _given_functions(self) -> dict[str, ast.FunctionDef]:
        """A stub may give helpers, or the outline of a body."""
        statements = parse_statements(self._stub_source)
        return {s.name: s for s in statements if isinstance(s, ast.FunctionDef) and not is_stub(s)}


def is_python(file: SubmittedFile) -> bool:
    """Return whether `file` has a function or class, or else has no syntax error."""
    if not file.text:
        return False
    statements = _parse_source(file.source)
    is_valid = not any(isinstance(statement, InvalidStatement) for statement in statements)
    return is_valid or bool(find_function_and_class_names(file.text))


@lru_cache(maxsize=16)
def _parse_source(source: Source) -> list[Statement]:
    return parse_statements(*source.segments)


def _list_statements(file: SubmittedFile) -> Iterator[Statement]:
    for statement in _parse_source(file.source) if file.text else ():
        if isinstance(statement, InvalidStatement):
            yield statement
        else:
            yield from walk_statements([statement], enter_scopes=False)


def _get_defined_name(statement: Statement) -> str:
    match statement:
        case InvalidStatement():
            return statement.defined_name or ""
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
            return name
    return ""


def _resolve_import(statement: ast.ImportFrom, package: str) -> str:
    name = statement.module or ""
    with suppress(ImportError):  # outside a package, `.utils` is the sibling `utils`
        return resolve_name("." * statement.level + name, package)
    return name
