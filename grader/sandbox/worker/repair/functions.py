"""The text of a submission's functions, and replacing their code while they stay loaded."""

from __future__ import annotations
import __future__

import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from grader.sandbox.protocol import is_student_file

MAX_LINES = 200
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag  # Python 3.12 evaluates them otherwise
ITERATION_COUNTER = "_count_iteration"  # a built-in name, which ends an infinite loop
# A `for` loop is infinite too if an edit makes it append to the list that it iterates over.
REPEATED_CODE = re.compile(r"^[ \t]*while\b|\.append\((?![*)]|\s*\w+\s*:?=)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class EditableFunction:
    """A top-level function or lambda, or a method, with the functions nested in it."""

    function: FunctionType
    filename: str
    first_line: int  # in the file, of the second line of `text`
    text: str  # a header line, which makes an indented definition valid, and the definition

    @property
    def code_filename(self) -> str:
        return f"{self.filename[:-1]} line {self.first_line}>"

    def compile_text(self, text: str) -> CodeType | None:
        """Return the function's code for an edited `text`, or None if that cannot replace it."""
        text = REPEATED_CODE.sub(rf"\g<0> {ITERATION_COUNTER}() and ", text)
        try:
            code = compile(text, self.code_filename, "exec", LAZY_ANNOTATIONS, dont_inherit=True)
        except (SyntaxError, RecursionError):
            return None
        current = self.function.__code__
        matches = (nested for nested in _walk_code(code) if nested.co_name == current.co_name)
        return next((c for c in matches if c.co_freevars == current.co_freevars), None)


def find_functions(namespaces: Iterable[dict[str, Any]]) -> list[EditableFunction]:
    """Return the functions and methods of `namespaces` that the submission defines."""
    values = [value for namespace in namespaces for value in namespace.values()]
    values += [member for v in values if isinstance(v, type) for member in vars(v).values()]
    # A decorator without `functools.wraps` keeps the function only in its wrapper's closure.
    for wrapper in filter(None, list(map(_unwrap_function, values))):
        for cell in wrapper.__closure__ or ():
            with suppress(ValueError):  # the cell is empty
                values.append(cell.cell_contents)
    functions = []
    for function in dict.fromkeys(filter(None, map(_unwrap_function, values))):
        code = function.__code__
        if "<locals>" in code.co_qualname:
            continue
        lines, first_line = inspect.getsourcelines(code)
        owner = code.co_qualname.rpartition(".")[0].rpartition(".")[2]
        header = f"class {owner}:" if owner else "if True:" * lines[0][0].isspace()
        editable = EditableFunction(
            function, code.co_filename, first_line, "".join([header, "\n", *lines])
        )
        is_ambiguous = code.co_name == "<lambda>" and editable.text.count("lambda") > 1
        if len(lines) <= MAX_LINES and not is_ambiguous and editable.compile_text(editable.text):
            functions.append(editable)
    return functions


def _unwrap_function(value: Any) -> FunctionType | None:
    if isinstance(value, staticmethod | classmethod):
        value = value.__func__
    if isinstance(value, FunctionType) or type(value).__name__ == "_lru_cache_wrapper":
        value = inspect.unwrap(value)
        if isinstance(value, FunctionType) and is_student_file(value.__code__.co_filename):
            return value
    return None


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _walk_code(constant)
