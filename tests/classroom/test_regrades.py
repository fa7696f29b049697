"""Adjusting one exercise, dropping or awarding one, and the bonus."""

import json

import pytest

from grader.classroom.adjustments import compute_max_score, read_adjustments
from grader.classroom.final_results import load_final_results
from grader.classroom.score_maxima import ScoreMaxima
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.lms.submitter import Submitter

HEADER = "student,exercise,points,score,bonus,reason\n"


@pytest.fixture
def regrade(grade_class, sources_by_score):
    """Grade a class that earns 100, 60, 40 and no score, with the adjustments `rows`."""
    files = {f"s{score}.py": sources_by_score[score] for score in (100, 60, 40)}
    files["pdf/work.pdf"] = "%PDF-1.4"

    def run(rows, tmp_path):
        (tmp_path / "changes.csv").write_text(HEADER + rows)
        process = grade_class(files, "--adjustments", "changes.csv")
        assert process.returncode == 0, process.stderr
        final = load_final_results(tmp_path / "marks")
        assert {student: s.result.score for student, s in final.items()} == process.scores
        return process

    return run


def test_exercises_are_adjusted_awarded_and_dropped(regrade, tmp_path):
    rows = "s60,Square,+15,,,Near\ns40,double,,50%,,Read\ns100,square,+5,,2,Neat\n"
    process = regrade(rows + "pdf,double,,60,,Read\n", tmp_path)
    assert process.scores == {"s100": 102, "s60": 75, "s40": 70, "pdf": None}
    assert (process.rows["s60"]["square"], process.rows["pdf"]["double"]) == ("15", "60")
    feedback = (tmp_path / "marks/feedback/s60.txt").read_text()
    assert "square is adjusted from 0 to 15: Near" in feedback and "Score: 75 / 100" in feedback

    process = regrade("*,square,,award,,Unclear\ns60,square,,10,,Near\n", tmp_path)
    assert process.scores == {"s100": 100, "s60": 100, "s40": 40, "pdf": None}
    for change in ("s60: 75 -> 100", "s40: 70 -> 40", "pdf: unmarked (60 so far) -> unmarked (40"):
        assert change in process.stdout
    assert "(3 unchanged)" in process.stdout

    process = regrade("*,double,,DROP,,Broken\n", tmp_path)
    assert process.scores == {"s100": 40, "s60": 0, "s40": 40, "pdf": None}
    assert {row["max_score"] for row in process.rows.values()} == {"40"}
    assert "s40: 40 / 100 -> 40 / 40" in process.stdout

    process = regrade("*,double,,drop,,Broken\ns100,double,,,5,Neat\n*,,+3,,,Typo\n", tmp_path)
    assert process.scores == {"s100": 40, "s60": 3, "s40": 40, "pdf": None}


def test_only_a_bonus_exceeds_the_maximum(regrade, tmp_path):
    process = regrade("*,,+5,,,Typo\ns60,,,100,3,Extra\n", tmp_path)
    assert process.scores == {"s100": 100, "s60": 103, "s40": 45, "pdf": None}
    assert "s100: Would get 105, and is capped at 100" in process.stdout
    assert "cannot exceed the maximum" in (tmp_path / "marks/feedback/s100.txt").read_text()


def test_a_penalty_is_a_share_of_what_is_not_dropped(grade_class, sources_by_score, tmp_path):
    (tmp_path / "changes.csv").write_text(HEADER + "*,square,,drop,,Broken\n*,,+20,,,Typo\n")
    (tmp_path / "canvas.csv").write_text("Student,ID,toy (7)\nPoints Possible,,10\nAnn,11,\n")
    options = ("--adjustments", "changes.csv", "--late-penalty", "10%", "--gradebook", "canvas.csv")
    process = grade_class({"ann_LATE_11_5001_toy.py": sources_by_score[60]}, *options, "--json")
    (result,) = json.loads(process.stdout)
    assert (result["score"], result["max_score"]) == (54, 60)
    assert "Ann,11,9.00" in (tmp_path / "marks/gradebook.csv").read_text()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("s1,cube,5,,,Why", "no exercise 'cube': choose double or square"),
        ("s1,square,,41,,Why", "square is out of 40.* go in `bonus`"),
        ("s1,square,,drop,,Why", "dropped for the whole class"),
        ("*,,,award,,Why", "needs an `exercise`"),
        ("*,,,50,,Why", "needs an `exercise`"),
        ("s1,,,,-1,Why", "a bonus cannot be negative"),
        ("*,square,,drop,,Why\n*,double,,drop,,Why", "drop every exercise"),
    ],
)
def test_an_invalid_row_is_refused(rows, expected, tmp_path):
    (path := tmp_path / "changes.csv").write_text(HEADER + rows)
    points = {"double": 60, "square": 40}
    with pytest.raises(GraderError, match=expected):
        maxima = ScoreMaxima(tmp_path, None, compute_max_score([path], points))
        read_adjustments([path], StudentIndex([Submitter("s1")]), maxima, points)
