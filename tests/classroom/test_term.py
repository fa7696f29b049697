import csv
import json
import shutil

import pytest

from grader.classroom.term.outputs import run_term
from grader.classroom.term.trends import Frequency, Trend, compute_trends
from grader.core.errors import GraderError

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "=<img src=x onerror=alert(1)>"
CANVAS_HEADER = "Student,ID,SIS User ID,SIS Login ID,Section,Toy (5),Total (6)\n"
CANVAS = CANVAS_HEADER + (
    '    Points Possible,,,,,10,50\n"Example, Ann",11,s1,ann,A,,\n"Sample, Bo",12,s2,bo,A,,\n'
    '"Case, Cy",13,s3,cy,A,EX,\n"Demo, Di",14,s4,di,A,,\n"Student, Test",99,,,A,,\n'
)


@pytest.fixture
def total_tables(tmp_path, write_files):
    """Total tables that are out of 10 and have equal weights, and return the totals."""

    def run(*tables, top="", first="", files=None, gradebook=None):
        entries = (
            f'[[assignment]]\nscores = "t{n}.csv"\nmax_score = 10\nweight = 1\n{first * (n == 0)}\n'
            for n in range(len(tables))
        )
        write_files(
            tmp_path, {f"t{n}.csv": table for n, table in enumerate(tables)} | (files or {})
        )
        (tmp_path / "term.toml").write_text(f"{top}\n{''.join(entries)}")
        gradebook = gradebook and tmp_path / gradebook
        summary = run_term(tmp_path / "term.toml", tmp_path / "out", gradebook, None, None)
        return {row.student: row.total for row in summary.totals}

    return run


