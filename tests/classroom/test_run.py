import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import zipfile

import pytest

from grader.grading.keys.answer_key import AnswerKey

# The disk fills up after some files, and from then on every write goes to /dev/full.
FULL_DISK = """
import itertools, grader.core.storage as storage
from grader.cli import main
count = itertools.count()
storage.open = lambda *a, **k: open(*a, **k) if next(count) < 14 else open("/dev/full", "wb")
main()
"""


def list_result_files(tmp_path):
    return sorted((tmp_path / "marks" / "results").glob("*.json"))


def test_a_directory_and_its_zip_score_the_same_at_any_job_count(
    grader, make_correct_source, write_files, tmp_path
):
    files = {
        "s1/conv.py": make_correct_source("conv"),
        "s2/work/Conv final.py": make_correct_source("conv", style="vectorised"),
        "s3.py": make_correct_source("conv") + "\ndef conv2d_backward(*_):\n    return 1, 2, 3\n",
        "s4/report.pdf": "%PDF",
    }
    write_files(tmp_path / "class", files)
    shutil.make_archive(tmp_path / "class", "zip", tmp_path, "class")
    one = grader("grade", "conv", "class", "--out", "one", "--jobs", 1, "--json").json()
    many = grader("grade", "conv", "class.zip", "--out", "many", "--jobs", 8, "--json").json()
    assert one == many
    assert {r["student"]: r["score"] for r in one} == {"s1": 100, "s2": 100, "s3": 70, "s4": None}
    feedback = "".join(file.read_text() for file in (tmp_path / "one" / "feedback").iterdir())
    assert "only report.pdf" in feedback


def test_only_changed_submissions_are_regraded(
    grade_class, sources_by_score, write_files, sample_course_files, tmp_path
):
    assert grade_class(
        {"a.py": sources_by_score[100], "b.py": sources_by_score[60], "c.py": sources_by_score[0]}
    ).scores == {
        "a": 100,
        "b": 60,
        "c": 0,
    }
    (tmp_path / "class" / "c.py").unlink()
    second_run = grade_class({"b.py": sources_by_score[100]})
    assert "(1 unchanged)" in second_run.stdout
    assert "1 mark changed since the last run:\n    b: 60 -> 100" in second_run.stdout
    assert {file.stem for file in (tmp_path / "marks" / "feedback").iterdir()} == {"a", "b"}
    assert (tmp_path / "marks" / "earlier" / "results" / "c.json").exists()

    checks = "assignments/01-toy/checks.py"
    course = write_files(
        tmp_path / "new",
        sample_course_files | {checks: sample_course_files[checks].replace("60", "10")},
    )
    regraded = grade_class({}, course=course)
    assert "unchanged" not in regraded.stdout
    assert regraded.scores == {"a": 50, "b": 50}


def test_a_corrupt_result_is_regraded(grade_class, sources_by_score, tmp_path):
    grade_class({"a.py": sources_by_score[100], "b.py": sources_by_score[60]})
    first, second = list_result_files(tmp_path)
    first.write_text('{"student": "a"}')
    second.write_text('{"stu')
    assert grade_class({}).scores == {"a": 100, "b": 60}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_resumes(
    signal_number,
    grade_class,
    sources_by_score,
    write_files,
    sample_course,
    wait_until,
    find_processes,
    tmp_path,
):
    files = {f"s{n}.py": sources_by_score[100] for n in range(4)} | {
        "s4.py": "import time\ntime.sleep(600)\n"
    }
    write_files(tmp_path / "class", files)
    command = [sys.executable, "-m", "grader", "grade", "toy", "class", "--out", "marks"]
    with subprocess.Popen(
        [*command, "--course", sample_course],
        cwd=tmp_path,
        env={**os.environ, "HOME": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(
            lambda: len(list_result_files(tmp_path)) == 4 and len(find_processes(tmp_path)) >= 3
        )
        run.send_signal(signal_number)
        errors = run.communicate()[1]
    wait_until(lambda: not find_processes(tmp_path))
    assert "Traceback" not in errors
    assert ("the same command carries on" in errors) == (signal_number == signal.SIGINT)
    assert len(list_result_files(tmp_path)) == 4
    resumed = grade_class({"s4.py": sources_by_score[60]})
    assert "Marked 5 of 5 (4 unchanged)" in resumed.stdout


def test_a_full_disk_loses_no_result(grade_class, sources_by_score, tmp_path):
    files = {f"s{n}.py": sources_by_score[60] for n in range(9)}
    failed_run = grade_class(files, "--jobs", 1, launcher=("-c", FULL_DISK))
    assert failed_run.returncode == 2
    assert "No space left on device. What was marked is kept" in failed_run.stderr
    saved_scores = [json.loads(file.read_text())["score"] for file in list_result_files(tmp_path)]
    assert saved_scores == [60] * len(saved_scores) and 0 < len(saved_scores) < 9
    resumed = grade_class({})
    assert f"({len(saved_scores)} unchanged)" in resumed.stdout
    assert list(resumed.scores.values()) == [60] * 9
    assert not list((tmp_path / "marks").rglob("*.partial"))


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"thesis.tex": "mine"}, "holds no earlier run"),
        ({"run.json": '{"format": "csv"}'}, "holds no earlier run"),
        ({"run.json": '{"tool": "nn-grader", "format": 1, "assignment": "rnn"}'}, "is damaged"),
        ({"run.json": '{"tool": "nn-grader", "format": 99}'}, "a newer nn-grader"),
    ],
)
def test_an_unrelated_output_directory_is_unchanged(
    files, reason, grade_class, sources_by_score, write_files, tmp_path
):
    output_directory = write_files(tmp_path / "marks", files)
    process = grade_class({"a.py": sources_by_score[100]})
    assert process.returncode == 2 and reason in process.stderr
    assert {file.name: file.read_text() for file in output_directory.iterdir()} == files


