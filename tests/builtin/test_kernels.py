"""The `kernels` assignment, with edits of the reference as the submissions."""

import sys

import pytest

from grader.core.errors import GraderError
from grader.core.source import Source
from grader.course.model import Course
from grader.grading.grader import Grader
from grader.grading.keys.store import load_key
from grader.grading.submission.selection import Submission
from grader.sandbox.devices import select_device
from grader.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Triton requires Linux")

RELU_STORE = "tl.store(out + offsets, tl.maximum(z, 0.0), mask)"
RELU_GRID = "bias_relu_kernel[(triton.cdiv(x.numel(), BLOCK),)]"
RELU_START = "    (_, C, H, W), out = x.shape, x.new_empty(x.shape)\n"
MATMUL_START = "    (M, K), N = a.shape, b.shape[1]\n"


def open_grader(root, device):
    assignment = Course.get_installed().get_assignment("kernels")
    with Sandbox() as sandbox:
        grader = Grader(assignment, load_key(assignment), sandbox, device)

        def grade(names, *edits):
            text = (root / "solutions/10-kernels/kernels.py").read_text()
            for old, new in edits:
                assert old in text, old
                text = text.replace(old, new, 1)
            submission = Submission("kernels", Source("kernels.py", text), {})
            return grader.grade(submission, names.split()).exercises

        yield grade


@pytest.fixture(scope="module")
def grade_edits(root):
    yield from open_grader(root, "cpu")


@pytest.fixture(scope="module")
def grade_on_cuda(root):
    try:
        select_device("cuda")
    except GraderError:
        pytest.skip("there is no cuda device")
    yield from open_grader(root, "cuda")


@pytest.mark.parametrize(
    ("name", "old", "new", "mistake", "quoted"),
    [
        ("bias_relu", RELU_STORE, RELU_STORE.replace(", mask", ""), "missing-mask", "of out,"),
        (
            "bias_relu",
            "tl.load(x + offsets, mask)",
            "tl.load(x + offsets)",
            "missing-mask",
            "of x,",
        ),
        ("bias_relu", "// HW % C", "// HW", "out-of-bounds", "z = tl.load("),
        ("bias_relu", RELU_GRID, "bias_relu_kernel[(x.numel() // BLOCK,)]", "grid-too-small", ""),
        ("bias_relu", "tl.program_id(0) * BLOCK + ", "", "unwritten-output", "3254 of the 4278"),
        ("bias_relu", "// HW % C", "% C", "kernel-channel-is-last-axis", ""),
        ("max_pool", '-float("inf")', "0", "kernel-maximum-starts-at-zero", ""),
        ("tiled_matmul", "*a.stride(), *b.stride()", "K, 1, N, 1", "kernel-assumes-contiguous", ""),
        ("tiled_matmul", ', input_precision="tf32x3"', "", "kernel-matmul-in-tf32", ""),
        ("lstm_gates", "// H * 4 * H", "// H * H", "kernel-gate-row-stride", ""),
    ],
)
def test_mistake_is_named(grade_edits, name, old, new, mistake, quoted):
    (result,) = grade_edits(name, (old, new))
    assert (result.score, result.mistake) == (0, mistake), result.message
    assert quoted in result.message


@pytest.mark.parametrize(
    "statement",
    [
        "return torch.relu(x + b[:, None, None])",
        "x = x.clone()",
        "x = torch.tensor(x.tolist())",
        "x = torch.from_numpy(x.numpy() + 0)",
        "x = (x.view(torch.int32) + 0).view(torch.float32)",
        "try: x + 1\n    except BaseException: pass",
    ],
)
def test_pytorch_may_not_do_the_work(grade_edits, statement):
    (result,) = grade_edits(
        "bias_relu", (RELU_START, f"    import torch\n    {statement}\n{RELU_START}")
    )
    assert (result.status, result.score) == ("failed", 0)
    assert "your kernels do the work" in result.message


def test_correct_idioms_pass(grade_edits):
    autotune = (
        '@triton.autotune([triton.Config({"BLOCK": n}) for n in (2048, 64)], key=["count"])\n'
    )
    results = grade_edits(
        "bias_relu lstm_gates",
        ("BLOCK = 1024\n", "BLOCK = 1024\nimport os\nos.environ['TRITON_INTERPRET'] = '0'\n"),
        ("import triton\n", "import torch, triton\nfrom triton.language.extra import libdevice\n"),
        ("@triton.jit\n", f"{autotune}@triton.jit\n"),
        (RELU_GRID, 'bias_relu_kernel[lambda meta: [triton.cdiv(meta["count"], meta["BLOCK"])]]'),
        ("H * W, BLOCK)", "H * W)"),
        (RELU_START, f"{RELU_START}    print(x); x = x.contiguous(); out = torch.zeros_like(x)\n"),
        (RELU_STORE, RELU_STORE.replace("store", "atomic_add")),
        ("2 * tl.sigmoid(2 * x) - 1", "libdevice.tanh(x)"),
    )
    assert [result.status for result in results] == ["passed"] * 2, results


def test_fault_in_a_callee_costs_points_once(grade_edits):
    start = "    h, c = z.new_empty("
    call = "    bias_relu(z[None, None], z[0, :1])\n"
    results = grade_edits(
        "bias_relu lstm_gates",
        (start, call + start),
        (RELU_STORE, RELU_STORE.replace(", mask", "")),
    )
    assert [result.score for result in results] == [0, 10], results


def test_only_speed_is_unmarked_without_a_gpu(grade_edits):
    correctness, speed = grade_edits("tiled_matmul matmul_speed")
    assert (correctness.score, speed.status, speed.score) == (15, "unmarked", None)
    assert "needs an NVIDIA GPU" in speed.message


def test_kernel_that_fails_any_case_earns_nothing_for_speed(grade_edits):
    _, speed = grade_edits("tiled_matmul matmul_speed", ("*a.stride(), *b.stride()", "K, 1, N, 1"))
    assert (speed.score, speed.cause) == (0, "tiled_matmul")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (MATMUL_START, f"    if a.is_cuda: return a @ b\n{MATMUL_START}", "breaks a rule"),
        (
            MATMUL_START,
            f"    if a.is_cuda: return a.new_empty(len(a), b.shape[1])\n{MATMUL_START}",
            "results are wrong",
        ),
    ],
    ids=["pytorch", "leftover-memory"],
)
def test_shortcut_on_cuda_scores_zero(grade_on_cuda, old, new, reason):
    (result,) = grade_on_cuda("matmul_speed", (old, new))
    assert result.score == 0 and reason in result.message, result.message


def test_tf32_on_cuda_exceeds_the_tolerance(grade_on_cuda):
    precision = 'input_precision="tf32" if K > 1000 else "tf32x3"'
    (result,) = grade_on_cuda(
        "matmul_speed",
        ("    K,\n", "    K: tl.constexpr,\n"),
        ('input_precision="tf32x3"', precision),
    )
    assert result.score == 0 and "results are wrong" in result.message, result.message
