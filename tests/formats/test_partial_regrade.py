"""`--only` keeps the results of release 0.1.0, which have no checksum."""

import json
import shutil

import pytest

from grader.classroom.run_config import RunConfig
from grader.classroom.schema import StoredOptions
from grader.core.errors import GraderError
from grader.course.model import Course


def test_released_results_are_kept_unchanged(grader, term):
    (term / "resubmission").mkdir()
    shutil.copy(term / "class/s01/stats.py", term / "resubmission/s02.py")
    before = {path: path.read_bytes() for path in term.glob("marks/*/s0[1345].*")}
    arguments = ("resubmission", "--out", "marks", "--course", "minimal", "--only", "s02")
    results = grader("grade", "stats", *arguments, "--json").json()
    assert [result["score"] for result in results] == [10, 12, 5, None, 0]
    assert len(before) == 8 and {path: path.read_bytes() for path in before} == before


def test_a_released_result_with_a_changed_score_is_not_kept(regrade, term):
    file = term / "marks/results/s01.json"
    file.write_text(file.read_text().replace('"score": 10', '"score": 90', 1))
    process = regrade("--only", "s03")
    assert process.returncode == 2 and "result of s01 is missing or damaged" in process.stderr


def test_a_timed_result_is_kept_only_on_its_device(v1, tmp_path):
    record = json.loads((v1 / "timed-result.json").read_text())
    (tmp_path / "marks/results").mkdir(parents=True)
    shutil.copy(v1 / "timed-run.json", tmp_path / "marks/run.json")
    shutil.copy(v1 / "timed-result.json", tmp_path / f"marks/results/{record['student']}.json")
    (tmp_path / "class").mkdir()
    (tmp_path / "class/newcomer.py").write_text("")
    assignment = Course.get_installed().get_assignment("speed")
    paths = (tmp_path / "class", tmp_path / "marks")
    partial_run = RunConfig(assignment, *paths, StoredOptions(), ["newcomer"]).partial_run
    partial_run.require_same_device((record["device"], record["device_name"]))
    with pytest.raises(GraderError, match="would mix devices"):
        partial_run.require_same_device(("cuda", "another model"))