def test_an_invalid_archive_affects_only_its_student(
    grade_class, sources_by_score, build_test_zip, write_files, tmp_path
):
    link = zipfile.ZipInfo("toy.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    bomb = bytearray(build_test_zip({"toy.py": sources_by_score[100], "zeros": "0"}))
    size = bomb.rindex(b"PK\x01\x02") + 24
    bomb[size : size + 4] = (4_000_000_000).to_bytes(4, "little")
    nested = sources_by_score[100]
    for name in ("toy.py", "a.zip", "b.zip", "c.zip"):
        nested = build_test_zip({name: nested})
    write_files(
        tmp_path / "class",
        {
            "good.zip": build_test_zip(
                {"in.zip": build_test_zip({"x/toy.py": sources_by_score[100]})}
            )
        },
    )
    (tmp_path / "class" / "linked").mkdir()
    (tmp_path / "class" / "linked" / "toy.py").symlink_to(tmp_path / "class" / "good.zip")
    process = grade_class(
        {
            "dots.zip": build_test_zip({"../../toy.py": sources_by_score[100]}),
            "link.zip": build_test_zip({link: "../good/toy.py"}),
            "bomb.zip": bytes(bomb),
            "nested.zip": nested,
            "torn.zip": b"PK\x03\x04",
        }
    )
    assert process.scores.pop("good") == 100
    assert set(process.scores.values()) == {None}
    reasons = {
        "dots": "points outside",
        "link": "is a link",
        "linked": "is a link",
        "bomb": "once unzipped",
        "nested": "zips inside each other",
        "torn": "damaged",
    }
    assert all(reason in process.rows[student]["notes"] for student, reason in reasons.items())
    assert [path.parent.name for path in tmp_path.rglob("toy.py")] == ["linked"]


def test_feedback_contains_no_hidden_input_or_secret(grade_class, tmp_path):
    leaking_source = (
        "seen = []\ndef double(x):\n    seen.append(x.tolist())\n    print(seen[::-1])\n"
    )
    leaking_source += "    raise ValueError(seen[::-1])\nsquare = double\n"
    grade_class({"a.py": leaking_source})
    feedback = (tmp_path / "marks" / "feedback" / "a.txt").read_text()
    key_file = tmp_path / "marks" / "marking.key"
    exercises = AnswerKey.from_bytes(key_file.read_bytes()).exercises.values()

    def collect_values(get_slice):
        return {str(x)[:6] for e in exercises for case in e.cases[get_slice(e)] for x in case["x"]}

    public, hidden = (
        collect_values(lambda e: slice(e.public_count)),
        collect_values(lambda e: slice(e.public_count, None)),
    )
    assert any(number in feedback for number in public)
    assert (distinctive := {number for number in hidden - public if len(number) == 6})
    assert not any(number in feedback for number in distinctive)
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    for file in (tmp_path / "marks").rglob("*.*"):
        assert os.environ["GRADER_SECRET"].encode() not in file.read_bytes()


def test_unusual_names_stay_distinct_and_escaped(grade_class, sources_by_score, tmp_path):
    names = ["Ab", "aB", "=1+1", "CON", "a b", "a_b", "\x1b[31mred", "two\nlines", "王", "x" * 250]
    names.append(os.fsdecode(b"latin\xe9"))
    process = grade_class(
        {f"{name}/toy.py": sources_by_score[100] for name in names} | {"\x1b[2Jnone/a.txt": ""}
    )
    assert list(process.scores.values()).count(100) == len(names)
    assert "'=1+1" in process.rows and "\x1b" not in process.stdout
    files = {file.name.casefold() for file in (tmp_path / "marks" / "feedback").iterdir()}
    assert len(files) == len(names) + 1 and "con.txt" not in files


def test_the_receipt_is_the_one_that_submit_printed(
    grade_class, sources_by_score, write_files, sample_course, tmp_path
):
    from grader.course.model import Course
    from grader.grading.submission.archive import build_archive, compute_receipt
    from grader.grading.submission.local import find_local_candidates

    course = Course(sample_course)
    first, second = (
        build_archive(
            course.get_assignment("toy"),
            find_local_candidates(course, write_files(tmp_path, {"toy.py": text})).submissions[0],
            "s0042",
        )
        for text in (sources_by_score[60], sources_by_score[100])
    )
    process = grade_class(
        {"toy-s0042.zip": first, "toy-s0042 (1).zip": second, "s7.py": sources_by_score[100]}
    )
    assert process.scores == {"s0042": 100, "s7": 100}
    assert [row["receipt"] for row in process.rows.values()] == [compute_receipt(second), ""]
    feedback = (tmp_path / "marks" / "feedback" / "s0042.txt").read_text()
    assert compute_receipt(second) in feedback and "not toy-s0042.zip" in feedback
