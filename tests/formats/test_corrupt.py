"""A damaged or mistyped file gets a clear message or is recomputed, and never a traceback."""

import copy
import hashlib
import io
import json
import zipfile
import zlib

import numpy as np
import pytest

from grader.core.digests import compute_engine_digest, list_engine_files
from grader.core.errors import CorruptFileError, GraderError
from grader.core.packets import encode_packet, read_packet
from grader.core.result import Result
from grader.core.values import EncodedValue, decode_value
from grader.course.model import Course
from grader.grading.keys.answer_key import AnswerKey
from grader.quiz.questions.bank import Bank
from grader.quiz.study.progress import ProgressStore

INVALID_JSON = ["", "[]", '{"format": "1"}', '{"format": 1}', "[" * 100_000, "\xff"]
SCORES = {"s01": 10, "s02": 2, "s03": 5, "s04": None, "s05": 0}


def mistype_each_field(record, ignored=()):
    """Yields copies of `record`, each with one field replaced by a value of another type."""
    for name, value in record.items():
        if name not in ignored:
            yield {**record, name: "text" if isinstance(value, list | dict | tuple) else [[]]}


def get_scores(process):
    return {result["student"]: result["score"] for result in process.json()}


def test_each_mistyped_field_of_a_result_is_named(v1):
    record = json.loads((v1 / "timed-result.json").read_text())
    derived = ("format", "marked_from", "score", "max_score", "earned")
    exercises = mistype_each_field(record["exercises"][0], ignored=["mistake"])
    records = [
        *mistype_each_field(record, derived),
        *({**record, "exercises": [e]} for e in exercises),
    ]
    assert len(records) > 20
    for mistyped in records:
        with pytest.raises(CorruptFileError, match=r"at `\$\.\w+"):
            Result.from_json(mistyped)


def test_each_mistyped_field_of_a_key_is_refused(term):
    data = zlib.decompress((term / "marks/marking.key").read_bytes())
    header, numbers = read_packet(io.BytesIO(data), len(data), len(data))
    name, limits, (exercise,), hints = decode_value(header["form"], np.frombuffer(numbers))[0]
    contents = [(name, mistyped, [exercise], hints) for mistyped in mistype_each_field(limits)]
    contents += [(name, limits, [mistyped], hints) for mistyped in mistype_each_field(exercise)]
    contents += [(name, limits, [exercise | {"cases": exercise["cases"][1:]}], hints), None]
    packets = [
        encode_packet({"format": 1, "form": f}, body)
        for f, body in map(EncodedValue.from_value, contents)
    ]
    packets += [
        encode_packet({"format": 1}),
        encode_packet([]),
        encode_packet(header, numbers[:-8]),
        data[:-1],
    ]
    for mistyped in packets:
        with pytest.raises(CorruptFileError):
            AnswerKey.from_bytes(zlib.compress(mistyped))
    with pytest.raises(GraderError, match="newer"):
        AnswerKey.from_bytes(zlib.compress(encode_packet({"format": 99})))


@pytest.mark.parametrize("text", INVALID_JSON, ids=range(len(INVALID_JSON)))
def test_damaged_results_and_totals_are_recomputed(text, regrade, term):
    for name in ("results/s01.json", "totals.json"):
        (term / "marks" / name).write_text(text)
    assert get_scores(regrade("--json")) == SCORES


@pytest.mark.parametrize("change", [{"options": []}, {"format": "1"}, {"paces": 1}, None])
def test_a_damaged_run_file_is_named_and_nothing_changes(change, regrade, term):
    file = term / "marks/run.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change) if change else "{")
    before = {path: path.read_bytes() for path in term.glob("marks/**/*.*")}
    process = regrade()
    assert process.returncode == 2 and "run.json is damaged" in process.stderr
    assert {path: path.read_bytes() for path in term.glob("marks/**/*.*")} == before


def test_an_archive_with_a_mistyped_manifest_is_graded_without_a_receipt(regrade, term):
    with zipfile.ZipFile(term / "class/stats-s05.zip") as archive:
        archive.extractall(term / "class/s06")
    file = term / "class/s06/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"files": 1}))
    result = regrade("--json").json()[-1]
    assert (result["student"], result["score"], result["receipt"]) == ("s06", 0, None)


def test_each_mistyped_field_of_a_bank_is_refused(v1, tmp_path):
    with zipfile.ZipFile(v1 / "bank.zip") as archive:
        index = json.loads(archive.read("index.json"))
        (variant,) = json.loads(archive.read("families/output-size.json"))
    contents = [(mistyped, [variant]) for mistyped in mistype_each_field(index)]
    contents += [(index, [mistyped]) for mistyped in mistype_each_field(variant)]
    contents += [(index, [variant | {"blocks": [{"kind": "table", "rows": 1}]}]), (index, [])]
    for index_record, variants in contents:
        with zipfile.ZipFile(tmp_path / "bank.zip", "w") as archive:
            archive.writestr("index.json", json.dumps(index_record))
            archive.writestr("families/output-size.json", json.dumps(variants))
        with pytest.raises(CorruptFileError, match=r"bank\.zip is damaged"):
            Bank(tmp_path / "bank.zip").get_variant("output-size", variant["id"].partition(".")[2])


def test_mistyped_progress_is_kept_and_reported_even_with_a_valid_checksum(v1):
    record = json.loads((v1 / "progress.json").read_text())
    nested = copy.deepcopy(record["progress"])
    nested["families"]["power-law"]["card"]["due"] = "tomorrow"
    messages = []
    store = ProgressStore(Course.get_installed(), messages.append)
    store.path.parent.mkdir(parents=True)
    for count, progress in enumerate([*mistype_each_field(record["progress"]), nested], 1):
        checksum = hashlib.sha256(json.dumps(progress, sort_keys=True).encode()).hexdigest()[:16]
        store.path.write_text(json.dumps(record | {"progress": progress, "checksum": checksum}))
        assert not store.read().families
        assert len(messages) == len(list(store.path.parent.glob("*damaged*"))) == count


def test_the_engine_digest_covers_every_file(root, tmp_path, monkeypatch):
    files = (file for file in (root / "grader").rglob("*") if file.is_file())
    assert list_engine_files() == sorted(file for file in files if file.suffix != ".pyc")

    monkeypatch.setattr("grader.core.digests.ENGINE_DIRECTORY", tmp_path)
    digests = []
    for name in ("a/b/c/module.py", "a/page.html", "builtin/checks.py", "a/__pycache__/a.pyc"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("")
        digests.append(compute_engine_digest.__wrapped__())
    assert digests[0] != digests[1] == digests[2] == digests[3]
