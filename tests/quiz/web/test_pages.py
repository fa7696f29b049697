"""The web app's responses and stored state."""

import json
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from urllib.request import urlopen

import pytest

from grader.course.model import Course
from grader.quiz.questions.answers.base import flatten_answer
from grader.quiz.questions.bank import write_bank
from grader.quiz.study.exam import ExamSession
from grader.quiz.web.fields import format_fields, parse_fields
from grader.quiz.web.server import create_app
from grader.quiz.web.state import AppState


def start_practice(client, app_state, family):
    url = client.post("/practice", data={"topic": family}).location
    client.get(url)
    return url, [*app_state.practice_sessions.values()][-1].practice.attempts[0]


def start_exam(client, **settings):
    url = client.post("/exam", data={"topic": "output-size", "count": 2, **settings}).location
    client.get(url)
    return url


def test_a_page_is_the_same_whatever_the_answer_until_it_is_given(client, app_state, quiz):
    for family in quiz.families:
        url, attempt = start_practice(client, app_state, family)
        before, variant = client.get(url).text, attempt.variant
        attempt.variant = replace(
            variant,
            id=f"{family}.other",
            key=json.loads(re.sub(r"[\d.]+", "77", json.dumps(variant.key))),
            options=[option | {"why": "?"} for option in variant.options],
            mistakes=[],
            solution=[],
            frames=[],
        )
        assert client.get(url).text == before
        attempt.variant = variant
        answer = {"answer": format_fields(variant, variant.key)}
        assert "✓ Right." in client.post(url, data=answer, follow_redirects=True).text, family


def test_exam_gives_no_feedback_before_submission(client, app_state):
    url = start_exam(client)
    variant = ExamSession.resume(app_state.store).paper[0]
    replies = [
        client.post(f"{url}/save", data={"answer": variant.key + 1000 * wrong}).text
        + client.get(url).text
        for wrong in (0, 1)
    ]
    assert re.sub(r"\d+", "", replies[0]) == re.sub(r"\d+", "", replies[1])
    assert variant.id not in replies[0]
    assert client.get("/exam/review").status_code == 404


def test_invalid_and_repeated_answers_use_no_try(client, app_state):
    url, attempt = start_practice(client, app_state, "conv-parameters")
    assert "could mean 1234 or 1.234" in client.post(url, data={"answer": "1,234"}).text
    assert "<b>x" not in client.post(url, data={"answer": '"><b>x'}).text
    assert "no answer to check" in client.post(url, data={"answer": " "}).text
    assert not attempt.grades
    for _ in range(3):
        client.post(url, data={"answer": "1"})
    assert (len(attempt.grades), attempt.is_finished) == (1, False)


@pytest.mark.parametrize(
    "fields", [["1/2", "−2", "1 + 2", "0,25"], ["0.5 -2; 3 0.25", "", "", ""]], ids=str
)
def test_matrix_fields_use_the_number_parser(quiz, fields):
    assert flatten_answer(parse_fields(quiz.replay_variant("average-pooling.a"), fields)) == [
        0.5,
        -2,
        3,
        0.25,
    ]


def test_the_clock_runs_only_while_a_page_is_open(client, app_state, clock):
    url = start_exam(client, minutes=10)

    def get_remaining_after(seconds):
        clock[0] += seconds
        return client.post(f"{url[:-2]}/clock").json["left"]

    assert get_remaining_after(60) == 540
    assert get_remaining_after(3600) == 540  # the page was closed
    clock[0] += 10
    client.post(url, data={"go": "pause"})
    assert [get_remaining_after(30), get_remaining_after(30)] == [530, 530]
    client.get(url)
    assert get_remaining_after(30) == 500


def test_the_terminal_and_the_home_page_pause_an_open_tab(client, app_state, clock, grader):
    url = start_exam(client, minutes=10)
    for pause_exam in (lambda: client.get("/"), lambda: grader("quiz", "exam", input="quit\n")):
        assert not client.post(f"{url[:-2]}/clock").json["paused"]
        pause_exam()
        remaining = ExamSession.resume(app_state.store, lambda: 0).remaining_seconds
        clock[0] += 60
        assert client.post(f"{url[:-2]}/clock").json == {
            "left": pytest.approx(remaining),
            "paused": True,
        }
        client.get(url)


