"""Decisions through the page's API, and the outputs that follow from them."""

import io
import json
import re
import shutil
import subprocess
import sys
import urllib.request
import zipfile

import pypdf
import pytest

from grader.classroom.decisions.log import list_log_files, merge_events
from grader.classroom.final_results import load_final_results
from grader.classroom.review.export import export_results
from grader.classroom.review.pdf import build_inert_pdf
from grader.classroom.review.session import ReviewSession, Share
from grader.classroom.stored_results import encode_result, read_result
from grader.classroom.stored_work import read_work
from grader.classroom.term.directories import read_output_directory
from grader.core.errors import GraderError

PLOT, EXPLANATION = "Has a plot", "Explains it"


def load_scores(directory, part):
    results = {student: stored.result for student, stored in load_final_results(directory).items()}
    return [next(e.score for e in r.exercises if e.name == part) for r in results.values()]


def test_every_output_follows_the_decisions(open_client, marks, read_grades):
    stored_results = {path: path.read_bytes() for path in marks.glob("results/*")}
    client = open_client()
    client.decide("ann", "report", items=[PLOT], comment="Label the axes.\x1b[2J")
    export_results(marks)
    assert (read_grades()["ann"], read_grades("report")["ann"]) == ("", "12")
    assert '"Example, Ann",11,\n' in (marks / "gradebook.csv").read_text()

    client.decide("ann", "style", items=["Unclear names"])
    for part, score in {"double": 30, "square": 20, "report": 0, "style": 5}.items():
        client.decide("ed", part, score=score, bonus=(part == "style" and 1) or 0)
    summary = export_results(marks)
    assert read_grades() == {"ann": "115", "bo": "", "cy": "", "di": "", "ed": "56"}
    assert ("exampleann_11", "unmarked", "115") in summary.changes
    assert '"Example, Ann",11,115.00' in (marks / "gradebook.csv").read_text()
    feedback = (marks / "feedback/exampleann_11.txt").read_text()
    for text in ("+12: Has a plot", "Label the axes.\\x1b", "-2: Unclear names", "115 / 125"):
        assert text in feedback
    with zipfile.ZipFile(marks / "canvas-feedback.zip") as archive:
        assert sum(b"115 / 125" in archive.read(name) for name in archive.namelist()) == 1
    assert '"score":115' in (marks / "report.html").read_text()
    assert {path: path.read_bytes() for path in stored_results} == stored_results


def test_an_export_without_decisions_changes_no_file(marks, monkeypatch):
    monkeypatch.chdir(marks.parent)  # a warning quotes the path as it was given
    before = {path: path.read_bytes() for path in marks.rglob("*") if path.is_file()}
    export_results(marks.relative_to(marks.parent))
    assert {path: path.read_bytes() for path in marks.rglob("*") if path.is_file()} == before


def test_a_rubric_change_reaches_everyone_who_has_the_item(open_client, marks):
    client = open_client()
    client.decide("bo", "report", items=[PLOT])
    client.decide("cy", "report", items=[PLOT, EXPLANATION])
    client.edit_item("report", PLOT, points=15)
    assert load_scores(marks, "report")[:3] == [15, 20, None]
    client.edit_item("report", EXPLANATION, deleted=True)
    assert load_scores(marks, "report")[:3] == [15, 15, None]
    client.decide("bo", "style", items=["Unclear names"])
    client.edit_item("style", "", text="Elegant", points=1)
    assert load_scores(marks, "style")[0] == 3
    client.edit_item("style", "Unclear names", deleted=True)
    assert load_scores(marks, "style")[0] == 5


def test_a_second_tab_conflicts_until_one_decision_is_kept(open_client, marks):
    first, second = open_client("kim"), open_client("lee")
    stale_row = second.load_row("bo", "square")
    first.decide("bo", "square", score=10)
    second.decide("bo", "square", stale_row, score=10, comment="The same score.")
    assert load_scores(marks, "square")[0] == 10
    second.decide("bo", "square", stale_row, score=20)
    assert load_scores(marks, "square")[0] is None
    assert "conflicting decisions by kim and lee" in str(export_results(marks).warnings)
    queue = first.request("queue").json
    assert (queue["name"], [row["problem"] for row in queue["rows"]]) == ("To settle", ["conflict"])
    first.decide("bo", "square", score=20)
    assert load_scores(marks, "square")[0] == 20
    assert len(second.request("detail", key=stale_row["key"], part="square").json["history"]) == 4


