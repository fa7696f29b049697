import itertools
import os
from datetime import UTC, datetime

import pytest

from grader.core.errors import GraderError
from grader.lms.detection import open_gradebook
from grader.lms.moodle_times import read_submission_times
from grader.lms.submitter import Submitter

DEADLINE = datetime(2026, 10, 14, 23, 59, 59)
DUE_14, DUE_17 = "mercredi 14 octobre 2026, 23:59", "samedi 17 octobre 2026, 23:59"
SUBMITTED_16 = "vendredi 16 octobre 2026, 10:00"
EXTENDED = "Remis - En retard de 1 jour - Prolongation accordée jusqu’au : " + DUE_17
# Each column: its French title, its English title, and the cells of three participants.
COLUMNS = {
    "id": ("Identifiant", "Identifier", *(f"Participant{n}" for n in (1, 2, 3))),
    "name": ("Nom complet", "Full name", "Ann Example", "Bo Sample", "Cy Sample"),
    "number": ("Numéro (ID)", "ID number", "41", "42", "43"),
    "email": ("Courriel", "Email address", "a@example.edu", "b@example.edu", "c@example.edu"),
    "status": ("Statut", "Status", EXTENDED, "Brouillon (non remis) -  - ", "Remis"),
    "from": ("Dès le", "Allow submissions from", "", "", ""),
    "due": ("Date limite", "Due date", DUE_14, DUE_17, DUE_17),
    "cutoff": ("Fermeture", "Cut-off date", "", "", ""),
    "group": ("Groupe", "Group", "R&amp;D", "R&amp;D", "Équipe_2"),
    "grade": ("Note", "Grade", "", "", ""),
    "max": ("Note maximale", "Maximum grade", *["20,00"] * 3),
    "workflow": ("Flux", "Marking workflow state", *["Non évalué"] * 3),
    "editable": ("Modifiable", "Grade can be changed", "Oui", "Oui", "Non"),
    "submitted": ("Modification (travail)", "Last modified (submission)", *[SUBMITTED_16] * 3),
    "graded": ("Modification (note)", "Last modified (grade)", "-", "-", "-"),
    "feedback": ("Feedback", "Feedback comments", "", "20", ""),
}
OPTIONAL = [("name", "number", "email"), ("from", "due", "cutoff"), ("group",), ("workflow",)]
STUDENTS = [
    Submitter(str(n), name, "Moodle", (str(n),)) for n, name in enumerate(COLUMNS["name"][2:], 1)
]
GRADE, GRADED = -7, -2  # indices in a row that has the workflow state


def build_rows(omitted=("group",), english=False, **cells):
    columns = [
        (column[english], *cells.get(key, column[2:]))
        for key, column in COLUMNS.items()
        if key not in omitted
    ]
    return [list(row) for row in zip(*columns)]


@pytest.mark.parametrize("status_title", ["Statut", "Unknown"])
@pytest.mark.parametrize("mask", list(itertools.product((0, 1), repeat=4)), ids=str)
def test_translated_columns_are_located_in_every_configuration(mask, status_title, open_rows):
    omitted = [key for keys in itertools.compress(OPTIONAL, mask) for key in keys]
    rows = build_rows(omitted)
    rows[0][rows[0].index("Statut")] = status_title
    gradebook = open_rows(rows)
    assert (gradebook.title, gradebook.max_score) == ("Note", 20)
    first, second, third = gradebook.student_rows
    assert (first.locked, second.locked, third.locked) == (False, False, True)
    assert (first.draft_status, second.draft_status) == ("", "Brouillon (non remis)")
    assert mask[0] or ("41" in first.aliases and first.name == "Ann Example")
    assert first.groups == ([] if mask[2] else ["R&amp;D"])
    matches = {row.id: [row] for row in gradebook.student_rows}
    times = read_submission_times(gradebook, matches, DEADLINE).values()
    assert {str(time.submitted) for time in times} == {"2026-10-16 10:00:00"}
    assert [time.deadline.day for time in times] == ([17, 14, 14] if mask[1] else [17, 17, 17])


