"""Formatting the summary of a run for the terminal."""

from __future__ import annotations

import io
from collections.abc import Mapping
from statistics import fmean, median

from click import style

from grader.classroom.output_directory import (
    CANVAS_FEEDBACK_FILE,
    GRADEBOOK_FILE,
    GRADES_FILE,
    MOODLE_FEEDBACK_FILE,
    REPORT_FILE,
)
from grader.classroom.reports.mistake_counts import count_mistakes
from grader.classroom.run_config import RunConfig
from grader.classroom.run_summary import RunSummary
from grader.core.result import Result
from grader.core.text import format_points, pluralize, sanitize_line

MAX_LISTED_WARNINGS = 20
MAX_MISCONCEPTIONS = 3
MOODLE_UPLOAD_ORDER = (
    f"Upload {GRADEBOOK_FILE} first. After feedback files, Moodle skips the grades unless you tick "
    "'Allow updating records that have been modified more recently in Moodle'."
)
TABLE_WIDTH = 1000  # so that Rich never wraps or truncates a name


def format_statistics(summary: RunSummary) -> str:
    """Return the exercise table, the score statistics and the most frequent misconceptions."""
    results = summary.results
    graded = [result for result in results if result.automatic_part.earned is not None]
    if not graded:
        return ""
    prefix, totals = "", results
    if any(result.awaits_staff for result in results):
        prefix, totals = "Automatic scores. ", [result.automatic_part for result in graded]
    scores = [result.score for result in totals if result.score is not None]
    totals_line = (
        f"{prefix}Mean {fmean(scores):.1f}, median {format_points(median(scores))}, "
        f"lowest {format_points(min(scores))}, highest {format_points(max(scores))}, "
        f"out of {format_points(totals[0].max_score)}."
    )
    lines = [*_format_exercise_table(graded, summary.hints), "", totals_line]
    counts = count_mistakes((result.exercises for result in graded), summary.hints)
    if diagnosed := [count for count in counts if count.hint][:MAX_MISCONCEPTIONS]:
        lines += ["", style("The commonest misconceptions:", bold=True)]
        lines += [
            f"    {pluralize(len(count.rows), 'student')}: {count.hint}" for count in diagnosed
        ]
    return "\n".join(lines)


def format_review(summary: RunSummary) -> str:
    """Return every changed score, the first warnings, the number of notices and identical code."""
    blocks = []
    if changes := summary.changes:
        lines = [style(f"{pluralize(len(changes), 'mark')} changed since the last run:", bold=True)]
        lines += [f"    {sanitize_line(subject)}: {old} -> {new}" for subject, old, new in changes]
        blocks.append("\n".join(lines))
    if warnings := summary.warnings:
        lines = [style(f"{len(warnings)} for you to look at:", fg="yellow", bold=True)]
        lines += [
            f"    {sanitize_line(subject)}: {text}"
            for subject, text in warnings[:MAX_LISTED_WARNINGS]
        ]
        if len(warnings) > MAX_LISTED_WARNINGS:
            omitted_count = len(warnings) - MAX_LISTED_WARNINGS
            lines.append(f"    ... and {omitted_count} more, in {REPORT_FILE}")
        blocks.append("\n".join(lines))
    if notice_count := len({subject for subject, _ in summary.notices}):
        blocks.append(
            f"{REPORT_FILE} lists {pluralize(notice_count, 'marked submission')} with a choice of "
            "files, a timeout or no points."
        )
    if identical := summary.similarity.format_identical_groups():
        blocks.append(f"{identical}\n`grader similarity` shows them, and finds disguised copies.")
    return "\n\n".join(blocks)


def format_footer(config: RunConfig, summary: RunSummary, isolation_level: str) -> str:
    """Return the counts of graded and late submissions, and the paths of the output files."""
    results, gradebook, policy = summary.results, config.gradebook, config.policy
    graded_count = sum(result.score is not None for result in results)
    graded_count += (pending_count := sum(result.awaits_staff for result in results))
    source = f" from {config.download.lms}" if config.download.lms else ""
    reused = f" ({summary.reused_count} unchanged)" if summary.reused_count else ""
    lines = [
        f"Marked {graded_count} of {len(results)}{source}{reused}, "
        f"with confinement '{isolation_level}'."
    ]
    if pending_count:
        lines.append(f"{pending_count} of them have no total until the staff grade every part.")
    options, late_count = config.options, sum(result.late for result in results)
    if late_count or policy.deadline or policy.penalty.rate.value:
        due = f" for {policy.format_deadline()}" if policy.deadline else ""
        due += f" and a grace period of {options.grace}" if options.grace else ""
        cap = f", up to {options.late_cap}" if options.late_cap else ""
        lines.append(
            f"{late_count} late{due}, with a penalty of {options.late_penalty or 'none'}{cap}."
        )
    files = {
        REPORT_FILE: "the class report",
        GRADES_FILE: "the marks",
        "feedback": "can be sent out",
    }
    if gradebook:
        maximum = (
            "on its scale" if gradebook.scale else f"out of {format_points(gradebook.max_score)}"
        )
        files[GRADEBOOK_FILE] = (
            f"upload to {gradebook.lms}: {pluralize(summary.filled_row_count, 'grade')} in "
            f"'{sanitize_line(gradebook.title, 60)}', {maximum}"
        )
    if MOODLE_FEEDBACK_FILE in summary.uploads:
        files[MOODLE_FEEDBACK_FILE] = "upload to Moodle as feedback files"
    if CANVAS_FEEDBACK_FILE in summary.uploads:
        files[CANVAS_FEEDBACK_FILE] = "upload to Canvas with 'Re-Upload Submissions'"
    paths = {str(config.output_directory.path / name): purpose for name, purpose in files.items()}
    width = max(map(len, paths))
    lines += [f"    {path:{width}}  {text}" for path, text in paths.items()]
    if gradebook and MOODLE_FEEDBACK_FILE in summary.uploads:
        lines.append(MOODLE_UPLOAD_ORDER)
    return "\n".join(lines)


def _format_exercise_table(results: list[Result], hints: Mapping[str, str]) -> list[str]:
    # Imported here because a run with --json prints no table.
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = ("exercise", Column("passed", justify="right"), "mean score", "commonest mistake")
    table = Table(*columns, box=None, padding=(0, 1), pad_edge=False)
    for exercises in zip(*(result.automatic_exercises for result in results)):
        pass_rate = fmean(exercise.status == "passed" for exercise in exercises)
        mean_score = fmean(exercise.score or 0 for exercise in exercises)
        counts = count_mistakes(([exercise] for exercise in exercises), hints)
        cells = (
            exercises[0].name,
            f"{pass_rate:.0%}",
            f"{mean_score:5.1f} / {format_points(exercises[0].max_score):3}",
            f"{counts[0].ids[0]} ({len(counts[0].rows)})" if counts else "",
        )
        table.add_row(*map(Text, cells))  # Rich would parse a str as markup
    buffer = io.StringIO()
    Console(file=buffer, width=TABLE_WIDTH, height=1, color_system=None).print(table)
    header, *rows = (line.rstrip() for line in buffer.getvalue().splitlines())
    return [style(header, bold=True), *rows]
