"""How evidence selects the reading of a download, and when the run is refused."""

import io
import zipfile
from pathlib import Path

import pytest

from grader.classroom.downloads import download as download_module
from grader.classroom.downloads.download import read_download
from grader.core.errors import GraderError
from grader.course.model import Course
from grader.lms.detection import open_gradebook

WORK = "def double(x):\n    return 2 * x\n"


def pack(*names, text=WORK):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, text)
    return buffer.getvalue()


def format_gradebook(*rows):
    header = "Student,ID,SIS User ID,SIS Login ID,Section,toy (5)\nPoints Possible,,,,,100\n"
    return header + "".join(f'"{name}",{id},,{login},A,\n' for name, id, login in rows)


@pytest.fixture
def read(sample_course, write_files, tmp_path):
    """Read `files`, which is a mapping or a list of names of files that hold work."""
    assignment = Course(sample_course).get_assignment("toy")

    def read_files(files, rows=(), layout=None):
        files = files if isinstance(files, dict) else dict.fromkeys(files, WORK)
        write_files(tmp_path / "class", files)
        gradebook = None
        if rows:
            write_files(tmp_path, {"book.csv": format_gradebook(*rows)})
            gradebook = open_gradebook(tmp_path / "book.csv", "toy")
        return read_download(assignment, tmp_path / "class", layout=layout, gradebook=gradebook)

    return read_files


def describe(download):
    return download.layout, " ".join(submitter.student for submitter in download.submitters)


CANVAS_FILES = ["ann_1_11_toy.py", "bob_2_12_toy.py"]
ANN, BOB = (f"{name}_assignsubmission_file/toy.py" for name in ("Ann_1", "Bob_2"))
EXTRACTED = {f"sub/{name}": WORK for name in CANVAS_FILES}


@pytest.mark.parametrize(
    ("files", "layout", "students"),
    [
        # Wrapped downloads, and several of them.
        ({"submissions.zip": pack(*CANVAS_FILES)}, "canvas", "ann_1 bob_2"),
        ({"sub.zip": pack(*CANVAS_FILES), **EXTRACTED}, "canvas", "ann_1 bob_2"),
        ({"sub/sub.zip": pack(*CANVAS_FILES), **EXTRACTED}, "canvas", "ann_1 bob_2"),
        ({"a.zip": pack(ANN), "b.zip": pack(BOB)}, "moodle", "Ann_1 Bob_2"),
        ({"a.zip": pack(*CANVAS_FILES), "b/ann_1_99_toy.py": WORK}, "canvas", "ann_1 bob_2"),
        ({"a.zip": pack(*CANVAS_FILES), "s9.py": WORK, "toy.py": WORK}, "canvas", "ann_1 bob_2 s9"),
        ({"x.zip": pack("hw/ann.py", "hw/bob.py")}, "plain", "ann bob"),
        (
            {"x.zip": pack("ann.py", "bob.py"), "x/ann.py": WORK, "x/bob.py": WORK},
            "plain",
            "ann bob",
        ),
        ({"c/s1.tar.gz": "x", "c/s2.tar.gz": "x", "c/s3.py": WORK}, "plain", "s1 s2 s3"),
        # Sections, each with its evidence.
        (["Section A/ann.py", "Section A/bob.py", "sec2/cy/toy.py"], "sections", "ann bob cy"),
        (["all/s1/toy.py", "all/s2/toy.py", "s9.py"], "sections", "s1 s2 s9"),
        (["A/s1.py", "A/s2.py", "B/s3.py", "B/s4.py", "C/s5.py"], "sections", "s1 s2 s3 s4 s5"),
        (
            ["term/A/s1.py", "term/A/s2.py", "term/B/s3.py", "term/B/s4.py"],
            "sections",
            "s1 s2 s3 s4",
        ),
        (["ann/toy.py", "late/bob/toy.py"], "sections", "ann bob"),
        (
            {"A/toy-ann.zip": pack("toy.py"), "A/toy-bob.zip": pack("toy.py"), "cy.py": WORK},
            "sections",
            "ann bob cy",
        ),
        ({"sec1/ann.py": WORK, "sec2/ann.py": WORK + "\n"}, "sections", "sec1/ann sec2/ann"),
        # Drafts and parts are not students.
        (
            ["ann/old/toy.py", "ann/final/toy.py", "bob/toy_v1.py", "bob/toy (2).py"],
            "plain",
            "ann bob",
        ),
        (
            ["ann/toy.py", "ann/toy2.py", "ann/toy3.py", "bob/bob_hw1.py", "bob/BobFinal.py"],
            "plain",
            "ann bob",
        ),
        (
            ["ann/run1.py", "ann/run2.py", "bob/run1.py", "bob/run2.py", "cy.py"],
            "plain",
            "ann bob cy",
        ),
        (["ann/try_a1.py", "ann/a1_old.py", "bob/b.py", "bob/b (1).py"], "plain", "ann bob"),
        (["ann/net1.py", "ann/net2.py", "bob/net3.py", "cy/toy.py"], "plain", "ann bob cy"),
        # Numbers in a plain class's names.
        (
            [f"sec_{s}_100{s}_toy.py" for s in (1, 2)] + ["sec_1_7_toy.py"],
            "plain",
            "sec_1_1001_toy sec_1_7_toy sec_2_1002_toy",
        ),
        (["2026_10_ann.py", "2026_10_bob.py"], "plain", "2026_10_ann 2026_10_bob"),
        (["2026_1_ann/toy.py", "2026_2_bob/toy.py"], "plain", "2026_1_ann 2026_2_bob"),
        (["ann/ann_1_11_toy.py", "bob/bob_2_12_toy.py"], "plain", "ann bob"),
        (["ann/hw_1_2026_toy.py", "bob/toy.py"], "plain", "ann bob"),
        ([ANN, "Default group__assignsubmission_file/toy.py"], "moodle", "Ann_1 Default group"),
        # Canvas.
        (["li_7_13_2048_toy.py", "li_8_14_toy.py"], "canvas", "li_7 li_8"),
        (["g_7_13_503_toy.py", "g_8_LATE_14_504_toy.py"], "canvas", "g_7_13 g_8_14"),
        (["group_7_13_503_toy.py", "group_8_14_504_toy.py"], "canvas", "group_7_13 group_8_14"),
        (
            ["t_7_13_503_toy.py", "t_7_13_504_x.py", "u_8_LATE_14_505_toy.py"],
            "canvas",
            "t_7_13 u_8_14",
        ),
        (
            ["ann_1_11_2048_toy.py", "ann_2_12_2049_toy.py", "bo_3_13_toy.py"],
            "canvas",
            "ann_1 ann_2 bo_3",
        ),
        (["ann_1_11_question_1_2_toy.py", "bob_2_12_toy.py"], "canvas", "ann_1 bob_2"),
        (
            ["o-neil_ann501_question_88_71_toy.py", "502_question_88_72_toy.py"],
            "canvas-quiz",
            "502 o-neil_ann_501",
        ),
    ],
)
def test_evidence_selects_the_reading(files, layout, students, read):
    assert describe(read(files)) == (layout, students)


