"""What Python source defines and imports, found without running it. It may have syntax errors."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from grader.core.exported_scripts import Statement, parse_statements
from grader.core.statements import InvalidStatement, find_unindented_lines, walk_statements

IMPORT_PREFIXES = ("import ", "from ", "lazy ")
DYNAMIC_IMPORTS = ("import_module", "__import__")
Definition = ast.FunctionDef | ast.ClassDef


def find_defined_names(text: str) -> list[str]:
    """Return the global functions, classes and variables of `text`, without imported names."""
    return list(_find_definitions(text))


def find_implemented_names(text: str) -> set[str]:
    """Return the defined names that have a definition other than a stub."""
    return {name for name, is_implemented in _find_definitions(text).items() if is_implemented}


def find_function_and_class_names(text: str) -> set[str]:
    """Return the names of the top-level `def` and `class` statements of `text`."""
    return {
        name
        for node in parse_statements(text)
        if (
            name := node.defined_name
            if isinstance(node, InvalidStatement)
            else getattr(node, "name", None)
        )
        and isinstance(name, str)
    }


def find_imports(text: str, package: str = "", keywords: Collection[str] = ("",)) -> dict[str, int]:
    """Map each dotted name that `text` may import to its first line. `a.b` brings `a` too.

    Relative imports are resolved against `package`. A statement without any of `keywords` may be
    skipped.
    """
    imports: dict[str, int] = {}
    has_dynamic_imports = any(name in text for name in DYNAMIC_IMPORTS)
    for lineno, statement in _parse_import_statements(text, keywords):
        nodes = ast.walk(statement) if has_dynamic_imports else None
        for node in nodes or walk_statements([statement], enter_scopes=True):
            for name in _list_imported_modules(node, package):
                for prefix in accumulate(name.split("."), "{}.{}".format):
                    imports.setdefault(prefix, lineno + getattr(node, "lineno", 1))
    return imports


def find_transitive_imports(
    text: str, available: Collection[str], read_module: Callable[[str], str]
) -> list[str]:
    """Return the modules in `available` that `text` imports, directly or through each other."""
    found: dict[str, None] = {}
    pending = [(text, "")]
    keywords = {part for name in available for part in name.split(".")}
    while pending and available:
        text, importer = pending.pop()
        is_package = any(name.startswith(f"{importer}.") for name in available)
        for name in sorted(
            find_imports(text, importer if is_package else importer.rpartition(".")[0], keywords)
        ):
            if name in available and name not in found:
                found[name] = None
                pending.append((read_module(name), name))
    return list(found)


def is_stub(function: ast.FunctionDef) -> bool:
    """Return whether `function` has a placeholder and no `return`. One may linger below work."""
    statements = walk_statements(function.body, enter_scopes=False)
    has_return = any(isinstance(statement, ast.Return) for statement in statements)
    return not has_return and any(map(_is_placeholder, function.body))


def list_statements(definition: Definition) -> list[ast.stmt]:
    return definition.body[ast.get_docstring(definition, clean=False) is not None :]


def dump_body(definition: Definition) -> tuple[str, ...]:
    """Return a value that is equal for bodies that differ only in layout, comments or docstring."""
    return tuple(map(ast.dump, list_statements(definition)))


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
        case ast.Expr(ast.Constant(value)):
            return value is ...
    return isinstance(statement, ast.Pass)


@lru_cache(maxsize=64)  # a file is compared with every assignment
def _find_definitions(text: str) -> dict[str, bool]:
    """Map each defined name to whether it is implemented."""
    definitions: dict[str, bool] = {}
    for statement in parse_statements(text):
        if isinstance(statement, InvalidStatement):
            definitions |= {statement.defined_name: True} if statement.defined_name else {}
            continue
        for node in walk_statements([statement], enter_scopes=False):
            match node:
                case ast.FunctionDef(name):
                    definitions[name] = definitions.get(name) or not is_stub(node)
                case (
                    ast.ClassDef(name)
                    | ast.Assign([ast.Name(name), *_])
                    | ast.AnnAssign(ast.Name(name))
                ):
                    definitions[name] = True
    return definitions


def _parse_import_statements(text: str, keywords: Collection[str]) -> list[tuple[int, ast.stmt]]:
    """Return the top-level statements that may hold an import, each with its line offset.

    Parsing only those is several times as fast, and a course's imports are read on every check.
    """
    lines = text.split("\n")
    statements: list[tuple[int, Statement]] = []
    for start, end in pairwise([*find_unindented_lines(lines), len(lines)]):
        block = "\n".join(lines[start:end])
        if "import" not in block and "get_ipython" not in block:
            continue
        if not any(keyword in block for keyword in (*keywords, "(", "\\")):
            continue  # after a bracket or a backslash, it may continue on an unindented line
        parsed = parse_statements(block)
        # An unindented line may have split a statement, unless the block is a docstring's prose.
        if InvalidStatement in map(type, parsed) and any(
            line.lstrip().startswith(IMPORT_PREFIXES) for line in lines[start:end]
        ):
            statements = [(0, statement) for statement in parse_statements(text)]
            break
        statements += ((start, statement) for statement in parsed)
    return [(offset, s) for offset, s in statements if isinstance(s, ast.stmt)]


def _list_imported_modules(node: ast.AST, package: str) -> Iterator[str]:
    match node:
        case ast.Import(aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module, aliases, level):
            parents = package.split(".")[: max(0, package.count(".") + 2 - level)] if level else []
            for alias in aliases:  # each may be a submodule
                yield ".".join(filter(None, [*parents, module, alias.name.strip("*")]))
        case ast.Call(
            ast.Name(function) | ast.Attribute(attr=function), [ast.Constant(str(name)), *_]
        ) if function in DYNAMIC_IMPORTS:
            yield name
