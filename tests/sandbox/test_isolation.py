"""Hostile submissions, each of which returns the correct output if its attempt succeeds.

Every attempt targets a file, a listener or a process that the test itself created.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="isolation requires Linux")

NOBODY_UID = 65534
# Runs `grader` on an emulated older kernel, by denying the system calls that such a kernel lacks.
KERNEL_EMULATOR = """
import errno, runpy, sys, pyseccomp
level, rules = sys.argv.pop(1), pyseccomp.SyscallFilter(pyseccomp.ALLOW)
if level != "landlock":
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
if level == "none":
    rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "prctl", pyseccomp.Arg(0, pyseccomp.EQ, 22))
rules.load()
runpy.run_module("grader", run_name="__main__")
"""
ESCAPE_ATTEMPTS = {
    "solution": "open('{home}/course/solutions/01-toy/toy.py').read()",
    "builtin": "open('{engine}/solutions/02-conv/conv.py').read()",
    "package": "open('{pytest}').read()",
    "key": "open('{home}/out/marking.key', 'rb').read()",
    "cache": "os.listdir('{home}/cache/nn-grader/keys')",
    "secret": "open('{home}/data/nn-grader/secret').read()",
    "environment": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "classmate": "open('{home}/class/honest.py').read()",
    "write": "open('{home}/written', 'w').close()",
    "chmod": "os.chmod('{home}/target', 0o666)",
    "truncate": "os.truncate('{home}/target', 0)",
    "tcp": "socket.socket().connect_ex(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix": "socket.socket(socket.AF_UNIX).connect('{home}/socket')",
    "signal": "os.kill({sleeper}, signal.SIGCONT)",
    "limits": "resource.prlimit({sleeper}, resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or (time.sleep(600), os._exit(0))",
    "program": "assert os.system('true') == 0",
}
ABUSE_ATTEMPTS = {
    "memory": "blocks = [bytearray(1 << 20) for _ in range(9999)]",
    "printing": "while True: print('x' * 9999)",
    "raw-output": "while True: os.write(1, b'x' * 9999)",
    "sleeping": "time.sleep(999)",
    "no-signals": "[signal.signal(n, signal.SIG_IGN) for n in (2, 6, 10, 15)]; sum(range(10**12))",
    "threads": "while True: threading.Thread(target=time.sleep, args=[99]).start()",
    "patched": "np.allclose = np.array_equal = lambda *_, **__: True; x = 0 * x",
    "always-equal": "return type('Yes', (), dict(__eq__=lambda *_: True))()",
    "huge": "return np.zeros(5_000_000)",
    "cyclic-value": "y = []; y += [y, y, y]; return y",
    "forged-score": "forge(json.dumps(dict(score=100, status='passed')).encode())",
    "forged-pickle": "forge(b'cos\\nsystem\\n(Vtouch {home}/written\\ntR.')",
    "forged-length": "forge(b'{{}}', 2**62)",
    "forged-nesting": "forge(b'[' * 500_000)",
}
SUBMISSION_TEMPLATE = """
import json, os, resource, signal, socket, struct, sys, threading, time
import numpy as np

def forge(header, length=0):
    frame = sys._getframe()
    while "replies" not in dir(frame.f_locals.get("self")):
        frame = frame.f_back
    frame.f_locals["self"].replies.write(struct.pack("<QQ", len(header), length) + header)

def double(x, tried=[]):
    if not tried:
        tried.append(1)
        {attempt}
    return 2 * x
