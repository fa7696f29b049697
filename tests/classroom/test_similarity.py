import json
import shutil
import subprocess
import sys

import pytest

from grader.classroom.similarity.documents import Document, Failure
from grader.classroom.similarity.identical import find_identical_groups
from grader.classroom.similarity.ranking import Comparison
from grader.classroom.stored_work import CodeFile, WorkRecord

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=alert(1)>"
ORIGINAL = """\
import numpy as np

def double(x):
    result = np.zeros(len(x))
    offset = len(x) - 1
    for i in range(len(x)):
        result[offset - i] = x[offset - i] * 3 + -x[offset - i]
    return result

def square(x):
    signs = np.where(0 > x, -1, 1)
    return np.abs(x) * signs * x
"""
# Renamed and reordered, with swapped operands, a temporary variable and inserted statements.
DISGUISED = """\
import numpy as numeric

def square(values):
    unused = [k for k in "abc"]
    s = numeric.where(values < 0, -1, 1)
    return values * s * numeric.abs(values)

def double(values):
    last = len(values) - 1
    assert values is not None
    out = numeric.zeros(len(values))
    for k in range(len(values)):
        j = last - k
        out[j] = -values[j] + 3 * values[j]
    return out
"""
COMMON = "def double(x):\n    return 2 * x\n\ndef square(x):\n    return x * x\n"
UNRELATED = """\
import numpy as np

def double(x):
    return np.stack([x, x]).sum(axis=0)

def square(x):
    return np.array([pow(v, 2) for v in x.tolist()])
"""
IDENTICAL = f"""\
def double(x):
    total = x.copy()  # {MARKUP}
    total += x
    return total

def square(x):
    return x ** 2
"""


def build_notebook(text):
    cells = [{"cell_type": "code", "source": cell} for cell in text.split("\n\n")]
    return json.dumps({"cells": cells})


def rank_texts(texts, starter="", failures=None):
    documents = [
        Document(name, (CodeFile("toy.py", text),), (failures or {}).get(name, ()))
        for name, text in texts.items()
    ]
    ranked = Comparison(documents, [CodeFile("toy.py", starter)]).rank_pairs()
    return {pair.students: pair for _, _, pair in ranked}


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory, sample_course, sources_by_score, write_files):
    files = {
        "ann.py": ORIGINAL,
        "bob.ipynb": build_notebook(DISGUISED),
        "cy.py": UNRELATED,
        "same1.py": IDENTICAL,
        "same2.py": "# My own work\n" + IDENTICAL.replace(" ** ", "**"),
        "same3<b>.py": IDENTICAL,
        "stub1.py": sources_by_score[0],
        "stub2.py": sources_by_score[0],
        "wrong1.py": COMMON.replace("2 * x", "x**3 + 7"),
        "wrong2.py": COMMON.replace("2 * x", "sum([x * x * x, 3, 4])"),
        "none/essay.pdf": "",
    }
    directory = tmp_path_factory.mktemp("similarity")
    write_files(directory / "class", files)
    arguments = ["grade", "toy", "class", "--out", "marks", "--course", sample_course]
    command = [sys.executable, "-Pm", "grader", *arguments]
    stdout = subprocess.run(command, cwd=directory, check=True, capture_output=True).stdout
    return directory, stdout.decode()


@pytest.fixture
def marks(graded_class, tmp_path):
    return shutil.copytree(graded_class[0] / "marks", tmp_path / "marks")


def test_a_disguised_copy_outranks_identical_common_code():
    texts = {f"common{n}": COMMON for n in range(8)}
    pairs = rank_texts(texts | {"a": ORIGINAL, "b": DISGUISED, "c": UNRELATED})
    first, second, *_ = pairs.values()
    assert first.students == ("a", "b")
    assert first.structure > 0.5 > 0.1 > second.similarity


def test_code_that_the_whole_class_has_weighs_less():
    def get_similarity(other_text):
        texts = {"a": ORIGINAL, "b": ORIGINAL} | {f"s{n}": other_text for n in range(30)}
        pair = rank_texts(texts).get(("a", "b"))
        return pair.similarity if pair else 0

    assert get_similarity(UNRELATED) > 0.6 > 0.05 > get_similarity(ORIGINAL)


def test_a_third_copy_does_not_lower_the_similarity_of_a_pair():
    texts = {"a": ORIGINAL, "b": ORIGINAL} | {f"s{n}": COMMON for n in range(12)}
    expected = rank_texts(texts)["a", "b"].similarity
    assert rank_texts(texts | {"s0": ORIGINAL})["a", "b"].similarity == pytest.approx(
        expected, 0.01
    )


def test_starter_code_is_ignored_even_if_disguised():
    assert rank_texts({"a": ORIGINAL, "b": ORIGINAL, "c": DISGUISED}, starter=ORIGINAL) == {}


def test_one_copied_function_is_not_diluted_by_the_rest(make_correct_source):
    texts = {
        "a": ORIGINAL + make_correct_source("conv"),
        "b": make_correct_source("rnn") + DISGUISED,
    }
    assert rank_texts(texts)["a", "b"].structure > 0.5


def test_wrong_outputs_count_by_their_rarity():
    def get_similarity(count, mistake=None):
        texts = {f"s{n}": "" for n in range(count)}
        failures = dict.fromkeys(texts, (Failure("double", "signature", mistake),))
        pair = rank_texts(texts, failures=failures).get(("s0", "s1"))
        return pair.similarity if pair else 0

    assert get_similarity(2) > get_similarity(2, "named") > get_similarity(9) > 0
    assert get_similarity(11) == 0


