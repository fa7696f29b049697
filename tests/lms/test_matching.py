import pytest

from grader.core.errors import GraderError
from grader.lms.submitter import Submitter

ROWS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "conv (7)"],
    ["Points Possible", "", "", "", "10"],
    ["Example, Ann", "1", "0041", "ann", ""],
    ["Sample, Bo", "2", "0042", "bo", ""],
    ["Sample, Cy", "41", "0043", "cy@example.edu", ""],
]


@pytest.fixture
def match_ids(open_rows):
    def match(*submitters, rows=ROWS):
        submitters = [Submitter(s) if isinstance(s, str) else s for s in submitters]
        matches = open_rows(rows).match_rows(submitters)
        return {student: row.id for student, (row,) in matches.items()}

    return match


def test_numbers_follow_the_reading_that_matches_every_submission(match_ids):
    assert match_ids("41", "42") == {"41": "1", "42": "2"}
    assert match_ids("41", "2") == {"41": "41", "2": "2"}
    assert match_ids("1", "2", "99", "cy") == {"1": "1", "2": "2", "cy": "41"}
    assert match_ids("1", "98", "99") == {}


@pytest.mark.parametrize(
    ("submitters", "cause"),
    [
        (["41"], "Canvas id of Sample, Cy .* or the student number of Example, Ann"),
        (["1", "42", "43"], "match both Canvas ids and student numbers"),
        (["bo", "0042"], "matches two submissions, 'bo' and '0042'"),
        ([Submitter("s", "", "Gradescope", ("42", "cy@example.edu"))], "Bo .* or Sample, Cy"),
    ],
)
def test_an_ambiguous_id_is_refused(submitters, cause, match_ids):
    with pytest.raises(GraderError, match=cause):
        match_ids(*submitters)


def test_a_repeated_row_is_refused(match_ids):
    with pytest.raises(GraderError, match=r"line 3 or .* line 6"):
        match_ids(Submitter("ann_1", "ann", "Canvas", ("1",)), rows=[*ROWS, ROWS[2]])


def test_an_email_matches_a_login_unless_it_may_be_private(match_ids):
    ann = Submitter("ann", "", "Gradescope", ("41", "ann@example.edu"))

    def match_bo(name, email):
        return match_ids(ann, Submitter("bo", name, "Gradescope", (email,))).get("bo")

    assert match_bo("", "bo@example.edu") == "2"
    assert match_bo("Bo Sample", "bo@example.org") == "2"
    assert match_bo("Bo Other", "bo@example.org") is None


def test_a_user_name_from_another_lms_matches_a_login(match_ids):
    assert match_ids(Submitter("x", "", "Blackboard", ("BO",))) == {"x": "2"}
