"""The ranking of a class by speed, under pseudonyms, so that it can be published."""

from __future__ import annotations

import csv
import hmac
import io
from collections.abc import Sequence
from statistics import fmean, geometric_mean

from grader.core.result import Result
from grader.grading.keys.answer_key import AnswerKey

HEADER = ("exercise", "rank", "pseudonym", "tier", "time against PyTorch", "mean GFLOP/s")
PSEUDONYM_LENGTH = 10


def derive_pseudonym(key: AnswerKey, student: str) -> str:
    """Return a keyed hash, which a classmate cannot compute without the grading key."""
    digest = hmac.digest(key.data, ascii(student).encode(), "sha256")
    return f"id-{digest.hex()[:PSEUDONYM_LENGTH]}"  # a spreadsheet would read "12e45" as a number


def format_pseudonym_line(key: AnswerKey, result: Result) -> str:
    """Return the last line of the student's feedback, or "" if nothing of theirs was timed."""
    if not any(exercise.timings for exercise in result.exercises):
        return ""
    return f"On the leaderboard you are {derive_pseudonym(key, result.student or '')}.\n"


def render_leaderboard(key: AnswerKey, results: Sequence[Result]) -> bytes:
    """Return a CSV file that ranks the timed functions of each exercise, fastest first."""
    writer = csv.writer(file := io.StringIO())
    writer.writerow(HEADER)
    for name in key.exercises:
        entries = sorted(
            (
                geometric_mean(t.seconds / t.baseline_seconds for t in exercise.timings),
                derive_pseudonym(key, result.student or ""),
                exercise.tier,
                fmean(t.flops / t.seconds / 1e9 for t in exercise.timings),
            )
            for result in results
            for exercise in result.exercises
            if exercise.name == name and exercise.timings
        )
        ranks: dict[float, int] = {}  # the members of a team share a ratio, and so a rank
        for position, (ratio, pseudonym, tier, gigaflops) in enumerate(entries, 1):
            rank = ranks.setdefault(ratio, position)
            writer.writerow([name, rank, pseudonym, tier, f"{ratio:.3f}", f"{gigaflops:.1f}"])
    return file.getvalue().encode()
