import json

import pytest

from grader.classroom.adjustments import read_adjustments
from grader.classroom.score_maxima import ScoreMaxima
from grader.classroom.student_index import StudentIndex
from grader.core.errors import GraderError
from grader.lms.gradebook import GradebookRow
from grader.lms.submitter import Submitter
from grader.lms.table import Row

HEADER = "student,points,score,reason\n"


def test_files_are_merged_and_remembered(grade_class, sources_by_score, write_files, tmp_path):
    files = {"a.csv": HEADER + "s1,1,,A", "b.csv": HEADER + "s1,2,,B\ns2,,75%,B"}
    write_files(tmp_path, files)
    options = ("--adjustments", "a.csv", "--adjustments", "b.csv", "--adjustments", "./a.csv")
    submissions = dict.fromkeys(["s1.py", "s2.py"], sources_by_score[60])
    assert grade_class(submissions, *options).scores == {"s1": 63, "s2": 75}
    write_files(tmp_path, {"marks/adjustments.csv": HEADER + "s2,4,,C"})
    assert grade_class({}).scores == {"s1": 63, "s2": 79}
    assert grade_class({}, "--adjustments", "none").scores == {"s1": 60, "s2": 64}


@pytest.mark.parametrize(
    ("row", "cause"), [("s1,,60,B", "another score"), ("s1,5,70,A", "it repeats .*a.csv, line 2")]
)
def test_files_that_conflict_are_refused(row, cause, write_files, tmp_path):
    write_files(tmp_path, {"a.csv": HEADER + "s1,5,70,A", "b.csv": HEADER + row})
    paths, maxima = [tmp_path / "a.csv", tmp_path / "b.csv"], ScoreMaxima(tmp_path, None, 100)
    with pytest.raises(GraderError, match=f"b.csv, line 2: .*{cause}"):
        read_adjustments(paths, StudentIndex([Submitter("s1")]), maxima, {})


@pytest.mark.parametrize("is_released_format", [False, True])
def test_a_score_is_refused_once_the_maximum_changes(
    is_released_format, grade_class, sources_by_score, sample_course_files, write_files, tmp_path
):
    course = write_files(tmp_path / "course", sample_course_files)
    write_files(tmp_path, {"a.csv": HEADER + "s1,,70,Read by staff"})
    submissions = dict.fromkeys(["s1.py", "s2.py"], sources_by_score[0])
    assert grade_class(submissions, "--adjustments", "a.csv", course=course).scores["s1"] == 70
    if is_released_format:
        record = json.loads((tmp_path / "marks/run.json").read_text())
        del record["max_score"], record["score_maxima"]
        (tmp_path / "marks/run.json").write_text(json.dumps(record))
    checks = course / "assignments/01-toy/checks.py"
    checks.write_text(checks.read_text().replace("points=40", "points=60"))
    for _ in range(2):  # a refused run must not record the new maximum
        assert "Write '70 of 100'" in grade_class({}, course=course).stderr
    write_files(tmp_path, {"a.csv": HEADER + "s1,,70 of 100,Read by staff\ns2,,30,New"})
    process = grade_class({}, course=course)
    assert process.scores == {"s1": 84, "s2": 30}
    assert is_released_format or "s2: Has a new score, read as 30 of 120" in process.stdout


def test_a_student_is_resolved_among_everyone_in_the_gradebook():
    people = [("Li, Wei", "2001"), ("Li, Wei", "1"), ("Ann", "a@example.edu"), ("Bo", "b")]
    rows = [GradebookRow(Row(n, []), str(n), name, [id]) for n, (name, id) in enumerate(people, 1)]
    submitters = [Submitter("liwei_1", "Li, Wei", "Canvas", ("1",)), Submitter("Team_9", "Team")]
    index = StudentIndex(submitters, rows, {"liwei_1": rows[:1], "Team_9": rows[2:]})
    assert index.find_student("2001") == index.find_student("liwei_1") == "liwei_1"
    assert index.find_student("2") is None and index.find_student("team") == "Team_9"
    for text in ("Wei Li", "li, wei", "1"):
        with pytest.raises(ValueError, match=r"\(2\), who has no submission or liwei_1"):
            index.find_student(text)
    with pytest.raises(ValueError, match="shares the grade of a group: write 'Team_9'"):
        index.find_student("a@example.edu")
