"""The steps of `grader grade` before and after the grading itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.course.model import Assignment
from grader.sandbox.sandbox import Sandbox

if TYPE_CHECKING:
    from grader.classroom.executors.protocol import Executor
    from grader.classroom.final_results import Finalizer
    from grader.classroom.run import GradedEntry, GradingRun
    from grader.classroom.run_config import RunConfig
    from grader.classroom.run_summary import RunSummary
    from grader.grading.keys.answer_key import AnswerKey


@contextmanager
def open_run(
    assignment: Assignment,
    download_path: Path,
    output_path: Path,
    options: Mapping[str, Any],
    *,
    only_students: Sequence[str] = (),
    cluster_address: str | None,
    device: str,
    unconfined: bool,
    print_status: Callable[[str], None],
) -> Iterator[GradingRun]:
    """Validate the inputs, and yield a run whose executor is open until the context exits.

    `options` holds the fields of `StoredOptions`. Without `cluster_address`, grading is local.
    """
    # The lock is released last, since threads can write results until the executor is closed.
    with ExitStack() as lock_stack, ExitStack() as stack:
        # The sandbox is created before the imports, so that its startup overlaps them.
        sandbox = None if cluster_address else stack.enter_context(Sandbox())
        from grader.classroom.output_lock import lock_output_directory

        lock_stack.enter_context(lock_output_directory(output_path))
        from grader.classroom.executors.local import LocalExecutor
        from grader.classroom.run import GradingRun
        from grader.classroom.run_config import RunConfig
        from grader.classroom.schema import StoredOptions
        from grader.grading.feedback.terminal import format_plain_result

        config = RunConfig(
            assignment, download_path, output_path, StoredOptions(**options), only_students
        )
        print_status(config.layout_status)
        executor: Executor
        if sandbox:
            executor = LocalExecutor(sandbox, device, unconfined)
        else:
            from grader.classroom.executors.cluster import connect_cluster

            connection = connect_cluster(cluster_address or "", device, unconfined, print_status)
            executor = stack.enter_context(connection)
        yield GradingRun(config, executor, format_plain_result)


def finish_run(run: GradingRun, entries: Sequence[GradedEntry]) -> RunSummary:
    run.output_directory.save_class_record(run.class_record)
    return write_outputs(run.config, run.key, entries, run.finalizer)


def write_outputs(
    config: RunConfig, key: AnswerKey, entries: Sequence[GradedEntry], finalizer: Finalizer
) -> RunSummary:
    """Write the spreadsheet, the report and the LMS uploads, and return the summary."""
    from grader.classroom.leaderboard import render_leaderboard
    from grader.classroom.output_directory import GRADES_FILE, LEADERBOARD_FILE, REPORT_FILE
    from grader.classroom.reports.html_report import render_report
    from grader.classroom.reports.spreadsheet import render_grades_csv
    from grader.classroom.run_summary import summarize_run

    config.warnings += finalizer.list_warnings()
    summary = summarize_run(config, entries, key.hints)
    reports = {GRADES_FILE: render_grades_csv(summary.results), REPORT_FILE: render_report(summary)}
    if key.is_timed:
        reports[LEADERBOARD_FILE] = render_leaderboard(key, summary.results)
    config.output_directory.finish_run(summary.results, reports | summary.uploads)
    return summary
