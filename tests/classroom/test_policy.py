import pytest

from grader.classroom.adjustments import read_adjustments
from grader.classroom.late_policy import LatePolicy
from grader.classroom.score_maxima import ScoreMaxima
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.lms.submitter import Submitter
from grader.lms.times import parse_time

HEADER = "student,extension,points,score,reason\n"


def build_gradescope_export(times, text):
    files = {f"submission_{n}/toy.py": text for n in range(len(times))}
    files["submission_metadata.yml"] = "".join(
        f"submission_{n}:\n  :submitters:\n  - :sid: s{n}\n  :created_at: {time} Z\n"
        for n, time in enumerate(times)
    )
    return files


def test_penalties_and_extensions_survive_a_regrade(
    grade_class, sources_by_score, write_files, tmp_path
):
    # Paris is two hours ahead of UTC until the 25th, and then one.
    times = ["2026-10-23 21:59:59.9", "2026-10-23 22:00:00", "2026-10-24 22:00:00"]
    times += ["2026-10-26 22:59:00", "2026-12-01 00:00:00"]
    policy = ("--deadline", "23 Oct 2026 23:59 Europe/Paris", "--late-penalty", "10%/day")
    first = grade_class(build_gradescope_export(times, sources_by_score[60]), *policy)
    assert list(first.scores.values()) == [60, 50, 40, 30, 0]
    rows = "s2,1 day,,,Ill\ns3,2026-10-26,,,Away\ns0,,+2.5,,=Found a typo\ns9,2,,,Not in yet\n"
    write_files(tmp_path, {"marks/adjustments.csv": HEADER + rows})
    second = grade_class({})
    assert list(second.scores.values()) == [62.5, 50, 50, 60, 0]
    assert "(5 unchanged)" in second.stdout and "s3: 30 -> 60" in second.stdout
    assert "s9: Is in adjustments.csv" in second.stdout
    assert second.rows["s0"]["adjustments"].startswith("'=Found")
    assert grade_class({"submission_2/toy.py": sources_by_score[100]}).scores["s2"] == 90
    feedback = " ".join((tmp_path / "marks" / "feedback" / "s2.txt").read_text().split())
    assert "Extension of 1 day: Ill" in feedback and "(-10 points) Score: 90 / 100" in feedback


def test_canvas_late_flag_requires_a_flat_penalty(
    grade_class, sources_by_score, write_files, tmp_path
):
    files = {f"x_LATE_{n}_9_toy.py": sources_by_score[100] for n in (1, 2)}
    files |= {"x_LATE_3_9_toy.pdf": "", "x_4_9_toy.pdf": "", "x_5_9_toy.py": sources_by_score[100]}
    assert "but not when" in grade_class(files, "--late-penalty", "10%/day").stderr
    rows = "2;waived;;;Agreed\n3;;+5;;Bonus\nx_4;;;77,5;Read on paper by the café\n"
    write_files(tmp_path, {"mine.csv": (HEADER.replace(",", ";") + rows).encode("cp1252")})
    process = grade_class({}, "--late-penalty", "25%", "--adjustments", "mine.csv")
    assert list(process.scores.values()) == [75, 100, None, 77.5, 100]
    feedback = (tmp_path / "marks" / "feedback" / "x_4.txt").read_text()
    assert "café" in feedback and "Score: 77.5 / 100" in feedback
    (tmp_path / "mine.csv").unlink()
    assert "which the last run used" in grade_class({}).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-10-03", "2026-10-03 23:59:59"),
        ("2026/10/03 5pm", "2026-10-03 17:00:59"),
        ("14.10.2026 17:00:00", "2026-10-14 17:00:00"),
        ("10/14/26 11:59 PM", "2026-10-14 23:59:59"),
        ("3 October 2026, 9:00 UTC+2", "2026-10-03 09:00:59+02:00"),
        ("2026-10-03T09:00Z", "2026-10-03 09:00:59+00:00"),
        ("2026-07-03 09:00 America/New_York", "2026-07-03 09:00:59-04:00"),
        ("2026-07-03 09:00 US/Eastern", "2026-07-03 09:00:59-04:00"),
        ("2026-07-03 09:00 europe/paris", "2026-07-03 09:00:59+02:00"),
        ("2026-07-03 09:00 Etc/GMT+5", "2026-07-03 09:00:59-05:00"),
        ("2026-07-03 Japan", "2026-07-03 23:59:59+09:00"),
    ],
)
def test_deadline_formats_are_parsed(text, expected):
    assert str(parse_time(text, inclusive=True)) == expected


@pytest.mark.parametrize(
    ("deadline", "penalty", "reason"),
    [
        ("03/10/2026", None, "day or the month"),
        ("Oct 14", None, "not a whole date"),
        ("2026-10-03 09:00 CST", None, "not a date and time"),
        ("2026-10-03 09:00 Mars/Base", None, "not a date and time"),
        (None, "0.1", "like 10%"),
        (None, "101%", "up to 100%"),
    ],
)
def test_an_invalid_policy_is_rejected(deadline, penalty, reason):
    with pytest.raises(GraderError, match=reason):
        LatePolicy(deadline, penalty)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (HEADER + "a_1,,5,,", "line 2: it needs a reason"),
        (HEADER + "a_1,,,,Why", "no extension, points, score, bonus or file"),
        (HEADER + "a_1,,nan,,Why", "not a number"),
        (HEADER + "a_1,,,101,Why", "out of 100"),
        (HEADER + "a_1,,2,5,,Why", "more cells than the header"),
        (HEADER + "a_1,01/02/2027,,,Why", "day or the month"),
        (HEADER + "a_1,,,101%,Why", "out of 100"),
        (HEADER + "a_1,,,1/0,Why", "out of no points"),
        ("student,points,reason,\na_1,5,Why,double", "column 4, with no title"),
        ("student,points,Points,reason\na_1,5,6,Why", "2 columns titled 'points'"),
        (HEADER + "ann,,5,,Why", "could be a_1 or a_2"),
        ("student,point,score,reason\na_1,5,,Why", "column 'point'"),
    ],
)
def test_an_invalid_adjustment_is_rejected(text, reason, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    students = StudentIndex([Submitter(f"a_{n}", "Ann") for n in (1, 2)])
    with pytest.raises(GraderError, match=reason):
        read_adjustments([tmp_path / "a.csv"], students, ScoreMaxima(tmp_path, None, 100), {})
