import subprocess
import sys
import zlib

import pytest

from grader.core.errors import GraderError
from grader.course.model import Course
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.keys.cases import Case
from grader.grading.keys.generation import KeyGenerator
from grader.grading.keys.store import load_key


def get_cases(key, name, selection=slice(None)):
    return [Case.from_arguments(arguments) for arguments in key.exercises[name].cases[selection]]


def test_grading_key_shares_only_base_cases_with_practice_key():
    conv = Course.get_installed().get_assignment("conv")
    practice, grading = load_key(conv), load_key(conv, "s")
    for name, exercise in grading.exercises.items():
        practice_cases = set(get_cases(practice, name))
        assert min(len(practice_cases), len(set(get_cases(grading, name)))) >= 100
        assert practice_cases >= set(get_cases(grading, name, slice(exercise.public_count)))
        hidden = get_cases(grading, name, slice(exercise.public_count, None))
        assert len(set(hidden) - practice_cases) >= 55


def test_same_secret_generates_same_key(write_course, tmp_path):
    assignment = Course(write_course(tmp_path)).get_assignment("toy")
    first, repeated, other = (
        KeyGenerator(assignment).generate_key(secret).to_bytes() for secret in "aab"
    )
    assert first == repeated != other


def test_earlier_use_of_hypothesis_does_not_change_a_key(tmp_path):
    (tmp_path / "local.py").write_text(f"NUMBERS = {list(range(1000, 1200))}")
    preamble = "import local, hypothesis as h\n"
    preamble += "h.given(h.strategies.integers(0, 2**32))(lambda n: None)()\n"
    script = """
from grader.course.model import Course
from grader.grading.keys.cases import CaseGenerator
exercise = Course.get_installed().get_assignment("conv").exercises["avg_pool2d_forward"]
cases = CaseGenerator(exercise, None).generate_cases(200, set(), "seed", 0.5)
print([case.choice_sequence for case in cases])
"""
    expected, actual = (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
        for code in (script, preamble + script)
    )
    assert actual == expected and expected.count(b"ChoiceSequence") == 200


def test_changed_reference_invalidates_cached_key(write_course, tmp_path):
    before = load_key(Course(write_course(tmp_path)).get_assignment("toy"))
    write_course(tmp_path, reference="def double(x): return 3 * x")
    after = load_key(Course(tmp_path).get_assignment("toy"))
    assert before.fingerprint != after.fingerprint


def test_the_cache_keeps_only_the_newest_keys(write_course, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("grader.grading.keys.store.MAX_CACHED_KEYS", 2)
    assignment = Course(write_course(tmp_path)).get_assignment("toy")
    generated = [load_key(assignment, secret).data for secret in "abc"]
    assert {file.read_bytes() for file in tmp_path.glob("cache/*/keys/*")} == set(generated[1:])


def test_corrupt_cached_key_is_regenerated(write_course, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assignment = Course(write_course(tmp_path)).get_assignment("toy")
    fingerprint = load_key(assignment).fingerprint
    (file,) = tmp_path.glob("cache/*/keys/*")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    assert load_key(assignment).fingerprint == fingerprint


def test_newer_key_format_is_rejected(write_course, tmp_path):
    data = load_key(Course(write_course(tmp_path)).get_assignment("toy")).to_bytes()
    future_key = zlib.compress(zlib.decompress(data).replace(b'"format":2', b'"format":9'))
    with pytest.raises(GraderError, match="upgrade"):
        AnswerKey.from_bytes(future_key)


def test_nested_opaque_output_is_rejected(write_course, tmp_path):
    course = Course(write_course(tmp_path, reference="def double(x): return {'a': [(x, len)]}"))
    with pytest.raises(GraderError, match="does not return 1 plain value"):
        load_key(course.get_assignment("toy"))


def test_any_hypothesis_strategy_generates_cases(write_course, tmp_path):
    checks = """
    from hypothesis import strategies as st
    from grader import exercise

    @exercise(points=1)
    def double(draw, reference):
        return {"x": draw(st.text())}
    """
    key = load_key(Course(write_course(tmp_path, checks)).get_assignment("toy")).exercises["double"]
    assert len({case["x"] for case in key.cases}) >= 100
    assert key.expected["the result"].values == [2 * case["x"] for case in key.cases]