@pytest.mark.parametrize(
    ("files", "rows", "readings"),
    [
        (
            ["A/ann.py", "A/bob.py", "B/cy.py", "B/di.py"],
            (),
            {"plain": "A B", "sections": "ann bob cy di"},
        ),
        (["A/ann.py", "A/bob.py", "B/cy/toy.py"], (), {"plain": "A B", "sections": "ann bob cy"}),
        (
            ["hw_1_71_ann.py", "hw_1_72_bob.py"],
            (),
            {"canvas": "hw_1", "plain": "hw_1_71_ann hw_1_72_bob"},
        ),
        (["hw_1_71_ann.py", "hw_1_72_bob.py"], [("Cy", 1, "cy")], {"canvas": "hw_1"}),
        (
            ["a_1_71_toy.py", "a_1_72_toy.py", "b_2_73_toy.py", "b_2_74_toy.py"],
            (),
            {"canvas": "a_1 b_2"},
        ),
        (
            ["t_7_13_503_toy.py"],
            [("A", 7, "a"), ("B", 13, "b")],
            {"canvas": "t_7", "canvas-groups": "t_7_13"},
        ),
        ([f"a/{ANN}", "b/x_2_12_toy.py", "b/y_3_13_toy.py"], (), {"canvas": "a x_2 y_3"}),
    ],
)
def test_a_refusal_lists_each_layout_that_settles_it(files, rows, readings, read):
    with pytest.raises(GraderError, match="can be read in 2 ways") as error:
        read(files, rows)
    for layout, students in readings.items():
        assert f"--layout {layout}: {len(students.split())} student" in str(error.value)
        assert describe(read(files, rows, layout)) == (layout, students)


@pytest.mark.parametrize(
    ("files", "rows", "students"),
    [
        (
            ["A/ann.py", "A/bob.py", "B/cy.py"],
            [("", 1, "ann"), ("", 2, "bob"), ("", 3, "cy")],
            "ann bob cy",
        ),
        (
            ["ann/x.py", "ann/y.py", "bob/p.py", "bob/q.py"],
            [("", 1, "ann"), ("", 2, "bob")],
            "ann bob",
        ),
        (["exann_1_71_x.py", "exann_1_72_y.py"], [("Ann Ex", 1, "ann")], "exann_1"),
        (
            ["t_7_13_503_toy.py", "t_8_14_504_toy.py"],
            [("A", 7, "a"), ("B", 13, "b"), ("C", 14, "c")],
            "t_7_13 t_8_14",
        ),
        (["t_7_13_503_toy.py", "u_14_504_toy.py"], [("B", 13, "b"), ("C", 14, "c")], "t_7_13 u_14"),
        (["ann_7_13_2048_toy.py"], [("Ann", 7, "a"), ("B", 13, "b")], "ann_7"),
        (["ann2501_question_8_9_toy.py"], [("Ann 2", 501, "a"), ("B", 2501, "b")], "ann2_501"),
    ],
)
def test_the_gradebook_is_evidence(files, rows, students, read):
    assert describe(read(files, rows))[1] == students


@pytest.mark.parametrize(
    ("layout", "message"), [("sakai", "expected blackboard, "), ("Moodle", "fits --layout moodle")]
)
def test_an_unusable_layout_is_refused(layout, message, read):
    with pytest.raises(GraderError, match=message):
        read(CANVAS_FILES, layout=layout)


def test_a_class_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(download_module, "MAX_STUDENTS", 1)
    with pytest.raises(GraderError, match="holds 2 students, and the limit is 1"):
        read(CANVAS_FILES)


@pytest.mark.parametrize("name", ["s{}.py", "s{}/toy.py", "hw/x{}/toy.py", "n{0}_{0}_9{0}_toy.py"])
def test_an_ordinary_class_is_not_read_student_by_student(name, read, monkeypatch):
    read([name.format(n) for n in range(1, 51)])
    opened_paths = set()
    open_path = Path.open

    def record_open(path, *args, **kwargs):
        opened_paths.add(str(path))
        return open_path(path, *args, **kwargs)

    monkeypatch.setattr(Path, "open", record_open)
    assert len(read([]).entries) == 50
    assert sum("/class/" in path for path in opened_paths) == 2 * name.startswith("hw/")
