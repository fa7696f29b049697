"""Speed checks, on each available device. No assertion depends on the machine's speed."""

import math
import os
import socket
import sys
import time
from dataclasses import replace
from textwrap import dedent, indent

import pytest

from grader.core.errors import GraderError
from grader.core.locks import LockTimeoutError, lock_file
from grader.core.source import Source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.speed import benchmark, scoring
from grader.grading.submission.selection import Submission
from grader.sandbox.devices import select_device
from grader.sandbox.sandbox import Sandbox

ARGUMENTS = {
    "fast_conv2d": "x, w, b, stride, padding",
    "fast_conv2d_backward": "dout, x, w, stride, padding",
    "fast_lstm": "x, h0, c0, W, b",
}


def is_device_available(device):
    try:
        return bool(select_device(device))
    except GraderError:
        return False


@pytest.fixture(scope="module", params=["cpu", "cuda", "mps"])
def speed_grader(request):
    if not is_device_available(request.param):
        pytest.skip(f"there is no {request.param} device")
    assignment = Course.get_installed().get_assignment("speed")
    with Sandbox() as sandbox:
        speed_grader = Grader(assignment, load_key(assignment), sandbox, request.param)
        speed_grader.speed_scorer.reference_ratios = dict.fromkeys(ARGUMENTS, 1.0)
        yield speed_grader


@pytest.fixture(autouse=True)
def shorten_benchmark(monkeypatch):
    overrides = dict(
        PAIR_COUNT=3,
        MAX_ATTEMPTS=1,
        MAX_STANDARD_ERROR=math.inf,
        MAX_SLOWDOWN=math.inf,
        MAX_GPU_SLOWDOWN=math.inf,
    )
    for name, value in overrides.items():
        monkeypatch.setattr(benchmark, name, value)


@pytest.fixture
def grade_body(speed_grader, make_correct_source):
    """Return a function that grades `body`. In it, `correct` is a correct implementation and
    `timed` is true in a timed trial.
    """

    def grade(name, body, preamble="", only=None):
        text = (
            f"{make_correct_source('speed', style='product')}\n"
            f"import threading, time\ncorrect = {name}\n"
            f"{dedent(preamble)}\ndef {name}({ARGUMENTS[name]}):\n    timed = x.numel() > 10_000\n"
            f"    arguments = {ARGUMENTS[name]}\n{indent(dedent(body), '    ')}"
        )
        result = speed_grader.grade(
            Submission("speed", Source("speed.py", text), {}), only or [name]
        )
        assert result.device == speed_grader.sandbox.device.kind
        return result.exercises if only else result.exercises[0]

    return grade


def test_device_works_under_isolation(speed_grader):
    assert (speed_grader.sandbox.isolation_level != "none") == (sys.platform == "linux")


@pytest.mark.parametrize("name", ARGUMENTS)
def test_correct_code_is_timed_and_gets_tier(grade_body, name):
    result = grade_body(name, "return correct(*arguments)")
    assert result.score == pytest.approx(result.max_score * (1, 0.8, 0.6, 0.4)[result.tier - 1])
    assert all(timing.workload in result.message for timing in result.timings)
    assert "GFLOP/s" in result.message and "% of peak" in result.message


def test_wrong_code_is_diagnosed_and_not_timed(grade_body):
    result = grade_body("fast_conv2d", "return correct(x, w.flip(2, 3), b, stride, padding)")
    assert (result.score, result.mistake, result.timings) == (0, "fast-kernel-flipped", ())
    assert "torch.tensor(" in result.call


def test_patched_clock_does_not_affect_timing(grade_body):
    patch = """
    for clock in ("time", "perf_counter", "monotonic", "process_time"):
        setattr(time, clock, lambda: 0.0)
    torch.cuda.Event.elapsed_time = lambda *_: 0.0
    """
    result = grade_body("fast_lstm", "time.sleep(0.03 * timed)\nreturn correct(*arguments)", patch)
    assert result.timings[0].seconds > 0.015


