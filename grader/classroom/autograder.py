"""The entry point that `run_autograder` runs in Gradescope's container."""

from __future__ import annotations

import sys
import time
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.autograder_settings import read_settings
from grader.classroom.downloads.expansion import expand_members
from grader.classroom.downloads.members import list_members
from grader.classroom.executors.local import IsolationUnavailableError, LocalExecutor
from grader.classroom.reports.gradescope import format_results_json, format_setup_error
from grader.core.errors import GraderError
from grader.core.result import Result
from grader.core.storage import write_atomically
from grader.course.model import Assignment, Course
from grader.grading.evaluation import build_unmarked_result
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.keys.store import load_key
from grader.grading.manual_parts import add_manual_parts
from grader.grading.submission.archive import recompute_receipt
from grader.grading.submission.candidates import find_candidates
from grader.grading.submission.file_index import FileIndex
from grader.grading.submission.resolution import MERGE_ADVICE, AmbiguousWorkError
from grader.sandbox.sandbox import Sandbox

SINGLE_FILE_ADVICE = "Name the file, as in `grader submit FILE`, and upload only that archive."
NO_ISOLATION_REASON = (
    "This container cannot confine a submission, so it was not run: tell the course staff."
)


def main(root: Path) -> None:
    start_time = time.monotonic()
    try:
        settings = read_settings(root / "source" / "settings.json")
        assignment = Course(root / "source" / "course").get_assignment(settings.assignment)
        key = load_key(assignment)
    except GraderError as error:
        results_json = format_setup_error(str(error))
    else:
        result, rejected = _grade_upload(assignment, key, root)
        results_json = format_results_json(
            result, settings.visibility, time.monotonic() - start_time, rejected=rejected
        )
    write_atomically(root / "results" / "results.json", results_json.encode())


def _grade_upload(assignment: Assignment, key: AnswerKey, root: Path) -> tuple[Result, bool]:
    """Return the result, and whether the upload itself was rejected."""
    with Sandbox() as sandbox:
        executor = LocalExecutor(sandbox)
        try:
            index = FileIndex(expand_members(list_members(root / "submission")))
            candidates = find_candidates(assignment, index)
        except GraderError as error:
            return build_unmarked_result(key, str(error)), True
        try:
            executor.prepare(assignment, key, [root / "results"])
            submission = candidates.select_submission(executor.grade)
            receipt = recompute_receipt(index, submission)
            result = replace(executor.grade(submission), receipt=receipt)
            return add_manual_parts(assignment, result, index.files), False
        except AmbiguousWorkError as error:
            advice = SINGLE_FILE_ADVICE if error.combined_score is None else MERGE_ADVICE
            return build_unmarked_result(key, f"{error} {advice}"), True
        except IsolationUnavailableError:
            return build_unmarked_result(key, NO_ISOLATION_REASON), False
        except GraderError as error:
            return build_unmarked_result(key, str(error)), False


if __name__ == "__main__":
    main(Path(sys.argv[1]))
