"""The cases on which speed.py is graded, and the layers on which it is timed."""

from typing import Any

from sequences import add_size_conditions, add_time_conditions, draw_sizes, draw_step_count
from sweeps import add_edge_case_examples, add_layer_conditions, draw_layer, draw_layer_gradient
from timed_layers import list_timed_layers

from grader import Draw, Limits, Noise, exercise

limits = Limits(
    packages=("torch", "numpy"),
    megabytes=3072,
    banned=r"conv(?!ert)|im2col|col2im|lstm|gru|rnn",
)
# Each boundary lies between two ways of writing the function, which benchmarks/speed.py times.
TIERS = ((1.5, 1.0), (4.5, 0.8), (20.0, 0.6), (float("inf"), 0.4))


@exercise(points=35, returns=("out",), tensors=True, tiers=TIERS)
def fast_conv2d(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer(draw)


@exercise(
    points=40,
    returns=("dx", "dw", "db"),
    tensors=True,
    analytic=True,
    tiers=((2.0, 1.0), *TIERS[1:]),
)
def fast_conv2d_backward(draw: Draw, reference: Any) -> dict[str, Any]:
    return draw_layer_gradient(draw, reference.fast_conv2d)


@exercise(points=25, returns=("h", "c"), tensors=True, tiers=TIERS)
def fast_lstm(draw: Draw, reference: Any) -> dict[str, Any]:
    (N, D, H), T = draw_sizes(draw), draw_step_count(draw)
    return {
        "x": draw.array(T, N, D, scale=0.5),
        "h0": draw.array(N, H, scale=0.25),
        "c0": draw.array(N, H, scale=0.5),
        "W": draw.array(4 * H, H + D, scale=0.25),
        "b": draw.array(4 * H, scale=0.25),
    }


add_edge_case_examples(fast_conv2d, fast_conv2d_backward)
add_layer_conditions(fast_conv2d)
add_layer_conditions(fast_conv2d_backward)
add_time_conditions(fast_lstm)
add_size_conditions(fast_lstm, "x", "h0")

for gpu in (False, True):
    for label, flops, layer, output_shape in list_timed_layers(gpu=gpu):
        b, dout = Noise((output_shape[1],)), Noise(output_shape)
        fast_conv2d.workload(label, flops=flops, gpu=gpu, b=b, **layer)
        fast_conv2d_backward.workload(label, flops=2 * flops, gpu=gpu, dout=dout, **layer)

# The inputs are wide and the batch is small, so a product at each step has to reread all of W.
for gpu, (T, N, D, H) in ((False, (100, 2, 2048, 128)), (True, (100, 4, 16384, 1024))):
    fast_lstm.workload(
        f"LSTM, {T} steps, batch {N}, {D} inputs, {H} units",
        flops=2 * T * N * 4 * H * (H + D),
        gpu=gpu,
        x=Noise((T, N, D)),
        h0=Noise((N, H), 0.5),
        c0=Noise((N, H)),
        W=Noise((4 * H, H + D), (H + D) ** -0.5),
        b=Noise((4 * H,), 0.5),
    )
