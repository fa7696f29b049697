"""Parsing a late penalty, its cap and a grace period, and computing the points to deduct."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.text import format_points, sanitize_line

NUMBER = r"(\d{1,4}(?:\.\d+|,\d\d?)?)"
PENALTY = re.compile(
    rf"{NUMBER} ?(%|p|pts?|points?|marks?)(?: ?(?:/|per|an?) ?(d|day|h|hr|hour))?", re.IGNORECASE
)
GRACE = re.compile(rf"{NUMBER} ?(m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.IGNORECASE)
UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


class Amount(NamedTuple):
    value: float = 0
    is_percent: bool = True  # of the maximum score; otherwise in points

    def to_points(self, max_score: float) -> float:
        return max_score * self.value / 100 if self.is_percent else self.value

    def format(self) -> str:
        unit = "% of full marks" if self.is_percent else f" point{'' if self.value == 1 else 's'}"
        return format_points(self.value) + unit


class LatePenalty:
    def __init__(self, penalty: str | None = None, cap: str | None = None) -> None:
        """Parse the options `--late-penalty` and `--late-cap`."""
        examples = "10%, 10%/day, 2%/hour or '5 points/day'"
        self.rate, self.period = _parse_amount("--late-penalty", penalty or "0%", examples)
        self.cap, cap_period = _parse_amount("--late-cap", cap or "100%", "50% or '20 points'")
        if cap_period:
            raise GraderError(f"--late-cap is the largest total penalty: omit 'per {cap_period}'.")

    def compute_amount(self, period_count: int, max_score: float) -> Amount:
        """Return the penalty for `period_count` periods begun. A flat penalty is charged once."""
        multiplier = period_count if self.period else min(period_count, 1)
        amounts = (self.rate._replace(value=self.rate.value * multiplier), self.cap, Amount(100))
        return min(amounts, key=lambda amount: amount.to_points(max_score))

    def compute_points(self, period_count: int, max_score: float) -> float:
        return round(self.compute_amount(period_count, max_score).to_points(max_score), 2)


def parse_grace(text: str | None) -> timedelta:
    if not (match := GRACE.fullmatch(" ".join((text or "0m").split()))):
        raise GraderError(f"--grace: write '{sanitize_line(text or '', 40)}' like 15m, 2h or 1d.")
    return float(match[1].replace(",", ".")) * UNITS[match[2][0].lower()]


def _parse_amount(option: str, text: str, examples: str) -> tuple[Amount, str | None]:
    """Return the amount, and its period: "day", "hour" or None."""
    match = PENALTY.fullmatch(" ".join(text.split()))
    amount = Amount(float(match[1].replace(",", ".")), match[2] == "%") if match else Amount()
    if not match or (amount.is_percent and amount.value > 100):
        raise GraderError(
            f"{option}: write '{sanitize_line(text, 40)}' like {examples}, up to 100%."
        )
    return amount, match[3] and {"d": "day", "h": "hour"}[match[3][0].lower()]
