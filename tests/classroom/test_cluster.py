import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

TIMED_COURSE = {
    "assignments/01-toy/toy.py": "def square(x):\n    raise NotImplementedError\n",
    "assignments/01-toy/anchors.py": "def square(x):\n    return x @ x\n",
    "solutions/01-toy/toy.py": "def square(x):\n    return x @ x\n",
    "assignments/01-toy/checks.py": """
from grader import Limits, Noise, exercise

limits = Limits(packages=("torch", "numpy"), megabytes=3072)

@exercise(points=100, cases=4, tensors=True)
def square(draw, reference):
    return {"x": draw.array(2, 2)}

square.workload("256 wide", flops=2 * 256**3, x=Noise((256, 256), 1 / 16))
""",
}


class DaskCluster:
    """A real scheduler and workers on loopback, each with its own home directory."""

    def __init__(self, directory, wait_until):
        self.directory, self.wait_until, self.processes = directory, wait_until, []
        file = directory / "scheduler.json"
        self._start_process("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start_worker(self, *options):
        process = self._start_process(
            "worker", self.address, "--nthreads", "2", "--no-nanny", *options
        )
        self.wait_until(lambda: "Registered to" in (process.home / "log").read_text())
        return process

    def _start_process(self, *arguments):
        (home := self.directory / f"node{len(self.processes)}").mkdir()
        loopback_options = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback_options],
                cwd=home,
                env={k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "GRADER_"))}
                | {"HOME": str(home), "DASK_TEMPORARY_DIRECTORY": str(home)},
                stdout=log,
                stderr=log,
            )
        process.home = home
        self.processes.append(process)
        return process


@pytest.fixture(scope="module")
def dask(tmp_path_factory, wait_until):
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"), wait_until)
    try:
        cluster.first_worker = cluster.start_worker()
        yield cluster
    finally:
        for process in cluster.processes:
            with suppress(ProcessLookupError):
                process.kill()
            process.wait()


def test_a_cluster_grades_and_isolates_like_the_local_executor(
    dask, grader, make_correct_source, write_files, wait_until, find_processes, tmp_path
):
    private = write_files(tmp_path, {"private": "answers"}) / "private"
    files = {
        "a.py": make_correct_source("conv"),
        "b.py": make_correct_source("conv")
        + "\ndef conv2d_backward(dout, x, w, *_):\n    return x, w, 0\n",
        "c.py": f"def conv2d_forward(*_):\n    return open('{private}').read()\n",
        "d.pdf": "",
        "e.py": make_correct_source("conv")
        + "\ndef conv2d_forward(x, *_):\n    return x[:0]\n_backward = conv2d_backward\n"
        + "def conv2d_backward(dout, x, w, *a):\n"
        + "    out = conv2d_forward(x, w, w[:, 0, 0, 0], *a)\n"
        + "    return _backward(dout.reshape(out.shape), x, w, *a)\n",
    }
    write_files(tmp_path / "class", files)
    local = grader("grade", "conv", "class", "--out", "here", "--json").json()
    remote = grader("grade", "conv", "class", "--out", "far", "--json", "--cluster", dask.address)
    assert remote.json() == local
    assert local[4]["exercises"][1]["status"] == "passed"  # with the reference's conv2d_forward
    assert "PermissionError" in local[2]["exercises"][0]["message"]
    wait_until(lambda: list(find_processes(dask.first_worker.home)) == [dask.first_worker.pid])
    wait_until(lambda: not list(dask.first_worker.home.rglob("*.py")))


def test_a_cluster_grades_a_package_like_the_local_executor(
    dask, grader, package_course, make_package_files, write_files, tmp_path
):
    write_files(tmp_path / "class/s1", make_package_files())
    write_files(
        tmp_path / "class/s2", make_package_files(("= (dout", "= -(dout"), ("::stride", "::2"))
    )
    command = ("grade", "mini", "class", "--json", "--course", package_course)
    remote = grader(*command, "--out", "remote", "--cluster", dask.address).json()
    assert [result["score"] for result in remote] == [100, 72]
    assert remote == grader(*command, "--out", "local").json()


def test_killing_a_worker_loses_no_result(
    dask, grade_class, sources_by_score, wait_until, find_processes
):
    workers = [dask.first_worker, dask.start_worker()]
    files = {f"s{n}.py": "import time\ntime.sleep(0.4)\n" + sources_by_score[60] for n in range(8)}
    with ThreadPoolExecutor() as pool:
        run = pool.submit(grade_class, files, "--cluster", dask.address)
        # Dask may assign every task to one worker. A busy one has four processes: itself,
        # a fork server and two submissions.
        killed_worker, *_ = wait_until(
            lambda: [w for w in workers if len(find_processes(w.home)) >= 4]
        )
        killed_worker.send_signal(signal.SIGKILL)
    (dask.first_worker,) = (
        start_worker for start_worker in workers if start_worker is not killed_worker
    )
    assert list(run.result().scores.values()) == [60] * 8
    wait_until(lambda: not find_processes(killed_worker.home))


def test_a_timed_run_uses_gpu_workers_and_reuses_reference_ratios(
    dask, grade_class, write_files, tmp_path
):
    course, gpu_worker = (
        write_files(tmp_path / "timed", TIMED_COURSE),
        dask.start_worker("--resources", "GPU=1"),
    )
    files = {"a.py": "def square(x):\n    return x\n"}
    first_worker = grade_class(files, "--cluster", dask.address, course=course)
    if "too busy" in first_worker.stderr:
        pytest.skip("the machine is too busy to time on")
    assert first_worker.scores == {"a": 0} and "Marking on 1 worker" in first_worker.stderr
    assert list(gpu_worker.home.rglob("locks/*")) and not list(
        dask.first_worker.home.rglob("locks/*")
    )

    run = json.loads((run_file := tmp_path / "marks" / "run.json").read_text())
    assert run["paces"]["square"] > 0
    run_file.write_text(json.dumps(run | {"paces": {"square": 1e-6}}))
    files = {"b.py": TIMED_COURSE["solutions/01-toy/toy.py"]}
    second = grade_class(files, "--cluster", dask.address, course=course)
    if second.scores["b"] is None and "nois" in second.rows["b"]["notes"]:
        pytest.skip("the machine is too busy to time on")
    assert second.scores["b"] == 40  # the reference itself is slow relative to that ratio


def test_an_invalid_scheduler_address_is_reported(grade_class, sources_by_score):
    process = grade_class({"a.py": sources_by_score[100]}, "--cluster", "nonsense://127.0.0.1")
    assert process.returncode == 2 and "No Dask scheduler" in process.stderr