def test_graders_split_the_class_and_merge_their_files(open_client, marks, grader, tmp_path):
    copy = shutil.copytree(marks, tmp_path / "copy")
    clients = open_client("ta", marks, (1, 2)), open_client("ta", copy, (2, 2))
    for client, points in zip(clients, (10, 11)):
        for row in client.request("queue", name="report").json["rows"]:
            client.decide(None, "report", row, items=[PLOT])
        client.edit_item("report", PLOT, points=points)
    assert load_scores(marks, "report").count(10) == 2
    (log,) = list_log_files(copy)
    shutil.copy(log, marks / "review")
    assert load_scores(marks, "report") == [None] * 5
    clients[0].edit_item("report", PLOT, points=11)
    assert load_scores(marks, "report") == [11] * 5
    process = grader("review", "copy", "--merge", "marks", "--json")
    assert "Merged 4 new decisions" in process.stderr
    assert [result["exercises"][2]["score"] for result in process.json()] == [11] * 5
    assert merge_events(copy, marks, "toy", "ta") == 0
    with pytest.raises(GraderError, match="line 1, is a decision on toy, not on conv"):
        merge_events(copy, log, "conv", "ta")


def test_a_regrade_keeps_the_decisions_on_unchanged_work(
    open_client, graded_root, marks, grader, edit_file, read_grades, tmp_path
):
    client = open_client()
    stale_row = client.load_row("bo", "report")
    for name in ("ann", "bo"):
        client.decide(name, "report", items=[EXPLANATION])
    client.decide("di", "report", items=[PLOT])
    client.decide("bo", "square", score=10)
    client.decide("di", "double", score=30)
    for name in ("class", "course"):
        shutil.copytree(graded_root / name, tmp_path / name)
    edit_file(tmp_path / "class/exampleann_11_501_toy.py", "2 * x", "x + x")
    edit_file(tmp_path / "class/bo_12_505_report.svg", "alert(1)", "")
    edit_file(tmp_path / "course/assignments/01-toy/checks.py", PLOT, "Plots the loss")
    (tmp_path / "class/di_14_509_notes.txt").write_text("Unrelated")
    process = grader("grade", "toy", "class", "--out", "marks", "--course", "course")
    assert read_grades("report") == {"ann": "8", "bo": "", "cy": "", "di": "", "ed": ""}
    assert (read_grades("square")["bo"], read_grades("double")["di"]) == ("10", "30")
    assert "bo_12: report has a decision by ta on other work" in process.stdout
    assert "work has changed" in client.decide("bo", "report", stale_row, score=1)["error"]
    assert client.load_row("bo", "report")["problem"] == "outdated"
    client.decide("di", "report", items=[PLOT])
    assert client.load_row("di", "report")["problem"] == "rubric"
    client.edit_item("report", PLOT, points=12)
    assert client.load_row("di", "report")["score"] == 12


def test_a_resubmission_keeps_the_attachments_that_it_lacks(
    open_client, graded_root, marks, grader, sources_by_score, write_files, read_grades, tmp_path
):
    client = open_client()
    for name in ("ann", "bo"):
        client.decide(name, "report", items=[PLOT])
    files = {
        "exampleann_11_601_toy.py": sources_by_score[60],
        "bo_12_602_toy.py": sources_by_score[100],
        "bo_12_603_report.txt": "A new report",
        "ed_15_604_toy.py": sources_by_score[100],
    }
    write_files(tmp_path / "later", files)
    options = ["--course", graded_root / "course", "--only=11", "--only=12", "--only=15"]
    assert grader("grade", "toy", "later", "--out", "marks", *options).returncode == 0
    assert (read_grades("report")["ann"], read_grades("report")["bo"]) == ("12", "")
    paths = [
        [attachment.path for attachment in read_work(marks / f"work/{student}.json").attachments]
        for student in ("exampleann_11", "bo_12", "ed_15")
    ]
    assert paths == [["report.png", "style.md"], ["report.txt"], ["work.png"]]


def test_a_kill_loses_no_decision(open_client, marks, grader, read_grades):
    row = open_client().load_row("ann", "report")
    command = [sys.executable, "-Pm", "grader", "review", marks, "--no-browser", "--port", "0"]
    with subprocess.Popen([*command, "--grader", "kim"], stdout=subprocess.PIPE) as server:
        try:
            origin, query = re.search(
                r"(http:.*)/(\?.*)", server.stdout.readline().decode()
            ).groups()
            body = json.dumps([row | {"replaces": [], "score": 7}]).encode()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(f"{origin}/api/decisions{query}", body).close()
        finally:
            server.kill()
    (log,) = list_log_files(marks)
    assert json.loads(log.read_text())["grader"] == "kim"
    log.write_bytes(log.read_bytes() + log.read_bytes()[:50])  # a write that was cut short
    open_client("kim").decide("bo", "report", score=9)
    assert grader("review", "marks", "--update").returncode == 0
    assert (read_grades("report")["ann"], read_grades("report")["bo"]) == ("7", "9")


