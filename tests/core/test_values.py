import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.core.comparison import find_difference
from grader.core.descriptors import count_numbers
from grader.core.packets import encode_packet, read_packet
from grader.core.values import Column, EncodedValue, decode_value
from grader.grading.expected_column import ExpectedColumn
from grader.grading.feedback.counterexample import format_comparison
from grader.grading.output_signature import compute_output_signature
from grader.sandbox.batch import Batch
from grader.sandbox.replies import BatchOutputs, parse_batch_reply

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
reals = st.floats(-1e6, 1e6)
plain = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**30), 10**30)
    | reals
    | st.text(max_size=4)
    | arrays.arrays(float, arrays.array_shapes(min_side=0, max_side=3), elements=reals),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.text(max_size=2) | st.integers(0, 9), inner, max_size=3)
    ),
    max_leaves=6,
)


@seeded
@given(plain)
def test_a_value_survives_the_journey(value):
    form, data = EncodedValue.from_value(value)
    form = json.loads(json.dumps(form))
    back, end = decode_value(form, np.frombuffer(data))
    assert end == count_numbers(form) == len(data) // 8
    assert repr(back) == repr(value)
    assert find_difference(back, value, 0) is None


@seeded
@given(st.lists(st.tuples(plain, plain, st.booleans()), min_size=1, max_size=4))
def test_comparing_a_column_agrees_with_comparing_each_case(cases):
    expected = ExpectedColumn([want for want, _, _ in cases], 1e-5)
    got = Column.from_encoded(
        EncodedValue.from_value(want if same else other) for want, other, same in cases
    )
    one_by_one = [expected.find_difference(got, case) is not None for case in range(len(cases))]
    assert expected.find_wrong_cases(got).tolist() == one_by_one


class AlwaysEqual(np.ndarray):
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0


ROW = np.array([1.0, 2.0])


@pytest.mark.parametrize(
    ("got", "expected", "stage"),
    [
        (np.int64(3), 3, None),
        (np.array(3), 3, None),
        ([1, 2], (1, 2), None),
        (np.array([1, 2]), (1, 2), None),
        ([1, 2], ROW, None),
        (ROW.astype(np.float32) + 1e-7, ROW, None),
        (np.asfortranarray([ROW, 2 * ROW]), np.array([ROW, 2 * ROW]), None),
        ([ROW, ROW], np.array([ROW, ROW]), None),
        (3.0, 3, "type"),
        (True, 1, "type"),
        (None, ROW, "type"),
        (ROW + 0j, ROW, None),
        (ROW + 1e-9j, ROW, "type"),
        (ROW[None], ROW, "shape"),
        ((1, 2, 3), (1, 2), "shape"),
        (ROW * np.nan, ROW, "finite"),
        (ROW + 1e-3, ROW, "numbers"),
        (10**9 + 1, 10**9, "numbers"),
        (10**30 + 1, 10**30, "numbers"),
        (np.zeros(2).view(AlwaysEqual), ROW, "numbers"),
    ],
)
def test_only_real_differences_count(got, expected, stage):
    found = ExpectedColumn([expected], 1e-5).find_difference(
        Column.from_encoded([EncodedValue.from_value(got)]), 0
    )
    assert (found and found.stage) == stage


TAGS = st.sampled_from(["int", "bool", "float", "tuple", "list", "dict", "text", "big", "raised"])
junk = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.just(2**62) | st.floats() | TAGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TAGS, inner, max_size=1),
    max_leaves=8,
)


@settings(seeded, max_examples=1500)
@given(junk, st.lists(st.floats(), max_size=3), st.sampled_from([ROW, 1, (1, 2), {"a": 1.0}]))
def test_a_forged_reply_is_refused_or_harmless(form, numbers, want):
    expected = ExpectedColumn([want], 1e-5)
    header = {"descriptors": [json.dumps([form])], "called": [], "printed": []}
    batch = Batch("f", b"", 1, 1, [expected.column])
    try:
        reply = parse_batch_reply(header, np.array(numbers).tobytes(), batch)
    except ValueError:
        return
    assert isinstance(reply, BatchOutputs)
    (got,) = reply.columns
    with np.errstate(all="ignore"):
        assert np.isfinite(compute_output_signature(got, expected).weighted_sums).all()
        if expected.find_wrong_cases(got)[0]:
            assert isinstance(format_comparison("y", got[0], want, 1e-5), str)


@seeded
@given(
    st.binary(max_size=40) | junk.map(encode_packet) | st.just(encode_packet([])[:8] + b"[" * 9999)
)
def test_bytes_that_are_no_reply_are_refused(data):
    with pytest.raises((ValueError, EOFError)):
        parse_batch_reply(*read_packet(io.BytesIO(data), 1000, 1000), Batch("f", b"", 1, 1))
