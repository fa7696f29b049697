import json
import zipfile

import pytest

from grader.classroom.downloads.download import read_download
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.grading.submission.candidates import find_candidates

METADATA = """---
submission_11:
  :submitters:
  - :name: Ann Example
    :sid: '0123'
    :email: a@example.edu
  - :name: Bo Sample
    :sid:
    :email: b@example.edu
  :created_at: &1 2026-10-14 21:58:05.746365000 Z
  :results:
    tests: [{name: "x", output: "submission_99: {}"}]
  :history:
  - :created_at: 2026-10-01 10:00:00.000000000 Z
    :submitters: [{":name": Someone Else}]
submission_12:
  :submitters: []
  :created_at: *1
submission_10:
  :submitters:
  - {":name": Ann Example, ":sid": '0123', ":email": a@example.edu}
  :created_at: 2026-10-13 10:00:00.000000000 -07:00
"""


@pytest.fixture(params=["directory", "zip", "wrapped"])
def load_download(request, sample_course, write_files, build_test_zip, tmp_path):
    """Return the download and each student's submission, for each way of packing it."""
    assignment = Course(sample_course).get_assignment("toy")

    def run(files):
        path = tmp_path / "class"
        if request.param == "directory":
            write_files(path, files)
        else:
            prefix = "Downloads/hw 1/" if request.param == "wrapped" else ""
            files = {prefix + name: text for name, text in files.items()}
            path.write_bytes(build_test_zip(files | {"__MACOSX/._toy.py": "\0", ".DS_Store": ""}))
        download, submissions = read_download(assignment, path), {}
        download.unmatched_files[:] = [
            file.removeprefix("Downloads/hw 1/") for file in download.unmatched_files
        ]
        for entry in download.entries:
            try:
                (submission,) = find_candidates(assignment, entry.index_files()).submissions
            except GraderError as error:
                submission = str(error)
            submissions |= {submitter.student: submission for submitter in entry.submitters}
        return download, submissions

    return run


def test_canvas_layout(load_download, sources_by_score, build_test_zip):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": [sources_by_score[100]]}]})
    download, submissions = load_download(
        {
            "exampleann_48213_9917345_toy.py": sources_by_score[60],
            "exampleann_48213_9917901_toy-1.py": "import helpers\n" + sources_by_score[100],
            "exampleann_48213_9917902_helpers-2.py": "one = 1",
            "exampleann_LATE_48999_9918002_my_1_2_answers.ipynb": notebook,
            "de_la_exámple_48455_9917650_hw-1.zip": build_test_zip(
                {
                    "a/toy.py": sources_by_score[40],
                    "a/.ipynb_checkpoints/toy-checkpoint.py": sources_by_score[100],
                }
            ),
            "anon_k3Zp9_9917345_toy.py": sources_by_score[100],
            "LATE_anon_12345_9917346_toy.py": sources_by_score[100],
            "team7_48214_1_part-1.py": sources_by_score[100],
            "team7_48214_2_part-2.py": "answer = 42",
            "samplebo_48377_text.html": "<p>",
            "stray.py": "print(1)",
        }
    )
    assert (download.lms, download.unmatched_files) == ("Canvas", ["stray.py"])
    late = [entry.submitters[0].ids for entry in download.entries if entry.flagged_late]
    assert late == [("anon_12345",), ("48999",)]
    ann = submissions.pop("exampleann_48213")
    assert ann.main.text.endswith(sources_by_score[100]) and list(ann.modules) == ["helpers"]
    assert ann.notes == ("Marked toy-1.py, not toy.py: it is the latest upload.",)
    assert "only text.html" in submissions.pop("samplebo_48377")
    assert submissions.pop("de_la_exámple_48455").main.text == sources_by_score[40]
    assert {
        student
        for student, submission in submissions.items()
        if submission.main.text == sources_by_score[100]
    } == {*("exampleann_48999", "anon_k3Zp9", "anon_12345", "team7_48214")}


def test_canvas_selects_the_latest_copy_that_contains_work(
    load_download, sources_by_score, build_test_zip
):
    _, submissions = load_download(
        {
            "a_1_10_toy.py": sources_by_score[60],
            "a_1_11_toy (1).py": sources_by_score[100],
            "b_2_12_toy-123.zip": build_test_zip({"toy.py": sources_by_score[60]}),
            "b_2_13_toy-123-1.zip": build_test_zip({"toy.py": sources_by_score[100]}),
            "c_3_14_toy.py": sources_by_score[100],
            "c_3_15_toy-1.py": sources_by_score[0],
        }
    )
    assert [submission.main.text for submission in submissions.values()] == [
        sources_by_score[100]
    ] * 3


@pytest.mark.parametrize("separator", ["/", "_/", "_"])
def test_moodle_layout(separator, load_download, sources_by_score):
    download, submissions = load_download(
        {
            f"Ann Example_583201_assignsubmission_file{separator}toy.py": sources_by_score[100],
            f"Ann Example_583201_assignsubmission_onlinetext{separator}onlinetext.html": "<p>",
            f"Ann Example_583202_assignsubmission_file{separator}my_toy.py": sources_by_score[60],
            f"Team 7-Bo Sample_583203_assignsubmission_file{separator}toy.py": sources_by_score[40],
            "index.html": "",
        }
    )
    assert (download.lms, download.unmatched_files) == ("Moodle", ["index.html"])
    assert {student: (s.main.name, s.main.text) for student, s in submissions.items()} == {
        "Ann Example_583201": ("toy.py", sources_by_score[100]),
        "Ann Example_583202": ("my_toy.py", sources_by_score[60]),
        "Team 7-Bo Sample_583203": ("toy.py", sources_by_score[40]),
    }


