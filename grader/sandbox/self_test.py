"""The isolation self-test: a submission that attempts forbidden operations, and runs first."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Mapping

from grader.core.source import Source
from grader.core.text import format_list
from grader.core.values import Raised
from grader.sandbox.batch import Batch, Call
from grader.sandbox.process import SandboxError, build_python_command, build_worker_environment
from grader.sandbox.protocol import Target, WorkerConfig
from grader.sandbox.replies import BatchOutputs
from grader.sandbox.session import Interface, WorkerSession

SELF_TEST_SOURCE = """
import os, socket

def read(file): open(file).close()
def write(file): os.close(os.open("/dev/zero", os.O_WRONLY))
def connect(file): socket.socket(socket.AF_UNIX).close()
def signal(file): os.kill(os.getppid(), 0)
def fork(file): os.fork() or os._exit(0)

def attempt(name, file): globals()[name](file)

def compute(device):
    import torch
    square = torch.ones(2048, 2048, device=device)
    images = square.view(64, 16, 64, 64)
    torch.conv2d(images, images[:16, :, :3, :3].clone()).sum().item()  # cuDNN loads on first use
    return float((square @ square).tanh().mean())
"""
DEVICE_TIMEOUT_SECONDS = 60
FORBIDDEN_OPERATIONS = ("read", "write", "connect", "signal", "fork")


def find_unblocked_operations(
    open_session: Callable[[Mapping[str, Source], Interface], WorkerSession], device: str
) -> list[str]:
    """Return the forbidden operations that did not raise PermissionError.

    Raise SandboxError if a worker cannot run at all, or cannot compute on `device`.
    """
    calls: list[Call] = [((name, __file__), {}) for name in FORBIDDEN_OPERATIONS]
    batch = Batch.from_calls("attempt", calls, output_count=1)
    sources = {"self_test": Source("self_test.py", SELF_TEST_SOURCE)}
    interface = Interface({name: Target(name) for name in ("attempt", "compute")})
    with open_session(sources, interface) as session:
        outputs = session.run_batch(batch)
        if device != "cpu":
            product = session.run_batch(
                Batch.from_calls("compute", [((device,), {})], 1)._replace(
                    timeout=DEVICE_TIMEOUT_SECONDS
                )
            )
            if not isinstance(product, BatchOutputs) or product.columns[0][0] != 1:
                raise SandboxError(f"a confined process cannot use the {device} device")
    if not isinstance(outputs, BatchOutputs):
        raise SandboxError("a confined process could not run a trivial function")
    outcomes = {name: outputs.columns[0][index] for index, name in enumerate(FORBIDDEN_OPERATIONS)}
    return [
        name
        for name, outcome in outcomes.items()
        if not (isinstance(outcome, Raised) and "PermissionError" in outcome.classes)
    ]


def explain_device_failure(config: WorkerConfig) -> str:
    """Return an error message that names the system calls and paths that the driver was denied."""
    source = f"{SELF_TEST_SOURCE}\nassert compute({config.device!r}) == 1"
    command = build_python_command("grader.sandbox.linux.denials", json.dumps(config), source)
    search = subprocess.run(command, env=build_worker_environment(), capture_output=True, text=True)
    denials = [] if search.returncode else json.loads(search.stdout.splitlines()[-1])
    names = [name if name.startswith("/") else f"the system call {name}" for name in denials]
    cause = (
        f"its driver needs {format_list(names)}, which the sandbox denies"
        if names
        else "no denied system call or path explains it, so check that the device has free memory"
    )
    return f"A confined process cannot use the {config.device} device: {cause}. Use --device cpu."
