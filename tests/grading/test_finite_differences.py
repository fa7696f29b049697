"""Numerical differentiation earns nothing however it is written, and inexact algebra is not it."""

import pytest

POOLING = """import numpy as np
view = np.lib.stride_tricks.sliding_window_view
def avg_pool2d_forward(x, size, stride):
    return view(x, size, (2, 3))[:, :, :: stride[0], :: stride[1]].mean((4, 5))
def avg_pool2d_backward(dout, x, size, stride):
    dx = np.zeros(x.shape)
"""
INLINE = "view({}, size, (2, 3))[:, :, :: stride[0], :: stride[1]].mean((4, 5))"
BODIES = {
    "all channels at once": """
    for i, j in np.ndindex(x.shape[2:]):
        moved = x.copy()
        moved[:, :, i, j] += 1e-3
        change = avg_pool2d_forward(moved, size, stride) - avg_pool2d_forward(x, size, stride)
        dx[:, :, i, j] = (change * dout).sum((2, 3)) / 1e-3""",
    "inlined, in place": f"""
    base = {INLINE.format("x")}
    for index in np.ndindex(x.shape):
        x[index] += 1e-4
        dx[index] = (({INLINE.format("x")} - base) * dout).sum() / 1e-4
        x[index] -= 1e-4""",
    "relative step": f"""
    for index in np.ndindex(x.shape):
        moved = x.copy()
        moved[index] *= 1 + 1e-4
        change = {INLINE.format("moved")} - {INLINE.format("x")}
        dx[index] = (change * dout).sum() / (x[index] * 1e-4)""",
    "no named copy": f"""
    for index, direction in enumerate(np.eye(x.size)):
        change = {INLINE.format("x + 1e-3 * direction.reshape(x.shape)")} - {INLINE.format("x")}
        dx.flat[index] = (change * dout).sum() / 1e-3""",
    "one batch": """
    moved = x + 1e-3 * np.eye(x.size).reshape(-1, *x.shape)
    outputs = avg_pool2d_forward(moved.reshape(-1, *x.shape[1:]), size, stride)
    change = outputs.reshape(-1, *dout.shape) - avg_pool2d_forward(x, size, stride)
    dx.flat = (change * dout).sum((1, 2, 3, 4)) / 1e-3""",
}


@pytest.mark.parametrize("secret", [None, "s"])
@pytest.mark.parametrize("style", BODIES)
def test_finite_differences_earn_nothing_and_cite_a_line(
    style, secret, grade_source, index_by_name
):
    result = grade_source("conv", f"{POOLING}{BODIES[style]}\n    return dx", secret=secret)
    message = index_by_name(result)["avg_pool2d_backward"].message
    assert result.score == 10 and "differentiates numerically" in message
    assert "conv.py, line " in message


@pytest.mark.parametrize("assignment", ["conv", "im2col", "rnn", "lstm", "cnn"])
@pytest.mark.parametrize("error", ["np.round(value, 9)", "value * (1 + 1e-9)", "np.float32(value)"])
def test_inexact_analytic_gradients_keep_their_points(
    assignment, error, grade_source, make_correct_source
):
    text = (
        make_correct_source(assignment)
        + f"""
def degrade(value):
    if isinstance(value, tuple):
        return tuple(map(degrade, value))
    return {error} if isinstance(value, np.ndarray) and value.dtype == float else value
for name in [name for name in globals() if "backward" in name]:
    globals()[name] = lambda *args, f=globals()[name], **kwargs: degrade(f(*args, **kwargs))
"""
    )
    assert grade_source(assignment, text).score == 100


def test_a_broken_rule_cites_its_line(grade_source, index_by_name):
    text = (
        POOLING
        + """    for index in np.ndindex(x.shape):
        moved = x.copy()
        moved[index] += 1
        dx[index] = (avg_pool2d_forward(moved, size, stride) * dout).sum()
    return dx - (avg_pool2d_forward(x, size, stride) * dout).sum()"""
    )
    message = index_by_name(grade_source("conv", text))["avg_pool2d_backward"].message
    assert "conv.py, line 10: dx[index] = " in message


@pytest.mark.parametrize("style", BODIES)
def test_finite_differences_in_float32_earn_nothing(style, grade_source):
    text = f"{POOLING}{BODIES[style]}\n    return dx.astype(np.float32)"
    assert grade_source("conv", text).score == 10


def test_an_exact_step_on_all_channels_earns_nothing(grade_source):
    text = f"{POOLING}{BODIES['all channels at once']}\n    return dx".replace("1e-3", "1.0")
    assert grade_source("conv", text).score == 10


def test_a_step_on_each_of_a_few_classes_earns_nothing(grade_source):
    text = """import numpy as np
def compute_losses(z, labels):
    z = z - z.max(1, keepdims=True)
    return np.log(np.exp(z).sum(1)) - z[np.arange(len(z)), labels]
def softmax_cross_entropy(logits, labels):
    steps = 1e-5 * np.eye(logits.shape[1])
    d = [compute_losses(logits + e, labels) - compute_losses(logits - e, labels) for e in steps]
    return compute_losses(logits, labels).mean(), np.array(d).T / 2e-5 / len(labels)"""
    (exercise,) = grade_source("cnn", text, only=["softmax_cross_entropy"]).exercises
    assert exercise.score == 0 and "differentiates numerically" in exercise.message


@pytest.fixture
def grade_relu(grade_source):
    def grade(expression, step="0"):
        text = (
            "import numpy as np\nrelu = lambda x: np.maximum(x, 0)\n"
            f"def relu_backward(dout, x):\n    h = {step}\n    return {expression}"
        )
        return grade_source("cnn", text, only=["relu_backward"]).exercises[0]

    return grade


@pytest.mark.parametrize(
    "difference",
    [
        "(relu(x + h) - relu(x - h)) / (2 * h)",
        "(relu(x + h) - relu(x)) / h",
        "(relu(x) - relu(x - h)) / h",
    ],
)
@pytest.mark.parametrize(
    ("step", "suffix"),
    [
        ("2**-20", ""),
        ("1e-5", ".round(6)"),
        ("1e-6 * abs(x)", ""),
        ("1e-4 * x", ".round(6)"),
        ("1e-6 * np.maximum(1, abs(x))", ""),
        ("1e-5 * abs(x) + 1e-12", ""),
    ],
)
def test_an_elementwise_difference_earns_nothing(difference, step, suffix, grade_relu):
    exercise = grade_relu(f"dout * ({difference}){suffix}", step)
    assert exercise.score == 0 and "differentiates numerically" in exercise.message


@pytest.mark.parametrize(
    "expression",
    [
        "dout * (x > 1e-12)",
        "dout * (x.astype(np.float16) > 0)",
        "dout * relu(x) / x",
        "dout * relu(x) * (1 / x)",
        "dout * relu(x) / (abs(x) + 1e-12)",
        "dout * relu(x) / np.maximum(x, 1e-12)",
        "dout * relu(x) / np.sqrt(x * x)",
        "dout * relu(y := np.float32(x)) / np.sqrt(y * y + 1e-20)",
        "dout * (1 + x / np.maximum(abs(x), 1e-9)) / 2",
        "dout * (np.ceil(x).astype(int) > 0)",
        "dout * ~np.isclose(relu(x), 0)",
        "dout * np.clip(1e9 * x, 0, 1)",
        "(dout * np.heaviside(x, 0.5)).round(8)",
        "dout / (1 + np.exp(-1e9 * x))",
    ],
)
def test_an_analytic_relu_gradient_keeps_its_points(expression, grade_relu):
    assert grade_relu(expression).status == "passed"
