"""A worker's main loop: redirect the standard streams, then serve requests until end of file."""

from __future__ import annotations

import faulthandler
import io
import mmap
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from grader.core.packets import encode_packet
from grader.sandbox.protocol import (
    COMPILER_REQUEST,
    OUT_OF_MEMORY,
    STATUS_BUFFER_BYTES,
    STEP_STRUCT,
)
from grader.sandbox.worker.discarded_files import discard_local_writes
from grader.sandbox.worker.handler import RequestHandler, extract_student_frames
from grader.sandbox.worker.reference_calls import ReferenceClient


class Worker:
    def __init__(self, device: str) -> None:
        # Duplicated, so that a submission's writes to the standard streams cannot corrupt them.
        requests, replies, self.status_fd = map(os.dup, range(3))
        null_fd = os.open(os.devnull, os.O_RDWR)
        for fd in range(3):
            os.dup2(null_fd, fd)
        self.requests, self.replies = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        status_buffer = mmap.mmap(self.status_fd, STATUS_BUFFER_BYTES)
        os.lseek(self.status_fd, STEP_STRUCT.size, os.SEEK_SET)
        faulthandler.enable(self.status_fd, all_threads=False)
        set_step = partial(STEP_STRUCT.pack_into, status_buffer, 0)
        self.handler = RequestHandler(device, set_step, ReferenceClient(self.ask_parent, device))
        sys.stdin = io.StringIO()
        sys.stdout = sys.stderr = self.handler.output
        sys.breakpointhook = lambda *_, **__: None
        sys.argv = ["submission"]
        discard_local_writes(null_fd)
        warnings.simplefilter("ignore")

    def serve(self, before_request: Callable[[], None] = lambda: None) -> NoReturn:
        try:
            self.send_reply({}, b"")  # ready: any later crash is attributed to the submission
            while True:
                action, arguments = pickle.load(self.requests)
                before_request()
                self.send_reply(*getattr(self.handler, action)(**arguments))
        except MemoryError as error:  # exit, since retained memory would fail later functions
            locations = extract_student_frames(error)
            stack = [f'  File "{file}", line {line} in' for file, line in locations]
            os.write(self.status_fd, "\n".join([OUT_OF_MEMORY, *reversed(stack)]).encode())
        finally:
            os._exit(0)

    def ask_parent(self, header: dict[str, Any], body: bytes) -> Any:
        self.send_reply(header, body)
        return pickle.load(self.requests)

    def run_compiler(self, command: list[str]) -> tuple[int, bytes]:
        """Have the parent process run `command`, and return the exit status and the output."""
        status, output = self.ask_parent({COMPILER_REQUEST: command}, b"")
        return status, output

    def send_reply(self, header: dict[str, Any], body: bytes) -> None:
        self.replies.write(encode_packet(header, body))
        self.replies.flush()
