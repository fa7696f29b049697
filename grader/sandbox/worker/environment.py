"""The parts of IPython that a worker imitates."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

DISPLAY_MODULES = ("IPython", "IPython.display", "IPython.core", "IPython.core.display")


def provide_ipython() -> None:
    """Define `display`, `get_ipython` and `IPython.display`, as a notebook has them."""
    vars(builtins).update(NOTEBOOK_BUILTINS)
    if "IPython" in sys.modules:  # the assignment allows the real one
        return
    for name in DISPLAY_MODULES:
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(NOTEBOOK_BUILTINS, __path__=[], __getattr__=_get_display_member)
        if parent := name.rpartition(".")[0]:
            setattr(sys.modules[parent], name.rpartition(".")[2], module)


class _DisplayHandle:
    def __init__(self, display_id: object = None) -> None:
        self.display_id = display_id

    def display(self, value: object, **_: object) -> None:
        print(value)

    update = display


def _display(*values: object, display_id: object = None, **_: object) -> _DisplayHandle | None:
    for value in values:
        print(value)
    return _DisplayHandle(display_id) if display_id else None


def _get_display_member(name: str) -> Callable[..., object]:
    """`HTML`, `Markdown` and `clear_output`, for example, return their argument."""
    if name.startswith("__"):
        raise AttributeError(name)
    if name == "DisplayHandle":
        return _DisplayHandle
    return lambda data="", *_, **__: data


class _Shell:
    """Runs `%time`. No other magic or shell command computes a value that an exercise needs."""

    def run_line_magic(self, name: str, line: str, *_: object) -> Any:
        if name != "time":
            return ""
        caller = sys._getframe(1)
        try:
            code = compile(line.strip(), "<timed>", "eval")
        except SyntaxError:
            code = compile(line.strip(), "<timed>", "exec")
        return eval(code, caller.f_globals, caller.f_locals)

    def __getattr__(self, name: str) -> Callable[..., list[str]]:
        return lambda *_, **__: []


NOTEBOOK_BUILTINS = {"display": _display, "get_ipython": _Shell}
