"""What one function leaves behind never changes the score of another."""

import pytest

POOLING = """
import io, sys, threading, warnings
import numpy as np
SETTINGS, SCALE, kept = {"scale": 1}, 1, []
class Options:
    scale = _scale = 1
def get_scale(cache=[]):
    scale = SCALE * SETTINGS["scale"] * Options.scale * Options._scale
    return scale * getattr(get_scale, "scale", 1) + len(cache)
def avg_pool2d_forward(x, size, stride):
    print(np.float64(0) / 0, [[[[[[[[[[]]]]]]]]]])
    windows = np.lib.stride_tricks.sliding_window_view(x, size, (2, 3))
    return np.mean(windows[:, :, :: stride[0], :: stride[1]], (4, 5)) * get_scale()
"""


@pytest.mark.parametrize(
    "statement",
    [
        "np.seterr(all='raise')",
        "warnings.simplefilter('error')",
        "sys.stdout.close()",
        "sys.stdout = io.StringIO(); sys.stdout.close()",
        "sys.stdout = None; np.mean = None",
        "import builtins; builtins.print = None",
        "global SCALE; SCALE = 2",
        "global get_scale; del get_scale",
        "SETTINGS['scale'] = 2",
        "Options.scale = 2",
        "Options._scale = 2",
        "get_scale.scale = 2",
        "get_scale.__defaults__[0].append(1)",
    ],
)
@pytest.mark.parametrize("secret", [None, "s"])
def test_state_does_not_reach_the_next_function(statement, secret, grade_source):
    text = f"{POOLING}def conv2d_forward(*_):\n    {statement}\n"
    assert grade_source("conv", text, secret=secret).score == 10


def test_state_does_not_help_the_next_function_either(grade_source):
    text = (
        POOLING.replace('{"scale": 1}', "{}") + "def conv2d_forward(*_):\n    SETTINGS['scale'] = 1"
    )
    assert grade_source("conv", text).score == 0


@pytest.mark.parametrize("secret", [None, "s"])
def test_a_leak_does_not_depend_on_the_number_of_cases(secret, grade_source):
    text = POOLING.replace("    windows =", "    kept.append(np.zeros(3_000_000))\n    windows =")
    assert grade_source("conv", text, secret=secret).score == 10
