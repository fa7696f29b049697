"""Running one file's top level a statement at a time, so that a failure costs only itself."""

from __future__ import annotations

import ast
import copy
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from inspect import CO_COROUTINE
from types import CodeType, ModuleType
from typing import Any

from grader.core.exported_scripts import Statement
from grader.core.name_analysis import (
    DEFINITIONS,
    find_bound_names,
    find_modified_names,
    find_referenced_names,
)
from grader.core.statements import InvalidStatement, walk_statements
from grader.sandbox.protocol import MAX_FATAL_STATEMENTS, MAX_LINES_PER_FILE
from grader.sandbox.worker.event_loop import run_coroutine
from grader.sandbox.worker.module_code import POSTPONED_ANNOTATIONS, ModuleCode, is_stub_statement
from grader.sandbox.worker.side_effects import SideEffectFinder
from grader.sandbox.worker.unavailable import (
    IMPORTS,
    PLACEHOLDER_FACTORY,
    Unavailable,
    create_placeholder,
    isolate_members,
    split_import,
)

MAX_MESSAGE_LENGTH = 400
MAX_OPEN_SKIPS = 200  # that a later binding can clear, which keeps loading linear in time


@dataclass
class SkippedStatement:
    step: int
    reason: str
    names: set[str]  # that it would have written, and that no later statement has bound


@dataclass
class LoadContext:
    """What the runners of one submission's files share."""

    fatal_steps: Mapping[int, str]  # that ended an earlier process, with the reason
    set_step: Callable[[int], None]
    after_statement: Callable[[dict[str, Any]], None]
    find_required_names: Callable[[], set[str]]  # those that the exercises depend on
    target_names: set[str]  # the globals that the exercises call
    skipped: list[SkippedStatement] = field(default_factory=list)
    invalid_definitions: list[object] = field(default_factory=list)  # they raise SyntaxError
    avoided_steps: set[int] = field(default_factory=set)
    replacements: dict[str, tuple[int, int]] = field(default_factory=dict)  # old and new step