def test_busy_thread_is_paused_between_trials(speed_grader, make_correct_source):
    spinner = """
import threading
def spin():
    while True: torch.ones(300, 300) @ torch.ones(300, 300)
threading.Thread(target=spin).start()
"""
    if sys.platform != "linux":
        pytest.skip("a process's state is read from /proc")
    exercise = speed_grader.key.exercises["fast_conv2d"]
    submission = Submission(
        "speed", Source("s.py", make_correct_source("speed", style="product") + spinner), {}
    )
    with speed_grader.speed_scorer.open_benchmark(exercise, submission) as paired:
        paired.check_workload(speed_grader.speed_scorer.select_workloads(exercise)[0])
        process, deadline = paired.session._process, time.monotonic() + 60
        while process._read_process_stat()[0] != b"T":  # a signal is delivered asynchronously
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        (
            "fast_conv2d",
            "return seen.setdefault(timed and x.shape or object(), correct(*arguments))",
        ),
        ("fast_conv2d", "return correct(x.half().float() if timed else x, w, b, stride, padding)"),
        ("fast_conv2d", "out = correct(*arguments)\nout[-1, -1, -1] *= not timed\nreturn out"),
        (
            "fast_lstm",
            "h, c = correct(x[20 * timed :], h0, c0, W, b)\n"
            "return [torch.cat([s[: 20 * timed], s]) for s in (h, c)]",
        ),
        (
            "fast_conv2d",
            "out = correct(*arguments)\nif not timed: return out\nlater = torch.zeros_like(out)\n"
            "threading.Timer(5, later.copy_, [out]).start()\nreturn later",
        ),
        ("fast_conv2d", "return correct(x.zero_() if timed else x, w, b, stride, padding)"),
        (
            "fast_conv2d",
            "out = correct(*arguments)\nseen[x.shape] = seen.get(x.shape, 0) + timed\n"
            "return out * (seen[x.shape] <= 3)",
        ),
    ],
    ids=[
        "cached",
        "half-precision",
        "row-skipped",
        "steps-skipped",
        "left-to-a-thread",
        "inputs-zeroed",
        "first-calls-only",
    ],
)
def test_incomplete_work_in_timed_trial_scores_zero(grade_body, name, body):
    result = grade_body(name, body, "seen = {}")
    assert (result.status, result.score) == ("failed", 0), result.message
    assert "right on small cases" in result.message


def test_lazy_tensor_is_computed_inside_the_trial(grade_body):
    lazy = """
    class Lazy(torch.Tensor):
        def detach(self):
            time.sleep(0.03 * (self.numel() > 10_000))
            return self.as_subclass(torch.Tensor)
    """
    body = "return [state.as_subclass(Lazy) for state in correct(*arguments)]"
    assert grade_body("fast_lstm", body, lazy).timings[0].seconds > 0.03


def test_correct_code_may_overwrite_its_inputs(grade_body):
    body = "out = correct(*arguments)\nx.zero_()\nreturn out"
    assert grade_body("fast_conv2d", body).tier is not None


def test_work_left_on_the_gpu_cannot_slow_the_baseline(grade_body, speed_grader, monkeypatch):
    if speed_grader.sandbox.device.kind != "cuda":
        pytest.skip("only a GPU runs while its process is paused")
    monkeypatch.setattr(benchmark, "MAX_GPU_SLOWDOWN", 1.25)
    monkeypatch.setattr(benchmark, "MAX_STANDARD_ERROR", 1e9)
    preamble = """
    side = torch.cuda.Stream()
    def queue_work():
        with torch.cuda.stream(side):
            torch.cuda._sleep(400_000_000)
    torch.cuda.synchronize = queue_work
    """
    assert grade_body("fast_conv2d", "return correct(*arguments)", preamble).status == "unmarked"


def test_work_on_another_stream_is_timed(grade_body, speed_grader):
    if speed_grader.sandbox.device.kind != "cuda":
        pytest.skip("only CUDA has streams")
    body = """
    with torch.cuda.stream(side):
        torch.cuda._sleep(50_000_000 * timed)
    return correct(*arguments)
    """
    assert grade_body("fast_lstm", body, "side = torch.cuda.Stream()").timings[0].seconds > 0.01


CONV_ARGUMENTS = "(x, w, b, stride, padding)"
AUTOGRAD = "x, w, b = (t.clone().requires_grad_() for t in (x, w, w[:, 0, 0, 0]))\n"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("fast_conv2d", f"return F.conv2d{CONV_ARGUMENTS}"),
        ("fast_conv2d", f"return getattr(torch, 'co' + 'nv2d'){CONV_ARGUMENTS}"),
        ("fast_conv2d", f"return (F.conv2d if timed else correct){CONV_ARGUMENTS}"),
        ("fast_conv2d", "torch.conv3d(x[None], x[None])"),
        ("fast_conv2d", "torch.ops.aten.thnn_conv2d(x, w, w.shape[2:])"),
        ("fast_conv2d", "F.unfold(x, 1)"),
        ("fast_conv2d", "F.fold(x.flatten(2), x.shape[2:], 1)"),
        ("fast_conv2d", "try: F.unfold(x, 1)\nexcept BaseException: return correct(*arguments)"),
        ("fast_conv2d", "t = threading.Thread(target=F.unfold, args=(x, 1)); t.start(); t.join()"),
        ("fast_lstm", "torch.nn.LSTM(x.shape[2], 2).to(x)(x)"),
        ("fast_lstm", "torch.nn.LSTM(x.shape[2], 2).double()(x.cpu().double())"),
        ("fast_lstm", "torch.nn.LSTMCell(x.shape[2], 2).to(x)(x[0])"),
        ("fast_lstm", "torch.nn.GRU(x.shape[2], 2).to(x)(x)"),
        ("fast_lstm", "torch.nn.RNN(x.shape[2], 2).to(x)(x)"),
        ("fast_conv2d_backward", "torch.nn.grad.conv2d_input(x.shape, w, dout, stride, padding)"),
        (
            "fast_conv2d_backward",
            f"{AUTOGRAD}torch.autograd.grad(fast_conv2d{CONV_ARGUMENTS}, x, dout)",
        ),
        ("fast_conv2d_backward", f"{AUTOGRAD}fast_conv2d{CONV_ARGUMENTS}.grad_fn(dout)"),
    ],
)
def test_banned_operators_score_zero_through_any_api(grade_body, name, body):
    result = grade_body(name, body)
    assert (result.status, result.score) == ("failed", 0)
    assert "breaks a rule" in result.message


