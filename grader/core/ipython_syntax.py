"""Converting IPython's syntax to Python with IPython's own transformer. Line numbers are kept."""

from __future__ import annotations

import ast
import re
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec

from grader.core.exported_scripts import build_cell_header
from grader.core.statements import parse_text, split_blocks

SPECIAL_PREFIXES = ("%", "!", "?", ">>>", "In [")
SPECIAL_CANDIDATE = re.compile(r"^(?:[^%!?\n]*+[%!?]|[^\S\n]*+(?:>>>|In \[)).*", re.MULTILINE)
COLAB_MARKER = "# Commented out IPython magic to ensure Python compatibility."
# Colab also comments out an indented line that starts with the operator `%`.
COMMENTED_MAGIC = re.compile(r"# (\s+%|%\w)")
EXPORTED_CELL = "get_ipython().run_cell_magic("
MAX_NESTED_MAGICS = 8
# IPython tokenizes a cell again for each magic, so this limits magics times characters in a file.
MAX_TRANSFORM_COST = 4_000_000

_import_lock = threading.Lock()


class IPythonConverter:
    """Converts the cells or blocks of one file. Text that is already Python is not changed."""

    def __init__(self) -> None:
        self._budget = MAX_TRANSFORM_COST

    def convert_script(self, text: str) -> str:
        if COLAB_MARKER in text:
            return self._convert_colab_export(text)
        if EXPORTED_CELL in text:
            text = "\n".join(map(self._convert_exported_cell, text.split("\n")))
        if not _count_special_lines(text) or _is_python(text):
            return text
        texts = []
        for block in split_blocks(text):
            converted = self.convert_cell(block.text) if _count_special_lines(block.text) else None
            texts.append(converted if converted and _is_python(converted) else block.text)
        return "\n".join(texts)

    def convert_cell(self, cell: str) -> str:
        head: list[str] = []
        lines = cell.split("\n")
        for _ in range(MAX_NESTED_MAGICS):  # the body of a cell magic is itself a cell
            first = next((i for i, s in enumerate(lines) if s.strip()[:1] not in ("", "#")), None)
            if first is None:
                break
            # Colab's IPython removes the first line's indentation even where other lines have less.
            indentation = lines[first].removesuffix(lines[first].lstrip())
            head += lines[:first]
            lines = [line.removeprefix(indentation) for line in lines[first:]]
            if not lines[0].startswith("%%"):
                break
            magic, _space, arguments = lines.pop(0)[2:].strip().partition(" ")
            if (header := build_cell_header(magic, arguments, len(lines))) is None:
                return "\n" * cell.count("\n")
            head.append(header)
        return "\n".join([*head, *self._transform_lines(lines)])

    def _convert_exported_cell(self, line: str) -> str:
        """Jupyter exports the body of a cell magic as a string, which may have magics too."""
        if line.startswith(EXPORTED_CELL):
            match parse_text(line):
                case ast.Module(
                    [ast.Expr(ast.Call(args=[*_, ast.Constant(str()) as body]))]
                ) as tree:
                    body.value = self.convert_cell(str(body.value))
                    return ast.unparse(tree)
        return line

    def _transform_lines(self, lines: list[str]) -> list[str]:
        text = "\n".join(lines)
        cost = _count_special_lines(text) * len(text)
        if not 0 < cost <= self._budget or _is_python(text):
            return lines
        self._budget -= cost
        index = next(index for index, line in enumerate(lines) if line.strip())
        try:
            with _import_lock:
                transformed = _load_transformer()("\n".join(lines[index:]))
        except (SyntaxError, RuntimeError, ValueError, IndexError):  # the worker reports the line
            return lines
        aligned = lines[:index]
        for line in transformed.split("\n"):
            if (index := len(aligned)) < len(lines):
                aligned.append(line)
                is_magic = line != lines[index] and "get_ipython()." in line
                while (
                    is_magic and len(aligned) < len(lines) and lines[len(aligned) - 1][-1:] == "\\"
                ):
                    aligned.append("")  # IPython joined this continuation line to the magic
        return aligned + [""] * (len(lines) - len(aligned))

    def _convert_colab_export(self, text: str) -> str:
        """Colab turns each line magic, and each whole cell with a cell magic, into a comment."""
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if line == COLAB_MARKER:
                lines[index], end = "", index + 1
                while end < len(lines) and lines[end].startswith("#"):
                    end += 1
                cell = "\n".join(line[2:] for line in lines[index + 1 : end])
                if cell.startswith("%%"):
                    lines[index + 1 : end] = self.convert_cell(cell).split("\n")
            elif COMMENTED_MAGIC.match(line):
                lines[index] = line[2:]
        return self.convert_script("\n".join(lines).replace(COLAB_MARKER, "#"))


def _count_special_lines(text: str) -> int:
    """Count the lines that may be IPython's. With none, neither a parser nor IPython is needed."""
    if not any(marker in text for marker in SPECIAL_PREFIXES):
        return 0
    return sum(
        line.startswith(SPECIAL_PREFIXES)
        or line.endswith("?")
        or line.partition("=")[2].lstrip().startswith(("%", "!"))
        for line in map(str.strip, SPECIAL_CANDIDATE.findall(text))
        if not line.startswith("#")
    )


def _is_python(text: str) -> bool:
    return isinstance(parse_text(text), ast.Module)


@cache
def _load_transformer() -> Callable[[str], str]:
    """Import the transformer without running `IPython/__init__.py`, which takes 0.3 s."""
    is_imported = "IPython" in sys.modules
    if not is_imported and (spec := find_spec("IPython")):
        sys.modules["IPython"] = module_from_spec(spec)
    try:
        manager = import_module("IPython.core.inputtransformer2").TransformerManager()
    finally:
        if not is_imported:
            for name in [name for name in [*sys.modules] if name.partition(".")[0] == "IPython"]:
                del sys.modules[name]
    transform: Callable[[str], str] = manager.transform_cell
    return transform
