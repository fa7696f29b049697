"""The adjustments that choose a submission's file, and the row to suggest when none does."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping, Sequence

from grader.classroom.downloads.entries import DownloadEntry
from grader.classroom.late_policy import AdjustmentRow
from grader.classroom.output_directory import ADJUSTMENTS_FILE, EMPTY_ADJUSTMENTS
from grader.classroom.stored_results import list_selected_files
from grader.core.errors import GraderError
from grader.core.text import format_points, format_truncated_list, sanitize_line
from grader.grading.submission.resolution import AmbiguousWorkError

HEADER = EMPTY_ADJUSTMENTS.decode().strip()


def get_chosen_file(
    entry: DownloadEntry, rows_by_student: Mapping[str, Sequence[AdjustmentRow]]
) -> str | None:
    """Return the last `file` of a member of `entry`. Raises GraderError if members differ."""
    names = {
        files[-1]
        for submitter in entry.submitters
        if (files := list_selected_files(rows_by_student.get(submitter.student, ())))
    }
    if len(names) > 1:
        raise GraderError(
            f"The adjustments choose {format_truncated_list(sorted(names))} for members of one "
            "group: keep one."
        )
    return next(iter(names), None)


def explain_ambiguity(error: AmbiguousWorkError, student: str, has_manual_parts: bool) -> str:
    """Return the reason that `student` is unmarked, with the adjustments row that settles it."""
    if error.combined_score is not None and has_manual_parts:  # a `score` would replace them too
        return f"{error} To count every file, staff score each exercise in `grader review`."
    if error.combined_score is None:
        purpose = f"take {sanitize_line(error.example, 80)} as the work"
        cells = {"file": error.example, "reason": "Chosen by staff"}
    else:
        purpose = "count every file"
        cells = {"score": format_points(error.combined_score), "reason": "Work in several files"}
    row = io.StringIO()
    csv.DictWriter(row, HEADER.split(","), lineterminator="").writerow({"student": student} | cells)
    return (
        f"{error} To {purpose}, staff add a row such as `{sanitize_line(row.getvalue(), 600)}` to "
        f"{ADJUSTMENTS_FILE}, under the header `{HEADER}`."
    )
