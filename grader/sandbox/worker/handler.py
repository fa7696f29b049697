"""Handling requests in a worker: loading a submission, and calling its functions on a batch."""

from __future__ import annotations
import __future__

import ast
import io
import pickle
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from grader.core.arrays import TypeDescriptor
from grader.core.packets import encode_compact_json
from grader.core.values import Raised, SourceLocation, encode_value, split_outputs
from grader.sandbox.protocol import PROCESS_STATE, Packet, SourceFile, Target, is_student_file
from grader.sandbox.worker.adapters import adapt_function, bind_driver, has_cuda_error, takes_module
from grader.sandbox.worker.argument_changes import watch_arguments
from grader.sandbox.worker.call_monitor import CallMonitor
from grader.sandbox.worker.environment import provide_ipython
from grader.sandbox.worker.event_loop import provide_event_loop
from grader.sandbox.worker.finite_differences import forbid_finite_differences
from grader.sandbox.worker.given_data import provide_data_files
from grader.sandbox.worker.imports import blocked_imports
from grader.sandbox.worker.introspection import build_load_report
from grader.sandbox.worker.loader import Loader
from grader.sandbox.worker.module_runner import get_error_message
from grader.sandbox.worker.reference_calls import ReferenceClient, answer_reference_call
from grader.sandbox.worker.repair.request import build_repair_report
from grader.sandbox.worker.seeding import seed_generators
from grader.sandbox.worker.state import StateTracker
from grader.sandbox.worker.unavailable import split_import
from grader.sandbox.worker.uninitialized import poison_empty_arrays

MAX_PRINTED_CHARS = 600  # per call
MAX_FRAMES = 4
DRIVERS_FILE = "drivers.py"


class OutputCapture(io.TextIOBase):
    """Replaces standard output, and discards writes once it holds MAX_PRINTED_CHARS."""

    text = ""
    encoding = "utf-8"

    @property
    def buffer(self) -> SimpleNamespace:
        def write_bytes(data: bytes) -> int:
            self.write(bytes(data[:MAX_PRINTED_CHARS]).decode(errors="replace"))
            return len(data)

        return SimpleNamespace(write=write_bytes, flush=self.flush)

    def write(self, text: str) -> int:
        if len(self.text) < MAX_PRINTED_CHARS:
            self.text += text[:MAX_PRINTED_CHARS]
        return len(text)

    def close(self) -> None:
        """Stay open, as for `with sys.stdout:`, since later calls print here too."""


