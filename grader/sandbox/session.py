"""Running one submission's functions in a worker, which is restarted after a timeout or crash."""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, Self

import msgspec

from grader.core.packets import PacketTooLongError, read_packet
from grader.core.source import Source
from grader.declarations import Limits
from grader.sandbox.batch import Batch
from grader.sandbox.load_report import LoadReport
from grader.sandbox.process import Launcher, SandboxError, WorkerProcess
from grader.sandbox.protocol import (
    MAX_FATAL_STATEMENTS,
    OUT_OF_MEMORY,
    PROCESS_STATE,
    REFERENCE_CALL,
    Packet,
    SourceFile,
    Target,
    format_student_filename,
)
from grader.sandbox.repair_report import RepairReport
from grader.sandbox.replies import (
    BatchOutputs,
    FailureReason,
    WorkerFailure,
    parse_batch_reply,
    parse_load_reply,
)
from grader.sandbox.watchdog import Deadline, Watchdog

MAX_HEADER_BYTES, MAX_BODY_BYTES = 1 << 20, 16 << 20  # in addition to the expected outputs
START_TIMEOUT_SECONDS = 60
CANDIDATE_TIMEOUT_SECONDS, MAX_FATAL_CANDIDATES = 0.5, 2
FRAME_PATTERN = re.compile(r'File "(<student \d+>)", line (\d{1,9}) in')
SKIP_REASONS = {"timeout": "it does not finish", "memory": "it runs out of memory"}
Reference = Callable[[str, Any, bytes], Packet]  # as `WorkerSession.call_reference`


class Interface(NamedTuple):
    """Everything that a worker receives about the assignment."""

    targets: Mapping[str, Target]  # by exercise
    analytic_names: Sequence[str] = ()  # functions that may not use autograd
    tensor_names: Sequence[str] = ()  # functions that take PyTorch tensors
    drivers_source: str = ""
    banned: str = ""  # a regular expression over PyTorch operator names
    data_files: Mapping[str, bytes] | None = None  # given ones, by relative path
    requires_kernels: bool = False  # Triton kernels must compute the functions that take tensors


