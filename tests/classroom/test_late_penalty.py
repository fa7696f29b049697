from datetime import datetime

import pytest

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_policy import AdjustmentRow, LatePolicy
from grader.classroom.student_index import StudentIndex
from grader.classroom.submission_times import apply_time, read_times, require_known_lateness
from grader.core.errors import GraderError
from grader.core.result import Adjustment, ExerciseResult, Result
from grader.lms.submitter import CANVAS, Submitter

DEADLINE = "2026-10-23 23:59 Europe/Paris"  # the clocks go back one hour on the 25th
EXERCISE = ExerciseResult(name="f", status="passed", score=50, max_score=50, cases=1)
RESULT = Result(assignment="toy", student="s", exercises=(EXERCISE,), key_fingerprint="")


@pytest.mark.parametrize(
    ("penalty", "cap", "grace", "submitted", "expected"),
    [
        ("10%/day", None, "15m", "2026-10-24 00:14:59", ()),
        ("10%/day", None, "15m", "2026-10-24 00:15:00", (5, 0)),
        ("10%/day", None, "15 minutes", "2026-10-25 00:14:00", (5, 0)),
        ("10%/day", None, "1,5h", "2026-10-26 01:30:00", (15, 10, 5, 0)),
        ("2%/hour", None, None, "2026-10-24 00:00:00", (1, 0)),
        ("2% per hour", None, "1h", "2026-10-24 03:30:00", (3, 0)),
        ("1 point/h", None, None, "2026-10-25 23:30:00", (49, 25, 0)),
        ("3 points", None, None, "2026-10-25 12:00:00", (3, 3, 0)),
        ("4 pts a day", "20%", None, "2026-10-27 12:00:00", (10, 10, 8, 4, 0)),
        ("10%/day", "7 points", None, "2026-10-25 12:00:00", (7, 5, 0)),
        ("80 points", None, None, "2026-10-24 12:00:00", (50, 0)),
    ],
)
def test_the_penalty_after_each_number_of_slip_days(penalty, cap, grace, submitted, expected):
    policy = LatePolicy(DEADLINE, penalty, cap, grace)
    entry = DownloadEntry([Submitter("s")], (), datetime.fromisoformat(submitted))
    result = policy.adjust_result(RESULT, entry)
    assert policy.list_slip_penalties(result, entry) == expected
    assert (result.score, result.late) == (50 - sum(expected[:1]), bool(expected))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((DEADLINE, "5"), "like 10%"),
        ((DEADLINE, "5%/week"), "like 10%"),
        ((DEADLINE, "5%", "5%/day"), "largest total penalty"),
        ((DEADLINE, None, "5%"), "needs a --late-penalty"),
        ((DEADLINE, "5%", None, "15"), "like 15m"),
        ((None, "5%", None, "15m"), "needs a --deadline"),
    ],
)
def test_an_invalid_option_is_rejected(arguments, reason):
    with pytest.raises(GraderError, match=reason):
        LatePolicy(*arguments)


def load_times(tmp_path, text, adjustment_rows=None):
    """Apply `text` to the Canvas users 1 to 3, of whom 2 is flagged, and return their scores."""
    (tmp_path / "times.csv").write_text(text)
    submitters = [Submitter(f"x_{n}", "x", CANVAS, (str(n),)) for n in (1, 2, 3)]
    policy = LatePolicy(DEADLINE, "10%/day")
    policy.adjustment_rows = adjustment_rows or {}
    times = read_times(tmp_path / "times.csv", StudentIndex(submitters), policy)
    entries = [DownloadEntry([s], (), flagged_late=s.ids == ("2",)) for s in submitters]
    entries = [apply_time(entry, times, policy.deadline) for entry in entries]
    require_known_lateness(entries, policy)
    return [policy.count_late_periods(entry, entry.submitters[0].student) for entry in entries]


def test_times_are_read_with_own_deadlines(tmp_path):
    text = "Late work\nStudent Name;Student ID;Due Date;Submitted Date\n"
    text += "Bo;2;2026-10-23;2026-10-24T22:00:00Z\nCy;3;27 Oct 2026;Oct 26, 2026 9:00 PM\n"
    assert load_times(tmp_path, text + "Di;4;;never\n") == [0, 2, 0]
    waiver = {"x_2": [AdjustmentRow(Adjustment("Agreed"), waived=True)]}
    assert load_times(tmp_path, "student,time\n1,2026-10-20 10:00", waiver) == [0, 0, 0]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("1,2026-10-20 10:00", "no time for x_2"),
        ("2,2026-10-24", "line 2: .* has no time of day"),
        ("2,11/10/2026 10:00", "day or the month"),
        ("2,2026-10-24 10:00\nx_2,2026-10-25 10:00", "line 2 gives x_2 another time"),
        ("x,2026-10-24 10:00", "could be x_1, x_2 or x_3"),
        (",2026-10-24 10:00", "names no student"),
        ("2,2026-10-24 10:00\n3,2026-10-25 10:00", "makes x_3 late, but Canvas does not"),
    ],
)
def test_a_missing_or_ambiguous_time_is_rejected(tmp_path, rows, reason):
    with pytest.raises(GraderError, match=reason):
        load_times(tmp_path, f"student,submitted\n{rows}\n")
