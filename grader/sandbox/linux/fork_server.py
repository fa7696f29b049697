"""The fork server, which imports the allowed packages once and forks isolated workers on request.

It is a new interpreter, not a fork of the parent process, and never reads a submission or an input.
"""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import signal
import socket
from contextlib import suppress
from typing import NoReturn

if __name__ == "__main__":
    gc.disable()  # until the imports end, since they create little garbage

from grader.sandbox.linux import seccomp
from grader.sandbox.linux.isolation import Isolation
from grader.sandbox.protocol import MAX_MESSAGE_BYTES, SECCOMP_ONLY, WorkerConfig
from grader.sandbox.worker.compilers import preload_compilers, redirect_compilers
from grader.sandbox.worker.imports import ImportRule, import_packages, preload_allowed_modules
from grader.sandbox.worker.serve import Worker
from grader.sandbox.worker.warm_up import warm_up_worker


def main() -> None:
    parent = socket.socket(fileno=0)
    _warm_up()  # while the parent process is still loading the answer key
    if not (message := parent.recv(MAX_MESSAGE_BYTES)):
        return
    config = WorkerConfig(*json.loads(message))
    allowed_packages = import_packages(config)
    if config.compile_seconds:
        preload_compilers(config)
    isolation = Isolation(config, allowed_packages)
    if isolation.level == SECCOMP_ONLY:
        preload_allowed_modules()
    ImportRule(config.packages, allowed_packages).enforce()
    gc.freeze()  # a collection in a fork would copy every page that it visits
    gc.set_threshold(20_000)  # and a batch of inputs is thousands of objects, none of them garbage
    gc.enable()
    reply = {"level": isolation.level, "readable": isolation.readable_directories}
    parent.send(json.dumps(reply).encode())
    # A worker is reaped only once released, so that the parent never signals a reused PID.
    released_pids: list[int] = []
    while True:
        request, fds, _, _ = socket.recv_fds(parent, MAX_MESSAGE_BYTES, 3)
        if not request:
            for pid in released_pids:
                os.waitpid(pid, 0)
            return
        if fds:
            if (pid := os.fork()) == 0:
                parent.detach()
                _run_worker(fds, isolation, json.loads(request))
            for fd in fds:
                os.close(fd)
            parent.send(str(pid).encode())
        else:
            released_pids.append(int(request))
        released_pids = [pid for pid in released_pids if not os.waitpid(pid, os.WNOHANG)[0]]


def _warm_up() -> None:
    seccomp.import_libseccomp()
    warm_up_worker()


def _run_worker(fds: list[int], isolation: Isolation, private_directory: str) -> NoReturn:
    try:
        for standard_fd, fd in enumerate(fds):
            os.dup2(fd, standard_fd)
            os.close(fd)
        worker = Worker(isolation.config.device)
        # On a timeout, ForkedProcess.interrupt requests a traceback with this signal.
        faulthandler.register(signal.SIGUSR1, worker.status_fd, all_threads=False)
        isolation.apply(private_directory)
        if private_directory:
            redirect_compilers(private_directory, worker.run_compiler if isolation.filter else None)
        worker.serve()
    finally:
        os._exit(1)


if __name__ == "__main__":
    with suppress(ConnectionError):  # the parent process has exited
        main()
    os._exit(0)  # skips finalisation; PR_SET_PDEATHSIG kills the workers
