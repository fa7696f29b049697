"""The import rule for submissions, which is the same at every isolation level."""

from __future__ import annotations

import importlib.util
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, all_suffixes
from pathlib import Path

from grader.core.text import format_list
from grader.sandbox.protocol import WorkerConfig

# Importing these opens a window or a browser, prints, or is slow.
EXCLUDED_MODULES = {"antigravity", "idlelib", "this", "tkinter", "turtle", "turtledemo", "_tkinter"}
# Not preloaded, since they are programs, tests or build tools.
SKIPPED_SUBMODULES = {"__main__", "_pyinstaller", "conftest", "distutils", "f2py", "test", "tests"}
SKIPPED_PACKAGES = {"_pyrepl", "ensurepip", "lib2to3", "pydoc_data", "venv"}

blocked_imports: list[str] = []  # allowed modules that this isolation level could not load


def import_packages(config: WorkerConfig) -> set[str]:
    """Import the packages, and return their top-level names and those of their dependencies."""
    packages = config.packages
    if "triton" in packages:
        rules = importlib.import_module("grader.sandbox.worker.kernel_rules")
        if config.device == "cpu":
            rules.kernel_interpreter.enable_interpreter()
    for name in packages:
        importlib.import_module(name)
    names = {name.partition(".")[0] for name in packages}
    if "torch" in names:  # an isolated worker cannot read these modules
        names.add("numpy")  # inputs arrive as arrays
        for name in ("bans", "tensors", "trials"):
            importlib.import_module(f"grader.sandbox.worker.{name}")
        sys.modules["torch"].ones(8).half().float()  # nor /proc/cpuinfo, read here on first use
    if config.compile_seconds and "torch" in names and importlib.util.find_spec("setuptools"):
        # `torch.compile` needs setuptools, which bundles packages that no metadata lists.
        loaded = set(sys.modules)
        importlib.import_module("setuptools")
        names |= {name.partition(".")[0] for name in sys.modules.keys() - loaded} - {"grader"}
    return names if names <= {"numpy"} else names | _find_dependencies(names)


def _find_dependencies(names: set[str]) -> set[str]:
    """Return the top-level modules of the distributions that `names` transitively require."""
    # Deferred: these imports are slow, and NumPy has no dependencies. `ImportRule.enforce` later
    # unloads `packaging`, so a submission can import it only if an allowed package requires it.
    from importlib import metadata

    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    def list_requirements(distribution: str) -> Iterator[str]:
        with suppress(metadata.PackageNotFoundError):
            for line in metadata.requires(distribution) or []:
                with suppress(InvalidRequirement):
                    requirement = Requirement(line)
                    if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                        yield canonicalize_name(requirement.name)

    providers: dict[str, set[str]] = {
        module: set(map(canonicalize_name, distributions))
        for module, distributions in metadata.packages_distributions().items()
    }
    required: set[str] = set()
    pending = [distribution for name in names for distribution in providers.get(name, ())]
    while pending:
        if (distribution := pending.pop()) not in required:
            required.add(distribution)
            pending += list_requirements(distribution)
    return {module for module in providers if providers[module] & required} - {"__pycache__"}


def preload_allowed_modules() -> None:
    """Import the standard library and NumPy in full: a seccomp-only worker cannot open a file.

    Any other module of an allowed package is recorded in `blocked_imports` when it is imported.
    """
    failed = set()
    pending = sorted((sys.stdlib_module_names | {"numpy"}) - EXCLUDED_MODULES - SKIPPED_PACKAGES)
    with warnings.catch_warnings(action="ignore"):
        while pending:
            try:
                module = importlib.import_module(name := pending.pop())
            except Exception:  # some exist only on other platforms
                failed.add(name)
                continue
            for submodule in pkgutil.iter_modules(getattr(module, "__path__", ())):
                if submodule.name not in SKIPPED_SUBMODULES:
                    pending.append(f"{name}.{submodule.name}")
    sys.meta_path.insert(0, _BlockedImportRecorder(failed))


class _BlockedImportRecorder:
    def __init__(self, failed: set[str]) -> None:
        self._failed = failed

    def find_spec(self, name: str, path: Sequence[str] | None, *_: object) -> None:
        stem = name.rpartition(".")[2]
        files = [
            Path(directory, stem + suffix)
            for directory in path or sys.path
            for suffix in ("/__init__.py", *all_suffixes())
        ]
        if name not in self._failed and any(map(os.path.exists, files)):
            blocked_imports.append(name)
            raise ModuleNotFoundError(f"{name} cannot be loaded at this isolation level", name=name)


class ImportRule:
    """A meta path finder that raises ModuleNotFoundError for modules that are not allowed."""

    def __init__(self, packages: Sequence[str], allowed_packages: set[str]) -> None:
        self.declared_packages = [name for name in packages if "." not in name]
        self.allowed = (
            (sys.stdlib_module_names - EXCLUDED_MODULES) | allowed_packages | {"__main__"}
        )

    def is_allowed(self, name: str) -> bool:
        return name.partition(".")[0] in self.allowed or name.startswith("_sysconfigdata")

    def enforce(self) -> None:
        """Unload the disallowed modules, except the worker's own, and install this finder."""
        for name in list(sys.modules):
            if not (self.is_allowed(name) or name.partition(".")[0] == "grader"):
                del sys.modules[name]
        sys.meta_path.insert(0, self)
        find_installed_spec = importlib.util.find_spec

        def find_spec(name: str, package: str | None = None) -> ModuleSpec | None:
            """Report a disallowed module as not installed, so that a fallback is selected."""
            try:
                return find_installed_spec(name, package)
            except ModuleNotFoundError:
                if self.is_allowed(name):
                    raise
                return None

        importlib.util.find_spec = find_spec

    def find_spec(self, name: str, *_: object) -> None:
        if not self.is_allowed(name):
            allowed = format_list([*self.declared_packages, "the standard library"])
            message = f"{name} is not available; you may import {allowed}, and files beside yours"
            raise ModuleNotFoundError(message, name=name)
