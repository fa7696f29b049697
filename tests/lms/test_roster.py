import pytest

from grader.core.errors import GraderError
from grader.lms.roster import read_roster

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Conv (11),RNN (12)
,,,,,Manual Posting,
    Points Possible,,,,,100,100
Student A,501,s1,a,One,,
Student É,502,s2,e,One,,
"Student, Test",503,,0f3a,One,,
"""
MOODLE = """Identifier,Full name,ID number,Email address,Status,Grade,Maximum Grade
Participant 71,Student A,s1,a@example.org,No submission,,100.00
Participant 72,Student É,s2,e@example.org,No submission,,100.00
"""
GERMAN = """ID;Vollständiger Name;Status;Bewertung;Bestwertung;Geändert (Abgabe);Geändert (Note)
Teilnehmer/in71;Student A;Keine Abgabe;;100,00;-;-
Teilnehmer/in72;Student É;Keine Abgabe;;100,00;-;-
"""


@pytest.fixture
def load_roster(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "class.csv").write_bytes(text.encode(encoding))
        return read_roster(tmp_path / "class.csv")

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CANVAS,
        MOODLE,
        "s1,Student A\ns2,Student É",
        "\r\n s1 ; Student A\r\n;\r\ns2;Student É\r\n",
        "s1\tStudent\tA\ns2\tStudent\tÉ\n",
        "Class of 2027\n\nNAME;Student_ID\nStudent A;s1\nStudent É;s2\n",
        "Last name,First name,SID\nA,Student,s1\nÉ,Student,s2\n",
        "Who,Who\nStudent ID,Name\ns1,Student A\ns2,Student É\n",
        "Student,Name\ns1,Student A\ns2,Student É\n",
    ],
)
def test_every_format_gives_the_same_roster(load_roster, text, encoding):
    assert load_roster(text, encoding) == [("s1", "Student A"), ("s2", "Student É")]


def test_ids_only_names_only_and_a_non_english_worksheet(load_roster):
    assert (
        load_roster("s1\ns2\ns3\n")
        == load_roster("id\ns1\ns2\ns3")
        == [(f"s{n}", "") for n in (1, 2, 3)]
    )
    assert load_roster("Student A\nStudent B\n") == [("Student A", ""), ("Student B", "")]
    assert [id for id, _ in load_roster("ab\ncd\nsid\nef\n---\nTotal\n")] == [
        "ab",
        "cd",
        "sid",
        "ef",
    ]
    assert load_roster(GERMAN) == [("71", "Student A"), ("72", "Student É")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s1\ns2\n\nS1\n", "line 4: 'S1' is listed twice"),
        ("id,name\n", "lists no students"),
        ("", "is not a list of students"),
        ("Matrikel\n101\n102\n103\n", "a student or a heading"),
        ("Class of 2027\ns1\ns2\n", "a student or a heading"),
        ("s1, s2, s3\n", "only one line"),
        ('id,name\ns1,"A\ns2,B\n', "quotation mark"),
        ("id\n" + "s" * 201, "at most 200"),
        pytest.param("".join(f"{n}\n" for n in range(10_001)), "limit of 10000", id="many"),
    ],
)
def test_an_ambiguous_roster_is_rejected_with_the_reason(load_roster, text, message):
    with pytest.raises(GraderError, match=message):
        load_roster(text)
