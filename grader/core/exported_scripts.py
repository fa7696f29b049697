"""The statements of a notebook, in the forms that IPython, Jupyter and marimo write them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from grader.core.name_analysis import find_bound_names
from grader.core.statements import InvalidStatement, parse_segments

Statement = ast.stmt | InvalidStatement
# These run their body in the notebook's namespace. `timeit` and `python`, for example, do not.
TRANSPARENT_MAGICS = ("time", "capture", "prun")
FILE_MAGICS = ("writefile", "file")
FILE_HEADER = "%%writefile"
PYLAB_IMPORTS = "import numpy, numpy as np; from numpy import *; from numpy.linalg import *"


def parse_statements(*segments: str) -> list[Statement]:
    """Return the top-level statements of `segments`, with magics and marimo's cells expanded."""
    statements = list(parse_segments(*segments))
    if any("marimo.App(" in text for text in segments):
        statements = _expand_marimo_cells(statements)
    return [expanded for statement in statements for expanded in _expand_magic(statement)]


def build_cell_header(magic: str, arguments: str, line_count: int = 0) -> str | None:
    """Return the code that replaces a cell magic's line, or None if the cell's body is not run.

    The header of `%%writefile NAME.py` says that the next `line_count` lines belong to that file.
    """
    words = [word.strip("\"'") for word in arguments.split()]
    paths = [word for word in words if word.endswith(".py")]
    if magic in FILE_MAGICS and paths:
        return repr((FILE_HEADER, paths[0], line_count, "-a" in words or "--append" in words))
    return "" if magic in TRANSPARENT_MAGICS else None


def split_written_files(
    statements: list[Statement],
) -> tuple[list[Statement], dict[str, list[Statement]]]:
    """Return a notebook's own statements, and those of each `%%writefile` module by dotted name."""
    own: list[Statement] = []
    files: dict[str, list[Statement]] = {}
    body, last_line = own, 0
    for statement in statements:
        match statement:
            case ast.Expr(
                ast.Tuple(
                    [
                        ast.Constant(tag),
                        ast.Constant(str(file)),
                        ast.Constant(int(line_count)),
                        ast.Constant(appends),
                    ]
                )
            ) if tag == FILE_HEADER:
                path = PurePosixPath(file.removesuffix(".py").removesuffix("/__init__"))
                name = path.name if path.is_absolute() else ".".join(path.parts)
                body = files[name] = files.get(name, []) if appends else []
                last_line = statement.lineno + line_count
                files.setdefault(path.name, body)  # its directory may be on `sys.path`
            case _:
                (body if statement.lineno <= last_line else own).append(statement)
    return own, {name: body for name, body in files.items() if body}


def _expand_magic(statement: Statement) -> Iterator[Statement]:
    if (code := _convert_magic_call(statement)) is None:
        yield statement
        return
    for expanded in parse_segments(code):  # all of them are reported at the call's line
        if isinstance(expanded, InvalidStatement):
            yield expanded._replace(lineno=statement.lineno)
        else:
            for node in ast.walk(expanded):
                ast.copy_location(node, statement)  # type: ignore[arg-type]
            yield expanded


def _convert_magic_call(statement: Statement) -> str | None:
    """Return the Python that a `get_ipython()` call stands for, if it binds names."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), nodes)):
            values = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        case _:
            return None
    match method, values:
        case "run_cell_magic", [magic, arguments, body]:
            header = build_cell_header(magic, arguments)
            return "" if header is None else f"{header}\n{body}"
        case "run_line_magic", ["time" | "prun", code]:
            return code
        case "run_line_magic", ["pylab", _]:
            return PYLAB_IMPORTS
        case "run_line_magic", ["run", arguments]:
            paths = [word.strip("\"'") for word in arguments.split() if word[0] != "-"]
            parts = paths[0].removesuffix(".py").removesuffix(".ipynb").split("/") if paths else []
            return f"from {'.'.join(part for part in parts if part != '.')} import *"
    return None


def _expand_marimo_cells(statements: list[Statement]) -> list[Statement]:
    """A cell is a function from the names that it reads to those that it defines."""
    expanded: list[Statement] = []
    cells: list[ast.FunctionDef | ast.AsyncFunctionDef] = []
    for statement in statements:
        match statement:
            case (
                ast.FunctionDef(decorator_list=[first, *_])
                | ast.AsyncFunctionDef(decorator_list=[first, *_])
            ) if _get_app_member(first) == "cell":
                _rename_private_names(statement.body, f"_cell_{len(cells)}")
                cells.append(statement)
            case (
                ast.FunctionDef(decorator_list=[first, *rest])
                | ast.ClassDef(decorator_list=[first, *rest])
            ) if _get_app_member(first):
                statement.decorator_list = rest
                expanded.append(statement)
            case ast.With([item], body) if _get_app_member(item.context_expr) == "setup":
                expanded += body
            case _:
                expanded.append(statement)
    definers = {
        node.id: cell
        for cell in cells
        if isinstance(cell.body[-1], ast.Return)
        for node in ast.walk(cell.body[-1])
        if isinstance(node, ast.Name)
    }
    graph = {c: [definers[a.arg] for a in c.args.args if a.arg in definers] for c in cells}
    with suppress(CycleError):
        cells = list(TopologicalSorter(graph).static_order())
    bodies = (statement for cell in cells for statement in cell.body)
    return expanded + [statement for statement in bodies if not isinstance(statement, ast.Return)]


def _rename_private_names(body: list[ast.stmt], prefix: str) -> None:
    """In marimo, a name that starts with an underscore is local to its cell."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    names = {name for s in body for name in find_bound_names(s) if name.startswith("_")}
    names -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names -= {node.attr for node in nodes if isinstance(node, ast.Attribute)}  # may be a method
    for node in nodes:
        match node:
            case ast.Name(name) if name in names:
                node.id = prefix + name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) if (
                name in names
            ):
                node.name = prefix + name
            case ast.alias(name, alias) if (alias or name) in names:
                node.asname = prefix + (alias or name)


def _get_app_member(node: ast.expr) -> str | None:
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(ast.Name("app"), name):
            return name
    return None
