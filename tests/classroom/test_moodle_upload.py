import csv
from datetime import UTC, datetime

from grader.classroom.review.export import export_results

HEADER = "Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade)\n"
WORKSHEET = HEADER + "".join(
    f"Participant {n},N,{status},,10.00,-\n"
    for n, status in enumerate(["Submitted", "Submitted", "Draft (not submitted)"], 1)
)


def read_upload(tmp_path):
    with (tmp_path / "marks" / "gradebook.csv").open(encoding="utf-8") as file:
        return [(row["Grade"], row["Last modified (grade)"]) for row in csv.DictReader(file)]


def test_only_regraded_rows_override_the_earlier_upload(
    grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"book.csv": WORKSHEET})
    files = {f"N_{n}_assignsubmission_file/toy.py": sources_by_score[60] for n in (1, 2, 3)}
    first = grade_class(files, "--gradebook", "book.csv")
    assert read_upload(tmp_path) == [("6.00", "-"), ("6.00", "-"), ("", "-")]
    assert "N_3: Is a draft" in first.stdout and "Upload gradebook.csv first" in first.stdout

    upload_time = datetime.now(UTC).replace(microsecond=0)
    rows = "student,points,reason\nN_2,10,Bonus\nN_3,0,Draft accepted"
    write_files(tmp_path, {"marks/adjustments.csv": rows})
    grade_class({})
    unchanged, *regraded = second_upload = read_upload(tmp_path)
    assert unchanged == ("6.00", "-") and [grade for grade, _ in regraded] == ["7.00", "6.00"]
    assert all(datetime.fromisoformat(time) >= upload_time for _, time in regraded)
    grade_class({})
    assert read_upload(tmp_path) == second_upload
    assert export_results(tmp_path / "marks").uploads.keys() >= {"moodle-feedback.zip"}
    assert read_upload(tmp_path) == second_upload


def test_a_scale_needs_its_option_once(grade_class, sources_by_score, write_files, tmp_path):
    worksheet = HEADER.replace("Maximum grade", "Scale") + 'Participant 1,N,,,"Fail\nPass",-\n'
    write_files(tmp_path, {"book.csv": worksheet})
    files = {"N_1_assignsubmission_file/toy.py": sources_by_score[60]}
    assert "--scale 0,50" in grade_class(files, "--gradebook", "book.csv").stderr
    grade_class({}, "--gradebook", "book.csv", "--scale", "0,60")
    assert grade_class({}).returncode == 0 and read_upload(tmp_path) == [("Pass", "-")]


def test_no_feedback_zip_is_numbered_by_participant_for_groups(
    grade_class, sources_by_score, write_files, tmp_path
):
    worksheet = (
        "ID,Name,E-Mail,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Geändert (Bewertung)\n"
        "Teilnehmer/in1,N,n@example.edu,Abgegeben,Team 1,,10,Ja,-\n"
    )
    write_files(tmp_path, {"book.csv": worksheet})
    grade_class({"n/toy.py": sources_by_score[60]}, "--gradebook", "book.csv")
    assert "Team 1,6.00" in (tmp_path / "marks" / "gradebook.csv").read_text()
    assert not (tmp_path / "marks" / "moodle-feedback.zip").exists()
