"""A student's work as the running notebook last executed it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from grader.core.dependencies import extract_required_code
from grader.core.errors import GraderError
from grader.core.source import join_cells
from grader.course.model import Assignment
from grader.course.stub_notebook import Cell, serialize_notebook
from grader.grading.submission.file_index import DirectoryIndex
from grader.grading.submission.files import SubmittedFile
from grader.grading.submission.local import find_local_candidates
from grader.grading.submission.selection import Submission, assemble_submission
from grader.grading.submission.written_files import WRITEFILE_CELL
from grader.sandbox.sandbox import Sandbox
from grader.student.selection import select_own_submission
from grader.student.self_check import create_practice_grader


def get_shell() -> Any:
    """Return the running IPython shell, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def get_executed_cells() -> list[str]:
    """Return the text of each cell that this kernel has run. Index 0 is the cell marked [1]."""
    cells: list[str] = get_shell().history_manager.input_hist_raw[1:]
    return cells


def build_submission(assignment: Assignment, *, keep_line_numbers: bool) -> Submission:
    """Return the exercises' code in the history, or else the work in the working directory.

    With `keep_line_numbers`, locations refer to the executed cells. Without it, the notebook is
    compact, and does not depend on what else was run.
    """
    directory = Path.cwd()
    history = [] if assignment.is_package else get_executed_cells()
    texts = extract_work(assignment, list(map(_convert_cell, history)), keep_line_numbers)
    if any(texts):
        cells = (Cell("code", text) for text in texts if text or keep_line_numbers)
        data = serialize_notebook(cells)
        path = PurePosixPath(directory.as_posix(), f"{assignment.name}.ipynb")
        main = SubmittedFile(path, lambda _: data)
        return assemble_submission(assignment, main, DirectoryIndex(directory))
    try:
        candidates = find_local_candidates(assignment.course, directory, assignment.name)
    except GraderError:
        raise GraderError(
            f"No function of {assignment.name} is defined yet: run its cell first."
        ) from None
    if candidates.is_settled:
        return candidates.submissions[0]
    with Sandbox() as sandbox:
        grader = create_practice_grader(assignment, sandbox)
        return select_own_submission(candidates, grader.grade, "!grader check")


def extract_work(
    assignment: Assignment, cells: Sequence[str], keep_line_numbers: bool = False
) -> list[str]:
    """Return `cells` without experiments and drafts, on which the exercises do not depend."""
    names = {e.target.rpartition(":")[2].partition(".")[0] for e in assignment.exercises.values()}
    if assignment.drivers_source:  # a driver may use any of them
        names |= assignment.stub_names
    return extract_required_code(cells, names, keep_line_numbers=keep_line_numbers)


@lru_cache(maxsize=4096)
def _convert_cell(cell: str) -> str:
    """Return `cell` as Python. `%%writefile` defines nothing in the kernel, so it gives ""."""
    return "" if WRITEFILE_CELL.match(cell) else join_cells("", [(1, cell)]).text
