"""Making the import of an unavailable package harmless until the imported name is used."""

from __future__ import annotations

import ast
import copy
from typing import Any, NoReturn, Self

from grader.core.name_analysis import find_bound_names
from grader.core.statements import walk_statements
from grader.sandbox.worker.import_guards import is_caller_guarded

PLACEHOLDER_FACTORY = "__unavailable__"  # the global name under which rewritten code finds it
IMPORTS = (ast.Import, ast.ImportFrom)


class Unavailable:
    """Bound in place of a value that could not be computed. Using it raises the original error.

    Naming a member is not use, so `plt.cm.gray` as a default value and `torch.Tensor | None` work.
    """

    __array_ufunc__ = None  # NumPy's operators defer to the reflected methods

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise self._error.with_traceback(None)

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):  # introspection is not use
            raise AttributeError(name)
        return self

    def __getitem__(self, _: object) -> Self:
        return self

    def __instancecheck__(self, _: object) -> bool:
        return False

    __or__ = __ror__ = __getitem__
    __mro_entries__ = __array__ = __iter__ = __setitem__ = __index__ = __float__ = __call__
    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __call__


for _operator in ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow"):
    setattr(Unavailable, f"__{_operator}__", Unavailable.__call__)
    setattr(Unavailable, f"__r{_operator}__", Unavailable.__call__)


def create_placeholder(error: BaseException, is_for_caller: bool = False) -> Unavailable:
    """Raise `error` instead if the import was for a caller that has a fallback."""
    if is_for_caller and is_caller_guarded():
        raise error
    return Unavailable(error)


def split_import(statement: ast.stmt) -> list[ast.stmt]:
    """Split `import a, b` in two, so that `b` is bound even if `a` is unavailable."""
    if not isinstance(statement, ast.Import) or len(statement.names) == 1:
        return [statement]
    parts = [copy.copy(statement) for _ in statement.names]
    for part, alias in zip(parts, statement.names):
        part.names = [alias]
    return list(parts)


def defer_import_errors(node: ast.AST, exported: frozenset[str] = frozenset()) -> None:
    """Rewrite each import nested in `node` to bind an `Unavailable` if its module is not found.

    An import in a `try` or `with suppress` body still raises, since a fallback may follow. The
    imports after it are attempted first, as they would have run where the package is installed.
    `exported` holds the names that the enclosing function may pass to its caller.
    """
    if isinstance(node, ast.FunctionDef):
        exported = _find_exported_imports(node)
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        children = getattr(node, field, None)
        if not isinstance(children, list):
            continue
        is_guarded = field == "body" and _catches_errors(node)
        rewritten: list[Any] = []
        for child in children:
            if isinstance(child, IMPORTS) and not is_guarded:
                rewritten += (_bind_placeholders_on_error(s, exported) for s in split_import(child))
                continue
            if _catches_errors(child):
                imports = [i for s in child.body if isinstance(s, IMPORTS) for i in split_import(s)]
                rewritten += (_catch_import_error(statement, "pass") for statement in imports[1:])
            defer_import_errors(child, exported)
            rewritten.append(child)
        children[:] = rewritten


def isolate_members(definition: ast.ClassDef) -> None:
    """Rewrite `definition` so that a member which uses an unavailable package costs only itself."""
    definition.body = [
        _bind_placeholders_on_error(member) if find_bound_names(member) else member
        for member in definition.body
    ]


def _find_exported_imports(function: ast.FunctionDef) -> frozenset[str]:
    """Return the imported names that `function` returns or stores, or all if it only imports."""
    statements = list(walk_statements(function.body, enter_scopes=False))
    imported = {name for s in statements if isinstance(s, IMPORTS) for name in find_bound_names(s)}
    exported, only_imports = set(), True
    for statement in statements if imported else ():
        match statement:
            case ast.Import() | ast.ImportFrom():
                continue
            case ast.Expr(ast.Constant()) | ast.Return(ast.Constant() | None):
                continue
            case ast.Global(names):
                exported.update(names)
            case ast.Return(ast.expr() as value) | ast.Assign(value=value):
                exported.update(node.id for node in ast.walk(value) if isinstance(node, ast.Name))
        only_imports = False
    return frozenset(imported if only_imports else imported & exported)


def _catches_errors(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any("suppress(" in ast.unparse(item) for item in node.items)
    return bool(getattr(node, "handlers", None))


def _bind_placeholders_on_error(
    statement: ast.stmt, exported: frozenset[str] = frozenset()
) -> ast.stmt:
    names = find_bound_names(statement) - {"*"}
    targets = "".join(f"{name} = " for name in names)
    placeholder = f"{PLACEHOLDER_FACTORY}(__error__, {bool(names & exported)})"
    return _catch_import_error(statement, targets + placeholder)


def _catch_import_error(statement: ast.stmt, handler: str) -> ast.stmt:
    (wrapper,) = ast.parse(f"try: pass\nexcept ModuleNotFoundError as __error__: {handler}").body
    for node in ast.walk(wrapper):
        ast.copy_location(node, statement)
    assert isinstance(wrapper, ast.Try)
    wrapper.body = [statement]
    return wrapper