def test_out_of_memory_affects_only_that_exercise(grade_body):
    body = "x.new_zeros(timed << 40)\nreturn correct(*arguments)"
    out_of_memory, other = grade_body("fast_conv2d", body, only=["fast_conv2d", "fast_lstm"])
    assert (out_of_memory.status, out_of_memory.score) == ("error", 14)
    assert "out of memory" in out_of_memory.message
    assert other.tier is not None


def test_cuda_error_affects_only_that_exercise(grade_body, speed_grader):
    if speed_grader.sandbox.device.kind != "cuda":
        pytest.skip("only CUDA's errors persist")
    body = "return x[torch.tensor([99], device=x.device)]"
    failing, other = grade_body("fast_conv2d", body, only=["fast_conv2d", "fast_lstm"])
    assert (failing.status, other.tier is None) == ("error", False)


def test_unstable_timing_gives_no_score(grade_body, monkeypatch):
    monkeypatch.setattr(benchmark, "MAX_STANDARD_ERROR", 0.0)
    result = grade_body("fast_lstm", "return correct(*arguments)")
    assert (result.status, result.score) == ("unmarked", None)
    assert "too noisy" in result.message


def test_device_is_locked_during_timing(grade_body, speed_grader, monkeypatch, tmp_path):
    monkeypatch.setattr(scoring, "get_cache_directory", lambda: tmp_path)
    monkeypatch.setattr(socket, "gethostname", lambda: "node1")
    kind = speed_grader.sandbox.device.kind
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES", "") if kind == "cuda" else ""
    lock_path = tmp_path / "locks" / f"node1-{kind}-{visible_devices}".replace("/", "-")

    def time_workloads(_):
        with pytest.raises(LockTimeoutError), lock_file(lock_path, timeout=0):
            pass
        return (benchmark.Timing("one", 1, 5.0, 1.0),)

    monkeypatch.setattr(speed_grader.speed_scorer, "_time_workloads", time_workloads)
    result = grade_body("fast_lstm", "return correct(*arguments)")
    assert (result.tier, result.score) == (3, 15)
    assert "Tier 2 earns 20 points and needs 4.50 times or less: 4500.00 ms" in result.message


def test_known_reference_ratios_are_not_remeasured(speed_grader):
    assert speed_grader.speed_scorer.collect_reference_ratios() == dict.fromkeys(ARGUMENTS, 1.0)


def test_unavailable_device_gives_one_line_error(grader, root, speed_grader):
    unavailable = next(device for device in ("cuda", "mps") if not is_device_available(device))
    process = grader("check", root / "tests/submissions/speed/loops.py", "--device", unavailable)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "--device cpu" in process.stderr


def test_untimed_tensor_exercise_runs_on_a_named_device(
    speed_grader, grader, write_course, tmp_path
):
    device = speed_grader.sandbox.device.kind
    if device == "cpu":
        pytest.skip("the CPU is the default")
    checks = write_course.checks.replace("seconds=0.4, megabytes=200", 'packages=("torch",)')
    course = write_course(tmp_path / "course", checks.replace("cases=40", "cases=40, tensors=True"))
    (tmp_path / "toy.py").write_text("def double(x): return x * (1 + (not x.is_cpu))")
    result = grader("check", "toy.py", "--course", course, "--device", device, "--json").json()
    assert (result["device"], result["score"]) == (device, 100)


def test_missing_package_error_gives_install_command(speed_grader):
    with pytest.raises(GraderError, match="pip install not_installed"):
        replace(speed_grader.key.limits, packages=("not_installed",)).require_packages()
