"""Tables of exam scores and of progress, as terminal text. Rich is slow to import."""

from __future__ import annotations

from datetime import datetime

from click import style
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.core.text import format_list, pluralize
from grader.quiz.render.question_text import format_heading, wrap_prose
from grader.quiz.render.score_text import format_duration
from grader.quiz.study.exam import ExamReview
from grader.quiz.study.report import ProgressReport

BAR_WIDTH = 20
MAX_TABLE_WIDTH = 1000  # wider than any table, so that Rich never truncates a column


def format_exam_score(review: ExamReview) -> str:
    total = len(review.questions)
    score = f"Score: {review.score} / {total} ({review.score / total:.0%})"
    heading = format_heading(score, f"in {format_duration(review.elapsed_seconds)}")
    table = Table(box=None, pad_edge=False, show_header=False)
    for topic, (topic_score, max_score) in review.scores_by_topic.items():
        bar = _build_bar(topic_score / max_score)
        table.add_row(Text(f"  {topic}"), bar, f"{topic_score} / {max_score}")
    return "\n".join([heading, "", *_render_table(table)])


def format_progress_report(report: ProgressReport) -> str:
    table = Table("Topic", "Mastery", box=None, pad_edge=False)
    for header, min_width in (("Seen", 7), ("Right", 9), ("Due", 3)):
        # Rich 13 and later versions differ on whether `min_width` includes the padding.
        table.add_column(header.rjust(min_width), justify="right")
    for topic in report.topics:
        table.add_row(
            Text(topic.topic),
            _build_bar(topic.mastery) + f" {topic.mastery:4.0%}",
            f"{topic.seen}/{topic.families}",
            f"{topic.right}/{topic.asked}" if topic.asked else "-",
            str(topic.due or "-"),
        )
    lines = _render_table(table)
    if report.mistakes:
        lines += ["", style("Your commonest mistakes", bold=True)]
        for mistake in report.mistakes:
            text = f"{mistake['advice']} ({mistake['topic']})"
            lines.append(wrap_prose(text, f"{mistake['count']:3}× "))
    return "\n".join([*lines, "", *map(wrap_prose, _list_next_steps(report))])


def _list_next_steps(report: ProgressReport) -> list[str]:
    steps = []
    if due_count := sum(topic.due for topic in report.topics):
        steps.append(f"Due now: {pluralize(due_count, 'question')}. Run `grader quiz`.")
    elif report.next_due:
        due_time = datetime.fromisoformat(report.next_due).astimezone()
        steps.append(f"Nothing is due until {due_time:%Y-%m-%d %H:%M}.")
    else:
        steps.append("Nothing has been answered yet. Start with `grader quiz`.")
    if report.findings:
        functions = format_list(dict.fromkeys(mistake["function"] for mistake in report.findings))
        steps.append(f"Drill the mistakes in your {functions}: `grader quiz practice --mistakes`.")
    if report.exam_under_way:
        steps.append("An exam is under way: `grader quiz exam` resumes it.")
    if report.last_exam:
        score, max_score = report.last_exam
        steps.append(f"Last exam: {score} / {max_score}. See `grader quiz exam --review`.")
    if report.exam_date:
        steps.append(f"Your exam is on {report.exam_date}: reviews come due by the day before.")
    return steps


def _build_bar(fraction: float) -> Text:
    filled_width = round(fraction * BAR_WIDTH)
    colour = "green" if fraction >= 0.8 else "yellow" if fraction >= 0.4 else "red"
    return Text.assemble(("█" * filled_width, colour), ("·" * (BAR_WIDTH - filled_width), "dim"))


def _render_table(table: Table) -> list[str]:
    """Return the lines with ANSI styles, which `click.echo` strips unless it writes to a TTY."""
    console = Console(force_terminal=True, legacy_windows=False, width=MAX_TABLE_WIDTH, height=1)
    with console.capture() as capture:
        console.print(table)
    return [line.rstrip() for line in capture.get().splitlines()]
