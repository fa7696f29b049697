import re

import click
import pytest

from grader.authoring.verify.quiz import verify_quiz
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.quiz.formulas import format_latex, format_plain_text, format_unicode
from grader.quiz.questions.papers import draw_paper
from grader.quiz.questions.quiz import Quiz
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.render.question_text import format_paper
from grader.quiz.templates import fill_prose

IMPORTS = "import random\nfrom grader import *\n"
VALID_FAMILY = dict(given="dict(n=range(1, 999))", more="", doc="It is {answer}.", body="n")
FAULTS = {
    "distinct variants, and needs": dict(given="dict(n=range(1, 9))"),
    "does not replay": dict(body="random.randrange(1, 99)"),
    "same answer too often": dict(body="7"),
    "needs a docstring": dict(doc="Think."),
    "which is no misconception": dict(more="about='fence.posts', mistakes='gone'"),
    "which fence does not have": dict(more="about='fence.gates'"),
    "never has an answer of its own": dict(more="slips={'The same.': lambda n: n}"),
    "needs `decimals=`": dict(body="n / 7"),
    "NameError": dict(doc="{missing}"),
    "ZeroDivisionError": dict(body="n // 0"),
    "none passed `where`": dict(more="where=lambda n: n < 0"),
    "degenerate given": dict(given="dict(n=range(1, 999), w=[[[1, 2], [2, 1]]])"),
    "below 0.0001": dict(more="decimals=9", body="n * 1e-8"),
    "rounded by hand": dict(more="about='fence', decimals=1", body="m.third(n) * 1000"),
    "choices that are equal": dict(body="Options({'0.5': 'a', '1/2': 'b'}, '0.5')"),
    "explanation of its own": dict(body="Options({'up': 'a', 'in': 'a'}, 'up')"),
    "key's position": dict(body="Options({'up': 'a', 'in': 'b'}, 'up', shuffle=False)"),
    "key's length": dict(body="Options({'longest': 'a', 'in': 'b'}, 'longest')"),
    "key's rank": dict(body="Options({'1': 'a', '2': 'b', '3': 'c'}, '3')"),
    "length of its statements": dict(body="Options({'longest': 'a', 'in': 'b'}, ['longest'])"),
}


def test_built_in_questions_pass_verification(quiz):
    assert verify_quiz(quiz.course).problems == []


def test_the_syllabus_is_covered_with_every_kind_of_answer(quiz, sample_variants):
    assert len(quiz.families) >= 60
    assert sum(family.computed for family in quiz.families.values()) >= 40
    kinds = {variants[0].kind for variants in sample_variants.values()}
    assert kinds == {"integer", "real", "shape", "matrix", "choice", "multi", "order"}


@pytest.mark.parametrize("problem", [None, *FAULTS])
def test_verify_reports_an_injected_fault_with_its_line(make_course, problem):
    text = '@question("What of {{n}}?", given={given}, {more})\n'
    text += 'def q(m, n):\n    "{doc}"\n    return {body}'
    course = make_course(IMPORTS + text.format(**VALID_FAMILY | FAULTS.get(problem, {})))
    with (course.root / "solutions/01-fence/fence.py").open("a") as reference:
        reference.write("def third(n):\n    return n / 3\n")
    problems = verify_quiz(course, 60).problems
    if problem:
        assert any(problem in p and re.search(r"fences\.py:\d", p) for p in problems), problems
    else:
        assert problems == []


def test_every_conceptual_family_has_20_variants(quiz):
    for name in (family.name for family in quiz.families.values() if not family.computed):
        fingerprints, tokens = set(), iter(range(400))
        while len(fingerprints) < 20 and (token := next(tokens, None)) is not None:
            fingerprints.add(quiz.replay_variant(f"{name}.t{token}").fingerprint)
        assert len(fingerprints) == 20, name


