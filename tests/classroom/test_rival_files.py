"""Which of several files is graded, and what happens when nothing says."""

import re

import pytest

from grader.course.model import Course
from grader.grading.submission.archive import build_archive, compute_receipt
from grader.grading.submission.local import find_local_candidates

DOUBLE = "def double(x):\n    return 2 * x\n"
SQUARE = "def square(x):\n    return x * x\n"


@pytest.fixture
def grade_students(grade_class):
    """Grade each (files, expected score) as one student, and return the rows in that order."""

    def run(*cases):
        files = {
            f"s{n}/{name}": text for n, case in enumerate(cases) for name, text in case[0].items()
        }
        process = grade_class(files, "--layout", "plain")
        assert process.scores == {f"s{n}": score for n, (_, score) in enumerate(cases)}
        return [process.rows[f"s{n}"] for n in range(len(cases))]

    return run


def apply_suggested_row(notes, tmp_path):
    row, header = re.findall(r"`(.*?)`", notes)
    file = tmp_path / "marks/adjustments.csv"
    assert file.read_text().strip() == header
    file.write_text(f"{header}\n{row}\n")
    return file


def test_rivals_are_unmarked_until_a_row_chooses_one(grade_students, sources_by_score, tmp_path):
    files = {"old/toy.py": sources_by_score[60], "final/toy.py": sources_by_score[100]}
    (row,) = grade_students((files, None))
    assert "final/toy.py earns 100 and old/toy.py earns 60" in row["notes"]
    adjustments = apply_suggested_row(row["notes"], tmp_path)
    grade_students((files, 100))
    for name, score in {"OLD/toy.py": 60, "toy.py": None, "absent.py": None}.items():
        adjustments.write_text(f"student,file,reason\ns0,{name},Asked\n")
        (row,) = grade_students((files, score))
        assert score or "the submission has final/toy.py and old/toy.py" in row["notes"]


def test_evidence_separates_files(grade_students, sources_by_score):
    correct, wrong, stub = (sources_by_score[score] for score in (100, 60, 0))
    grade_students(
        ({"toy.py": stub, "mine.py": DOUBLE}, 60),
        ({"toy.py": correct, "toy (1).py": stub}, 100),
        ({"toy.py": correct, "toy (10).py": wrong, "toy (9).py": correct}, 60),
        ({"hw/toy.py": wrong, "hw (1)/toy.py": correct}, 100),
        ({"toy.py": wrong, "final.py": f"from toy import *\n{SQUARE}"}, 100),
        ({"toy.py": correct, "test_toy.py": "from toy import *\nassert double(1) == 2"}, 100),
        ({"toy.py": correct, "backup/toy.py": correct}, 100),
        ({"toy.py": wrong, "other.py": wrong + "# The same score.\n"}, 60),
    )


def test_names_depth_and_length_are_not_evidence(grade_students, sources_by_score):
    correct, wrong = sources_by_score[100], sources_by_score[60]
    grade_students(
        ({"toy.py": wrong, "toy_final.py": correct}, None),
        ({"toy.py": wrong, "new/toy.py": correct}, None),
        ({"toy-1.py": correct, "toy-2.py": wrong}, None),
        ({"toy.py": correct, "draft.py": DOUBLE}, None),
        (
            {"toy.py": correct, "test_toy.py": "from toy import *\ndef square(x):\n    return 0"},
            None,
        ),
        ({"toy.py": correct, "demo.py": "from toy import *\nsquare = square(3)"}, None),
        ({"toy.py": correct, "scratch.py": f"import toy\n{DOUBLE}"}, None),
        ({"mine.py": correct, "toy.py": f"from mine import *\n{sources_by_score[0]}"}, 100),
    )


def test_work_in_several_files_loses_no_points(grade_students, tmp_path):
    parts = {"part1.py": DOUBLE, "part2.py": SQUARE}
    cases = [
        (parts | {"part2.py": f"from part1 import double\n{SQUARE}"}, 100),
        (parts | {"toy.py": "from part1 import *\nfrom part2 import *"}, 100),
        (parts | {"main.py": "from part1 import double\nfrom part2 import square"}, 100),
    ]
    *_, row = grade_students(*cases, (parts, None))
    assert "split over files that do not import each other" in row["notes"]
    apply_suggested_row(row["notes"], tmp_path)
    grade_students(*cases, (parts, 100))


