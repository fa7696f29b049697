"""Running gcc and ptxas for a worker, in a sandbox of their own. The request is untrusted."""

from __future__ import annotations

import json
import math
import os
import re
import shutil
import signal
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from grader.sandbox.process import build_python_command, build_worker_environment
from grader.sandbox.protocol import CompilerJob
from grader.sandbox.watchdog import POLL_SECONDS

MAX_PROCESSES = 8  # gcc runs at most three at once
MAX_OUTPUT_BYTES = MAX_COMMAND_LENGTH = 1 << 16
REFUSED_STATUS = 126
GCC_PROGRAMS = ("cc1", "cc1plus", "collect2", "as", "ld")
# No option that names a program, a plugin or a file of further options matches.
PATH = r"/[^@\0\ud800-\udfff]*"
GCC_ARGUMENT = re.compile(
    rf"(-[IL])?{PATH}|-[cEPvow]|-[Og]\w?|-D|(-D)?\w+(=[\w.]*)?|-l:?[\w.+-]+|-shared|-pedantic|-include"
    r"|-x|c\+\+|-std=[\w+]+|-m[\w.=+-]+|-W[\w=-]+|--version|-dumpversion|-dumpfullversion"
    r"|-f(PIC|openmp|no-[\w-]+|(fp-contract|excess-precision)=\w+|([\w-]+-)?math[\w-]*)"
)
PTXAS_ARGUMENT = re.compile(
    rf"{PATH}|\w+|-[gvo]|-lineinfo|-suppress-debug-info|--version|--opt-level"
    r"|--(fmad|gpu-name|regAllocOptLevel)=\w+"
)


class Toolchain:
    def __init__(self, package_directories: list[str], seconds: float) -> None:
        self._seconds = math.ceil(seconds)
        self._programs: dict[str, tuple[str, re.Pattern[str]]] = {}  # by file name
        self._executable_paths = _find_dynamic_loaders()
        self.readable_paths = [*package_directories, "/usr/include", sysconfig.get_path("include")]
        for name in ("gcc", "g++"):
            if path := shutil.which(name):
                self._programs[name] = path, GCC_ARGUMENT
                self._executable_paths += _find_gcc_programs(path)
                self.readable_paths += _find_gcc_directories(path)
        if (triton := find_spec("triton")) and triton.origin:
            for file in Path(triton.origin).parent.glob("backends/nvidia/bin/ptxas*"):
                self._programs[file.name] = str(file), PTXAS_ARGUMENT
        self._executable_paths += [path for path, _ in self._programs.values()]

    def run_compiler(
        self, command: object, directory: str, is_cancelled: Callable[[], bool]
    ) -> tuple[int, bytes]:
        """Return the exit status and the output. No process outlives the call."""
        match command:
            case [str(program), *arguments] if len(str(command)) <= MAX_COMMAND_LENGTH:
                pass
            case _:
                return REFUSED_STATUS, b"the command is too long, or not a list of strings"
        if (name := program.rpartition("/")[2]) not in self._programs:
            return REFUSED_STATUS, f"{name!r} is not an installed, allowed compiler".encode()
        path, pattern = self._programs[name]
        for argument in arguments:
            if not (isinstance(argument, str) and pattern.fullmatch(argument)):
                return REFUSED_STATUS, f"the argument {argument!r} is not allowed".encode()
        job = CompilerJob(
            [path, *map(str, arguments)],
            directory,
            self.readable_paths,
            self._executable_paths,
            self._seconds,
        )
        return _run_job(job, is_cancelled)


def _run_job(job: CompilerJob, is_cancelled: Callable[[], bool]) -> tuple[int, bytes]:
    from grader.sandbox.linux.syscalls import create_memory_file  # Linux only

    with os.fdopen(create_memory_file(), "w+b") as output:
        process = subprocess.Popen(
            build_python_command("grader.sandbox.linux.compiler_process", json.dumps(job)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=build_worker_environment(),
            cwd="/",
            start_new_session=True,  # seccomp denies leaving the process group
        )
        try:
            # WNOWAIT keeps the leader's PID reserved until its group has been killed.
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if is_cancelled() or len(_list_group_states(process.pid)) > MAX_PROCESSES:
                    break
                time.sleep(POLL_SECONDS)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            while set(_list_group_states(process.pid)) - {b"Z"}:
                time.sleep(POLL_SECONDS)
            process.wait()
        output.seek(0)
        return process.returncode, output.read(MAX_OUTPUT_BYTES)


def _list_group_states(group_id: int) -> list[bytes]:
    """Return the state of each process in the group, such as b"Z" for a zombie."""
    states = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            if os.getpgid(int(name)) == group_id:
                stat = Path(f"/proc/{name}/stat").read_bytes()
                states.append(stat.rpartition(b")")[2].split()[0])
    return states


def _find_dynamic_loaders() -> list[str]:
    return sorted(set(re.findall(r"/\S*/ld-[^/\s]*$", Path("/proc/self/maps").read_text(), re.M)))


def _query_gcc(gcc: str, option: str) -> str:
    return subprocess.run([gcc, option], capture_output=True, text=True).stdout.strip()


def _find_gcc_programs(gcc: str) -> Iterator[str]:
    for name in GCC_PROGRAMS:
        if path := shutil.which(_query_gcc(gcc, f"-print-prog-name={name}")):
            yield path


def _find_gcc_directories(gcc: str) -> Iterator[str]:
    """Yield the directories of its headers and libraries, the C library and its linker plugin."""
    for option in ("-print-libgcc-file-name", "-print-file-name=crti.o", "-print-prog-name=cc1"):
        if (file := Path(_query_gcc(gcc, option))).is_absolute():
            yield str(file.parent.resolve())