def test_a_missing_gradebook_leaves_no_stale_upload(marks, edit_file):
    edit_file(marks / "run.json", "canvas.csv", "moved.csv")
    assert "there is no file" in str(export_results(marks).warnings)
    assert not (marks / "gradebook.csv").exists()
    with pytest.raises(GraderError, match=r"who is excused.*Restore .*moved\.csv"):
        read_output_directory(marks, "toy", 0)


def test_an_export_matches_a_result_that_has_no_stored_entry(marks):
    path = marks / "results/exampleann_11.json"  # as --only keeps one from version 0.1.0
    path.write_bytes(encode_result(read_result(path)._replace(entry=None)))
    unmatched = {s for s, message in export_results(marks).warnings if "Has no row" in message}
    assert unmatched == {"cy_13", "di_14", "ed_15"}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("review/a.jsonl", "{oops\n", r"a\.jsonl, line 1"),
        ("review/a.jsonl", '{"format": 2}\n', "newer nn-grader"),
        ("review/a.jsonl", '{"format": 1, "kind": "decision"}\n', "missing required field"),
        ("results/bo_12.json", None, "bo_12 is missing or damaged"),
        ("class.json", None, "earlier nn-grader"),
        ("run.json", None, "not an output directory"),
    ],
)
def test_a_damaged_directory_is_refused(name, text, expected, marks, write_files):
    if text:
        write_files(marks, {name: text})
    else:
        (marks / name).unlink()
    with pytest.raises(GraderError, match=expected):
        ReviewSession(marks, "ta", Share(), shows_names=False)


def test_an_interrupted_regrade_is_not_exported(marks, edit_file):
    edit_file(marks / "class.json", '"is_finished": true', '"is_finished": false')
    with pytest.raises(GraderError, match="has not finished"):
        export_results(marks)


def test_term_totals_follow_the_decisions(open_client, grader, tmp_path):
    client = open_client()
    client.decide("ann", "report", score=0)
    client.decide("ann", "style", score=0)
    (tmp_path / "term.toml").write_text('[[assignment]]\nresults = "marks"\nweight = 100\n')
    records = grader("term", "term.toml", "--out", "term", "--json").json()
    assert [record["total"] for record in records if record["total"] is not None] == [80]


def test_invalid_requests_store_nothing(open_client, marks):
    client = open_client()
    assert "are a bonus" in client.decide("ann", "report", score=21)["error"]
    assert "negative" in client.decide("ann", "report", bonus=-1)["error"]
    assert "$[0].score" in client.decide("ann", "report", score="many")["error"]
    assert "out of 20" in client.edit_item("report", PLOT, points=21)["error"]
    change = [client.load_row("ann", "report") | {"replaces": [], "score": 1}]
    for query, headers, expected in [
        ("", {}, 403),
        ("?token=wrong", {}, 403),
        ("?token=token", {"Origin": "http://example.test"}, 403),
        ("?token=token", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("?token=token", {"Host": "example.test"}, 400),
    ]:
        response = client.http.post(f"/api/decisions{query}", json=change, headers=headers)
        assert response.status_code == expected
    assert list_log_files(marks) == []


def test_names_are_hidden_and_active_files_are_only_downloaded(open_client):
    client = open_client()
    texts = [client.request("queue", name=part).text for part in ("report", "square")]
    texts += [client.request("detail", key=key, part="report").text for key in client.keys.values()]
    assert not re.search(r"(?i)example|\b(ann|bo|cy|di|ed)_?\d*\b", "".join(texts))
    with client.request(f"attachment/{client.keys['bo']}/0") as response:
        assert response.mimetype == "application/octet-stream"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert re.fullmatch(
            r"attachment; filename=\w{6}\.svg", response.headers["Content-Disposition"]
        )


def test_a_pdf_is_shown_without_scripts_or_author(open_client, tmp_path):
    client = open_client()
    path = f"attachment/{client.keys['cy']}/0"
    with client.request(path) as shown, client.request(path, download=1) as original:
        assert (shown.data.count(b"alert"), original.data.count(b"alert")) == (0, 2)
        reader = pypdf.PdfReader(io.BytesIO(shown.data))
    assert not reader.metadata and reader.pages[0].annotations[0]["/Contents"] == "Handwritten"
    (tmp_path / "damaged.pdf").write_bytes(b"%PDF-1.4")
    with pytest.raises(GraderError, match="damaged or encrypted"):
        build_inert_pdf(tmp_path / "damaged.pdf")
