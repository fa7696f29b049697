"""Selecting the device for an assignment's tensors, without importing PyTorch."""

from __future__ import annotations

import json
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.sandbox.process import build_python_command, build_worker_environment

GPU_DEVICE_FILES = ("/dev/nvidiactl", "/dev/dxg")  # the second is WSL2's


class Device(NamedTuple):
    kind: str = "cpu"
    name: str = ""


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def select_device(requested: str) -> Device:
    """Resolve `requested`, a device kind or "auto". Raise GraderError if it is unavailable."""
    gpus = {} if requested == "cpu" else _probe_gpus()
    if requested == "cpu" or (requested == "auto" and not gpus):
        return Device("cpu", _get_processor_name())
    kind = next(iter(gpus)) if requested == "auto" else requested
    if kind not in gpus:
        raise GraderError(f"PyTorch finds no {kind} device here: use --device cpu, or auto.")
    return Device(kind, gpus[kind])


def _probe_gpus() -> dict[str, str]:
    """Return the name of each usable GPU, by device kind."""
    if sys.platform == "linux" and not any(Path(path).exists() for path in GPU_DEVICE_FILES):
        return {}
    command = build_python_command("grader.sandbox.worker.gpu_probe")
    probe = subprocess.run(command, env=build_worker_environment(), capture_output=True, text=True)
    if probe.returncode:
        raise GraderError("PyTorch fails when asked for a GPU: use --device cpu, or reinstall it.")
    gpus: dict[str, str] = json.loads(probe.stdout.splitlines()[-1])
    return gpus


def _get_processor_name() -> str:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()