def test_parts_with_equal_scores_are_not_rivals(
    grade_class, write_files, sample_course_files, tmp_path
):
    checks = "assignments/01-toy/checks.py"
    files = sample_course_files | {checks: sample_course_files[checks].replace("60", "40")}
    process = grade_class(
        {"s1/part1.py": DOUBLE, "s1/part2.py": SQUARE, "s2/toy.py": DOUBLE},
        course=write_files(tmp_path / "course", files),
    )
    assert process.scores == {"s1": None, "s2": 40}
    assert "`s1,,,80," in process.rows["s1"]["notes"]


def test_the_latest_upload_wins(grade_class, sources_by_score, build_test_zip):
    correct, wrong = sources_by_score[100], sources_by_score[60]
    process = grade_class(
        {
            "a_1_10_toy.py": correct,
            "a_1_31_fixed.py": wrong,
            "b_2_12_toy.py": wrong,
            "b_2_33_all.zip": build_test_zip({"toy.py": correct}),
            "c_3_14_toy.ipynb": "{ double",
            "c_3_35_toy.py": correct,
            "d_4_16_toy.py": wrong,
            "d_4_37_toy.ipynb": "{ double",
            "e_5_18_part-1.py": DOUBLE,
            "e_5_19_part-2.py": SQUARE,
            "f_6_20_toy.py": f"from helper import double\n{SQUARE}",
            "f_6_21_helper.py": "def double(x):\n    return x\n",
            "f_6_22_helper-1.py": DOUBLE,
            "g_7_23_all.zip": build_test_zip({"toy.py": wrong, "helper.py": "TWO = 2"}),
            "g_7_44_toy.py": "from helper import TWO\n" + correct.replace("2", "TWO"),
        }
    )
    assert list(process.scores.values()) == [60, 100, 100, None, None, 100, 100]


def test_canvas_files_that_may_be_one_attempt_are_rivals(grade_class, sources_by_score):
    correct, wrong = sources_by_score[100], sources_by_score[60]
    process = grade_class(
        {
            "a_1_10_toy.py": correct,
            "a_1_14_draft.py": wrong,
            "b_2_20_toy.ipynb": "{ double",
            "b_2_21_toy.py": wrong,
            "c_3_30_toy.py": wrong,
            "c_3_31_toy-1.py": correct,
            "d_4_40_toy.py": wrong,
            "d_LATE_4_41_fixed.py": correct,
            "e_5_50_toy.py": wrong,
            "e_5_61_data.7z": b"7z\xbc\xaf",
            "f_6_60_toy.py": correct,
        }
    )
    assert list(process.scores.values()) == [None, None, 100, 100, 60, 100]
    assert "toy.py earns 100 and draft.py earns 60" in process.rows["a_1"]["notes"]


def test_uploads_to_two_quiz_questions_are_rivals(grade_class, sources_by_score):
    files = {
        "ann1_question_7_10_toy.py": sources_by_score[100],
        "bo2_question_7_11_toy.py": sources_by_score[100],
        "ann1_question_8_12_toy-1.py": sources_by_score[60],
    }
    assert grade_class(files).scores == {"ann_1": None, "bo_2": 100}


def test_a_submitted_archive_wins_over_a_draft_but_not_over_an_edit(
    grade_students, sources_by_score, sample_course, write_files, tmp_path
):
    directory = write_files(tmp_path / "own", {"toy.py": sources_by_score[60]})
    candidates = find_local_candidates(Course(sample_course), directory)
    archive = build_archive(candidates.assignment, candidates.submissions[0], "s0")
    rows = grade_students(
        ({"toy-s0.zip": archive, "draft.py": sources_by_score[100]}, 60),
        ({"toy-s0.zip": archive, "toy.py": sources_by_score[60]}, 60),
        ({"toy-s0.zip": archive, "toy.py": sources_by_score[100]}, None),
    )
    assert [row["receipt"] for row in rows] == [compute_receipt(archive)] * 2 + [""]


def test_too_many_rivals_are_unmarked_without_grading(grade_students, sources_by_score):
    (row,) = grade_students(({f"v{n}.py": f"{DOUBLE}# {n}" for n in range(21)}, None))
    assert "21 different files may be the work" in row["notes"]
