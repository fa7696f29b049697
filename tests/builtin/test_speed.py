import runpy

import pytest
import torch
import torch.nn.functional as F


@pytest.fixture(params=["solutions/06-speed/speed.py", "assignments/06-speed/anchors.py"])
def implementation(request, root):
    torch.manual_seed(0)
    return runpy.run_path(str(root / request.param))


def make_leaf_tensors(*shapes):
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


@pytest.mark.parametrize(
    ("image", "kernel", "stride", "padding"),
    [
        ((2, 3, 9, 8), (3, 2), (2, 1), (0, 2)),
        ((1, 2, 12, 7), (5, 4), (3, 4), (2, 1)),
        ((7, 32, 24, 24), (3, 3), (1, 1), (1, 1)),  # too large for one batch
    ],
)
def test_convolution_matches_pytorch(implementation, image, kernel, stride, padding):
    x, w, b = make_leaf_tensors(image, (4, image[1], *kernel), (4,))
    out = F.conv2d(x, w, b, stride, padding)
    dout = torch.randn_like(out)
    gradients = torch.autograd.grad(out, (x, w, b), dout)
    with torch.no_grad():
        torch.testing.assert_close(implementation["fast_conv2d"](x, w, b, stride, padding), out)
        torch.testing.assert_close(
            implementation["fast_conv2d_backward"](dout, x, w, stride, padding), gradients
        )


@torch.no_grad()
def test_the_lstm_matches_pytorch(implementation):
    lstm = torch.nn.LSTM(3, 5).double()
    x, h0, c0 = make_leaf_tensors((6, 2, 3), (2, 5), (2, 5))
    gate_order = [*range(5, 10), *range(5), *range(10, 20)]
    W = torch.cat([lstm.weight_hh_l0, lstm.weight_ih_l0], 1)[gate_order]
    h, c = implementation["fast_lstm"](
        x, h0, c0, W, (lstm.bias_hh_l0 + lstm.bias_ih_l0)[gate_order]
    )
    for t in range(1, 7):
        _, states = lstm(x[:t], (h0[None], c0[None]))
        torch.testing.assert_close((h[t - 1 : t], c[t - 1 : t]), states)