class RequestHandler:
    """Its public methods are the requests that the parent process can send."""

    def __init__(
        self, device: str, set_step: Callable[[int], None], client: ReferenceClient
    ) -> None:
        self.reference_client = client
        self.device, self.set_step, self.output = device, set_step, OutputCapture()
        self.empty_locations: dict[SourceLocation, None] = {}

    def load_submission(
        self,
        files: dict[str, SourceFile],
        fatal_steps: dict[int, str],
        targets: dict[str, Target],
        analytic_names: list[str],
        tensor_names: list[str],
        drivers_source: str,
        banned: str,
        data_files: dict[str, bytes] | None,
        requires_kernels: bool,
    ) -> Packet:
        seed_generators()
        provide_ipython()
        if any("asyncio" in segment for file in files.values() for segment in file.segments):
            provide_event_loop()
        if data_files:
            provide_data_files(data_files)
        self.targets = targets
        self.monitor = CallMonitor(self.targets)
        self.analytic_names, self.tensor_names = analytic_names, tensor_names
        self.requires_kernels = requires_kernels
        if banned:
            from grader.sandbox.worker.bans import ban_operations

            ban_operations(banned, self.monitor)
        if any("empty" in segment for file in files.values() for segment in file.segments):
            poison_empty_arrays(self.empty_locations)
        drivers_code = compile(drivers_source, DRIVERS_FILE, "exec", dont_inherit=True)
        self.loader = loader = Loader(
            files,
            self.targets,
            drivers_code,
            fatal_steps,
            self.set_step,
            self.monitor.wrap_exercises,
        )
        self.functions = loader.load_functions()
        self.drivers = _load_drivers(drivers_source)
        report = build_load_report(loader, self.functions)
        names = set().union(*loader.dependencies.values())
        self.may_use_randomness = bool(drivers_source or "torch" in sys.modules) or any(
            "rand" in segment for file in files.values() for segment in file.segments
        )
        self.state = StateTracker(loader.namespaces, names)
        return report, b""

    def run_batch(self, isolated_names: Collection[str] | None, **request: Any) -> Packet:
        """Run `_run_calls(**request)`, and report what the calls left behind.

        Unless `isolated_names` is None, also report the arguments that are changed in place.
        """
        self.empty_locations.clear()
        if self.may_use_randomness and not request["timed"]:
            seed_generators()
        if isolated_names is None:
            header, body = self._run_calls(**request)
        else:
            with watch_arguments(self.loader.namespaces, isolated_names) as changes:
                header, body = self._run_calls(**request)
            header["changed_arguments"] = list(changes)
        if not request["timed"]:  # a timed function may keep a cache between trials
            header["changed_globals"] = self.state.collect_changes()
            if self.device == "cuda" and has_cuda_error():
                header["changed_globals"] = [PROCESS_STATE]
        header["empty_locations"] = list(self.empty_locations)[:MAX_FRAMES]
        header["has_blocked_import"] = bool(blocked_imports)
        blocked_imports.clear()
        return header, body

    def call_reference(self, name: str, header: dict[str, Any], body: bytes) -> Packet:
        """Only a worker that has loaded the reference receives this request."""
        takes_tensors = name in self.tensor_names
        function = adapt_function(
            self.functions[name], self.targets[name], takes_tensors, self.device, use_float64=True
        )
        return answer_reference_call(function, header, body)

    def search_repairs(self, name: str, **request: Any) -> Packet:
        self.set_step(0)
        self.monitor.start_batch((), name)
        function = self._prepare_function(name, timed=False)
        return build_repair_report(function, self.loader.namespaces, self.set_step, **request), b""

    def _run_calls(
        self,
        name: str,
        calls: bytes,
        output_count: int,
        timed: bool,
        traced_indices: Collection[int],
        traces_lines: bool,
        timed_out_names: Collection[str],
        substitutes: Collection[str],
    ) -> Packet:
        function, monitor, output = self._prepare_function(name, timed), self.monitor, self.output
        columns: list[tuple[list[TypeDescriptor], list[bytes]]] = [
            ([], []) for _ in range(output_count)
        ]
        printed = []
        monitor.start_batch(timed_out_names, name)
        for callee in substitutes:
            monitor.substitutes[callee] = self.reference_client.create_substitute(
                callee, self.targets[callee], self.functions[callee], callee in self.tensor_names
            )
        output.text = ""
        for index, (args, kwargs) in enumerate(pickle.loads(calls)):
            self.set_step(index)
            is_traced = index in traced_indices
            call = (
                forbid_finite_differences(function, monitor, traces_lines)
                if is_traced
                else function
            )
            try:
                result = call(*args, **kwargs)
            except MemoryError:
                raise
            except BaseException as error:
                locations = tuple(extract_student_frames(error))[-MAX_FRAMES:]
                result = Raised.from_exception(error, get_error_message(error), locations)
            if monitor.violation:
                return {"rule": monitor.violation, "frames": monitor.violation_frames}, b""
            for value, (descriptors, chunks) in zip(split_outputs(result, output_count), columns):
                descriptors.append(encode_value(value, chunks))
            if output.text:
                printed.append((index, output.text))
                output.text = ""
        descriptor_texts = [encode_compact_json(descriptors) for descriptors, _ in columns]
        header = {
            "descriptors": descriptor_texts,
            "called": list(monitor.called),
            "printed": printed,
        }
        return header, b"".join([b"".join(chunks) for _, chunks in columns])

    def _prepare_function(self, name: str, timed: bool) -> Callable[..., Any]:
        function, driver, target = self.functions[name], self.drivers.get(name), self.targets[name]
        module = self.loader.modules[target.module]
        if takes_module(driver):  # the rules then apply to the whole call
            function, driver = bind_driver(driver, module, function), None
        if name in self.tensor_names:
            from grader.sandbox.worker.bans import forbid_autograd
            from grader.sandbox.worker.trials import run_trial

            if name in self.analytic_names:
                function = forbid_autograd(function, self.monitor)
            if self.requires_kernels:
                from grader.sandbox.worker.kernel_rules import require_kernels

                function = require_kernels(function, self.monitor, self.device)
            if timed:
                function = partial(run_trial, function, self.device)
        function = bind_driver(driver, module, function)
        return adapt_function(function, target, name in self.tensor_names, self.device)


def _load_drivers(source: str) -> dict[str, Any]:
    """An import of a name that the student lacks fails only the drivers that use it."""
    namespace: dict[str, Any] = {"__name__": "__main__", "__file__": DRIVERS_FILE}
    flags = __future__.annotations.compiler_flag
    for statement in ast.parse(source).body:
        for part in split_import(statement):
            with suppress(ImportError, AttributeError, NameError):
                exec(compile(ast.Module([part], []), DRIVERS_FILE, "exec", flags, True), namespace)
    return namespace


def extract_student_frames(error: BaseException) -> Iterator[SourceLocation]:
    traceback = error.__traceback__
    while traceback:
        if is_student_file(filename := traceback.tb_frame.f_code.co_filename):
            yield filename, traceback.tb_lineno or 0
        traceback = traceback.tb_next
