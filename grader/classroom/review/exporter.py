"""Keeping the outputs up to date in the background while a grader works."""

from __future__ import annotations

import threading
from pathlib import Path

from grader.classroom.review.export import export_results
from grader.core.errors import GraderError

IDLE_SECONDS = 2.0


class BackgroundExporter:
    """Exports once decisions pause, and retries after a failure, such as a run's lock."""

    def __init__(self, path: Path, idle_seconds: float = IDLE_SECONDS) -> None:
        self._path, self._idle_seconds = path, idle_seconds
        self._requested_version = self._exported_version = 0
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._poll_requests)
        self.error = ""  # of the last attempt

    def __enter__(self) -> BackgroundExporter:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._thread.join()

    @property
    def is_current(self) -> bool:
        return self._exported_version == self._requested_version

    def request_export(self, version: int) -> None:
        self._requested_version = version

    def _poll_requests(self) -> None:
        version = self._requested_version
        while not self._stop_event.wait(self._idle_seconds):
            previous_version, version = version, self._requested_version
            if version == previous_version != self._exported_version:
                try:
                    export_results(self._path)
                except (GraderError, OSError) as error:
                    self.error = str(error)
                else:
                    self._exported_version, self.error = version, ""
