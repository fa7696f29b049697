"""Grading the downloads of each layout, and the option --layout."""

import pytest

WORK = "def double(x):\n    return 2 * x\n"
ANN, BOB = (f"{name}_assignsubmission_file/toy.py" for name in ("Ann_1", "Bob_2"))


def test_blackboard_attempts(grade_class, sources_by_score):
    prefix = "HW_1_s_{}_attempt_2026-10-{}-10-00-00".format
    process = grade_class(
        {
            prefix(1, "01") + ".txt": "Name: Ann Example (s_1)\r\nAssignment: HW_1\r\n",
            prefix(1, "01") + "_toy.py": sources_by_score[100],
            prefix(1, "03") + "_toy.py": "from helper import *\n",
            prefix(1, "03") + "_helper.py": sources_by_score[60],
            prefix(2, "01") + "_toy.py": sources_by_score[100],
            prefix(2, "09") + "_report.pdf": "%PDF",
            prefix(3, "01") + ".txt": "Name: Cy (s_3)",
        },
        *("--deadline", "2026-10-02 12:00 Europe/Paris", "--late-penalty", "10%"),
    )
    assert process.stderr.startswith("Layout: blackboard, 3 students.\n")
    assert process.scores == {"s_1": 50, "s_2": 100, "s_3": None}


@pytest.mark.parametrize("separator", [" - ", "/"])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Oct 1, 2026 1205 AM", "Oct 1, 2026 905 AM", 60),
        ("Oct 1, 2026 1105 AM", "Oct 1, 2026 105 PM", 60),
        ("30 September 2026 2359", "1 October 2026 0001", 60),
        ("30 septembre 2026 23h59", "1 octobre 2026 00h01", None),
    ],
)
def test_brightspace_attempts(first, second, expected, separator, grade_class, sources_by_score):
    process = grade_class(
        {
            f"11-80 - Ann A - B - {first}{separator}toy.py": sources_by_score[100],
            f"11-80 - Ann A - B - {second}{separator}toy.py": sources_by_score[60],
            f"22-80 - Ann A - B - {first}{separator}a - b.py": sources_by_score[40],
            "index.html": "",
        }
    )
    assert process.scores == {"Ann A - B_11": expected, "Ann A - B_22": 40}


def test_two_moodle_downloads_of_one_student_are_rivals(grade_class, sources_by_score):
    files = {f"a/{ANN}": 100, f"b/{ANN}": 60, f"a/{BOB}": 40, f"b/{BOB}": 40}
    process = grade_class({name: sources_by_score[score] for name, score in files.items()})
    assert process.scores == {"Ann_1": None, "Bob_2": 40}


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_possible_section_is_unmarked_until_the_layout_is_given(
    is_archive, grade_class, build_test_zip
):
    files = {"x/ann.py": WORK, "x/bob.py": WORK}
    files = {"x.zip": build_test_zip(files)} if is_archive else files
    process = grade_class(
        files | {"cy.zip": build_test_zip({"toy.py": WORK, "data": bytes(range(256))})}
    )
    assert process.scores == {"x": None, "cy": 60}
    assert "ann.py and bob.py may be different students' work" in process.stdout
    assert grade_class({}, "--layout", "plain").scores == {"x": 60, "cy": 60}
    assert grade_class({}, "--layout", "sections").scores == {"ann": 60, "bob": 60, "cy": 60}
    remembered = grade_class({})
    assert remembered.stderr.startswith("Layout: sections, 3 students.\n")
    assert grade_class({}, "--layout", "none").scores == {"x": None, "cy": 60}