def test_a_late_answer_does_not_count(client, app_state, clock):
    url = start_exam(client, minutes=1)
    key = ExamSession.resume(app_state.store).paper[0].key
    clock[0] += 61
    assert "Score: 0 / 2" in client.post(url, data={"answer": key}, follow_redirects=True).text


def test_an_exam_is_replaced_only_on_request_and_old_pages_cannot_write_to_the_new(
    client, app_state
):
    old = start_exam(client)
    assert "already under way" in client.post("/exam", follow_redirects=True).text
    start_exam(client, replace="on")
    assert "has been replaced" in client.post(old, data={"answer": "5"}).text
    assert ExamSession.resume(app_state.store).answers == [None, None]


def test_terminal_and_restarted_server_resume_the_same_exam(client, app_state, quiz, grader):
    url = start_exam(client)
    first, second = ExamSession.resume(app_state.store).paper
    client.post(url, data={"answer": first.key, "go": "pause"})
    assert "2 of 2" in grader("quiz", "exam", input=f"{second.key}\nquit\n").stdout
    restarted = create_app(AppState(quiz)).test_client()
    answers = restarted.get("/exam").location
    assert (
        "Score: 2 / 2" in restarted.post(answers, data={"go": "finish"}, follow_redirects=True).text
    )
    assert grader("quiz", "progress", "--json").json()["last_exam"] == [2, 2]


def test_mistakes_from_a_check_are_drilled(client, app_state):
    with app_state.store.update() as progress:
        progress.code_mistakes = [
            dict(assignment="conv", function="conv2d_forward", mistake="flipped-kernel")
        ]
    assert "Drill my mistakes" in client.get("/").text
    page = client.post("/practice", data={"mistakes": ""}, follow_redirects=True).text
    assert re.search(r"found a fault in\s+conv2d_forward", page)


@pytest.mark.parametrize(
    ("path", "data", "message"),
    [
        ("/practice", {"count": "many"}, "count must be above 0"),
        ("/practice", {"count": "1001"}, "at most 1000"),
        ("/exam", {"minutes": "nan"}, "minutes must be above 0"),
        ("/exam", {"topic": "nothing"}, "There is no topic"),
        ("/practice/gone/1", {}, "This answer was not checked or saved"),
    ],
)
def test_bad_request_gets_an_error_message(client, path, data, message):
    response = client.post(path, data=data)
    assert (response.status_code // 100, message in response.text) == (4, True)


def test_corrupt_progress_is_reported_on_the_page(client, app_state):
    start_exam(client)
    app_state.store.path.write_text("{")
    assert "progress was damaged" in client.get("/").text


def test_only_its_own_name_and_origin_are_served(client):
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert client.post("/exam", headers={"Origin": "null"}).status_code == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert [client.get(path, headers=link).status_code for path in ("/", "/exam")] == [200, 403]


def test_the_command_serves_a_handout_with_its_figures(root, tmp_path):
    course = tmp_path / "course"
    for directory in ("assignments", "solutions"):
        shutil.copytree(root / directory, course / directory)
    shutil.copytree(
        root / "quizzes",
        course / "quizzes",
        ignore=lambda _, names: [n for n in names if n[0].isdigit() and "convolution" not in n],
    )
    shutil.copytree(root / "assignments", tmp_path / "handout" / "assignments")
    write_bank(Course(course), tmp_path / "handout", variants=2)
    options = ["--no-browser", "--port", "0", "--course", tmp_path / "handout"]
    command = [sys.executable, "-m", "grader", "quiz", "web", *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            server_url = server.stdout.readline().split()[-1]
            assert server_url.startswith("http://127.0.0.1:")
            with urlopen(f"{server_url}practice", b"topic=padded-feature-map") as question:
                assert b'class="padded lit"' in question.read()
            with urlopen(question.url, b"solution=") as solution:
                assert b'class="stepper"' in solution.read()
        finally:
            server.terminate()


def test_port_in_use_is_reported(grader):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = grader("quiz", "web", "--no-browser", "--port", taken.getsockname()[1])
    assert (process.returncode, "is taken" in process.stderr) == (2, True)
