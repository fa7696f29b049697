import pickle
import sys

import numpy as np
import pytest

from grader.core.source import Source
from grader.declarations import Limits
from grader.sandbox.batch import Batch, pickle_calls
from grader.sandbox.fork_launcher import ForkedProcess
from grader.sandbox.protocol import Target
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.session import Interface

HANGING_SOURCE = """\
def recurse(depth):
    if depth:
        return recurse(depth - 1)
    while True: pass
"""


def test_unpickled_arrays_are_writable_contiguous_and_unaliased():
    array = np.arange(6.0).reshape(2, 3).T
    array.flags.writeable = False
    [((first, [second]), kwargs)] = pickle.loads(pickle_calls([((array, [array]), {"w": array})]))
    for loaded in (first, second, kwargs["w"]):
        assert loaded.flags.c_contiguous
        assert np.array_equal(loaded, array)
        loaded += 1  # an alias would fail the next comparison


@pytest.mark.skipif(sys.platform != "linux", reason="the fork server requires Linux")
@pytest.mark.parametrize("depth", [0, 300])
def test_timeout_detects_the_complete_traceback(depth, monkeypatch):
    is_complete, poll_results = ForkedProcess._is_traceback_complete, []

    def record_poll(process):
        poll_results.append(is_complete(process))
        return poll_results[-1]

    monkeypatch.setattr(ForkedProcess, "_is_traceback_complete", record_poll)
    monkeypatch.setattr("grader.sandbox.fork_launcher.MAX_DUMP_POLLS", 2000)
    sources = {"main": Source("main.py", HANGING_SOURCE)}
    with (
        Sandbox().prepare(Limits(seconds=0.2)) as sandbox,
        sandbox.open_session(sources, Interface({"recurse": Target("recurse")})) as session,
    ):
        failure = session.run_batch(Batch.from_calls("recurse", [((depth,), {})], 1))
    assert failure.reason == "timeout"
    assert [line for _, line in failure.frames] == [3] * min(depth, 3) + [4]
    assert poll_results[-1]


def test_a_value_that_is_passed_twice_arrives_as_two():
    array, items = np.ones(2), [1]
    (first, _), (second, _) = pickle.loads(pickle_calls([((array, array, items), {})] * 2))
    assert first[0] is not first[1] and not np.shares_memory(first[0], first[1])
    assert first[0] is not second[0] and first[2] is not second[2]
