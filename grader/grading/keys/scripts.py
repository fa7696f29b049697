"""The statements that repeat a call on a package or an object, for a student to paste."""

from __future__ import annotations

import ast
import textwrap

from grader.core.name_analysis import find_bound_names
from grader.sandbox.protocol import Target

ARGUMENTS = "<arguments>"  # in a script: the line that the case's assignments replace
INVOCATION = "<invocation>"  # the parameters that the case sets, separated by commas


def build_script(
    name: str, target: Target, module: str, drivers_source: str, output_names: list[str]
) -> str:
    """Return the script of exercise `name`, or "" if calling a function of that name suffices."""
    tree = ast.parse(drivers_source)
    driver = next((n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name), None)
    takes_module = driver is not None and [a.arg for a in driver.args.args[:1]] == ["module"]
    if not (takes_module or target.module or target.qualname != name):
        return ""
    can_unpack = len(output_names) > 1 and all(map(str.isidentifier, output_names))
    prefix = f"{', '.join(output_names)} = " if can_unpack else ""
    imports, function = [f"import {module} as module"], f"module.{target.qualname}"
    if driver is None:
        body = f"{prefix}{function}({INVOCATION})"
    elif takes_module and (inlined := _inline_driver(driver, tree, drivers_source, prefix)):
        imports, body = [*inlined[0], *imports], inlined[1]
    else:
        imports.insert(0, "import drivers")
        body = f"{prefix}drivers.{name}({'module' if takes_module else function}, {INVOCATION})"
    return "\n".join([*imports, ARGUMENTS, body])


def _inline_driver(
    driver: ast.FunctionDef, tree: ast.Module, source: str, prefix: str
) -> tuple[list[str], str] | None:
    """Return the imports and the body of `driver`, if it needs nothing else of its file."""
    body = driver.body[ast.get_docstring(driver) is not None :]
    nodes = [node for statement in body for node in ast.walk(statement)]
    returns = [node for node in nodes if isinstance(node, ast.Return)]
    has_variadics = driver.args.vararg or driver.args.kwarg
    if returns != body[-1:] or not returns or has_variadics or body[0].lineno == driver.lineno:
        return None
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    imports = []
    for statement in tree.body:
        if not used.isdisjoint(find_bound_names(statement)):
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                return None
            imports.append(ast.unparse(statement))
    lines = source.split("\n")[body[0].lineno - 1 : body[-1].end_lineno]
    # Assigning an output to an argument's name would change the inputs of a second run.
    if not {a.arg for a in driver.args.args}.isdisjoint(prefix.removesuffix(" = ").split(", ")):
        prefix = ""
    index = body[-1].lineno - body[0].lineno
    lines[index] = lines[index].replace("return ", prefix, 1)
    return imports, textwrap.dedent("\n".join(lines))
