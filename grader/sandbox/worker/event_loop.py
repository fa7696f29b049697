"""Running coroutines in a worker, which may not create the sockets of asyncio's own event loop."""

from __future__ import annotations

import sys
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any


def provide_event_loop() -> None:
    """Make asyncio use the worker's kind of loop."""
    loop = _get_event_loop()
    for name in ("asyncio", "asyncio.events"):
        vars(sys.modules[name])["new_event_loop"] = type(loop)
    sys.modules["asyncio"].set_event_loop(loop)


@cache
def _get_event_loop() -> Any:
    """Return a loop that has timers and threads, but no I/O."""
    import asyncio  # slow, and rarely needed

    class EventLoop(asyncio.BaseEventLoop):
        def __init__(self) -> None:
            super().__init__()
            self._selector, self._wakeup = self, threading.Event()

        def select(self, timeout: float | None) -> None:
            self._wakeup.wait(timeout)
            self._wakeup.clear()

        def _process_events(self, _: None) -> None:
            pass

        def _write_to_self(self) -> None:
            self._wakeup.set()

    return EventLoop()


def run_coroutine(coroutine: Coroutine[Any, Any, Any]) -> Any:
    return _get_event_loop().run_until_complete(coroutine)
