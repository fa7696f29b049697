import csv
import io
import zipfile

import nbformat
import pytest

from grader.classroom.review.export import export_results
from grader.core.errors import GraderError
from grader.lms.canvas_feedback import build_feedback_zip
from grader.lms.canvas_groups import match_groups
from grader.lms.submitter import CANVAS, Submitter

GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Example, Ann",11,s1,ann,A,Team 7,70,
"Sample, Bo",12,s2,bo,A,Team 7,70,
"Case, Cy",13,s3,cy,A,R&D,71,
"Demo, Di",14,s4,di,A,R&D,71,
"Solo, Ed",15,s5,ed,A,,,
"""
GRADEBOOK = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Toy (5)\nPoints Possible,,,,,10\n"
    + "".join(
        f"{name},{10 + n},s{n},{name},A,\n"
        for n, name in enumerate(["ann", "bo", "cy", "di", "ed"], 1)
    )
)


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_groups_times_and_feedback_reach_canvas(
    grade_class, sources_by_score, write_files, tmp_path
):
    times = "login_id,submitted_at\ndi,2026-10-15T02:10:00Z\ncy,2026-10-15T02:10:00Z\n"
    write_files(tmp_path, {"groups.csv": GROUPS, "export.csv": GRADEBOOK, "times.csv": times})
    files = {
        "team7_12_501_toy.py": sources_by_score[60],
        "team7_12_502_notes.pdf": "",
        "rd_LATE_13_503_toy.py": sources_by_score[100],
        "soloed_15_504_toy.pdf": "",
    }
    options = ["--groups", "groups.csv", "--gradebook", "export.csv", "--times", "times.csv"]
    options += ["--deadline", "2026-10-14 23:59 UTC", "--grace", "15m", "--late-cap", "50%"]
    process = grade_class(files, *options, "--late-penalty", "5 points/hour")
    assert process.scores == {"rd_13": 90, "soloed_15": None, "team7_12": 60}
    assert "grace period of 15m, with a penalty of 5 points/hour, up to 50%" in process.stdout

    def read_uploads():
        rows = list(csv.reader((tmp_path / "marks/gradebook.csv").read_text().splitlines()))
        feedback = read_zip((tmp_path / "marks/canvas-feedback.zip").read_bytes())
        return [row[-1] for row in rows[2:]], feedback

    grades, feedback = read_uploads()
    assert grades == ["6.00", "6.00", "9.00", "9.00", ""]
    assert list(feedback) == ["user_13_503_feedback.txt", "user_12_501_feedback.txt"]
    text = " ".join(feedback["user_13_503_feedback.txt"].decode().split())
    assert "up to 2 hours after" in text and "Score: 90 / 100" in text
    assert grade_class({}, "--only", "team7_12").returncode == 0
    assert read_uploads() == (grades, feedback)
    (tmp_path / "marks/canvas-feedback.zip").unlink()
    export_results(tmp_path / "marks")
    assert read_uploads() == (grades, feedback)
    (tmp_path / "export.csv").write_text(GRADEBOOK.replace("ann,A,", "ann,A,EX"))
    warning = "Is excused in the gradebook, so 6 was not entered."
    assert ("ann (11)", warning) in export_results(tmp_path / "marks").warnings


def test_feedback_has_the_format_of_the_name_that_canvas_shows():
    text = "Score: 5 <b>é</b>".encode()
    files = read_zip(
        build_feedback_zip([("7", "81_hw_2.ipynb", text), ("anon_k3Zp9", "82_toy-s1.ZIP", text)])
    )
    notebook = nbformat.reads(files["user_7_81_feedback.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[0].source.encode() == text
    assert read_zip(files["anon_k3Zp9_82_feedback.zip"]) == {"feedback.txt": text}


@pytest.mark.parametrize(
    ("students", "roster", "reason"),
    [
        (["team8_11"], GROUPS, "not named after 'Team 7'"),
        (["team7_15"], GROUPS, "user 15 is in no group"),
        (["team_7"], GROUPS, "--layout canvas-groups"),
        (["team7_11", "team7_12"], GROUPS, "both submissions of the group"),
        (["soloed_15"], GROUPS, "No submission is from a group"),
        (["team7_11"], GROUPS + "Ann,11,,,,R&D,,", "line 7: user 11 is also in 'Team 7'"),
        (["team7_11"], "login_id,group_name\nann,Team 7", "with the columns canvas_user_id"),
    ],
)
def test_a_roster_that_contradicts_the_download_is_rejected(tmp_path, students, roster, reason):
    (tmp_path / "groups.csv").write_text(roster)
    submitters = [Submitter(s, "", CANVAS, (s.rpartition("_")[2],)) for s in students]
    with pytest.raises(GraderError, match=reason):
        match_groups(tmp_path / "groups.csv", submitters)
