"""Work is recognized by its contents, and what cannot be read is unmarked."""

import io
import json
import os
import stat
import tarfile
import zipfile

import pytest

from grader.core.source import read_source


def build_notebook(source):
    return json.dumps({"cells": [{"cell_type": "code", "source": source}]}, ensure_ascii=False)


def build_tar(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def build_link(name):
    link = zipfile.ZipInfo(name)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return link


def flatten(files_by_student):
    return {
        f"{student}/{name}": data
        for student, files in files_by_student.items()
        for name, data in files.items()
    }


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("wrap", [str, build_notebook])
def test_text_is_decoded_exactly(encoding, wrap):
    text = "# “José” – 3×3\naño = größe = 1\n"
    data = wrap(text.replace("\n", "\r\n")).encode(encoding)
    assert read_source("toy.py", data).text == text


def test_work_in_any_known_format_is_graded_beside_the_stub(grade_class, sources_by_score):
    work = sources_by_score[100]
    version_3 = {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": [work]}]}]}
    files = {
        "toy.py.txt": work,
        "toy.py (1).txt": work,
        "toy.ipynb.json": build_notebook(work),
        "toy.json": build_notebook(work),
        "mine.py": build_notebook(work),
        "script.ipynb": work,
        "old.ipynb": json.dumps(version_3),
        "answers.txt": work.encode("utf-16"),
        "homework": work,
        "latin.py": f"# José\n{work}".encode("cp1252"),
        "japanese.py": f"# 畳み込み表\n{work}".encode("cp932"),
        "hw.tar": build_tar({"./hw/toy.py": work}),
        "hw.tgz": build_tar({"hw/toy.py": work}, "gz"),
        "hw.tar.bz2": build_tar({"hw/toy.py": work}, "bz2"),
        "hw.tar.zst": build_tar({"hw/toy.py": work}, "zst"),
        "tar.zip": build_tar({"hw/toy.py": work}, "xz"),
    }
    students = {
        f"s{index}": {name: data, "toy.py": sources_by_score[0]}
        for index, (name, data) in enumerate(files.items())
    }
    assert grade_class(flatten(students)).scores == dict.fromkeys(students, 100)


def test_a_download_may_be_a_tar_archive(grade_class, sources_by_score, tmp_path):
    files = {"class/s1/toy.py": sources_by_score[100], "class/s2/toy.py": sources_by_score[60]}
    (tmp_path / "all.tar.gz").write_bytes(build_tar(files, "gz"))
    assert grade_class({}, source="all.tar.gz").scores == {"s1": 100, "s2": 60}


def test_other_files_beside_the_work_cost_nothing(
    grade_class, sources_by_score, build_test_zip, tmp_path
):
    work = sources_by_score[100]
    environment = {"env/pyvenv.cfg": ""} | {
        f"env/lib/m{n}.py": "def double(x): 0" for n in range(600)
    }
    data_set = build_test_zip({f"images/{n}.png": "x" for n in range(20_001)})
    siblings = [
        {"data.zip": "version https://git-lfs.github.com/spec/v1"},
        {"toy_data.zip": build_test_zip({"a.csv": "1,2\n" * 99})[:-30]},
        {"data.tar.gz": build_tar({"a.csv": os.urandom(9000)}, "gz")[:-500]},
        {"data.7z": b"7z\xbc\xaf\x27\x1c"},
        {"cifar-10.rar": b"Rar!\x1a\x07", "extra.tar.gz": b"\x1f\x8b truncated"},
        {"images.zip": data_set},
        environment,
        {"env.zip": build_test_zip(environment | {build_link("env/bin/python"): "/usr/bin/x"})},
        {"links.zip": build_test_zip({build_link("data"): "/mnt", build_link("a.py"): "/b.py"})},
        {"toy.pdf": "%PDF", "notes.txt": "def double(x): returns twice x\nsquare: passed\n"},
        {"plots.ipynb": '{"cells": [{"cell_type": "co', "__init__.py": ""},
        {"weights.py": "w = [" + "1," * 600_000 + "]"},
    ]
    students = {f"s{n}": {"toy.py": work} | files for n, files in enumerate(siblings)}
    (tmp_path / "class/s99").mkdir(parents=True)
    (tmp_path / "class/s99/toy.py").symlink_to("v2.py")
    students["s99"] = {"v2.py": work}
    assert grade_class(flatten(students)).scores == dict.fromkeys(students, 100)


def test_work_that_cannot_be_read_is_unmarked(grade_class, sources_by_score, build_test_zip):
    work, draft, stub = (sources_by_score[score] for score in (100, 60, 0))
    rich_text = "{\\rtf1\\ansi\n" + work.replace("\n", "\\\n") + "}"
    cases = [
        ({"toy.py": rich_text}, "toy.py is not a Python text file"),
        ({"toy.py.html": f"<!DOCTYPE html><pre>{work}"}, "is not a Python text file"),
        ({"toy.py": "function y = double(x)\n  y = 2 * x;\nend\n"}, "toy.py is not Python code"),
        ({"toy.py": stub, "answers.docx": "PK"}, "may be in answers.docx"),
        ({"toy.py": stub, "work.rar": b"Rar!\x1a\x07"}, "neither a zip nor a tar"),
        ({"toy.py": stub, "toy.ipynb": ""}, "toy.ipynb is empty"),
        ({"toy.py": draft, "final.ipynb": build_notebook(work)[:-9]}, "toy.py earns 60"),
        ({"toy.py": draft, "final.py": bytes(range(256)) + bytes(9)}, "toy.py earns 60"),
        ({"toy.py": draft, "final.zip": build_test_zip({"toy.py": work})[:-30]}, "damaged"),
        ({"toy.py": draft, "toy-final.7z": b"7z\xbc\xaf\x27\x1c"}, "neither a zip nor a tar"),
        ({"toy.py": draft, "final.7z": b"7z\xbc\xaf\x27\x1c"}, "toy.py earns 60"),
        ({"toy.py": draft, "hw1.rar": b"Rar!\x1a\x07"}, "toy.py earns 60"),
        ({"toy.py": draft, "toy.7z": b"7z\xbc\xaf\x27\x1c"}, "toy.py earns 60"),
        ({"toy.py": draft, "toy-v2.tar.gz": b"\x1f\x8b truncated"}, "toy.py earns 60"),
        ({"toy.py": f"import h\n{work}", "h.py": rich_text}, "h.py is not a Python text file"),
    ]
    process = grade_class(flatten({f"s{n}": files for n, (files, _) in enumerate(cases)}))
    assert set(process.scores.values()) == {None}
    for index, (_, reason) in enumerate(cases):
        assert reason in process.rows[f"s{index}"]["notes"]


def test_untouched_starter_files_score_zero(grade_class, sources_by_score):
    files = {"toy.py": sources_by_score[0], "README.md": "# Toy", "pytest.ini": "", "a.py": "a = 1"}
    assert grade_class(flatten({"s1": files, "s2": files})).scores == {"s1": 0, "s2": 0}


def test_a_tar_archive_past_the_size_limit_is_unmarked(sources_by_score, monkeypatch):
    from grader.classroom.downloads import expansion
    from grader.classroom.downloads.members import Member
    from grader.core.errors import GraderError

    monkeypatch.setattr(expansion, "MAX_EXPANDED_BYTES", 1 << 20)
    data = build_tar({"toy.py": sources_by_score[100], "zeros": bytes(3 << 20)}, "gz")
    (file,) = expansion.expand_members([Member(("hw.tgz",), len(data), lambda _: data)])
    with pytest.raises(GraderError, match=r"hw\.tgz is over the limit of 1 MB once unzipped"):
        file.read(1)
    assert file.holds_code is None