def test_a_term_from_canvas_to_the_gradebook_and_the_page(
    grader, grade_class, sources_by_score, write_files, tmp_path
):
    full, partial = sources_by_score[100], sources_by_score[60]
    write_files(
        tmp_path,
        {
            "export.csv": CANVAS,
            "times.csv": "id,submitted\n11,2026-10-16 12:00\n12,2026-10-15 12:00\n",
            "groups.csv": "name,canvas_user_id,group_name\nAnn Example,11,Red\nBo Sample,12,Red\n",
            "quiz.csv": f"Quiz\nEmail;Name;Points\nann@x.edu;;7,5\nbo@x.edu;;1/2\ned;{MARKUP};9\n",
            "second/red_LATE_12_7_toy.py": full,
            "second/casecy_13_8_toy.py": partial,
        },
    )
    files = {"exampleann_LATE_11_1_toy.py": partial, "samplebo_LATE_12_2_toy.py": partial}
    late = ("--deadline", "2026-10-14 23:59 UTC", "--times", "times.csv", "--late-penalty")
    grade_class(files | {"demodi_14_3_toy.pdf": ""}, *late, "10%/day", "--gradebook", "export.csv")
    (tmp_path / "marks").rename(tmp_path / "first")
    config = f"""slip_days = 2
        [[assignment]]
        results = "first"
        weight = 4
        [[assignment]]
        results = "marks"
        name = "{MARKUP}"
        weight = 4
        [[assignment]]
        scores = "quiz.csv"
        max_score = 10
        weight = 2"""
    (tmp_path / "term.toml").write_text(config)
    (tmp_path / "times.csv").write_text("id,submitted\n12,2026-10-15 12:00\n")
    grade_class({}, *late, "30 points", source="second")
    with pytest.raises(GraderError, match=r"red_12 .*seem to be groups"):
        run_term(tmp_path / "term.toml", tmp_path / "out", None, None, None)
    grade_class({}, "--groups", "groups.csv", source="second")
    process = grader("term", "term.toml", "--out", "out", "--gradebook", "export.csv", "--json")
    assert {row["student"]: (row["total"], row["slip_days"]) for row in process.json()} == {
        "casecy_13": (40, 0),  # excused from the first: (4 * 60 + 2 * 0) / 6
        "demodi_14": (None, 0),
        "ed": (18, 0),
        "exampleann_11": (75, 2),  # 4 * 50 + 4 * 100 + 2 * 75
        "samplebo_12": (74, 2),
    }
    assert "casecy_13: quiz" in process.stderr and "ed: Has no row" in process.stderr
    filled = csv.reader((tmp_path / "out/gradebook.csv").read_text().splitlines()[2:])
    assert [row[-1] for row in filled] == ["37.50", "37.00", "20.00", "", ""]
    rows = list(csv.reader((tmp_path / "out/totals.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0][4], rows[3][1]) == (f"'{MARKUP} (of 100)", f"'{MARKUP}")
    assert rows[4][:7] == [
        *("exampleann_11", "Example, Ann", "75", "50", "100", "7.5"),
        f"first: 1 | {MARKUP}: 1",
    ]
    if CHROMIUM:
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
            page.goto((tmp_path / "out/misconceptions.html").as_uri())
            assert MARKUP in page.inner_text("thead") and page.locator("img").count() == 0
            cells = page.locator("#recurring td").all_inner_texts()
            assert [cell.strip() for cell in cells] == ["100%", "33%", "▼ fell 67", "3", "0"]


def test_weights_drops_and_cell_formats(total_tables):
    tables = (
        "student,score\na,10\nb,EX\nc,\nd,unmarked\nAverage,5",
        "Login\tQuiz\nA\t50%\nb\t4\nc\t8 of 20",
        "student,score,status\na,0,marked\nb,6,marked\nc,10,marked\ne,,unmarked",
    )
    assert total_tables(*tables) == {"a": 50, "b": 50, "c": 46.67, "d": None, "e": None}
    totals = total_tables(*tables, top="drop_lowest = 1", first='excused = ["a", "d"]')
    assert totals == {"a": 50, "b": 60, "c": 70, "d": 0, "e": None}
    assert total_tables(*tables, top="drop_lowest = 1", first='category = "exam"')["c"] == 66.67


BY_NUMBER, BY_NAME = "id,name,score\ns1,Ann Example,10\ns2,Bo,5", "name,score\nExample Ann,0\nBo,5"
ROSTER = {"r.csv": "sid,email\ns1,a@x.edu\ns2,b@x.edu\ns3,c@x.edu"}


@pytest.mark.parametrize(
    ("second", "options", "expected"),
    [
        ("student,email,score\ns1,a@x.edu,0\ns2,b@x.edu,5", {}, {"s1": 50, "s2": 50}),
        (BY_NAME, {"top": "match_names = true"}, {"s1": 50, "s2": 50}),
        (
            "name,score\nExample Ann,0",
            {"top": 'same = [["s1", "Example Ann"]]'},
            {"s1": 50, "s2": 25},
        ),
        (
            "id,name,score\ns1,,0\ns7,Bo,10",
            {"top": 'different = [["s2", "s7"]]'},
            {"s1": 50, "s2": 25, "s7": 50},
        ),
        (
            "email,score\nA@x.edu,0\nb@x.edu,5",
            {"top": 'roster = "r.csv"', "files": ROSTER},
            {"s1": 50, "s2": 50, "s3": 0},
        ),
        (
            "student,score\n11,0\n12,5",
            {"gradebook": "g.csv", "files": {"g.csv": CANVAS}},
            {"s1": 50, "s2": 50, "s3": 0, "s4": 0},
        ),
    ],
)
def test_students_are_joined_on_evidence(total_tables, second, options, expected):
    assert total_tables(BY_NUMBER, second, **options) == expected


@pytest.mark.parametrize(
    ("tables", "options", "reason"),
    [
        ((BY_NUMBER, BY_NAME), {}, r"'s1' \(Ann Example\) in t0, and 'Example Ann' in t1"),
        (
            ("id,name,score\ns1,Bo,1\ns2,Bo,2", "name,score\nBo,3"),
            {"top": "match_names = true"},
            r"2 pairs",
        ),
        ((BY_NUMBER, "email,score\na@x.edu,1"), {}, "no student in common"),
        (
            ("id,score\nbo,1\na@x.edu,1\nc@x.edu,1", "id,score\nbo@y.com,1\na@x.edu,1"),
            {},
            "'bo' in t0, and 'bo@y.com' in t1",
        ),
        ((BY_NUMBER, "sid,login,score\ns1,s2,1"), {}, "are two students, but the id 's2'"),
        (
            ("canvas_user_id,sid,score\n1,2,5\n2,1,5", "student,score\n1,1\n2,2"),
            {},
            "match both Canvas ids and student numbers",
        ),
        (("id,score\ns1,1\nS1,2",), {}, "line 3: 'S1' is also on line 2"),
        (("id,score\ns1,11",), {}, "line 2: the score 11 is not between 0 and the maximum, 10"),
        (("id,score\ns1,good",), {}, "'good' is not a number"),
        (("id,score\ns1,",), {}, "everyone would get 0"),
        (("id,score\n,5",), {}, "names no student"),
        (("id,Q1,Q2\ns1,1,2",), {}, "as `column`. It has 'Q1' and 'Q2'"),
        ((BY_NUMBER,), {"first": 'excused = ["s9"]'}, "'s9' in `excused` is no student's id"),
        ((BY_NUMBER,), {"first": "wieght = 1"}, "unknown field `wieght`"),
        ((BY_NUMBER,), {"first": 'results = "x"'}, "either `results` or `scores`"),
        ((BY_NUMBER,), {"top": "drop_lowest = 1"}, "one must remain"),
        ((BY_NUMBER,), {"top": "drop_lowest.labs = 1"}, "0 assignments with the category 'labs'"),
        ((BY_NUMBER,), {"top": "slip_days = -1"}, "slip_days"),
        ((BY_NUMBER,), {"top": "slip days"}, "not valid TOML.*line 1"),
        ((BY_NUMBER,), {"top": "format = 2"}, "newer nn-grader"),
        ((BY_NUMBER,), {"files": {"out/totals.csv": "mine"}}, "would be replaced"),
    ],
)
def test_ambiguous_or_invalid_input_is_refused(total_tables, tmp_path, tables, options, reason):
    with pytest.raises(GraderError, match=reason):
        total_tables(*tables, **options)
    assert not (tmp_path / "out" / "term.json").exists()


def test_moodle_students_are_joined_through_their_worksheets(
    grade_class, sources_by_score, write_files, total_tables, tmp_path
):
    worksheet = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,"
    worksheet += "Grade can be changed,Last modified (submission),Last modified (grade)\n"
    worksheet += "Participant 1,Bo Lee,b1@x.edu,Submitted for grading,,100.00,Yes,-,-\n"
    worksheet += "Participant 2,Bo Lee,b2@x.edu,Draft (not submitted),,100.00,Yes,-,-\n"
    write_files(tmp_path, {"worksheet.csv": worksheet})
    files = {f"Bo Lee_{n}_assignsubmission_file/toy.py": sources_by_score[60] for n in (1, 2)}
    grade_class(files, "--gradebook", "worksheet.csv")
    totals = total_tables(
        "email,score\nb1@x.edu,10\nb2@x.edu,0", top='[[assignment]]\nresults = "marks"\nweight = 3'
    )
    assert totals == {"Bo Lee_1": 70, "Bo Lee_2": None}
    assert json.loads((tmp_path / "out/term.json").read_text())["format"] == 1


def test_there_is_no_total_until_a_manual_part_is_graded(
    grade_class, sample_course_files, sources_by_score, write_files, total_tables, tmp_path
):
    checks = sample_course_files["assignments/01-toy/checks.py"]
    checks += "\nfrom grader import manual\nstyle = manual(points=100)\n"
    files = sample_course_files | {"assignments/01-toy/checks.py": checks}
    write_files(tmp_path, {"rows.csv": "student,exercise,score,reason\ns1,style,40,Read\n"})
    submissions = {f"s{n}.py": sources_by_score[60] for n in (1, 2)}
    course = write_files(tmp_path / "course", files)
    grade_class(submissions, "--adjustments", "rows.csv", course=course)
    top = '[[assignment]]\nresults = "marks"\nweight = 1'
    assert total_tables("id,score\ns1,10\ns2,10", top=top) == {"s1": 75, "s2": None}


def test_trends_merge_variants_and_skip_assignments_that_cannot_find_them():
    catalogues = [{"rows": "You flip."}, {"other": "You add."}, {"columns": "You flip."}]
    submissions = [{0: ["rows"], 1: ["rows"]}, {0: ["transposed"]}, {0: ["columns"], 2: []}]
    flip, pattern = compute_trends(catalogues, submissions)
    frequencies = [Frequency(2, 1.0), None, Frequency(1, 0.5)]
    assert flip == Trend(["columns", "rows"], ["You flip."], frequencies, 2, 1)
    assert (flip.change, pattern.hints, pattern.change) == (-50, [], 0)
