import json

import pytest

EDITS = {
    "one exercise": lambda text: text.replace('"score": 0', '"score": 9'),
    "every total": lambda text: text.replace(": 60", ": 90"),
    "the feedback": lambda text: text.replace("You double", "You triple"),
    "the checksum too": lambda text: text.replace(": 60", ": 90").replace("checksum", "checksun"),
}


@pytest.fixture
def result_file(grade_class, sources_by_score, tmp_path):
    grade_class({"a.py": sources_by_score[60], "b.py": sources_by_score[100]})
    return tmp_path / "marks/results/a.json"


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_result_is_regraded_and_reported(edit, result_file, grade_class):
    original = result_file.read_text()
    changed = EDITS[edit](original)
    assert changed != original and json.loads(changed)
    result_file.write_text(changed)
    process = grade_class({})
    assert process.scores == {"a": 60, "b": 100} and result_file.read_text() == original
    assert "a: Had a damaged stored result" in process.stdout and "(1 unchanged)" in process.stdout


def test_a_reformatted_result_is_reused(result_file, grade_class):
    text = json.dumps(json.loads(result_file.read_text()), indent=4, sort_keys=True)
    result_file.write_text(text, "utf-8-sig", newline="\r\n")
    process = grade_class({})
    assert "(2 unchanged)" in process.stdout and "damaged" not in process.stdout