@pytest.mark.parametrize(("day", "expected"), [(13, [14, 17]), (15, [15, 17]), (17, [14, 17])])
def test_an_earlier_due_date_applies_only_if_the_deadline_is_a_due_date(day, expected, open_rows):
    gradebook = open_rows(build_rows(status=["Remis"] * 3))
    matches = gradebook.match_rows(STUDENTS[:2])
    times = read_submission_times(gradebook, matches, DEADLINE.replace(day=day))
    assert [time.deadline.day for time in times.values()] == expected


def test_an_unreadable_time_is_refused_only_if_it_affects_a_grade(open_rows):
    gradebook = open_rows(build_rows(status=["Remis - 17 xyz 2026, 23:59"] * 3))
    assert read_submission_times(gradebook, gradebook.match_rows(STUDENTS[1:]), DEADLINE)
    with pytest.raises(GraderError, match=r"line 2: '17 xyz 2026, 23:59'.*English"):
        read_submission_times(gradebook, gradebook.match_rows(STUDENTS), DEADLINE)


@pytest.mark.parametrize(("english", "grade"), [(False, "12,50"), (True, "12.50")])
def test_drafts_and_locked_rows_are_not_filled(english, grade, open_rows, fill_rows):
    gradebook, fractions = open_rows(build_rows(english=english)), dict.fromkeys("123", 0.625)
    rows, warnings = fill_rows(gradebook, STUDENTS, fractions)
    assert [row[GRADE] for row in rows] == [grade, "", ""]
    assert "Is a draft" in warnings["2"] and "Is locked" in warnings["3"]
    rows, _ = fill_rows(gradebook, STUDENTS, fractions, accepted_drafts={"2"})
    assert [row[GRADE] for row in rows] == [grade, grade, ""]


@pytest.mark.parametrize("english", [False, True])
@pytest.mark.parametrize("cell", ["R&D", "R&amp;D"])
def test_a_group_is_matched_by_name_and_never_by_its_id(cell, english, open_rows):
    gradebook = open_rows(build_rows((), english, group=[cell, cell, "Other"]))
    group, renamed = (Submitter(name, name, "Moodle", ("3",)) for name in ("Ramp;D", "Renamed"))
    assert [row.id for row in gradebook.match_rows([group])["Ramp;D"]] == ["1", "2"]
    assert gradebook.match_rows([renamed]) == {}
    member = Submitter("m", "Other-Cy Sample", "Moodle", ("3",))  # before Moodle 4.1
    assert [row.id for row in gradebook.match_rows([member])["m"]] == ["3"]


def test_groups_with_one_directory_name_are_refused(open_rows):
    gradebook = open_rows(build_rows((), group=["A/B", "AB", "C"]))
    with pytest.raises(GraderError, match="'A/B' and 'AB' cannot be told apart"):
        gradebook.match_rows([Submitter("AB_7", "AB", "Moodle", ("7",))])


def test_a_scale_is_filled_from_its_percentages(open_rows, fill_rows):
    cells = {"max": ["Échec\n Admis\n Bien"] * 3, "status": ["Remis"] * 3, "editable": ["Oui"] * 3}
    gradebook = open_rows(build_rows(**cells))
    for option in (None, "0,50", "10,50,70", "0,70,50", "0,50,x"):
        with pytest.raises(GraderError, match=r"Échec, Admis, Bien.*--scale 0,33.3,66.7"):
            gradebook.scale.parse_option(option, "book.csv")
    gradebook.scale = gradebook.scale.parse_option("0, 57%, 70", "book.csv")
    rows, _ = fill_rows(gradebook, STUDENTS, {"1": 0.569, "2": 0.57, "3": 1.1})
    assert [row[GRADE] for row in rows] == ["Échec", "Admis", "Bien"]


def test_a_translated_modification_time_is_rewritten(open_rows, fill_rows, tmp_path):
    open_rows(build_rows(graded=[SUBMITTED_16] * 3))
    os.utime(tmp_path / "book.csv", (0, datetime(2026, 10, 20, tzinfo=UTC).timestamp()))
    rows, _ = fill_rows(open_gradebook(tmp_path / "book.csv", ""), STUDENTS, {"1": 1})
    assert [row[GRADED] for row in rows] == ["2026-10-20T00:00:00+00:00", *[SUBMITTED_16] * 2]