def test_disputed_terms_are_defined_by_formula_and_discussed_in_the_solution(sample_variants):
    for family in ("error-source", "error-trade-offs", "backward-facts", "flip-or-not"):
        for question in (variant.to_json() for variant in sample_variants[family]):
            asked = " ".join([question["prompt"], *(question["choices"] or [])])
            assert "correlation" not in asked and "test set" not in asked
            assert "estimation" not in asked.lower() or "estimation error = " in asked
            assert "lecture notes" in question["explanation"]


def test_padding_counted_once_is_diagnosed(quiz):
    variant = next(
        variant
        for n in range(2000)
        if (variant := quiz.replay_variant(f"strided-output-size.{n}")).key == 14
        and variant.parameters["padding"] == variant.parameters["stride"]
    )
    assert "count the padding once" in variant.answer_type.grade_answer(13).feedback[0]


def test_a_wrong_option_gets_its_own_explanation(sample_variants):
    variant = sample_variants["error-source"][0]
    for index, option in enumerate(variant.options):
        assert variant.answer_type.grade_answer(index).feedback == (
            [] if index == variant.key else [option["why"]]
        )


def test_the_tolerance_is_as_printed(sample_variants):
    variant = sample_variants["softmax"][0]
    assert "within 0.01" in variant.answer_type.instruction
    assert [
        variant.answer_type.grade_answer(variant.key + error).is_correct
        for error in (-0.01, 0.01, 0.011)
    ] == [1, 1, 0]


def test_rng_output_is_stable():
    assert SeededRandom("a", 1).token() == "nvj2n2p0"


def test_everything_fits_eighty_columns(sample_variants, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = click.unstyle(
        format_paper(
            [variant for variants in sample_variants.values() for variant in variants], True
        )
    )
    assert max(map(len, text.splitlines())) < 80
    assert not re.findall(r"[${}]|np\.|-0\b(?!\.)|\d\.\d{5}", text)


def test_the_article_suits_the_number_after_it():
    messages = [fill_prose("A {n}×{n} map, $a {n}$", {"n": n}) for n in (8, 11, 12, 110)]
    assert messages == [
        "An 8×8 map, $a 8$",
        "An 11×11 map, $a 11$",
        "A 12×12 map, $a 12$",
        "A 110×110 map, $a 110$",
    ]
    assert fill_prose("Give layer A {n} units.", {"n": 8}) == "Give layer A 8 units."


def test_a_formula_has_a_plain_and_a_typeset_form():
    formula = "tanh(W_hh h_(t-1)) * 2^10"
    assert format_unicode(formula) == "tanh(W_hh h_(t-1)) × 2¹⁰"
    assert format_latex(formula) == r"\text{tanh}(W_{hh} h_{t-1}) \times  2^{10}"
    assert format_plain_text(r"It costs \$5, or $2*x$.") == "It costs $5, or 2×x."


def test_a_paper_depends_on_its_seed_secret_and_student(quiz):
    def draw_with(**changes):
        options = dict(count=26, seed="1", secret="s") | changes
        return draw_paper(quiz, quiz.select_families(), **options)

    first = draw_with()
    assert first == draw_with()
    assert sorted(variant.topic for variant in first) == sorted([*quiz.topics] * 2)
    assert [variant.family for variant in draw_with(student="s0042")] == [
        variant.family for variant in first
    ]
    for other in (
        draw_with(seed="2"),
        draw_with(secret=None),
        draw_with(secret="t"),
        draw_with(student="s0042"),
    ):
        assert not {variant.id for variant in other} & {variant.id for variant in first}
    assert [Quiz(Course.get_installed()).replay_variant(variant.id) for variant in first] == first


def test_topics_are_matched_by_prefix(quiz):
    assert {family.topic for family in quiz.select_families(["Pool, LSTM"])} == {
        "pooling",
        "lstm",
    }
    with pytest.raises(GraderError, match="choose backward or bptt"):
        quiz.select_families(["b"])