def test_gradescope_layout(load_download, sources_by_score):
    files = {
        f"submission_{n}/toy.py": sources_by_score[score]
        for n, score in {10: 0, 11: 100, 12: 60}.items()
    }
    files |= {"submission_13/toy.py": "", "submission_metadata.yml": METADATA}
    download, submissions = load_download(
        {f"assignment_4_export/{name}": text for name, text in files.items()}
    )
    assert {student: submission.main.text for student, submission in submissions.items()} == {
        "0123": sources_by_score[100],
        "b@example.edu": sources_by_score[100],
        "submission_12": sources_by_score[60],
    }
    assert {str(entry.submitted) for entry in download.entries} == {
        "2026-10-14 21:58:05.746365+00:00"
    }
    assert download.unmatched_files == [
        "submission_10, since 0123 has a later submission",
        "submission_13",
    ]


@pytest.mark.parametrize("text", ["", "[", "- a", "submission_1: 3", "[" * 5000])
def test_corrupt_metadata_is_reported(text, sample_course, write_files, tmp_path):
    write_files(tmp_path, {"submission_1/toy.py": "", "submission_metadata.yml": text})
    with pytest.raises(GraderError, match="export it again"):
        read_download(Course(sample_course).get_assignment("toy"), tmp_path)


def test_one_lms_like_name_does_not_select_an_lms_layout(load_download, sources_by_score):
    download, submissions = load_download(
        {f"{name}.py": sources_by_score[100] for name in ("a", "b", "c_2026_10_toy")}
    )
    assert download.lms == "" and list(submissions) == ["a", "b", "c_2026_10_toy"]


@pytest.mark.parametrize(
    "name", ["202{0}_00{0}_s/toy.py", "2026_10{}_s/toy.py", "hw_2_10{}_toy.py"]
)
def test_names_with_a_canvas_like_prefix_use_the_plain_layout(
    name, load_download, sources_by_score
):
    download, submissions = load_download({name.format(n): sources_by_score[100] for n in range(3)})
    assert download.lms == "" and len(submissions) == 3


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ({"a/toy.py": 100, "b/toy.py": 60, "toy.py": 0}, "a b toy"),
        ({"a/toy.py": 100, "b/toy.py": 60, "c.py": 40, "toy.py": 100}, "a b c toy"),
        ({"a.py": 100, "b.py": 60, "toy.py": 0}, "a b toy"),
        ({"a/toy.py": 100} | {f"{n}/report.pdf": 0 for n in "bcdef"}, "a b c d e f"),
        ({"code/toy.py": 100, "figures/x.png": 0, "report.pdf": 0}, "hw"),
        ({"toy.py": 100, "old/toy.py": 60, "older.py": 40, "data/x.csv": 0, "lib/x.py": 0}, "hw"),
        ({"toy.py": 0, "mine.py": 100}, "hw"),
        ({"mine.py": 100, "data/x.csv": 0, "plots/x.png": 0}, "hw"),
    ],
)
def test_a_single_directory_is_detected_as_a_class_or_a_student(
    files, students, sample_course, write_files, sources_by_score, tmp_path
):
    write_files(tmp_path / "hw", {name: sources_by_score[score] for name, score in files.items()})
    download = read_download(Course(sample_course).get_assignment("toy"), tmp_path)
    assert [submitter.student for submitter in download.submitters] == students.split()


def test_one_student_may_upload_many_times(load_download, sources_by_score):
    files = {
        "a_1_10_toy.py": sources_by_score[40],
        "a_1_11_toy-1.py": sources_by_score[60],
        "a_1_12_toy-2.py": sources_by_score[100],
    }
    _, submissions = load_download(files)
    assert list(submissions) == ["a_1"] and submissions["a_1"].main.text == sources_by_score[100]


def test_file_choices_are_reported_for_reused_results(grade_class, sources_by_score):
    grade_class(
        {"a/toy.py": sources_by_score[0], "a/mine.py": sources_by_score[100], "b.py": "x = 1"}
    )
    output = grade_class({}).stdout
    assert "(2 unchanged)" in output and "marked submissions with a choice of files" in output


def test_a_sibling_of_the_class_directory_is_unmatched(load_download, sources_by_score):
    download, submissions = load_download(
        {
            "hw/a/toy.py": sources_by_score[100],
            "hw/b/toy.py": sources_by_score[60],
            "README.txt": "",
        }
    )
    assert list(submissions) == ["a", "b"] and download.unmatched_files == ["README.txt"]


def test_utf8_names_without_the_zip_flag_are_decoded(
    sample_course, sources_by_score, build_test_zip, tmp_path
):
    data = build_test_zip({"inXXs_1_2_toy.py": sources_by_score[100], "../evil.py": ""}).replace(
        b"XX", "é".encode()
    )
    (tmp_path / "class.zip").write_bytes(data)
    with zipfile.ZipFile(tmp_path / "class.zip") as archive:
        assert "é" not in archive.namelist()[0]
    download = read_download(Course(sample_course).get_assignment("toy"), tmp_path / "class.zip")
    assert [submitter.student for submitter in download.submitters] == ["inés_1"]
    assert download.unmatched_files == ["../evil.py"]
