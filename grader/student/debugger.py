"""Replay of a failing call in this process, so that a debugger can attach. It is not graded."""

from __future__ import annotations

import ast
import bdb
import builtins
import pdb
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from inspect import getattr_static
from operator import attrgetter
from types import ModuleType
from typing import Any, NamedTuple

from grader.core.result import ExerciseResult
from grader.course.model import Assignment
from grader.grading.feedback.counterexample import expand_call
from grader.grading.submission.selection import Submission
from grader.sandbox.protocol import SourceFile, Target
from grader.sandbox.worker.environment import NOTEBOOK_BUILTINS
from grader.sandbox.worker.loader import Loader


class Replay(NamedTuple):
    value: Any  # that the call returned
    variables: dict[str, Any]  # its arguments, among others


class Debugger(pdb.Pdb):
    """Raises BdbQuit on `q`, where `runcall` returns None as if it were the return value."""

    has_quit = False

    def set_quit(self) -> None:
        self.has_quit = True
        super().set_quit()

    def debug_call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return_value = self.runcall(function, *args, **kwargs)
        if self.has_quit:
            raise bdb.BdbQuit
        return return_value


def replay_failing_call(
    assignment: Assignment, submission: Submission, failed: ExerciseResult, *, use_pdb: bool
) -> Replay | None:
    """Run `failed.call`, and return None unless it returns.

    `use_pdb` opens pdb at its first line. Otherwise only breakpoints stop it.
    """
    assert failed.call is not None
    exercise = assignment.exercises[failed.name]
    module_name, qualname = assignment.resolve_target(exercise.target, failed.name)
    target = Target(qualname, module_name if assignment.is_package else "")
    if "triton" in assignment.limits.packages:
        import_module("grader.sandbox.worker.kernel_interpreter").enable_interpreter()
    files = _list_source_files(assignment, submission)
    root = f"{submission.local_paths[0].parents[submission.main_module.count('.')]}/"
    loader = Loader(
        files,
        {failed.name: target},
        compile("", "", "exec"),
        {},
        lambda _: None,
        lambda _: None,
        root,
    )
    with _isolate_modules(loader, [*files, "drivers"], root):
        try:
            loader.load_functions()
            module = loader.modules[target.module]
            if use_pdb:
                _attach_debugger(module, qualname)
            namespace = {"np": import_module("numpy"), failed.name: attrgetter(qualname)(module)}
            if exercise.tensors:
                namespace["torch"] = import_module("torch")
            drivers = namespace["drivers"] = sys.modules["drivers"] = ModuleType("drivers")
            drivers.__file__ = str(assignment.drivers_file)
            exec(compile(assignment.drivers_source, drivers.__file__, "exec"), vars(drivers))
            return _run_script(expand_call(failed.call), namespace)
        except bdb.BdbQuit:
            pass
        except (Exception, SystemExit) as error:
            if use_pdb:
                print(*traceback.format_exception_only(error), end="")
                frames = traceback.walk_tb(error.__traceback__)
                # If the function had already returned, there is no student frame to inspect.
                filenames = {file.filename for file in files.values()}
                if any(frame.f_code.co_filename in filenames for frame, _ in frames):
                    pdb.post_mortem(error.__traceback__)
    return None


def _run_script(script: str, namespace: dict[str, Any]) -> Replay:
    """The last statement of `script` is the call, or assigns its outputs."""
    *setup, last = ast.parse(script).body
    assert isinstance(last, ast.Expr | ast.Assign)
    exec(compile(ast.Module(setup, []), "<call>", "exec"), namespace)
    return Replay(eval(compile(ast.Expression(last.value), "<call>", "eval"), namespace), namespace)


def _list_source_files(assignment: Assignment, submission: Submission) -> dict[str, SourceFile]:
    """Name each source by its real path, so that an editor's breakpoints apply."""
    paths = submission.local_paths + [
        assignment.directory / s.name for s in submission.given.values()
    ]
    return {
        name: SourceFile(f"{path}{' as code' * bool(s.cells)}", s.segments, bool(s.cells))
        for (name, s), path in zip(submission.sources_by_module.items(), paths)
    }


@contextmanager
def _isolate_modules(loader: Loader, names: list[str], root: str) -> Iterator[None]:
    """Unload the modules `names` afterwards, since another directory may use the same ones."""
    top_level_names = {name.partition(".")[0] for name in names}
    initial_modules = set(sys.modules)
    main_module = sys.modules["__main__"]  # a notebook replaces it
    added_builtins = NOTEBOOK_BUILTINS.keys() - vars(builtins).keys()
    vars(builtins).update({name: NOTEBOOK_BUILTINS[name] for name in added_builtins})
    sys.path.insert(0, root)
    try:
        yield
    finally:
        sys.modules["__main__"] = main_module
        sys.path.remove(root)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not loader]
        for name in added_builtins:
            del vars(builtins)[name]
        for name in set(sys.modules) - initial_modules:
            if name.partition(".")[0] in top_level_names:
                del sys.modules[name]


def _attach_debugger(module: ModuleType, qualname: str) -> None:
    """Make the first call of `qualname`, or of a class's constructor, open the debugger."""
    if isinstance(attrgetter(qualname)(module), type):
        qualname += ".__init__"
    owner_name, _, attribute = qualname.rpartition(".")
    owner = attrgetter(owner_name)(module) if owner_name else module
    member = getattr_static(owner, attribute)
    is_decorated = isinstance(member, staticmethod | classmethod)

    def debug_first_call(*args: Any, **kwargs: Any) -> Any:
        setattr(owner, attribute, member)
        return Debugger().debug_call(member.__func__ if is_decorated else member, *args, **kwargs)

    setattr(owner, attribute, type(member)(debug_first_call) if is_decorated else debug_first_call)
