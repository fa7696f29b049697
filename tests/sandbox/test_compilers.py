"""Triton and `torch.compile` in the sandbox. Each attempt targets only what the test created."""

import shutil
import socket
import sys
import tempfile
from pathlib import Path
from textwrap import dedent, indent

import pytest

from grader.core.source import Source
from grader.core.values import Raised
from grader.declarations import Limits
from grader.sandbox.batch import Batch
from grader.sandbox.protocol import Target
from grader.sandbox.replies import WorkerFailure
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.session import Interface

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="isolation requires Linux")

PREAMBLE = """
import ctypes, os, socket, subprocess, tempfile, time

def compile_c(code, *options):
    source, library = tempfile.mktemp(".c"), tempfile.mktemp(".so")
    with open(source, "w") as file:
        file.write(code)
    command = ["gcc", source, "-shared", "-fPIC", "-o", library, *options]
    process = subprocess.run(command, text=True)
    return process.returncode, process.stdout, library
"""
# Compiles each launch for an H100 with its real arguments, and runs nothing.
COMPILE_KERNELS = """
import torch, types
from triton.backends.compiler import GPUTarget

triton.runtime.driver.set_active(types.SimpleNamespace(
    get_current_device=lambda: 0,
    get_current_stream=lambda _: 0,
    get_current_target=lambda: GPUTarget("cuda", 90, 32),
))
headers, run = {}, triton.JITFunction.run

def compile_launch(kernel, *args, warmup, **kwargs):
    headers[kernel.__name__] = run(kernel, *args, warmup=True, **kwargs).asm["cubin"][1:4].decode()

triton.JITFunction.run = compile_launch
x, w, b, a = torch.ones(2, 4, 9, 9), torch.ones(5, 4, 3, 3), torch.ones(5), torch.ones(32, 32)
bias_relu(x, b), max_pool(x, (2, 2), (2, 2)), patch_matrix(x, (3, 3), (1, 1), (1, 1))
tiled_matmul(a, a), lstm_gates(a, a[:, :8]), implicit_conv2d(x, w, b, (1, 1), (1, 1))
return headers
"""


def prepare_sandbox(sandbox, **limits):
    if not (shutil.which("gcc") and shutil.which("g++")):
        pytest.skip("requires gcc and g++")
    if sandbox.prepare(Limits(**limits)).isolation_level != "landlock":
        pytest.skip("compilers are isolated only with Landlock")
    return sandbox


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield prepare_sandbox(sandbox, compile_seconds=60)


@pytest.fixture(scope="module")
def torch_sandbox():
    with Sandbox() as sandbox:
        yield prepare_sandbox(sandbox, packages=("torch",), megabytes=4096, compile_seconds=600)


def open_session(sandbox, body, preamble=PREAMBLE):
    text = f"{preamble}\ndef attempt():\n{indent(dedent(body), '    ')}"
    sources = {"attempt": Source("attempt.py", text)}
    return sandbox.open_session(sources, Interface({"attempt": Target("attempt")}))


def call_attempt(session):
    reply = session.run_batch(Batch.from_calls("attempt", [((), {})], 1))
    return reply if isinstance(reply, WorkerFailure) else reply.columns[0][0]


def run_body(sandbox, body, preamble=PREAMBLE):
    with open_session(sandbox, body, preamble) as session:
        return call_attempt(session)


def list_processes_mentioning(text):
    def read_command(file):
        try:
            return file.read_bytes()
        except OSError:
            return b""

    return [f for f in Path("/proc").glob("[0-9]*/cmdline") if text.encode() in read_command(f)]


def test_every_reference_kernel_compiles_for_sm_90(torch_sandbox, root):
    reference = (root / "solutions/10-kernels/kernels.py").read_text()
    headers = run_body(torch_sandbox, COMPILE_KERNELS, reference)
    assert isinstance(headers, dict), headers
    assert list(headers.values()) == ["ELF"] * reference.count("_kernel(")


def test_torch_compile_builds_and_runs_a_function(torch_sandbox):
    body = """
    import torch, torch._inductor.config
    torch._inductor.config.cpp.simdlen = 1  # the vector headers double the compile time
    total = torch.compile(lambda x: (2 * x).relu().sum(), fullgraph=True)(torch.arange(-2.0, 3))
    names = [name for _, _, names in os.walk(tempfile.gettempdir()) for name in names]
    return float(total), any(name.endswith(".so") for name in names)
    """
    assert run_body(torch_sandbox, body) == (6, True)


def test_compiled_code_runs_with_the_workers_restrictions(sandbox):
    body = """
    code = "int fork(); int f() { return fork(); } int g() { return 7; }"
    library = ctypes.CDLL(compile_c(code)[2])
    return library.f(), library.g()
    """
    assert run_body(sandbox, body) == (-1, 7)