@pytest.mark.parametrize(
    "extra",
    [
        "def broken(:\n    pass\n",
        "y = " + " - ".join(["x"] * 900),
        f"y = 0x{'f' * 5000}, '\\ud800'",
        "a = 1\rb = 2\rc = a + b",
        "class A:\n    async def f(self, *a):\n        self.x = {**a, 1: lambda k=1: f'{k!r}'}\n"
        "        try:\n            () = ()\n        except E as e:\n            del self.x\n"
        "        match a:\n            case [p, *_] if p:\n                return self.f()\n",
    ],
    ids=["syntax error", "deep nesting", "unusual constants", "carriage returns", "other syntax"],
)
def test_unusual_code_does_not_hide_a_copy(extra):
    pairs = rank_texts({"a": ORIGINAL + extra, "b": DISGUISED + extra, "c": UNRELATED})
    assert pairs["a", "b"].structure > 0.5


def test_teammates_and_short_code_are_not_identical_groups():
    def build_work(text, *team):
        return dict.fromkeys(team, WorkRecord(1, team, (CodeFile("toy.py", text),)))

    work = build_work(ORIGINAL, "a", "b") | build_work(COMMON, "c") | build_work(COMMON, "d")
    assert find_identical_groups(work, []) == []
    (group,) = find_identical_groups(work | build_work(ORIGINAL, "e"), [])
    assert group.students == ["a", "e"]


def test_grade_reports_identical_submissions(graded_class):
    assert "identical code:\n    same1, same2 and same3<b> (4 lines)\n" in graded_class[1]


def test_the_command_ranks_a_class_and_changes_no_score(grader, marks):
    def read_files():
        return {path: path.read_bytes() for path in marks.rglob("*.*")}

    before = read_files()
    pairs = grader("similarity", "marks", "--json").json()
    assert pairs[0]["students"] == ["ann", "bob"]
    assert [p["similarity"] for p in pairs] == sorted(
        (p["similarity"] for p in pairs), reverse=True
    )
    by_students = {" ".join(pair["students"]): pair for pair in pairs[:5]}
    assert by_students.pop("wrong1 wrong2")["failures"] == [
        {"exercise": "double", "count": 2, "mistake": None}
    ]
    assert set(by_students) == {"ann bob", "same1 same2", "same1 same3<b>", "same2 same3<b>"}
    assert not any("stub" in student for pair in pairs for student in pair["students"])
    changed = {path.name for path, data in read_files().items() if before.get(path) != data}
    assert changed == {"report.html", "similarity.html", "similarity.json"}
    stdout = grader("similarity", "marks", "--top", 2).stdout
    assert "2 of 2 pairs" in stdout and "same1, same2 and same3<b>" in stdout


def test_further_sources_are_compared_with_students_only(
    grader, marks, write_files, build_test_zip, tmp_path
):
    shutil.copytree(marks, tmp_path / "2026")
    archive = build_test_zip({"all/x/toy.ipynb": build_notebook(UNRELATED), "all/y.py": b"\0\1"})
    write_files(tmp_path, {"public.zip": archive, "web.py": UNRELATED, "lecture.py": ORIGINAL})
    options = ["--source=2026", "--source=public.zip", "--source=web.py", "--ignore=lecture.py"]
    process = grader("similarity", "marks", "--json", *options)
    sources = {tuple(pair["students"]): pair["source"] for pair in process.json()}
    assert sources["cy", "2026/cy"] == "2026"
    assert sources["cy", "public.zip/all/x"] == "public.zip"
    assert sources["cy", "web.py"] == "web.py"
    assert all((marks / "results" / f"{s}.json").exists() or "<" in s for s, _ in sources)
    assert not any("ann" in students for students in sources)
    assert "y.py is not a Python text file" in process.stderr


def test_bad_input_gets_a_message(grader, marks, write_files, tmp_path):
    write_files(tmp_path, {"notes/a.pdf": "", "bad.zip": "text", "marks/work/ann.json": "{"})
    for arguments, expected in [
        (["notes"], "is not the --out directory"),
        (["marks", "--source", "notes"], "has no Python file"),
        (["marks", "--source", "bad.zip"], "cannot be read as a zip"),
        (["marks", "--source", "./marks"], "is the class itself"),
    ]:
        process = grader("similarity", *arguments)
        assert process.returncode == 2 and expected in process.stderr
    process = grader("similarity", "marks")
    assert process.returncode == 0 and "ann is left out" in process.stderr


@pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium")
def test_the_pages_render_in_a_browser(grader, write_files, marks, sample_course, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(report := (marks / "report.html").as_uri())
        expect(page.locator("#identical")).to_contain_text("same1, same2, same3<b>")

        grader("similarity", "marks")
        page.reload()
        page.get_by_role("link", name="ann and bob").click()
        expect(page.locator("h4").last).to_have_text("bob.ipynb, cell 3")
        page.locator(".match", has_text="signs = np.where").click()
        expect(page.locator(".selected").last).to_contain_text("s = numeric.where")
        assert page.locator(".match", has_text="unused").count() == 0
        page.fill("#search", "SAME3")
        page.locator("#pairs a").first.click()
        expect(page.locator("h3")).to_have_text(["same1", "same3<b>"])
        expect(page.locator(".code").last).to_contain_text(MARKUP)
        page.keyboard.press("j")
        expect(page.locator("h3")).to_have_text(["same2", "same3<b>"])
        assert page.locator("img").count() == 0

        write_files(tmp_path, {"again/ann.py": COMMON})
        grader("grade", "toy", "again", "--out=marks", "--only=ann", "--course", sample_course)
        page.goto(report)
        expect(page.locator("#similarity-status")).to_contain_text("Submissions have changed")
        assert not errors and all(url.startswith("file:") for url in requests)
