"""Questions generated from misconceptions, and when a mistake enters and leaves the drill."""

import json
import zipfile

import pytest

from grader.authoring.handout import write_handout
from grader.core.result import ExerciseResult, Result
from grader.course.model import Course
from grader.grading.keys.store import load_key
from grader.quiz.drills.store import DrillStore
from grader.quiz.questions.variant import Variant
from grader.quiz.render.question_html import render_blocks
from grader.quiz.render.question_text import format_question, format_solution
from grader.quiz.study.code_mistakes import record_mistakes
from grader.quiz.study.practice import PracticeSession
from grader.student.self_check import build_footer

CROP = "conv2d_backward", "crop-to-minus-zero"
CHECKS = """
    from hypothesis import strategies as st
    from grader import exercise

    @exercise(points=100, returns=("total",), cases=20)
    def add_up(draw, reference):
        return {"values": draw(st.lists(st.integers(1, 9), min_size=2, max_size=5))}

    add_up.hidden_example(values=[7919, 1])
"""
STUB = 'def add_up(values):\n    """The sum of $values$."""\n    raise NotImplementedError\n'
REFERENCE = "def add_up(values):\n    return sum(secret_name for secret_name in values)\n"
MISCONCEPTIONS = '''
    @misconception(of="add_up")
    def skips_last(right, values):
        """You stop one element early."""
        return right(values=values[:-1])
'''


def make_result(*exercises):
    """Each of `exercises` is (name, *mistakes), and has passed if there is no mistake."""
    results = tuple(
        ExerciseResult(
            name=name,
            status="failed" if mistakes else "passed",
            score=0,
            max_score=1,
            cases=1,
            mistakes=tuple(mistakes),
        )
        for name, *mistakes in exercises
    )
    return Result(assignment="conv", exercises=results, key_fingerprint="")


def list_stored_ids(store):
    return [code_mistake["mistake"] for code_mistake in store.read().code_mistakes]


def start_drill(quiz, store):
    return PracticeSession(quiz, store, quiz.select_families(), 10, only_mistakes=True)


def test_95_percent_of_conv_misconceptions_are_told_from_the_key(quiz):
    exercises = load_key(quiz.course.get_assignment("conv")).exercises.values()
    mistakes = {exercise.name: exercise.misconception_ids for exercise in exercises}
    file, recognised = json.loads(DrillStore(quiz.course, "conv").export_file(mistakes)), set()
    for pair, records in file["variants"].items():
        for variant in (Variant.from_record(record, pair) for record in records):
            answer_type, mistake = variant.answer_type, pair.split()[1]

            def grade_typed(value, answer_type=answer_type):
                text = answer_type.format_answer(value)
                return answer_type.grade_answer(answer_type.parse_answer(text))

            assert grade_typed(variant.key).is_correct, pair
            wrong = [1 - variant.key] if variant.options else [m["value"] for m in variant.mistakes]
            for grade in map(grade_typed, wrong):
                assert (grade.is_correct, len(grade.feedback)) == (False, 1), pair
                assert variant.options or grade.mistake == mistake
                recognised.add(mistake)
    assert len(recognised) >= 0.95 * len(file["hints"]) > 150


def test_the_crop_drill_has_zero_padding_and_asks_for_the_shape_of_x(quiz):
    variants = DrillStore(quiz.course, "conv").load_variants(*CROP)
    assert len({variant.fingerprint for variant in variants}) == 2
    for variant in variants:
        rows = {name: (shape, value) for name, shape, value in variant.blocks[1]["rows"]}
        assert "0" in rows["padding"][1] and rows["x"][0] == str(tuple(variant.key))
        assert 0 in variant.mistakes[0]["value"]
        assert "the shape of dx" in format_question(variant)
        assert "With the mistake" in format_solution(variant)
        assert "<table" in render_blocks(variant.blocks)


def test_each_of_two_mistakes_in_one_exercise_is_named_and_drilled_first(quiz, store):
    record_mistakes(quiz.course, make_result((*CROP, "padded-with-reflection")))
    first, second, *_ = start_drill(quiz, store).plan
    assert "p:-p" in first.hints[0] and first.hints != second.hints
    assert [item.code_mistakes[0]["mistake"] for item in (first, second)] == list_stored_ids(store)


@pytest.mark.parametrize(
    ("correct_answers", "is_kept"), [((1, 1), False), ((1, 0), True), ((0, 1), True)]
)
def test_a_mistake_stays_if_any_of_its_questions_is_missed(quiz, store, correct_answers, is_kept):
    record_mistakes(quiz.course, make_result(CROP))
    session = start_drill(quiz, store)
    for attempt, is_correct in zip(session, correct_answers, strict=True):
        variant = attempt.variant
        session.submit_answer(attempt, variant.key if is_correct else variant.mistakes[0]["value"])
    assert list_stored_ids(store) == [CROP[1]] * is_kept
    assert not store.read().families


def test_a_check_clears_the_mistakes_that_the_code_no_longer_has(quiz, store):
    forward = "conv2d_forward", "flipped-kernel"
    for exercises, expected_ids in [
        ([CROP, forward], [CROP[1], "flipped-kernel"]),
        ([(CROP[0], "crop-from-corner")], ["crop-from-corner", "flipped-kernel"]),
        ([(CROP[0],), forward], ["flipped-kernel"]),
        ([(CROP[0],), (forward[0],)], []),
    ]:
        list(build_footer(quiz.course, make_result(*exercises)))
        assert list_stored_ids(store) == expected_ids


def test_a_course_without_a_quiz_drills_from_source_and_from_a_handout(
    grader, write_course, tmp_path
):
    course = Course(write_course(tmp_path / "course", CHECKS, STUB, REFERENCE, MISCONCEPTIONS))
    write_handout(course, list(course.assignments.values()), tmp_path / "handout")
    with zipfile.ZipFile(next(tmp_path.glob("handout/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site", [n for n in wheel.namelist() if "/builtin/" in n])
    handout_root = tmp_path / "site/grader/builtin"
    text = (handout_root / "quizzes/drills/toy.json").read_text()
    assert "secret_name" not in text and "7919" not in text and "[:-1]" not in text
    (tmp_path / "toy.py").write_text("def add_up(values):\n    return sum(values[:-1])\n")
    values = json.loads(
        json.loads(text)["variants"]["add_up skips-last"][0]["blocks"][1]["rows"][1][1]
    )
    for root in (course.root, handout_root):
        environment = {"GRADER_COURSE": str(root)}
        assert "--mistakes" in grader("check", "toy.py", env=environment).stdout
        answers = f"{sum(values[:-1])}\n{sum(values)}\n"
        output = grader("quiz", "--mistakes", input=answers, env=environment).stdout
        assert output.count("You stop one element early.") == 3  # two headings and the feedback
        assert "The sum of $values$." in output and "✓ Right." in output
