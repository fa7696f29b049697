from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.quiz.questions.answers.base import AnswerParseError
from grader.quiz.questions.answers.numeric import IncompleteMatrixError

FAMILIES = {
    "integer": "output-size",
    "real": "softmax",
    "shape": "rectangular-output",
    "matrix": "feature-map",
    "reals": "average-pooling",
    "vector": "cell-update",
    "choice": "error-source",
    "multi": "unrolling",
    "order": "timeline",
}
ACCEPTED = {
    "integer": [
        (14, ["14", " 14. ", "014", "+14", "14.0", "28/2", "(28-2)/2+1", "2×7", "w = 14", "１４"]),
        (8, ["2^3", "2**3", "2³", "2(3+1)"]),
        (-3, ["−3", "–3", "- 3", "－３", "np.int64(-3)", "tensor(-3)"]),
        (1234567, ["1,234,567", "1 234 567", "1.234.567", "1'234'567", "1_234_567"]),
    ],
    "real": [
        (0.5, ["0,5", "1/2", ".5", "5E-1", "2^-1", "2⁻¹", "0,500", "1÷2"]),
        (
            -0.5,
            ["np.float64(-0.5)", "array([-0.5])", "tensor(-5.0000e-01, grad_fn=<NegBackward0>)"],
        ),
        (0.4123456789, ["0.412 345 678 9", "0,412\u2009345\u2009678\u20099"]),
        (1.234, ["1.234"]),
        (1234.5, ["1,234.5", "1.234,5"]),
    ],
    "shape": [
        ([24, 12], ["24x12", "(24, 12)", "24 × 12", "24 12", "[24,12]", "24 by 12", "24*12"]),
        ([8, 24], ["torch.Size([8, 24])", "(np.int64(8), np.int64(24))", "（８，２４）"]),
    ],
    "matrix": [
        (
            [[1, -2], [3, 4]],
            ["1 -2; 3 4", "[[1, -2], [3, 4]]", "1,-2\n3,4", "1 −2 3 4", "1\t-2;3 4;"],
        ),
        ([[1, 2], [3, 4]], ["array([[1, 2],\n [3, 4]], dtype=int32)", "[[[[1. 2.]\n [3. 4.]]]]"]),
        ([[1, 2], [3, 4]], ["tensor([[1., 2.], [3., 4.]], device='cuda:0', requires_grad=True)"]),
    ],
    "reals": [([[0.5, 1.5], [2, 3]], ["0,5 1,5; 2 3", "0.5, 1.5; 2, 3", "1/2,3/2;2,3"])],
    "vector": [([[0.5, -1]], ["0.5 -1", "[0.5, -1]", "0,5; -1", "(0.5,-1)", "0,5 -1"])],
    "choice": [(1, ["b", "B)", " (b) ", "B."])],
    "multi": [([0, 2], ["a c", "CA", "a, c", "a and c"])],
    "order": [([1, 0, 3, 2], ["badc", "B → A → D → C", "b>a>d>c", "b, a, d, c", "b-a-d-c"])],
}
REJECTED = {
    "integer": [
        *["", "1,234", "1.000", "13.5", "24x24", "1 2", "abc", "1/0", "9^9^9^9", "1e999", "nan"],
        *["__import__('os')", "0x", "(" * 150, "1" * 5000, "(-8)^0.5", "1j", "\x00", "7//2"],
    ],
    "real": [
        "1,234",
        "50%",
        "inf",
        "1,2,3",
        "0.5 2",
        "np.exp(1)",
        "np.float64(1+2)*2",
        "array([1, 2])",
    ],
    "vector": ["0,5", "1 2 3"],
    "shape": ["24", "1x2x3", "2.5x2"],
    "matrix": ["1 2 3", "1 2; 3", "1 2; 3 4; 5 6", "a b; c d", ";"],
    "choice": ["e", "a b", "1"],
    "multi": ["a z", "a-c", ","],
    "order": ["abc", "aabc"],
}


@pytest.mark.parametrize("kind", ACCEPTED)
def test_common_spellings_are_parsed(sample_variants, kind):
    for value, spellings in ACCEPTED[kind]:
        for text in spellings:
            assert sample_variants[FAMILIES[kind]][0].answer_type.parse_answer(text) == value, text


@pytest.mark.parametrize(("kind", "text"), [(k, t[:3000]) for k in REJECTED for t in REJECTED[k]])
def test_invalid_or_ambiguous_input_is_rejected(sample_variants, kind, text):
    with pytest.raises(AnswerParseError):
        sample_variants[FAMILIES[kind]][0].answer_type.parse_answer(text)


@pytest.mark.parametrize("first_row", ["0,5 1,5", "array([[0.5, 1.5],"])
def test_partial_matrix_raises_incomplete_matrix_error(sample_variants, first_row):
    with pytest.raises(IncompleteMatrixError):
        sample_variants["average-pooling"][0].answer_type.parse_answer(first_row)


def test_percent_sign_is_accepted_where_a_percentage_is_asked_for(sample_variants):
    assert sample_variants["power-law"][0].answer_type.parse_answer("10.5%") == 10.5
    assert sample_variants["irreducible-error"][0].answer_type.parse_answer("7 ％") == 7


def test_a_choice_can_be_typed_out(sample_variants):
    variant = sample_variants["error-source"][0]
    assert variant.answer_type.parse_answer(variant.to_json()["answer"].upper()) == variant.key


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text("0123456789 ,.;()[]x^*/-+e²abc\n") | st.text())
def test_any_text_is_rejected_or_can_be_graded_and_formatted(sample_variants, text):
    for family in FAMILIES.values():
        variant = sample_variants[family][0]
        with suppress(AnswerParseError):
            value = variant.answer_type.parse_answer(text)
            assert variant.answer_type.grade_answer(value).is_correct in (True, False)
            assert variant.answer_type.format_answer(value)
