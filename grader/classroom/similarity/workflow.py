"""The steps of `grader similarity`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from grader.classroom.output_directory import REPORT_FILE, read_run_record
from grader.classroom.output_lock import lock_output_directory
from grader.classroom.similarity.documents import read_class, read_source_documents
from grader.classroom.similarity.page import render_page
from grader.classroom.similarity.ranking import Comparison
from grader.classroom.similarity.report_section import describe_evidence, load_similarity_section
from grader.classroom.similarity.schema import (
    PAGE_FILE,
    PAIRS_FILE,
    SIMILARITY_FORMAT,
    Pair,
    PairsRecord,
)
from grader.classroom.stored_work import encode_record, read_starter
from grader.core.errors import GraderError
from grader.core.storage import write_atomically
from grader.core.text import sanitize_line

MIN_DEFAULT_PAIRS = 100
MAX_PRINTED_PAIRS = 15


def compare_class(
    directory: Path,
    source_paths: Sequence[Path],
    ignored_paths: Sequence[Path],
    max_pairs: int | None,
    warn: Callable[[str], None],
) -> tuple[list[Pair], str]:
    """Write the pages of the output directory `directory`, and return its pairs and a summary."""
    if not ((directory / "run.json").is_file() and read_run_record(directory)):
        raise GraderError(f"{directory} is not the --out directory of a `grader grade` run.")
    if any(path.samefile(directory) for path in (*source_paths, *ignored_paths)):
        raise GraderError(f"{directory} is the class itself: remove it from the options.")
    sources = [d for path in dict.fromkeys(source_paths) for d in read_source_documents(path, warn)]
    ignored = [f for p in ignored_paths for d in read_source_documents(p, warn) for f in d.files]
    with lock_output_directory(directory):
        starter, students = read_starter(directory), read_class(directory, warn)
        if not students:
            raise GraderError(f"No submission in {directory} has code to compare.")
        starter_files = [*ignored, *starter.files]
        comparison = Comparison(students + sources, starter_files)
        ranked = comparison.rank_pairs()[: max_pairs or max(MIN_DEFAULT_PAIRS, len(students))]
        page = render_page(starter.title, comparison, ranked, starter_files)
        write_atomically(directory / PAGE_FILE, page)
        section = load_similarity_section(directory)
        record = PairsRecord(SIMILARITY_FORMAT, section.work_digest, [r.pair for r in ranked])
        write_atomically(directory / PAIRS_FILE, encode_record(record))
        if (report := directory / REPORT_FILE).is_file():
            section = section._replace(stored=record)
            write_atomically(report, section.embed_in_report(report.read_bytes()))
    blocks = (section.format_identical_groups(), _format_pairs(record.pairs, directory))
    return record.pairs, "\n\n".join(filter(None, blocks))


def _format_pairs(pairs: Sequence[Pair], directory: Path) -> str:
    if not pairs:
        return "No two submissions share rare code."
    shown = pairs[:MAX_PRINTED_PAIRS]
    names = [" and ".join(sanitize_line(name, 60) for name in pair.students) for pair in shown]
    width = max(map(len, names))
    lines = [
        f"{pair.similarity:4.0%}  {name:{width}}  {describe_evidence(pair)}"
        for pair, name in zip(shown, names)
    ]
    footer = (
        f"{len(shown)} of {len(pairs)} pairs. {directory / PAGE_FILE} shows each side by side.\n"
        "Similarity is not proof of copying: read the code. No score has changed."
    )
    return "\n".join([*lines, "", footer])
