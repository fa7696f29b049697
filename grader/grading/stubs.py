"""Comparing the definition of an exercise's target with its stub."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import lru_cache

from grader.core.exported_scripts import Statement, parse_statements
from grader.core.name_analysis import find_bound_names
from grader.core.source_analysis import Definition, dump_body, is_stub, list_statements
from grader.course.model import Assignment
from grader.grading.keys.answer_key import ExerciseKey
from grader.grading.submission.selection import Submission
from grader.sandbox.load_report import LoadReport
from grader.sandbox.protocol import format_student_filename


def is_unchanged(
    assignment: Assignment, submission: Submission, exercise: ExerciseKey, report: LoadReport
) -> bool:
    """Return whether the target is still a stub that a call alone would not reveal as one."""
    stub = find_stub(assignment, exercise)
    if stub is None or not any(map(_is_placeholder, ast.walk(stub))):
        return False
    body = list_statements(stub)
    if len(body) == 1 and isinstance(body[0], ast.Raise) and not exercise.has_driver:
        return False
    definition = find_definition(submission, exercise)
    function = report.functions.get(exercise.name)
    if definition is None or function is None or dump_body(definition) != dump_body(stub):
        return False
    # The text cannot show that the definition is in use: any call may replace it or patch a class.
    source = submission.get_source(exercise.target.module)
    filename = format_student_filename([*submission.sources_by_module.values()].index(source))
    first_line = min(node.lineno for node in (definition, *definition.decorator_list))
    return all(
        file == filename and first_line <= lineno <= (definition.end_lineno or 0)
        for file, lineno in function.locations
    )


def find_stub(assignment: Assignment, exercise: ExerciseKey) -> Definition | None:
    text = assignment.stubs.get(exercise.target.module or assignment.main_module, "")
    return find_definitions(text).get(exercise.target.qualname)


def find_definition(submission: Submission, exercise: ExerciseKey) -> Definition | None:
    text = submission.get_source(exercise.target.module).text
    return find_definitions(text).get(exercise.target.qualname)


@lru_cache(maxsize=32)
def find_definitions(text: str) -> dict[str, Definition]:
    """Map each qualified name to its last definition, unless a later statement may rebind it."""
    return _collect_definitions(parse_statements(text))


def _collect_definitions(statements: Iterable[Statement]) -> dict[str, Definition]:
    scopes: dict[str, dict[str, Definition]] = {}  # rebinding a name drops its members too
    for node in statements:
        if isinstance(node, Definition):
            members = _collect_definitions(node.body) if isinstance(node, ast.ClassDef) else {}
            scopes[node.name] = {node.name: node} | {
                f"{node.name}.{name}": member for name, member in members.items()
            }
        elif isinstance(node, ast.stmt):
            for name in find_bound_names(node):
                scopes.pop(name, None)
            for child in ast.walk(node):
                if isinstance(child, ast.Attribute) and isinstance(child.ctx, ast.Store):
                    qualname = ast.unparse(child)
                    scopes.get(qualname.partition(".")[0], {}).pop(qualname, None)
    return {name: node for scope in scopes.values() for name, node in scope.items()}


def _is_placeholder(node: ast.AST) -> bool:
    match node:
        case ast.Assign(value=ast.Constant(None) | ast.Tuple([ast.Constant(None), *_])):
            return True
        case ast.Return(ast.Constant(None)) | ast.Pass() | ast.Name("NotImplementedError"):
            return True
    return isinstance(node, ast.FunctionDef) and is_stub(node)
