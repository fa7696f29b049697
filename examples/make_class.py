"""Write a small class to grade: `python examples/make_class.py DIR`."""

import sys
from pathlib import Path

CORRECT_SOURCE = (Path(__file__).parents[1] / "tests/submissions/conv/loops.py").read_text()
EDITS = {
    "s01": ("", ""),
    "s02": ("np.sum(window * w[f])", "np.sum(window * w[f] + b[f]) - b[f]"),
    "s03": ("ph : ph + H, pw : pw + W", "ph:-ph, pw:-pw"),
    "s04": ("ph : ph + H, pw : pw + W", "ph:-ph, pw:-pw"),
    "s05": ("+= mask", "= mask"),
    "s06": ("    pool_h, pool_w = size", "    while True:\n        pool_h, pool_w = size"),
    "s07": ("share = dout[n, c, i, j] / (kh * kw)", "share = dout[n, c, i, j] / (kh * kw"),
    "s08": ("import numpy as np", "import numpy as np\nimport matplotlib.pyplot as plt"),
}

for student, (old, new) in EDITS.items():
    directory = Path(sys.argv[1]) / student
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "conv.py").write_text(CORRECT_SOURCE.replace(old, new))
(Path(sys.argv[1]) / "s09.pdf").write_text("The wrong file.")