class ModuleRunner:
    def __init__(
        self,
        code: ModuleCode,
        index: int,
        context: LoadContext,
        *,
        is_main: bool = False,
        is_notebook: bool = False,
    ) -> None:
        """`index` is the position in the submission of the file that holds `code`."""
        self.code, self.filename, self._index, self._context = code, code.filename, index, context
        self._is_main, self._is_notebook = is_main, is_notebook
        self._namespace: dict[str, Any] = {}
        self._definition_steps: dict[str, int] = {}

    def run_module(self, module: ModuleType) -> None:
        self._namespace = vars(module)
        self._namespace[PLACEHOLDER_FACTORY] = create_placeholder
        if self._is_main and self._is_notebook:
            module.__name__, sys.modules["__main__"] = "__main__", module
        if not module.__package__:  # a sibling file is imported by its bare name
            for node in walk_statements(self.code.list_valid_statements(), enter_scopes=False):
                if isinstance(node, ast.ImportFrom) and node.level == 1 and node.module:
                    node.level = 0
        self._run_block(self.code.statements)

    def list_name_uses(self) -> Iterator[tuple[set[str], set[str]]]:
        """Yield the names that each top-level statement writes, and those that it reads."""
        pending = self.code.list_valid_statements()
        while pending:
            if isinstance(statement := pending.pop(), ast.If):
                pending += statement.body + statement.orelse
                pending.append(ast.copy_location(ast.Expr(statement.test), statement))
            elif written := self._find_written_names(statement):
                try:
                    read = find_referenced_names(self.code.compile_statement(statement))
                except (SyntaxError, RecursionError):
                    continue
                if isinstance(statement, ast.Try | ast.With):  # to import a name is not to read it
                    read -= written - {n.id for n in ast.walk(statement) if isinstance(n, ast.Name)}
                yield written, read

    @cached_property
    def _side_effects(self) -> SideEffectFinder:
        """What an exercise leaves behind is not followed, since each is tested by itself."""
        return SideEffectFinder(
            self.code.list_valid_statements(), self.code.get_full_tree, self._context.target_names
        )

    def _run_block(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, InvalidStatement):
                self._handle_syntax_error(statement)
            else:
                for part in split_import(statement):
                    self._run_statement(part)
            self._context.after_statement(self._namespace)

    def _run_statement(self, statement: ast.stmt) -> None:
        context, step = self._context, self._get_step(statement.lineno)
        if step in context.fatal_steps:
            context.avoided_steps.add(step)
            self._record_skip(statement, context.fatal_steps[step])
            self._run_missing_definitions(statement)
        elif len(context.avoided_steps) < MAX_FATAL_STATEMENTS or _is_definition(statement):
            context.set_step(step)
            try:
                self._execute(statement)
            except MemoryError:
                raise
            except BaseException as error:
                self._handle_error(statement, error)

    def _execute(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.If):
            self._run_conditional(statement)
            return
        names = find_bound_names(statement)
        before = {name: self._namespace.get(name) for name in names & self._definition_steps.keys()}
        self._run_code(self.code.compile_statement(statement))
        self._record_bindings(statement, names, before)
        match statement:  # an ImportError that was caught may have skipped the rest of the body
            case ast.Try(body) | ast.With(body=body) if any(
                isinstance(s, IMPORTS) for s in walk_statements(body, enter_scopes=False)
            ):
                self._finish_guarded_block(body + getattr(statement, "orelse", []))

    def _finish_guarded_block(self, statements: list[ast.stmt]) -> None:
        """If the exercises use a package that is unavailable, a name that is probed stays unbound.

        `globals().get("HAS_SCIPY")` then selects the fallback.
        """
        namespace = self._namespace
        unbound = set().union(*map(find_bound_names, statements)) - namespace.keys()
        self._run_missing_statements(statements)
        unavailable = {
            name
            for statement in walk_statements(statements, enter_scopes=False)
            if isinstance(statement, IMPORTS)
            for name in find_bound_names(statement)
            if namespace.get(name) is None or isinstance(namespace[name], Unavailable)
        }
        if unbound and unavailable & self._context.find_required_names():
            for name in unbound & self.code.find_probed_names():
                namespace.pop(name, None)

    def _run_conditional(self, statement: ast.If) -> None:
        is_true = bool(self._evaluate(statement.test))
        self._run_block(statement.body if is_true else statement.orelse)
        if self._is_main and not self._is_notebook and _is_main_guard(statement):
            # The student ran the file as a script, but its tests and demos are not needed.
            unset = {name for name, value in self._namespace.items() if _is_unset(value)}
            self._run_missing_statements(statement.orelse if is_true else statement.body, unset)

    def _run_missing_definitions(self, statement: ast.stmt) -> None:
        """Run the imports and definitions inside a compound `statement` that did not finish."""
        nested = list(walk_statements([statement], enter_scopes=False))[1:]
        self._run_missing_statements(list(filter(_is_definition, nested)))

    def _run_missing_statements(
        self, statements: list[ast.stmt], unset: Collection[str] = ()
    ) -> None:
        """Run those of `statements` that write a name that is missing or in `unset`.

        No other name is rebound.
        """
        namespace = self._namespace
        missing = {
            name
            for statement in statements
            for name in self._find_written_names(statement)
            if name not in namespace
            or name in unset
            or (namespace[name] is None and isinstance(statement, IMPORTS))
        }
        required = None
        for statement in (part for whole in statements for part in split_import(whole)):
            if not (written := self._find_written_names(statement) & missing):
                continue
            if not isinstance(statement, DEFINITIONS):
                required = required or self._context.find_required_names()
                if written.isdisjoint(required):
                    continue
            bound = namespace.keys() if "*" in written else self._find_written_names(statement)
            kept = {name: namespace[name] for name in bound - missing if name in namespace}
            self._run_block([statement])
            namespace.update(kept)

    def _handle_error(self, statement: ast.stmt, error: BaseException) -> None:
        if isinstance(error, SyntaxError):  # such as `break` outside a loop, which parses
            lineno = error.lineno if error.filename == self.filename else None
            name = statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else None
            self._handle_syntax_error(InvalidStatement(lineno or statement.lineno, error.msg, name))
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            self._define_in_parts(statement)
        else:
            self._record_skip(statement, _describe_error(error))
            if isinstance(statement, IMPORTS) and isinstance(error, ModuleNotFoundError):
                for name in find_bound_names(statement) - {"*"}:
                    self._namespace.setdefault(name, Unavailable(error))
            self._run_missing_definitions(statement)

    def _define_in_parts(self, statement: ast.FunctionDef | ast.ClassDef) -> None:
        """Define it without the annotations, default values, members and decorators that fail."""
        bare, name = copy.deepcopy(self.code.get_full_tree(statement)), statement.name
        bare.decorator_list = []
        if isinstance(bare, ast.FunctionDef):
            for defaults in (bare.args.defaults, bare.args.kw_defaults):
                defaults[:] = [node and self._guard_default(node, name) for node in defaults]  # type: ignore[misc]
        else:
            isolate_members(bare)
        if not self._attempt(bare, name, self._execute_with_postponed_annotations):
            return

        def apply_decorator(decorator: ast.expr) -> None:
            self._namespace[name] = self._evaluate(decorator)(self._namespace[name])

        for decorator in reversed(statement.decorator_list):
            self._attempt(decorator, name, apply_decorator, f"the decorator of {name} raises ")

    def _guard_default(self, node: ast.expr, function_name: str) -> ast.expr:
        if self._attempt(node, function_name, self._evaluate):
            return node
        code = f"{PLACEHOLDER_FACTORY}(ValueError('this default value could not be computed'))"
        placeholder = ast.parse(code, mode="eval").body
        for child in ast.walk(placeholder):
            ast.copy_location(child, node)
        return placeholder

    def _attempt[Node: ast.stmt | ast.expr](
        self, node: Node, name: str, action: Callable[[Node], object], prefix: str = ""
    ) -> bool:
        """Return whether `action(node)` succeeds. A failure is recorded as affecting `name`."""
        try:
            action(node)
        except MemoryError:
            raise
        except BaseException as error:
            reason = prefix + _describe_error(error)
            self._context.skipped.append(
                SkippedStatement(self._get_step(node.lineno), reason, {name})
            )
            return False
        return True

    def _handle_syntax_error(self, invalid: InvalidStatement) -> None:
        """Define a function that raises the error at its line, so that its callers show it too."""
        name = invalid.defined_name
        if name is None or name in self._namespace:
            reason, step = f"SyntaxError: {invalid.reason}", self._get_step(invalid.lineno)
            self._context.skipped.append(SkippedStatement(step, reason, {name or "*"}))
        else:
            text = f"lambda *_, **__: (_ for _ in ()).throw(SyntaxError({invalid.reason!r}))"
            tree = ast.increment_lineno(ast.parse(text, mode="eval"), invalid.lineno - 1)
            self._namespace[name] = eval(compile(tree, self.filename, "eval"), {})
            self._context.invalid_definitions.append(self._namespace[name])

    def _record_skip(self, statement: ast.stmt, reason: str) -> None:
        step = self._get_step(statement.lineno)
        self._context.skipped.append(
            SkippedStatement(step, reason, self._find_written_names(statement))
        )

    def _record_bindings(
        self, statement: ast.stmt, names: set[str], before: dict[str, Any]
    ) -> None:
        step = self._get_step(statement.lineno)
        for skipped in self._context.skipped[-MAX_OPEN_SKIPS:]:
            skipped.names -= names - {"*"}
        for name, value in before.items():
            if self._namespace.get(name) is not value:
                self._context.replacements[name] = self._definition_steps.pop(name), step
        if (
            self._is_notebook
            and isinstance(statement, DEFINITIONS)
            and not is_stub_statement(statement)
        ):
            self._definition_steps.update(dict.fromkeys(names, step))

    def _find_written_names(self, statement: ast.stmt) -> set[str]:
        names = find_modified_names(statement) | self._side_effects.find_written_names(statement)
        # `np.save()` does not modify `np`.
        return find_bound_names(statement) | {
            n for n in names if not isinstance(self._namespace.get(n), ModuleType | Unavailable)
        }

    def _execute_with_postponed_annotations(self, statement: ast.stmt) -> None:
        """Before Python 3.14, an annotation is evaluated when its function is defined."""
        module = ast.Module([statement], [])
        exec(compile(module, self.filename, "exec", POSTPONED_ANNOTATIONS, True), self._namespace)

    def _evaluate(self, node: ast.expr) -> Any:
        return self._run_code(self.code.compile_expression(node))

    def _run_code(self, code: CodeType) -> Any:
        result = eval(code, self._namespace)
        return run_coroutine(result) if code.co_flags & CO_COROUTINE else result

    def _get_step(self, lineno: int) -> int:
        return self._index * MAX_LINES_PER_FILE + lineno


def get_error_message(error: BaseException) -> str:
    try:
        return str(error)[:MAX_MESSAGE_LENGTH]
    except Exception:  # its `__str__` is the student's code too
        return ""


def _describe_error(error: BaseException) -> str:
    if isinstance(error, EOFError):
        return "it asks for input"
    if isinstance(error, SystemExit):
        return "it exits"
    return f"{type(error).__name__}: {get_error_message(error)}"


def _is_definition(statement: ast.stmt) -> bool:
    """Return whether `statement` only binds names, and calls nothing that may not finish."""
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return isinstance(statement.value, ast.Lambda) or not any(
            isinstance(node, ast.Call) for node in ast.walk(statement)
        )
    return isinstance(statement, DEFINITIONS)


def _is_main_guard(statement: ast.If) -> bool:
    test = ast.unparse(statement.test)
    return "__name__" in test and "'__main__'" in test


def _is_unset(value: object) -> bool:
    """Return whether `value` is a usual placeholder for one that is computed later."""
    return value is None or (type(value) in (dict, list, set) and not value)