class WorkerSession:
    def __init__(
        self,
        launcher: Launcher,
        watchdog: Watchdog,
        limits: Limits,
        sources: Mapping[str, Source],
        interface: Interface,
    ) -> None:
        """`sources` maps module names to their code, with the main module first."""
        self._launcher, self._watchdog, self._limits = launcher, watchdog, limits
        self._sources, self._interface = sources, interface
        self._process: WorkerProcess | None = None
        self._is_fresh = True  # the worker has made no call yet
        self._changed_globals: set[str] = set()  # since the worker was loaded
        self._fatal_steps: dict[int, str] = {}  # load steps that ended a worker, with the reason
        self._load_failure: WorkerFailure | None = None
        self._timed_out_names: list[str] = []
        self._reference: Reference | None = None
        self._substitutes: Mapping[str, Sequence[str]] = {}
        self.load_report = LoadReport()

    @property
    def has_reference(self) -> bool:
        return self._reference is not None

    def use_reference(self, reference: Reference, substitutes: Mapping[str, Sequence[str]]) -> None:
        """From now on, `reference` answers the calls from each exercise to its `substitutes`."""
        self._reference, self._substitutes = reference, substitutes

    @property
    def notes(self) -> list[str]:
        notes = self.load_report.format_notes(list(self._sources.values()))
        if len(self._fatal_steps) >= MAX_FATAL_STATEMENTS:
            notes.append(
                f"After {MAX_FATAL_STATEMENTS} statements that did not finish, only imports, "
                "definitions and constants were run."
            )
        return notes

    def run_batch(self, batch: Batch) -> BatchOutputs | WorkerFailure:
        """Run `batch` as if nothing had been called since the submission was loaded."""
        if (function := self.load_report.functions.get(batch.name)) and self._changed_globals & {
            PROCESS_STATE,
            *function.dependencies,
        }:
            self.stop_worker()
        if failure := self.load_submission():
            return failure
        if batch.name not in self.load_report.functions:
            return WorkerFailure("absent")
        was_fresh, self._is_fresh = self._is_fresh, False
        expected_bytes = sum(column.numbers.nbytes for column in batch.expected_columns)
        request = {**batch.build_request(), "timed_out_names": self._timed_out_names}
        request["substitutes"] = self._substitutes.get(batch.name, ())
        reply = self._send_request(
            "run_batch",
            request,
            partial(parse_batch_reply, batch=batch),
            expected_bytes,
            batch.timeout,
        )
        if not isinstance(reply, WorkerFailure):
            self._changed_globals |= reply.effects.changed_globals
            return reply
        if reply.reason == "rule":  # the function was interrupted at an arbitrary line
            self.stop_worker()
        if reply.reason == "memory" and not batch.timed:
            if not was_fresh:
                return self.run_batch(batch)  # another function may have retained the memory
            if 0 < reply.step < batch.size:
                return self._run_in_parts(batch, reply.step)
        if reply.reason == "timeout" and not batch.timed and batch.timeout is None:
            self._timed_out_names.append(batch.name)
        return reply if 0 <= reply.step < batch.size else replace(reply, step=-1)

    def call_reference(self, name: str, header: Any, body: bytes) -> Packet:
        """In the reference's session, answer a call. The header has its `value` and `seconds`."""
        if self.load_submission() or name not in self.load_report.functions:
            raise SandboxError(f"the reference's {name} could not be loaded")
        request = {"name": name, "header": header, "body": body}
        reply = self._send_request("call_reference", request, lambda *packet: packet)
        if not isinstance(reply, WorkerFailure):
            return reply
        seconds = self._limits.seconds if reply.reason == "timeout" else 0
        return {"value": {"raised": [["RuntimeError"], "", []]}, "seconds": seconds}, b""

    def search_repairs(self, name: str, **request: Any) -> RepairReport:
        """Search in a worker that has seen no hidden case, and that is then discarded."""
        fatal_steps: list[int] = []
        while len(fatal_steps) <= MAX_FATAL_CANDIDATES:
            if not self._is_fresh:
                self.stop_worker()
            if self.load_submission() or name not in self.load_report.functions:
                break
            reply = self._send_request(
                "search_repairs",
                {"name": name, "fatal_steps": fatal_steps, **request},
                lambda header, _: msgspec.convert(header, RepairReport),
                timeout=CANDIDATE_TIMEOUT_SECONDS,
            )
            self.stop_worker()
            if not isinstance(reply, WorkerFailure):
                return reply
            if reply.step <= 0 or reply.batch_timed_out or reply.step in fatal_steps:
                break
            fatal_steps.append(reply.step)
        return RepairReport()

    def stop_worker(self) -> None:
        """The next batch runs in a new worker, which has seen no hidden case."""
        if self._process is not None:
            self._process.close()
        self._process = None

    def _run_in_parts(self, batch: Batch, part_size: int) -> BatchOutputs | WorkerFailure:
        """Memory that earlier calls retained must not fail a call, however long the batch is."""
        parts = []
        for start in range(0, batch.size, part_size):
            self.stop_worker()
            reply = self.run_batch(batch.slice_calls(range(batch.size)[start : start + part_size]))
            if isinstance(reply, WorkerFailure):
                return replace(reply, step=start + reply.step if reply.step >= 0 else -1)
            parts.append(reply)
        return reduce(add, parts)

    @contextmanager
    def resume_temporarily(self) -> Iterator[None]:
        """Load and resume the worker for the duration of the block, then pause it."""
        self.load_submission()
        if self._process:
            self._process.resume()
        try:
            yield
        finally:
            if self._process:
                self._process.pause()

    def load_submission(self) -> WorkerFailure | None:
        while self._process is None and self._load_failure is None:
            self._start_process()
            files = {
                name: SourceFile(
                    format_student_filename(index), source.segments, bool(source.cells)
                )
                for index, (name, source) in enumerate(self._sources.items())
            }
            request = {
                "files": files,
                **self._interface._asdict(),
                "fatal_steps": self._fatal_steps,
            }
            reply = self._send_request("load_submission", request, parse_load_reply)
            if not isinstance(reply, WorkerFailure):
                self.load_report, self._changed_globals = reply, set()
            elif (
                reply.step <= 0
                or reply.step in self._fatal_steps
                or len(self._fatal_steps) >= 2 * MAX_FATAL_STATEMENTS
            ):
                self._load_failure = WorkerFailure(reply.reason, frames=reply.frames)
            else:
                self._fatal_steps[reply.step] = SKIP_REASONS.get(reply.reason, "it ends Python")
        return self._load_failure

    def _start_process(self) -> None:
        try:
            self._process, self._is_fresh = self._launcher.start(), True
            with self._watchdog.enforce_timeout(self._process, START_TIMEOUT_SECONDS):
                read_packet(self._process.replies, MAX_HEADER_BYTES, 0)
        except (OSError, EOFError, ValueError) as error:
            raise SandboxError("a process for the submission could not be started") from error

    def _send_request[T](
        self,
        action: str,
        arguments: dict[str, Any],
        parse: Callable[[Any, bytes], T],
        expected_bytes: int = 0,
        timeout: float | None = None,
    ) -> T | WorkerFailure:
        """Send a request and `parse` its reply, whose size limit grows with `expected_bytes`."""
        process = self._process
        assert process is not None
        reason: FailureReason | None = None
        extra_bytes = 4 * expected_bytes
        with self._watchdog.enforce_timeout(process, timeout or self._limits.seconds) as deadline:
            try:
                limits = MAX_HEADER_BYTES + extra_bytes, MAX_BODY_BYTES + extra_bytes
                packet = _exchange(process, (action, arguments), limits)
                while True:
                    answer: object = process.serve_compiler_request(packet[0], deadline.has_expired)
                    if not answer and isinstance(packet[0], dict) and REFERENCE_CALL in packet[0]:
                        substitutes = arguments.get("substitutes", ())
                        answer = self._ask_reference(substitutes, deadline, *packet)
                    if answer is None:
                        break
                    packet = _exchange(process, answer, limits)
            except (OSError, EOFError):
                reason = "crash"
            except ValueError as error:
                reason = "oversized" if isinstance(error, PacketTooLongError) else "garbled"
        if deadline.wall_clock_exceeded:
            raise SandboxError("the machine is too busy to run the submission")
        if deadline.timed_out:
            reason = "timeout"
        if process.exceeded_quota:
            reason = "memory"
        if reason is None:
            try:
                return parse(*packet)
            except ValueError:
                reason = "garbled"
        failure = self._collect_failure(process, reason)
        return replace(failure, batch_timed_out=deadline.batch_timed_out)

    def _ask_reference(
        self, substitutes: Sequence[str], deadline: Deadline, header: Any, body: bytes
    ) -> Packet:
        """Raises ValueError unless the worker asks for one of `substitutes`."""
        name, reference = header[REFERENCE_CALL], self._reference
        if reference is None or name not in substitutes:
            raise ValueError(f"the worker calls the reference, expected one of {substitutes}")
        deadline.is_waiting = deadline.has_waited = True
        answer, data = reference(name, header, body)
        deadline.reference_seconds += answer["seconds"]
        deadline.is_waiting = False
        return {"value": answer["value"]}, data

    def _collect_failure(self, process: WorkerProcess, reason: FailureReason) -> WorkerFailure:
        """Close `process`, and return the failure that its status buffer describes."""
        self._process = None
        try:
            if reason == "crash" and process.was_killed():
                raise SandboxError("something else on this machine killed the submission")
            traceback, step = process.crash_traceback, process.step
        finally:
            process.close()
        if reason == "crash" and OUT_OF_MEMORY in traceback:
            reason = "memory"
        stack = re.split(r"Timeout \(|Fatal Python error", traceback)[-1]
        frames = [(file, int(line)) for file, line in FRAME_PATTERN.findall(stack)[:4]]
        return WorkerFailure(reason, step, tuple(reversed(frames)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_worker()


def _exchange(process: WorkerProcess, message: object, limits: tuple[int, int]) -> Packet:
    pickle.dump(message, process.requests)
    process.requests.flush()
    return read_packet(process.replies, *limits)
