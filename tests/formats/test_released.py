"""Every file that a release stored opens whole."""

import hashlib
import io
import json
import shutil
import tarfile
import zipfile
import zlib

import numpy as np
import pytest

from grader.classroom.autograder_settings import read_settings
from grader.core.packets import read_packet
from grader.core.result import Result
from grader.core.values import EncodedValue, decode_value
from grader.course.model import Course
from grader.grading.keys.answer_key import AnswerKey
from grader.quiz.questions.bank import Bank
from grader.quiz.study.exam import ExamReview, ExamSession
from grader.quiz.study.progress import ProgressStore

RECEIPT = "0e4ed9636a10df35054383cdab7c2d67a282e1e0afe5b385ba0ed69f5952e337"


def to_plain(value):
    return json.loads(json.dumps(value))


def read_key_record(data):
    packets = zlib.decompress(data)
    header, numbers = read_packet(io.BytesIO(packets), len(packets), len(packets))
    return decode_value(header["form"], np.frombuffer(numbers))[0]


@pytest.mark.parametrize("name", ["shapes.key", "speed.key"])
def test_a_key_keeps_its_contents_in_the_latest_format(name, v1):
    data = (v1 / name).read_bytes()
    record = read_key_record(AnswerKey.from_bytes(data).to_bytes())
    original = read_key_record(data)
    assert {exercise["rounded"] for exercise in record[2]} == {True}
    record[2][:] = ({name: new[name] for name in old} for new, old in zip(record[2], original[2]))
    assert EncodedValue.from_value(record) == EncodedValue.from_value(original)


def test_a_key_keeps_its_workloads_and_fingerprint(v1):
    key = AnswerKey.from_bytes((v1 / "speed.key").read_bytes())
    assert key.fingerprint == json.loads((v1 / "timed-run.json").read_text())["key"]
    assert key.is_timed and "torch" in key.limits.packages


def test_results_round_trip(v1, term):
    files = [v1 / "timed-result.json", *term.glob("marks/results/*.json")]
    assert len(files) == 6
    for file in files:
        record = json.loads(file.read_text())
        del record["format"], record["marked_from"]
        record["exercises"] = [
            exercise | {"locations": [], "grids": [], "helpers": [], "manual": False}
            for exercise in record["exercises"]
        ]
        record["automatic_score"] = record["earned"]
        for adjustment in record["adjustments"]:
            adjustment |= {"bonus": 0, "exercise": None, "drops": False}
        assert to_plain(Result.from_json(record).to_json()) == record


def test_an_output_directory_is_regraded_with_its_key_and_adjustments(regrade, term):
    stored_key = (term / "marks/marking.key").read_bytes()
    process = regrade("--json")
    results = process.json()
    assert {result["student"]: result["score"] for result in results} == {
        "s01": 10,
        "s02": 2,
        "s03": 5,
        "s04": None,
        "s05": 0,
    }
    assert {result["key"] for result in results} == {"7d2cfa3c12dd"}
    assert (term / "marks/marking.key").read_bytes() == stored_key
    assert results[1]["exercises"][0]["mistake"] == "not-sorted"
    assert results[4]["receipt"] == RECEIPT and "changed" not in process.stderr


def test_stored_totals_are_compared_with_a_regrade(regrade, term):
    shutil.copy(term / "class/s01/stats.py", term / "class/s02")
    assert "s02: 2 -> 12" in regrade().stdout


def test_the_output_directory_of_another_assignment_is_refused(grader, term):
    process = grader("grade", "conv", "class", "--out", "marks")
    assert process.returncode == 2 and "for stats: choose another --out" in process.stderr


def test_the_same_work_gives_the_same_archive(grader, term):
    with zipfile.ZipFile(term / "class/stats-s05.zip") as archive:
        archive.extract("stats.py", term / "work")
    grader("submit", "work", "--student", "s05", "--course", "minimal")
    assert hashlib.sha256((term / "stats-s05.zip").read_bytes()).hexdigest() == RECEIPT


def test_every_question_of_a_bank_opens(v1):
    bank = Bank(v1 / "bank.zip")
    with zipfile.ZipFile(v1 / "bank.zip") as archive:
        index = json.loads(archive.read("index.json"))
        assert bank.topics == index["topics"] and len(bank.families) == len(index["families"]) > 50
        for name, groups in index["twins"].items():
            assert bank.get_equivalent_misconceptions(name) == groups
        for family in bank.families:
            (record,) = json.loads(archive.read(f"families/{family}.json"))
            variant = bank.get_variant(family, record["id"].partition(".")[2])
            assert record.items() <= to_plain(variant.to_json()).items()


def test_quiz_progress_round_trips_with_its_exams(v1):
    store = ProgressStore(Course.get_installed(), None)
    store.path.parent.mkdir(parents=True)
    shutil.copy(v1 / "progress.json", store.path)
    with store.update() as progress:
        review = ExamReview.from_record(progress.last_exam)
    assert json.loads(store.path.read_text()) == json.loads((v1 / "progress.json").read_text())
    assert (review.score, len(review.questions)) == (3, 4)
    exam = ExamSession.resume(store)
    assert exam.answers == [27, None, None] and exam.paper[0].key == 27
    assert exam.finish().score == 1


def test_gradescope_settings_open(v1):
    settings = read_settings(v1 / "gradescope-settings.json")
    assert (settings.assignment, settings.visibility) == ("stats", "visible")


def test_a_course_from_grader_new_verifies(grader, v1, term):
    with tarfile.open(v1 / "full-course.tar.xz") as archive:
        archive.extractall(term / "full", filter="data")
    for course, subject_count in (("minimal", 2), ("full", 9)):
        process = grader("verify", "--course", course, "--secrets", 0, "--variants", 20, "--json")
        assert [subject["problems"] for subject in process.json()] == [[]] * subject_count
