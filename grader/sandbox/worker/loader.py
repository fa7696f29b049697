"""Loading a submission's files as modules, and reporting what could not be loaded."""

from __future__ import annotations

import builtins
import io
import linecache
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from grader.core.name_analysis import find_referenced_names
from grader.sandbox.protocol import SourceFile, Target
from grader.sandbox.worker.dependencies import DependencyGraph
from grader.sandbox.worker.module_code import ModuleCode
from grader.sandbox.worker.module_runner import LoadContext, ModuleRunner, SkippedStatement


class Loader:
    """Also the import system's finder and loader for the submission's other files."""

    def __init__(
        self,
        files: Mapping[str, SourceFile],
        targets: Mapping[str, Target],
        drivers_code: CodeType,
        fatal_steps: Mapping[int, str],
        set_step: Callable[[int], None],
        after_statement: Callable[[dict[str, Any]], None],
        root: str = "",
    ) -> None:
        """`files` maps dotted module names to their code, with the main module first.

        `root` is the prefix of each `__file__`.
        """
        self._files, self._targets, self._root = dict(files), targets, root
        self._drivers_code = drivers_code
        self.modules: dict[str, ModuleType] = {}  # by `Target.module`
        self._target_names = {target.qualname.partition(".")[0] for target in targets.values()}
        self.context = LoadContext(
            fatal_steps, set_step, after_statement, lambda: self._required_names, self._target_names
        )
        self.namespaces: list[dict[str, Any]] = []
        self._runners = {
            name: ModuleRunner(
                ModuleCode(file),
                index,
                self.context,
                is_main=index == 0,
                is_notebook=file.is_notebook,
            )
            for index, (name, file) in enumerate(files.items())
        }
        self._main_name = main_name = next(iter(files))
        self._written_runners = {
            name: ModuleRunner(code, 0, self.context)
            for name, code in self._runners[main_name].code.extract_written_files().items()
        }
        if main_name in self._written_runners and not any(t.module for t in targets.values()):
            self._main_name = "__main__"  # `import conv` means the file that conv.ipynb writes
            self._runners["__main__"] = self._runners[main_name]
        self._runners |= self._written_runners
        self._files |= dict.fromkeys([self._main_name, *self._written_runners], files[main_name])

    def load_functions(self) -> dict[str, Callable[..., Any]]:
        """Run the modules that have a target, and return the targets that exist, by exercise."""
        sys.meta_path.insert(0, self)
        for name in dict.fromkeys(target.module for target in self._targets.values()):
            if name:
                self.modules[name] = import_module(name)
            else:
                module = self.modules[name] = ModuleType(self._main_name)
                sys.modules.setdefault(module.__name__, module)
                self.exec_module(module)
                self._import_written_names(vars(module))
        functions: dict[str, Callable[..., Any]] = {}
        for name, target in self._targets.items():
            root_name, *attributes = target.qualname.split(".")
            if root_name in (namespace := vars(self.modules[target.module])):
                if any(namespace[root_name] is root for root in self.context.invalid_definitions):
                    for attribute in attributes:  # a class's syntax error is also its methods'
                        vars(namespace[root_name])[attribute] = namespace[root_name]
                with suppress(Exception):
                    value = eval(target.qualname, namespace)  # which resolves a lazy import
                    functions |= {name: value} if callable(value) else {}
        return functions

    @cached_property
    def dependencies(self) -> dict[str, set[str]]:
        """The global names that each exercise may use."""
        graph = DependencyGraph()
        for runner in self._runners.values():
            for written, read in runner.list_name_uses():
                graph.add_statement(written, read)
        for code in self._drivers_code.co_consts:
            if isinstance(code, CodeType):
                graph.add_statement([code.co_name], find_referenced_names(code))
        return {
            name: graph.find_dependencies([name, target.qualname.partition(".")[0]])
            for name, target in self._targets.items()
        }

    def affects_exercises(self, skipped: SkippedStatement) -> bool:
        """Return whether an exercise may depend on a name that `skipped` would have written."""
        if "*" in skipped.names and self._has_unbound_names:  # what it writes is unknown
            return True
        return not self._required_names.isdisjoint(skipped.names)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_package = self._is_package(name)
        if name not in self._files and not is_package:
            return None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if (file := self._files.get(name := module.__name__)) is None:
            return  # a namespace package
        module.__file__ = (
            self._root
            + name.replace(".", "/")
            + ("/__init__.py" if self._is_package(name) else ".py")
        )
        text = "\n".join(file.segments) + "\n"
        lines = io.StringIO(text).readlines()  # `splitlines` would also split at a form feed
        for filename in (file.filename, module.__file__):  # `inspect` reads the source from here
            linecache.cache[filename] = (len(text), None, lines, filename)
        self.namespaces.append(vars(module))
        self._runners[name].run_module(module)

    def _import_written_names(self, namespace: dict[str, Any]) -> None:
        """Work may be only in a `%%writefile` cell. It never replaces the notebook's own."""
        if not self._written_runners:
            return
        own = self._runners[self._main_name].code.find_implemented_names() | {
            name  # a star import binds it
            for other in self.namespaces
            for name in self._target_names & other.keys()
            if other is not namespace and other[name] is namespace.get(name)
        }
        missing = (self._required_names - namespace.keys()) | (self._target_names - own)
        # The files that the notebook imports come first, and then the latest.
        for name in sorted(self._written_runners, key=sys.modules.__contains__)[::-1]:
            if names := missing & self._written_runners[name].code.find_implemented_names():
                module = vars(import_module(name))
                namespace.update({n: module[n] for n in names & module.keys()})
                missing -= names

    def _is_package(self, name: str) -> bool:
        return any(other.startswith(f"{name}.") for other in self._files)

    @cached_property
    def _required_names(self) -> set[str]:
        return set().union(*self.dependencies.values())

    @cached_property
    def _has_unbound_names(self) -> bool:
        reads = (
            runner.code.find_global_reads(self._required_names) for runner in self._runners.values()
        )
        names = self._target_names.union(*reads)
        return bool(names.difference(vars(builtins), *self.namespaces))