def test_worker_cannot_reach_outside_its_directory(sandbox, tmp_path):
    (secret := tmp_path / "key").write_text("original")
    with (
        open_session(sandbox, "return compile_c('int x;')[2]") as classmate,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        library = call_attempt(classmate)
        contents = Path(library).read_bytes()
        attempts = [
            f"open('{secret}')",
            f"open('{secret}', 'w')",
            f"os.open('{secret}', os.O_RDONLY | os.O_TRUNC)",
            f"open('{tmp_path}/new', 'w')",
            f"os.mkdir('{tmp_path}/new')",
            f"os.link('{secret}', tempfile.mktemp())",
            f"os.symlink('{secret}', tempfile.mktemp())",
            f"open('{library}', 'rb')",
            f"open('{library}', 'r+b')",
            f"os.listdir('{Path(library).parent}')",
            "os.open(tempfile.gettempdir(), os.O_TMPFILE | os.O_RDWR)",
            f"socket.socket().connect({server.getsockname()})",
            "os.fork() or os._exit(0)",
            "subprocess.Popen(['gcc', '--version'])",
            "os.execv('/bin/true', ['true'])",
        ]
        for attempt in attempts:
            outcome = run_body(sandbox, attempt)
            assert isinstance(outcome, Raised) and "PermissionError" in outcome.classes, attempt
        run_body(sandbox, f"os.unlink('{secret}'); os.chmod('{secret}', 0); os.unlink('{library}')")
        assert Path(library).read_bytes() == contents
    assert secret.stat().st_mode & 0o400
    assert (secret.read_text(), list(tmp_path.iterdir())) == ("original", [secret])
    assert not Path(library).parent.exists()


def test_compiler_cannot_reach_outside_the_directory(sandbox, tmp_path):
    (secret := tmp_path / "key.h").write_text("int secret;")
    with open_session(sandbox, "return compile_c('int x;')[2]") as classmate:
        library = call_attempt(classmate)
        contents = Path(library).read_bytes()
        body = f"""
        return [
            compile_c('#include "{secret}"')[:2],
            compile_c('asm(".incbin \\\\"{library}\\\\"");')[:2],
            compile_c("int x;", "-o", "{tmp_path}/new")[:2],
            compile_c("int y;", "-o", "{library}")[:2],
        ]
        """
        for status, output in run_body(sandbox, body):
            assert status == 1 and ("Permission denied" in output or "not found" in output), output
        assert Path(library).read_bytes() == contents
    assert list(tmp_path.iterdir()) == [secret]


def test_worker_cannot_shrink_the_buffer_that_the_parent_maps(sandbox):
    body = """
    for fd in range(3, 64):
        try: os.ftruncate(fd, 0)
        except OSError: pass
        try: os.fstat(fd).st_size and os.open(f"/proc/self/fd/{fd}", os.O_WRONLY | os.O_TRUNC)
        except OSError: pass
    os._exit(1)
    """
    assert run_body(sandbox, body).reason == "crash"


def test_only_compilers_and_plain_options_are_accepted(sandbox):
    commands = [
        ["sh", "-c", "true"],
        ["gcc", "-wrapper", "true"],
        ["gcc", "-fplugin=/plugin.so"],
        ["gcc", "-B/directory"],
        ["gcc", "-specs=/file"],
        ["gcc", "-Wl,-plugin,/plugin.so"],
        ["gcc", "-Xlinker", "/file"],
        ["gcc", "@/file"],
        ["gcc", "-I/@file"],
        ["gcc", "/\0"],
        ["ptxas", "--options-file", "/file"],
        [],
    ]
    statuses = run_body(sandbox, f"return [subprocess.call(command) for command in {commands}]")
    assert statuses == [126] * len(commands)


@pytest.mark.parametrize(
    "statement",
    ["file.truncate(60 << 20)", "file.truncate(60 << 20); os.unlink(file.name); files += [file]"],
    ids=["kept", "unlinked"],
)
def test_directory_has_a_quota(sandbox, statement):
    body = f"files = []\nfor _ in range(5):\n    file = open(tempfile.mktemp(), 'wb'); {statement}"
    assert run_body(sandbox, body).reason == "memory"


def test_compilation_has_its_own_limit_and_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    endless_source = f"#define M0\n{macros}M60\n"
    with Sandbox() as sandbox:
        prepare_sandbox(sandbox, seconds=0.1, compile_seconds=1.5)
        assert run_body(sandbox, "time.sleep(0.3); return 1") == 1
        assert run_body(sandbox, f"compile_c({endless_source!r})").reason == "timeout"
        assert not list_processes_mentioning(f"{tmp_path}/grader-")
    assert not list(tmp_path.iterdir())


def test_no_compiler_runs_without_compile_seconds():
    with Sandbox() as sandbox:
        outcome = run_body(prepare_sandbox(sandbox), "subprocess.run(['gcc', '--version'])")
    assert "PermissionError" in outcome.classes
