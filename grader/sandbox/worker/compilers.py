"""Triton and `torch.compile` in an isolated worker, which can start no process.

They write to the worker's private directory, and the parent process runs their programs.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from grader.sandbox.protocol import WorkerConfig

ProgramRunner = Callable[[list[str]], tuple[int, bytes]]  # returns the exit status and the output
INDUCTOR_VARIABLES = {
    "USER": "submission",  # a worker cannot read the user database
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # any more would be processes
    "TORCHINDUCTOR_VEC_ISA_OK": "1",  # its probe starts Python
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",  # a cache ends with its worker
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
}


def preload_compilers(config: WorkerConfig) -> None:
    """Do once, in the fork server, the slow steps that depend on no submission."""
    os.environ.update(INDUCTOR_VARIABLES)
    if "torch" in config.packages and config.device == "cpu":  # the headers would exceed the quota
        inductor_config: Any = import_module("torch._inductor.config")
        inductor_config.cpp_cache_precompile_headers = False
    if find_spec("triton") is None:
        return
    triton = import_module("triton")  # it finds its backends in metadata that no worker can read
    if config.device == "cuda":
        triton.knobs.runtime.interpret = False  # a submission may set TRITON_INTERPRET for a laptop
        import_module("triton.runtime.cache").triton_key()  # hashes the whole compiler
        with tempfile.TemporaryDirectory() as os.environ["TRITON_CACHE_DIR"]:
            driver = import_module("triton.backends.nvidia.driver").CudaDriver()  # runs gcc
        triton.runtime.driver.set_active(driver)


def redirect_compilers(directory: str, run_program: ProgramRunner | None) -> None:
    """Keep every cache in `directory`, and make `subprocess` call `run_program`, if any."""
    tempfile.tempdir = directory
    for name in ("TMPDIR", "TRITON_HOME", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
        os.environ[name] = directory
    if run_program is None:
        return

    def run(
        args: Sequence[Any], *, check: bool = False, **options: Any
    ) -> subprocess.CompletedProcess[Any]:
        status, data = run_program(list(map(os.fsdecode, args)))
        text = data.decode(errors="replace")
        if hasattr(options.get("stderr"), "fileno"):
            os.write(options["stderr"].fileno(), data)
        is_text = any(map(options.get, ("text", "encoding", "universal_newlines")))
        output = text if is_text else data
        process = subprocess.CompletedProcess(args, status, output, output)
        if check:
            process.check_returncode()
        return process

    def move_file(source: Any, destination: Any) -> None:
        """Copy instead. Renaming is denied, since it could hide an open file from the quota."""
        shutil.copyfile(source, destination)

    vars(subprocess).update(run=run, call=lambda args, **options: run(args, **options).returncode)
    vars(os).update(rename=move_file, replace=move_file)
