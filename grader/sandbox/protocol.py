"""The protocol between the parent process and a worker.

Requests are pickles, since the parent is trusted. Replies are packets, since the worker is not.
Besides the two pipes they share a status buffer: the current step number, followed by the worker's
traceback if it died. The parent reads the buffer only when a reply is late or missing.
"""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

STEP_STRUCT = struct.Struct("<q")
STATUS_BUFFER_BYTES = 1 << 14
OUT_OF_MEMORY = "MemoryError"
MAX_MESSAGE_BYTES = 1 << 16  # between the parent process and the fork server
MAX_FILE_BYTES = 64 << 20  # in a worker's private directory
COMPILER_REQUEST = "compiler"  # the header field with which a worker asks to run a command
MAX_LINES_PER_FILE = 1 << 24  # load step = file index * MAX_LINES_PER_FILE + line number
# After this many top-level statements have each ended a worker, only definitions are run.
MAX_FATAL_STATEMENTS = 3
MAX_SKIPPED_STATEMENTS = 20  # that are reported one by one
PROCESS_STATE = "<process>"  # in a list of changed globals: a setting that affects every function
# A quiet NaN. Its payload survives arithmetic and conversion to float32.
UNINITIALIZED_BITS = 0x7FFA_5A5A_0000_0000
REFERENCE_CALL = "reference_call"  # in a reply's header: it is a question, and not the reply yet
STALE_GLOBAL, MIXED_AXES = "stale-global", "reshape-mixes-axes"  # mistake ids

LANDLOCK, SECCOMP_ONLY, NO_ISOLATION = "landlock", "sealed", "none"
Packet = tuple[Any, bytes]  # a header and a body


class WorkerConfig(NamedTuple):
    packages: Sequence[str]
    seconds: float
    megabytes: int
    device: str
    compile_seconds: float = 0  # with 0, it has no private directory and no compiler


class CompilerJob(NamedTuple):
    command: list[str]
    directory: str  # the only one that it can write to
    readable_paths: list[str]
    executable_paths: list[str]
    seconds: int


class SourceFile(NamedTuple):
    filename: str  # that tracebacks show
    segments: Sequence[str]  # the text of each cell, or of the whole script
    is_notebook: bool


class Target(NamedTuple):
    """What an exercise calls."""

    qualname: str
    module: str = ""  # empty for the main file of an assignment that has only one
    mutated: Sequence[tuple[int, str]] = ()  # the index and name of each argument to return too
    return_count: int = 1


class RepairCase(NamedTuple):
    """A public case. Only a worker that searches for repairs, and earns no points, receives one."""

    call: bytes  # pickled, so that each candidate gets new arguments
    expected: Sequence[Any]  # one value for each output
    tolerances: Sequence[float]


def format_student_filename(index: int) -> str:
    """Return the name that tracebacks show for the submission's file at `index`."""
    return f"<student {index}>"


def is_student_file(filename: str) -> bool:
    return filename.startswith("<student")
