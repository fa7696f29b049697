"""Deadlines, late penalties and adjustments. They change a total without regrading."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from grader.classroom.downloads.download import Download
from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_penalty import LatePenalty, parse_grace
from grader.core.errors import GraderError
from grader.core.result import Adjustment, Result
from grader.core.text import pluralize
from grader.lms.submitter import CANVAS, MOODLE

MAX_SLIP_DAYS = 100


class AdjustmentRow(NamedTuple):
    """One row of the adjustments file."""

    adjustment: Adjustment
    extension: datetime | timedelta | None = None
    waived: bool = False
    file: str | None = None  # the file to grade, where a submission has several candidates
    accepts_draft: bool = False  # the row has points or a score


class LatePolicy:
    def __init__(
        self,
        deadline: str | None = None,
        penalty: str | None = None,
        cap: str | None = None,
        grace: str | None = None,
    ) -> None:
        self.deadline: datetime | None = None
        self.penalty, self.grace = LatePenalty(penalty, cap), parse_grace(grace)
        self.adjustment_rows: Mapping[str, Sequence[AdjustmentRow]] = {}
        if deadline:
            from grader.lms.times import parse_time

            try:
                self.deadline = parse_time(deadline, inclusive=True)
            except ValueError as error:
                raise GraderError(f"--deadline: {error}.") from None
        if grace and not deadline:
            raise GraderError("--grace needs a --deadline. To drop it, give --grace none.")
        if cap and not penalty:
            raise GraderError(
                "--late-cap needs a --late-penalty. To drop it, give --late-cap none."
            )

    def require_submission_times(self, download: Download) -> None:
        """Raise GraderError if the policy cannot apply to `download`.

        Otherwise the run would look like one in which no submission was late.
        """
        has_times = any(entry.submitted for entry in download.entries)
        has_penalty = bool(self.penalty.rate.value)
        if download.lms == CANVAS and (self.deadline or self.penalty.period) and not has_times:
            raise GraderError(
                "Canvas's download says who was late, but not when: give the times as --times "
                "FILE, or a flat penalty, such as --late-penalty 10%, and no --deadline."
            )
        if download.lms != CANVAS and (self.deadline or has_penalty) and not has_times:
            hint = "give Moodle's worksheet as --gradebook, or "
            raise GraderError(
                f"These submissions carry no times: {hint if download.lms == MOODLE else ''}"
                "give them as --times FILE, or drop the policy with --deadline none "
                "--late-penalty none, and use adjustments.csv."
            )
        if has_penalty and has_times and not self.deadline:
            raise GraderError("--late-penalty needs a --deadline.")

    def adjust_result(self, result: Result, entry: DownloadEntry) -> Result:
        """Return `result` with its submission time, manual adjustments and late penalty."""
        student = result.student or ""
        adjustments = [row.adjustment for row in self.adjustment_rows.get(student, ())]
        if period_count := self.count_late_periods(entry, student):
            reason = self._describe_lateness(entry, student, period_count)
            if (amount := self.penalty.compute_amount(period_count, result.max_score)).value:
                reason += f" The penalty is {amount.format()}."
            points = self.penalty.compute_points(period_count, result.max_score)
            adjustments.append(Adjustment(reason, 0 - points))
        submitted = (
            self.localize_time(entry.submitted).isoformat("T", "seconds")
            if entry.submitted
            else None
        )
        is_late = period_count > 0
        return replace(result, submitted=submitted, late=is_late, adjustments=tuple(adjustments))

    def format_deadline(self) -> str:
        return f"{self.localize_time(self.deadline):%Y-%m-%d %H:%M %z}" if self.deadline else ""

    def count_late_periods(self, entry: DownloadEntry, student: str, slip_days: int = 0) -> int:
        """Return the days begun since the grace period ended, or the hours for an hourly penalty.

        Days are calendar days in the deadline's zone, of 23 or 25 hours when its clocks change.
        """
        rows = self.adjustment_rows.get(student, ())
        if any(row.waived for row in rows):
            return 0
        if not (times := self._resolve_times(entry, student)):
            return int(entry.flagged_late and all(row.extension is None for row in rows))
        due, submitted = times
        if slip_days:
            due += timedelta(days=slip_days)
        if (seconds := submitted.timestamp() - due.timestamp() - self.grace.total_seconds()) <= 0:
            return 0
        if self.penalty.period == "hour":
            return math.ceil(seconds / 3600)
        clock_difference = submitted.replace(tzinfo=None) - due.replace(tzinfo=None) - self.grace
        return max(1, math.ceil(clock_difference / timedelta(days=1)))

    def list_slip_penalties(self, result: Result, entry: DownloadEntry) -> tuple[float, ...]:
        """Return the penalty in points after 0, 1, 2... slip days, or nothing without a time."""
        penalties: list[float] = []
        if result.late and self.deadline and entry.submitted:
            for slip_days in range(MAX_SLIP_DAYS + 1):
                period_count = self.count_late_periods(entry, result.student or "", slip_days)
                penalties.append(self.penalty.compute_points(period_count, result.max_score))
                if not penalties[-1]:
                    break
        return tuple(penalties)

    def _resolve_times(
        self, entry: DownloadEntry, student: str
    ) -> tuple[datetime, datetime] | None:
        """Return the student's own deadline and the submission's time, in the deadline's zone."""
        if not (self.deadline and entry.submitted):
            return None
        extensions = [row.extension for row in self.adjustment_rows.get(student, ())]
        dates = [self.localize_time(date) for date in extensions if isinstance(date, datetime)]
        total_duration = sum(
            (duration for duration in extensions if isinstance(duration, timedelta)), timedelta()
        )
        own_deadline = entry.extended_deadline or self.deadline
        due, submitted = (
            time.astimezone(self.deadline.tzinfo).replace(microsecond=0)
            for time in (
                max([self.localize_time(own_deadline + total_duration), *dates]),
                self.localize_time(entry.submitted),
            )
        )
        return due, submitted

    def _describe_lateness(self, entry: DownloadEntry, student: str, period_count: int) -> str:
        if not (times := self._resolve_times(entry, student)):
            return "Handed in late."
        due, submitted = times
        duration = pluralize(period_count, self.penalty.period or "day")
        minutes = round(self.grace / timedelta(minutes=1))
        grace = pluralize(minutes, "minute") if minutes % 60 else pluralize(minutes // 60, "hour")
        return (
            f"Handed in {submitted:%Y-%m-%d %H:%M}, up to {duration} after the deadline of "
            f"{due:%Y-%m-%d %H:%M %z}{f' and its grace period of {grace}' if minutes else ''}."
        )

    def localize_time(self, time: datetime) -> datetime:
        """Give a naive `time` the deadline's time zone, or else the local one."""
        zone = time.tzinfo or (self.deadline and self.deadline.tzinfo)
        return time.replace(tzinfo=zone) if zone else time.astimezone()
