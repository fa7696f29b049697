"""`--only` grades the students that it names, and keeps everyone else."""

import csv
import json
import zipfile

import pytest

OTHER_SECRET = {"GRADER_SECRET": "the second grader's"}
ADJUSTMENTS_HEADER = "student,extension,points,score,reason\n"
CANVAS_GRADEBOOK = """\
Student,ID,SIS Login ID,Section,Toy (771)
    Points Possible,,,,100.00
"Example, Ann",11,ann,DL,
"Sample, Bo",12,bo,DL,
"Sample, Cy",13,cy,DL,
"""
MOODLE_WORKSHEET = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade)
Participant 11,Ann Example,a@example.edu,Submitted,,100.00,Yes,"{0} October 2026, 9:00 AM",-
Participant 12,Bo Sample,b@example.edu,Submitted,,100.00,Yes,"{0} October 2026, 9:00 AM",-
"""


def read_files(directory, pattern="**/*.*"):
    return {path: path.read_bytes() for path in directory.glob(pattern)}


def read_grades(tmp_path, column=4):
    with (tmp_path / "marks/gradebook.csv").open(encoding="utf-8-sig") as file:
        return [row[column] for row in csv.reader(file)]


@pytest.fixture
def plain_class(grade_class, sources_by_score):
    files = {"a.py": sources_by_score[40], "b.py": sources_by_score[60], "c/notes.txt": ""}
    return grade_class(files)


@pytest.fixture
def canvas_class(grade_class, sources_by_score, write_files, tmp_path):
    write_files(tmp_path, {"export.csv": CANVAS_GRADEBOOK})
    files = {
        "exampleann_11_901_toy.py": sources_by_score[40],
        "samplebo_LATE_12_902_toy.py": sources_by_score[60],
    }
    process = grade_class(files, "--gradebook", "export.csv", "--late-penalty", "10%")
    assert process.scores == {"exampleann_11": 40, "samplebo_12": 50}


@pytest.mark.parametrize("source", ["class", "resubmission"])
def test_other_students_keep_their_files_and_rows(
    source, plain_class, grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path / source, {"a.py": sources_by_score[100]})
    before = read_files(tmp_path / "marks", "*/[bc].*")
    process = grade_class({"b.py": sources_by_score[0]}, "--only", "a", source=source)
    assert process.scores == {"a": 100, "b": 60, "c": None}
    assert [process.rows[s] for s in "bc"] == [plain_class.rows[s] for s in "bc"]
    assert len(before) == 6 and read_files(tmp_path / "marks", "*/[bc].*") == before
    assert '"id":"b"' in (tmp_path / "marks/report.html").read_text()
    assert "1 mark changed" in process.stdout and "keeps 2 stored results" in process.stderr


def test_a_new_student_is_added_only_if_named(plain_class, grade_class, sources_by_score):
    files = dict.fromkeys(["d.py", "e.py", "f.py"], sources_by_score[100])
    process = grade_class(files, "--only", "d", "--only", "f")
    assert process.scores == {"a": 40, "b": 60, "c": None, "d": 100, "f": 100}
    assert "e: Is in the download, but has no result" in process.stdout


@pytest.mark.parametrize("student", ["nobody", "b"])
def test_a_student_outside_the_download_is_refused(
    student, plain_class, grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"resubmission/a.py": sources_by_score[100]})
    before = read_files(tmp_path / "marks")
    process = grade_class({}, "--only", "a", "--only", student, source="resubmission")
    assert process.returncode == 2 and f"'{student}' is not in the download" in process.stderr
    assert read_files(tmp_path / "marks") == before


@pytest.mark.parametrize(
    ("file", "name", "student"),
    [
        ("exampleann_11_950_toy.py", "exampleann_11", "exampleann_11"),
        ("newnameann_11_950_toy.py", "11", "newnameann_11"),
        ("exampleann_11.py", "ann", "exampleann_11"),
    ],
)
def test_kept_students_keep_their_cell_and_penalty_and_get_adjustments(
    file, name, student, canvas_class, grade_class, sources_by_score, write_files, tmp_path
):
    adjustments = ADJUSTMENTS_HEADER + "bo,,+5,,A bonus\n"
    write_files(
        tmp_path, {f"new/{file}": sources_by_score[100], "marks/adjustments.csv": adjustments}
    )
    assert grade_class({}, "--only", name, source="new").scores == {student: 100, "samplebo_12": 55}
    assert read_grades(tmp_path)[2:] == ["100.00", "55.00", ""]
    assert "A bonus" in (tmp_path / "marks/feedback/samplebo_12.txt").read_text()
    write_files(tmp_path, {"marks/adjustments.csv": ADJUSTMENTS_HEADER + "12,waived,,,Illness\n"})
    assert grade_class({}, "--only", name, source="new").scores["samplebo_12"] == 60


def test_a_repaired_file_keeps_its_late_flag(
    canvas_class, grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"new/samplebo_12.py": sources_by_score[100]})
    assert grade_class({}, "--only", "12", source="new").scores["samplebo_12"] == 90


def test_a_kept_result_keeps_the_time_of_its_attempt(
    grade_class, sources_by_score, write_files, tmp_path
):
    ann, bo = (
        f"{name}_assignsubmission_file/toy.py" for name in ("Ann Example_11", "Bo Sample_12")
    )
    write_files(tmp_path, {"sheet.csv": MOODLE_WORKSHEET.format(14)})
    policy = ("--deadline", "2026-10-14 23:59 UTC", "--late-penalty", "10%/day")
    grade_class(dict.fromkeys([ann, bo], sources_by_score[60]), "--gradebook", "sheet.csv", *policy)
    write_files(
        tmp_path, {"sheet.csv": MOODLE_WORKSHEET.format(16), f"new/{ann}": sources_by_score[100]}
    )
    process = grade_class({}, "--only", "a@example.edu", source="new")
    assert process.scores == {"Ann Example_11": 80, "Bo Sample_12": 60}
    with zipfile.ZipFile(tmp_path / "marks/moodle-feedback.zip") as archive:
        assert len(archive.namelist()) == 2


def test_a_new_file_row_for_a_kept_student_is_reported(plain_class, grade_class, tmp_path):
    (tmp_path / "marks/adjustments.csv").write_text("student,file,reason\nb,b.py,The final one\n")
    assert "b: Has another `file`" in grade_class({}, "--only", "a").stdout


def test_results_of_two_keys_are_never_mixed(
    plain_class, grade_class, write_files, sample_course_files, tmp_path
):
    checks = "assignments/01-toy/checks.py"
    files = sample_course_files | {checks: sample_course_files[checks].replace("60", "10")}
    before = read_files(tmp_path / "marks")
    for process in (
        grade_class({}, "--only", "a", course=write_files(tmp_path / "changed", files)),
        grade_class({}, "--only", "a", "--new-key", env=OTHER_SECRET),
    ):
        assert process.returncode == 2 and "would mix test cases" in process.stderr
    assert read_files(tmp_path / "marks") == before
    results = grade_class({}, "--only", "a", "--json", env=OTHER_SECRET).json()
    assert len(results) == 3 and len({result["key"] for result in results}) == 1

    grade_class({}, "--new-key", env=OTHER_SECRET)
    stale_file = tmp_path / "marks/results/b.json"
    stale_file.write_bytes(before[stale_file])  # as after an interrupted --new-key
    assert "would mix test cases: b" in grade_class({}, "--only", "a").stderr


@pytest.mark.parametrize("damage", ["deleted", "changed"])
def test_a_lost_result_must_be_named_too(damage, plain_class, grade_class, tmp_path):
    file = tmp_path / "marks/results/b.json"
    if damage == "deleted":
        file.unlink()
    else:
        file.write_text(json.dumps(json.loads(file.read_text()) | {"notes": ["changed"]}))
        (tmp_path / "marks/totals.json").unlink()
    process = grade_class({}, "--only", "a")
    assert process.returncode == 2 and "result of b is missing or damaged" in process.stderr
    assert grade_class({}, "--only", "a", "--only", "b").scores == plain_class.scores


def test_students_with_one_id_in_two_sections_stay_apart(
    grade_class, sources_by_score, write_files, tmp_path
):
    files = {"section A/s1.py": sources_by_score[40], "section B/s1.py": sources_by_score[60]}
    grade_class(files)
    process = grade_class({"section A/s1.py": sources_by_score[100]}, "--only", "section A/s1")
    assert process.scores == {"section A/s1": 100, "section B/s1": 60}
    write_files(tmp_path, {"again/s1.py": sources_by_score[40]})
    process = grade_class({}, "--only", "s1", source="again")
    assert process.returncode == 2 and "may be 'section A/s1'" in process.stderr


def test_the_directory_of_a_named_student_is_not_a_class(
    plain_class, grade_class, sources_by_score, write_files, tmp_path
):
    work = sources_by_score[100]
    write_files(tmp_path, {"again/a/quick.py": work, "again/a/tidy.py": f"{work}# Tidy.\n"})
    process = grade_class({}, "--only", "a", source="again")
    assert process.scores == {"a": 100, "b": 60, "c": None}


def test_the_layout_of_a_resubmission_is_not_remembered(
    canvas_class, grade_class, sources_by_score, write_files, tmp_path
):
    write_files(tmp_path, {"again/exampleann_11.py": sources_by_score[100]})
    process = grade_class({}, "--only", "exampleann_11", "--layout", "plain", source="again")
    assert process.scores == {"exampleann_11": 100, "samplebo_12": 50}
    assert grade_class({}).scores == {"exampleann_11": 40, "samplebo_12": 50}
