"""Running a course's files, which import each other by bare name but never join `sys.path`."""

from __future__ import annotations

import builtins
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import module_from_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.core.errors import GraderError

COURSE_DIRECTORIES = ("assignments", "solutions", "quizzes")


class ModuleLoader:
    """Runs new copies of `modules`, which are files by dotted name, as they import each other."""

    def __init__(
        self, modules: Mapping[str, Path], read_file: Callable[[Path], bytes] = Path.read_bytes
    ) -> None:
        self._modules, self._read_file = modules, read_file
        self._packages: dict[str, ModuleType] = {}  # that have no __init__.py
        self.loaded: dict[Path, ModuleType] = {}
        self.hooks: dict[str, Callable[[ModuleType], None]] = {}  # called after a module has run

    def import_module(self, name: str) -> ModuleType:
        parent_name, _, child_name = name.rpartition(".")
        parent = self.import_module(parent_name) if parent_name else None
        if (file := self._modules.get(name)) is not None:
            is_new = file not in self.loaded
            module = self.load_file(file, name if file.stem == "__init__" else parent_name)
            if is_new and name in self.hooks:
                self.hooks[name](module)
        elif self._has_module(name):
            module = self._packages.setdefault(name, ModuleType(name))
        else:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if parent is not None:
            vars(parent).setdefault(child_name, module)
        return module

    def load_file(self, file: Path, package: str = "") -> ModuleType:
        if file not in self.loaded:
            try:
                source = self._read_file(file)
            except FileNotFoundError:
                raise GraderError(f"The course has no {file}.") from None
            spec = spec_from_file_location(f"course:{file}", file)
            assert spec is not None
            module = self.loaded[file] = module_from_spec(spec)
            module.__package__ = package
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._handle_import}
            sys.modules[module.__name__] = module  # dataclasses look their module up
            exec(_compile_source(source, str(file)), vars(module))
        return self.loaded[file]

    def _has_module(self, name: str) -> bool:
        return name in self._modules or any(other.startswith(f"{name}.") for other in self._modules)

    def _handle_import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,  # the names of `__import__`'s parameters
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level and globals and globals["__package__"]:
            name = resolve_name("." * level + name, globals["__package__"])
        if not self._has_module(top_level_name := name.partition(".")[0]):
            return __import__(name, globals, locals, fromlist or (), level)
        module = self.import_module(name)
        for child in fromlist or ():
            if not hasattr(module, child) and self._has_module(f"{name}.{child}"):
                self.import_module(f"{name}.{child}")
        return module if fromlist else self.import_module(top_level_name)


@lru_cache(maxsize=128)
def _compile_source(source: bytes, filename: str) -> CodeType:
    return compile(source, filename, "exec", dont_inherit=True)


def get_source_location(function: Any) -> str:
    """Return "file:line" of the definition of `function`, or of a class's first method."""
    members = vars(function).values() if isinstance(function, type) else [function]
    for member in members:
        if code := getattr(inspect.unwrap(member), "__code__", None):
            return f"{code.co_filename}:{code.co_firstlineno}"
    return f"{getattr(function, '__module__', '').removeprefix('course:')}:1"


@contextmanager
def translate_course_errors(root: Path) -> Iterator[None]:
    """Re-raise an exception from the course at `root` as a GraderError with its file and line."""
    try:
        yield
    except GraderError:
        raise
    except (Exception, SystemExit) as error:
        import traceback

        locations = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError):
            locations.append((error.filename or "", error.lineno))
            message = error.msg
        directories = [root / name for name in COURSE_DIRECTORIES]
        for file, line in reversed(locations):
            if any(Path(file).is_relative_to(directory) for directory in directories):
                raise GraderError(f"{file}:{line}: {type(error).__name__}: {message}") from error
        raise
