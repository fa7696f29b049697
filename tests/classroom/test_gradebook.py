import csv
import io
import os
import time
import zipfile

import pytest

from grader.core.errors import GraderError
from grader.lms.detection import open_gradebook
from grader.lms.submitter import Submitter

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW1 Toys (771),HW2 (772),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,10.00,(read only)
"Exámple, Inés",1,0041,ines,DL-01,,7.50,75.00
"Exámple, Inés",2,0042,ines2,DL-01,,,
"Sample, Bo",3,0043,bo,DL-01,EX,1.00,10.00
"Sample, Cy",4,0044,cy,DL-01,N/A,,
=Sample,5,0045,di,DL-01,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 11,Ann Example,a@example.edu,Submitted,Team_7,,10.00,Yes,\
"Wednesday, October 14, 2026, 11:59 PM",-,
Participant 12,Bo Sample,b@example.edu,Submitted,Team_7,3.00,10.00,Yes,\
"Friday, 16 October 2026, 9:58 AM",-,"Two
lines"
Participant 13,Cy Sample,c@example.edu,Submitted,Team 8,9.00,10.00,Yes,-,-,
Participant 14,Di Sample,d@example.edu,Submitted,Team 8,1.00,10.00,No,-,-,
"""


def parse_csv(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def resave_csv(text, separator, encoding, decimal):
    buffer = io.StringIO()
    rows = [[c.replace(".", decimal) if c[:1].isdigit() else c for c in r] for r in parse_csv(text)]
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue().encode(encoding)


@pytest.fixture
def load_gradebook(tmp_path):
    def read(data, column=None):
        (tmp_path / "book.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return open_gradebook(tmp_path / "book.csv", "toy", column)

    return read


def test_canvas_gets_scaled_grades_and_no_other_change(
    grade_class, sources_by_score, write_files, tmp_path
):
    original = CANVAS.replace("cy,DL-01,N/A", "cy,DL-01,12.00")
    write_files(tmp_path, {"book.csv": original})
    files = {
        f"x_{n}_9_toy.py": sources_by_score[score]
        for n, score in {1: 60, 2: 0, 3: 100, 77: 100}.items()
    }
    files["x_4_9_toy.pdf"] = ""
    process = grade_class(files, "--gradebook", "book.csv", "--column", "hw1")
    expected = parse_csv(original)
    expected[3][5], expected[4][5] = "12.00", "0.00"
    assert parse_csv((tmp_path / "marks" / "gradebook.csv").read_text()) == expected
    assert (tmp_path / "book.csv").read_text() == original
    for warning in ("x_77: Has no row", "=Sample (5): Is in the gradebook", "x_3: Is excused"):
        assert warning in process.stdout

    os.utime(tmp_path / "book.csv", (0, time.time() - 3.5 * 24 * 3600))
    files = {"x_2_9_toy.py": sources_by_score[100]}
    write_files(
        tmp_path, {"marks/adjustments.csv": "student,points,reason\n0041,5,By student number"}
    )
    second_run = grade_class(files)  # the gradebook option persists
    assert second_run.scores["x_1"] == 65 and second_run.rows["x_1"]["name"] == "Exámple, Inés"
    assert "book.csv: Is 3 days old" in second_run.stdout
    assert parse_csv((tmp_path / "marks" / "gradebook.csv").read_text())[4][5] == "20.00"
    grade_class({}, "--gradebook", "none")
    assert not (tmp_path / "marks" / "gradebook.csv").exists()


def test_moodle_gets_its_worksheet_late_penalties_and_feedback(
    grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"book.csv": MOODLE})
    files = {
        "Ann Example_11_assignsubmission_file/toy.py": sources_by_score[100],
        "Bo Sample_12_assignsubmission_file/toy.py": sources_by_score[100],
        "Cy Sample_13_assignsubmission_file/toy.docx": "",
        "Di Sample_14_assignsubmission_file/toy.py": sources_by_score[100],
    }
    policy = ("--deadline", "2026-10-14", "--late-penalty", "10%/day")
    assert "give Moodle's worksheet" in grade_class(files, *policy).stderr
    process = grade_class({}, "--gradebook", "book.csv", *policy)
    expected = parse_csv(MOODLE)
    expected[1][5], expected[2][5] = "10.00", "8.00"
    assert parse_csv((tmp_path / "marks" / "gradebook.csv").read_text()) == expected
    assert (
        "Had 3.00 in the gradebook, and now 8" in process.stdout and "Is locked" in process.stdout
    )
    with zipfile.ZipFile(tmp_path / "marks" / "moodle-feedback.zip") as feedback:
        text = feedback.read("Bo Sample_12_assignsubmission_file_/toy-feedback.txt").decode()
        assert "Score: 80 / 100" in text and len(feedback.namelist()) == 4


@pytest.mark.parametrize(
    ("separator", "encoding", "decimal"),
    [(",", "utf-8-sig", "."), (";", "cp1252", ","), (";", "utf-8", "."), ("\t", "utf-16", ",")],
)
def test_a_resaved_gradebook_is_read_identically(separator, encoding, decimal, load_gradebook):
    data = resave_csv("My marks\n\n" + CANVAS + ",,,\n", separator, encoding, decimal)
    gradebook = load_gradebook(data)
    matches = gradebook.match_rows([Submitter("x_1", "x", "Canvas", ("1",))])
    text = gradebook.fill_scores(matches, {"x_1": 0.625}).data.decode("utf-8-sig")
    expected = resave_csv(CANVAS.replace("DL-01,,7", "DL-01,12.50,7"), ",", "utf-8", decimal)
    assert parse_csv(text, ";" if separator == ";" else ",") == parse_csv(expected.decode())


def test_uncommon_utf8_names_are_preserved(load_gradebook):
    text = MOODLE.replace("Ann Example", "肠滑崩嘎" * 3).replace("Bo Sample", "Zoë Sample")
    assert parse_csv(load_gradebook(text).fill_scores({}, {}).data.decode()) == parse_csv(text)


def test_a_group_id_is_not_matched_to_a_participant_id(
    grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"book.csv": MOODLE})
    grade_class(
        {"Team 7_13_assignsubmission_file/toy.py": sources_by_score[60]}, "--gradebook", "book.csv"
    )
    rows = parse_csv((tmp_path / "marks" / "gradebook.csv").read_text())
    assert [row[5] for row in rows[1:]] == ["6.00", "6.00", "9.00", "1.00"]
    with zipfile.ZipFile(tmp_path / "marks" / "moodle-feedback.zip") as feedback:
        assert feedback.namelist() == ["Team 7_13_assignsubmission_file_/toy-feedback.txt"]


def test_a_group_is_matched_by_its_directory_name(load_gradebook):
    gradebook = load_gradebook(MOODLE.replace("Team_7", "R&D: A/B"))
    teams = {"RD AB": "13", "Renamed since": "14"}
    matches = gradebook.match_rows(
        [Submitter(name, name, "Moodle", (id,)) for name, id in teams.items()]
    )
    assert {team: [row.id for row in rows] for team, rows in matches.items()} == {
        "RD AB": ["11", "12"]
    }


def test_moodle_extensions_and_overrides_move_the_deadline(
    grade_class, sources_by_score, write_files, tmp_path
):
    late, due = "16 October 2026 9:58 AM", "14 October 2026 11:59 PM"
    rows = [
        "Identifier,Status,Due date,Grade,Maximum grade,Last modified (submission)",
        f"Participant 1,Submitted,{due},,10,{late}",
        f"Participant 2,Submitted - Extension granted until: {late} -  - ,{due},,10,{late}",
        f"Participant 3,Submitted,15 October 2026 5:00 PM,,10,{late}",
    ]
    write_files(tmp_path, {"book.csv": "\n".join(rows)})
    files = {
        f"Participant_{n}_assignsubmission_file/toy.py": sources_by_score[100] for n in (1, 2, 3)
    }
    process = grade_class(
        files, "--gradebook", "book.csv", "--deadline", due, "--late-penalty", "10%/day"
    )
    assert list(process.scores.values()) == [80, 100, 90]


def test_a_non_english_worksheet_is_filled(load_gradebook):
    header = (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Änderbar,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
    )
    gradebook = load_gradebook(
        header + MOODLE.partition("\n")[2].replace("Participant ", "Teilnehmer/in")
    )
    filled = gradebook.fill_scores(gradebook.match_rows([Submitter("a")]), {"a": 1.05})
    assert parse_csv(filled.data.decode())[1][5] == "10.00"
    assert "Moodle takes no more" in filled.warnings[0][1]


def test_plain_ids_are_matched_only_if_unambiguous(load_gradebook):
    submitters = [Submitter(id) for id in ("41", "INES2", "Sample, Cy")]
    submitters.append(Submitter("Di_5", "Di", "Moodle", ("5",)))
    matches = load_gradebook(CANVAS).match_rows(submitters)
    assert {student: row.id for student, (row,) in matches.items()} == {"41": "1", "INES2": "2"}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"PK\x03\x04\0\0", "save it as CSV"),
        ("name,mark\na,1\n", "not a Canvas gradebook"),
        ("", "not a Canvas gradebook"),
        (CANVAS.replace("20.00", "0.00"), "line 3: the marks cannot be scaled"),
        (CANVAS.replace("20.00", '"1,000"'), "thousands or decimals"),
        (CANVAS.replace("Points Possible", ""), "no Points Possible"),
        (CANVAS.replace("Toys", "Other"), "--column"),
        (CANVAS.replace("DL-01,,", "DL-01,9,"), "--column"),
        (CANVAS.replace('"Sample, Bo"', "Sample, Bo"), "line 6: it has more cells"),
        (CANVAS.replace('"Sample, Bo"', '"Sample, Bo'), "quotation mark"),
        (MOODLE.replace("Maximum Grade", "Other"), "no Maximum grade or Scale"),
    ],
)
def test_an_invalid_gradebook_is_rejected_with_the_reason(data, reason, load_gradebook):
    with pytest.raises(GraderError, match=reason):
        load_gradebook(data)
