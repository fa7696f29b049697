from grader.core.result import ExerciseResult, Result, Timing
from grader.student.best_times import record_best_times


def record_ratio(ratio, device_name="one"):
    timings = (Timing("layer", 1, ratio, 1.0),)
    exercise = ExerciseResult(
        name="f", status="passed", score=1, max_score=1, cases=1, timings=timings
    )
    result = Result(
        assignment="a", exercises=(exercise,), key_fingerprint="", device_name=device_name
    )
    return list(record_best_times(result))


def test_best_ratio_is_kept_for_each_device(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert record_ratio(3.0) == []
    assert record_ratio(2.0) == ["f: 2.00 is your best ratio so far, after 3.00."]
    assert record_ratio(1.0, "another") == []
    assert record_ratio(4.0) == ["f: your best so far is 2.00 times PyTorch's time."]