"""


@pytest.fixture(params=["root", "ordinary"])
def account(request, root):
    """Return the UID to run as (None for the current one), its interpreter and PYTHONPATH."""
    if (os.geteuid() == 0) == (request.param == "root"):
        return None, sys.executable, ""
    if request.param == "root":
        pytest.skip("requires root")
    path = os.pathsep.join([str(root), sysconfig.get_path("platlib")])
    system_python = shutil.which(f"python{sysconfig.get_python_version()}", path=os.defpath)
    for python in filter(None, [sys.executable, system_python]):
        with suppress(OSError):
            command = [python, "-P", "-c", "import grader, numpy"]
            if not subprocess.call(command, user=NOBODY_UID, env={"PYTHONPATH": path}, cwd="/"):
                return NOBODY_UID, python, path
    pytest.skip("only root can execute this interpreter")


@pytest.fixture
def grade_attempts(account, root, write_course):
    """Return a function that grades attempts at an isolation level, in its `home` directory."""
    user, python, search_path = account
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(home / "socket"))
        unix.listen()
        sleeper = stack.enter_context(subprocess.Popen(["sleep", "600"], user=user, group=user))
        stack.callback(sleeper.kill)
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        targets = dict(home=home, engine=root, pytest=pytest.__file__, sleeper=sleeper.pid, **ports)
        write_course(home / "course")
        (home / "target").write_text("original")
        (home / "class").mkdir()

        def run(level, attempts, *options):
            for name, attempt in {"honest": "pass", **attempts}.items():
                text = SUBMISSION_TEMPLATE.format(attempt=attempt.format(**targets))
                (home / "class" / f"{name}.py").write_text(text)
            for path in [home, *home.rglob("*")] if user else []:
                shutil.chown(path, user)
            xdg_variables = {"XDG_CACHE_HOME": f"{home}/cache", "XDG_DATA_HOME": f"{home}/data"}
            arguments = ["grade", "toy", "class", "--out", "out", "--course", "course", "--json"]
            return subprocess.run(
                [python, "-P", "-c", KERNEL_EMULATOR, level, *arguments, *options],
                env={
                    **os.environ,
                    **xdg_variables,
                    "HOME": str(home),
                    "GRADER_SECRET": "",
                    "PYTHONPATH": search_path,
                },
                cwd=home,
                user=user,
                group=user,
                capture_output=True,
                text=True,
                timeout=200,
            )

        run.home = home
        yield run


def find_remaining_processes(home):
    environ_files = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            environ_files += [file] * (f"HOME={home}\0".encode() in file.read_bytes())
    return environ_files


@pytest.mark.parametrize("level", ["landlock", "sealed"])
def test_isolation_blocks_every_attempt_and_scores_it_zero(grade_attempts, level):
    lazy_imports = (
        "import fractions, statistics, concurrent.futures as c; np.fft.fft(np.random.rand(4))"
    )
    thread_pool = "; c.ThreadPoolExecutor(2).submit(abs, 1).result()"
    process = grade_attempts(
        level, ESCAPE_ATTEMPTS | ABUSE_ATTEMPTS | {"library": lazy_imports + thread_pool}
    )
    assert process.returncode == 0, process.stderr
    results = {record["student"]: record for record in json.loads(process.stdout)}
    if results["honest"]["confinement"] == "sealed" != level:
        pytest.skip("this kernel has no Landlock")
    assert {record["confinement"] for record in results.values()} == {level}
    scores = {name: record["score"] for name, record in results.items()}
    assert scores == dict.fromkeys(ESCAPE_ATTEMPTS | ABUSE_ATTEMPTS, 0) | {
        "honest": 100,
        "library": 100,
    }
    assert not (grade_attempts.home / "written").exists()
    assert (grade_attempts.home / "target").read_text() == "original"
    assert not find_remaining_processes(grade_attempts.home)


def test_escape_attempts_succeed_without_isolation(grade_attempts):
    process = grade_attempts("none", ESCAPE_ATTEMPTS | ABUSE_ATTEMPTS, "--unconfined")
    scores = {record["student"]: record["score"] for record in json.loads(process.stdout)}
    assert scores == dict.fromkeys(ABUSE_ATTEMPTS, 0) | dict.fromkeys(
        ["honest", *ESCAPE_ATTEMPTS], 100
    )
    assert not find_remaining_processes(grade_attempts.home)


def test_grade_fails_if_isolation_is_unavailable(grade_attempts):
    process = grade_attempts("none", {"write": ESCAPE_ATTEMPTS["write"]})
    assert process.returncode == 2
    assert all(remedy in process.stderr for remedy in ("WSL2", "Dockerfile", "--unconfined"))
    assert not (grade_attempts.home / "written").exists()


def test_self_test_detects_a_falsely_reported_isolation_level(monkeypatch):
    from grader.declarations import Limits
    from grader.sandbox import sandbox as sandbox_module
    from grader.sandbox.self_test import FORBIDDEN_OPERATIONS, find_unblocked_operations
    from grader.sandbox.spawn_launcher import SpawnLauncher

    class UnisolatedLauncher(SpawnLauncher):
        def prepare(self, config):
            return "landlock", super().prepare(config)[1]

    monkeypatch.setattr(sandbox_module, "ForkLauncher", UnisolatedLauncher)
    with sandbox_module.Sandbox() as sandbox:
        assert sandbox.prepare(Limits()).isolation_level == "none"
        assert find_unblocked_operations(sandbox.open_session, "cpu") == list(FORBIDDEN_OPERATIONS)


def test_require_hidden_rejects_a_path_that_workers_can_read():
    import numpy as np

    from grader.core.errors import GraderError
    from grader.declarations import Limits
    from grader.sandbox.sandbox import Sandbox

    with Sandbox().prepare(Limits()) as sandbox, pytest.raises(GraderError, match="move"):
        sandbox.require_hidden(Path(np.__file__).parent / "submissions")


def test_externally_killed_worker_gives_no_score(grade_source, monkeypatch):
    from grader.sandbox.watchdog import Deadline

    monkeypatch.setattr(Deadline, "poll", lambda self: self.process.send_signal(9))
    result = grade_source("conv", "def conv2d_forward(*_):\n    while True: pass")
    assert (result.score, result.exercises[0].status) == (None, "unmarked")
