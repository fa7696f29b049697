import re
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from grader.core.result import ExerciseResult, Result
from grader.course.model import Course
from grader.quiz.questions.bank import get_bank_path, write_bank
from grader.quiz.questions.quiz import Quiz
from grader.quiz.study.code_mistakes import record_mistakes
from grader.quiz.study.exam import ExamSession


def build_handout(course, directory, **options):
    shutil.copytree(course.root / "assignments", directory / "assignments")
    write_bank(course, directory, **options)
    return Course(directory)


def test_draw_gives_every_family_as_json_and_replays_one(grader, quiz):
    paper = grader("quiz", "draw", "--all", "--seed", 3, "--json").json()
    assert [question["family"] for question in paper] == list(quiz.families)
    for question in paper:
        assert (question["choices"] is None) == (not question["options"])
        assert question["kind"] != "choice" or question["answer"] in question["choices"]
    assert grader("quiz", "draw", "--id", paper[9]["id"], "--json").json() == [paper[9]]
    other = grader("quiz", "draw", "--all", "--seed", 3, "--json", env={"GRADER_SECRET": "other"})
    assert other.json()[9]["prompt"] != paper[9]["prompt"]


def test_paper_text_omits_answers_and_ids(grader):
    text = grader("quiz", "draw", "-t", "output-size", "-n", 2, "--seed", 1).stdout
    assert text.count("How wide") == 2
    assert "Answer" not in text and "output-size." not in text


def test_invalid_input_skip_and_eof_do_not_change_progress(grader, store):
    process = grader("quiz", "-t", "output-size", input="1,234\n\n\x1b[2J\n?\nskip\n")
    assert process.returncode == 0
    assert "could mean 1234 or 1.234" in process.stdout and "2 of 10" in process.stdout
    assert "\x1b" not in process.stdout
    assert store.read().families == {}


def test_matrix_is_entered_by_row_and_two_wrong_tries_show_the_solution(grader):
    process = grader(
        "quiz", "practice", "-t", "feature-map", input="99 99\n99 99\n98 98; 98 98\nq\n"
    )
    assert re.search(
        r"row 2>.*\*99\*.*Not yet.*\*98\*.*Worked solution.*0 of 1", process.stdout, re.S
    )
    assert grader("quiz", "progress", "--json").json()["topics"][1]["asked"] == 1


def test_an_exam_is_revised_interrupted_resumed_and_reviewed(grader, store):
    first = grader("quiz", "exam", "-t", "conv-parameters", "-n", 3, input="1\n2\n")
    assert "saved" in first.stdout and not re.search("[✓✗]|Worked", first.stdout)
    key = ExamSession.resume(store).paper[0].key
    last = grader("quiz", "exam", input=f"go 1\n{key}\nlist\nfinish\nn\nfinish\ny\n").stdout
    assert "Score: 1 / 3" in last and "Not answered" in last and "Review of 1" not in last
    assert "Review of 1" in grader("quiz", "exam", "--review").stdout
    assert "Last exam: 1 / 3" in grader("quiz", "progress").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("minutes", "expected"), [("0.005", "Time is up"), ("9", "exam is saved")])
def test_timeout_or_sigint_interrupts_the_prompt(minutes, expected):
    command = [sys.executable, "-u", "-m", "grader", "quiz", "exam", "-n", "1", "-m", minutes]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:
        if minutes == "9":
            next(line for line in process.stdout if "1 of 1" in line)
            process.send_signal(signal.SIGINT)
        assert expected in process.stdout.read()
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("command", "slow_modules"),
    [("practice", "filelock|fsrs|jinja2|rich"), ("exam", "jinja2|rich")],
)
def test_the_first_question_needs_no_slow_import(grader, command, slow_modules):
    process = grader("quiz", command, "-n", 10, launcher=("-X", "importtime", "-m", "grader"))
    assert "1 of 10" in process.stdout
    assert not re.findall(rf"\| +(torch|hypothesis|{slow_modules})$", process.stderr, re.M)


def test_course_without_questions_reports_an_error(grader, make_course):
    course = make_course("")
    process = grader("quiz", "--course", course.root)
    assert (process.returncode, "has no quiz" in process.stderr) == (2, True)
    assert grader("verify", "quiz", "--course", course.root).returncode == 0
    assert write_bank(course, course.root / "handout") == []


def test_student_commands_work_from_a_handout(grader, make_course, tmp_path):
    course = make_course()
    handout = build_handout(course, tmp_path / "handout")

    def run_quiz(*arguments, **options):
        return grader("quiz", *arguments, env={"GRADER_COURSE": str(handout.root)}, **options)

    failed = ExerciseResult(
        name="posts", status="failed", score=0, max_score=1, cases=1, mistakes=("counts-gaps",)
    )
    assert record_mistakes(
        handout, Result(assignment="fence", exercises=(failed,), key_fingerprint="")
    )
    assert "found a fault in posts" in run_quiz("--mistakes", input="solution\n").stdout
    assert "Score: 0 / 2" in run_quiz("exam", "-n", 2, input="1\n1\nfinish\n").stdout
    assert run_quiz("progress", "--json").json()["topics"][0]["asked"] == 3
    assert "handout" in run_quiz("draw").stderr
    paper = run_quiz("draw", "--public", "-n", 30, "--json").json()
    assert len({question["prompt"] for question in paper}) == 30
    assert Quiz(course).replay_variant(paper[0]["id"]).to_json() == paper[0]
    assert "not among" in run_quiz("draw", "--id", "posts.abc").stderr
    get_bank_path(handout.root).write_bytes(b"PK")
    assert "install the handout again" in run_quiz().stderr


def test_bank_contains_every_family_as_json_only(quiz, tmp_path):
    handout_quiz = Quiz(build_handout(quiz.course, tmp_path, variants=2))
    assert (handout_quiz.topics, handout_quiz.families) == (quiz.topics, quiz.families)
    with zipfile.ZipFile(get_bank_path(tmp_path)) as archive:
        assert all(name.endswith(".json") for name in archive.namelist())
