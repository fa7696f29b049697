import json
import shutil

import pytest

OTHER_SECRET = {"GRADER_SECRET": "the second grader's"}
CHECKS_FILE = "assignments/01-toy/checks.py"


@pytest.fixture
def key_file(grade_class, sources_by_score, tmp_path):
    """The key of a finished run."""
    grade_class({"a.py": sources_by_score[100], "b.py": sources_by_score[60]})
    return tmp_path / "marks/marking.key"


@pytest.fixture
def changed_course(write_files, sample_course_files, tmp_path):
    checks = sample_course_files[CHECKS_FILE].replace("60", "10")
    return write_files(tmp_path / "changed", sample_course_files | {CHECKS_FILE: checks})


def test_another_secret_replays_the_stored_key(key_file, grade_class):
    stored_key = key_file.read_bytes()
    for _ in range(2):  # the first replay must not record the other secret as the key's
        process = grade_class({}, env=OTHER_SECRET)
        assert "another secret" in process.stderr and "(2 unchanged)" in process.stdout
        assert key_file.read_bytes() == stored_key
    assert "secret" not in grade_class({}).stderr


def test_new_key_replaces_the_key_and_regrades_the_class(key_file, grade_class):
    stored_key = key_file.read_bytes()
    assert "the same test cases again" in grade_class({}, "--new-key").stderr
    process = grade_class({}, "--new-key", env=OTHER_SECRET)
    assert "Generated new test cases" in process.stderr and "unchanged" not in process.stdout
    assert process.scores == {"a": 100, "b": 60} and key_file.read_bytes() != stored_key
    assert "another secret" in grade_class({}).stderr


@pytest.mark.parametrize("damage", ["deleted", "truncated", "replaced"])
def test_a_damaged_key_is_restored_only_from_its_own_secret(damage, key_file, grade_class, root):
    stored_key = key_file.read_bytes()
    key_file.unlink()
    if damage == "truncated":
        key_file.write_bytes(stored_key[:-9])
    elif damage == "replaced":
        shutil.copy(root / "tests/formats/v1/shapes.key", key_file)
    refused = grade_class({}, env=OTHER_SECRET)
    assert refused.returncode == 2 and "missing or damaged" in refused.stderr
    restored = grade_class({})
    assert "missing or damaged" in restored.stderr and "(2 unchanged)" in restored.stdout
    assert key_file.read_bytes() == stored_key


def test_a_missing_key_that_cannot_be_reproduced_needs_new_key(key_file, grade_class):
    key_file.unlink()
    run_file = key_file.with_name("run.json")
    run_file.write_text(json.dumps(json.loads(run_file.read_text()) | {"key": "0123456789ab"}))
    refused = grade_class({})
    assert refused.returncode == 2 and "instead of 0123456789ab" in refused.stderr
    assert not key_file.exists()
    assert grade_class({}, "--new-key").scores == {"a": 100, "b": 60}


def test_a_changed_course_needs_new_key_under_another_secret(key_file, grade_class, changed_course):
    stored_key = key_file.read_bytes()
    refused = grade_class({}, course=changed_course, env=OTHER_SECRET)
    assert refused.returncode == 2 and "The course has changed" in refused.stderr
    assert key_file.read_bytes() == stored_key
    regraded = grade_class({}, "--new-key", course=changed_course, env=OTHER_SECRET)
    assert regraded.scores == {"a": 50, "b": 10}


def test_a_changed_course_is_regraded_under_the_same_secret(key_file, grade_class, changed_course):
    process = grade_class({}, course=changed_course)
    assert "The course has changed" in process.stderr and process.scores == {"a": 50, "b": 10}
