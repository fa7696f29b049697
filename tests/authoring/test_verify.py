import pytest

NEGATION_MISCONCEPTION = '''
@misconception(of="double")
def negated(right, x):
    """You negate it."""
    return -right(x)
'''


def test_valid_course_passes(grader, write_course, tmp_path):
    process = grader(
        "verify",
        "toy",
        "--course",
        write_course(tmp_path / "c", misconceptions=NEGATION_MISCONCEPTION),
    )
    assert process.returncode == 0, process.stdout
    assert "1 misconception" in process.stdout


def test_all_subjects_are_verified_in_order_after_an_error(grader, write_course, tmp_path):
    course = write_course(tmp_path / "c", reference="def double(x):\n return x[9]")
    process = grader("verify", "--json", "--course", course)
    problem_counts = [
        (verification["subject"], len(verification["problems"])) for verification in process.json()
    ]
    assert (process.returncode, problem_counts) == (1, [("toy", 1), ("quiz", 0)])


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (
            {"stub": 'def double(y):\n "Twice."\n raise NotImplementedError'},
            "toy.py:1: the stub takes (y)",
        ),
        ({"stub": 'def double(x):\n "Twice."\n return 2 * x'}, "must raise NotImplementedError"),
        (
            {"reference": "def double(x):\n return x * float('nan')"},
            "toy.py:1: the reference double returns NaN",
        ),
        (
            {"reference": "import random\ndef double(x): return random.random()"},
            "toy.py:2: the reference double gives different",
        ),
        ({"reference": "def double(x):\n return x[9]"}, "toy.py:2: IndexError"),
        ({"reference": "import click\ndef double(x): return 2 * x"}, "click is not available"),
        (
            {"misconceptions": NEGATION_MISCONCEPTION.replace("-right", "right")},
            "negated is caught by 0 cases",
        ),
        (
            {"misconceptions": NEGATION_MISCONCEPTION.replace('of="double"', 'of="triple"')},
            "no function triple",
        ),
        (
            {"misconceptions": NEGATION_MISCONCEPTION.replace("-right(x)", "x.nothing")},
            "AttributeError on every case",
        ),
        (
            {
                "misconceptions": NEGATION_MISCONCEPTION
                + NEGATION_MISCONCEPTION.replace("negate", "reverse")
            },
            "cannot be told from",
        ),
        ({"checks": "double.condition('x is there', lambda x: x.size)"}, "holds on every case"),
        ({"checks": "double.law(lambda m, x: not m.double(x).any())"}, "breaks this law"),
    ],
)
def test_invalid_course_reports_problem_and_location(
    grader, write_course, tmp_path, files, problem
):
    if "checks" in files:
        files = {"checks": write_course.checks + files["checks"]}
    process = grader("verify", "toy", "--course", write_course(tmp_path / "c", **files))
    assert process.returncode == 1
    assert problem in process.stdout


def test_grading_is_refused_if_reference_violates_invariant(grader, write_course, tmp_path):
    checks = write_course.checks + "double.law(lambda m, x: (m.double(x) == x + x).all())"
    course = write_course(tmp_path / "c", checks=checks, reference="def double(x): return 3 * x")
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "s1.py").write_text("def double(x): return 2 * x")
    process = grader("grade", "toy", "class", "--out", "marks", "--course", course)
    assert (process.returncode, "breaks this law" in process.stderr) == (2, True)
    assert not (tmp_path / "marks").exists()
