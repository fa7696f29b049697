"""Practice, exams and progress, without a terminal."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest

from grader.core.errors import GraderError
from grader.core.result import ExerciseResult, Result
from grader.quiz.questions.rng import SeededRandom
from grader.quiz.study import schedule
from grader.quiz.study.code_mistakes import record_mistakes
from grader.quiz.study.exam import ExamSession, ExamTimeoutError
from grader.quiz.study.practice import PracticeSession, plan_session
from grader.quiz.study.progress import ProgressStore
from grader.quiz.study.report import build_report


def make_result(assignment, function, *mistakes, status="failed"):
    exercise = ExerciseResult(
        name=function, status=status, score=0, max_score=1, cases=1, mistakes=mistakes
    )
    return Result(assignment=assignment, exercises=(exercise,), key_fingerprint="")


def start_attempt(quiz, store, *topics, **options):
    practice = PracticeSession(quiz, store, quiz.select_families(topics), 1, **options)
    return practice, next(iter(practice))


def test_a_second_try_is_offered_but_only_the_first_counts(quiz, store):
    practice, attempt = start_attempt(quiz, store, "conv-parameters")
    mistake = attempt.variant.mistakes[0]
    assert practice.submit_answer(attempt, mistake["value"]).feedback == [mistake["advice"]]
    assert not attempt.is_finished
    assert practice.submit_answer(attempt, attempt.variant.key).is_correct
    result = build_report(quiz, store.read(), schedule.get_current_time())
    assert (result.topics[0].asked, result.topics[0].right) == (1, 0)
    assert [(count["advice"], count["count"]) for count in result.mistakes] == [
        (mistake["advice"], 1)
    ]


def test_a_missed_family_returns_sooner_than_a_known_one(quiz, store):
    for family, error in (("output-size", 0), ("same-padding", 1)):
        practice, attempt = start_attempt(quiz, store, family)
        practice.submit_answer(attempt, attempt.variant.key + error)

    def list_due_families(**delay):
        planned = plan_session(
            quiz,
            store.read(),
            quiz.select_families(),
            SeededRandom(0),
            schedule.get_current_time() + timedelta(**delay),
        )
        return [item.family for item in planned[:2] if item.reason == "due"]

    assert (list_due_families(minutes=1), list_due_families(hours=1)) == ([], ["same-padding"])
    assert list_due_families(days=30) == ["same-padding", "output-size"]


def test_reviews_are_due_before_the_exam_and_mastery_decays(quiz, store):
    practice, attempt = start_attempt(quiz, store, "output-size")
    practice.submit_answer(attempt, attempt.variant.key)
    progress, now = store.read(), schedule.get_current_time()
    later = [
        schedule.estimate_mastery(progress, "output-size", now + timedelta(d)) for d in (0, 60)
    ]
    assert later[0] == 1 > later[1] > 0
    progress.families["output-size"]["card"]["due"] = (now + timedelta(90)).isoformat()
    progress.exam_date = (now + timedelta(10)).date().isoformat()
    assert now < schedule.get_due_time(progress, "output-size") < now + timedelta(10)


def test_parameters_do_not_repeat_between_sessions(quiz, store):
    asked = set()
    for _ in range(40):
        practice, attempt = start_attempt(quiz, store, "same-padding")
        practice.reveal_solution(attempt)
        asked.add(str(attempt.variant.parameters))
    assert len(asked) == 40


@pytest.mark.parametrize("mistake_id", ["size-subtracts-padding", "size-subtracts-padding-checked"])
def test_code_mistake_has_priority_until_answered_correctly(quiz, store, mistake_id):
    result = make_result("shapes", "conv_output_size", mistake_id)
    assert record_mistakes(quiz.course, result) == "grader quiz practice --mistakes"
    for error in (1, 0):
        practice, attempt = start_attempt(quiz, store)
        assert "size-subtracts-padding" in [mistake["id"] for mistake in attempt.variant.mistakes]
        practice.submit_answer(attempt, attempt.variant.key + error)
    assert store.read().code_mistakes == []


@pytest.mark.parametrize("mistakes", [("wrong-sign",), ()])
def test_any_other_failure_leads_to_its_function(quiz, store, mistakes):
    assert record_mistakes(quiz.course, make_result("conv", "avg_pool2d_forward", *mistakes))
    assert start_attempt(quiz, store, only_mistakes=True)[1].variant.family == "average-pooling"


def test_unrelated_question_does_not_clear_a_code_mistake(quiz, store):
    record_mistakes(quiz.course, make_result("conv", "conv2d_forward", "flipped-kernel"))
    practice, attempt = start_attempt(quiz, store, "pooling")
    practice.submit_answer(attempt, attempt.variant.key)
    assert store.read().code_mistakes


def test_a_check_suggests_nothing_without_a_fault_or_a_question(quiz, store):
    assert (
        record_mistakes(quiz.course, make_result("conv", "conv2d_forward", status="todo")) is None
    )
    assert record_mistakes(quiz.course, make_result("unheard-of", "f", "slip")) is None
    assert not store.path.exists()


def test_progress_is_kept_per_course(make_course, store):
    course = make_course()
    command = record_mistakes(course, make_result("fence", "posts"))
    assert command.endswith(f"--course {course.root}")
    assert ProgressStore(course, None).read().code_mistakes
    assert not store.read().code_mistakes


@pytest.mark.parametrize("contents", [b"", b"{", b"[]", b"\xff\x00", b'{"format": 1}', None])
def test_corrupt_file_is_renamed_and_reported(quiz, store, messages, contents):
    result = make_result("conv", "conv2d_forward")
    record_mistakes(quiz.course, result)
    contents = (
        store.path.read_bytes().replace(b"conv2d", b"conv3d") if contents is None else contents
    )
    store.path.write_bytes(contents)
    assert record_mistakes(quiz.course, result) is None
    assert store.read().code_mistakes == []
    (backup,) = store.path.parent.glob("*damaged*")
    assert backup.read_bytes() == contents
    assert len(messages) == 1 and str(backup) in messages[0]


def test_newer_format_is_not_modified(store):
    store.path.parent.mkdir(parents=True)
    store.path.write_text('{"format": 2}')
    with pytest.raises(GraderError, match="newer"), store.update():
        pass
    assert json.loads(store.path.read_text()) == {"format": 2}


def test_an_interrupted_change_leaves_the_store_as_it_was(store):
    with store.update() as progress:
        progress.exam_date = "2030-01-01"
    with pytest.raises(KeyboardInterrupt), store.update() as progress:
        progress.exam_date = None
        raise KeyboardInterrupt
    assert store.read().exam_date == "2030-01-01"


def test_concurrent_sessions_lose_no_answer(store):
    command = [sys.executable, "-m", "grader", "quiz", "-t", "output-size", "-n", "40"]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    processes = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for process in processes:
        process.stdin.write(b"solution\n" * 40)
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert store.read().families["output-size"]["asked"] == 120


def test_an_exam_resumes_with_its_answers_and_its_time(quiz, store):
    time = [0]
    exam = ExamSession.start(quiz, store, quiz.select_families(), 13, 1, clock=lambda: time[0])
    exam.submit_answer(0, exam.paper[0].mistakes[0]["value"])
    time[0] = 20
    for index in (0, 1):
        exam.submit_answer(index, exam.paper[index].key)
    time[0] = 5000
    resumed = ExamSession.resume(store, lambda: time[0])
    assert (resumed.paper, resumed.answers) == (exam.paper, exam.answers)
    assert resumed.remaining_seconds == 40
    assert not store.read().families
    time[0] += 40
    with pytest.raises(ExamTimeoutError):
        resumed.submit_answer(2, exam.paper[2].key)
    review = resumed.finish()
    assert list(review.scores_by_topic.values()) == [(1, 1)] * 2 + [(0, 1)] * 11
    assert len(store.read().families) == 2
    with pytest.raises(GraderError, match="another window"):
        exam.finish()


def test_reading_and_a_repeated_check_need_no_lock(quiz, store):
    result = make_result("conv", "conv2d_forward", "flipped-kernel")
    command = record_mistakes(quiz.course, result)
    with store.update() as progress:  # holds the lock
        assert store.read() == progress
        assert command and record_mistakes(quiz.course, result) == command
        assert record_mistakes(quiz.course, make_result("conv", "relu")) is None


@pytest.mark.parametrize("source", ['# about="fence.posts"', 'about = "fences"', 'x = ("""fence'])
def test_only_a_string_literal_links_a_quiz_file_to_an_assignment(make_course, source):
    assert record_mistakes(make_course(source), make_result("fence", "posts")) is None
