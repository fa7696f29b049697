"""Running a worker's code once in the fork server, so that no fork repeats its first-use costs.

Python rewrites bytecode as it specialises it, and each page that a fork writes must be copied.
"""

from __future__ import annotations

import linecache
import sys

import numpy as np

from grader.core.values import EncodedValue
from grader.sandbox.protocol import SourceFile, Target, format_student_filename
from grader.sandbox.worker.call_monitor import CallMonitor
from grader.sandbox.worker.introspection import build_load_report
from grader.sandbox.worker.loader import Loader
from grader.sandbox.worker.state import StateTracker

MODULE_NAME = "__warm_up__"
SOURCE = '''"""A typical submission."""
import numpy as np
SIZE = 2

def compute(x, padding=1):
    square = np.pad(x, ((padding, padding), (padding, padding)))
    for i in range(SIZE):
        square[i, : i + 1] += np.sum(x[i] * np.max(x, axis=0)) + np.zeros_like(x).mean()
    return np.einsum("ij,jk", square @ square, np.tensordot(square, square, 1)), x.shape
'''
REPEAT_COUNT = 3


def warm_up_worker() -> None:
    """Load and call a sample. It leaves no module, finder or source behind."""
    files = {MODULE_NAME: SourceFile(format_student_filename(0), [SOURCE], is_notebook=False)}
    targets, drivers_code = {"compute": Target("compute")}, compile("", "", "exec")
    for _ in range(REPEAT_COUNT):
        wrap_exercises = CallMonitor(targets).wrap_exercises
        loader = Loader(files, targets, drivers_code, {}, lambda _: None, wrap_exercises)
        functions = loader.load_functions()
        build_load_report(loader, functions)
        state = StateTracker(loader.namespaces, loader.dependencies["compute"])
        EncodedValue.from_value(functions["compute"](np.ones((2, 2))))
        state.collect_changes()
        sys.meta_path.remove(loader)
        del sys.modules[MODULE_NAME]
    linecache.clearcache()
