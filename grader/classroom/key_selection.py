"""Selecting the answer key of a run, so that a class's test cases never change unannounced."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from grader.classroom.output_directory import OutputDirectory
from grader.core.errors import GraderError
from grader.course.data_files import find_changed_file
from grader.course.model import Assignment
from grader.grading.keys.answer_key import AnswerKey
from grader.grading.keys.store import ProgressReporter, load_key

NEW_KEY_HINT = "add --new-key to grade the whole class on new test cases"


class SelectedKey(NamedTuple):
    key: AnswerKey
    secret_hash: str  # of the secret that generated `key`, which may be another grader's
    notice: str = ""  # for the instructor


def select_key(
    assignment: Assignment,
    directory: OutputDirectory,
    secret: str,
    *,
    new_key: bool,
    progress: ProgressReporter,
) -> SelectedKey:
    """Return the key stored in `directory` if it still applies, and otherwise generate one.

    Without `new_key`, raises GraderError unless a change of key follows from a change of course
    alone.
    """
    secret_hash = hashlib.sha256(ascii(("run", secret)).encode()).hexdigest()[:16]
    if (run := directory.run_record) is None:
        return SelectedKey(load_key(assignment, secret, progress), secret_hash)
    key_path, is_same_secret = directory.key_path, run.secret_hash == secret_hash
    is_same_code = run.course_digest == assignment.digest
    stored_key = directory.load_key() if is_same_code and not new_key else None
    changed_file = stored_key and find_changed_file(assignment.course.root, stored_key.data_files)
    is_same_course = is_same_code and not changed_file
    if stored_key and is_same_course:
        notice = (
            f"Using the test cases in {key_path}, which were generated from another secret than "
            "yours. --new-key replaces them."
        )
        return SelectedKey(stored_key, run.secret_hash, "" if is_same_secret else notice)
    cause = f"{key_path} is missing or damaged" if is_same_course else "The course has changed"
    cause = f"The course's {changed_file} has changed" if changed_file else cause
    if not (is_same_secret or new_key):
        remedy = "restore the file" if is_same_course else "use the last run's course"
        raise GraderError(
            f"{cause}, and your secret is not the one that {directory.path} was graded with: "
            f"{remedy}, set GRADER_SECRET to that secret, or {NEW_KEY_HINT}."
        )
    key = load_key(assignment, secret, progress)
    is_same_key = key.fingerprint == run.key_fingerprint
    if new_key and is_same_key:
        notice = (
            "--new-key generated the same test cases again. For other cases, set GRADER_SECRET to "
            "another value."
        )
    elif new_key:
        notice = f"Generated new test cases: key {key.fingerprint} replaces {run.key_fingerprint}."
    elif is_same_key or not is_same_course:
        notice = f"{cause}, so the key was generated again, {'un' * is_same_key}changed."
    else:  # another version of nn-grader or of Hypothesis can generate other cases
        raise GraderError(
            f"{cause}, and generating it again gives key {key.fingerprint} instead of "
            f"{run.key_fingerprint}: restore the file, or {NEW_KEY_HINT}."
        )
    return SelectedKey(key, secret_hash, notice)
