"""One module's top-level statements: their compiled code, and the names that they use."""

from __future__ import annotations
import __future__

import ast
import copy
from types import CodeType
from typing import cast

from grader.core.exported_scripts import Statement, split_written_files
from grader.core.name_analysis import (
    find_bound_names,
    find_probed_names,
    find_referenced_names,
    has_nested_function,
)
from grader.core.source_analysis import is_stub
from grader.core.statements import InvalidStatement, walk_statements
from grader.sandbox.protocol import SourceFile
from grader.sandbox.worker.function_compiler import HAS_EAGER_ANNOTATIONS, parse_file
from grader.sandbox.worker.unavailable import defer_import_errors

POSTPONED_ANNOTATIONS = __future__.annotations.compiler_flag
ALLOW_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class ModuleCode:
    def __init__(self, file: SourceFile) -> None:
        self.filename = file.filename
        self.statements, self._placeholders = parse_file(file)
        self._compiled = {node: function.code for node, function in self._placeholders.items()}
        self._flags = ALLOW_AWAIT
        if any(map(_postpones_annotations, self.statements)):
            self._flags |= POSTPONED_ANNOTATIONS

    def extract_written_files(self) -> dict[str, ModuleCode]:
        """Remove the statements of each `%%writefile` module, and return them by dotted name."""
        self.statements, files = split_written_files(self.statements)
        modules = {name: copy.copy(self) for name in files}
        for name, module in modules.items():
            module.statements = files[name]
        return modules

    def list_valid_statements(self) -> list[ast.stmt]:
        return [statement for statement in self.statements if isinstance(statement, ast.stmt)]

    def get_full_tree[Node: ast.stmt](self, statement: Node) -> Node:
        if (function := self._placeholders.get(statement)) is None:
            return statement
        return cast(Node, ast.parse(function.text).body[0])

    def compile_statement(self, statement: ast.stmt) -> CodeType:
        if statement not in self._compiled:
            flags = self._flags | POSTPONED_ANNOTATIONS * isinstance(statement, ast.AnnAssign)
            for node in walk_statements([statement], enter_scopes=False):
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    defer_import_errors(node)
                    if HAS_EAGER_ANNOTATIONS and has_nested_function(node):
                        flags |= POSTPONED_ANNOTATIONS  # or each call would evaluate them
            module = ast.Module([statement], [])
            self._compiled[statement] = compile(module, self.filename, "exec", flags, True)
        return self._compiled[statement]

    def compile_expression(self, node: ast.expr) -> CodeType:
        code: CodeType = compile(ast.Expression(node), self.filename, "eval", ALLOW_AWAIT, True)
        return code

    def find_implemented_names(self) -> set[str]:
        """Return the names that a statement other than a stub may bind."""
        valid = (s for s in self.list_valid_statements() if not is_stub_statement(s))
        invalid = (s for s in self.statements if isinstance(s, InvalidStatement))
        names = {statement.defined_name for statement in invalid if statement.defined_name}
        return names.union(*map(find_bound_names, valid))

    def find_probed_names(self) -> set[str]:
        return set().union(*map(find_probed_names, self._compiled.values()))

    def find_global_reads(self, names: set[str]) -> set[str]:
        """Return the names that the definitions of `names` read, without attributes and locals."""
        read = set()
        for statement, code in self._compiled.items():
            if not names.isdisjoint(find_bound_names(statement)):
                nodes = ast.walk(self.get_full_tree(statement))
                used = {node.id for node in nodes if isinstance(node, ast.Name)}
                read |= used & find_referenced_names(code)
        return read


def is_stub_statement(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef) and is_stub(statement)


def _postpones_annotations(statement: Statement) -> bool:
    match statement:
        case ast.ImportFrom("__future__", aliases):
            return any(alias.name == "annotations" for alias in aliases)
    return False
