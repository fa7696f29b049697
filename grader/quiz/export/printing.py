"""Draws the papers for a class, and writes them and their answer key for printing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.text import pluralize, sanitize_line
from grader.lms.roster import RosterEntry, read_roster
from grader.quiz.export.class_papers import StudentPaper, draw_unique_papers
from grader.quiz.export.files import write_new_files
from grader.quiz.export.paper import render_key_page, render_papers_page
from grader.quiz.questions.variant import Variant

MAX_PRINTED_QUESTIONS = 100_000  # summed over all papers


def draw_class_papers(
    draw: Callable[[str], list[Variant]],
    roster: Path | None,
    copies: int | None,
    question_count: int,
    show_progress: Callable[[Iterable[StudentPaper], str, int], Iterable[StudentPaper]],
    print_status: Callable[[str], None],
) -> list[StudentPaper]:
    """Draw a paper for each student in `roster`, or `copies` anonymous ones, or else one."""
    if not (roster or copies):
        return [StudentPaper(RosterEntry(""), draw(""))]
    students = (
        read_roster(roster)
        if roster
        else [RosterEntry(str(index + 1)) for index in range(copies or 0)]
    )
    if len(students) * question_count > MAX_PRINTED_QUESTIONS:
        raise GraderError(
            f"{len(students)} papers of {question_count} questions are over the limit of "
            f"{MAX_PRINTED_QUESTIONS} questions in all."
        )
    papers = list(
        show_progress(draw_unique_papers(students, draw), "Drawing the papers", len(students))
    )
    if duplicate_count := len(papers) - len({paper.code for paper in papers}):
        print_status(
            f"These families have too few variants for everyone: {duplicate_count} of the "
            "papers repeat another. Add questions or topics."
        )
    return papers if roster else [paper._replace(student=RosterEntry("")) for paper in papers]


def write_papers(
    output_directory: Path,
    papers: list[StudentPaper],
    title: str,
    seed: str | None,
    *,
    replace: bool,
) -> str:
    """Write papers.html and key.html into `output_directory`, and return a summary."""
    key_path, papers_path = output_directory / "key.html", output_directory / "papers.html"
    pages = {
        key_path: render_key_page(papers, title, seed),
        papers_path: render_papers_page(papers, title),
    }
    write_new_files(pages, replace=replace)
    first_id, last_id = papers[0].student.id, papers[-1].student.id
    id_range = f", for {' to '.join(dict.fromkeys([first_id, last_id]))}" if first_id else ""
    size = f"{pluralize(len(papers), 'paper')} of {pluralize(len(papers[0].questions), 'question')}"
    return (
        f"Wrote {sanitize_line(str(papers_path))}: {size}{id_range}. Print it single-sided.\n"
        f"Wrote {sanitize_line(str(key_path))}: the answers and solutions. Keep it from students."
    )
